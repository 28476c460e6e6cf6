"""The rows to be labelled, with their down-sets and up-sets as bits, made a few at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from monoopt.active import bitsets as kernels
from monoopt.arrays import Bools, Ints
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder
from monoopt.progress import checkpoint

_TABLE_ROWS = 1024  # up to here, all the sets are kept: 256 kB
_CHUNK = 128  # points whose sets are in memory at once
_PREFIXES = 512  # tabulated sets for each criterion
_NO_POINTS = np.empty(0, dtype=np.int64)
_PREFIX_BYTES = 256 * 2**20  # for all criteria together


class Memo(dict[Any, Any]):
    """What has been worked out from one set of answers. A subclass, since a dict has no weak references."""


class Pool:
    """Counts rows below and above points. Memory is linear in the rows; learners may share one pool."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.words = (order.n_rows + 63) // 64
        self.row_of_bit, self.first_bit = (
            order.rows_by_point.astype(np.int64),
            order.first_row.astype(np.int64),
        )
        self._memo: WeakValueDictionary[bytes, Memo] = WeakValueDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pool, (self.order,)

    def memo(self, answers: Ints) -> Memo:
        """Shared by all who hold these answers, in any order, so that none of them repeats the work."""
        return self._memo.setdefault(answers[np.lexsort(answers.T)].tobytes(), Memo())

    def pack(self, rows: Bools) -> Ints:
        """A mask over the rows, as bits."""
        padded = np.zeros(64 * self.words, dtype=bool)
        padded[: len(rows)] = rows[self.row_of_bit]
        return np.packbits(padded, bitorder="little").view(np.int64)

    def unpack(self, bits: Ints) -> Bools:
        rows = np.empty(self.order.n_rows, dtype=bool)
        rows[self.row_of_bit] = np.unpackbits(bits.view(np.uint8), count=len(rows), bitorder="little")
        return rows

    def points_of(self, rows: Bools) -> Ints:
        """The points that hold one of these rows, in rising order."""
        held = np.zeros(self.order.n_points, dtype=bool)
        held[self.order.point_of_row[rows]] = True
        return np.flatnonzero(held)

    def reach(self, points: Ints) -> tuple[Ints, Ints]:
        """The down-set and the up-set of each point, its own rows included. The caller may change them."""
        if self.order.n_rows > _TABLE_ROWS:
            return self._make_sets(points)
        down, up, place = self._table
        return down[place[points]], up[place[points]]

    def chunks(self, points: Ints, pending: Ints = _NO_POINTS) -> Iterator[tuple[slice, Ints, Ints]]:
        """`reach` for any number of points: a slice of them at a time, with its sets.

        A ``pending`` point takes its down-set from every point that is not below it, and likewise its up-set.
        """
        size = _CHUNK if self.order.n_rows > _TABLE_ROWS else _TABLE_ROWS
        taken = list(zip(*self.reach(pending), strict=True)) if len(pending) else []
        for start in range(0, len(points), size):
            if start:
                checkpoint("Choosing a question", start, len(points))
            part = slice(start, start + size)
            down, up = self.reach(points[part])
            for taken_sets in taken:
                own = self.first_bit[points[part]]
                for sets, bits in zip((down, up), taken_sets, strict=True):
                    sets[bits[own >> 6] >> (own & 63) & 1 == 0] &= ~bits
            yield part, down, up

    def count(self, among: Bools, at: Bools, pending: Ints) -> tuple[Ints, Ints]:
        """For each row of ``at``, how many rows of ``among`` are below and above it. Other rows get 0."""
        points, bits = self.points_of(at), self.pack(among)
        counts = np.empty((2, len(points)), dtype=np.int64)
        for part, down, up in self.chunks(points, pending):
            kernels.count_within(down, bits, counts[0, part])
            kernels.count_within(up, bits, counts[1, part])
        per_point = np.zeros((2, self.order.n_points), dtype=np.int64)
        per_point[:, points] = counts
        below, above = per_point[:, self.order.point_of_row] * at
        return below, above

    def share_within(self, sets: Ints) -> float:
        """The mean share of all rows that these sets hold."""
        counts = np.empty(len(sets), dtype=np.int64)
        kernels.count_within(sets, self.pack(np.ones(self.order.n_rows, dtype=bool)), counts)
        return float(counts.mean() / self.order.n_rows)

    def beyond_extremes(self, points: Ints) -> tuple[Bools, Bools]:
        """The rows strictly below a minimal one of ``points``, and those strictly above a maximal one."""
        inside = np.zeros(self.order.n_points, dtype=bool)
        inside[points] = True
        inside = inside[self.order.point_of_row]
        bits, own = self.pack(inside), self.order.rows_per_point[points]
        beyond = np.zeros((2, self.words), dtype=np.int64)
        for part, *sides in self.chunks(points):
            for found, sets in zip(beyond, sides, strict=True):
                counts = np.empty(len(sets), dtype=np.int64)
                kernels.count_within(sets, bits, counts)
                found |= np.bitwise_or.reduce(sets[counts == own[part]])
        return self.unpack(beyond[0] & ~bits), self.unpack(beyond[1] & ~bits)

    def _make_sets(self, points: Ints) -> tuple[Ints, Ints]:
        points = points.astype(np.int64)
        down, up = np.zeros((2, len(points), self.words), dtype=np.int64)
        if isinstance(self.order, CriteriaOrder):
            kernels.reach_by_criteria(*self._prefixes, self.first_bit, points, down, up)
        else:
            marks = np.empty(self.order.n_points, dtype=np.int64)
            point_of_bit = self.order.point_of_row[self.row_of_bit].astype(np.int64)
            for (tails, heads), out in zip(self._edges, (down, up), strict=True):
                kernels.reach_by_edges(tails, heads, point_of_bit, marks, points, out)
        return down, up

    @cached_property
    def _table(self) -> tuple[Ints, Ints, Ints]:
        has_rows = self.order.rows_per_point > 0
        return *self._make_sets(np.flatnonzero(has_rows)), np.cumsum(has_rows) - 1

    @cached_property
    def _prefixes(self) -> tuple[Ints, int, Ints, Ints]:
        assert isinstance(self.order, CriteriaOrder)
        coordinates = self.order.coordinates
        by_bit = np.repeat(coordinates, self.order.rows_per_point, axis=0).T
        ranked = np.ascontiguousarray(np.argsort(by_bit, axis=1), dtype=np.int32)
        ties = np.empty((*coordinates.shape, 2), dtype=np.int32)
        for dim, column in enumerate(by_bit):
            rising = column[ranked[dim]]
            ties[:, dim, 0] = np.searchsorted(rising, coordinates[:, dim], side="left")
            ties[:, dim, 1] = np.searchsorted(rising, coordinates[:, dim], side="right")
        affordable = _PREFIX_BYTES // (8 * self.words * max(len(by_bit), 1))
        stride = -(-self.order.n_rows // min(_PREFIXES, max(affordable, 1)))
        return kernels.tabulate_prefixes(ranked, stride), stride, ranked, ties

    @cached_property
    def _edges(self) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
        """Tails and heads in topological order: downwards, and upwards."""
        lower, upper = (np.asarray(ends, dtype=np.int64) for ends in self.order.cover_pairs())
        rising = np.argsort(lower)
        return (upper[rising[::-1]], lower[rising[::-1]]), (lower[rising], upper[rising])
