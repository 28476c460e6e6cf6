"""The fitted rows, and the interval of ranks that they leave a new row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.order import dominance
from monoopt.order.criteria import index
from monoopt.order.tree import TOP, Tree
from monoopt.progress import in_slices
from monoopt.schema.table import Schema

SLICE = 1 << 14


@dataclass(frozen=True, eq=False)
class Precedents:
    """Distinct rows with monotone ranks. Each stands for ``counts`` equal rows, and has the id of the first.

    Searches are quick when neighbours in the list are neighbours in space, as the points of an order are.
    """

    schema: Schema
    values: Floats
    ranks: Ints
    counts: Ints
    n_levels: int
    ids: list[object] | None = None

    @classmethod
    def of(
        cls,
        schema: Schema,
        values: Floats,
        ranks: Ints,
        points: Ints,
        n_levels: int,
        ids: list[object] | None,
    ) -> "Precedents":
        """From rows that may repeat. ``points`` gives the point of each in the order."""
        _, firsts, counts = np.unique(points, return_index=True, return_counts=True)
        named = None if ids is None else [ids[row] for row in firsts.tolist()]
        return cls(schema, values[:, firsts], ranks[firsts], counts, n_levels, named)

    def __len__(self) -> int:
        return len(self.ranks)

    def intervals(self, values: Floats) -> Ints:
        """Four lines: the lowest rank, the precedent that sets it, the highest rank and its precedent.

        The precedent is -1 where the end is that of the scale.
        """

        def search(start: int, stop: int) -> Ints:
            places = self.place(values[:, start:stop])
            bottom, top = np.zeros(len(places), dtype=np.int64), np.full(len(places), self.n_levels - 1)
            return np.array([*self._lowest(places, bottom), *self._highest(places, top)])

        _ = self._indexes  # built here, before threads would each build their own
        return np.hstack(in_slices("Finding intervals", values.shape[1], search, SLICE) or [search(0, 0)])

    def clamp(self, values: Floats, ranks: Ints) -> Ints:
        """The ranks, each held inside its interval. That takes less searching than the interval itself."""

        def search(start: int, stop: int) -> Ints:
            places = self.place(values[:, start:stop])
            return self._highest(places, self._lowest(places, ranks[start:stop])[0])[0]

        _ = self._indexes
        return np.hstack(in_slices("Finding intervals", len(ranks), search, SLICE) or [ranks])

    def bounding(self) -> "Precedents":
        """Only the rows that set a bound, without ids. They leave every new row the same interval."""
        kept = self.sets_lower_bound | self._sets_upper_bound
        values, ranks, counts = self.values[:, kept], self.ranks[kept], self.counts[kept]
        return replace(self, values=values, ranks=ranks, counts=counts, ids=None)

    @cached_property
    def sets_lower_bound(self) -> Bools:
        return self._sets_bound(below=True)

    @cached_property
    def _sets_upper_bound(self) -> Bools:
        return self._sets_bound(below=False)

    def _sets_bound(self, below: bool) -> Bools:
        """The rows that have no other row of their rank below them (or above), except at the scale's end."""
        queries = self._ranked(self.places, self.ranks, below)
        tree, found = self._indexes[below][0], np.full((len(self), 2), -1, dtype=np.int32)
        in_slices(
            "Finding the rows that set a bound",
            len(self),
            lambda start, stop: dominance.list_above(tree, queries[start:stop], found[start:stop]),
            SLICE,
        )
        return np.logical_and(found[:, 1] < 0, self.ranks != (0 if below else self.n_levels - 1))

    def place(self, values: Floats) -> Ints:
        """Whole coordinates that compare with those of the precedents as the rows themselves do."""
        lines = []
        for column, own, distinct in zip(self.schema.columns, values, self._distinct, strict=True):
            if column.kind == "segment":
                lines += [own, TOP - own]
                continue
            before = np.searchsorted(distinct, own)
            lines.append(2 * before + (distinct[before] == own))
            if column.missing == "apart":
                lines += [np.isinf(own), ~np.isinf(own)]
        return np.array(lines, dtype=np.int32).T.copy()

    @cached_property
    def places(self) -> Ints:
        return self.place(self.values)

    def _lowest(self, places: Ints, known: Ints) -> tuple[Ints, Ints]:
        """The greatest rank at or below each place if that exceeds ``known``, and a precedent that has it."""
        return self._search(self._ranked(places, known + 1, below=True), known, below=True)

    def _highest(self, places: Ints, known: Ints) -> tuple[Ints, Ints]:
        return self._search(self._ranked(places, known - 1, below=False), known, below=False)

    def _search(self, queries: Ints, known: Ints, below: bool) -> tuple[Ints, Ints]:
        (tree, members), found = self._indexes[below], np.empty((len(queries), 1), dtype=np.int32)
        dominance.list_above(tree, queries, found)
        setters = np.append(members, -1)[found[:, 0]]
        return np.where(setters < 0, known, np.append(self.ranks, 0)[setters]), setters

    def _ranked(self, places: Ints, ranks: Ints, below: bool) -> Ints:
        """With the rank as one more coordinate. Mirroring turns a search below into one above."""
        ranked = np.empty((len(places), places.shape[1] + 1), dtype=np.int32)
        ranked[:, :-1], ranked[:, -1] = (places ^ TOP, ranks) if below else (places, self.n_levels - ranks)
        return ranked

    @cached_property
    def _distinct(self) -> list[Floats]:
        return [np.unique(np.append(line, np.inf)) for line in self.values]

    @cached_property
    def _indexes(self) -> dict[bool, tuple[Tree, Ints]]:
        """The rows are listed by rank, so the first one that a search finds sets the tightest bound."""
        rising = np.argsort(self.ranks, kind="stable")
        return {
            below: (index(self._ranked(self.places[members], self.ranks[members], below)), members)
            for below, members in ((False, rising), (True, rising[::-1]))
        }
