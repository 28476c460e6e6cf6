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
MAX_LEAVES, MAX_POINTS_IN_ALL = 1500, 1_500_000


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

    def grow(self, most_leaves: int) -> None:
        """Split the weakest leaf, until the search is settled or there are this many leaves."""
        search, numbers = self._search, count(step=-1)  # of equal leaves, the newest comes first
        self._tighten(self.root)
        leaves = [(self.root.bound, next(numbers), self.root)]
        while True:
            search.raise_bound(min(leaves[0][0], search.cost))
            if search.settled or len(leaves) >= most_leaves:
                return
            with step("Branching", len(leaves), most_leaves):
                self._divide(weakest := heapq.heappop(leaves)[2])
            for side in weakest.sides:
                heapq.heappush(leaves, (side.bound, next(numbers), side))

    def _tighten(self, part: Part) -> None:
        whole = self._search
        search = Search(whole.order, whole.costs, part.box, whole.rules)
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
    return max(1, min(MAX_LEAVES, MAX_POINTS_IN_ALL // search.order.n_points))


def branch_exactly(search: Search) -> None:
    Tree(search, narrows=True).grow(allowed := most_leaves(search))
    if not search.settled:
        raise LimitError(
            f"The weights or coefficients are too large for HiGHS to prove it, and {allowed:,} steps of "
            "exact search were too few. Round them to fewer digits."
        )
