"""The learners' definitions, written out with a dense table and a list of every monotone function."""

import itertools

import networkx as nx
import numpy as np


def dominance(X):
    """``[a, b]``: is row a at most row b?"""
    if isinstance(X, nx.DiGraph):
        return nx.to_numpy_array(nx.transitive_closure(X, reflexive=True), nodelist=list(X)) > 0
    X = np.asarray(X)
    return (X[:, None] <= X[None]).all(axis=2)


def random_pool(rng, rows):
    """Criteria with ties and equal rows, or a graph whose nodes are not in topological order."""
    if rng.random() < 0.7:
        return rng.integers(0, rng.integers(2, 7), (rows, rng.integers(1, 4)))
    graph = nx.empty_graph(rng.permutation(rows).tolist(), nx.DiGraph)
    graph.add_edges_from(pair for pair in itertools.combinations(range(rows), 2) if rng.random() < 2.5 / rows)
    return graph


def monotone_functions(below, k):
    functions = np.array(list(itertools.product(range(k), repeat=len(below))), dtype=int)
    return functions[~(below & (functions[:, :, None] > functions[:, None])).any(axis=(1, 2))]


def bounds(below, rows, function, k):
    lowest = np.where(below[rows], function[:, None], 0).max(axis=0, initial=0)
    return lowest, np.where(below[:, rows].T, function[:, None], k - 1).min(axis=0, initial=k - 1)


def excluded(below, lowest, highest, row, label):
    """Equation 4.7."""
    return (highest[below[:, row]] - label).clip(0).sum() + (label - lowest[below[row]]).clip(0).sum()


def worst_cases(below, lowest, highest):
    """Equation 4.8, for each row."""
    return np.array(
        [
            min(
                excluded(below, lowest, highest, row, label) for label in range(lowest[row], highest[row] + 1)
            )
            for row in range(len(below))
        ]
    )


class Smal:
    def __init__(self, below, answers, loss):
        """``answers`` are pairs of a row and its label."""
        self.below, self.k = below, len(loss)
        self.rows = np.unique([row for row, _ in answers]).astype(int)
        self.functions = monotone_functions(below[np.ix_(self.rows, self.rows)], self.k)
        losses = np.zeros(len(self.functions), dtype=int)
        for row, label in answers:
            losses += loss[label][self.functions[:, self.rows.searchsorted(row)]]
        self.excess = losses - losses.min()
        self.optima = self.functions[self.excess == 0]
        self.open = ~np.isin(range(len(below)), self.rows)

    def intervals(self):
        return self._bounds(self.optima.min(axis=0))[0], self._bounds(self.optima.max(axis=0))[1]

    def _bounds(self, function):
        return bounds(self.below, self.rows, function, self.k)

    def question(self, score, within=1):
        if score == "minmax":
            weighted = [(self.optima.min(axis=0), 1), (self.optima.max(axis=0), 1)]
        else:
            near = self.excess <= (within if score == "wrel" else 0)
            weighted = zip(self.functions[near], 60 // (1 + self.excess[near]), strict=True)
        return first_best(sum(w * worst_cases(self.below, *self._bounds(f)) for f, w in weighted), self.open)

    def boundary(self):
        strictly = self.below & ~self.below.T
        inside = strictly[np.ix_(self.rows, self.rows)]
        minimal, maximal = self.rows[~inside.any(axis=0)], self.rows[~inside.any(axis=1)]
        return strictly[:, minimal].any(axis=1), strictly[maximal].any(axis=0)

    def repair(self, strategy):
        """None where the condition does not hold or the strategy has no candidate."""
        under, over = self.boundary()
        if len(self.rows) < 2 or len(self.optima) > 1 or not (under | over).any():
            return None
        if strategy == "conservative":
            return first_best(
                np.maximum(self.below.sum(axis=0) * under, self.below.sum(axis=1) * over), under | over
            )
        halves = [
            np.minimum(self.below[side].sum(axis=0), self.below[:, side].sum(axis=1)) * side
            for side in (under, over)
        ]
        return first_best(np.maximum(*halves), under | over)


def first_best(scores, among):
    return int(np.where(among, scores, -1).argmax()) if among.any() else None
