"""The list of changes, packed small enough for a page that opens at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.model.result import Result
from monoopt.pages.report.proof import obstacle
from monoopt.problem import Problem
from monoopt.review.conflicts import Violations

MAX_LISTED = 50_000
_MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Changes:
    listed: int
    forced: int | None  # None where the optima cannot be told apart
    data: dict[str, Any]  # read by page.js


def list_changes(
    problem: Problem, result: Result, check: Violations, cells: pd.DataFrame, row_name: Callable[[int], str]
) -> Changes:
    rows: Ints
    partners: Ints
    has_optima = not obstacle(problem, result)
    if has_optima:
        explained = problem.explain(result)
        rows = explained["row"].to_numpy(dtype=np.int64)
        partners = np.array([each[0] if each else -1 for each in explained["conflicts_with"]], dtype=np.int64)
        forced = explained["forced"].to_numpy(dtype=np.int64)
        certainty = [forced, *(problem.scale.ranks(explained[end]) for end in ("lowest", "highest"))]
    else:
        rows = np.flatnonzero(result.changed)
        rows = rows[np.argsort(-check.conflicts[rows], kind="stable")]
        partners, certainty = check.partner[rows], []
    table = np.column_stack([rows, result.ranks[rows], check.conflicts[rows], partners, *certainty])
    table = table[: min(MAX_LISTED, _MAX_CELLS // (2 * max(cells.shape[1], 1)))]

    # A row is written once, however many changes name it.
    mentioned = np.unique(table[:, [0, 3]])
    mentioned = mentioned[mentioned >= 0]
    table[:, [0, 3]] = np.where(table[:, [0, 3]] < 0, -1, np.searchsorted(mentioned, table[:, [0, 3]]))
    values = cells.iloc[mentioned].to_numpy(dtype=object).tolist()
    data = {
        "levels": [str(level) for level in problem.levels],
        "criteria": [str(name) for name in cells.columns],
        "rows": [
            [row_name(row), int(problem.observed[row]), *map(str, texts)]
            for row, texts in zip(mentioned.tolist(), values, strict=True)
        ],
        "changes": table.tolist(),
    }
    return Changes(len(table), int(forced.sum()) if has_optima else None, data)
