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


class _Levels:
    """The best fit without grades of the points' means under a ``shift``, and what it says of tables.

    Among tables with the kept total, the loss on the shifted means is the true loss but for a constant
    and a factor. So ``least``, which no table's shifted loss is under, gives a bound for any shift.
    """

    def __init__(self, search: GradeSearch, fitted: Floats, shift: float) -> None:
        self.search, self.fitted, self.loss = search, fitted, search.rules.loss
        self.factor = shift if self.loss is MeanLoss.POISSON else 1.0
        weights, self.ends = search.weights, (search.box.lows.min(), search.box.highs.max())
        means = np.divide(search.sums, weights, out=fitted.copy(), where=weights > 0)
        self.means = self.loss.shifted(means, shift)
        self.values, levels = np.unique(fitted[weights > 0], return_inverse=True)
        self.sizes: Array = np.bincount(levels, weights[weights > 0])
        # A table costs what this fit does, and at least its distance from this fit besides. A level at the
        # floor or the cap of all the rows counts by its mean, since it is pressed against that.
        is_inside = self.values > self.ends[0], self.values < self.ends[1]
        self.aims = (np.bincount(levels, (weights * self.means)[weights > 0]) / self.sizes).clip(
            np.where(is_inside[0], self.values, -np.inf), np.where(is_inside[1], self.values, np.inf)
        )
        self.groupings = self.merge(0)
        merged = self.loss.of(self.aims, np.repeat(*self.groupings[0]), self.sizes)
        self.least = self._cost(fitted) + merged - self.loss.of(self.aims, self.values, self.sizes)

    def merge(self, least_weight: float) -> list[_Grouping]:
        """The best mergers of neighbouring levels. The search is offered the very best."""
        found = _groupings(self.aims, self.sizes, self.loss, self.search.most, least_weight, self.ends)
        self.search.offer(self.values[found[0].counts.cumsum()[:-1]].searchsorted(self.fitted, "right"))
        return found

    def tighten(self) -> list[Floats]:
        """Narrow ranges can prove more than the order does. Return the values that suit them."""
        search, starts = self.search, []
        for aims in (self.means, self.fitted):
            least, values = best_without_order(aims, search.weights, search.box, self.loss, search.most)
            further = least - self.loss.of(aims, self.fitted, search.weights)
            self.least = max(self.least, self._cost(self.fitted) + further)
            starts.append(values)
        return starts

    @property
    def gap(self) -> float:
        """By how much the best table so far may exceed the least loss."""
        return (self._cost(self.search.fitted) - self.least) / self.factor if self.search.found else np.inf

    def _cost(self, values: Floats) -> float:
        return self.loss.of(self.means, values, self.search.weights)


def fit_grades(
    order: Order, y: Floats, weights: Floats, rules: Rules, box: Box, ungraded: Floats, shift: float
) -> tuple[Floats, float]:
    """A value for each point, and a loss that no table can beat, or infinity if the values are optimal.

    ``ungraded`` is the best fit without grades, which is that of y under ``shift``.
    """
    search = GradeSearch(order.gather(np.add, weights * y), order.gather(np.add, weights), box, rules)
    sizes = np.bincount(np.unique(ungraded, return_inverse=True)[1], search.weights)
    if len(sizes) <= search.most and sizes.min() >= search.least_weight:
        return ungraded, np.inf

    def loss_of(values: Floats) -> float:
        return rules.loss.of(y, values[order.point_of_row], weights)

    def levels_under(shift: float) -> _Levels:
        return _Levels(search, fit_within(order, rules.loss.shifted(y, shift), weights, box), shift)

    levels = _Levels(search, ungraded, shift) if shift < np.inf else levels_under(rules.loss.no_shift)
    if search.found and levels.gap <= MEETS_BOUND * loss_of(search.fitted):
        return search.fitted, np.inf
    groupings = levels.merge(search.least_weight) if rules.min_weight else levels.groupings
    starts = [each.values for each in groupings[:: len(groupings) // _STARTS + 1]]
    is_uneven = any(each.min() < each.max() for each in box)
    if is_uneven and order.n_points <= MOST_POINTS and search.most <= _MOST_RELAXED:
        starts += levels.tighten()
    search.improve(ungraded, shift, starts)
    if not search.found:
        raise LimitError(
            "The search found no table that meets all the rules, but did not prove that there is none. Allow "
            "more grades, lower the least weight, widen the bounds, or drop the kept total."
        )
    proofs = [levels]
    if is_uneven:
        # Bounds force rows away from their nearest value. A fit that knows of that orders the rest better.
        shifted = rules.loss.shifted(y, search.best.shift)
        search.improve(fit_within(order, shifted, weights, box.snapped(search.best.values)), shift, [])
    elif (
        rules.keep_total
        and rules.bounds
        and (rules.loss is MeanLoss.SQUARED or 0.01 < search.best.shift < 100)
    ):
        # Under the shift that the table itself needs, the bound is often tight.
        proofs.append(levels_under(search.best.shift))
    return search.fitted, max(loss_of(ungraded), loss_of(search.fitted) - min(each.gap for each in proofs))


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
