"""Where a review stands: which lines are open, and whether the table is signed off."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.decisions.binding import DecisionList, decisions_of
from monoopt.model.result import Result
from monoopt.model.statement import Statement


class ExceptionSource(IntEnum):
    NONE = -1
    DECLARED = 0
    DECIDED = 1
    SOLVER = 2


class State(IntEnum):
    NONE = -1
    ACCEPT = 0
    KEEP = 1
    EXEMPT = 2
    OPEN = 3


@dataclass(frozen=True, eq=False)
class Standing:
    """A line is *open* if it is a change, a solver's exception or an earlier decision that no longer applies,
    and no person has decided or dismissed it.
    """

    statement: Statement
    result: Result

    @property
    def decisions(self) -> DecisionList | None:
        return decisions_of(self.statement)

    @cached_property
    def exception_sources(self) -> Ints:
        """An `ExceptionSource` for each row."""
        is_exception, declared = np.asarray(self.result.exceptions), self.statement.rules.exempt
        sources = np.where(is_exception, ExceptionSource.SOLVER, ExceptionSource.NONE)
        if declared is not None:
            sources[declared & is_exception] = ExceptionSource.DECLARED
        if self.decisions:
            sources[self.decisions.exempt] = ExceptionSource.DECIDED
        return sources

    @cached_property
    def to_decide(self) -> Bools:
        """The changes and the solver's exceptions, decided or not."""
        return np.asarray(self.result.changed) | (self.exception_sources == ExceptionSource.SOLVER)

    @cached_property
    def states(self) -> Ints:
        """A `State` for each row."""
        states = np.where(self.to_decide, State.OPEN, State.NONE)
        if decided := self.decisions:
            states[decided.reopened] = State.OPEN
            states[decided.accepted] = State.ACCEPT
            states[decided.kept] = State.KEEP
            states[decided.exempt] = State.EXEMPT
        return states

    @cached_property
    def open_rows(self) -> Ints:
        return np.flatnonzero(self.states == State.OPEN)

    @property
    def open_changes(self) -> int:
        return int(np.asarray(self.result.changed)[self.open_rows].sum())

    @property
    def open_exceptions(self) -> int:
        return int((self.exception_sources[self.open_rows] == ExceptionSource.SOLVER).sum())

    @property
    def open_earlier(self) -> int:
        """The earlier decisions that are open although their row needs no change, or has gone."""
        return self.n_open - self.open_changes - self.open_exceptions

    @property
    def n_open(self) -> int:
        gone = self.decisions.gone if self.decisions else ()
        return len(self.open_rows) + sum(line.is_reopened for line in gone)

    @property
    def is_signed_off(self) -> bool:
        return self.decisions is not None and self.n_open == 0

    @property
    def moved(self) -> Bools:
        """The rows that leave their previous label."""
        if (before := self.statement.previous) is None:
            return np.zeros(self.statement.n_rows, dtype=bool)
        return (before >= 0) & (before != self.result.ranks)

    @cached_property
    def partial(self) -> Ints:
        """The observed ranks, with only the accepted changes made."""
        return np.where(self.states == State.ACCEPT, self.result.ranks, self.statement.observed)
