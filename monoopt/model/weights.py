"""Weights as whole multiples of one unit."""

import math
import warnings
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import LimitError, MonooptError, MonooptWarning
from monoopt.limits import MAX_COST
from monoopt.model.rows import Rows
from monoopt.model.values import blanks, exact, frozen, is_number, plain

# Decimals are cut to fit this total, so that HiGHS, whose numbers are floats, is exact on them too.
_ROOM_FOR_DECIMALS = 2**50
_EXACT_POWERS_OF_TEN = 22


@dataclass(frozen=True)
class Weights:
    units: Ints
    unit: Fraction = Fraction(1)

    @classmethod
    def ones(cls, count: int) -> "Weights":
        return cls(np.broadcast_to(np.int64(1), count))

    @property
    def whole(self) -> bool:
        return self.unit.denominator == 1

    def values(self) -> Array:
        if self.unit == 1:
            return self.units
        if self.whole:
            fits = int(self.units.max()) * self.unit < 2**63
            return (self.units if fits else self.units.astype(object)) * self.unit.numerator
        return self.units * float(self.unit.numerator) / float(self.unit.denominator)


def make_weights(values: Array, rows: Rows, greatest_cost: int) -> Weights:
    """``greatest_cost`` is the most that a row of weight 1 can cost."""
    _check(values, rows)
    if values.dtype.kind in "biu":
        units, unit = values.astype(np.int64 if values.max() < 2**63 else object), Fraction(1)
    elif values.dtype.kind == "f":
        units, unit = _from_floats(values, max(greatest_cost, 1))
    else:
        units, unit = _from_fractions([exact(value, "A weight") for value in values], max(greatest_cost, 1))
    divisor = int(np.gcd.reduce(units)) or 1
    units = units // divisor
    if units.max() >= MAX_COST or float(units.sum(dtype=np.float64)) * greatest_cost >= MAX_COST:
        raise LimitError(
            "The weights times the loss add up past 2**60, the limit for exact sums. Scale them down."
        )
    return Weights(frozen(units.astype(np.int64)), unit * divisor)


def _check(values: Array, rows: Rows) -> None:
    if values.dtype.kind in "biuf":
        usable = np.isfinite(values) & (values >= 0)
    else:
        usable = ~blanks(values)
        usable[usable] = [is_number(value) and 0 <= value < math.inf for value in values[usable]]
    if not usable.all():
        row = int(usable.argmin())
        raise MonooptError(
            f"The weight of {rows.name(row)} is {plain(values[row])!r}. Give a finite number, 0 or more."
        )


def _finest_places(total: Fraction, greatest_cost: int) -> int:
    """The most decimal places at which the total cost still fits. Whole weights may take more room."""
    digits = math.log10(total.numerator * greatest_cost or 1) - math.log10(total.denominator)
    places = math.floor(math.log10(_ROOM_FOR_DECIMALS) - digits)
    return places if places >= 0 else min(0, math.floor(math.log10(MAX_COST) - digits))


def _from_floats(values: Array, greatest_cost: int) -> tuple[Array, Fraction]:
    wide = values.astype(np.float64)
    finest = _finest_places(Fraction(float(wide.sum())), greatest_cost) if wide.max() < 2**53 else -1
    if not 0 <= finest <= _EXACT_POWERS_OF_TEN:
        return _from_fractions([exact(value, "A weight") for value in values], greatest_cost, floats=True)
    for places in range(finest + 1):
        # Division rounds correctly, so a decimal that gives the float back is the one it was written as.
        if all(
            np.array_equal((np.rint(part * 10.0**places) / 10.0**places).astype(values.dtype), part)
            for part in (wide[:64], wide)
        ):
            break
    else:
        _warn_of_rounding(finest)
    return np.rint(wide * 10.0**places).astype(np.int64), Fraction(1, 10**places)


def _from_fractions(
    values: list[Fraction], greatest_cost: int, floats: bool = False
) -> tuple[Array, Fraction]:
    denominator = math.lcm(*{value.denominator for value in values})
    unit = Fraction(math.gcd(*(int(value * denominator) for value in values)) or 1, denominator)
    total = sum(values, Fraction(0))
    if (floats or denominator > 1) and total / unit * greatest_cost > _ROOM_FOR_DECIMALS:
        places = _finest_places(total, greatest_cost)
        unit = Fraction(10) ** -places
        if any(value % unit for value in values):
            _warn_of_rounding(places)
    return np.array([round(value / unit) for value in values], dtype=object), unit


def _warn_of_rounding(places: int) -> None:
    warnings.warn(
        f"The weights are too fine for exact sums, so they were rounded to multiples of 1e{-places}. "
        "The result holds the weights used.",
        MonooptWarning,
        stacklevel=6,
    )
