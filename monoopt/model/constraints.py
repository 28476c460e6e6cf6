"""Rules that couple rows, and so make the problem an integer program."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from monoopt.errors import MonooptError
from monoopt.model.types import Level, PerRow
from monoopt.model.values import exact, whole_number

Number = float | Fraction | Decimal


@dataclass(frozen=True, eq=False)
class MaxChanges:
    """A budget: at most so many labels change.

    Parameters
    ----------
    at_most : int
        The greatest number of changes.
    rows : PerRow or list of int, optional
        The rows that count: a bool for each row, or positions. By default all do.
    name : str, optional
        What messages, `Result.slack` and `Problem.sweep` call the constraint. By default, its class's name.
    """

    at_most: int
    rows: PerRow | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        whole_number(self.at_most, "The budget of MaxChanges")


@dataclass(frozen=True, eq=False)
class ClassCount:
    """Bounds on the number of rows that end at one level.

    Parameters
    ----------
    level : Level
        The level.
    at_least, at_most : int, optional
        The bounds. At least one is needed.
    rows : PerRow or list of int, optional
        The rows that count: a bool for each row, or positions. By default all do.
    name : str, optional
        What messages, `Result.slack` and `Problem.sweep` call the constraint. By default, its class's name.
    """

    level: Level
    at_least: int | None = None
    at_most: int | None = None
    rows: PerRow | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        _check_bounds(self, whole_number)


@dataclass(frozen=True, eq=False)
class Linear:
    """Bounds on a sum over the rows.

    Parameters
    ----------
    coefficients : array or DataFrame
        With one number for each row, the row adds that number times its new rank. With one for each row and
        level, it adds that of its new level. A float such as `1 / 6` stands for the fraction meant.
    at_least, at_most : float, optional
        The bounds. At least one is needed.
    name : str, optional
        What messages, `Result.slack` and `Problem.sweep` call the constraint. By default, its class's name.
    """

    coefficients: PerRow
    at_least: Number | None = None
    at_most: Number | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        _check_bounds(self, exact)


@dataclass(frozen=True, eq=False)
class Parity:
    """A rule of fairness: the groups reach a level in nearly equal shares.

    Parameters
    ----------
    groups : PerRow
        The group of each row. There may be up to 50 groups.
    level : Level
        A group's share is that of its rows which end at this level or above. Weights play no part.
    at_most : float
        The greatest difference between the shares of any two groups, such as 0.05. It holds exactly.
    name : str, optional
        What messages, `Result.slack` and `Problem.sweep` call the constraint. By default, its class's name.
    """

    groups: PerRow
    level: Level
    at_most: Number
    name: str | None = None

    def __post_init__(self) -> None:
        check_share(self.at_most)


@dataclass(frozen=True, eq=False)
class ClassSizes:
    """Every level keeps its number of rows. Rows without a label are not counted.

    Parameters
    ----------
    within : int
        By how many rows a level may grow or shrink.
    name : str, optional
        What messages, `Result.slack` and `Problem.sweep` call the constraint. By default, its class's name.
    """

    within: int = 0
    name: str | None = None

    def __post_init__(self) -> None:
        whole_number(self.within, "within of ClassSizes")


Constraint = MaxChanges | ClassCount | Linear | Parity | ClassSizes


def check_share(at_most: Any) -> None:
    if not 0 <= exact(at_most, "at_most of Parity") <= 1:
        raise MonooptError(
            f"at_most of Parity is a difference of shares, from 0 to 1, not {at_most}. Write 5% as 0.05."
        )


def _check_bounds(constraint: ClassCount | Linear, read: Any) -> None:
    kind = type(constraint).__name__
    if constraint.at_least is None and constraint.at_most is None:
        raise MonooptError(f"{kind} needs at_least, at_most or both.")
    for side in ("at_least", "at_most"):
        if getattr(constraint, side) is not None:
            read(getattr(constraint, side), f"{side} of {kind}")
