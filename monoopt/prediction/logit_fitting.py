"""Fit a `Logit` by projected Newton steps, with the widths of its prior estimated from the same rows.

A curve is a sum of ramps between quantiles of its input, and a rising curve has no negative ramp. The prior
has a few parts, such as "every curve is a straight line" and "each ramp is on its own". Their variances
follow the evidence (the Fellner-Schall update), so small noisy tables get plain curves without any tuning.
"""

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.prediction.logit import Logit
from monoopt.prediction.sample import Role, Sample, sigmoid

_MOST_RAMPS, _RAMPS_IN_ALL = 8, 400
_MOST_CATEGORIES = 64
_MOST_CELLS = 4_000_000  # rows times coefficients; more rows would hardly move so few coefficients
_MOST_STEPS = 40
_VARIANCES = (1e-3, 400.0)
_FAR = 50.0  # log odds that stand for certainty


def fit_logit(sample: Sample, seed: int, straight: bool = False) -> Logit:
    """If ``straight``, every curve is one straight line."""
    ramps = 1 if straight else int(np.clip(_RAMPS_IN_ALL // len(sample.roles), 2, _MOST_RAMPS))
    sample = sample.at_most(_MOST_CELLS // (len(sample.roles) * max(ramps, 4)), seed)
    curves = [_Curve(*each, ramps) for each in zip(sample.finite_inputs(), sample.roles, strict=True)]
    seen, ranks = np.unique(sample.ranks, return_inverse=True)
    rising = np.concatenate([np.full(len(each.basis), each.role == "rising") for each in curves])
    fit = _Fit(np.vstack([each.basis for each in curves]), rising, ranks, sample.unit_weights)
    if len(seen) > 1:
        fit.run(_prior_parts(curves))
    pieces = np.split(fit.slopes, np.cumsum([len(each.basis) for each in curves])[:-1])
    heights = [each.heights(piece) for each, piece in zip(curves, pieces, strict=True)]
    reach = _FAR + sum(np.abs(each).max() for each in heights) + np.abs(fit.cuts).max(initial=0)
    # A level that no row has gets no room between the cuts.
    cuts = np.r_[-reach, fit.cuts, reach][np.searchsorted(seen, np.arange(sample.n_levels - 1), "right")]
    return Logit([each.knots for each in curves], heights, cuts, fit.slips)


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


class _Fit:
    """Every rank from 0 to the greatest occurs."""

    def __init__(self, basis: Floats, rising: Bools, ranks: Ints, weights: Floats) -> None:
        self._basis, self._rising, self._ranks, self._weights = basis, rising, ranks, weights
        self._n_levels = int(ranks.max()) + 1
        totals = np.bincount(ranks, weights + 1e-6)
        self.cuts = np.log(totals.cumsum()[:-1] / totals[::-1].cumsum()[-2::-1])
        self.slopes = np.zeros(len(basis))
        self.slips = 1 / (len(ranks) + 2)

    def run(self, parts: list[Floats]) -> None:
        if not parts:
            return
        variances, size, self.slips = np.ones(len(parts)), len(self.slopes), 0.05
        for step in range(_MOST_STEPS):
            precision = np.linalg.inv(np.tensordot(variances, parts, 1)).astype(np.float64)
            gradient, curvature, sound = self._derivatives()
            gradient[:size] -= precision @ self.slopes
            curvature[:size, :size] += precision
            curvature[np.diag_indices_from(curvature)] += 1e-6
            gain = self._climb(gradient, curvature, precision)
            if step < 2:  # the slopes say little yet
                continue
            self.slips = float((self._weights @ (1 - sound) + 0.5) / (len(sound) + 2))
            pull = precision @ self.slopes
            learnt = precision - precision @ np.linalg.inv(curvature)[:size, :size] @ precision
            growth = np.array([pull @ part @ pull / max((learnt * part).sum(), 1e-12) for part in parts])
            variances = (variances * growth.clip(0.2, 5)).clip(*_VARIANCES)
            if gain < 1e-3 + 1e-6 * len(sound):
                break

    def _terms(self, slopes: Floats, cuts: Floats) -> tuple[Floats, Floats, Floats]:
        """The chances of lying above the label's two thresholds, and the label's likelihood."""
        scores, ends = slopes @ self._basis, np.r_[-np.inf, cuts, np.inf]
        lower, upper = sigmoid(scores - ends[self._ranks]), sigmoid(scores - ends[self._ranks + 1])
        return lower, upper, (1 - self.slips) * (lower - upper) + self.slips / self._n_levels

    def _derivatives(self) -> tuple[Floats, Floats, Floats]:
        """The gradient, the curvature as EM has it, and for each label the chance that it did not slip."""
        lower, upper, likelihood = self._terms(self.slopes, self.cuts)
        share = np.maximum(lower - upper, 1e-12)
        sound = (1 - self.slips) * share / likelihood
        weights, ranks, count = self._weights * sound, self._ranks, self._n_levels
        dense_lower, dense_upper = lower * (1 - lower), upper * (1 - upper)
        bend_lower, bend_upper = weights * dense_lower, weights * dense_upper
        coupling = np.bincount(ranks, bend_lower * dense_upper / share**2, count)

        def by_cut(of_lower: Floats, of_upper: Floats) -> Floats:
            return np.add(np.bincount(ranks, of_lower, count)[1:], np.bincount(ranks, of_upper, count)[:-1])

        gradient = np.r_[
            self._basis @ (weights * (1 - lower - upper)), by_cut(-bend_lower / share, bend_upper / share)
        ]
        scaled = self._basis * np.sqrt(bend_lower + bend_upper)
        mixed = -np.array([by_cut(line * bend_lower, line * bend_upper) for line in self._basis])
        of_cuts = np.diag(by_cut(bend_lower, bend_upper) + coupling[1:] + coupling[:-1])
        of_cuts -= np.diag(coupling[1:-1], 1) + np.diag(coupling[1:-1], -1)
        return gradient, np.block([[scaled @ scaled.T, mixed], [mixed.T, of_cuts]]), sound

    def _climb(self, gradient: Floats, curvature: Floats, precision: Floats) -> float:
        """Take a Newton step that leaves no rising slope below 0, and return what it gained."""
        size, point = len(self.slopes), np.r_[self.slopes, self.cuts]
        bounded = np.r_[self._rising, np.zeros(len(self.cuts), dtype=bool)]
        step = _bounded_step(gradient, curvature, point, bounded)
        before = self._objective(self.slopes, self.cuts, precision)
        for length in 0.5 ** np.arange(12):
            moved = point + length * step
            slopes, cuts = np.where(bounded, moved.clip(0), moved)[:size], moved[size:]
            if (np.diff(cuts) > 0).all() and (gain := self._objective(slopes, cuts, precision) - before) > 0:
                self.slopes, self.cuts = slopes, cuts
                return gain
        return 0.0

    def _objective(self, slopes: Floats, cuts: Floats, precision: Floats) -> float:
        return float(self._weights @ np.log(self._terms(slopes, cuts)[2]) - slopes @ precision @ slopes / 2)


def _bounded_step(gradient: Floats, curvature: Floats, point: Floats, bounded: Bools) -> Floats:
    """The top of the quadratic where the bounded coordinates are at least 0, by primal-dual active sets."""
    held = bounded & (point <= 0) & (gradient < 0)
    for _ in range(10):
        step = np.where(held, -point, 0)
        step[~held] = np.linalg.solve(curvature[~held][:, ~held], (gradient - curvature @ step)[~held])
        now_held = bounded & np.where(held, gradient < curvature @ step, point + step < 0)
        if np.array_equal(now_held, held):
            break
        held = now_held
    return step
