"""The simulated expert of Kolkman (2015), equation 6.4."""

from numbers import Real
from typing import Any

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.values import whole_number


class Oracle:
    """Gives a row's true rank, or with chance ``error_rate`` another one, the nearer the likelier.

    An answer depends on the seed, the row and ``time`` (how often the row was asked before), and not on the
    order of the questions. So all learners of a run hear the same answers.

    >>> oracle = Oracle([0, 1, 2], n_levels=3, error_rate=0.3)
    >>> oracle.chances[0].round(2).tolist()
    [0.7, 0.2, 0.1]
    >>> oracle.answer(1) == oracle.answer(1)
    True
    """

    def __init__(self, truth: Any, n_levels: int, error_rate: float, seed: int = 0) -> None:
        n_levels = whole_number(n_levels, "n_levels", least=2)
        if not isinstance(error_rate, Real) or not 0 <= error_rate <= 1:
            raise MonooptError(f"error_rate must be a share from 0 to 1, not {error_rate!r}.")
        truth = np.asarray(truth)
        if truth.ndim != 1 or not np.isin(truth, range(n_levels)).all():
            raise MonooptError(f"The truth must hold one rank from 0 to {n_levels - 1} for each row.")
        self._truth: Ints = truth.astype(np.int64)
        self._seed: int = whole_number(seed, "seed", least=0)
        self.chances = _chances(n_levels, error_rate)  # [true rank, answer]
        self._cut_points: Floats = self.chances.cumsum(axis=1)[:, :-1]
        self._draws: dict[int, Floats] = {}

    def answer(self, row: int, time: int = 0) -> int:
        if time not in self._draws:
            self._draws[time] = np.random.default_rng([self._seed, time]).random(len(self._truth))
        return int(self._cut_points[self._truth[row]].searchsorted(self._draws[time][row], side="right"))


def _chances(n_levels: int, error_rate: float) -> Floats:
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, n_levels))])
    truth, answer = np.ogrid[:n_levels, :n_levels]
    chances = error_rate / (harmonic[truth] + harmonic[n_levels - 1 - truth]) / abs(truth - answer).clip(1)
    np.fill_diagonal(chances, 1 - error_rate)
    return chances
