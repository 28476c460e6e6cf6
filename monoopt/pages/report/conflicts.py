"""How inconsistent the old labels were, and on which criteria."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.order.criteria import CriteriaOrder, sum_dominating
from monoopt.problem import Problem
from monoopt.review.conflicts import Violations

_WORST_ROWS = 5


@dataclass(frozen=True)
class Contribution:
    """Counts of comparable pairs of labelled rows."""

    name: str
    differing: int  # the upper row is strictly better on this criterion
    against: int  # ... and yet has the lower label
    alone: int  # ... and is equal on all the others

    @property
    def rate(self) -> float:
        return self.against / max(self.differing, 1)


def describe_conflicts(problem: Problem, check: Violations, row_name: Callable[[int], str]) -> dict[str, Any]:
    labelled = int((problem.observed >= 0).sum())
    worst = np.argsort(-check.conflicts, kind="stable")[:_WORST_ROWS]
    points, _, sizes = _groups(problem)
    per_point = np.bincount(points, sizes).astype(np.int64)
    return {
        "pairs": labelled * (labelled - 1) // 2,
        "comparable": check.comparable_pairs,
        "violating": check.violating_pairs,
        "rows_involved": np.count_nonzero(check.conflicts),
        "between_equals": int(per_point @ per_point - sizes @ sizes) // 2,
        "criteria": contributions(problem) if check.violating_pairs else [],
        "worst": [
            {
                "name": row_name(row),
                "label": problem.levels[problem.observed[row]],
                "conflicts": int(check.conflicts[row]),
                "partner": row_name(check.partner[row]),
                "partner_label": problem.levels[problem.observed[check.partner[row]]],
            }
            for row in worst[check.conflicts[worst] > 0].tolist()
        ],
    }


def contributions(problem: Problem) -> list[Contribution]:
    """One for each criterion, the one that the labels follow least first. A graph has none."""
    order = problem.order
    if not isinstance(order, CriteriaOrder):
        return []
    points, ranks, sizes = _groups(problem)
    coordinates, falling = order.coordinates[points], ranks.max() - ranks
    with_labels = np.column_stack([coordinates, falling])
    found = []
    for dim, name in enumerate(order.names):
        # Lines of points that differ on this criterion alone. Two opposed coordinates keep them apart.
        others = pd.DataFrame(coordinates).drop(columns=dim).assign(all=0)
        line = others.groupby(list(others.columns)).ngroup().to_numpy()
        by_line = np.lexsort((coordinates[:, dim], line))
        on_lines = np.column_stack([line, line.max() - line, coordinates[:, dim], falling])[by_line]
        found.append(
            Contribution(
                str(name),
                differing=_count_pairs(coordinates, sizes, strictly=[dim]),
                against=_count_pairs(with_labels, sizes, strictly=[dim, -1]),
                alone=_count_pairs(on_lines, sizes[by_line], strictly=[-2, -1]),
            )
        )
    return sorted(found, key=lambda contribution: -contribution.rate)


def _groups(problem: Problem) -> tuple[Ints, Ints, Ints]:
    """The labelled rows merged by point and label: each group's point, rank and size."""
    labelled, count = problem.observed >= 0, len(problem.levels)
    keys = problem.order.point_of_row[labelled].astype(np.int64) * count + problem.observed[labelled]
    keys, sizes = np.unique(keys, return_counts=True)
    return keys // count, keys % count, sizes


def _count_pairs(places: Ints, sizes: Ints, strictly: list[int]) -> int:
    """Pairs of rows in which one is at least as high in every column, and higher in those named."""
    places = np.ascontiguousarray(places, dtype=np.int32)
    queries = places.copy()
    queries[:, strictly] += 1
    return int(sum_dominating(places, sizes, queries) @ sizes)
