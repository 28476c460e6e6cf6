import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say, say_facts, say_json, say_table, written
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.options import Source
from monoopt.storage.guard import Kind

if TYPE_CHECKING:
    from monoopt.modelfile.checking import Coverage
    from monoopt.modelfile.dataset import Dataset


def command(
    source: Source,
    complete: Annotated[
        bool, typer.Option("--complete", help="Also fail if a combination of levels has no row.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="OUT", help="With --complete: write all missing combinations."
        ),
    ] = None,
    show: Annotated[int, typer.Option(metavar="N", min=0, help="How many of the worst rows to list.")] = 10,
    as_json: Json = False,
) -> None:
    """Are the labels monotone, and where not?"""
    with working(as_json) as watcher:
        from monoopt.assumptions.refusals import refuse_untested
        from monoopt.model.summary import describe
        from monoopt.modelfile.checking import audit_label, coverage, looks_measured, warn_about
        from monoopt.modelfile.dataset import load
        from monoopt.modelfile.opening import ModelProblem, with_advice
        from monoopt.tables.kinds import list_kind

        if output and not complete:
            raise MonooptError("-o writes the missing combinations, so it needs --complete. Add that.")
        data = load(source, measured=None)
        label, id_name = data.label.name, data.spec.id and data.table.column(data.spec.id).name
        further = "|".join(re.escape(name) for name in data.table.names if name != id_name)
        kind = list_kind("a list of missing combinations", [label], further, blank=label)
        data.check_outputs(None, others=[(output, kind)])
        found: Any
        if data.label.measurements is None:
            problem = with_advice(ModelProblem(data))
            found, facts = problem.check(), data.describe() | describe(problem.statement, with_losses=False)
            refuse_untested(int(found.comparable_pairs), data.n_rows)
            worst = _worst_rows(data, found, show)
            largest = audit_label(data, show)[1] if looks_measured(data) else None
        else:
            warn_about(data)
            (found, largest), facts, worst = audit_label(data, show), data.describe(), []
        covered = coverage(data) if complete else None
        examples = covered.examples(show) if covered else []
        if covered and output:
            _write_missing(output, kind, data, covered)
    comparable, violating = int(found.comparable_pairs), int(found.violating_pairs)
    if as_json:
        content = {"comparable_pairs": comparable, "violating_pairs": violating, "monotone": not violating}
        gaps = covered and {
            "combinations": covered.combinations,
            "missing_combinations": covered.missing,
            "missing": [dict(zip(covered.columns, each, strict=True)) for each in examples],
        }
        lists = {"worst": worst} | ({} if largest is None else {"largest": largest})
        say_json(data.counts() | content | (gaps or {}) | lists | {"warnings": watcher.warnings})
    else:
        share = f" ({violating / comparable:.2%} of the comparable)" if violating else ""
        pairs = {"Comparable pairs": f"{comparable:,}", "Violating pairs": f"{violating:,}{share}"}
        say_facts(facts | pairs | written(output))
        if worst:
            headings = ["row", "label", "conflicts", "for example with", "its label", "which is"]
            say_table(
                "The rows with the most conflicts", headings, (list(row.values()) for row in worst), "<<><"
            )
        if largest:
            headings = ["row", "value", "a row that is no worse", "its value", "gap"]
            rows = ([f"{x:.12g}" if isinstance(x, float) else x for x in row.values()] for row in largest)
            say_table("The largest violations", headings, rows, "<><>")
        if covered and examples:
            say_table("Combinations without a row", covered.columns, examples, "<")
        remedies = ["`monoopt relabel` finds the cheapest repair."] if data.label.levels else []
        if largest is not None:
            remedies.append("`monoopt regress` finds the nearest monotone values.")
        say(f"\nNot monotone. {' '.join(remedies)}" if violating else "\nMonotone.")
        if covered and covered.missing:
            say(f"Not complete: {covered.missing:,} of {covered.combinations:,} combinations have no row.")
        elif covered:
            say(f"Complete: all {covered.combinations:,} combinations have a row.")
    if violating or (covered and covered.missing):
        raise typer.Exit(1)


def _write_missing(target: Path, kind: Kind, data: "Dataset", covered: "Coverage") -> None:
    """With an empty column for the label, to be filled in."""
    from monoopt.tables.table import as_cells
    from monoopt.tables.writing import write_columns

    rows = covered.examples(covered.missing)
    columns = [(name, as_cells([row[at] for row in rows])) for at, name in enumerate(covered.columns)]
    write_columns(
        target, [*columns, (data.label.name, as_cells([""] * len(rows)))], data.table.delimiter, kind=kind
    )


def _worst_rows(data: "Dataset", found: Any, count: int) -> list[dict[str, Any]]:
    import numpy as np

    conflicts, partners, ranks = np.asarray(found.conflicts), np.asarray(found.partner), data.label.ranks
    involved = np.flatnonzero(conflicts)
    if len(involved) > count > 0:  # so that a million rows need not be sorted
        involved = involved[conflicts[involved] >= np.partition(conflicts[involved], -count)[-count]]
    return [
        {
            "row": data.names[row],
            "label": data.label.levels[ranks[row]],
            "conflicts": int(conflicts[row]),
            "partner": data.names[partners[row]],
            "partner_label": data.label.levels[ranks[partners[row]]],
            "relation": _relation(data, row, partners[row]),
        }
        for row in involved[np.argsort(-conflicts[involved], kind="stable")[:count]]
    ]


def _relation(data: "Dataset", row: int, partner: int) -> str:
    is_labelled_lower = data.label.ranks[partner] < data.label.ranks[row]
    if not data.criteria:
        return "above it in the graph" if is_labelled_lower else "below it in the graph"
    ends = [each.values for each in data.criteria] + [
        each.blank for each in data.criteria if each.blank is not None
    ]
    if all(values[row] == values[partner] for values in ends):
        return "equal on every criterion"
    return "no worse on any criterion" if is_labelled_lower else "no better on any criterion"
