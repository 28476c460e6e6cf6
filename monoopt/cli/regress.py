from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import say_facts, say_json, say_table, written
from monoopt.cli.options import Json, Output
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.arrays import Floats
    from monoopt.modelfile.dataset import Dataset
    from monoopt.modelfile.settings.spec import ModelSpec

_ROUNDING = 1e-15  # a row whose value is the mean of its level may miss it by a float spacing


def command(
    source: Source,
    output: Output = None,
    quantile: Annotated[
        float | None,
        typer.Option(metavar="Q", help="Fit this quantile, such as 0.5 for the median. Default: the mean."),
    ] = None,
    show: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many of the largest moves to list.")
    ] = 10,
    as_json: Json = False,
) -> None:
    """The nearest monotone values of a measured label, such as a price. OUT gets LABEL_monotone."""
    with working(as_json) as watcher:
        import numpy as np

        from monoopt.modelfile.advice import warn_about
        from monoopt.modelfile.dataset import load

        data = load(source, measured=True)
        _refuse_rules(data.spec)
        data.check_outputs(output, ["monotone"])
        warn_about(data)
        observed = data.label.measurements
        assert observed is not None
        fitted, loss, order_facts = _fit(data, observed, quantile)
        data.write(output, {"monotone": fitted})
    moves = np.abs(fitted - observed)
    changed, levels = int(np.sum(moves > _ROUNDING * np.abs(observed))), len(np.unique(fitted))
    largest = [
        {"row": data.names[row], "old": float(observed[row]), "new": float(fitted[row])}
        for row in np.argsort(-moves, kind="stable")[: min(show, changed)]
    ]
    if as_json:
        counts = data.counts() | {"changed": changed, "distinct_values": levels}
        outcome = {"quantile": quantile, "loss": loss, "status": "optimal", "largest_moves": largest}
        say_json(counts | outcome | {"warnings": watcher.warnings})
        return
    facts = {
        "Fit": "least squares" if quantile is None else f"the {quantile} quantile",
        "Squared error" if quantile is None else "Pinball loss": f"{loss:.10g}",
        "Status": "monotone, and checked against the conditions of an optimum",
        "Changed": f"{changed:,} of {data.n_rows:,} rows",
        "Distinct values": f"{levels:,}, from {fitted.min():.8g} to {fitted.max():.8g}",
    }
    say_facts(data.describe() | order_facts | facts | written(output))
    if largest:
        lines = ([each["row"], f"{each['old']:.8g}", f"{each['new']:.8g}"] for each in largest)
        say_table("The largest moves", ["row", data.label.name, "monotone"], lines, "<>")


def _refuse_rules(spec: "ModelSpec") -> None:
    levels, rules = spec.label.levels or [], spec.beyond("regress")
    if not spec.label.cut_points and (
        any(isinstance(each, str) for each in levels) or levels != sorted(levels)
    ):
        rules.append("levels that are not rising numbers")
    if rules:
        raise MonooptError(
            f"regress fits the label's own numbers, and cannot honour {', '.join(rules)}. Leave that out, or "
            "use `monoopt relabel`."
        )


def _fit(
    data: "Dataset", observed: "Floats", quantile: float | None
) -> tuple["Floats", float, dict[str, str]]:
    """The value of each row, the loss, and the order in words. An exempt row keeps its value."""
    import numpy as np

    from monoopt.messages import plural
    from monoopt.model.summary import describe_order
    from monoopt.modelfile.to_problem import read_weights
    from monoopt.order.build import make_order
    from monoopt.regression.extension import extend
    from monoopt.regression.fitting import read_quantile, regress
    from monoopt.tables.levels import read_flags

    spec, options, blank = data.spec, data.order_options(), np.isnan(observed)
    order, weights = make_order(**options), read_weights(data)
    exempt = read_flags(data.column(spec.exempt)) & ~blank if spec.exempt else np.zeros(data.n_rows, bool)
    weights = np.where(exempt | blank, 0.0, 1 if weights is None else weights)
    sign, share = 1, None if quantile is None else read_quantile(quantile)
    if spec.label.direction == "down":
        sign, share = -1, share and 1 - share
    fit = regress(order, sign * np.nan_to_num(observed), weights, share, ids=options["ids"])
    fitted = fit.fitted.copy()
    if spec.unlabelled == "infer":
        fitted[blank] = extend(order, fitted, weights, np.flatnonzero(blank)).lowest
    facts = describe_order(order.stated)
    if exempt.any():
        facts["Exemptions"] = f"{plural(exempt.sum(), 'row')} declared exempt"
    if blank.any():
        filling = "the lowest value that fits" if spec.unlabelled == "infer" else "an estimate"
        facts["Unlabelled"] = f"{plural(blank.sum(), 'row')}, given {filling}"
    return np.where(exempt, observed, sign * fitted + 0.0), fit.loss, facts  # adding 0.0 turns -0.0 into 0.0
