"""How far the observed labels are from monotone."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.model.values import whole_number
from monoopt.order.base import Order
from monoopt.solvers.formulation.instance import Instance


@dataclass(frozen=True, eq=False)
class Violations:
    """The pairs of labelled rows, each counted once. Equal rows compare, and violate if their labels differ.

    Attributes
    ----------
    comparable_pairs, violating_pairs : int
        The two counts. Exempt rows take no part.
    conflicts : array of int
        For each row, the number of violating pairs that hold it.
    partner : array of int
        For each row, one row that it conflicts with, or -1.
    """

    comparable_pairs: int
    violating_pairs: int
    conflicts: Ints = field(repr=False)
    partner: Ints = field(repr=False)

    @property
    def monotone(self) -> bool:
        """Whether there is no violating pair."""
        return self.violating_pairs == 0


def count_violations(instance: Instance) -> Violations:
    order, observed = instance.order, instance.binding
    if instance.observed.max() < 0:
        raise MonooptError("There are no labels to check. Give y.")
    conflicts, partner = conflicts_of(instance), np.full(order.n_rows, -1, dtype=np.int64)
    rows = order.rows_by_point[conflicts[order.rows_by_point] > 0]
    above, below = (
        order.find_conflicts(rows, observed[rows], observed, way, 1)[:, 0] for way in (False, True)
    )
    partner[rows] = np.where(above >= 0, above, below)
    return Violations(count_comparable(order, observed), int(conflicts.sum()) // 2, conflicts, partner)


def count_comparable(order: Order, labels: Ints) -> int:
    labelled = order.gather(np.add, (labels >= 0).astype(np.int64))
    return int(order.sum_above(labelled) @ labelled - (labelled * (labelled + 1) // 2).sum())


# Counting is the slow part of the check, the reasons, the agenda and the report. -1 is not yet counted.
_counted: WeakKeyDictionary[Instance, Ints] = WeakKeyDictionary()


def conflicts_of(instance: Instance, rows: Ints | None = None) -> Ints:
    """For each of these rows, or for all, the number of violating pairs that hold it."""
    counts = _counted.setdefault(instance, np.full(instance.order.n_rows, -1, dtype=np.int64))
    rows = np.arange(len(counts)) if rows is None else rows
    if len(missing := rows[counts[rows] < 0]):
        counts[missing] = count_conflicts(instance.order, instance.binding, missing)
    return counts[rows]


def count_pairs(order: Order, labels: Ints) -> int:
    """The violating pairs alone."""
    return int(count_conflicts(order, labels, order.rows_by_point).sum()) // 2


def count_conflicts(order: Order, observed: Ints, rows: Ints) -> Ints:
    """For each of the rows, how many rows above it have a lower label, or below it a higher one."""
    return order.count_conflicts(rows, observed[rows], observed)


def list_conflicts(instance: Instance, row: int) -> Ints:
    order, observed = instance.order, instance.binding
    if (row := whole_number(row, "row")) >= order.n_rows:
        raise MonooptError(f"There is no row {row}. Give a position from 0 to {order.n_rows - 1}.")
    above, below = (side(order.point_of_row[row])[order.point_of_row] for side in (order.above, order.below))
    conflicting = above & (observed < observed[row]) | below & (observed > observed[row])
    return np.flatnonzero(conflicting & (observed >= 0) & (observed[row] >= 0))
