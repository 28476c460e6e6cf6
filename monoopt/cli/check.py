from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say, say_facts, say_json, say_table
from monoopt.cli.options import Json, with_source
from monoopt.cli.watch import working
from monoopt.modelfile.source import Source

if TYPE_CHECKING:
    from monoopt.modelfile.dataset import Dataset


@with_source()
def command(
    source: Source,
    complete: Annotated[
        bool, typer.Option("--complete", help="Also fail if a combination of levels has no row.")
    ] = False,
    show: Annotated[int, typer.Option(metavar="N", min=0, help="How many of the worst rows to list.")] = 10,
    as_json: Json = False,
) -> None:
    """Are the labels monotone, and where not?"""
    with working(as_json) as watcher:
        from monoopt.cli.job import start
        from monoopt.modelfile.completeness import coverage

        job = start(source)
        found = job.problem.check()
        worst = _worst_rows(job.data, found, show)
        covered = coverage(job.data, show) if complete else None
    comparable, violating = int(found.comparable_pairs), int(found.violating_pairs)
    if as_json:
        content = {"comparable_pairs": comparable, "violating_pairs": violating, "monotone": not violating}
        gaps = covered and {
            "combinations": covered.combinations,
            "missing_combinations": covered.missing,
            "missing": [dict(zip(covered.columns, each, strict=True)) for each in covered.examples],
        }
        say_json(job.counts() | content | (gaps or {}) | {"worst": worst, "warnings": watcher.warnings})
    else:
        share = f" ({violating / comparable:.2%} of the comparable)" if violating else ""
        say_facts(
            job.facts(loss=False)
            | {"Comparable pairs": f"{comparable:,}", "Violating pairs": f"{violating:,}{share}"}
        )
        if worst:
            headings = ["row", "label", "conflicts", "for example with", "its label", "which is"]
            say_table(
                "The rows with the most conflicts", headings, (list(row.values()) for row in worst), "<<><"
            )
        if covered and covered.examples:
            say_table("Combinations without a row", covered.columns, covered.examples, "<")
        say("\nNot monotone. `monoopt relabel` finds the cheapest repair." if violating else "\nMonotone.")
        if covered and covered.missing:
            say(f"Not complete: {covered.missing:,} of {covered.combinations:,} combinations have no row.")
        elif covered:
            say(f"Complete: all {covered.combinations:,} combinations have a row.")
    if violating or (covered and covered.missing):
        raise typer.Exit(1)


def _worst_rows(data: "Dataset", found: Any, count: int) -> list[dict[str, Any]]:
    import numpy as np

    conflicts, partners, ranks = np.asarray(found.conflicts), np.asarray(found.partner), data.label.ranks
    return [
        {
            "row": data.names[row],
            "label": data.label.levels[ranks[row]],
            "conflicts": int(conflicts[row]),
            "partner": data.names[partners[row]],
            "partner_label": data.label.levels[ranks[partners[row]]],
            "relation": _relation(data, row, partners[row]),
        }
        for row in np.argsort(-conflicts, kind="stable")[:count]
        if conflicts[row]
    ]


def _relation(data: "Dataset", row: int, partner: int) -> str:
    is_labelled_lower = data.label.ranks[partner] < data.label.ranks[row]
    if not data.criteria:
        return "above it in the graph" if is_labelled_lower else "below it in the graph"
    if all(criterion.values[row] == criterion.values[partner] for criterion in data.criteria):
        return "equal on every criterion"
    return "no worse on any criterion" if is_labelled_lower else "no better on any criterion"
