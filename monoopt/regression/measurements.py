"""The caller's measured labels and weights, as checked floats."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np

from monoopt.arrays import Array, Bools, Floats
from monoopt.errors import LimitError, MonooptError
from monoopt.model.rows import Rows
from monoopt.model.values import blanks, is_number, plain

Missing: TypeAlias = str | Mapping[Hashable, str] | None

MAX_WEIGHT_RATIO = 1e100  # keeps products of weights clear of underflow


def read_measurements(values: Any, rows: Rows, what: str = "y", optional: Bools | None = None) -> Floats:
    """A finite number for each row, in a copy. An ``optional`` row may have a blank, and then gets NaN."""
    cells = rows.read(values, what)
    blank, numbers = blanks(cells), as_floats(cells)
    if len(bad := np.flatnonzero(blank if optional is None else blank & ~optional)):
        raise MonooptError(f"{what} has no value for {rows.name(bad[0])}. Fill it in, or drop the row.")
    if len(bad := np.flatnonzero(~np.isfinite(numbers) & ~blank)):
        raise MonooptError(
            f"{what} holds {plain(cells[bad[0]])!r} for {rows.name(bad[0])}. Give a finite number, or drop "
            "the row."
        )
    return numbers


def read_weights(values: Any, rows: Rows) -> Floats:
    if values is None:
        return np.ones(rows.count)
    weights = read_measurements(values, rows, "weights")
    if len(bad := np.flatnonzero(weights < 0)):
        raise MonooptError(f"The weight of {rows.name(bad[0])} is {weights[bad[0]]}. Give 0 or more.")
    if not weights.any():
        raise MonooptError("Every weight is zero. Give at least one row a positive weight.")
    if len(bad := np.flatnonzero((weights > 0) & (weights < weights.max() / MAX_WEIGHT_RATIO))):
        raise LimitError(
            f"The weight of {rows.name(bad[0])} is {weights[bad[0]]}, and the greatest is more than "
            f"{MAX_WEIGHT_RATIO:g} times that, which is the limit. Give such rows the weight 0."
        )
    return weights


def below_one(weights: Floats) -> Floats:
    """The weights times a power of two, which changes no ratio and lets no sum overflow."""
    return np.ldexp(weights, -np.frexp(weights.max())[1])


def as_floats(cells: Array) -> Floats:
    """NaN stands for whatever is no number."""
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64)
    return np.fromiter(map(_as_float, cells), np.float64, len(cells))


def _as_float(cell: Any) -> float:
    try:
        return float(cell) if is_number(cell) and not isinstance(cell, np.timedelta64) else np.nan
    except OverflowError:
        return np.inf if cell > 0 else -np.inf
