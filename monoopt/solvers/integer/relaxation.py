"""The side rules moved into the objective, each at a price. What is left is a plain problem for the flow.

Any prices give a bound, which is computed in integers. A small LP over the labelings seen so far proposes the
next prices (Kelley's cutting planes), so its rounding can cost time, but never exactness.
"""

import math
from fractions import Fraction
from functools import reduce
from operator import mul

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.limits import MAX_COST
from monoopt.progress import checkpoint
from monoopt.solvers.choice import named
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.integer.search import Priced, Search
from monoopt.solvers.lp import highs_model

_MOST_ROUNDS = 150
_FINEST_PRICE = 10_000  # parts of one unit of cost, for a rule's greatest coefficient


def cheapest(search: Search, costs: Costs) -> Ints:
    return named("flow").optimum(search.order, [costs], search.box, "lowest")


def relax(search: Search, first: tuple[int, ...] | None = None) -> Priced:
    """Raise the search's bound, offer it labelings, and leave it as starts those that the best prices mix.

    ``first`` are the factors to try first. By default they price no rule.
    """
    seen = {search.offer(ranks): ranks for ranks in search.starts}
    units = [tuple(line) for line in np.eye(1 + len(search.rules), dtype=int).tolist()]

    def is_new_at(factors: tuple[int, ...]) -> bool:
        totals = search.offer(ranks := cheapest(search, costs := combine(search, factors)))
        priced, best = Priced(costs, factors, sum(map(mul, factors, totals))), search.priced
        if priced.scale or priced.least > 0:
            if not best or priced.least * best.scale >= best.least * priced.scale:
                search.priced = priced
            search.raise_bound(math.inf if priced.bound > 2 * search.costs.magnitude else priced.bound)
        return seen.setdefault(totals, ranks) is ranks

    is_new_at(first or units[0])
    for at in range(1, len(units)):
        if not search.settled and all(each[at] > 0 for each in seen):
            is_new_at(units[at])  # can this rule be met at all?
    with highs_model.own_threads():
        for _ in range(_MOST_ROUNDS):
            if search.settled or not (proposal := _propose(search, list(seen))):
                break
            checkpoint("Pricing the constraints", 0, 0)
            prices, mixed = proposal
            search.starts = [ranks for ranks, used in zip(seen.values(), mixed, strict=True) if used]
            if not is_new_at(_whole_factors(search, prices)):
                break
    assert search.priced is not None
    return search.priced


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
    lines = totals / sizes
    highs_model.add_rows(model, np.column_stack([np.ones(len(lines)), -lines[:, 1:]]), lines[:, 0])
    model.run()
    if model.getModelStatus() != highs_model.Status.kOptimal:
        return None
    solution = model.getSolution()
    prices = np.maximum(solution.col_value[1:], 0) * sizes[0] / sizes[1:]
    return prices, [dual != 0 for dual in solution.row_dual]


def _whole_factors(search: Search, prices: Floats) -> tuple[int, ...]:
    """Whole numbers in the ratio 1 : prices, as nearly as exact sums allow."""
    magnitudes = np.array([rule.costs.magnitude for rule in search.rules])
    room = (MAX_COST / 4 - search.costs.magnitude) / (search.costs.magnitude + prices @ magnitudes + 1)
    steepest = max(float(rule.costs.reach.max()) * int(rule.costs.weights.max()) for rule in search.rules)
    finest = max(1, int(min(room, _FINEST_PRICE * steepest)))
    fractions = [Fraction(price).limit_denominator(finest) for price in prices * min(1, max(room, 0))]
    scale = min(math.lcm(*(each.denominator for each in fractions)), finest)
    return scale, *(int(each * scale) for each in fractions)


def combine(search: Search, factors: tuple[int, ...]) -> Costs:
    """The search's costs and its rules' sums, each times its factor."""
    parts = zip(factors, [search.costs, *(rule.costs for rule in search.rules)], strict=True)
    used = [(factor, costs) for factor, costs in parts if factor]
    if [factor for factor, _ in used] == [1]:
        return used[0][1]
    return Costs.of_table(reduce(np.add, (costs.written_out() * factor for factor, costs in used)))
