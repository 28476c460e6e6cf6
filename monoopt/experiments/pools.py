"""What is to be labelled in a run: generated rows with a uniform truth, or a user's table."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.model.values import whole_number
from monoopt.order.base import Order
from monoopt.order.build import make_order
from monoopt.order.criteria import CriteriaOrder
from monoopt.order.graph import GraphOrder
from monoopt.problem import Problem, sample_monotone

# Table 6.1 of Kolkman (2015): the correlation of the two criteria, and the number of levels.
GENERATORS = {"Chain": (1.0, 2), "Chain3": (1.0, 3), "High": (0.9, 2), "Middle": (0.0, 2), "Low": (-0.9, 2)}


def generate(name: str, rows: int = 100, levels: int | None = None, seed: int = 0) -> tuple[Floats, Ints]:
    """Bivariate normal rows, and their true ranks, drawn exactly uniformly from all monotone functions.

    >>> X, truth = generate("Chain3", rows=5)
    >>> bool((np.diff(truth[X[:, 0].argsort()]) >= 0).all())
    True
    """
    pool = GeneratedPool.of(name, rows, levels)
    correlation = GENERATORS[name][0]
    rng = np.random.default_rng(whole_number(seed, "seed", least=0))
    X = rng.standard_normal((pool.rows, 2))
    X[:, 1] = correlation * X[:, 0] + np.sqrt(1 - correlation**2) * X[:, 1]
    return X, np.asarray(sample_monotone(X, pool.levels, seed=int(rng.integers(2**31)))[0], dtype=np.int64)


@dataclass(frozen=True)
class Instance:
    order: Order
    truth: Ints
    n_levels: int

    def make_X(self) -> Floats | Order:
        """The criteria, turned so that all rise. With a graph or segments, only the order itself will do."""
        if not isinstance(self.order, CriteriaOrder) or self.order.segments:
            return self.order
        return _rising_values(self.order)


def _rising_values(order: CriteriaOrder) -> Floats:
    return np.column_stack(
        [each.values.astype(float) * (-1 if each.decreasing else 1) for each in order.columns]
    )


@dataclass(frozen=True)
class GeneratedPool:
    """New rows and a new truth for each run."""

    generator: str
    rows: int
    levels: int

    @classmethod
    def of(cls, generator: str, rows: int = 100, levels: int | None = None) -> "GeneratedPool":
        if generator not in GENERATORS:
            raise MonooptError(f"There is no generator {generator!r}. Choose from: {', '.join(GENERATORS)}.")
        rows = whole_number(rows, "rows", least=1)
        levels = GENERATORS[generator][1] if levels is None else whole_number(levels, "levels", least=2)
        check_size(rows, 2, levels)
        return cls(generator, rows, levels)

    @property
    def definition(self) -> Any:
        return [self.generator, self.rows, self.levels]

    def draw(self, seed: int) -> Instance:
        X, truth = generate(self.generator, self.rows, self.levels, seed)
        return Instance(make_order(X), truth, self.levels)


@dataclass(frozen=True)
class TablePool:
    """The same rows and truth in each run."""

    instance: Instance

    @classmethod
    def of(cls, problem: Problem) -> "TablePool":
        """The truth is the problem's lowest optimum."""
        if len(problem.levels) < 2:
            raise MonooptError("Its labels have only one level, so there is nothing to learn. Give levels.")
        truth = np.asarray(problem.solve(pick="lowest").ranks, dtype=np.int64)
        return cls(Instance(problem.order, truth, len(problem.levels)))

    @property
    def definition(self) -> Any:
        """Follows the values as read, so that the file may move, and may not change."""
        order = self.instance.order
        if isinstance(order, CriteriaOrder):
            shape = [_rising_values(order), *(each.values for each in order.segment_columns)]
        else:
            assert isinstance(order, GraphOrder)
            shape = list(order.edges)
        parts = (*shape, self.instance.truth)
        content = b"".join(np.asarray(part, dtype="<f8").tobytes() for part in parts)
        return [hashlib.sha256(content).hexdigest(), self.instance.n_levels]

    def draw(self, seed: int) -> Instance:
        return self.instance
