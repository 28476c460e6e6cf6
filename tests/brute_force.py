"""Seeded small problems, and their answers by trying every labeling. Nothing here uses the package."""

import itertools
from dataclasses import dataclass
from fractions import Fraction

import networkx as nx
import numpy as np

import monoopt

SOLVERS = ["flow", "highs", "pulp", "networkx"]


def random_loss(rng, k):
    """A matrix with p1-p3: named, or asymmetric with plateaus."""
    steps = np.abs(np.subtract.outer(range(k), range(k)))
    if rng.random() < 0.5:
        return [np.minimum(steps, 1), steps, steps**2][rng.integers(3)]
    matrix = np.zeros((k, k), dtype=int)
    for distance in range(1, k):
        for old, new in zip(*np.nonzero(steps == distance), strict=True):
            way = np.sign(new - old)
            matrix[old, new] = max(1, max(matrix[old, new - way], matrix[old + way, new]) + rng.integers(3))
    return matrix


@dataclass
class Case:
    X: object
    options: dict
    below: np.ndarray  # below[a, b]: a <= b
    y: np.ndarray  # -1 for no label
    tables: list  # ranked cost tables, in hundredths
    lows: np.ndarray
    highs: np.ndarray

    def problem(self, **changes):
        return monoopt.Problem(self.X, **{**self.options, **changes})

    def labelings(self):
        n, k = self.tables[0].shape
        every = np.array(list(itertools.product(range(k), repeat=n)))
        lower, upper = np.nonzero(self.below)
        monotone = (every[:, lower] <= every[:, upper]).all(axis=1)
        return every[monotone & ((self.lows <= every) & (every <= self.highs)).all(axis=1)]

    def costs(self, labelings, stage=0):
        return self.tables[stage][np.arange(len(self.y)), labelings].sum(axis=-1)

    def loss(self, labeling):
        return float(Fraction(int(self.costs(labeling)), 100))

    def optima(self, labelings=None):
        best = self.labelings() if labelings is None else labelings
        for stage in range(len(self.tables) if len(best) else 0):
            best = best[self.costs(best, stage) == self.costs(best, stage).min()]
        return best

    def picked(self, pick):
        best = self.optima()
        if pick == "closest":
            distance = (np.abs(best - self.y) * (self.y >= 0)).sum(axis=1)
            best = best[distance == distance.min()]
        return best.max(axis=0) if pick == "highest" else best.min(axis=0)


def _random_order(rng, n, rules):
    if rng.random() < 0.3:
        graph = nx.DiGraph()
        graph.add_nodes_from(range(n))
        edges = rng.integers(n, size=(rng.integers(2 * n), 2))
        graph.add_edges_from((np.sort(edges) if rng.random() < 0.6 else edges).tolist())
        return graph, {}, np.array([[nx.has_path(graph, a, b) for b in graph] for a in graph])
    X = rng.integers(rng.choice([2, 4, 20]), size=(n, rng.integers(1, 4)))
    signs = rng.choice([1, -1], size=X.shape[1])
    below = ((X * signs)[:, None] <= (X * signs)[None]).all(axis=2)
    options = {"decreasing": np.flatnonzero(signs < 0).tolist()}
    if rules and rng.random() < 0.2:
        segment = rng.integers(2, size=n)
        options["segments"] = [X.shape[1]]
        X, below = np.column_stack([X, segment]), below & (segment[:, None] == segment)
    return X, options, below


def random_case(seed, rules=False):
    """With ``rules``: also segments, missing labels, votes, cost tables, objectives, bounds and caps."""
    rng = np.random.default_rng(seed)
    k = int(rng.integers(2, 5))
    n = int(rng.integers(1, {2: 10, 3: 8, 4: 7}[k]))
    X, options, below = _random_order(rng, n, rules)
    y, loss = rng.integers(k, size=n), random_loss(rng, k)
    hundredths = np.full(n, 100)
    if rng.random() < 0.5:
        hundredths = rng.integers(4, size=n) * rng.choice([100, 10])
        options["weights"] = (hundredths / 100).tolist()
    chance = (lambda share: rng.random() < share) if rules else (lambda share: False)
    if chance(0.3):
        y[rng.random(n) < 0.3] = -1
        options["unlabelled"] = "infer"
    options |= {"y": [None if label < 0 else label for label in y.tolist()], "loss": loss, "levels": range(k)}
    counts = (y[:, None] == np.arange(k)).astype(int)
    if chance(0.15):
        counts = rng.integers(3, size=(n, k))
        y = np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
        options |= {"y": None, "votes": counts}
    tables = [counts @ loss]
    if "votes" not in options and chance(0.15):
        tables = [rng.integers(-3, 4, size=(n, k))]
        options |= {"costs": tables[0], "loss": "l1"}
    if chance(0.3):
        options["then"] = [random_loss(rng, k) for _ in range(rng.integers(1, 3))]
        tables += [counts @ matrix for matrix in options["then"]]
    lows, highs = np.zeros(n, dtype=int), np.full(n, k - 1)
    if chance(0.3):
        options["lower"] = [int(rng.integers(k)) if rng.random() < 0.2 else None for _ in range(n)]
        options["upper"] = [int(rng.integers(k)) if rng.random() < 0.2 else None for _ in range(n)]
        lows = np.array([0 if bound is None else bound for bound in options["lower"]])
        highs = np.array([k - 1 if bound is None else bound for bound in options["upper"]])
    moves = [("max_up", 1, k), ("max_down", k, 1), ("pins", 0, 0)]
    for name, up, down in (move for move in moves if chance(0.2)):
        bound = (y >= 0) & (rng.random(n) < 0.25 if name == "pins" else True)
        steps = int(rng.integers(2))
        options[name] = bound if name == "pins" else steps
        up, down = (steps if each == 1 else each for each in (up, down))
        lows = np.where(bound, np.maximum(lows, y - down), lows)
        highs = np.where(bound, np.minimum(highs, y + up), highs)
    return Case(X, options, below, y, [table * hundredths[:, None] for table in tables], lows, highs)


def feasible_cases(seeds):
    cases = (random_case(seed, rules=seed % 2 == 1) for seed in seeds)
    return [case for case in cases if len(case.labelings())]
