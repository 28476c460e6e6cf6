"""Maximise the ordinal logit's posterior by projected Newton steps.

The prior on the slopes is a sum of given covariances. Their weights follow the evidence, by the
Fellner-Schall update, so that small noisy tables get plain curves without any tuning.
"""

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.prediction.forecasting.sample import sigmoid
from monoopt.progress import checkpoint

_MOST_STEPS = 40
_VARIANCES = (1e-3, 400.0)


class NewtonFit:
    """``basis`` has a line for each slope. Every rank from 0 to the greatest occurs."""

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
            checkpoint("Fitting the logit", step, _MOST_STEPS)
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

    def standard_scores(self, candidates: Floats) -> Floats:
        """For each line, how many standard errors from 0 its slope would be if it joined the basis."""
        lower, upper, likelihood = self._terms(self.slopes, self.cuts)
        residuals = self._weights * (1 - self.slips) * (lower - upper) * (1 - lower - upper) / likelihood
        known = np.vstack([self._basis, np.ones(len(residuals))])
        explained = np.linalg.solve(known @ known.T + 1e-6 * np.eye(len(known)), known @ candidates.T)
        terms = (candidates - explained.T @ known) * residuals
        return terms.sum(axis=1) / np.sqrt((terms**2).sum(axis=1) + 1e-6)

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
