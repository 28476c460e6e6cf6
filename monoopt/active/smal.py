"""Learners that expect wrong answers and relabel them: random questions, SMAL and SMAL+."""

from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Unpack

import numpy as np

from monoopt.active import strategies
from monoopt.active.learner import Learner, Options
from monoopt.active.state import Relabeler, State
from monoopt.arrays import Bools
from monoopt.errors import MonooptError
from monoopt.model.types import Levels, LossLike, Table
from monoopt.model.values import whole_number


class RandomLearner(Learner):
    """Asks at random, and labels as SMAL does. The baseline."""

    def _choose(self, askable: Bools, pending: Sequence[int]) -> int | None:
        return strategies.random_row(self.state.choosing(askable, pending))


class Smal(Learner):
    """Asks the row whose worst answer excludes the most labels, under the best relabelings of the answers.

    This is SMAL, by Barile and Feelders (2012). The scores "optrel" and "wrel" are from Kolkman (2015).
    """

    def __init__(
        self,
        X: Table,
        levels: Levels,
        *,
        loss: LossLike = "l1",
        solver: str = "auto",
        score: str | strategies.Part = "minmax",
        within: int | None = None,
        weight: str | strategies.Weight | None = None,
        max_functions: int = 1000,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(X, levels, **options)
        max_functions = whole_number(max_functions, "max_functions", least=1)
        self._relabeler = Relabeler(self.pool, len(self.scale), loss, solver, max_functions)
        self._relabeler.check()
        self._score = strategies.find_function(score, "score", strategies.SCORES)
        for option, value in (("within", within), ("weight", weight)):
            if value is not None and self._score is not strategies.wrel:
                raise MonooptError(f"`{option}` belongs to score='wrel'. Choose that score, or leave it out.")
        if within is not None:
            self._score = partial(self._score, within=whole_number(within, "within", least=0))
        if weight is not None:
            weight = strategies.find_function(weight, "weight", strategies.WEIGHTS)
            self._score = partial(self._score, weight=weight)

    def _choose(self, askable: Bools, pending: Sequence[int]) -> int | None:
        return self._question(self.state.choosing(askable, pending))

    def _question(self, state: State) -> int | None:
        scores = np.asarray(self._score(state))
        if scores.shape != (self.n_rows,) or scores.dtype.kind not in "biuf":
            raise MonooptError(
                f"The score must return one number for each of the {self.n_rows} rows; "
                f"it returned {scores.dtype} of shape {scores.shape}."
            )
        if (undefined := np.isnan(scores) & state.askable).any():
            raise MonooptError(
                f"The score of row {undefined.argmax()} is NaN. Return a number for every row."
            )
        return strategies.best_row(scores, state.askable)


class SmalPlus(Smal):
    """SMAL that, whenever its condition holds, asks a repair question meant to expose a wrong answer.

    This is SMAL+, by Kolkman (2015).
    """

    def __init__(
        self,
        X: Table,
        levels: Levels,
        *,
        repair: str | strategies.Part = "midway",
        condition: str | strategies.Part = "unique-optimum",
        decided_share: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(X, levels, **options)
        self._repair = strategies.find_function(repair, "repair", strategies.REPAIRS)
        self._condition = strategies.find_function(condition, "condition", strategies.CONDITIONS)
        if decided_share is not None:
            if self._condition is not strategies.decided_many:
                raise MonooptError(
                    "`decided_share` belongs to condition='decided-many'. Choose that, or leave it out."
                )
            if not isinstance(decided_share, Real) or not 0 < decided_share <= 1:
                raise MonooptError(f"decided_share must be above 0 and at most 1, not {decided_share!r}.")
            self._condition = partial(strategies.decided_many, share=decided_share)

    def _question(self, state: State) -> int | None:
        row = self._repair(state) if self._condition(state) else None
        if row is None:
            return super()._question(state)
        if not isinstance(row, int | np.integer) or not 0 <= row < self.n_rows or not state.askable[row]:
            raise MonooptError(
                f"The repair strategy chose {row!r}. It must return a row of `state.askable`, or None."
            )
        return int(row)
