"""Points in blocks, which cuts divide until each block is a level of the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.order.base import Order
from monoopt.order.traversal import group_by
from monoopt.order.tree import TOP
from monoopt.progress import checkpoint, in_threads, thread_count
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.cuts.wide_cut import Flow, heaviest_upper_set

# Blocks are cut together in batches of about this many points. A cut searches all of its batch until the last
# block is done, which speaks for small batches, and each call has a cost, which speaks for large ones.
_BATCH = 4096

Outcome = TypeVar("Outcome")


class _BlockNodes(Nodes):
    """One node for each point, and one threshold for each block.

    Flow moves only up the order and down the thresholds. No point lies above a point of a higher block, so
    flow stays inside its block.
    """

    def places(self, nodes: Ints | slice = slice(None), mirrored: bool = False) -> Ints:
        """A coordinate that opposes the threshold's keeps the searches, too, inside the block."""
        places = super().places(nodes, mirrored)
        return places if self.thresholds[-1] == 0 else np.column_stack([places, TOP - places[:, -1]])


@dataclass(frozen=True)
class Blocks:
    """``points`` lists the blocks from the highest to the lowest, and each block's points from the bottom up.

    No point lies above a point of a higher block. ``places`` counts, for each block, the points in all higher
    ones, also in those that are no longer listed.
    """

    points: Ints
    sizes: Ints
    places: Ints

    @classmethod
    def whole(cls, n_points: int) -> "Blocks":
        return cls(np.arange(n_points, dtype=np.int32), np.array([n_points]), np.array([0]))

    @classmethod
    def at_places(cls, place_of_point: Ints) -> "Blocks":
        first, points = group_by(place_of_point.astype(np.int32), len(place_of_point))
        places = np.flatnonzero(sizes := np.diff(first))
        return cls(points, sizes[places].astype(np.int64), places)

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def levels(cls, values: Floats) -> "Blocks":
        """A block for each of the points' monotone values."""
        _, ranks, sizes = np.unique(-values, return_inverse=True, return_counts=True)
        return cls.at_places((sizes.cumsum() - sizes)[ranks])

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def report_progress(self, n_points: int) -> None:
        """Each round about halves the blocks, so what is left goes with the logarithms of their sizes."""
        total = n_points * np.log2(n_points + 1)
        checkpoint("Fitting the levels", total - self.sizes @ np.log2(self.sizes + 1), total)

    def reduce(self, combine: np.ufunc, listed: Array) -> Array:
        """One value for each block, from one for each listed point."""
        return combine.reduceat(listed, self.starts)

    def repeat(self, values: Array) -> Array:
        """One value for each listed point, from one for each block."""
        return np.repeat(values, self.sizes)

    def select(self, chosen: Bools) -> "Blocks":
        return Blocks(self.points[self.repeat(chosen)], self.sizes[chosen], self.places[chosen])

    def take(self, chosen: Bools) -> "Blocks":
        """The chosen points, to be cut. They must hold all that lies between any two of them."""
        sizes = self.reduce(np.add, chosen.astype(np.int64))
        return Blocks(self.points[chosen], sizes[sizes > 0], self.places[sizes > 0])

    def split(self, upper: Bools) -> "Blocks":
        """Each block as its upper part and the rest. Empty parts are dropped."""
        parts = self.repeat(np.arange(0, 2 * len(self), 2, dtype=np.int32)) + ~upper
        first, listed = group_by(parts, 2 * len(self))
        sizes, places = np.diff(first).astype(np.int64), np.repeat(self.places, 2)
        places[1::2] += sizes[::2]
        return Blocks(self.points[listed], sizes[sizes > 0], places[sizes > 0])

    def range_of(self, values: Floats, points: Ints) -> tuple[Floats, Floats, Floats]:
        """For each block, the least, the middle and the greatest of the rising values at its points.

        A block without any gets NaN.
        """
        block_of_point = np.empty(self.points.max() + 1, dtype=np.int32)
        block_of_point[self.points] = self.repeat(np.arange(len(self)))
        first, listed = group_by(block_of_point[points], len(self))
        values, starts, lasts = np.append(values[listed], np.nan), first[:-1], first[1:] - 1
        least, middle, greatest = (
            values[np.where(starts <= lasts, at, -1)] for at in (starts, (starts + lasts) // 2, lasts)
        )
        return least, middle, greatest

    def cut(self, order: Order, gains: Array) -> tuple[Bools, Flow]:
        """In each block, the least upper set of the greatest gain; and a flow that proves it.

        ``gains`` holds an integer of any size for each listed point.
        """
        if not len(self):
            return np.zeros(0, dtype=bool), Flow.joined([])

        def cut_batch(batch: Blocks, listed: slice) -> tuple[Bools, Flow]:
            upper, flow = heaviest_upper_set(batch.nodes(order, gains[listed]))
            return upper, Flow(batch.points[flow.arcs], flow.amounts)

        uppers, flows = zip(*self.in_batches(order, cut_batch), strict=True)
        return np.concatenate(uppers), Flow.joined(flows)

    def nodes(self, order: Order, gains: Array) -> Nodes:
        thresholds = self.repeat(-np.arange(len(self), dtype=np.int32))
        return _BlockNodes(order, self.points, thresholds, gains, complete=True)

    def in_batches(self, order: Order, work: Callable[["Blocks", slice], Outcome]) -> list[Outcome]:
        """Call ``work`` on runs of whole blocks, each with its stretch of the listed points, in threads."""
        total = len(self.points)
        # Each batch of a graph reads all the edges, so a graph gets few.
        n_batches = max(thread_count(total), total // _BATCH if order.has_criteria else 1)
        edges = np.append(self.starts, total)
        aims = np.arange(n_batches + 1) * total // n_batches
        firsts = np.unique(np.searchsorted((edges[:-1] + edges[1:]) / 2, aims))

        def run(span: tuple[int, int]) -> Outcome:
            chosen, listed = slice(*span), slice(edges[span[0]], edges[span[1]])
            return work(Blocks(self.points[listed], self.sizes[chosen], self.places[chosen]), listed)

        return in_threads(run, list(pairwise(firsts)), total)
