"""How the label moves with each criterion while the others are held fixed.

A plain correlation misleads: large diamonds are dear and tend to have poor grades, so every grade seems to
lower the price. An additive least-squares fit, with a curve for each criterion, separates the effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from monoopt.arrays import Array, Floats, Ints

MOST_STEPS = 30

_MOST_KNOTS = 12
_MOST_TERMS = 400
_ROWS_PER_TERM = 12
_RIDGE = 1e-7


def sample_rows(n_rows: int, size: int) -> Ints:
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def standard_ranks(values: Array) -> Floats:
    """Mid-ranks with mean 0 and spread 1. All 0 for a constant.

    >>> standard_ranks(np.array([5, 5, 70, 70])).tolist()
    [-1.0, -1.0, 1.0, 1.0]
    """
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes] - len(values) / 2
    return ranks / (ranks.std() or 1)


@dataclass(frozen=True)
class Estimate:
    """An effect in standard deviations of the label's rank, and in its own standard errors."""

    size: float
    sureness: float

    def is_below(self, bar: "Estimate") -> bool:
        return self.size < bar.size and self.sureness < bar.sureness


_AGAINST = Estimate(size=-0.02, sureness=-3.0)
MISPLACED = Estimate(size=-0.15, sureness=-4.0)  # many levels are tested at once, so it takes more


class AdditiveFit:
    """Each column gets a broken line over its ranks or, if ``stepped``, a step for each value."""

    def __init__(self, columns: Sequence[Array], stepped: Sequence[bool]) -> None:
        n_rows = len(columns[0])
        self._columns = columns
        self._ranks = [standard_ranks(column) for column in columns]
        # Repeated rows add no freedom to bend a curve. A random mix of the columns tells rows apart.
        mix = np.column_stack(self._ranks) @ np.random.default_rng(0).random(len(columns))
        n_terms = min(len(np.unique(mix.round(9))) // _ROWS_PER_TERM, _MOST_TERMS)
        knots = int(np.clip(n_terms // len(columns), 1, _MOST_KNOTS))
        blocks = [
            _steps(column) if is_stepped else _ramps(ranks, knots)
            for column, ranks, is_stepped in zip(columns, self._ranks, stepped, strict=True)
        ]
        self._ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self._terms = np.hstack(blocks)
        self._terms -= self._terms.mean(axis=0)
        gram = self._terms.T @ self._terms
        self._inverse = np.linalg.inv(gram + _RIDGE * n_rows * np.eye(len(gram)))
        self._freedom = n_rows - 1 - len(gram)

    def predict(self, targets: Floats) -> Floats:
        return self._terms @ (self._inverse @ (self._terms.T @ targets))

    def fit(self, label: Array) -> "AdditiveFit":
        target = standard_ranks(label)
        self._weights = self._inverse @ (self._terms.T @ target)
        self.fitted = self._terms @ self._weights
        misfit = ((target - self.fitted) ** 2).sum()
        self._variance = misfit / self._freedom + 1e-12 if self._freedom > 0 else np.inf
        return self

    def trend(self, column: int) -> Estimate:
        """The slope of the column's curve."""
        return self._estimate(column, self._ranks[column] / len(self._terms))

    def runs_against(self, column: int) -> bool:
        return self.trend(column).is_below(_AGAINST)

    def is_misordered(self, column: int) -> bool:
        """Does one step of a stepped column go clearly against the way of the whole?"""
        way = -1 if self.runs_against(column) else 1
        steps = pairwise(np.unique(self._columns[column]).tolist())
        return any(self._contrast(column, *step[::way]).is_below(MISPLACED) for step in steps)

    def best_order(self, column: int) -> list[int]:
        """The values of a stepped column, from the lowest effect to the highest."""
        values = np.unique(self._columns[column]).tolist()
        return sorted(values, key=lambda value: self._contrast(column, values[0], value).size)

    def reach(self, column: int) -> Estimate:
        """How far the best value of a stepped column lies above the worst."""
        order = self.best_order(column)
        return self._contrast(column, order[0], order[-1])

    def _contrast(self, column: int, low: int, high: int) -> Estimate:
        values = self._columns[column]
        shares = np.zeros(len(values))
        shares[np.argmax(values == high)] += 1
        shares[np.argmax(values == low)] -= 1
        return self._estimate(column, shares)

    def _estimate(self, column: int, shares: Floats) -> Estimate:
        block = slice(*self._ends[column : column + 2])
        mix = shares @ self._terms[:, block]
        size, spread = float(mix @ self._weights[block]), float(mix @ self._inverse[block, block] @ mix)
        return Estimate(size, size / (spread * self._variance) ** 0.5 if spread > 0 else 0.0)


def _steps(values: Array) -> Floats:
    return (values[:, None] >= np.unique(values)[1:]).astype(float)


def _ramps(ranks: Floats, count: int) -> Floats:
    knots = np.unique(np.quantile(ranks, np.linspace(0, 1, count + 1), method="nearest"))
    return np.clip(ranks[:, None], knots[:-1], knots[1:])
