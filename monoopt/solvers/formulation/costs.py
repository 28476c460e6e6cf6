"""A cost table that is not written out: each row has a weight and names one line of a smaller table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.model.loss import reach_of
from monoopt.order.base import Order


@dataclass(frozen=True)
class Costs:
    """Giving row i the rank r costs ``weights[i] * table[kinds[i], r]``."""

    table: Ints
    kinds: Ints
    weights: Ints

    @classmethod
    def of_table(cls, table: Ints, weights: Ints | None = None) -> "Costs":
        weights = np.ones(len(table), dtype=np.int64) if weights is None else weights
        return cls(table, np.arange(len(table), dtype=np.int32), weights)

    @classmethod
    def of_labels(cls, matrix: Ints, observed: Ints, weights: Ints | None = None) -> "Costs":
        """A row without a label, marked -1, costs nothing."""
        table = np.vstack([np.zeros_like(matrix[0]), matrix])
        return cls(
            table, observed + 1, np.broadcast_to(np.int64(1), len(observed)) if weights is None else weights
        )

    @cached_property
    def is_convex(self) -> bool:
        """Do the steps never fall from one rank to the next? Then each threshold can be cut alone."""
        steps = self.table[:, 1:] - self.table[:, :-1]
        return bool((steps[:, 1:] >= steps[:, :-1]).all())

    @cached_property
    def reach(self) -> Floats:
        return reach_of(self.table)

    @cached_property
    def magnitude(self) -> float:
        """About the greatest total that costs, or gains and flows between them, can reach."""
        return float(np.bincount(self.kinds, self.weights, len(self.table)) @ self.reach)

    def reaches(self, limit: int) -> bool:
        """Is the magnitude this large? A rough bound nearly always says no, at little cost."""
        rough = (
            2
            * self.table.shape[1]
            * int(np.abs(self.table).max())
            * int(self.weights.max())
            * len(self.kinds)
        )
        return rough >= limit and self.magnitude >= limit

    def total(self, ranks: Ints) -> int:
        return int(np.dot(self.table[self.kinds, ranks], self.weights))

    def take(self, rows: Ints) -> "Costs":
        return Costs(self.table, self.kinds[rows], self.weights[rows])

    def written_out(self) -> Ints:
        return self.table[self.kinds] * self.weights[:, None]

    def by_point(self, order: Order) -> tuple[Ints, Ints, Ints, Ints]:
        """The form that kernels take: equal rows side by side."""
        rows = order.rows_by_point
        same = self.weights.strides == (0,)
        weights = np.full(len(rows), self.weights[0]) if same else self.weights[rows]
        return order.first_row, self.kinds[rows], weights, np.ascontiguousarray(self.table)
