"""An ordinal logit whose score is a sum of piecewise linear curves, and whose labels may slip at random.

A curve is a sum of ramps between quantiles of its input, and a rising curve has no negative ramp. The prior
has a few parts, such as "every curve is a straight line" and "each ramp is on its own".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from monoopt.arrays import Floats
from monoopt.prediction.forecasting.newton import NewtonFit
from monoopt.prediction.forecasting.sample import Role, Sample, sigmoid

_MOST_RAMPS, _RAMPS_IN_ALL = 8, 400
_MOST_CATEGORIES = 64
_MOST_CELLS = 4_000_000  # rows times coefficients; more rows would hardly move so few coefficients
_MOST_PAIRS, _MOST_PAIRED_INPUTS = 4, 16
_FAR = 50.0  # log odds that stand for certainty


@dataclass(frozen=True)
class Pair:
    """The lesser of two rising inputs (both are needed), or the greater (either will do).

    So that they compare, each is first mapped from its knots to their ``places`` between 0 and 1.
    """

    inputs: Sequence[int]
    places: Sequence[Floats]
    lesser: bool

    def values(self, inputs: Floats, knots: list[Floats]) -> Floats:
        first, second = (
            np.interp(inputs[at], knots[at], to) for at, to in zip(self.inputs, self.places, strict=True)
        )
        return np.minimum(first, second) if self.lesser else np.maximum(first, second)


@dataclass(frozen=True)
class Logit:
    """Each input, and then each pair, adds the height of its curve to the score.

    A share ``slips`` of the labels ignores the score.
    """

    knots: list[Floats]
    heights: list[Floats]
    pairs: list[Pair]
    cuts: Floats
    slips: float

    def scores(self, inputs: Floats) -> Floats:
        total = np.zeros(inputs.shape[1])
        lines = chain(inputs, (each.values(inputs, self.knots) for each in self.pairs))
        for values, knots, heights in zip(lines, self.knots, self.heights, strict=True):
            total += np.interp(values, knots, heights)
        return total

    def logits(self, inputs: Floats) -> Floats:
        """For each row and threshold, the log odds that a label that did not slip lies above it."""
        return self.scores(inputs)[:, None] - self.cuts

    def with_slips(self, logits: Floats) -> Floats:
        """For each row and threshold, the probability that the label lies above it, slips included."""
        by_chance = np.arange(len(self.cuts), 0, -1) / (len(self.cuts) + 1)
        return (1 - self.slips) * sigmoid(logits) + self.slips * by_chance


def fit_logit(sample: Sample, seed: int, straight: bool = False) -> Logit:
    """If ``straight``, every curve is one straight line and there are no pairs."""
    ramps = 1 if straight else int(np.clip(_RAMPS_IN_ALL // len(sample.roles), 2, _MOST_RAMPS))
    sample = sample.at_most(_MOST_CELLS // (len(sample.roles) * max(ramps, 4) + 40), seed)
    inputs, (seen, ranks) = sample.finite_inputs(), np.unique(sample.ranks, return_inverse=True)

    def fit_to(curves: list[_Curve]) -> tuple[NewtonFit, list[Floats]]:
        rising = np.concatenate([np.full(len(each.basis), each.role == "rising") for each in curves])
        fit = NewtonFit(np.vstack([each.basis for each in curves]), rising, ranks, sample.weights)
        if len(seen) > 1:
            fit.run(_prior_parts(curves))
        pieces = np.split(fit.slopes, np.cumsum([len(each.basis) for each in curves])[:-1])
        return fit, [each.heights(piece) for each, piece in zip(curves, pieces, strict=True)]

    curves = [_Curve(*each, ramps) for each in zip(inputs, sample.roles, strict=True)]
    fit, heights = fit_to(curves)
    if pairs := [] if straight else _choose_pairs(inputs, curves, heights, fit):
        knots = [each.knots for each in curves]
        curves += [_Curve(each.values(inputs, knots), "rising", ramps) for each in pairs]
        fit, heights = fit_to(curves)
    reach = _FAR + sum(np.abs(each).max() for each in heights) + np.abs(fit.cuts).max(initial=0)
    # A level that no row has gets no room between the cuts.
    cuts = np.r_[-reach, fit.cuts, reach][np.searchsorted(seen, np.arange(sample.n_levels - 1), "right")]
    return Logit([each.knots for each in curves], heights, pairs, cuts, fit.slips)


def _choose_pairs(
    inputs: Floats, curves: list["_Curve"], heights: list[Floats], fit: NewtonFit
) -> list[Pair]:
    """The pairs that pass a score test. Each is the mean of its inputs, less or plus half their gap."""
    rising = [at for at, each in enumerate(curves) if each.role == "rising" and len(each.basis)]
    strongest = sorted(sorted(rising, key=lambda at: -np.ptp(heights[at]))[:_MOST_PAIRED_INPUTS])
    if not (candidates := list(combinations(strongest, 2))):
        return []
    places = {at: curves[at].places(inputs[at]) for at in strongest}
    placed = {at: np.interp(inputs[at], curves[at].knots, places[at]) for at in strongest}
    scores = fit.standard_scores(np.array([abs(placed[a] - placed[b]) for a, b in candidates]))
    by_chance = np.sqrt(2 * np.log(len(candidates)) + 4)  # the greatest of so many scores is seldom past this
    return [
        Pair(candidates[best], [places[at] for at in candidates[best]], lesser=bool(scores[best] < 0))
        for best in np.argsort(-abs(scores), kind="stable")[:_MOST_PAIRS]
        if abs(scores[best]) > by_chance
    ]


class _Curve:
    """``basis`` has a centred line for each ramp of an input, or for each of its commonest categories."""

    def __init__(self, values: Floats, role: Role, ramps: int) -> None:
        self.role = role
        distinct, counts = np.unique(values, return_counts=True)
        if role == "category":
            self.knots = np.arange(distinct[-1] + 2)  # the last stands for all later codes
            self._common = distinct[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]].astype(np.int64)
            basis = (values == self._common[:, None]).astype(np.float64)
        else:
            quantiles = np.quantile(values, np.linspace(0, 1, ramps + 1), method="inverted_cdf")
            self.knots = distinct if len(distinct) <= ramps + 1 else np.unique(quantiles)
            starts, ends = self.knots[:-1, None], self.knots[1:, None]
            basis = (values.clip(starts, ends) - starts) / (ends - starts)
        self._means = basis.mean(axis=1)
        self.basis = basis - self._means[:, None]

    def places(self, values: Floats) -> Floats:
        """The knots' mid-ranks among the values, stretched to run from 0 to 1."""
        ranks = np.array([(values < each).sum() + (values <= each).sum() for each in self.knots])
        return (ranks - ranks[0]) / (ranks[-1] - ranks[0])

    def standardised(self, slopes: Floats) -> Floats:
        """These slopes, scaled so that the curve varies by 1 over the rows."""
        slopes = slopes / slopes.max()
        return slopes / (slopes @ self.basis).std()

    def heights(self, slopes: Floats) -> Floats:
        if self.role != "category":
            return np.r_[0, slopes.cumsum()] - slopes @ self._means
        heights = np.zeros(len(self.knots))
        heights[self._common] = slopes
        return heights - slopes @ self._means


def _prior_parts(curves: list[_Curve]) -> list[Floats]:
    """Covariances of the slopes. The prior's own is a weighted sum of them."""
    size = sum(len(each.basis) for each in curves)
    names = ("straight", "even", "rough", "free", "category")
    parts, shared, start = {name: np.zeros((size, size)) for name in names}, np.zeros(size), 0
    for curve in (each for each in curves if len(each.basis)):
        count = len(curve.basis)
        own, start = slice(start, start + count), start + count
        if curve.role == "category":
            parts["category"][own, own] = np.eye(count)
            continue
        straight, even = curve.standardised(np.diff(curve.knots)), curve.standardised(np.ones(count))
        if curve.role == "free":
            parts["free"][own, own] = np.outer(even, even) + np.diag(even**2)
            continue
        parts["straight"][own, own] = np.outer(straight, straight)
        parts["even"][own, own] = np.outer(even, even)
        parts["rough"][own, own] = np.diag(even**2)
        shared[own] = even
    return [each for each in (*parts.values(), np.outer(shared, shared)) if each.any()]
