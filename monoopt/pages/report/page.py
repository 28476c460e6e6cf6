"""Gather the parts of the report."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from monoopt import __version__
from monoopt.model.result import Result
from monoopt.modelfile.outcome import Outcome
from monoopt.pages.rendering import render_page
from monoopt.pages.report.changes import list_changes
from monoopt.pages.report.conflicts import describe_conflicts
from monoopt.pages.report.heat_map import draw_heat_map
from monoopt.pages.report.proof import gather_evidence, obstacle
from monoopt.problem import Problem

_WIDEST_COST_TABLE = 12


def report_on(outcome: Outcome) -> str:
    data = outcome.data
    title = f"Monotone {data.label.name} in {data.table.path.name}"
    cells, name = data.cells() if data.criteria else None, data.names.__getitem__
    return render_report(
        outcome.problem, outcome.result, title=title, settings=data.describe(), cells=cells, row_name=name
    )


def render_report(
    problem: Problem,
    result: Result,
    *,
    title: str = "Monotone relabeling",
    settings: Mapping[str, str] | None = None,
    cells: pd.DataFrame | None = None,
    row_name: Callable[[int], str] | None = None,
) -> str:
    """The report as HTML.

    ``settings`` add to, or replace, the headings of ``problem.describe()``. ``cells`` holds the criteria as
    the user typed them, one line for each row of the problem; with it, each change opens to show them.
    """
    row_name = row_name or problem.row_name
    cells = pd.DataFrame(index=range(problem.n_rows)) if cells is None else cells
    old, new = np.asarray(problem.observed), np.asarray(result.ranks)
    labelled = old >= 0
    check = problem.check() if labelled.any() else None
    asked = dict(settings or {})
    asked |= {heading: text for heading, text in problem.describe().items() if heading not in asked}
    return render_page(
        "report",
        title=title,
        version=__version__,
        rows=problem.n_rows,
        unlabelled=int((~labelled).sum()),
        raised=int((new > old)[labelled].sum()),
        lowered=int((new < old).sum()),
        result=result,
        optimal=result.status == "optimal",
        obstacle=obstacle(problem, result),
        asked=asked,
        costs=_cost_table(problem),
        conflicts=check and describe_conflicts(problem, check, row_name),
        heat_map=draw_heat_map(problem.levels, old, new),
        changes=check and list_changes(problem, result, check, cells, row_name),
        evidence=gather_evidence(problem, result),
    )


def _cost_table(problem: Problem) -> list[tuple[Any, list[int]]]:
    if problem.loss_matrix is None or len(problem.levels) > _WIDEST_COST_TABLE:
        return []
    return list(zip(problem.levels, np.asarray(problem.loss_matrix).tolist(), strict=True))
