"""The side rules moved into the objective, each at a price. What is left is a plain problem for the flow.

Any prices give a bound, which is computed in integers. A small LP over the labelings seen so far proposes the
next prices (Kelley's cutting planes), so its rounding can cost time, but never exactness.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.limits import MAX_COST
from monoopt.progress import checkpoint
from monoopt.solvers.choice import named
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.integer.search import Search
from monoopt.solvers.lp import highs_model
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood

_MOST_ROUNDS = 150
_FINEST_PRICE = 10_000  # parts of one unit of cost, for a rule's greatest coefficient


@dataclass(frozen=True)
class Priced:
    """For a labeling that meets the rules, ``scale`` times its cost is at least ``least``, plus whatever it
    costs above the optimum under ``costs``."""

    costs: Costs
    scale: int
    least: int
    boxes: dict[int, Box] = field(default_factory=dict)  # by slack; searches at these prices share them

    @property
    def bound(self) -> int:
        return -(-self.least // self.scale)

    def box_up_to(self, search: Search, cost: float) -> Box:
        """A box that holds every labeling that meets the rules and costs no more than this."""
        if (slack := cost * self.scale - self.least) > self.costs.magnitude:
            return search.box
        if not (wide_enough := [each for each in self.boxes if slack <= each < slack + self.scale]):
            near = Neighbourhood(search.order, self.costs, search.box, int(slack), named("flow"))
            self.boxes[int(slack)] = near.lows, near.highs
        return self.boxes[min(wide_enough, default=int(slack))]


def cheapest(search: Search, costs: Costs) -> Ints:
    return named("flow").optimum(search.order, [costs], search.box, "lowest")


def relax(search: Search) -> Priced:
    """Raise the search's bound, offer it labelings, and leave it as starts those that the best prices mix."""
    seen = {search.offer(ranks): ranks for ranks in search.starts}
    plain = cheapest(search, search.costs)
    seen[totals := search.offer(plain)] = plain
    best = Priced(search.costs, 1, totals[0])
    search.raise_bound(best.bound)
    for at, rule in enumerate(search.rules, start=1):
        if not search.settled and all(each[at] > 0 for each in seen):
            ranks = cheapest(search, rule.costs)
            seen[totals := search.offer(ranks)] = ranks
            if totals[at] > 0:
                search.raise_bound(math.inf)
    for done in range(_MOST_ROUNDS):
        if search.settled or not (proposal := _propose(search, list(seen))):
            break
        checkpoint("Pricing the constraints", done, _MOST_ROUNDS)
        prices, mixed = proposal
        search.starts = [ranks for ranks, used in zip(seen.values(), mixed, strict=True) if used]
        factors = _whole_factors(search, prices)
        costs = _combine(search, factors)
        totals = search.offer(ranks := cheapest(search, costs))
        priced = Priced(costs, factors[0], sum(map(math.prod, zip(factors, totals, strict=True))))
        best = max(priced, best, key=lambda each: Fraction(each.least, each.scale))
        search.raise_bound(math.inf if best.bound > 2 * search.costs.magnitude else best.bound)
        if totals in seen:
            break
        seen[totals] = ranks
    return best


def span(labelings: list[Ints]) -> Box:
    return np.minimum.reduce(labelings), np.maximum.reduce(labelings)


def _propose(search: Search, seen: list[tuple[int, ...]]) -> tuple[Floats, list[bool]] | None:
    """The prices at which the cheapest labeling seen is dearest, and the labelings that tie there."""
    totals = np.array(seen, dtype=np.float64)
    totals[:, 0] -= totals[:, 0].min()
    sizes = np.maximum(np.abs(totals).max(axis=0), 1)
    # A price past this makes one unit of overshoot dearer than any labeling.
    dearest = np.minimum((4 * search.costs.magnitude + 1) * sizes / sizes[0], 1e6)
    dearest[0] = highs_model.INFINITY
    model = highs_model.new_model(-np.eye(len(sizes))[0], np.where(dearest < np.inf, 0, -np.inf), dearest)
    for line in totals / sizes:
        highs_model.add_row(model, np.append(1, -line[1:]), line[0])
    model.run()
    if model.getModelStatus() != highs_model.Status.kOptimal:
        return None
    solution = model.getSolution()
    prices = np.maximum(solution.col_value[1:], 0) * sizes[0] / sizes[1:]
    return prices, [dual != 0 for dual in solution.row_dual]


def _whole_factors(search: Search, prices: Floats) -> list[int]:
    """Whole numbers in the ratio 1 : prices, as nearly as exact sums allow."""
    magnitudes = np.array([rule.costs.magnitude for rule in search.rules])
    room = (MAX_COST / 4 - search.costs.magnitude) / (search.costs.magnitude + prices @ magnitudes + 1)
    steepest = max(float(rule.costs.reach.max()) * int(rule.costs.weights.max()) for rule in search.rules)
    finest = max(1, int(min(room, _FINEST_PRICE * steepest)))
    fractions = [Fraction(price).limit_denominator(finest) for price in prices * min(1, max(room, 0))]
    scale = min(math.lcm(*(each.denominator for each in fractions)), finest)
    return [scale, *(int(each * scale) for each in fractions)]


def _combine(search: Search, factors: list[int]) -> Costs:
    parts = [search.costs, *(rule.costs for rule in search.rules)]
    table = search.costs.written_out() * factors[0]
    for factor, costs in zip(factors[1:], parts[1:], strict=True):
        if factor:
            table += costs.written_out() * factor
    return Costs.of_table(table)
