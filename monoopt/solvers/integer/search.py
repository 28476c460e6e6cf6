"""The state of one search for the cheapest labeling that meets the side rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.order.base import Order
from monoopt.solvers.choice import named
from monoopt.solvers.cuts.optimal_face import Face
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood


@dataclass(frozen=True)
class Priced:
    """``costs`` are the search's costs and its rules' sums, each times one of the ``factors``.

    For a labeling that meets the rules, the first factor times its cost is at least ``least``, plus whatever
    it costs above the optimum under ``costs``.
    """

    costs: Costs
    factors: tuple[int, ...]
    least: int
    nearby: dict[int, Neighbourhood] = field(
        default_factory=dict
    )  # by slack; searches at these prices share them

    @property
    def scale(self) -> int:
        return self.factors[0]

    @property
    def bound(self) -> float:
        return -(-self.least // self.scale) if self.scale else math.inf

    def face_up_to(self, search: "Search", cost: float, thinned: bool = False) -> Face:
        """A face that holds every labeling that meets the rules and costs no more than this.

        If ``thinned``, it holds only some. Of the moves with one price and one effect on the rules, it keeps
        a few, since any will usually do.
        """
        if (slack := cost * self.scale - self.least) > self.costs.magnitude:
            return Face(*search.box)
        if not (wide_enough := [each for each in self.nearby if slack <= each < slack + self.scale]):
            self.nearby[int(slack)] = Neighbourhood(
                search.order, self.costs, search.box, int(slack), named("flow")
            )
        near = self.nearby[min(wide_enough, default=int(slack))]
        return near.face(near.few_of_each_kind([rule.costs for rule in search.rules]) if thinned else None)

    def box_up_to(self, search: "Search", cost: float) -> Box:
        face = self.face_up_to(search, cost)
        return face.lows, face.highs


class Search:
    """Every step only lowers ``cost`` or raises ``bound``, so both hold whenever the time runs out."""

    def __init__(self, order: Order, costs: Costs, box: Box, rules: Sequence[SideRule]) -> None:
        self.order, self.costs, self.box, self.rules = order, costs, box, rules
        self.ranks: Ints | None = None  # of the points, in the best labeling so far
        self.cost: float = math.inf
        self.bound: float = -math.inf  # infinite once it is proved that there is no labeling
        self.starts: list[Ints] = []  # labelings from which a search under similar rules may start
        self.priced: Priced | None = None  # the best prices so far
        self.parts: list[Search] = []  # settled searches for each threshold, if class sizes needed them
        self.grid = 0, 1  # every labeling that meets the rules costs the first plus a multiple of the second
        self.stopped_by: MonooptError | None = None  # the limit that left it unsettled
        self.most_branchings: int | None = None  # of HiGHS, in `settle_in_box`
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
        if math.isfinite(bound):
            bound += (self.grid[0] - bound) % self.grid[1]
        self.bound = max(self.bound, bound)
