"""Small random cases, and their fits in exact fractions, from every upper set."""

from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np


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
