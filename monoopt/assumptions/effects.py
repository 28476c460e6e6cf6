"""How the label moves with each column while the others are held fixed.

A plain correlation misleads: large diamonds are dear and tend to have poor grades, so every grade seems to
lower the price. An additive least-squares fit on ranks, with a curve for each column, separates the effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from monoopt.arrays import Array, Floats, Ints

MOST_STEPS = 30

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
    """An effect in standard deviations of the label's rank, with its standard error."""

    size: float
    error: float

    @property
    def z(self) -> float:
        return self.size / self.error

    def interval(self, errors: float) -> tuple[float, float]:
        return self.size - errors * self.error, self.size + errors * self.error

    @property
    def is_negative(self) -> bool:
        return self.size < -0.02 and self.z < -3

    @property
    def is_step_down(self) -> bool:
        """Many steps between levels are tested at once, so this takes more evidence."""
        return self.size < -0.15 and self.z < -4


class AdditiveFit:
    """Each column gets a broken line over its ranks or, if ``stepped``, a step for each value.

    Rows are compared only within their ``groups``, which are numbered from 0.
    """

    def __init__(
        self,
        columns: Sequence[Array],
        stepped: Sequence[bool],
        groups: Ints | None = None,
        weights: Floats | None = None,
        most_pieces: int = 12,
    ) -> None:
        n_rows = len(columns[0])
        self._columns, self._ranks = columns, [standard_ranks(column) for column in columns]
        self._groups = np.zeros(n_rows, int) if groups is None else groups
        self._weights = np.ones(n_rows) if weights is None else weights / weights.mean()
        pieces = min(self._affordable_pieces(), most_pieces) if most_pieces > 1 else 1
        blocks = [
            _steps(column) if is_stepped else _ramps(ranks, pieces)
            for column, ranks, is_stepped in zip(columns, self._ranks, stepped, strict=True)
        ]
        self._ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self._curves = np.hstack(blocks)
        self._terms = self._centred(self._curves)
        self._weighted = self._terms * self._weights[:, None]
        gram = self._terms.T @ self._weighted
        self._inverse = np.linalg.inv(gram + _RIDGE * n_rows * np.eye(len(gram)))
        self._free_share = 1 - (self._groups.max() + 1 + len(gram)) / n_rows

    def _affordable_pieces(self) -> int:
        # Repeated rows add no freedom to bend a curve. A random mix of the columns tells rows apart.
        mix = np.column_stack(self._ranks) @ np.random.default_rng(0).random(len(self._ranks))
        return max(min(len(np.unique(mix.round(9))) // _ROWS_PER_TERM, _MOST_TERMS) // len(self._ranks), 1)

    def _centred(self, table: Floats) -> Floats:
        if not self._groups.any():
            return table - self._weights @ table / len(table)
        sums = np.zeros((self._groups.max() + 1, table.shape[1]))
        np.add.at(sums, self._groups, table * self._weights[:, None])
        return table - (sums / np.bincount(self._groups, self._weights)[:, None])[self._groups]

    def predict(self, targets: Floats) -> Floats:
        return self._terms @ (self._inverse @ (self._weighted.T @ targets))

    def residuals(self, targets: Floats) -> Floats:
        return self._centred(targets) - self.predict(targets)

    def fit(self, target: Floats) -> Self:
        self._coefficients = self._inverse @ (self._weighted.T @ target)
        self.fitted = self._terms @ self._coefficients
        self._misfits = (self._centred(target[:, None])[:, 0] - self.fitted) ** 2
        return self

    def trend(self, *columns: int) -> Estimate:
        """The slope of a column's curve, or the sum of several slopes."""
        return self._estimate({column: self._ranks[column] / len(self._terms) for column in columns})

    def is_misordered(self, column: int) -> bool:
        """Does one step of a stepped column go clearly against the way of the whole?"""
        way = -1 if self.trend(column).is_negative else 1
        steps = pairwise(np.unique(self._columns[column]).tolist())
        return any(self._contrast(column, *step[::way]).is_step_down for step in steps)

    def best_order(self, column: int) -> list[int]:
        """The values of a stepped column, from the lowest effect to the highest."""
        values, rows = np.unique(self._columns[column], return_index=True)
        block = slice(*self._ends[column : column + 2])
        return values[
            np.argsort(self._curves[rows, block] @ self._coefficients[block], kind="stable")
        ].tolist()

    def reach(self, column: int) -> Estimate:
        """How far the best value of a stepped column lies above the worst."""
        order = self.best_order(column)
        return self._contrast(column, order[0], order[-1])

    def _contrast(self, column: int, low: int, high: int) -> Estimate:
        values = self._columns[column]
        shares = np.zeros(len(values))
        shares[np.argmax(values == high)] += 1
        shares[np.argmax(values == low)] -= 1
        return self._estimate({column: shares})

    def _estimate(self, shares: dict[int, Floats]) -> Estimate:
        """The sum, over columns and rows, of a share times the height of that column's curve at that row."""
        mix = np.zeros(len(self._coefficients))
        for column, each in shares.items():
            block = slice(*self._ends[column : column + 2])
            mix[block] = each @ self._curves[:, block]
        size, direction = float(mix @ self._coefficients), self._inverse @ mix
        if self._free_share <= 0 or not mix.any():
            return Estimate(size, np.inf)
        # The greater of the usual variance and White's, which holds though some rows are noisier than others.
        pulls, noise = (self._weighted @ direction) ** 2, self._weights @ self._misfits / len(self._misfits)
        variance = max((noise + 1e-12) * max(pulls.sum(), mix @ direction), pulls @ self._misfits)
        return Estimate(size, float(variance / self._free_share) ** 0.5)


def _steps(values: Array) -> Floats:
    return (values[:, None] >= np.unique(values)[1:]).astype(float)


def _ramps(ranks: Floats, count: int) -> Floats:
    if count == 1:
        return ranks[:, None]
    knots = np.unique(np.quantile(ranks, np.linspace(0, 1, count + 1), method="nearest"))
    return np.clip(ranks[:, None], knots[:-1], knots[1:])
