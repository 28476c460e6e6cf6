"""Maximise the ordinal logit's posterior by projected Newton steps.

The prior on the slopes is a sum of given covariances. Their weights follow the evidence, by the
Fellner-Schall update, so that small noisy tables get plain curves without any tuning.
"""

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.prediction.forecasting.sample import sigmoid
from monoopt.progress import checkpoint

_MOST_STEPS = 40
_RIDGE = 1e-6
_VARIANCES = (1e-3, 400.0)


class NewtonFit:
    """``basis`` has a line for each slope. Every rank from 0 to the greatest occurs."""

    def __init__(self, basis: Floats, rising: Bools, ranks: Ints, weights: Floats) -> None:
        self._basis, self._rising, self._ranks, self._weights = basis, rising, ranks, weights
        self._n_levels = int(ranks.max()) + 1
        totals = np.bincount(ranks, weights + 1e-6)
        self.cuts = np.log(totals.cumsum()[:-1] / totals[::-1].cumsum()[-2::-1])
        self.slopes = np.zeros(len(basis))
        self.slips = 1 / (weights.sum() + 2)

    def run(self, parts: list[Floats]) -> None:
        if not parts:
            return
        variances, self.slips = np.ones(len(parts)), 0.05
        for step in range(_MOST_STEPS):
            checkpoint("Fitting the logit", step, _MOST_STEPS)
            precision = np.linalg.inv(np.tensordot(variances, parts, 1)).astype(np.float64)
            gradient, curvature, cut_steps, sound = self._derivatives()
            gradient -= precision @ self.slopes
            curvature += precision
            gain = self._climb(
                _bounded_step(gradient, curvature, self.slopes, self._rising), cut_steps, precision
            )
            if step < 2:  # the slopes say little yet
                continue
            self.slips = float((self._weights @ (1 - sound) + 0.5) / (self._weights.sum() + 2))
            pull = precision @ self.slopes
            learnt = precision - precision @ np.linalg.inv(curvature) @ precision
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

    def _derivatives(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The slopes' gradient and curvature (as EM has it), if the cuts follow the slopes as best they can.

        Then the cuts' own step and what each slope's step takes from it, and the chance that each label did
        not slip. A cut meets only its neighbours, so a long scale costs little.
        """
        from scipy.linalg import solve_banded

        lower, upper, likelihood = self._terms(self.slopes, self.cuts)
        share = np.maximum(lower - upper, 1e-12)
        sound = (1 - self.slips) * share / likelihood
        weights, ranks, count = self._weights * sound, self._ranks, self._n_levels
        dense_lower, dense_upper = lower * (1 - lower), upper * (1 - upper)
        bend_lower, bend_upper = weights * dense_lower, weights * dense_upper
        coupling = np.bincount(ranks, bend_lower * dense_upper / share**2, count)

        def by_cut(of_lower: Floats, of_upper: Floats) -> Floats:
            return np.add(np.bincount(ranks, of_lower, count)[1:], np.bincount(ranks, of_upper, count)[:-1])

        gradient = self._basis @ (weights * (1 - lower - upper))
        scaled = self._basis * np.sqrt(bend_lower + bend_upper)
        mixed = -np.array([by_cut(line * bend_lower, line * bend_upper) for line in self._basis])
        diagonal = by_cut(bend_lower, bend_upper) + coupling[1:] + coupling[:-1] + _RIDGE
        pulls = np.column_stack([by_cut(-bend_lower / share, bend_upper / share), mixed.T])
        cut_steps = solve_banded((1, 1), [-coupling[:-1], diagonal, -coupling[1:]], pulls)
        curvature = scaled @ scaled.T - mixed @ cut_steps[:, 1:] + _RIDGE * np.eye(len(gradient))
        return gradient - mixed @ cut_steps[:, 0], curvature, cut_steps, sound

    def _climb(self, step: Floats, cut_steps: Floats, precision: Floats) -> float:
        """Take as much of the slopes' step as gains something, and return the gain."""
        before, cut_step = self._objective(self.slopes, self.cuts, precision), cut_steps @ np.r_[1, -step]
        for length in 0.5 ** np.arange(12):
            slopes, cuts = self.slopes + length * step, self.cuts + length * cut_step
            slopes = np.where(self._rising, slopes.clip(0), slopes)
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
