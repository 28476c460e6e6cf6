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
        What messages call the constraint.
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
        What messages call the constraint.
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
        What messages call the constraint.
    """

    coefficients: PerRow
    at_least: Number | None = None
    at_most: Number | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        _check_bounds(self, exact)


Constraint = MaxChanges | ClassCount | Linear


def _check_bounds(constraint: ClassCount | Linear, read: Any) -> None:
    kind = type(constraint).__name__
    if constraint.at_least is None and constraint.at_most is None:
        raise MonooptError(f"{kind} needs at_least, at_most or both.")
    for side in ("at_least", "at_most"):
        if getattr(constraint, side) is not None:
            read(getattr(constraint, side), f"{side} of {kind}")
