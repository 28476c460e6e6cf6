"""Gather the parts of the report."""

from datetime import UTC, datetime

from monoopt import __version__
from monoopt.assumptions.advice import full_advice
from monoopt.modelfile.outcome import Outcome
from monoopt.pages.report.conflicts import describe_conflicts
from monoopt.pages.report.heat_map import draw_heat_map
from monoopt.pages.report.lists import gather_lists
from monoopt.pages.report.packing import pack
from monoopt.pages.report.proof import gather_evidence, obstacle
from monoopt.pages.report.sign_off import sign_off_of
from monoopt.pages.report.terms import terms_of
from monoopt.rendering import render_page


def report_on(outcome: Outcome) -> str:
    """The report as HTML."""
    data, problem, result = outcome.data, outcome.problem, outcome.result
    old, new = problem.observed, result.ranks
    lists = gather_lists(outcome, sign_off := sign_off_of(outcome))
    return render_page(
        "pages/report",
        title=f"Monotone {data.label.name} in {data.table.path.name}",
        version=__version__,
        made=datetime.now(UTC),
        rows=problem.n_rows,
        skipped=data.skipped,
        levels=problem.levels,
        raised=int(((new > old) & (old >= 0)).sum()),
        lowered=int((new < old).sum()),
        result=result,
        optimal=result.status == "optimal",
        obstacle=obstacle(problem, result),
        terms=terms_of(outcome),
        warnings=full_advice(problem.statement),
        asked=problem.describe(),
        conflicts=describe_conflicts(outcome),
        heat_map=draw_heat_map(problem.levels, old[new >= 0], new[new >= 0]),
        lists=lists.by_name,
        forced=lists.forced,
        sign_off=sign_off,
        previous=outcome.previous,
        packed=pack(outcome, lists, sign_off),
        evidence=gather_evidence(outcome),
    )
