from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import say, say_facts
from monoopt.cli.fit import WithIds
from monoopt.cli.options import Output
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.messages import listing, plural, quote
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.active.bayes import BayesLearner
    from monoopt.pages.labelling.interview import Interview


def command(
    source: Source,
    budget: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after N answers of yours, in all runs.")
    ] = None,
    expert: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is answering, where experts take turns.")
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option(metavar="J.jsonl", help="Where the answers are kept. Default: FILE as .journal.jsonl."),
    ] = None,
    output: Output = None,
    predictor: Annotated[
        Path | None,
        typer.Option(metavar="PREDICTOR.json", help="Also save a predictor, for `monoopt predict`."),
    ] = None,
    with_ids: WithIds = False,
    export: Annotated[
        bool, typer.Option("--export", help="Write the result of the answers so far, without the page.")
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
    if export and not (output or predictor):
        raise MonooptError("--export needs a place to write to. Add -o OUT.csv.")
    if with_ids and not predictor:
        raise MonooptError("--with-ids is about a saved predictor. Add --predictor P.json, or leave it out.")
    if not export and not (find_spec("starlette") and find_spec("uvicorn")):
        raise MonooptError("The page needs monoopt's extra `label`: pip install starlette uvicorn")

    with ExitStack() as stack:
        with working():
            from monoopt.modelfile.checking import warn_about
            from monoopt.pages.labelling.cases import load_cases
            from monoopt.pages.labelling.interview import Interview, expert_name
            from monoopt.pages.labelling.journal import default_journal, header_of, open_journal
            from monoopt.pages.labelling.outputs import Outputs, added_columns, check_predictor
            from monoopt.storage.guard import OWNED
            from monoopt.storage.kinds import PREDICTOR
            from monoopt.tables.writing import check_new_names

            expert = None if expert is None else expert_name(expert)
            beside = Path(source.options.get("data", source.path))
            cases = load_cases(source, header_of(journal or default_journal(beside)))
            journal = journal or default_journal(beside, cases.data.label.name)
            added = added_columns(named_experts=expert is not None)
            check_new_names(cases.data.table, [f"{cases.data.label.name}_{ending}" for ending in added])
            cases.data.check_outputs(output, added, [(predictor, PREDICTOR), (journal, OWNED)])
            if predictor:
                check_predictor(cases)
            if export and not journal.exists() and not cases.known:
                raise MonooptError(
                    f"There is no journal {journal}, and the table holds no labels. Name the journal with "
                    "--journal, or leave out --export to answer questions."
                )
            warn_about(cases.data)
            interview = Interview(
                cases,
                cases.learner(error_rate, seed),
                stack.enter_context(open_journal(journal, cases.header())),
                budget=budget,
                expert=expert,
            )
            outputs = Outputs(interview, output, predictor, with_ids=with_ids)
            if export:
                outputs.export()
            else:
                from monoopt.pages.labelling.routes import InterviewRoutes
                from monoopt.pages.server.local import LocalServer, listen_on

                server = LocalServer(stack.enter_context(listen_on(port)))
                routes = InterviewRoutes(server, interview, outputs)
                interview.ask()
            facts = _setting(interview) | _progress(interview)
        if export:
            say_facts(facts | _findings(interview) | _outcome(outputs.written, [output, predictor]))
            return
        say_facts(facts)

        def announce(address: str) -> None:
            say(f"\nOpen {address}\nEvery answer is saved at once. To stop, press Finish or Ctrl-C.")

        with ThreadPoolExecutor(1) as background:
            if not interview.learner.answers:
                background.submit(lambda: _rehearse(cases.learner(error_rate, seed)))
            server.run_in_foreground(announce, browser=browser)
            routes.close()
            say()
            say_facts(
                _progress(interview) | _findings(interview) | _outcome(outputs.written, [output, predictor])
            )


def _rehearse(spare: "BayesLearner") -> None:
    """Compile the kernels that the first answer needs, while the expert reads the first question."""
    spare.tell(0, 0)
    spare.ask()


def _setting(interview: "Interview") -> dict[str, str]:
    data = interview.cases.data
    criteria = [f"{each.name} (decreasing)" if each.decreasing else each.name for each in data.criteria]
    facts = data.describe() | {
        "Scale": " < ".join(interview.cases.levels),
        "Criteria": ", ".join(criteria) or "none; a graph orders the rows",
        "Segments": ", ".join(column.name for column in data.segments),
        "Left aside": ", ".join(data.spec.beyond("label")),
        "Journal": str(interview.journal.path),
        "Expert": interview.expert or "",
    }
    if not interview.journal.names_its_column:
        facts["Journal"] += f" (it names no column, and is taken to be about {quote(data.label.name)})"
    if facts["Left aside"]:
        facts["Left aside"] += " (for relabeling only)"
    return {heading: text for heading, text in facts.items() if text}


def _progress(interview: "Interview") -> dict[str, str]:
    learner, known = interview.learner, len(interview.cases.known)
    low, high = learner.expected_error_range()
    return {
        "Answers": f"{interview.n_answers:,} in the journal, {known:,} in the table",
        "Settled": f"{int(learner.settled().sum()):,} of {learner.n_rows:,} rows",
        "Expected wrong": f"probably {low:,} to {high:,} labels; about {learner.expected_errors():,.1f}",
    }


def _findings(interview: "Interview") -> dict[str, str]:
    from monoopt.pages.labelling.findings import Findings

    findings, facts = Findings(interview), {}
    if overruled := findings.overruled:
        examples = listing(map(findings.statement, overruled), most=5)
        facts["Overruled"] = f"{plural(len(overruled), 'answer')}: {examples}"
    if findings.has_named_experts:
        facts["Error rates"] = "\n".join(
            f"{name}: an estimated {rate:.0%} of {plural(count, 'answer')}"
            for name, count, rate in findings.error_rates()
        )
        pairs = [" against ".join(map(findings.statement, pair)) for pair in findings.disagreements]
        more = [f"and {len(pairs) - 5:,} more"] if len(pairs) > 5 else []
        facts["Disagreements"] = "\n".join(pairs[:5] + more) or "none"
    return facts


def _outcome(written: list[Path], named: list[Path | None]) -> dict[str, str]:
    facts = {"Written": listing(written)} if written else {}
    if spared := [path for path in named if path and path not in written]:
        facts["Not written"] = f"{listing(spared)}, since there are no new answers"
    return facts or {"Labels": "not written; run the same command with --export -o OUT.csv"}
