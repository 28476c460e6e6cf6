"""Constraints across rows as plain data, with their rows and coefficients checked."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.messages import plural
from monoopt.model.constraints import Constraint, Linear, MaxChanges
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, exact, frozen

_MAX_COEFFICIENT = 10**12
_MAX_DENOMINATOR = 10**7


@dataclass(frozen=True, eq=False)
class StatedConstraint:
    """Bounds ``unit`` times a sum over the rows. Each row adds its coefficient times:

    - for MaxChanges, 1 if its label changes;
    - for ClassCount, 1 if it ends at ``rank``;
    - for Linear, its rank. With a coefficient for each rank, it adds that of its rank instead.
    """

    kind: Literal["MaxChanges", "ClassCount", "Linear"]
    coefficients: Ints
    at_least: Fraction | None
    at_most: Fraction | None
    subject: str  # the sum in words; for MaxChanges, only the rows that it covers
    unit: Fraction = Fraction(1)
    rank: int = 0

    def limits(self) -> dict[str, Fraction]:
        limits = {"at least": self.at_least, "at most": self.at_most}
        return {side: limit for side, limit in limits.items() if limit is not None}

    def demand(self, side: str) -> str:
        limit = self.limits()[side]
        if self.kind == "MaxChanges":
            return f"at most {plural(int(limit), 'change')}{self.subject}"
        return f"{self.subject} is {side} {shown(limit)}"


def state_constraint(constraint: Any, rows: Rows, scale: Scale) -> StatedConstraint:
    if not isinstance(constraint, Constraint):
        raise MonooptError(f"{constraint!r} is not a constraint. Use MaxChanges, ClassCount or Linear.")
    least, most = (
        None if limit is None else fraction_meant(limit, "A limit")
        for limit in (getattr(constraint, "at_least", None), constraint.at_most)
    )
    if isinstance(constraint, Linear):
        coefficients, unit = _whole_coefficients(constraint, rows, scale)
        subject = constraint.name or "the linear sum"
        return StatedConstraint("Linear", frozen(coefficients), least, most, subject, unit)
    chosen = frozen(rows.select(constraint.rows, f"rows of {type(constraint).__name__}").astype(np.int64))
    group = "" if constraint.rows is None else f" among {plural(int(chosen.sum()), 'chosen row')}"
    group += "" if constraint.name is None else f" ({constraint.name})"
    if isinstance(constraint, MaxChanges):
        return StatedConstraint("MaxChanges", chosen, least, most, group)
    rank = scale.rank(constraint.level)
    subject = f"the number of rows at {scale.levels[rank]!r}{group}"
    return StatedConstraint("ClassCount", chosen, least, most, subject, rank=rank)


def fraction_meant(value: Any, name: str) -> Fraction:
    """A float stands for its shortest decimal, or for a fraction that is shorter still.

    >>> [str(fraction_meant(value, "It")) for value in (0.1, 1 / 6, 0.1 * 3, 0.333333)]
    ['1/10', '1/6', '3/10', '333333/1000000']
    """
    decimal = exact(value, name)
    if not isinstance(value, float | np.floating) or decimal.denominator <= 10**6:
        return decimal
    simple = decimal.limit_denominator(min(math.isqrt(decimal.denominator), _MAX_DENOMINATOR))
    return simple if abs(simple - decimal) <= 2 * float(np.spacing(np.abs(value))) else decimal


def shown(value: Fraction) -> str:
    return str(value.numerator if value.denominator == 1 else float(value))


def _whole_coefficients(constraint: Linear, rows: Rows, scale: Scale) -> tuple[Ints, Fraction]:
    what, n_levels = "The coefficients of Linear", len(scale)
    dimensions = 2 if as_array(constraint.coefficients).ndim == 2 else 1
    values = rows.read(scale.arranged(constraint.coefficients, "Linear"), what, dimensions)
    if dimensions == 2 and values.shape[1] != n_levels:
        raise MonooptError(
            f"{what} have {values.shape[1]} columns. Give one for each of the {n_levels} levels."
        )
    fractions: dict[Any, Fraction] = {}
    unit = greatest = Fraction(0)
    for value in set(values.flat):
        fractions[value] = each = fraction_meant(value, "A coefficient of Linear")
        unit = Fraction(
            math.gcd(unit.numerator, each.numerator), math.lcm(unit.denominator, each.denominator)
        )
        if (greatest := max(greatest, abs(each))) > _MAX_COEFFICIENT * unit:
            raise LimitError(f"{what} need more than 12 digits each. Round them.")
    unit = unit or Fraction(1)
    units = {value: int(each / unit) for value, each in fractions.items()}
    return np.array([units[value] for value in values.flat], dtype=np.int64).reshape(values.shape), unit
