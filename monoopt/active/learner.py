"""Ask and tell: everything that learners have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import Any

import numpy as np

from monoopt.active.events import Answer, ContradictionError, Event, Retraction, Skip, standing_answers
from monoopt.active.pool import Pool
from monoopt.active.state import Relabeler, State
from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import MonooptError
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import is_a, is_blank, whole_number
from monoopt.order.build import make_order


class Learner(ABC):
    """Chooses which rows to ask about, and labels all rows from the answers. Rows are positions, from 0.

    What a learner asks and predicts depends only on its seed and its history. So asking twice gives the
    same row, ``undo`` restores the earlier question, and replaying the history restores the learner.

    A subclass supplies ``_choose``, and may replace ``_bounds``, ``_predict`` and ``_admit``.
    """

    repeats = False  # may it ask about a row that has an answer?
    _weighs_experts = False

    def __init__(
        self,
        X: Any,
        levels: Iterable[Any],
        *,
        decreasing: Any = (),
        segments: Any = (),
        seed: int = 0,
        known: Any = None,
    ) -> None:
        self.pool = X if isinstance(X, Pool) else Pool(make_order(X, decreasing, segments))
        self.order = self.pool.order
        self.n_rows = self.order.n_rows
        self.scale = Scale(levels)
        self.levels = self.scale.levels
        if len(self.levels) < 2:
            raise MonooptError("A learner needs at least two levels. List the whole scale, from low to high.")
        self.seed = whole_number(seed, "seed", least=0)
        self._relabeler = Relabeler(self.pool, len(self.scale))
        self._known = self._read_known(known, X)
        self._history: list[Event] = []
        self._state: State | None = None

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
        """The row to ask about next, or None when nothing is left to ask."""
        rows = self.ask_batch(1)
        return rows[0] if rows else None

    def ask_batch(self, size: int) -> list[int]:
        """Up to ``size`` rows to ask about at once, best first. No two of them are equal rows."""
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
        label: Any = None,
        *,
        at_least: Any = None,
        at_most: Any = None,
        expert: str | None = None,
        certain: bool = False,
    ) -> tuple[Answer, ...]:
        """Record a label, or a range such as ``at_least="B"``. Return the earlier answers it contradicts."""
        if not isinstance(certain, bool | np.bool_):
            raise MonooptError(f"certain must be True or False, not {certain!r}.")
        answer = self._answer(row, label, at_least, at_most)
        answer = replace(answer, expert=self._expert(expert), certain=bool(certain))
        contradicted = self.state.contradicted_by(answer)
        self._admit(answer, contradicted)
        self._record(answer)
        return contradicted

    def contradictions(
        self, row: int, label: Any = None, *, at_least: Any = None, at_most: Any = None
    ) -> tuple[Answer, ...]:
        """The earlier answers that this one would contradict. Nothing is recorded."""
        return self.state.contradicted_by(self._answer(row, label, at_least, at_most))

    def skip(self, row: int) -> None:
        """Never ask about this row, or one equal to it. It still gets a label from the other answers."""
        self._record(Skip(self._position(row)))

    def retract(self, row: int, *, expert: str | EllipsisType | None = ...) -> None:
        """Drop every answer about this row, a known label included, so that it is open again."""
        retraction = Retraction(self._position(row), expert if expert is ... else self._expert(expert))
        if not any(map(retraction.withdraws, self.answers)):
            whose = "" if expert is ... else f" by {expert or 'the unnamed expert'}"
            raise MonooptError(
                f"Row {row} has no answer{whose} to retract. See `answers` for those that have."
            )
        self._record(retraction)

    def undo(self) -> Event:
        """Take back the latest answer, skip or retraction, and return it."""
        if not self._history:
            raise MonooptError("There is nothing to undo. To drop a known label, use retract(row).")
        self._state = None
        return self._history.pop()

    def intervals(self) -> tuple[Array, Array]:
        """The lowest and the highest label that the answers leave for each row."""
        lowest, highest = self._bounds()
        return self.scale.values(lowest), self.scale.values(highest)

    def predict(self) -> Array:
        """Monotone labels for all rows. Without a posterior: the interval's middle, rounded down."""
        return self.scale.values(self._predict())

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
            self._refuse(answer, [earlier for earlier in contradicted if earlier.certain], advice)

    def _refuse(self, answer: Answer, contradicted: Sequence[Answer], advice: str) -> None:
        """Raise if the answer contradicts any of these."""
        if not contradicted:
            return
        earlier = contradicted[0]
        if self.order.point_of_row[earlier.row] == self.order.point_of_row[answer.row]:
            place = "equal to"
        else:
            place = "above" if earlier.ranks[0] > answer.ranks[1] else "below"
        relation = f", as row {answer.row} is {place} row {earlier.row}" * (earlier.row != answer.row)
        raise ContradictionError(
            f"The answer that {answer} contradicts the earlier answer that {earlier}{relation}. {advice}",
            contradicted,
        )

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

    def _position(self, row: Any) -> int:
        if isinstance(row, int | np.integer) and not isinstance(row, bool) and 0 <= row < self.n_rows:
            return int(row)
        raise MonooptError(
            f"There is no row {row!r}. Give a position from 0 to {self.n_rows - 1}, as ask() returns it."
        )

    def _answer(self, row: Any, label: Any, at_least: Any = None, at_most: Any = None) -> Answer:
        row = self._position(row)
        if (label is None) == (at_least is None and at_most is None):
            raise MonooptError(f"For row {row}, give either a label, or a range with at_least and at_most.")
        if label is not None:
            at_least = at_most = label
        try:
            low = 0 if at_least is None else self.scale.rank(at_least)
            high = len(self.scale) - 1 if at_most is None else self.scale.rank(at_most)
        except MonooptError as error:
            raise MonooptError(f"Row {row}: {error}") from None
        if low > high:
            raise MonooptError(
                f"Row {row} cannot be at least {at_least!r} and at most {at_most!r}: "
                f"the scale runs from {self.levels[0]!r} up to {self.levels[-1]!r}. Swap the two."
            )
        return Answer(row, self.levels[low], self.levels[high], (low, high))

    def _read_known(self, known: Any, X: Any) -> tuple[Answer, ...]:
        """From a mapping (by position, or by node for a graph) or from one label or blank for each row."""
        if known is None:
            return ()
        if is_a(known, "pandas", "Series"):
            known = Rows(X, self.n_rows).read(known, "`known`")
        if isinstance(known, Mapping):
            labels = _by_position(known, X) if is_a(X, "networkx", "DiGraph") else known
        elif np.ndim(known) == 1 and len(known) == self.n_rows:
            labels = dict(enumerate(known))
        else:
            raise MonooptError(
                "`known` must map rows to labels, or list a label or None "
                f"for each of the {self.n_rows} rows."
            )
        return tuple(self._answer(row, label) for row, label in labels.items() if not is_blank(label))


def _by_position(by_node: Mapping[Any, Any], graph: Any) -> dict[int, Any]:
    position = {node: row for row, node in enumerate(graph)}
    for node in by_node:
        if node not in position:
            raise MonooptError(f"`known` names {node!r}, which is not a node of the graph. Remove it.")
    return {position[node]: label for node, label in by_node.items()}
