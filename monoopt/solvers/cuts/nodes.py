"""The closure problem that every back end gets, and the dual that it gives back.

A node (point, threshold) is true when the point's rank is above the threshold. If a node is true, so is every
node above it: at a point at least as high, and a threshold at least as low.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError
from monoopt.limits import MAX_LEVELS, MAX_NODES
from monoopt.order import traversal
from monoopt.order.base import Order
from monoopt.order.criteria import NO_COLUMN, CriteriaOrder, index
from monoopt.order.dominance import place
from monoopt.order.graph import NO_PLACES, no_tree
from monoopt.order.tree import Tree
from monoopt.solvers.cuts import node_gains

NO_ARCS = np.empty((0, 2), dtype=np.int32)


@dataclass(frozen=True)
class Dual:
    """Amounts on arcs (tail, head) that lead upwards. None is 0, and only that of a tie may be negative."""

    arcs: Ints
    amounts: Ints
    inside: Bools | None = None  # the lowest optimal upper set, as far as gains and ties go, if it came free


@dataclass
class Nodes:
    """Nodes from the bottom up, what each gains by being true, and arcs whose two ends must be equal."""

    order: Order
    points: Ints
    thresholds: Ints
    gains: Ints
    complete: bool  # False if nodes without a gain were left out
    ties: Ints = field(default_factory=NO_ARCS.copy)
    written_out: bool = False  # use arcs even where coordinates would do

    @classmethod
    def between(
        cls, order: Order, costs: node_gains.PointCosts, points: Ints, lows: Ints, highs: Ints, kept: Bools
    ) -> "Nodes":
        """The nodes of ``points`` between their bounds. Those without a gain are listed only if ``kept``."""
        counts = node_gains.count_nodes(costs, points, lows, highs, kept)
        if (total := int(counts.sum())) > MAX_NODES:
            raise LimitError(
                f"This needs {total:,} pairs of a row and a threshold at once; the limit is {MAX_NODES:,}. "
                "Use fewer levels, or a convex loss such as l1."
            )
        listed = node_gains.list_nodes(costs, points, lows, highs, kept, counts)
        return cls(order, *listed, complete=total == int(highs.sum() - lows.sum()))

    @classmethod
    def all_between(cls, order: Order, costs: node_gains.PointCosts, lows: Ints, highs: Ints) -> "Nodes":
        points = np.flatnonzero(lows < highs).astype(np.int32)
        return cls.between(
            order, costs, points, lows[points], highs[points], np.ones(len(points), dtype=bool)
        )

    def __len__(self) -> int:
        return len(self.points)

    @property
    def implicit(self) -> bool:
        """Do coordinates give the order, so that no arcs are needed?"""
        return self.order.has_criteria and not self.written_out

    @cached_property
    def arcs(self) -> Ints:
        """Arcs from which the order follows. The nodes must be complete."""
        lower, upper = self.order.cover_pairs(np.unique(self.points))
        return node_gains.link_nodes(self.points, self.thresholds, lower, upper, self.order.n_points)

    def find(self, points: Ints, thresholds: Ints) -> Ints:
        def keys(points: Ints, thresholds: Ints) -> Ints:
            return (MAX_LEVELS - thresholds).astype(np.int64) << 32 | points

        return np.searchsorted(keys(self.points, self.thresholds), keys(points, thresholds)).astype(np.int32)

    def places(self, nodes: Ints | slice = slice(None), mirrored: bool = False) -> Ints:
        """Coordinates in which a node is above another exactly when it dominates it."""
        assert isinstance(self.order, CriteriaOrder)
        one_threshold = not len(self) or self.thresholds[0] == self.thresholds[-1]
        heights = NO_COLUMN if one_threshold else MAX_LEVELS - self.thresholds[nodes]
        return place(self.order.coordinates, np.ascontiguousarray(self.points[nodes]), heights, mirrored)

    def excess(self, dual: Dual) -> Ints:
        return node_gains.leftover(self.gains, dual.arcs, dual.amounts)

    def walk(self, tied: Ints, downwards: bool, on: Bools | None = None) -> tuple[Ints, Ints, Tree, Ints]:
        """The graph of what a true node implies, with ``tied`` arcs open both ways.

        Downwards it is the graph of what a false node implies, with the nodes numbered from the top.
        """
        arcs = tied[:, ::-1] if self.implicit else np.concatenate([tied[:, ::-1], self.arcs])
        tails, heads = (len(self) - 1 - arcs[:, ::-1] if downwards else arcs).T.copy()
        if not self.implicit:
            return tails, heads, no_tree(), NO_PLACES
        direction = slice(None, None, -1 if downwards else 1)
        places = self.places(direction, mirrored=downwards)
        return tails, heads, index(places, None if on is None else on[direction].copy()), places

    def implied(self, given: Bools, tied: Ints, downwards: bool, among: Bools | None = None) -> Bools:
        """The nodes that are true if the given ones are; downwards, false if they are."""
        direction = slice(None, None, -1 if downwards else 1)
        reached = given[direction].copy()
        traversal.spread(reached, *self.walk(tied, downwards, among))
        return np.ascontiguousarray(reached[direction])
