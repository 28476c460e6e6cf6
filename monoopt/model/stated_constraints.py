"""Constraints across rows as plain data, with their rows and coefficients checked."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from typing import Any, Literal

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.messages import plural
from monoopt.model.constraints import ClassSizes, Constraint, Linear, MaxChanges, Parity, check_share
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, blanks, exact, frozen, listed, whole_number

MAX_GROUPS = 50  # each pair of groups makes two inequalities
_MAX_COEFFICIENT = 10**12
_MAX_DENOMINATOR = 10**7


@dataclass(frozen=True, eq=False)
class StatedConstraint:
    """Bounds ``unit`` times a sum over the rows. Each row adds its coefficient times:

    - for MaxChanges, 1 if its label changes;
    - for ClassCount, 1 if it ends at ``rank``;
    - for Linear, its rank. With a coefficient for each rank, it adds that of its rank instead.

    ClassSizes bounds the change in each level's count of the rows with the coefficient 1. Parity bounds the
    gap between the groups' shares at ``rank`` or above. Its coefficients number the ``groups``, and are -1
    for a row that stays blank.
    """

    kind: Literal["MaxChanges", "ClassCount", "Linear", "ClassSizes", "Parity"]
    name: str
    coefficients: Ints
    at_least: Fraction | None
    at_most: Fraction | None
    subject: str  # what is bounded, in words; for MaxChanges and ClassSizes, only what ends the sentence
    unit: Fraction = Fraction(1)
    rank: int = 0
    groups: tuple[Any, ...] = ()

    def limits(self) -> dict[str, Fraction]:
        limits = {"at least": self.at_least, "at most": self.at_most}
        return {side: limit for side, limit in limits.items() if limit is not None}

    def demand(self, side: str) -> str:
        limit = self.limits()[side]
        if self.kind == "MaxChanges":
            return f"at most {plural(int(limit), 'change')}{self.subject}"
        if self.kind == "ClassSizes":
            leeway = f", give or take {plural(int(limit), 'row')}" if limit else ""
            return f"every level keeps its size{leeway}{self.subject}"
        return f"{self.subject} is {side} {shown(limit)}"

    def with_limit(self, side: str, value: Any) -> "StatedConstraint":
        """The constraint with another value as its "at_least" or its "at_most"."""
        if side == "at_least" and self.kind not in ("ClassCount", "Linear"):
            raise MonooptError(f"{self.kind} has no lower bound to vary. Give at_most.")
        if self.kind == "Parity":
            check_share(value)
        elif self.kind != "Linear":
            whole_number(value, f"A bound of {self.kind}")
        limit = fraction_meant(value, "A limit")
        return replace(self, at_least=limit) if side == "at_least" else replace(self, at_most=limit)


def state_constraints(
    constraints: Any, rows: Rows, scale: Scale, observed: Ints, skips_blanks: bool
) -> tuple[StatedConstraint, ...]:
    """Names are made distinct, as in "ClassCount" and "ClassCount 2"."""
    stated: dict[str, StatedConstraint] = {}
    for constraint in listed(constraints):
        if not isinstance(constraint, Constraint):
            raise MonooptError(
                f"{constraint!r} is not a constraint. Use MaxChanges, ClassCount, ClassSizes, Parity or "
                "Linear."
            )
        name = stem = type(constraint).__name__ if constraint.name is None else constraint.name
        numbers = count(2)
        while name in stated:
            name = f"{stem} {next(numbers)}"
        stated[name] = _state(constraint, name, rows, scale, observed, skips_blanks)
    return tuple(stated.values())


def _state(
    constraint: Constraint, name: str, rows: Rows, scale: Scale, observed: Ints, skips_blanks: bool
) -> StatedConstraint:
    tag = "" if constraint.name is None else f" ({constraint.name})"
    if isinstance(constraint, ClassSizes):
        if observed.max() < 0:
            raise MonooptError("ClassSizes counts the observed labels, and there are none. Give y too.")
        labelled = frozen((observed >= 0).astype(np.int64))
        return StatedConstraint("ClassSizes", name, labelled, None, Fraction(int(constraint.within)), tag)
    least, most = (
        None if limit is None else fraction_meant(limit, "A limit")
        for limit in (getattr(constraint, "at_least", None), constraint.at_most)
    )
    if isinstance(constraint, Linear):
        coefficients, unit = _whole_coefficients(constraint, rows, scale)
        subject = constraint.name or "the linear sum"
        return StatedConstraint("Linear", name, frozen(coefficients), least, most, subject, unit)
    if isinstance(constraint, Parity):
        groups, codes = _number_groups(constraint, rows, (observed >= 0) | (not skips_blanks))
        rank = scale.rank(constraint.level)
        subject = f"the gap between the groups' shares at {scale.levels[rank]!r} or above{tag}"
        return StatedConstraint("Parity", name, frozen(codes), None, most, subject, rank=rank, groups=groups)
    chosen = frozen(rows.select(constraint.rows, f"rows of {type(constraint).__name__}").astype(np.int64))
    if constraint.rows is not None:
        tag = f" among {plural(int(chosen.sum()), 'chosen row')}{tag}"
    if isinstance(constraint, MaxChanges):
        return StatedConstraint("MaxChanges", name, chosen, least, most, tag)
    rank = scale.rank(constraint.level)
    subject = f"the number of rows at {scale.levels[rank]!r}{tag}"
    return StatedConstraint("ClassCount", name, chosen, least, most, subject, rank=rank)


def _number_groups(parity: Parity, rows: Rows, counted: Bools) -> tuple[tuple[Any, ...], Ints]:
    values = rows.read(parity.groups, "groups of Parity")
    if (is_blank := blanks(values) & counted).any():
        raise MonooptError(
            f"Parity has no group for {rows.name(int(is_blank.argmax()))}. Give every row one, if need be "
            "a group such as 'unknown'."
        )
    numbers: dict[Any, int] = {}
    codes = np.full(rows.count, -1)
    codes[counted] = [numbers.setdefault(group, len(numbers)) for group in values[counted].tolist()]
    if len(numbers) > MAX_GROUPS:
        raise LimitError(f"Parity has {len(numbers):,} groups; the limit is {MAX_GROUPS}. Merge some.")
    return tuple(numbers), codes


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
