"""What an expert can do: answer, skip, or take an earlier answer back."""

from collections.abc import Iterable
from dataclasses import dataclass
from types import EllipsisType

from monoopt.errors import MonooptError
from monoopt.model.types import Level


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
        extras = f", expert={self.expert!r}" * (self.expert is not None) + ", certain=True" * self.certain
        return f"Answer(row={self.row}, lowest={self.lowest!r}, highest={self.highest!r}{extras})"

    def __str__(self) -> str:
        low, high = self.ranks
        said = repr(self.lowest) if low == high else f"between {self.lowest!r} and {self.highest!r}"
        return f"row {self.row} is {said}" + f" (by {self.expert})" * (self.expert is not None)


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
        return f"Retraction(row={self.row}" + f", expert={self.expert!r}" * (self.expert is not ...) + ")"

    def withdraws(self, answer: Answer) -> bool:
        """Find out whether this retraction covers an answer.

        Parameters
        ----------
        answer : Answer
            One that was given before the retraction.

        Returns
        -------
        bool
            True if the answer no longer counts.
        """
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
