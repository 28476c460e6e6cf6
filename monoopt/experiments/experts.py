"""Simulated experts. Each is a table of the chances of its answers, from which the answers are drawn."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monoopt.active.strategies import find_function
from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.experiments.own_code import as_chances, as_ranks, call
from monoopt.experiments.pools import Draw
from monoopt.experiments.spec import ExpertSection
from monoopt.limits import check_table
from monoopt.model.values import whole_number


class Expert:
    """Answers about a row with the chances in line ``line_of_row[row]`` of ``chances``."""

    def __init__(self, chances: Floats, line_of_row: Ints, seed: int) -> None:
        self.chances = chances
        self._line_of_row = line_of_row
        self._seed: int = whole_number(seed, "seed", least=0)
        self._cut_points: Floats = chances.cumsum(axis=1)[:, :-1]
        self._draws: dict[int, Floats] = {}

    def answer(self, row: int, time: int = 0) -> int:
        """Give the rank that the expert names for a row.

        Parameters
        ----------
        row : int
            The row's position, from 0.
        time : int
            How often the row was asked before. Each time has its own, independent answer.

        Returns
        -------
        int
            A rank, from 0.
        """
        if time not in self._draws:
            self._draws[time] = np.random.default_rng([self._seed, time]).random(len(self._line_of_row))
        return int(
            self._cut_points[self._line_of_row[row]].searchsorted(self._draws[time][row], side="right")
        )


class Oracle(Expert):
    """The expert of Kolkman (2015), equation 6.4, who errs at random, the nearer the likelier.

    An answer depends on the seed, the row and how often the row was asked before, and not on the order of the
    questions. So all learners of a run hear the same answers.

    Parameters
    ----------
    truth : array_like of int
        The true rank of each row, from 0.
    n_levels : int
        The number of levels.
    error_rate : float
        The chance that an answer is wrong, from 0 to 1.
    seed : int
        The same seed gives the same answers.

    Attributes
    ----------
    chances : ndarray of float
        The chance of each answer, as ``[true rank, answer]``.

    Raises
    ------
    MonooptError
        If the error rate is not a share, or a true rank is off the scale.

    Examples
    --------
    >>> oracle = Oracle([0, 1, 2], n_levels=3, error_rate=0.3)
    >>> oracle.chances[0].round(2).tolist()
    [0.7, 0.2, 0.1]
    >>> oracle.answer(1) == oracle.answer(1)
    True
    """

    def __init__(self, truth: ArrayLike, n_levels: int, error_rate: float, seed: int = 0) -> None:
        n_levels = whole_number(n_levels, "n_levels", least=2)
        if not isinstance(error_rate, Real) or not 0 <= error_rate <= 1:
            raise MonooptError(f"error_rate must be a share from 0 to 1, not {error_rate!r}.")
        ranks = np.asarray(truth)
        if ranks.ndim != 1 or not np.isin(ranks, range(n_levels)).all():
            raise MonooptError(f"The truth must hold one rank from 0 to {n_levels - 1} for each row.")
        harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, n_levels))])
        true, answer = np.ogrid[:n_levels, :n_levels]
        chances = error_rate / (harmonic[true] + harmonic[n_levels - 1 - true]) / abs(true - answer).clip(1)
        np.fill_diagonal(chances, 1 - error_rate)
        super().__init__(chances, ranks.astype(np.int64), seed)


def _thesis(drawn: Draw, error_rate: float, seed: int) -> Expert:
    return Oracle(drawn.truth, drawn.n_levels, error_rate, seed)


def _boundary(drawn: Draw, error_rate: float, seed: int) -> Expert:
    """Sees a row's place on the scale with logistic noise, of the size that gives this mean error rate."""
    order, truth, rows = drawn.order, drawn.truth, np.arange(len(drawn.truth))
    check_table(len(rows), drawn.n_levels, "The boundary expert")
    height = order.sum_below(order.rows_per_point) - order.sum_above(order.rows_per_point)
    classes = pd.Series(height[order.point_of_row]).groupby(truth)
    place = truth + ((classes.rank() - 0.5) / classes.transform("size")).to_numpy()
    margins = np.arange(1, drawn.n_levels) - place[:, None]

    def chances(noise: float) -> Floats:
        return np.diff(0.5 + 0.5 * np.tanh(margins / (2 * noise)), prepend=0, append=1)

    low, high = 1e-12, 1e12
    for _ in range(40):
        noise = (low * high) ** 0.5
        low, high = (noise, high) if 1 - chances(noise)[rows, truth].mean() < error_rate else (low, noise)
    if 1 - chances(high)[rows, truth].mean() < error_rate - 1e-6:
        raise MonooptError(f"No noise makes it err at a rate of {error_rate} here. Stay under 0.5.")
    return Expert(chances(low), rows, seed)


def _biased(drawn: Draw, error_rate: float, seed: int, *, shift: int = 1) -> Expert:
    """Errs to one side only: by ``shift`` levels, as far as the scale goes."""
    top = drawn.n_levels - 1
    if type(shift) is not int or not 0 < abs(shift) <= top:
        raise MonooptError(f"shift must be a number of levels from {-top} to {top}, not 0; it is {shift!r}.")
    exact = np.eye(drawn.n_levels)
    shifted = exact[(np.arange(drawn.n_levels) + shift).clip(0, top)]
    return Expert((1 - error_rate) * exact + error_rate * shifted, drawn.truth, seed)


def _recorded(drawn: Draw, error_rate: float, seed: int) -> Expert:
    assert drawn.recorded is not None
    return Expert(np.eye(drawn.n_levels), drawn.recorded, seed)


EXPERTS: dict[str, Callable[..., Expert]] = {
    "thesis": _thesis,
    "boundary": _boundary,
    "biased": _biased,
    "recorded": _recorded,
}


def make_expert(section: ExpertSection, drawn: Draw, error_rate: float, seed: int) -> Expert:
    function = find_function(section.kind, "expert", EXPERTS)
    if section.kind in list(EXPERTS):
        return call(function, {"pool": drawn, "error_rate": error_rate, "seed": seed}, section.options)
    n_rows, n_levels = len(drawn.truth), drawn.n_levels
    arguments = {"X": drawn.make_X(), "truth": drawn.truth.copy(), "levels": n_levels}
    # A seed of its own, so that what the function draws is independent of the draws from its chances.
    options: dict[str, Any] = section.options | {"seed": (seed + 1) % 2**32}
    returned = np.asarray(call(function, arguments | {"error_rate": error_rate}, options))
    if returned.ndim == 2:
        return Expert(as_chances(returned, n_rows, n_levels, "The function"), np.arange(n_rows), seed)
    return Expert(np.eye(n_levels), as_ranks(returned, n_rows, n_levels, "The function"), seed)
