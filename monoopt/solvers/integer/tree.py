"""Branch and bound in integers, with every bound from the flow.

The tree is the proof in a certificate. It also settles searches whose numbers are too large for HiGHS.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError
from monoopt.progress import step
from monoopt.solvers.formulation.propagation import Box, halves
from monoopt.solvers.integer.relaxation import relax, span
from monoopt.solvers.integer.search import Search

# A number of leaves and not a time, so that the result does not depend on the machine.
MAX_LEAVES, MAX_NODES_IN_ALL = 1000, 3_000_000


@dataclass(eq=False)
class Part:
    """The labelings in a box. ``factors``, of the cost and then of each rule, prove the ``bound`` on them."""

    box: Box
    bound: float
    factors: tuple[int, ...]
    starts: list[Ints]
    split: tuple[int, int] | None = None  # a point and a threshold
    sides: tuple["Part", ...] = ()  # at or below that threshold, and above it

    def walk(self) -> Iterator["Part"]:
        """This part, then its lower side, then its upper side."""
        pending = [self]
        while pending:
            yield (part := pending.pop())
            pending += part.sides[::-1]


class Tree:
    """It is whole at all times, so it proves a bound also when a limit stops it.

    If it ``narrows``, each box is cut down to the labelings that could be cheaper than the best so far. That
    is quicker, but leaves no proof.
    """

    def __init__(self, search: Search, narrows: bool) -> None:
        self._search, self._narrows = search, narrows
        self.root = Part(search.box, -math.inf, (1, *[0] * len(search.rules)), search.starts)
        self._leaves: list[tuple[float, int, Part]] = []
        self._numbers = count(step=-1)  # of equal leaves, the newest comes first

    def grow(self, most_leaves: int) -> None:
        """Split the weakest leaf, until the search is settled or there are this many leaves."""
        search, leaves = self._search, self._leaves
        if not leaves:
            try:
                self._tighten(self.root)
            finally:
                search.raise_bound(min(self.root.bound, search.cost))
            leaves.append((self.root.bound, next(self._numbers), self.root))
        while not search.settled and len(leaves) < most_leaves:
            with step("Branching", 0, 0):
                self._divide(leaves[0][2])
            for side in heapq.heappop(leaves)[2].sides:
                heapq.heappush(leaves, (side.bound, next(self._numbers), side))
            search.raise_bound(min(leaves[0][0], search.cost))

    def _tighten(self, part: Part) -> None:
        whole = self._search
        search = Search(whole.order, whole.costs, part.box, whole.rules)
        search.grid = whole.grid
        search.cost, search.starts = whole.cost, [ranks.clip(*part.box) for ranks in part.starts]
        try:
            priced = relax(search, part.factors)
        finally:
            if search.priced and search.bound >= part.bound:
                part.bound, part.factors = search.bound, search.priced.factors
            if search.ranks is not None:
                whole.offer(search.ranks)
        part.starts = [] if search.settled else search.starts
        if self._narrows and not search.settled:
            part.box = priced.box_up_to(search, search.cost - 1)

    def _divide(self, part: Part) -> None:
        order, (lows, highs) = self._search.order, part.box
        if (lows == highs).all():
            self._search.offer(lows)
            part.sides = (Part(part.box, math.inf, part.factors, []),)
            return
        point, threshold = self._choose(part)
        boxes = halves(order, part.box, point, threshold)
        sides = tuple(Part(box, part.bound, part.factors, part.starts) for box in boxes)
        for side in sides:
            self._tighten(side)
        part.split, part.sides, part.starts = (point, threshold), sides, []

    def _choose(self, part: Part) -> tuple[int, int]:
        """A node on which the best priced labelings differ, and that decides many others."""
        order = self._search.order
        least, most = span([ranks.clip(*part.box) for ranks in part.starts] or [part.box[0]])
        if (least == most).all():
            least, most = part.box
        sizes = order.gather(np.add, self._search.costs.weights) + 1
        sizes = sizes // (int(sizes.max()) // 2**20 + 1) + 1
        choices = []
        for threshold in np.unique((least + most - 1)[least < most] // 2).tolist():
            weights = sizes * (is_open := (least <= threshold) & (threshold < most))
            merits = order.sum_above(weights) * 1.0 * order.sum_below(weights) * is_open
            choices.append((merits.max(), int(merits.argmax()), threshold))
        return max(choices)[1:]


def most_leaves(search: Search) -> int:
    nodes = search.order.n_points * max(search.costs.table.shape[1] - 1, 1)
    return max(1, min(MAX_LEAVES, MAX_NODES_IN_ALL // nodes))


def branch_exactly(search: Search) -> None:
    Tree(search, narrows=True).grow(allowed := most_leaves(search))
    if not search.settled:
        raise LimitError(
            f"The weights or coefficients are too large for HiGHS to prove it, and {allowed:,} steps of "
            "exact search were too few. Round them to fewer digits."
        )
