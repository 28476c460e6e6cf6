"""Learners that trust every answer: MAL, and the exact rule that it approximates."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from monoopt.active.events import Answer, refuse_contradiction
from monoopt.active.learner import Learner, Options
from monoopt.active.state import State
from monoopt.active.strategies import best_row
from monoopt.arrays import Bools, Floats, Ints
from monoopt.errors import LimitError
from monoopt.model.types import Levels, Table
from monoopt.problem import Problem

MAX_EXPECTED_POINTS = 200


class Mal(Learner):
    """Asks the undecided row whose worst answer excludes the most labels, until no row is undecided.

    This is MAL, by Barile and Feelders (2012).
    """

    def __init__(self, X: Table, levels: Levels, **options: Unpack[Options]) -> None:
        super().__init__(X, levels, **options)
        lowest, highest = self._bounds()
        for answer in reversed(self.answers):
            if lowest[answer.row] > highest[answer.row]:
                self._admit(answer, self.state.contradicted_by(answer))

    def _choose(self, askable: Bools, pending: Sequence[int]) -> int | None:
        lowest, highest = self._bounds()
        undecided = askable & (lowest < highest)
        if not undecided.any():
            return None
        return best_row(self._score(self.state.choosing(undecided, pending)), undecided)

    def _score(self, state: State) -> Floats:
        lowest, highest = (bound[state.point_rows][None] for bound in self._bounds())
        return state.gains_between(lowest, highest, np.ones(1))

    def _bounds(self) -> tuple[Ints, Ints]:
        return self.state.trusted_intervals

    def _admit(self, answer: Answer, contradicted: tuple[Answer, ...]) -> None:
        advice = "Correct or retract one of the two, or use the learner 'smal', which allows for mistakes."
        refuse_contradiction(self.order, answer, contradicted, advice)


class ExpectedInference(Mal):
    """Asks the row that excludes the most labels on average over all monotone functions that fit."""

    def __init__(self, X: Table, levels: Levels, **options: Unpack[Options]) -> None:
        super().__init__(X, levels, **options)
        if self.order.n_points > MAX_EXPECTED_POINTS:
            raise LimitError(
                f"The learner 'expected' counts monotone functions and takes up to {MAX_EXPECTED_POINTS} "
                f"distinct rows; this pool has {self.order.n_points:,}. Use 'mal' or 'bayes'."
            )

    def _score(self, state: State) -> Floats:
        if state.pending:  # what a row adds to the others would need the joint chances of their answers
            return super()._score(state)
        lowest, highest = self._bounds()
        costs = np.zeros((self.n_rows, state.n_levels), dtype=np.int64)
        frequencies = Problem(self.order, costs=costs, lower=lowest, upper=highest, as_is=True).frequencies(
            seed=self.seed
        )
        if not frequencies.exact:
            self._relabeler.note_sample("monotone functions")
        at_most = np.cumsum(frequencies.shares, axis=1)
        expected = np.zeros(self.n_rows)
        for threshold in range(state.n_levels - 1):
            undecided = (lowest <= threshold) & (threshold < highest)
            below, above = state.count(among=undecided, at=undecided & state.askable)
            expected += at_most[:, threshold] * below + (1 - at_most[:, threshold]) * above
        return expected
