"""Posteriors by listing every labeling. Nothing here is shared with the learner."""

from itertools import product

import numpy as np


def dominance(X):
    X = np.asarray(X)
    return (X[:, None] <= X[None]).all(axis=2)


def is_monotone(at_most, labels):
    labels = np.asarray(labels)
    return not (at_most & (labels[:, None] > labels[None])).any()


def monotone_functions(at_most, k):
    functions = np.array(list(product(range(k), repeat=len(at_most))))
    lower, upper = np.nonzero(at_most)
    return functions[(functions[:, lower] <= functions[:, upper]).all(axis=1)]


def oracle(k, error_rate):
    """Equation 6.4 of Kolkman (2015), as [truth, answer]."""

    def chance(truth, answer):
        harmonic = sum(1 / step for reach in (truth, k - 1 - truth) for step in range(1, reach + 1))
        return 1 - error_rate if truth == answer else error_rate / (abs(answer - truth) * harmonic)

    return np.array([[chance(truth, answer) for answer in range(k)] for truth in range(k)])


def weights_after(functions, answers, chances):
    """Answers are (row, lowest, highest)."""
    weights = np.ones(len(functions))
    for row, low, high in answers:
        weights *= chances[functions[:, row], low : high + 1].sum(axis=1)
    return weights


def marginals(functions, weights, k):
    return np.einsum("f,frl->rl", weights / weights.sum(), functions[:, :, None] == np.arange(k))


def brier_gains(functions, weights, chances):
    """For each row, the expected fall in the summed variance of all class indicators, were it asked."""
    k = len(chances)

    def doubt(weights):
        return weights.sum() * (1 - (marginals(functions, weights, k) ** 2).sum(axis=1)).sum()

    after = [sum(doubt(weights * chances[labels, answer]) for answer in range(k)) for labels in functions.T]
    return (doubt(weights) - np.array(after)) / weights.sum()
