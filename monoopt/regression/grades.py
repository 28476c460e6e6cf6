"""A fit with few distinct values.

Between two values, the best cut is an upper level set of the fit without grades. So the best table merges
neighbouring levels of that fit, which is a dynamic programme on a line. A least weight, a total, or bounds
that differ from row to row can break that. The programme then gives a bound, and `grade_search` a table.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.errors import LimitError
from monoopt.limits import check_table
from monoopt.order.base import Order
from monoopt.progress import checkpoint
from monoopt.regression.bounded import fit_within
from monoopt.regression.grade_limits import MOST_POINTS, best_without_order
from monoopt.regression.grade_search import GradeSearch
from monoopt.regression.losses import MeanLoss
from monoopt.regression.rules import Box, Rules

MEETS_BOUND = 1e-10  # a loss meets its bound within this share of itself

_MOST_RELAXED = 64  # grades, for the bound without the order
_STARTS = 12  # the most groupings from which the search starts


class _Grouping(NamedTuple):
    values: Floats
    counts: Ints  # of the levels that take each value


def fit_grades(
    order: Order, y: Floats, weights: Floats, rules: Rules, box: Box, ungraded: Floats, shift: float
) -> tuple[Floats, float]:
    """A value for each point, and a loss that no table can beat, or infinity if the values are optimal.

    ``ungraded`` is the best fit without grades, which is that of y under ``shift``.
    """
    assert rules.most_values is not None
    loss, most, points = rules.loss, rules.most_values, order.point_of_row
    search = GradeSearch(order.gather(np.add, weights * y), order.gather(np.add, weights), box, rules)
    levels, level_of_point = np.unique(ungraded, return_inverse=True)
    sizes: Array = np.bincount(level_of_point, search.weights)
    if len(levels) <= most and sizes.min() >= search.least_weight:
        return ungraded, np.inf

    # A table costs what the ungraded fit does, and at least its own distance from that fit besides. Only
    # the levels at a floor or a cap of all the rows count by their mean, since they are pressed against it.
    ends, is_held = (box.lows.min(), box.highs.max()), sizes > 0
    means = np.bincount(level_of_point, search.sums)[is_held] / sizes[is_held]
    means = loss.shifted(means, shift if shift < np.inf else loss.no_shift)
    levels, sizes = levels[is_held], sizes[is_held]
    targets = means.clip(
        np.where(levels > ends[0], levels, -np.inf), np.where(levels < ends[1], levels, np.inf)
    )
    groupings = _groupings(targets, sizes, loss, most, 0.0, ends)
    further = loss.of(targets, np.repeat(*groupings[0]), sizes) - loss.of(targets, levels, sizes)

    def bound() -> float:
        scale = shift if loss is MeanLoss.POISSON else 1
        return loss.of(y, ungraded[points], weights) + max(further, 0) / scale

    def offer(grouping: _Grouping) -> None:
        firsts = levels[grouping.counts.cumsum()[:-1]]
        search.offer(firsts.searchsorted(ungraded, "right"))

    offer(groupings[0])
    if search.found and loss.of(y, search.fitted[points], weights) * (1 - MEETS_BOUND) <= bound():
        return search.fitted, np.inf
    if rules.min_weight:
        groupings = _groupings(targets, sizes, loss, most, search.least_weight, ends)
        offer(groupings[0])
    starts = [each.values for each in groupings[:: len(groupings) // _STARTS + 1]]
    is_uneven = any(each.min() < each.max() for each in box)
    if is_uneven and order.n_points <= MOST_POINTS and most <= _MOST_RELAXED and shift < np.inf:
        # Narrow ranges can prove more than the order does, for the points' own means or for their fit.
        with np.errstate(invalid="ignore"):
            own = np.where(search.weights > 0, loss.shifted(search.sums / search.weights, shift), ungraded)
        for aims in (own, ungraded):
            least, values = best_without_order(aims, search.weights, box, loss, most)
            further = max(further, least - loss.of(aims, ungraded, search.weights))
            starts.append(values)
    search.improve(ungraded, shift, starts)
    if search.found and is_uneven:
        # Bounds force rows away from their nearest value. A fit that knows of that orders the rest better.
        shifted = loss.shifted(y, search.best.shift)
        search.improve(fit_within(order, shifted, weights, box.snapped(search.best.values)), shift, [])
    if not search.found:
        raise LimitError(
            "The search found no table that meets all the rules, but did not prove that there is none. Allow "
            "more grades, lower the least weight, widen the bounds, or drop the kept total."
        )
    return search.fitted, bound()


def _groupings(
    means: Floats, weights: Floats, loss: MeanLoss, most: int, least_weight: float, ends: tuple[float, float]
) -> list[_Grouping]:
    """For each number of groups, the best merger of neighbours among the rising means. The best is first."""
    most, is_poisson = min(most, len(means)), loss is MeanLoss.POISSON
    check_table(len(means), most, "Finding the grades")
    # Sums run outwards from the middle, so that an outlier costs the others no precision.
    middle = int(weights.cumsum().searchsorted(weights.sum() / 2))
    centre = 0.0 if is_poisson else means[middle]
    constants, slopes = loss.terms(means - centre)
    terms = np.column_stack(
        [weights, weights * (means - centre), weights * (slopes * (means - centre) - constants)]
    )
    sums = np.vstack([-terms[:middle][::-1].cumsum(0)[::-1], np.zeros(3), terms[middle:].cumsum(0)])
    costs, starts, found = np.append(0, np.full(len(means), np.inf)), [], []
    for count in range(most):
        checkpoint("Finding the grades", count, most)
        costs, start = _add_group(costs, sums, least_weight, ends[0] - centre, ends[1] - centre, is_poisson)
        if costs[-1] == np.inf:
            break
        starts.append(start)
        edges = [len(means)]
        for each in starts[::-1]:
            edges.insert(0, each[edges[0]])
        values = np.add.reduceat(weights * means, edges[:-1]) / np.add.reduceat(weights, edges[:-1])
        found.append(
            (costs[-1] if least_weight else 0, -count, _Grouping(values.clip(*ends), np.diff(edges)))
        )
    return [grouping for *_, grouping in sorted(found)]


@step
def _group_cost(sums: Floats, start: int, stop: int, floor: float, cap: float, is_poisson: bool) -> float:
    weight, total = sums[stop, 0] - sums[start, 0], sums[stop, 1] - sums[start, 1]
    if weight <= 0:
        return 0.0
    value, constant = min(max(total / weight, floor), cap), sums[stop, 2] - sums[start, 2]
    if is_poisson:
        return constant + 2 * (weight * value - total * np.log(max(value, 1e-300)))
    return constant + value * (weight * value - 2 * total)


@kernel
def _add_group(
    before: Floats, sums: Floats, least_weight: float, floor: float, cap: float, is_poisson: bool
) -> tuple[Floats, Ints]:
    """For each number of means, their least cost with one more group, and where that group starts.

    The start never falls as the end rises. So the ends are taken in ever finer strides.
    """
    n = len(before) - 1
    costs, starts, stride = np.full(n + 1, np.inf), np.zeros(n + 1, np.int32), 1
    while 2 * stride <= n:
        stride *= 2
    while stride:
        for stop in range(stride, n + 1, 2 * stride):
            starts[stop] = starts[stop - stride]
            last = min(starts[stop + stride] if stop + stride <= n else n, stop - 1)
            for start in range(starts[stop], last + 1):
                if sums[stop, 0] - sums[start, 0] >= least_weight:
                    cost = before[start] + _group_cost(sums, start, stop, floor, cap, is_poisson)
                    if cost < costs[stop]:
                        costs[stop], starts[stop] = cost, start
        stride //= 2
    return costs, starts
