from pathlib import Path
from typing import Annotated, Literal

import typer

from monoopt.cli.options import Json, Output, Solver, TimeLimit
from monoopt.cli.watch import working
from monoopt.errors import SearchInterrupted
from monoopt.options import Source

Pick = Annotated[Literal["closest", "lowest", "highest"], typer.Option(help="Which of the optima to return.")]
Intervals = Annotated[
    bool, typer.Option("--intervals", help="Add each row's lowest and highest optimal label.")
]
Changes = Annotated[
    Path | None,
    typer.Option(metavar="LIST.csv", help="Write the changes, the surest first, to fill in as decisions."),
]
Certificate = Annotated[
    Path | None, typer.Option(metavar="CERT.json", help="Write a proof for `monoopt verify`.")
]
Report = Annotated[Path | None, typer.Option(metavar="PAGE.html", help="Write a page to hand on.")]
DecidedOnly = Annotated[
    bool,
    typer.Option("--decided-only", help="Make only the accepted changes, and exit with 1 while any is open."),
]


def command(
    source: Source,
    output: Output = None,
    solver: Solver = "auto",
    pick: Pick = "closest",
    intervals: Intervals = False,
    changes: Changes = None,
    certificate: Certificate = None,
    report: Report = None,
    time_limit: TimeLimit = None,
    decided_only: DecidedOnly = False,
    as_json: Json = False,
) -> None:
    """Find the monotone labels of least loss."""
    with working(as_json) as watcher:
        from monoopt.cli import summary
        from monoopt.decisions.standing import Standing
        from monoopt.modelfile.dataset import load
        from monoopt.modelfile.delivery import Request
        from monoopt.modelfile.opening import ModelProblem, with_advice

        request = Request(
            output, solver, pick, intervals, changes, certificate, report, time_limit, decided_only
        )
        request.check(data := load(source))
        problem = with_advice(ModelProblem(data))
        try:
            result = problem.solve(solver, pick, time_limit)
        except SearchInterrupted as interrupt:
            watcher.allow_time()
            summary.save_unproved(problem, interrupt.result, output)
            raise
        found = problem.deliver(result, request)
    if as_json:
        summary.sum_up_as_json(problem, result, found, watcher.warnings)
    else:
        summary.sum_up(problem, result, request, found)
    if decided_only and Standing(problem.statement, result).n_open:
        raise typer.Exit(1)
