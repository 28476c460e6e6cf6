"""Small random cases, and their fits in exact fractions, from every upper set."""

from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
from scipy.optimize import brentq
from scipy.special import kl_div


def below_matrix(X, decreasing=(), segments=()):
    """``[a, b]`` says whether row a is below row b."""
    X = np.array(X, dtype=float).reshape(len(X), -1)
    X[:, list(decreasing)] *= -1
    X = np.column_stack([X, -X[:, list(segments)]])
    return (X[:, None] <= X[None]).all(axis=2)


def random_order(rng, n):
    """X, its options, and who is below whom: criteria, one criterion, segments or a graph with cycles."""
    kind = rng.integers(5)
    if kind == 0:
        graph = nx.gnp_random_graph(n, 0.2, seed=int(rng.integers(10**6)), directed=True)
        return graph, {}, np.isfinite(nx.floyd_warshall_numpy(graph))
    X = rng.integers(0, 2 + rng.integers(4), (n, [1, 2, 3, 3][kind - 1]))
    options = {"decreasing": [0] * int(rng.integers(2))}
    if X.shape[1] > 1 and rng.integers(2):
        X[:, -1] %= 2
        options["segments"] = [X.shape[1] - 1]
    return X, options, below_matrix(X, **options)


def is_monotone(values, below):
    values = np.asarray(values)
    return not (below & (values[:, None] > values[None])).any()


def upper_sets(below):
    return [np.array(bits) for bits in product([False, True], repeat=len(below)) if is_monotone(bits, below)]


def least_squares(below, y, weights):
    """The upper set with the greatest mean is the top level. Rows without weight get no value."""
    y, weights = (np.array([Fraction(float(value)) for value in each]) for each in (y, weights))
    fitted, left, uppers = np.full(len(y), np.nan), weights > 0, upper_sets(below)
    while left.any():
        parts = [upper & left for upper in uppers if (upper & left).any()]
        means = [(weights[part] @ y[part]) / weights[part].sum() for part in parts]
        top = parts[means.index(max(means))]
        fitted[top], left = float(max(means)), left & ~top
    return fitted


def lowest_quantile(below, y, weights, quantile):
    """At each threshold, the rows above it are those that all the best upper sets share."""
    weights = np.array([Fraction(str(float(weight))) for weight in weights])
    values, uppers = np.unique(y[weights > 0]), upper_sets(below)
    ranks = np.zeros(len(y), dtype=int)
    for threshold in values[:-1]:
        gains = [(weights * (quantile - (y <= threshold).astype(object)))[upper].sum() for upper in uppers]
        ranks += np.all([upper for upper, gain in zip(uppers, gains, strict=True) if gain == max(gains)], 0)
    return values[ranks]


def loss(y, fitted, weights, kind):
    y, fitted, weights = (each[weights > 0] for each in (y, fitted, weights))
    if kind == "squared":
        return weights @ (y - fitted) ** 2
    return 2 * weights @ kl_div(y, fitted)


def best_graded(below, y, weights, kind, count, lows, highs, min_weight=0, keep_total=False):
    """The least loss over every way to put the rows in rising grades, or infinity."""
    best = np.inf
    for grades in map(np.array, product(range(count), repeat=len(y))):
        members = grades == np.arange(grades.max() + 1)[:, None]
        if not (members.any(axis=1).all() and is_monotone(grades, below)):
            continue
        sizes = members @ weights
        least, most = (
            np.where(members, lows, -np.inf).max(axis=1),
            np.where(members, highs, np.inf).min(axis=1),
        )
        if (least > most).any() or sizes.min() < min_weight * weights.sum() - 1e-12:
            continue
        means = (members @ (weights * y)) / np.maximum(sizes, 1e-300)

        def values(shift, means=means, least=least, most=most):
            return (means + shift if kind == "squared" else (means + 1e-14) * np.exp(shift)).clip(least, most)

        def miss(shift, values=values, sizes=sizes):
            return sizes @ values(shift) - weights @ y

        if keep_total and (miss(-60) > 1e-10 or miss(60) < -1e-10):
            continue
        shift = 0
        if keep_total:
            shift = -60 if miss(-60) >= 0 else 60 if miss(60) <= 0 else brentq(miss, -60, 60, xtol=1e-14)
        fitted = values(shift)[grades]
        if is_monotone(fitted, below) and not (
            kind == "poisson" and ((fitted < 1e-20) & (y * weights > 0)).any()
        ):
            best = min(best, loss(y, fitted, weights, kind))
    return best
