from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from monoopt.cli.console import say_facts, say_json, say_table, written
from monoopt.cli.fit import Seed
from monoopt.cli.options import Json, Output
from monoopt.cli.watch import working
from monoopt.messages import listing, plural
from monoopt.modelfile.settings.syntax import split_names
from monoopt.options import Source
from monoopt.storage.atomic import together

_SHOWN, _MOST_SHOWN = 10, 50


def command(
    source: Source,
    output: Output = None,
    features: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Further columns to judge by, with no direction.")
    ] = None,
    changes: Annotated[
        Path | None,
        typer.Option(
            metavar="LIST.csv", help="Write the suggested changes for review, the most suspect first."
        ),
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="List the N most suspect rows, changed or not.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Estimate which labels are wrong, also where no conflict reveals them."""
    with working(as_json) as watcher, together():
        import numpy as np

        from monoopt.assumptions.advice import about_comparability, full_advice, warn
        from monoopt.modelfile.change_list import list_kind, write_suspects
        from monoopt.modelfile.columns.features import read_feature_columns
        from monoopt.modelfile.dataset import load
        from monoopt.modelfile.opening import ModelProblem

        names = split_names(features or [])
        data = load(source, features=names)
        data.check_outputs(output, ["suggested", "probability_wrong"], [(changes, list_kind(data))])
        columns = read_feature_columns(data, names) if names else None
        data = replace(
            data, unused=tuple(each for each in data.unused if columns is None or each not in columns)
        )
        problem = ModelProblem(data)
        # That few rows compare is the reason to run this command, and no cause for a warning.
        expected_advice = set(about_comparability(problem.statement.order))
        warn(each for each in full_advice(problem.statement) if each not in expected_advice)
        found = problem.suspects(columns, seed=seed)
        old, new = data.label.ranks, problem.scale.ranks(found["suggested"])
        wrong, changed = found["probability_wrong"].to_numpy(), (old >= 0) & (new != old)
        ranking = np.argsort(-wrong, kind="stable")[: np.count_nonzero(old >= 0)]
        exempt, excused = problem.instance.exempt, np.zeros(len(old), bool)
        excused[list(found.attrs.get("exceptions", ()))] = True
        if exempt is not None:
            excused &= ~exempt
        rows = ranking[:top] if top else ranking[(changed | excused)[ranking]]
        problem.data.write(output, {"suggested": data.label.cells(new), "probability_wrong": wrong.round(6)})
        if changes:
            write_suspects(changes, data, problem.statement, rows, new[rows], wrong[rows])

    expected = float(np.nansum(wrong))
    if as_json:
        outcome = {"expected_wrong": expected, "changed": changed.sum(), "monotone": not names}
        say_json(problem.data.counts() | outcome | {"status": "estimate", "warnings": watcher.warnings})
        return
    facts, order = problem.describe(), "which make the labels monotone"
    if exempt is not None or excused.any():
        order += " apart from the exceptions"
    if columns is not None:
        facts["Features"] = listing(columns, most=30)
        order = "which need not be monotone, because features count too"
    facts["Likely wrong"] = f"about {expected:,.0f} of {len(ranking):,} labels (an estimate, not a proof)"
    facts["Suggested"] = f"{plural(int(changed.sum()), 'change')}, {order}"
    if excused.any():
        facts["Exceptions"] = f"{plural(int(excused.sum()), 'row')} by the solver, with no change suggested"
    if changes and not len(rows):
        facts["List"] = "empty; say --top N to list the most suspect rows all the same"
    say_facts(facts | written(output, changes))
    spelt, shown = data.label.spellings, ranking[: min(top or _SHOWN, _MOST_SHOWN)]
    lines = [[data.names[row], spelt[old[row]], spelt[new[row]], f"{wrong[row]:.3f}"] for row in shown]
    say_table("The most suspect rows", [data.names.heading, "label", "suggested", "wrong"], lines, "<<<>")
