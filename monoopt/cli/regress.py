from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say_facts, say_json, say_table, written
from monoopt.cli.options import Json, Output
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.messages import plural
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.modelfile.rates import TableFit

_ROUNDING = 1e-15  # a row whose value is the mean of its level may miss it by a float spacing
_MOST_GRADES_SHOWN = 40


def command(
    source: Source,
    output: Output = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FIT.json", help="Save the fit, for `monoopt predict`.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write a report to hand on.")
    ] = None,
    show: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many of the largest moves to list.")
    ] = 10,
    as_json: Json = False,
) -> None:
    """The nearest monotone values of a measured label, such as a price or a rate. OUT gets LABEL_monotone."""
    with working(as_json) as watcher:
        import numpy as np

        from monoopt.modelfile.dataset import load
        from monoopt.modelfile.rates import added_columns, fit_table, refuse_other_rules
        from monoopt.regression.rate_table import RATES
        from monoopt.storage.atomic import together, write_text
        from monoopt.storage.kinds import REPORT

        data = load(source, measured=True)
        refuse_other_rules(data)
        if save and data.spec.graph:
            raise MonooptError("A graph has no criteria by which to rate new rows, so drop --save.")
        data.check_outputs(output, added_columns(data), [(save, RATES), (report, REPORT)])
        fit = fit_table(data)
        with together():
            data.write(output, fit.columns())
            held = fit.save(save) if save else None
            if report:
                write_text(report, fit.report(watcher.warnings), REPORT)
    solution, grades = fit.solution, fit.solution.table(fit.rows)
    changed, largest = _largest_moves(fit, show)
    is_graded = "grade" in added_columns(data)
    if as_json:
        outcome = {
            "changed": changed,
            "distinct_values": len(set(fit.fitted.tolist())),
            "quantile": data.spec.quantile,
            "loss": solution.loss,
            "status": solution.status,
            "bound": solution.bound,
            "grades": grades.astype(object).where(grades.notna(), None).to_dict("records")
            if is_graded
            else None,
            "without_previous": None if fit.previous is None else int(np.isnan(fit.previous).sum()),
            "rows_saved": held,
            "binding": {name: int(rows.sum()) for name, rows in solution.binding().items()},
        }
        say_json(data.counts() | outcome | {"largest_moves": largest, "warnings": watcher.warnings})
        return
    changes = {"Changed": f"{changed:,} of {data.n_rows:,} rows"}
    if held:
        changes["Saved fit"] = (
            f"holds the criteria of {plural(held, 'distinct row')} that set a bound, and no ids"
        )
    say_facts(fit.describe() | solution.describe(fit.rows) | changes | written(output, save, report))
    if is_graded and len(grades) <= _MOST_GRADES_SHOWN:
        lines = (
            [
                at + 1,
                f"{value:.6g}",
                "" if weight == 0 else f"{seen:.6g}",
                f"{rows:,}",
                f"{weight / grades.weight.sum():.2%}",
            ]
            for at, value, rows, weight, seen in grades.itertuples()
        )
        say_table("Grades", ["grade", "value", "observed", "rows", "weight"], lines, ">")
    elif largest:
        lines = ([each["row"], f"{each['old']:.8g}", f"{each['new']:.8g}"] for each in largest)
        say_table(
            "The largest moves",
            ["row", "rate" if data.spec.per else data.label.name, "monotone"],
            lines,
            "<>",
        )


def _largest_moves(fit: "TableFit", show: int) -> tuple[int, list[dict[str, Any]]]:
    """The number of rows that changed, and those that moved furthest."""
    import numpy as np

    observed = fit.solution.y
    moves = np.abs(fit.fitted - observed)
    changed = int(np.sum(moves > _ROUNDING * np.abs(observed)))
    return changed, [
        {"row": fit.data.names[row], "old": float(observed[row]), "new": float(fit.fitted[row])}
        for row in np.argsort(-moves, kind="stable")[: min(show, changed)]
    ]
