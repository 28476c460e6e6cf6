"""A cost table that is not written out: each row has a weight and names one line of a smaller table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_COST
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import is_blank, is_number, plain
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
        """For each line of the table, a bound on its entries and on the sum of its steps."""
        steps = np.abs(self.table[:, 1:] - self.table[:, :-1]).sum(axis=1, dtype=np.float64)
        return np.maximum(np.abs(self.table).max(axis=1), steps)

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

    def written_out(self) -> Ints:
        return self.table[self.kinds] * self.weights[:, None]

    def by_point(self, order: Order) -> tuple[Ints, Ints, Ints, Ints]:
        """The form that kernels take: equal rows side by side."""
        rows = order.rows_by_point
        same = self.weights.strides == (0,)
        weights = np.full(len(rows), self.weights[0]) if same else self.weights[rows]
        return order.first_row, self.kinds[rows], weights, self.table


def integer_table(values: Any, rows: Rows, scale: Scale, what: str) -> Ints:
    """A user's table with one whole number for each row and level."""
    table: Array = rows.read(scale.arranged(values, what), what, dimensions=2)
    if table.shape[1] != len(scale):
        raise MonooptError(f"{what} has {table.shape[1]} columns. Give one for each of the levels {scale}.")
    if table.dtype.kind not in "biu":
        if table.dtype.kind == "f":
            whole = np.isfinite(table) & (table == np.rint(table))
        else:
            whole = np.vectorize(_is_whole, otypes=[bool])(table)
        if not whole.all():
            row, level = np.argwhere(~whole)[0]
            raise MonooptError(
                f"{what} has {plain(table[row, level])!r} for {rows.name(row)}, column {level}. "
                "Its entries must be whole numbers; multiply decimals by one common factor."
            )
    if table.size and max(int(table.max()), -int(table.min())) >= MAX_COST:
        raise LimitError(f"An entry of {what} reaches 2**60, the limit for exact sums. Scale it down.")
    return np.array(table, dtype=np.int64, order="C")


def _is_whole(value: Any) -> bool:
    return is_number(value) and not is_blank(value) and abs(value) != np.inf and value == int(value)
