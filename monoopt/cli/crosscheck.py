from typing import Annotated

import typer

from monoopt.cli.console import amount, say, say_facts, say_json, say_table
from monoopt.cli.options import Json, TimeLimit
from monoopt.cli.watch import working
from monoopt.options import Source


def command(
    source: Source,
    solvers: Annotated[
        str | None, typer.Option(metavar="A,B", help="Default: every solver that suits the size.")
    ] = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Solve with several solvers, and fail on any difference."""
    with working(as_json) as watcher:
        from monoopt.modelfile.opening import start

        problem = start(source)
        names = None if solvers is None else solvers.replace(",", " ").split()
        found = problem.crosscheck(names, time_limit=time_limit)
    if as_json:
        runs = {name: {"loss": run.loss, "seconds": run.seconds} for name, run in found.solvers.items()}
        outcome = {"agree": bool(found.agree), "solvers": runs, "left_out": dict(found.skipped)}
        outcome |= {"checked": found.checked, "unchecked": found.unchecked}
        say_json(
            outcome | problem.data.counts() | {"differences": found.differences, "warnings": watcher.warnings}
        )
    else:
        say_facts(problem.describe())
        rows = [
            [name, "failed" if run.loss is None else amount(run.loss), f"{run.seconds:.2f}"]
            for name, run in found.solvers.items()
        ]
        say_table("Solvers", ["solver", "loss", "seconds"], rows, "<>")
        say()
        for name, why in found.skipped.items():
            say(f"Left out {name}: {why}")
        for heading, claims in ("Checked", found.checked), ("Not checked", found.unchecked):
            for claim in claims:
                say(f"{heading} independently: {claim}.")
        for difference in found.differences:
            say(difference)
        say(f"The {len(rows)} solvers {'agree' if found.agree else 'disagree'}.")
    if not found.agree:
        raise typer.Exit(1)
