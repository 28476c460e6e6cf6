"""Rules that couple rows, and so make the problem an integer program."""

from dataclasses import dataclass
from typing import Any

from monoopt.errors import MonooptError
from monoopt.model.values import exact, whole_number


@dataclass(frozen=True, eq=False)
class MaxChanges:
    """At most so many labels change, among ``rows`` (a bool for each row, or positions) or among all."""

    at_most: int
    rows: Any = None
    name: str | None = None

    def __post_init__(self) -> None:
        whole_number(self.at_most, "The budget of MaxChanges")


@dataclass(frozen=True, eq=False)
class ClassCount:
    """Bounds how many of ``rows`` (by default, of all rows) end at a level."""

    level: Any
    at_least: int | None = None
    at_most: int | None = None
    rows: Any = None
    name: str | None = None

    def __post_init__(self) -> None:
        _check_bounds(self, whole_number)


@dataclass(frozen=True, eq=False)
class Linear:
    """Bounds a sum over the rows: of ``coefficients[row] * rank``, or of ``coefficients[row][rank]``."""

    coefficients: Any
    at_least: Any = None
    at_most: Any = None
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
