from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import amount, say, say_facts, say_json, say_table, written
from monoopt.cli.options import Json, Output, Solver, Within
from monoopt.cli.watch import working
from monoopt.messages import listing, plural
from monoopt.options import Source
from monoopt.progress import checkpoint

if TYPE_CHECKING:
    from monoopt.modelfile.dataset import Dataset

_MOST_NAMED = 6


def command(
    source: Source,
    within: Within = 0,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Stop after this many.")] = 20,
    output: Output = None,
    solver: Solver = "auto",
    as_json: Json = False,
) -> None:
    """List the optimal labelings, or near-optimal ones in order of loss. OUT gets a column for each."""
    with working(as_json) as watcher:
        from monoopt.modelfile.opening import start

        problem = start(source, output, ["1"])
        every = problem.enumerate(within=within, solver=solver)
        results = []
        for result in islice(every, limit):
            results.append(result)
            checkpoint("listing", len(results), limit)
        is_complete = next(every, None) is None
        label = problem.data.label
        problem.data.write(
            output, {str(n): label.cells(each.ranks) for n, each in enumerate(results, 1) if output}
        )
    if as_json:
        labelings = [
            {
                "loss": each.loss,
                "changed": each.changed.sum(),
                "labels": [label.levels[r] for r in each.ranks],
            }
            for each in results
        ]
        say_json(
            problem.data.counts()
            | {"labelings": labelings, "complete": is_complete, "warnings": watcher.warnings}
        )
        return
    say_facts(problem.describe() | written(output))
    rows = [
        [number, amount(each.loss), each.changed.sum(), _differences(problem.data, each, results[0])]
        for number, each in enumerate(results, 1)
    ]
    say_table("Labelings", ["", "loss", "changed", "labels"], rows, ">>><")
    more = "There are no others." if is_complete else "There are more: raise --limit, or use `monoopt count`."
    say(f"\n{plural(len(results), 'labeling')}. {more}")


def _differences(data: "Dataset", result: Any, first: Any) -> str:
    base, name = (data.label.ranks, "as given") if result is first else (first.ranks, "as 1")
    rows = (result.ranks != base).nonzero()[0]
    shown = listing(
        f"{data.names[row]}: {data.label.levels[result.ranks[row]]}" for row in rows[:_MOST_NAMED]
    )
    rest = f" and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
    return f"{name}, but {shown}{rest}" if len(rows) else name
