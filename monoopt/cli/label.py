import sys
import webbrowser
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import say, say_facts
from monoopt.cli.options import Output, with_source
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.modelfile.source import Source

if TYPE_CHECKING:
    from monoopt.pages.labelling.interview import Interview

# What a model file may hold for relabeling, and a learner has no use for.
_RULES = (
    *("loss", "then", "weight", "pin", "lower", "upper"),
    *("caps", "max_changes", "class_count", "linear"),
)


@with_source(rules=False)
def command(
    source: Source,
    budget: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after N answers, earlier runs included.")
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option(metavar="J.jsonl", help="Where the answers are kept. Default: FILE as .journal.jsonl."),
    ] = None,
    output: Output = None,
    export: Annotated[
        bool, typer.Option("--export", help="Write OUT from the answers so far, without the page.")
    ] = False,
    error_rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of wrong answers. Default: learned.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The learner's random seed.")] = 0,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="Default: any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Label a whole table by answering a few questions in a local web page."""
    if export and output is None:
        raise MonooptError("--export needs a place to write to. Add -o OUT.csv.")
    if not export and not (find_spec("starlette") and find_spec("uvicorn")):
        raise MonooptError("The page needs monoopt's extra `label`: pip install starlette uvicorn")
    journal = journal or source.path.parent / f"{source.path.stem}.journal.jsonl"

    with ExitStack() as stack:
        with working():
            from monoopt.modelfile.dataset import load
            from monoopt.pages.labelling.cases import Cases
            from monoopt.pages.labelling.export import check_export, write_labels
            from monoopt.pages.labelling.interview import Interview
            from monoopt.pages.labelling.journal import open_journal
            from monoopt.storage.atomic import check_targets

            cases = Cases(load(source, labelled=False))
            check_targets([output, journal], cases.data.inputs)
            check_export(cases, output)
            if export and not journal.exists() and not cases.known:
                raise MonooptError(
                    f"There is no journal {journal}, and the table holds no labels. Name the journal with "
                    "--journal, or leave out --export to answer questions."
                )
            learner = cases.learner(error_rate, seed)
            interview = Interview(
                cases, learner, stack.enter_context(open_journal(journal, cases.header())), budget
            )
            if export and output:
                write_labels(interview, output)
            else:
                from monoopt.pages.labelling.routes import InterviewRoutes
                from monoopt.pages.server.local import LocalServer, listen_on

                server = LocalServer(stack.enter_context(listen_on(port)))
                routes = InterviewRoutes(server, interview, output)
                interview.rehearse()
            facts = _setting(interview) | _progress(interview)
        say_facts(facts | ({"Written": str(output)} if export else {}))
        if export:
            return

        def announce(address: str) -> None:
            say(f"\nOpen {address}\nEvery answer is saved at once. To stop, press Finish or Ctrl-C.")
            sys.stdout.flush()
            if browser and sys.stdout.isatty():
                webbrowser.open(address)

        server.run_in_foreground(announce)
        routes.finish()
        say()
        say_facts(_progress(interview) | _outcome(output))


def _setting(interview: "Interview") -> dict[str, str]:
    data = interview.cases.data
    criteria = [f"{each.name}{' (decreasing)' * each.decreasing}" for each in data.criteria]
    stated = data.spec.model_dump(exclude_defaults=True)
    facts = data.describe() | {
        "Scale": " < ".join(interview.cases.levels),
        "Criteria": ", ".join(criteria) or "none; a graph orders the rows",
        "Segments": ", ".join(column.name for column in data.segments),
        "Left aside": ", ".join(key for key in _RULES if key in stated),
        "Journal": str(interview.journal.path),
    }
    if facts["Left aside"]:
        facts["Left aside"] += " (for relabeling only)"
    return {heading: text for heading, text in facts.items() if text}


def _progress(interview: "Interview") -> dict[str, str]:
    learner, known = interview.learner, len(interview.cases.known)
    return {
        "Answers": f"{len(interview.answered_here):,} in the journal, {known:,} in the table",
        "Settled": f"{int(learner.settled().sum()):,} of {learner.n_rows:,} rows",
        "Expected wrong": f"about {learner.expected_errors():,.1f} labels",
    }


def _outcome(output: Path | None) -> dict[str, str]:
    if output:
        return {"Written": str(output)}
    return {"Labels": "not written; run the same command with --export -o OUT.csv"}
