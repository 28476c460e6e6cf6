"""What every partial order offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import LimitError
from monoopt.limits import MAX_COVER_POINTS, MAX_LEVELS
from monoopt.model.stated_order import StatedOrder
from monoopt.order.covers import list_covers
from monoopt.progress import checkpoint


class Order(ABC):
    """A partial order on *points*, the classes of equal rows. A point's number exceeds those below it.

    The methods take and give one value for each point, and "below" and "above" include the point itself.
    """

    has_criteria: ClassVar[bool] = False  # then coordinates tell the order, and no arcs need be listed

    def __init__(self, stated: StatedOrder, point_of_row: Ints, rows_by_point: Ints, first_row: Ints) -> None:
        self.stated = stated
        self.point_of_row, self.rows_by_point, self.first_row = point_of_row, rows_by_point, first_row
        self.n_rows, self.n_points = len(point_of_row), len(first_row) - 1

    @cached_property
    def rows_per_point(self) -> Ints:
        return np.diff(self.first_row)

    @cached_property
    def row_of_point(self) -> Ints:
        """Each point's first row."""
        return self.rows_by_point[self.first_row[:-1]]

    def gather(self, combine: np.ufunc, values: Array) -> Array:
        """Combine the values of each point's rows."""
        by_point = values[self.rows_by_point]
        return by_point if self.n_points == self.n_rows else combine.reduceat(by_point, self.first_row[:-1])

    def min_above(self, values: Ints, floors: Ints | None = None) -> Ints:
        """``floors`` are known not to exceed the answers, which saves searching."""
        top = values.max()
        return top - self._greatest(top - values, None if floors is None else top - floors, downwards=False)

    def max_below(self, values: Ints, caps: Ints | None = None) -> Ints:
        least = values.min()
        return least + self._greatest(values - least, None if caps is None else caps - least, downwards=True)

    def sum_below(self, values: Ints) -> Ints:
        return self._sum(values.astype(np.int64), downwards=True)

    def sum_above(self, values: Ints) -> Ints:
        return self._sum(values.astype(np.int64), downwards=False)

    def find_conflicts(self, rows: Ints, ranks: Ints, others: Ints, downwards: bool, count: int) -> Ints:
        """For each of the rows at its rank, rows above it with a lower rank in ``others``; -1 fills up.

        Downwards, rows below it with a higher one. Negative ranks take no part.
        """
        return self._find_tall(rows, *_as_heights(ranks, others, downwards), downwards, count)

    def count_conflicts(self, rows: Ints, ranks: Ints, others: Ints) -> Ints:
        """For each of the rows at its rank, how many rows `find_conflicts` could find, above and below."""
        above, below = (
            self._count_tall(rows, *_as_heights(ranks, others, way), way) for way in (False, True)
        )
        return above + below

    def split(self, points: Ints, pieces: int) -> list[Ints]:
        """Rising points in at most so many pieces, none comparable with another."""
        return [points]

    def row_arcs(self) -> Ints:
        """Pairs of rows along which a path leads from a to b exactly when a <= b. Equal rows form a cycle."""
        following = np.roll(self.rows_by_point, -1)
        following[self.first_row[1:] - 1] = self.row_of_point
        cycles = np.column_stack([self.rows_by_point, following])
        covers = self.row_of_point[np.column_stack(self.cover_pairs())]
        return np.concatenate([covers, cycles[cycles[:, 0] != cycles[:, 1]]])

    def comparer(self, rows: Ints) -> Callable[[int], tuple[Ints, Ints]]:
        """A function from a place among these rows to the places of those below it and of those above."""
        points = self.point_of_row[rows]
        return lambda at: (
            self.below(points[at])[points].nonzero()[0],
            self.above(points[at])[points].nonzero()[0],
        )

    @abstractmethod
    def below(self, point: int) -> Bools: ...

    @abstractmethod
    def above(self, point: int) -> Bools: ...

    @abstractmethod
    def compare(self, lower: int, upper: int) -> str:
        """Words that end the sentence "row ``upper`` is at least as good as row ``lower`` ..."."""

    @abstractmethod
    def is_monotone(self, ranks: Ints) -> bool: ...

    @abstractmethod
    def cover_pairs(self, points: Ints | None = None) -> tuple[Ints, Ints]:
        """Pairs (lower, upper) from which the order follows, sorted by the lower point.

        ``points`` keeps them to a rising list that holds all points between any two of its own that matter.
        """

    @abstractmethod
    def take(self, rows: Ints) -> "Order":
        """The order among these rows."""

    @abstractmethod
    def _find_tall(self, rows: Ints, needed: Ints, heights: Ints, downwards: bool, count: int) -> Ints: ...

    @abstractmethod
    def _count_tall(self, rows: Ints, needed: Ints, heights: Ints, downwards: bool) -> Ints: ...

    @abstractmethod
    def _greatest(self, values: Ints, caps: Ints | None, downwards: bool) -> Ints: ...

    @abstractmethod
    def _sum(self, values: Ints, downwards: bool) -> Ints: ...


def _as_heights(ranks: Ints, others: Ints, downwards: bool) -> tuple[Ints, Ints]:
    """Numbers such that another row is in conflict if its height is at least the one that a row needs."""
    heights = np.where(others < 0, 0, others + 1 if downwards else MAX_LEVELS - others)
    needed = np.where(ranks < 0, MAX_LEVELS, ranks + 1 if downwards else MAX_LEVELS - ranks) + 1
    return needed.astype(np.int32), heights.astype(np.int32)


def bit_table(n_points: int) -> Ints:
    """Room for each point's up-set."""
    if n_points > MAX_COVER_POINTS:
        raise LimitError(
            f"This needs the order among {n_points:,} distinct rows written out; the limit is "
            f"{MAX_COVER_POINTS:,}. Use fewer rows, or round the criteria so that more rows are equal."
        )
    return np.zeros((n_points, (n_points + 63) // 64), dtype=np.int64)


def covers_of(upsets: Ints) -> tuple[Ints, Ints]:
    pieces: list[Ints] = [np.empty((0, 2), dtype=np.int32)]
    for start in range(0, len(upsets), 2048):
        checkpoint("Writing out the order", start, len(upsets))
        pieces.append(list_covers(upsets, start, min(start + 2048, len(upsets))))
    lower, upper = np.concatenate(pieces).T.copy()
    return lower, upper
