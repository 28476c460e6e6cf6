"""The caller's measured labels and weights, as checked floats."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np

from monoopt.arrays import Floats
from monoopt.errors import LimitError, MonooptError
from monoopt.model.rows import Rows
from monoopt.model.values import blanks, is_number, plain

Missing: TypeAlias = str | Mapping[Hashable, str] | None

MAX_WEIGHT_RATIO = 1e100  # keeps products of weights clear of underflow


def read_measurements(values: Any, rows: Rows, what: str = "y") -> Floats:
    """A finite number for each row, in a copy that the caller cannot change later."""
    cells = rows.read(values, what)
    for row in np.flatnonzero(blanks(cells))[:1]:
        raise MonooptError(f"{what} has no value for {rows.name(int(row))}. Fill it in, or drop the row.")
    if cells.dtype.kind in "biuf":
        numbers = cells.astype(np.float64)
    else:
        numbers = np.fromiter(map(_as_float, cells), np.float64, len(cells))
    for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
        raise MonooptError(
            f"{what} holds {plain(cells[row])!r} for {rows.name(int(row))}. Give a finite number, or drop "
            "the row."
        )
    return numbers


def read_weights(values: Any, rows: Rows) -> Floats:
    if values is None:
        return np.ones(rows.count)
    weights = read_measurements(values, rows, "weights")
    for row in np.flatnonzero(weights < 0)[:1]:
        raise MonooptError(f"The weight of {rows.name(int(row))} is {weights[row]}. Give 0 or more.")
    if not weights.any():
        raise MonooptError("Every weight is zero. Give at least one row a positive weight.")
    for row in np.flatnonzero((weights > 0) & (weights < weights.max() / MAX_WEIGHT_RATIO))[:1]:
        raise LimitError(
            f"The weight of {rows.name(int(row))} is {weights[row]}, and the greatest is more than "
            f"{MAX_WEIGHT_RATIO:g} times that, which is the limit. Give such rows the weight 0."
        )
    return weights


def below_one(weights: Floats) -> Floats:
    """The weights times a power of two, which changes no ratio and lets no sum overflow."""
    return np.ldexp(weights, -np.frexp(weights.max())[1])


def _as_float(cell: Any) -> float:
    try:
        return float(cell) if is_number(cell) and not isinstance(cell, np.timedelta64) else np.nan
    except OverflowError:
        return np.inf
