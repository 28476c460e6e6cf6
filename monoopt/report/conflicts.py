"""How inconsistent the old labels were, and on which criteria. Rows with a negative rank take no part."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.order.counting import sum_dominating
from monoopt.order.criteria import CriteriaOrder
from monoopt.progress import step
from monoopt.review.conflicts import conflicts_of, count_comparable
from monoopt.solvers.formulation.instance import Instance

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


class Conflicts:
    """Among the rows that have a label and are not exempt."""

    def __init__(self, instance: Instance) -> None:
        order, labels, conflicts = instance.order, instance.binding, conflicts_of(instance)
        self.rows = int((labels >= 0).sum())
        self.pairs, self.comparable = self.rows * (self.rows - 1) // 2, count_comparable(order, labels)
        self.violating, self.rows_involved = int(conflicts.sum()) // 2, int(np.count_nonzero(conflicts))
        self.worst = np.argsort(-conflicts, kind="stable")[: min(_WORST_ROWS, self.rows_involved)]
        self.by_row = conflicts

        # A group is the rows with one point and one label.
        keys = order.point_of_row[labels >= 0].astype(np.int64) * instance.n_levels + labels[labels >= 0]
        keys, self._sizes = np.unique(keys, return_counts=True)
        self._points, self._falling = keys // instance.n_levels, instance.n_levels - keys % instance.n_levels
        self._per_point = np.bincount(self._points, self._sizes, order.n_points).astype(np.int64)
        self.between_equals = int(self._per_point @ self._per_point - self._sizes @ self._sizes) // 2
        self.criteria: list[Contribution] = []
        if isinstance(order, CriteriaOrder) and self.violating:
            for dim in range(len(order.columns)):
                with step("Counting conflicts by criterion", dim, len(order.columns)):
                    self.criteria.append(self._contribution(order, dim))
            self.criteria.sort(key=lambda contribution: -contribution.rate)

    def _contribution(self, order: CriteriaOrder, dim: int) -> Contribution:
        """The pairs that are equal on the criterion are few, so those are counted and taken from all."""
        places, sizes = order.coordinates[self._points], self._sizes
        values, others = places[:, dim], np.delete(places, dim, axis=1)
        tied = _is_shared(values[:, None])
        labelled = np.column_stack([others, self._falling])
        # Pairs in both orders and with themselves, as `_pairs_within` counts equal rows.
        ordered = self.comparable + int(self._per_point @ (self._per_point + 1)) // 2
        equal = _pairs_within(values[tied], others[tied], sizes[tied], 0) + int(sizes[~tied] @ sizes[~tied])
        on_line = _is_shared(others)
        lines = np.unique(others[on_line], axis=0, return_inverse=True)[1].ravel()
        return Contribution(
            order.columns[dim].title,
            differing=ordered - equal,
            against=self.violating - _pairs_within(values[tied], labelled[tied], sizes[tied], 1),
            alone=_pairs_within(lines, np.column_stack([values, self._falling])[on_line], sizes[on_line], 2),
        )


def _is_shared(places: Ints) -> Bools:
    """True for each place that is there twice, and by chance for a very few others."""
    keys = places @ np.random.default_rng(0).integers(2**62, size=places.shape[1])
    rising = np.sort(keys)
    return np.isin(keys, rising[1:][rising[1:] == rising[:-1]])


def _pairs_within(parts: Ints, places: Ints, sizes: Ints, strictly: int) -> int:
    """Pairs within a part in which one row is at least as high in all columns, and higher in the last few."""
    if not len(parts):
        return 0
    by_part = np.argsort(parts, kind="stable")
    # Two opposed coordinates keep the parts apart.
    places = np.column_stack([parts, parts.max() - parts, places])[by_part].astype(np.int32)
    queries = places.copy()
    queries[:, places.shape[1] - strictly :] += 1
    return int(sum_dominating(places, sizes[by_part], queries) @ sizes[by_part])
