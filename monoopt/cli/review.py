import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from monoopt.cli.console import say, say_facts, tell
from monoopt.cli.options import Json, Output, Solver, TimeLimit
from monoopt.cli.relabel import Certificate, Changes, DecidedOnly, Intervals, Pick, Report
from monoopt.cli.watch import working
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import listing
from monoopt.options import Source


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
    """Decide the changes in a local web page, singly or many at once. It saves to --decisions."""
    found: dict[str, Any] = {}  # what the writing of files finds out

    def write(paths: Mapping[str, Path], is_partial: bool) -> None:
        assert review.now.standing is not None
        only: dict[str, Any] = dict.fromkeys(request.paths) | dict(paths) | {"decided_only": is_partial}
        found.update(review.now.problem.deliver(review.now.standing.result, replace(request, **only)))

    def announce(address: str) -> None:
        text = f"\nOpen {address}\nEvery decision is saved at once in {stored.path.name}."
        (tell if as_json else say)(f"{text} To stop, press Finish or Ctrl-C.\n")

    with ExitStack() as stack:
        with working(as_json) as watcher:
            if not (find_spec("starlette") and find_spec("uvicorn")):
                raise MonooptError("The page needs monoopt's extra `label`: pip install starlette uvicorn")
            from monoopt.cli import summary
            from monoopt.modelfile.dataset import load
            from monoopt.modelfile.delivery import Request
            from monoopt.modelfile.opening import ModelProblem, with_advice
            from monoopt.pages.review.outputs import Outputs
            from monoopt.pages.review.review import Review
            from monoopt.pages.review.routes import ReviewRoutes
            from monoopt.pages.review.stored_list import StoredList
            from monoopt.pages.server.local import LocalServer, listen_on

            data = load(source)
            if not data.spec.decisions:
                raise MonooptError(
                    "A review needs a file for its decisions, new or not. Add --decisions D.csv."
                )
            request = Request(
                output, solver, pick, intervals, changes, certificate, report, time_limit, decided_only
            )
            request.check(data)
            stored = stack.enter_context(
                StoredList(data.path_of(data.spec.decisions), data, request.paths.values())
            )
            server = LocalServer(stack.enter_context(listen_on(port)))
            review = Review(
                with_advice(ModelProblem(data, unread=["decisions"])), stored, solver, pick, time_limit
            )
            outputs = Outputs(review, request.paths, decided_only, write)
            routes = ReviewRoutes(server, review, outputs)
        problem, standing, _ = review.now
        if not as_json:
            facts = (
                summary.review_facts(problem, standing.result)
                if standing
                else {"Clashes": "resolve them in the page"}
            )
            say_facts(problem.describe() | facts)
        if stored.notice:
            tell(f"Note: {stored.notice}")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MonooptWarning)  # each solve would repeat those of the first
            server.run_in_foreground(announce, browser=browser)
            routes.close()
    problem, standing, clash = review.now
    if not standing:
        with working(as_json, compiles=False):
            raise clash or AssertionError
    written, check = [str(path) for path in outputs.written.values()], outputs.command(outputs.written)
    if as_json:
        found |= {"written": written, "decisions": str(stored.source), "verify": check}
        summary.sum_up_as_json(problem, standing.result, found, watcher.warnings)
    else:
        hint = "none; `monoopt relabel` writes them, with the same options and -o OUT.csv"
        facts = {"Decisions in": str(stored.source), "Files written": listing(written) or hint}
        say_facts(summary.review_facts(problem, standing.result) | facts)
        if check:
            say(f"\nTo check them:\n{check}")
    if outputs.decided_only and standing.n_open:
        raise typer.Exit(1)
