"""The state of one search for the cheapest labeling that meets the side rules."""

import math
from collections.abc import Sequence

from monoopt.arrays import Ints
from monoopt.order.base import Order
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.formulation.side_rules import SideRule


class Search:
    """Every step only lowers ``cost`` or raises ``bound``, so both hold whenever the time runs out."""

    def __init__(self, order: Order, costs: Costs, box: Box, rules: Sequence[SideRule]) -> None:
        self.order, self.costs, self.box, self.rules = order, costs, box, rules
        self.ranks: Ints | None = None  # of the points, in the best labeling so far
        self.cost: float = math.inf
        self.bound: float = -math.inf  # infinite once it is proved that there is no labeling
        self.starts: list[Ints] = []  # labelings from which a search under similar rules may start
        self.is_beyond_floats = False  # HiGHS was given numbers on which its bound cannot be trusted

    @property
    def settled(self) -> bool:
        return self.bound >= self.cost

    def offer(self, point_ranks: Ints) -> tuple[int, ...]:
        """Keep a monotone labeling if it is the best so far. Return its cost, and each rule's overshoot."""
        ranks = point_ranks[self.order.point_of_row]
        cost = self.costs.total(ranks)
        overshoots = [rule.costs.total(ranks) - rule.most for rule in self.rules]
        if cost < self.cost and max(overshoots, default=0) <= 0:
            self.ranks, self.cost = point_ranks, cost
        return cost, *overshoots

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, bound)
