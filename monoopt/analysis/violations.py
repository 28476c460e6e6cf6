"""How far the observed labels are from monotone."""

from dataclasses import dataclass, field

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.kernels.tree import TOP
from monoopt.model.criteria_order import CriteriaOrder, sum_dominating
from monoopt.model.instance import Instance
from monoopt.model.order import Order


@dataclass(frozen=True, eq=False)
class Violations:
    """Pairs of labelled rows, each counted once. Equal rows are comparable, and violate if their labels differ."""

    comparable_pairs: int
    violating_pairs: int
    conflicts: Ints = field(repr=False)  # for each row, the violating pairs that hold it
    partner: Ints = field(repr=False)  # for each row, one that it conflicts with, or -1

    @property
    def monotone(self) -> bool:
        return self.violating_pairs == 0


def count_violations(instance: Instance) -> Violations:
    order, observed = instance.order, instance.observed
    if observed.max() < 0:
        raise MonooptError("There are no labels to check. Give y.")
    labelled = order.gather(np.add, (observed >= 0).astype(np.int64))
    pairs = int(order.sum_above(labelled) @ labelled - (labelled * (labelled + 1) // 2).sum())
    every_row = np.arange(order.n_rows)
    conflicts, partner = count_conflicts(order, observed, every_row), find_partners(order, observed, observed)
    return Violations(pairs, int(conflicts.sum()) // 2, conflicts, partner)


def count_conflicts(order: Order, observed: Ints, rows: Ints) -> Ints:
    """For each of the rows, how many rows above it have a lower label, or below it a higher one."""
    conflicts = np.zeros(len(rows), dtype=np.int64)
    own, points = observed[rows], order.point_of_row[rows]
    for rank in np.unique(own[own >= 0]):
        asking = np.flatnonzero(own == rank)
        asked, place = np.unique(points[asking], return_inverse=True)
        for others, downwards in ((observed >= 0) & (observed < rank), False), (observed > rank, True):
            if others.any():
                weights = order.gather(np.add, others.astype(np.int64))
                conflicts[asking] += _sum_beyond(order, weights, asked, downwards)[place]
    return conflicts


def _sum_beyond(order: Order, weights: Ints, points: Ints, downwards: bool) -> Ints:
    if not isinstance(order, CriteriaOrder):
        return (order.sum_below if downwards else order.sum_above)(weights)[points]
    places = order.coordinates ^ TOP if downwards else order.coordinates
    return sum_dominating(places, weights, places[points])


def find_partners(order: Order, ranks: Ints, others: Ints) -> Ints:
    """For each row at its rank, a row that conflicts with it at its rank in ``others``, or -1.

    Negative ranks take no part.
    """
    above, below = partners_beyond(order, ranks, others, False), partners_beyond(order, ranks, others, True)
    return np.where(above >= 0, above, below)


def partners_beyond(order: Order, ranks: Ints, others: Ints, downwards: bool) -> Ints:
    """As `find_partners`, among the rows above only, or below only."""
    top = int(max(ranks.max(), others.max())) + 1
    # Heights rise in the direction of a conflict, and are 0 for rows that take no part.
    own, heights = ((each + 1 if downwards else top - each) * (each >= 0) for each in (ranks, others))
    tagged = order.gather(np.maximum, heights.astype(np.int64) << 32 | np.arange(order.n_rows)[::-1])
    tallest, tallest_row = (tagged >> 32).astype(np.int32), order.n_rows - 1 - tagged.astype(np.int32)
    reached = order.max_below(tallest) if downwards else top - order.min_above(top - tallest)
    if downwards:
        source = order.greater_below(tallest, reached - 1)
    else:
        source = order.lesser_above(top - tallest, top - reached + 1)
    conflicting = (ranks >= 0) & (reached[order.point_of_row] > own)
    return np.where(conflicting, tallest_row[source[order.point_of_row]], -1)
