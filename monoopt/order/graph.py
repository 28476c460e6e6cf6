"""The order that a directed graph spans. Only its own edges are held, never their closure."""

from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.model.stated_order import Graph
from monoopt.order import traversal
from monoopt.order.base import Order, bit_table, covers_of
from monoopt.order.tree import build_tree
from monoopt.progress import checkpoint

NO_PLACES = np.empty((0, 1), dtype=np.int32)


def no_tree() -> Any:
    """What the walks take in place of a dominance index."""
    return build_tree(NO_PLACES, np.empty(0, dtype=bool))


class GraphOrder(Order):
    """``edges`` are the tails and heads as given, by row. The rows of a cycle make one point."""

    def __init__(self, stated: Graph) -> None:
        # Copies, since numba would compile each kernel again for read-only arrays.
        self.edges = tails, heads = stated.tails.copy(), stated.heads.copy()
        point_of_row = _strong_parts(stated.n_rows, tails, heads)
        n_points = int(point_of_row.max()) + 1
        first_row, rows_by_point = traversal.group_by(point_of_row, n_points)
        super().__init__(stated, point_of_row, rows_by_point, first_row)
        pairs = np.sort(point_of_row[tails].astype(np.int64) << 32 | point_of_row[heads])
        lower, upper = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        kept = (lower != upper) & (np.diff(pairs, prepend=-1) != 0)
        self._upwards = lower[kept], upper[kept]
        self._downwards = upper[kept][::-1].copy(), lower[kept][::-1].copy()

    def below(self, point: int) -> Bools:
        return self._greatest(np.arange(self.n_points) == point, None, downwards=False) > 0

    def above(self, point: int) -> Bools:
        return self._greatest(np.arange(self.n_points) == point, None, downwards=True) > 0

    def compare(self, lower: int, upper: int) -> str:
        return "by a path in the graph"

    def is_monotone(self, ranks: Ints) -> bool:
        lower, upper = self._upwards
        return bool((ranks[lower] <= ranks[upper]).all())

    def cover_pairs(self, points: Ints | None = None) -> tuple[Ints, Ints]:
        lower, upper = self._upwards
        if points is None:
            return lower, upper
        chosen = np.zeros(self.n_points, dtype=bool)
        chosen[points] = True
        kept = chosen[lower] & chosen[upper]
        return lower[kept], upper[kept]

    def take(self, rows: Ints) -> "GraphOrder":
        points, first, place = np.unique(self.point_of_row[rows], return_index=True, return_inverse=True)
        upsets = bit_table(len(points))
        for word in range(upsets.shape[1]):
            sources = points[64 * word : 64 * word + 64]
            upsets[:, word] = traversal.sweep_bits(*self._downwards, self.n_points, sources)[points]
        lower, upper = covers_of(upsets)
        own = np.arange(len(place))
        tails = np.concatenate([first[lower], own, first[place]], dtype=np.int32)
        heads = np.concatenate([first[upper], first[place], own], dtype=np.int32)
        return GraphOrder(Graph(len(place), tails, heads))

    def _find_tall(self, rows: Ints, needed: Ints, heights: Ints, downwards: bool, count: int) -> Ints:
        tagged = heights.astype(np.int64) << 32 | np.arange(self.n_rows)
        arcs = self._upwards if downwards else self._downwards
        tallest = traversal.sweep_several(*arcs, self.point_of_row, tagged, self.n_points, count)
        tallest = tallest[self.point_of_row[rows]]
        return np.where(tallest >> 32 >= needed[:, None], tallest.astype(np.int32), -1)

    def _count_tall(self, rows: Ints, needed: Ints, heights: Ints, downwards: bool) -> Ints:
        counts = np.zeros(len(rows), dtype=np.int64)
        for least in np.unique(needed):
            sums = self._sum(self.gather(np.add, (heights >= least).astype(np.int64)), downwards)
            counts[needed == least] = sums[self.point_of_row[rows[needed == least]]]
        return counts

    def _greatest(self, values: Ints, caps: Ints | None, downwards: bool) -> Ints:
        greatest = values.astype(np.int64)
        traversal.sweep_greatest(*(self._upwards if downwards else self._downwards), greatest)
        return greatest if values.dtype == np.int64 else greatest.astype(np.int32)

    def _sum(self, values: Ints, downwards: bool) -> Ints:
        held = np.flatnonzero(values).astype(np.int32)
        sums = np.zeros(self.n_points, dtype=np.int64)
        for start in range(0, len(held), 64):
            checkpoint("Counting pairs", start, len(held))
            sources = held[start : start + 64]
            bits = traversal.sweep_bits(
                *(self._upwards if downwards else self._downwards), self.n_points, sources
            )
            traversal.add_marked(bits, values[sources], sums)
        return sums


def _strong_parts(n_nodes: int, tails: Ints, heads: Ints) -> Ints:
    """Kosaraju's two searches, which number the strongly connected parts from the bottom up."""
    tree, unseen = no_tree(), np.zeros(n_nodes, dtype=bool)
    roots = np.arange(n_nodes - 1, -1, -1, dtype=np.int32)
    finished, _ = traversal.depth_first(roots, tails, heads, tree, NO_PLACES, unseen.copy())
    return traversal.depth_first(finished[::-1].copy(), heads, tails, tree, NO_PLACES, unseen)[1]
