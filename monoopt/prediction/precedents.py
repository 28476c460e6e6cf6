"""The repaired rows, and the interval of labels that they leave a new case."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.order import dominance
from monoopt.order.criteria import index
from monoopt.order.tree import TOP, Tree
from monoopt.prediction.fields import Field

_MOST_COUNTED = 16


@dataclass(frozen=True, eq=False)
class Precedents:
    """Distinct rows with monotone ranks. Each stands for ``counts`` equal rows, and has the id of the first.

    Searches are quick when neighbours in the list are neighbours in space, as the points of an order are.
    """

    fields: tuple[Field, ...]
    values: Floats
    ranks: Ints
    counts: Ints
    ids: list[object]
    n_levels: int

    def __len__(self) -> int:
        return len(self.ranks)

    def place(self, values: Floats) -> Ints:
        """Whole coordinates that compare with those of the precedents as the rows themselves do."""
        lines = []
        for field, own, distinct in zip(self.fields, values, self._distinct, strict=True):
            if field.kind == "segment":
                lines += [own, TOP - own]
                continue
            before = np.searchsorted(distinct, own)
            lines.append(2 * before + (distinct.take(before, mode="clip") == own))
            if field.missing == "apart":
                lines += [np.isinf(own), ~np.isinf(own)]
        return np.array(lines, dtype=np.int32).T.copy()

    def lowest(self, places: Ints, known: Ints | None = None) -> tuple[Ints, Ints]:
        """The greatest rank at or below each place, and a precedent that has it, or -1 at the scale's end.

        Only ranks above ``known`` are looked for.
        """
        ranks = np.zeros(len(places), dtype=np.int64) if known is None else known.copy()
        return self._search(self._mirrored_trees, places ^ TOP, ranks, downwards=True)

    def highest(self, places: Ints, known: Ints | None = None) -> tuple[Ints, Ints]:
        """As `lowest`, for the least rank at or above each place."""
        ranks = np.full(len(places), self.n_levels - 1) if known is None else known.copy()
        return self._search(self._trees, places, ranks, downwards=False)

    def clamp(self, places: Ints, ranks: Ints) -> Ints:
        """The ranks, each held inside its interval. That takes less searching than the interval itself."""
        return self.highest(places, self.lowest(places, ranks)[0])[0]

    def conflicts(self, places: Ints) -> Ints:
        """For each place and rank, how many rows contradict that rank there. Large counts are cut short."""
        counts, sizes = np.zeros((len(places), self.n_levels), dtype=np.int64), np.append(self.counts, 0)
        for trees, queries, downwards in (
            (self._trees, places, False),
            (self._mirrored_trees, places ^ TOP, True),
        ):
            for rank, members, tree in trees:
                if (contradicted := counts[:, :rank] if downwards else counts[:, rank + 1 :]).size:
                    found = np.full((len(places), _MOST_COUNTED), -1, dtype=np.int32)
                    dominance.list_above(tree, queries, found)
                    contradicted += sizes[np.append(members, -1)][found].sum(axis=1, keepdims=True)
        return counts

    def prepared(self) -> "Precedents":
        """Build the indexes now, before threads would each build their own."""
        _ = self._trees, self._mirrored_trees
        return self

    def _search(
        self, trees: list[tuple[int, Ints, Tree]], places: Ints, ranks: Ints, downwards: bool
    ) -> tuple[Ints, Ints]:
        setters = np.full(len(places), -1)
        for rank, members, tree in reversed(trees) if downwards else trees:
            asked = np.flatnonzero(ranks < rank if downwards else ranks > rank)
            found = np.empty((len(asked), 1), dtype=np.int32)
            dominance.list_above(tree, places[asked], found)
            hit: Bools = found[:, 0] >= 0
            ranks[asked[hit]], setters[asked[hit]] = rank, members[found[hit, 0]]
        return ranks, setters

    @cached_property
    def _distinct(self) -> list[Floats]:
        return [np.unique(line) for line in self.values]

    @cached_property
    def _places(self) -> Ints:
        return self.place(self.values)

    @cached_property
    def _trees(self) -> list[tuple[int, Ints, Tree]]:
        """For each rank in use, its precedents and an index of them."""
        members = [(int(rank), np.flatnonzero(self.ranks == rank)) for rank in np.unique(self.ranks)]
        return [(rank, each, index(self._places[each])) for rank, each in members]

    @cached_property
    def _mirrored_trees(self) -> list[tuple[int, Ints, Tree]]:
        return [(rank, each[::-1], index(self._places[each[::-1]] ^ TOP)) for rank, each, _ in self._trees]
