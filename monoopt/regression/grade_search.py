"""A seeded local search for a table with few values that meets bounds, a least weight and a total.

It alternates two steps. Given the values, it finds the points' grades among those cuts that follow one
monotone score. Given the grades, it finds the best values. In between, it moves, adds or drops values.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.progress import checkpoint
from monoopt.regression.losses import MeanLoss
from monoopt.regression.rules import ROUNDING, Box, Rules

_CUTS = 256  # places along the score at which a grade may end, besides the ends of the levels nearest to them
_PATIENCE = 12  # tries without a gain for each grade, after which the search ends
_PATIENCE_UNTIL_FOUND = 500
_MOST_TRIES, _LEAST_TRIES = 1000, 20
_WORK = 2 * 10**7  # tries times their size


class Table(NamedTuple):
    shortfall: float  # the share of the weight that light grades lack, and that by which the total is missed
    cost: float  # the loss, less a constant
    values: Floats
    grades: Ints  # for each point, a position in ``values``
    shift: float


def covering(box: Box, most: int) -> Ints:
    """Up to ``most`` points whose ranges share no value. If fewer, each range holds one of their tops."""
    rising = np.argsort(box.highs, kind="stable")
    lows, chosen = np.maximum.accumulate(box.lows[rising]), [0]
    while len(chosen) < most and (at := lows.searchsorted(box.highs[rising[chosen[-1]]], "right")) < len(
        lows
    ):
        chosen.append(int(at))
    return rising[chosen]


class GradeSearch:
    """All arrays are by point. ``best`` may still break the least weight or the total, unless ``found``."""

    def __init__(self, sums: Floats, weights: Floats, box: Box, rules: Rules) -> None:
        self.sums, self.weights, self.box, self.rules = sums, weights, box, rules
        self.most = rules.most_values or len(sums)
        self.least_weight = (1 - ROUNDING) * rules.min_weight * float(weights.sum())
        self.best = Table(np.inf, np.inf, np.empty(0), np.empty(0, np.int64), rules.loss.no_shift)
        self._rng = np.random.default_rng(0)

    @property
    def found(self) -> bool:
        return self.best.shortfall == 0

    @property
    def fitted(self) -> Floats:
        return self.best.values[self.best.grades]

    def offer(self, grades: Ints | None) -> bool:
        """Keep the best table with these monotone grades, unless it is worse. Is it clearly better?"""
        if grades is None or (table := self._with_values(grades)) is None or table[:2] > self.best[:2]:
            return False
        former, self.best = self.best, table
        return table.shortfall < former.shortfall * 0.999 or table.cost < former.cost - ROUNDING * abs(
            table.cost
        )

    def improve(self, scores: Floats, shift: float, starts: list[Floats]) -> None:
        """Search along the monotone ``scores``, from these lists of values and from the best table."""
        self._place_along(scores)
        shift = shift if shift < np.inf else 1 / ROUNDING
        for values in [*starts[::-1], np.empty(0)]:
            for upwards in (False, True):
                self.offer(self._grades(self._completed(values, upwards), shift))
        size = len(scores) + 4 * self.most * _CUTS
        tries, idle = int(np.clip(_WORK // size, _LEAST_TRIES, _MOST_TRIES)), 0
        for done in range(tries if len(self.best.values) else 0):
            checkpoint("Searching for grades", done, tries)
            if idle > (_PATIENCE * self.most if self.found else _PATIENCE_UNTIL_FOUND):
                break
            values, own_shift = self.best.values, self.best.shift
            if idle:
                values = self._completed(self._varied(values, scores), self._rng.random() < 0.5)
            if not self.found:
                own_shift += self._rng.random() * (shift - own_shift)
            idle = 0 if self.offer(self._grades(values, own_shift)) else idle + 1

    def _place_along(self, scores: Floats) -> None:
        """Number the stretches between the possible cuts. The points' numbers order equal scores."""
        rising = np.argsort(scores, kind="stable")
        shares = self.weights[rising].cumsum() / self.weights.sum()
        even = np.linspace(0, 1, _CUTS // 2, endpoint=False)
        cuts = np.append(shares.searchsorted(even), (even * len(scores)).astype(int))
        cuts = np.unique(np.append(cuts, scores[rising].searchsorted(scores[rising[cuts]])))
        self._stretch = np.empty(len(scores), np.int64)
        places = np.arange(len(scores))
        self._stretch[rising] = places if len(scores) <= 2 * _CUTS else cuts.searchsorted(places, "right") - 1

    def _varied(self, values: Floats, scores: Floats) -> Floats:
        """Shift some neighbouring values; or drop one, add one, or both."""
        rng, count = self._rng, len(values)
        edges = np.sort(np.append(values, [scores.min(), scores.max()]))
        if rng.random() < 0.6:
            start = rng.integers(count)
            moved = slice(start, start + rng.geometric(0.4))
            values = values.copy()
            values[moved] += rng.normal(0, 0.1) * (edges[2:] - edges[:-2])[moved]
        else:
            gap = rng.integers(count + 1)
            if count == self.most or rng.random() < 0.5:
                values = np.delete(values, rng.integers(count))
            if rng.random() < 0.8:
                values = np.append(values, rng.uniform(edges[gap], edges[gap + 1]))
        return values.clip(self.box.lows.min(), self.box.highs.max())

    def _completed(self, values: Floats, upwards: bool) -> Floats:
        """The values, and the fewest more with which every point's range holds one."""
        values = np.unique(values)
        bare = values.searchsorted(self.box.lows) == values.searchsorted(self.box.highs, "right")
        if not bare.any():
            return values
        lows, highs = (each[bare] for each in self.box)
        chosen = covering(Box(lows, highs) if upwards else Box(-highs, -lows), self.most + 1)
        ends, others = (highs[chosen], lows) if upwards else (lows[chosen], highs)
        # An open end stands for any value beyond the other ends.
        others = np.append(others[np.isfinite(others)], self.sums.sum() / self.weights.sum())
        return np.union1d(values, np.nan_to_num(ends, posinf=others.max(), neginf=others.min()))

    def _grades(self, values: Floats, shift: float) -> Ints | None:
        """The cheapest grades for these values: for each step between two, one cut along the scores."""
        if len(values) > self.most:
            return None
        lowest, highest = values.searchsorted(self.box.lows), values.searchsorted(self.box.highs, "right") - 1
        weights, sums = (
            self._above(each, lowest, highest, len(values)) for each in (self.weights, self.sums)
        )
        loss = self.rules.loss
        sums = sums * shift if loss is MeanLoss.POISSON else sums + shift * weights
        constants, slopes = map(np.diff, loss.terms(values))
        costs = constants[:, None] * weights - slopes[:, None] * sums
        cuts = self._cuts(costs, weights, self.least_weight)
        if cuts is None and not self.found:
            cuts = self._cuts(costs, weights, -np.inf)
        return None if cuts is None else cuts.searchsorted(self._stretch, "right").clip(lowest, highest)

    def _above(self, amounts: Floats, lowest: Ints, highest: Ints, count: int) -> Floats:
        """For each step and cut, the amount of the points that must be above, or may and are past it."""
        width = int(self._stretch.max()) + 2

        def before_cut(grades: Ints) -> Floats:
            table = np.bincount(grades * width + self._stretch + 1, amounts, count * width).reshape(
                count, width
            )
            return table[:0:-1].cumsum(0)[::-1].cumsum(1)

        must, may = before_cut(lowest), before_cut(highest)
        return must + (may[:, -1:] - may)

    def _cuts(self, costs: Floats, above: Floats, least: float) -> Ints | None:
        """The cheapest rising cuts that leave each grade the least weight."""
        if not len(costs):
            return np.empty(0, np.int64)
        places, above = np.arange(costs.shape[1]), np.minimum.accumulate(above, axis=1)
        least = least or -np.inf
        totals, limits = [np.where(self.weights.sum() - above[0] >= least, costs[0], np.inf)], []
        for at in range(1, len(costs)):
            limits.append(np.minimum((-above[at - 1]).searchsorted(-above[at] - least, "right"), places + 1))
            totals.append(costs[at] + np.append(np.inf, np.minimum.accumulate(totals[-1]))[limits[-1]])
        last = np.where(above[-1] >= least, totals.pop(), np.inf)
        if last.min() == np.inf:
            return None
        cuts = [last.argmin()]
        for earlier, limit in zip(totals[::-1], limits[::-1], strict=True):
            cuts.append(earlier[: limit[cuts[-1]]].argmin())
        return np.array(cuts[::-1])

    def _with_values(self, grades: Ints) -> Table | None:
        """None if the ranges in a grade share no value."""
        grades = (np.bincount(grades) > 0).cumsum()[grades] - 1
        weights, sums, loss = (
            np.bincount(grades, self.weights),
            np.bincount(grades, self.sums),
            self.rules.loss,
        )
        lows, highs = np.full(len(weights), -np.inf), np.full(len(weights), np.inf)
        np.maximum.at(lows, grades, self.box.lows)
        np.minimum.at(highs, grades, self.box.highs)
        lows, highs = np.maximum.accumulate(lows), np.minimum.accumulate(highs[::-1])[::-1]
        if (lows > highs).any():
            return None
        with np.errstate(invalid="ignore"):
            means = sums / weights
        means = np.fmax(np.fmax.accumulate(means), np.nanmin(means))
        shortfall, shift = (self.least_weight - weights).clip(min=0).sum() / weights.sum(), loss.no_shift
        if self.rules.keep_total:
            total, size = float(sums.sum()), float(np.abs(self.sums).sum())
            if loss is MeanLoss.POISSON and weights @ np.where(means * weights > 0, highs, lows) < total:
                means = means.clip(min=ROUNDING * means.max())  # so that a factor lifts the rates of 0, last
            shift = loss.shift_for(total, means, weights.astype(float), lows, highs)
        values = loss.shifted(means, shift).clip(lows, highs)
        if self.rules.keep_total and (miss := abs(weights @ values - total)) > 2 * ROUNDING * size:
            shortfall += miss / (size + miss)
        if loss is MeanLoss.POISSON and sums[values == 0].any():
            shortfall += 1  # the deviance is infinite
        constants, slopes = loss.terms(values)
        values, merged = np.unique(values, return_inverse=True)
        return Table(
            float(shortfall), float(weights @ constants - sums @ slopes), values, merged[grades], shift
        )
