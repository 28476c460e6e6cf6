"""Ask and tell: everything that learners have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import TYPE_CHECKING, Self, TypedDict

import numpy as np

from monoopt.active.events import (
    Answer,
    AnswerReader,
    Event,
    Retraction,
    Skip,
    refuse_contradiction,
    standing_answers,
)
from monoopt.active.pool import Pool
from monoopt.active.state import Relabeler, State
from monoopt.arrays import Array, Bools, Ints
from monoopt.assumptions.refusals import check_assumptions
from monoopt.errors import MonooptError
from monoopt.model.as_is import read_as_is
from monoopt.model.scale import Scale
from monoopt.model.types import ColumnNames, Level, Levels, PerRow, Table
from monoopt.model.values import whole_number
from monoopt.order.build import make_order
from monoopt.problem import Problem

if TYPE_CHECKING:
    from monoopt.prediction.rating.predictor import Predictor


class Options(TypedDict, total=False):
    """What a subclass passes on to `Learner`."""

    decreasing: ColumnNames
    segments: ColumnNames
    missing: str | Mapping[str | int, str] | None
    seed: int
    known: "PerRow | None"
    as_is: ColumnNames


class Learner(ABC):
    """Chooses which rows to ask about, and labels all rows from the answers. `create` makes one.

    Rows are positions, from 0. What a learner asks and predicts depends only on its seed and its history. So
    asking twice gives the same row, `undo` restores the earlier question, and replaying the history restores
    the learner.

    Parameters
    ----------
    X : Table
        The rows to be labelled.
    levels : Levels
        The whole scale, from the lowest level to the highest.
    decreasing : ColumnNames
        The criteria on which a higher value goes with a lower label.
    segments : ColumnNames
        Columns in which two rows must be equal to be compared at all.
    missing : str or mapping, optional
        How to compare a blank criterion, as in `Problem`.
    seed : int
        Fixes every random choice.
    known : PerRow, optional
        Labels to start from: a label or a blank for each row, or a mapping from position (for a graph, from
        node). They count as answers of the unnamed expert.
    as_is : ColumnNames or True
        As for `Problem`.
    """

    # A subclass supplies _choose, and may replace _bounds, _predict and _admit.

    repeats = False  # may it ask about a row that has an answer?
    _weighs_experts = False

    def __init__(
        self,
        X: Table,
        levels: Levels,
        *,
        decreasing: ColumnNames = (),
        segments: ColumnNames = (),
        missing: str | Mapping[str | int, str] | None = None,
        seed: int = 0,
        known: "PerRow | None" = None,
        as_is: ColumnNames = (),
    ) -> None:
        self.pool = X if isinstance(X, Pool) else Pool(make_order(X, decreasing, segments, missing=missing))
        self.order = self.pool.order
        self.n_rows = self.order.n_rows
        self.scale = Scale(levels)
        self.levels = self.scale.levels
        if len(self.levels) < 2:
            raise MonooptError("A learner needs at least two levels. List the whole scale, from low to high.")
        self.seed = whole_number(seed, "seed", least=0)
        self._relabeler = Relabeler(self.pool, len(self.scale))
        self._reader = AnswerReader(self.n_rows, self.scale)
        self._known = self._reader.known(known, X)
        labels = np.full(self.n_rows, np.nan)
        labels[[each.row for each in self._known]] = [each.ranks[0] for each in self._known]
        self._as_is = read_as_is(as_is, self.order.stated, X, known)
        check_assumptions(self.order.stated, self._as_is, labels, X=X)
        self._history: list[Event] = []
        self._state: State | None = None

    def __repr__(self) -> str:
        facts = f"rows={self.n_rows}, levels={list(self.levels)}, answers={len(self.answers)}"
        return f"{type(self).__name__}({facts})"

    @property
    def history(self) -> tuple[Event, ...]:
        """Every answer, skip and retraction that has not been undone, without the known labels."""
        return tuple(self._history)

    @property
    def answers(self) -> tuple[Answer, ...]:
        """The answers that count, oldest first. The known labels come first."""
        return self.state.answers

    @property
    def state(self) -> State:
        """The answers so far and what follows from them. Any change to the history makes a new one."""
        if self._state is None:
            state = State(self._relabeler, standing_answers(self._known, self._history), self.seed)
            self._state = state.choosing(self._askable(state), ())
        return self._state

    @property
    def sampled(self) -> bool:
        """Has it had to use a seeded sample of functions because there were too many to list?"""
        return self._relabeler.sampled

    def ask(self) -> int | None:
        """Choose the next question. Nothing is recorded.

        Returns
        -------
        int or None
            The position of a row, or None when nothing is left to ask.
        """
        rows = self.ask_batch(1)
        return rows[0] if rows else None

    def ask_batch(self, size: int) -> list[int]:
        """Choose several questions to be answered at once.

        Parameters
        ----------
        size : int
            The most rows to return.

        Returns
        -------
        list of int
            Positions, the most useful first. No two of them are equal rows.
        """
        size = whole_number(size, "The size of a batch", least=1)
        point_of_row = self.order.point_of_row
        askable = self.state.askable
        batch: list[int] = []
        while len(batch) < size and askable.any():
            row = self._choose(askable, tuple(batch))
            if row is None:
                break
            batch.append(int(row))
            askable = askable & (point_of_row != point_of_row[row])
        return batch

    def tell(
        self,
        row: int,
        label: Level = None,
        *,
        at_least: Level = None,
        at_most: Level = None,
        expert: str | None = None,
        certain: bool = False,
    ) -> tuple[Answer, ...]:
        """Record an answer about any row, asked or not. Earlier answers about the row still count.

        Parameters
        ----------
        row : int
            The row's position.
        label : Level, optional
            Its label.
        at_least, at_most : Level, optional
            In place of a label, one or both ends of a range.
        expert : str, optional
            Who gave the answer. Only the learner "bayes" tells experts apart.
        certain : bool
            Never overrule this answer, whatever the others say.

        Returns
        -------
        tuple of Answer
            The earlier answers that this one contradicts.

        Raises
        ------
        ContradictionError
            If this answer and one that it contradicts both have to be true. Nothing is recorded then.
        """
        if not isinstance(certain, bool | np.bool_):
            raise MonooptError(f"certain must be True or False, not {certain!r}.")
        answer = self._reader.answer(row, label, at_least, at_most)
        answer = replace(answer, expert=self._expert(expert), certain=bool(certain))
        contradicted = self.state.contradicted_by(answer)
        self._admit(answer, contradicted)
        self._record(answer)
        return contradicted

    def contradictions(
        self, row: int, label: Level = None, *, at_least: Level = None, at_most: Level = None
    ) -> tuple[Answer, ...]:
        """Try an answer out. Nothing is recorded.

        Parameters
        ----------
        row : int
            The row's position.
        label, at_least, at_most : Level, optional
            The answer, as for `tell`.

        Returns
        -------
        tuple of Answer
            The earlier answers that this one would contradict.
        """
        return self.state.contradicted_by(self._reader.answer(row, label, at_least, at_most))

    def skip(self, row: int) -> None:
        """Never ask about this row, or one equal to it. It still gets a label from the other answers.

        Parameters
        ----------
        row : int
            The row's position.
        """
        self._record(Skip(self._reader.position(row)))

    def retract(self, row: int, *, expert: str | EllipsisType | None = ...) -> None:
        """Drop the answers about a row, a known label included. A row left without any is open again.

        Parameters
        ----------
        row : int
            The row's position.
        expert : str or None, optional
            Drop only this expert's answers; None is the unnamed expert. By default everyone's are dropped.
        """
        retraction = Retraction(self._reader.position(row), expert if expert is ... else self._expert(expert))
        if not any(map(retraction.withdraws, self.answers)):
            whose = "" if expert is ... else f" by {expert or 'the unnamed expert'}"
            raise MonooptError(
                f"Row {row} has no answer{whose} to retract. See `answers` for those that have."
            )
        self._record(retraction)

    def undo(self) -> Event:
        """Take back the latest answer, skip or retraction.

        Returns
        -------
        Answer, Skip or Retraction
            What was taken back.
        """
        if not self._history:
            raise MonooptError("There is nothing to undo. To drop a known label, use retract(row).")
        self._state = None
        return self._history.pop()

    def earlier(self, n_events: int) -> Self:
        """Internal: a copy that has only the first events of the history."""
        learner = copy.copy(self)
        vars(learner).update(_history=self._history[:n_events], _state=None)
        return learner

    def intervals(self) -> tuple[Array, Array]:
        """Find the labels that the answers leave open.

        Returns
        -------
        lowest, highest : array
            The two ends, for each row.
        """
        lowest, highest = self._bounds()
        return self.scale.values(lowest), self.scale.values(highest)

    def predict(self) -> Array:
        """Label all rows.

        Returns
        -------
        array
            Monotone labels: the posterior median for "bayes", and otherwise the middle of each row's
            interval, rounded down.
        """
        return self.scale.values(self._predict())

    def predictor(self) -> "Predictor":
        """Fit a predictor to the labels of `predict`, to rate rows outside the pool.

        Returns
        -------
        Predictor
            It gives each row of the pool the label that `predict` gives. It takes those labels as true, so
            its probabilities and intervals leave out the learner's own doubt.

        Raises
        ------
        MonooptError
            If there are no answers yet, or the pool is a graph.
        """
        if not self.answers:
            raise MonooptError("There are no answers to fit a predictor to. Give some with tell() first.")
        return self.labelled().fit(self.seed)

    def labelled(self, ids: "PerRow | None" = None) -> Problem:
        """Internal: the pool with the labels of `predict`. Its predictor still refuses codes in new rows."""
        names = read_as_is(True, self.order.stated).columns
        checked = replace(self._as_is, label=True, directed=names, chosen=names, from_file=True)
        return Problem(self.order, self.predict(), levels=self.levels, ids=ids, as_is=checked)

    @abstractmethod
    def _choose(self, askable: Bools, pending: Sequence[int]) -> int | None:
        """One of the askable rows (there is one), or None. ``pending`` is the batch so far."""

    def _bounds(self) -> tuple[Ints, Ints]:
        """The lowest and the highest rank of each row."""
        return self.state.intervals

    def _predict(self) -> Ints:
        """The predicted rank of each row."""
        lowest, highest = self._bounds()
        return (lowest + highest) // 2

    def _admit(self, answer: Answer, contradicted: tuple[Answer, ...]) -> None:
        """Raise to refuse an answer before it is recorded."""
        if answer.certain:
            advice = "Both are certain, so correct or retract one of the two."
            refuse_contradiction(self.order, answer, [each for each in contradicted if each.certain], advice)

    def _expert(self, name: object) -> str | None:
        if name is None:
            return None
        if not self._weighs_experts:
            raise MonooptError("Only the learner 'bayes' tells experts apart. Use it, or leave `expert` out.")
        if not isinstance(name, str) or not name.strip():
            raise MonooptError(f"An expert's name must be text, such as 'second', not {name!r}.")
        return str(name)

    def _record(self, event: Event) -> None:
        self._history.append(event)
        self._state = None

    def _askable(self, state: State) -> Bools:
        askable = state.askable | self.repeats
        if skipped := [event.row for event in self._history if isinstance(event, Skip)]:
            askable &= ~np.isin(self.order.point_of_row, self.order.point_of_row[skipped])
        return askable
