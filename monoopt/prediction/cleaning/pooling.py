"""Pool the opinions of several models on each row's true level, and apply Bayes' rule to its label.

The pool adds up the opinions, which are log probabilities, each with a weight. A label is the true level, or
with some probability another one: perhaps more often a near one, and perhaps more often a common one. The
weights, that rate and the strength of both preferences are all fitted to the labels by likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from monoopt.arrays import Floats, Ints

_MOST_CELLS = 250_000  # rows times levels; more would hardly move so few parameters
_PRIOR_ERRORS = 3


@dataclass(frozen=True)
class Pool:
    """``noise`` holds the log chance of each [label, true level]."""

    weights: Floats
    rate: float
    decay: float
    noise: Floats

    def log_posterior(self, opinions: Floats, labels: Ints, least: dict[int, Floats]) -> Floats:
        """``opinions`` has a table of rows by levels for each model. ``least`` bounds some levels' priors."""
        prior = log_softmax(np.tensordot(self.weights, opinions, 1), axis=1)
        for level, shares in least.items():
            prior[:, level] = np.maximum(prior[:, level], np.log(shares))
        noise = np.vstack([self.noise, np.zeros(len(self.noise))])  # a blank, which is -1, favours no level
        return np.asarray(log_softmax(prior + noise[labels], axis=1))


def fit_pool(opinions: Floats, labels: Ints, cases: Floats, least_rate: float | None) -> Pool:
    """``cases`` are the rows' weights. The rows must come in random order, as only the first may be used.

    Errors can pass for the models' own uncertainty, so any rate below the true one fits about as well. If no
    ``least_rate`` is known, a prior of a few errors leads to the high end of the rates that fit.
    """
    count, _, n_levels = opinions.shape
    errors = _Errors(np.bincount(labels, cases, n_levels).astype(np.float64))
    rows = slice(_MOST_CELLS // n_levels)
    opinions, labels, cases = opinions[:, rows], labels[rows], cases[rows]
    prior_errors = min(_PRIOR_ERRORS, len(labels) / 300) if least_rate is None else 0
    usual = np.r_[np.full(count, 1 / count), 1, 0]

    def cost(point: Floats) -> tuple[float, Floats]:
        noise, derivatives = errors.log_chances(labels, *point[count:])
        prior = log_softmax(np.tensordot(point[:count], opinions, 1), axis=1)
        likelihood = logsumexp(prior + noise, axis=1)
        posterior = np.exp(prior + noise - likelihood[:, None]) * cases[:, None]
        by_opinion = np.tensordot(opinions, posterior - np.exp(prior) * cases[:, None], 2)
        gradient = np.r_[by_opinion, [(posterior * each).sum() for each in derivatives]]
        away = point[:-1] - usual  # a weak prior, which matters only on few rows
        penalty = away @ away / 2 - prior_errors * point[-1]
        return penalty - cases @ likelihood, np.r_[away, -prior_errors] - gradient

    by_chance = 1 - 1 / n_levels
    rates = np.log([np.clip(least_rate or 0, 1 / (cases.sum() + 2), by_chance), by_chance])  # never 0
    bounds = [*[(0, None)] * count, (0, 3), (0, 1), tuple(rates)]
    start = np.r_[usual, np.log(0.1).clip(*rates)]
    point = minimize(cost, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    noise = errors.log_chances(np.arange(n_levels), *point[count:])[0]
    return Pool(point[:count], float(np.exp(point[-1])), float(point[count]), noise)


class _Errors:
    """Where a wrong label lands: in proportion to distance ** -decay, times the level's size ** crowding."""

    def __init__(self, sizes: Floats) -> None:
        steps = np.arange(len(sizes))
        self._distances = abs(np.subtract.outer(steps, steps))
        self._log_steps, self._log_sizes = np.log(steps.clip(1)), np.log(sizes + 0.5)

    def log_chances(
        self, labels: Ints, decay: float, crowding: float, log_rate: float
    ) -> tuple[Floats, list[Floats]]:
        """For each label and true level; and the derivatives by the three parameters."""
        nearness, sizes = np.r_[0, np.exp(-decay * self._log_steps[1:])], np.exp(crowding * self._log_sizes)
        totals, by_size = np.array([sizes, sizes * self._log_sizes]) @ nearness[self._distances]
        by_distance = sizes @ (nearness * self._log_steps)[self._distances]
        far, common = self._log_steps[self._distances[labels]], self._log_sizes[labels, None]
        right, rate = self._distances[labels] == 0, np.exp(log_rate)
        wrong = log_rate - decay * far + crowding * common - np.log(totals)
        return np.where(right, np.log1p(-rate), wrong), [
            np.where(right, 0, by_distance / totals - far),
            np.where(right, 0, common - by_size / totals),
            np.where(right, -rate / (1 - rate), 1),
        ]
