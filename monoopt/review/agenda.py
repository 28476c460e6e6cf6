"""Where to start: a repair's changes in the order in which each leaves the fewest violating pairs."""

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.model.result import Result
from monoopt.order.base import Order
from monoopt.progress import checkpoint
from monoopt.review.conflicts import conflicts_of, count_conflicts
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve

# Each step looks at every change, so a long list is ranked only at its head.
MOST_RANKED_IN_FULL, RANKED_AT_LEAST = 20_000, 1000
_MADE = 2**62


def agenda(instance: Instance, result: Result | None) -> pd.DataFrame:
    result = result or solve(instance, "auto", "closest", None)
    point_ranks_of(instance, result)
    labels, rows = np.where(result.exceptions, -1, instance.observed), np.flatnonzero(result.changed)
    if np.array_equal(labels, instance.binding):
        conflicts = conflicts_of(instance)
    else:
        conflicts = count_conflicts(instance.order, labels, np.arange(len(labels)))
    ranked, pairs_left = _greedily(instance.order, labels, conflicts, rows, result.ranks[rows])
    rows = np.concatenate([rows[ranked], np.delete(rows, ranked)])
    unranked = [None] * (len(rows) - len(ranked))
    return pd.DataFrame(
        {
            "row": rows,
            "id": instance.rows.ids_at(rows),
            "old": instance.scale.array[labels[rows]],
            "new": instance.scale.array[result.ranks[rows]],
            "pairs_left": pd.array(pairs_left + unranked, "Int64")
            if unranked
            else np.array(pairs_left, np.int64),
        }
    )


def _greedily(order: Order, labels: Ints, conflicts: Ints, rows: Ints, new: Ints) -> tuple[Ints, list[int]]:
    """Places among ``rows``, and the violating pairs left after each."""
    old = labels[rows]
    # At its new label, a row would be counted as conflicting with its own old one.
    growth = order.count_conflicts(rows, new, labels) - 1 - conflicts[rows]
    pairs, neighbours = int(conflicts.sum()) // 2, order.comparer(rows)
    ranked, pairs_left = [], []
    for step in range(len(rows) if len(rows) <= MOST_RANKED_IN_FULL else RANKED_AT_LEAST):
        if step % 64 == 0:
            checkpoint("Ranking the changes", step, len(rows))
        best = int(growth.argmin())
        pairs += int(growth[best])
        ranked.append(best)
        pairs_left.append(pairs)
        growth[best] = _MADE
        below, above = neighbours(best)
        # A row below is in conflict while its label is the higher one, and a row above while it is the lower.
        was, now = int(old[best]), int(new[best])
        least, most, way = min(was, now), max(was, now), 1 if now > was else -1
        growth[below] -= way * _entering(old[below], new[below], least + 1, most)
        growth[above] += way * _entering(old[above], new[above], least, most - 1)
    return np.array(ranked, dtype=np.int64), pairs_left


def _entering(old: Ints, new: Ints, least: int, most: int) -> Ints:
    """1 where a change enters this band of ranks, and -1 where it leaves it."""
    return ((least <= new) & (new <= most)).view(np.int8) - ((least <= old) & (old <= most)).view(np.int8)
