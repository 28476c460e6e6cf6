"""What an expert can do (answer, skip, or take an answer back), and how an answer is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import EllipsisType
from typing import Any

import numpy as np

from monoopt.errors import MonooptError
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.types import Level
from monoopt.model.values import is_a, is_blank
from monoopt.order.base import Order


@dataclass(frozen=True, repr=False)
class Answer:
    """What an expert said about a row.

    Parameters
    ----------
    row : int
        The row's position, from 0.
    lowest, highest : Level
        The label lies from the one to the other. For a plain answer the two are equal.
    ranks : tuple of int
        The places of those two levels on the scale, from 0.
    expert : str or None
        Who gave the answer. None is the unnamed expert, who also gave the known labels.
    certain : bool
        Whether the expert insisted, so that the answer cannot be overruled.
    """

    row: int
    lowest: Level
    highest: Level
    ranks: tuple[int, int]
    expert: str | None = None
    certain: bool = False

    def __repr__(self) -> str:
        extras = "" if self.expert is None else f", expert={self.expert!r}"
        if self.certain:
            extras += ", certain=True"
        return f"Answer(row={self.row}, lowest={self.lowest!r}, highest={self.highest!r}{extras})"

    def __str__(self) -> str:
        low, high = self.ranks
        said = repr(self.lowest) if low == high else f"between {self.lowest!r} and {self.highest!r}"
        return f"row {self.row} is {said}" + (f" (by {self.expert})" if self.expert else "")


@dataclass(frozen=True)
class Skip:
    """A request not to be asked about a row, nor about a row equal to it.

    Parameters
    ----------
    row : int
        The row's position, from 0.
    """

    row: int


@dataclass(frozen=True, repr=False)
class Retraction:
    """The withdrawal of earlier answers about a row.

    Parameters
    ----------
    row : int
        The row's position, from 0.
    expert : str, None or ...
        Whose answers no longer count: those of one expert, or by default (``...``) everyone's.
    """

    row: int
    expert: str | EllipsisType | None = ...

    def __repr__(self) -> str:
        whose = "" if self.expert is ... else f", expert={self.expert!r}"
        return f"Retraction(row={self.row}{whose})"

    def withdraws(self, answer: Answer) -> bool:
        """Internal: whether an earlier answer no longer counts."""
        return answer.row == self.row and self.expert in (..., answer.expert)


Event = Answer | Skip | Retraction


class ContradictionError(MonooptError):
    """An answer that has to be true contradicts earlier ones that have to be true as well.

    That is any answer for the learners "mal" and "expected", and a certain answer for the others.

    Parameters
    ----------
    message : str
        The two answers, and the way out.
    answers : iterable of Answer
        The earlier answers. They are kept in the attribute ``answers``.
    """

    def __init__(self, message: str, answers: Iterable[Answer] = ()) -> None:
        super().__init__(message)
        self.answers = tuple(answers)


def standing_answers(known: Iterable[Answer], history: Iterable[Event]) -> tuple[Answer, ...]:
    """The answers that count, oldest first."""
    answers = list(known)
    for event in history:
        if isinstance(event, Answer):
            answers.append(event)
        elif isinstance(event, Retraction):
            answers = [answer for answer in answers if not event.withdraws(answer)]
    return tuple(answers)


@dataclass(frozen=True)
class AnswerReader:
    n_rows: int
    scale: Scale

    def position(self, row: Any) -> int:
        if isinstance(row, int | np.integer) and not isinstance(row, bool) and 0 <= row < self.n_rows:
            return int(row)
        raise MonooptError(
            f"There is no row {row!r}. Give a position from 0 to {self.n_rows - 1}, as ask() returns it."
        )

    def answer(self, row: Any, label: Any, at_least: Any = None, at_most: Any = None) -> Answer:
        row, levels = self.position(row), self.scale.levels
        if (label is None) == (at_least is None and at_most is None):
            raise MonooptError(f"For row {row}, give either a label, or a range with at_least and at_most.")
        if label is not None:
            at_least = at_most = label
        try:
            low = 0 if at_least is None else self.scale.rank(at_least)
            high = len(levels) - 1 if at_most is None else self.scale.rank(at_most)
        except MonooptError as error:
            raise MonooptError(f"Row {row}: {error}") from None
        if low > high:
            raise MonooptError(
                f"Row {row} cannot be at least {at_least!r} and at most {at_most!r}: "
                f"the scale runs from {levels[0]!r} up to {levels[-1]!r}. Swap the two."
            )
        return Answer(row, levels[low], levels[high], (low, high))

    def known(self, known: Any, X: Any) -> tuple[Answer, ...]:
        """From a mapping (by position, or by node for a graph) or from one label or blank for each row."""
        if known is None:
            return ()
        rows = Rows(X, self.n_rows)
        if is_a(known, "pandas", "Series"):
            known = rows.read(known, "`known`")
        if isinstance(known, Mapping):
            locate = partial(_position_of_node, rows) if is_a(X, "networkx", "DiGraph") else self.position
            labels = {locate(key): label for key, label in known.items()}
            _refuse_index_keys(labels, rows)
        elif np.ndim(known) == 1 and len(known) == self.n_rows:
            labels = dict(enumerate(known))
        else:
            raise MonooptError(
                "`known` must map rows to labels, or list a label or None "
                f"for each of the {self.n_rows} rows."
            )
        return tuple(self.answer(row, label) for row, label in labels.items() if not is_blank(label))


def _position_of_node(rows: Rows, node: Any) -> int:
    try:
        return rows.position(node)
    except MonooptError:
        raise MonooptError(f"`known` names {node!r}, which is not a node of the graph. Remove it.") from None


def _refuse_index_keys(labels: Mapping[int, Any], rows: Rows) -> None:
    """In `Problem` the keys of a mapping are index labels, so a key that is both can be meant either way."""
    if rows.index is None:
        return
    given = {row: label for row, label in labels.items() if not is_blank(label)}
    indexed = {key: row for row, key in enumerate(rows.index) if key in given}
    for key, row in indexed.items():
        if row not in given or given[row] != given[key]:
            raise MonooptError(
                f"In `known`, {key} could mean the row at position {key}, whose index is {rows.id(key)!r}, "
                f"or the row with the index {key}. To go by index, pass pd.Series(known).reindex(X.index). "
                "To go by position, pass a list with a label or None for each row."
            )


def refuse_contradiction(order: Order, answer: Answer, contradicted: Sequence[Answer], advice: str) -> None:
    """Raise, unless there are no ``contradicted`` answers."""
    if not contradicted:
        return
    earlier = contradicted[0]
    if order.point_of_row[earlier.row] == order.point_of_row[answer.row]:
        place = "equal to"
    else:
        place = "above" if earlier.ranks[0] > answer.ranks[1] else "below"
    relation = "" if earlier.row == answer.row else f", as row {answer.row} is {place} row {earlier.row}"
    raise ContradictionError(
        f"The answer that {answer} contradicts the earlier answer that {earlier}{relation}. {advice}",
        contradicted,
    )
