"""What an expert can do: answer, skip, or take an earlier answer back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from monoopt.errors import MonooptError


@dataclass(frozen=True)
class Answer:
    """The label of ``row`` lies from ``lowest`` to ``highest``. For a plain answer the two are equal."""

    row: int
    lowest: Any
    highest: Any
    ranks: tuple[int, int] = field(repr=False)

    def __str__(self) -> str:
        low, high = self.ranks
        said = repr(self.lowest) if low == high else f"between {self.lowest!r} and {self.highest!r}"
        return f"row {self.row} is {said}"


@dataclass(frozen=True)
class Skip:
    """Neither ``row`` nor a row equal to it is to be asked about."""

    row: int


@dataclass(frozen=True)
class Retraction:
    """The earlier answers about ``row`` no longer count."""

    row: int


Event = Answer | Skip | Retraction


class ContradictionError(MonooptError):
    """A learner that trusts every answer was given one that contradicts the earlier ``answers``."""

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
            answers = [answer for answer in answers if answer.row != event.row]
    return tuple(answers)
