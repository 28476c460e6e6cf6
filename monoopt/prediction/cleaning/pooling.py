"""Pool the opinions of several models on each row's true level, and apply Bayes' rule to its label.

The pool adds up the opinions, which are log probabilities, each with a weight. A label is the true level, or
with some probability another one, and then perhaps more often a near one. The weights, that rate and how fast
errors thin out with distance are all fitted to the labels by likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from monoopt.arrays import Floats, Ints

_MOST_CELLS = 250_000  # rows times levels; more would hardly move so few parameters


@dataclass(frozen=True)
class Pool:
    weights: Floats
    rate: float
    decay: float

    def log_posterior(self, opinions: Floats, labels: Ints) -> Floats:
        """``opinions`` has a table of rows by levels for each model."""
        noise = _noise(self.rate, self.decay, opinions.shape[2])[0]
        noise = np.vstack([noise, np.zeros(len(noise))])  # a blank, which is -1, favours no level
        return _normalised(np.tensordot(self.weights, opinions, 1) + noise[labels])[0]


def fit_pool(opinions: Floats, labels: Ints, row_weights: Ints, least_rate: float) -> Pool:
    """The rows must come in random order, as only the first may be used."""
    count, _, n_levels = opinions.shape
    rows = slice(_MOST_CELLS // n_levels)
    opinions, labels, shares = opinions[:, rows], labels[rows], row_weights[rows] / row_weights[rows].mean()
    usual = np.r_[np.full(count, 1 / count), 1]

    def cost(point: Floats) -> tuple[float, Floats]:
        noise, by_rate, by_decay = _noise(np.exp(point[-1]), point[-2], n_levels)
        prior = _normalised(np.tensordot(point[:count], opinions, 1))[0]
        posterior, likelihood = _normalised(prior + noise[labels])
        posterior, prior = np.exp(posterior) * shares[:, None], np.exp(prior) * shares[:, None]
        slopes = [(posterior * each[labels]).sum() for each in (by_decay, by_rate)]
        gradient = np.r_[np.tensordot(opinions, posterior - prior, 2), slopes]
        away = point[:-1] - usual  # a weak prior, which matters only on few rows
        return away @ away / 2 - shares @ likelihood, np.r_[away, 0] - gradient

    by_chance = 1 - 1 / n_levels
    rates = np.log([np.clip(least_rate, 1 / (len(labels) + 2), by_chance), by_chance])  # never 0
    bounds = [*[(0, None)] * count, (0, 3), tuple(rates)]
    point = minimize(
        cost, np.r_[usual, np.log(0.1).clip(*rates)], jac=True, bounds=bounds, method="L-BFGS-B"
    ).x
    return Pool(point[:count], float(np.exp(point[-1])), float(point[-2]))


def _noise(rate: float, decay: float, n_levels: int) -> tuple[Floats, Floats, Floats]:
    """The log chance of each [label, true level], and its derivatives by the log rate and by the decay."""
    right = np.eye(n_levels, dtype=bool)
    far = np.log(abs(np.subtract.outer(*[np.arange(n_levels)] * 2)) + right)
    spread = np.exp(-decay * far) * ~right
    spread /= spread.sum(axis=0)
    return (
        np.log(np.where(right, 1 - rate, rate * spread)),
        np.where(right, -rate / (1 - rate), 1),
        np.where(right, 0, (spread * far).sum(axis=0) - far),
    )


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    """The logs less the log of each row's total, and that."""
    totals = logsumexp(logs, axis=1)
    return logs - totals[:, None], totals
