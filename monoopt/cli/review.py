import sys
import warnings
import webbrowser
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say, say_facts, tell
from monoopt.cli.options import Json, Output, Solver, TimeLimit
from monoopt.cli.relabel import Certificate, Changes, DecidedOnly, Intervals, Pick, Report
from monoopt.cli.watch import working
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import listing
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.cli.delivery import Request
    from monoopt.model.result import Result
    from monoopt.modelfile.dataset import Dataset
    from monoopt.modelfile.outcome import Outcome
    from monoopt.pages.review.outputs import Outputs
    from monoopt.pages.review.snapshot import Repair
    from monoopt.problem import Problem

_PREVIEW_SECONDS = 3.0  # under side constraints, where a search can take much longer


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
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="Default: any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
    as_json: Json = False,
) -> None:
    """Decide the changes one at a time in a local web page, which saves to --decisions."""
    with ExitStack() as stack:
        with working(as_json) as watcher:
            if not (find_spec("starlette") and find_spec("uvicorn")):
                raise MonooptError("The page needs monoopt's extra `label`: pip install starlette uvicorn")
            from monoopt.cli import delivery
            from monoopt.modelfile.dataset import load
            from monoopt.pages.review.review import Review
            from monoopt.pages.review.routes import ReviewRoutes
            from monoopt.pages.review.stored_list import open_list
            from monoopt.pages.server.local import LocalServer, listen_on

            data, found = load(source), dict[str, Any]()
            if not data.spec.decisions:
                raise MonooptError(
                    "A review needs a file for its decisions, new or not. Add --decisions D.csv."
                )
            request = delivery.Request(
                output, solver, pick, intervals, changes, certificate, report, time_limit, decided_only
            )
            request.check(data)
            stored = stack.enter_context(
                open_list(data.path_of(data.spec.decisions), data, request.paths.values())
            )
            server = LocalServer(stack.enter_context(listen_on(port)))
            review = Review(_repair(data, request), stored)
            outputs = _outputs(data, request, stored.path.parent, found)
            routes = ReviewRoutes(server, review, outputs)
        if not as_json:
            standing = (
                review.now.outcome.facts() if review.now.outcome else {"Clashes": "resolve them in the page"}
            )
            say_facts(review.now.problem.describe() | standing)
        if stored.notice:
            tell(f"Warning: {stored.notice}")

        def announce(address: str) -> None:
            text = f"\nOpen {address}\nEvery decision is saved at once in {stored.path.name}."
            (tell if as_json else say)(f"{text} To stop, press Finish or Ctrl-C.\n")
            sys.stdout.flush()
            if browser and sys.stdout.isatty():
                webbrowser.open(address)

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MonooptWarning)  # each solve would repeat those of the first
            server.run_in_foreground(announce)
            routes.close()
    if not (outcome := review.now.outcome):
        with working(as_json, compiles=False):
            raise review.now.clash or AssertionError
    if as_json:
        delivery.sum_up_as_json(
            outcome, found | {"written": list(map(str, outputs.written))}, watcher.warnings
        )
    else:
        hint = "none; `monoopt relabel` writes them, with the same options and -o OUT.csv"
        say_facts(outcome.facts() | {"Files written": listing(outputs.written) or hint})
    if decided_only and len(outcome.open_rows):
        raise typer.Exit(1)


def _repair(data: "Dataset", request: "Request") -> "Repair":
    from monoopt.modelfile.opening import ModelProblem, with_advice
    from monoopt.pages.review.snapshot import Repair

    undecided = with_advice(ModelProblem(data, unread=["decisions"]))
    undecided.order  # noqa: B018  # built now, so that every set of decisions shares it

    def solve(problem: "Problem", is_preview: bool) -> "Result":
        limit = undecided.time_limit(request.time_limit)
        if is_preview and problem.constraints:
            limit = min(limit or _PREVIEW_SECONDS, _PREVIEW_SECONDS)
        return problem.solve(request.solver, request.pick, limit)

    return Repair(data, undecided, request.solver, solve)


def _outputs(data: "Dataset", request: "Request", folder: Path, found: dict[str, Any]) -> "Outputs":
    """What the writing finds out goes into ``found``."""
    from monoopt.cli.delivery import deliver
    from monoopt.pages.review.outputs import Outputs

    def write(outcome: "Outcome", paths: Mapping[str, Path]) -> None:
        only: dict[str, Any] = dict.fromkeys(request.paths) | dict(paths)
        found.update(deliver(outcome, replace(request, **only)))

    obstacles = {}
    if request.decided_only:
        obstacles["certificate"] = "--decided-only leaves changes unmade, so there is no certificate."
    return Outputs(data, folder, request.paths, obstacles, write)
