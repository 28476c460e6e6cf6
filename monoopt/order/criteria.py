"""The order in which a row is below another when it is so on every criterion."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria
from monoopt.order import dominance
from monoopt.order.base import Order, bit_table, covers_of
from monoopt.order.counting import sum_dominating
from monoopt.order.covers import fill_upsets
from monoopt.order.ranking import merge_points, number_segments, rank_columns
from monoopt.order.traversal import group_by
from monoopt.order.tree import TOP, Tree, build_tree
from monoopt.progress import checkpoint, in_slices

NO_COLUMN = np.empty(0, dtype=np.int32)
_MANY_RANKS = 256  # past this, checking point by point is quicker than rank by rank
_SLICE = 1 << 15


def index(places: Ints, on: Bools | None = None) -> Tree:
    return build_tree(places, np.ones(len(places), dtype=bool) if on is None else on)


class CriteriaOrder(Order):
    has_criteria = True

    stated: Criteria

    def __init__(self, stated: Criteria, coordinates: Ints, *rows: Ints) -> None:
        super().__init__(stated, *rows)
        self.columns, self.segment_columns = stated.columns, _partitions(stated)
        self.coordinates = coordinates

    @classmethod
    def of(cls, stated: Criteria) -> "CriteriaOrder":
        ranks = rank_columns(stated.columns, stated.n_rows)
        return cls(stated, *merge_points(ranks, number_segments(_partitions(stated))))

    @property
    def names(self) -> tuple[object, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def decreasing(self) -> tuple[object, ...]:
        return tuple(column.name for column in self.columns if column.decreasing)

    @property
    def segments(self) -> tuple[object, ...]:
        return tuple(column.name for column in self.stated.segments)

    def below(self, point: int) -> Bools:
        return (self.coordinates <= self.coordinates[point]).all(axis=1)

    def above(self, point: int) -> Bools:
        return (self.coordinates >= self.coordinates[point]).all(axis=1)

    def compare(self, lower: int, upper: int) -> str:
        pairs = (f"{each.title}: {each.shown(upper)} against {each.shown(lower)}" for each in self.columns)
        return f"on every criterion ({'; '.join(pairs)})"

    def comparer(self, rows: Ints) -> Callable[[int], tuple[Ints, Ints]]:
        lines = self.coordinates[self.point_of_row[rows]].T.copy()

        def beyond(compare: np.ufunc, at: int) -> Ints:
            return np.logical_and.reduce(compare(lines, lines[:, at, None])).nonzero()[0]

        return lambda at: (beyond(np.less_equal, at), beyond(np.greater_equal, at))

    def is_monotone(self, ranks: Ints) -> bool:
        """Rank by rank, nothing lower may lie above. A tree of only the lower ranks has tight boxes."""
        first, points = group_by(ranks.astype(np.int32, copy=False), int(ranks.max()) + 1)
        tree = index(self.coordinates, np.zeros(self.n_points, dtype=bool))
        if len(first) > _MANY_RANKS:
            # Within a rank the points come from the bottom up, so none is under an earlier one.
            for start in range(0, len(points), _SLICE):
                checkpoint("Checking the labels", start, len(points))
                if not dominance.join_in_turn(tree, self.coordinates, points[start : start + _SLICE]):
                    return False
            return True
        groups = [points[start:stop] for start, stop in pairwise(first) if start < stop]
        for lower, higher in pairwise(groups):
            dominance.switch_all_on(tree, self.coordinates, lower)
            if self._has_any_above(tree, higher):
                return False
        return True

    def split(self, points: Ints, pieces: int) -> list[Ints]:
        if not self.segment_columns or pieces == 1:
            return [points]
        segment = self.coordinates[points, -2]
        starts = np.unique(np.searchsorted(segment, segment[np.arange(pieces) * len(points) // pieces]))
        return np.split(points, starts[1:])

    def cover_pairs(self, points: Ints | None = None) -> tuple[Ints, Ints]:
        if points is None or len(points) == self.n_points:
            return self._all_covers
        lower, upper = _covers(self.coordinates[points])
        return points[lower], points[upper]

    def take(self, rows: Ints) -> "CriteriaOrder":
        points, point_of_row = np.unique(self.point_of_row[rows], return_inverse=True)
        point_of_row = point_of_row.astype(np.int32)
        first_row, rows_by_point = group_by(point_of_row, len(points))
        stated, coordinates = self.stated.take(rows), self.coordinates[points]
        return CriteriaOrder(stated, coordinates, point_of_row, rows_by_point, first_row)

    @cached_property
    def _all_covers(self) -> tuple[Ints, Ints]:
        return _covers(self.coordinates)

    def _has_any_above(self, tree: Tree, points: Ints) -> bool:
        def check(start: int, stop: int) -> bool:
            return dominance.has_any_above(tree, self.coordinates, points[start:stop])

        return any(in_slices("Checking the labels", len(points), check, _SLICE // 2))

    def _place(self, points: Ints, heights: Ints, mirrored: bool) -> Ints:
        """The points with one more coordinate, which mirroring leaves as it is."""
        heights = (TOP - heights if mirrored else heights).astype(np.int32)
        return dominance.place(self.coordinates, points, heights, mirrored)

    def _find_tall(self, rows: Ints, needed: Ints, heights: Ints, downwards: bool, count: int) -> Ints:
        others = _turned(self.rows_by_point[heights[self.rows_by_point] > 0], downwards)
        found = np.full((len(rows), count), -1, dtype=np.int32)
        if not len(others) or not len(rows):
            return found
        tree = index(self._place(self.point_of_row[others], heights[others], downwards))
        queries = self._place(self.point_of_row[rows], needed, downwards)
        in_slices(
            "Finding conflicts",
            len(rows),
            lambda start, stop: dominance.list_above(tree, queries[start:stop], found[start:stop]),
            _SLICE,
        )
        return np.where(found < 0, -1, others[found])

    def _count_tall(self, rows: Ints, needed: Ints, heights: Ints, downwards: bool) -> Ints:
        others = self.rows_by_point[heights[self.rows_by_point] > 0]
        if not len(others):
            return np.zeros(len(rows), dtype=np.int64)
        if self.n_points < self.n_rows:  # so that equal rows of one height are neighbours, and count as one
            others = others[np.argsort(self.point_of_row[others].astype(np.int64) << 32 | heights[others])]
        places = self._place(self.point_of_row[others], heights[others], downwards)
        keys, query_of_row = np.unique(
            needed.astype(np.int64) << 32 | self.point_of_row[rows], return_inverse=True
        )
        queries = self._place(keys.astype(np.int32), keys >> 32, downwards)
        starts = np.flatnonzero(
            np.append(True, np.diff(self.point_of_row[others]) | np.diff(heights[others]))
        )
        return sum_dominating(places[starts], np.diff(starts, append=len(others)), queries)[query_of_row]

    def _greatest(self, values: Ints, caps: Ints | None, downwards: bool) -> Ints:
        points = _turned(np.arange(self.n_points, dtype=np.int32), downwards)
        places = self._place(points, _turned(values, downwards), downwards)
        tree, greatest = index(places), np.empty(self.n_points, dtype=np.int32)
        limits = (
            np.full(self.n_points, values.max(), dtype=np.int32) if caps is None else _turned(caps, downwards)
        )
        in_slices(
            "Following the order",
            self.n_points,
            lambda start, stop: dominance.find_greatest_above(tree, places, limits, start, stop, greatest),
            _SLICE,
        )
        return _turned(greatest, downwards)

    def _sum(self, values: Ints, downwards: bool) -> Ints:
        places = self.coordinates ^ TOP if downwards else self.coordinates
        return sum_dominating(places, values, places)


def _partitions(stated: Criteria) -> list[Column]:
    """The columns on which rows must agree to compare: the segments, and the blanks that are kept apart."""
    apart = [each for each in stated.columns if each.missing == "apart"]
    return [*stated.segments, *(Column(each.name, each.blank) for each in apart if each.blank is not None)]


def _turned(values: Ints, reverse: bool) -> Ints:
    return np.ascontiguousarray(values[::-1] if reverse else values, dtype=np.int32)


def _covers(places: Ints) -> tuple[Ints, Ints]:
    upsets, tree = bit_table(len(places)), index(places)
    in_slices(
        "Writing out the order",
        len(places),
        lambda start, stop: fill_upsets(tree, places, start, stop, upsets),
        4096,
    )
    return covers_of(upsets)
