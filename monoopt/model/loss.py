"""Losses: from a name, a sum of names, a matrix or a function to a checked matrix on ranks."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_COST
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, is_a, is_blank, is_number, listed, plain

_POWERS = {"zero-one": 0, "l1": 1, "squared": 2}
_TERM = re.compile(r"\s*(?:([1-9]\d{0,11})\s*\*\s*)?(zero[-_ ]one|l1|squared)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Loss:
    name: str
    matrix: Ints  # [observed rank, new rank]


def make_loss(loss: Any, scale: Scale) -> Loss:
    """Build and check a loss.

    >>> make_loss("zero-one + 2*l1", Scale(["low", "high"])).matrix.tolist()
    [[0, 3], [3, 0]]
    """
    if isinstance(loss, str):
        return _named(loss, len(scale))
    if callable(loss):
        ranks = range(len(scale))
        cells = [[_call(loss, observed, new) for new in ranks] for observed in ranks]
    else:
        cells = as_array(scale.arranged(scale.arranged(loss, "The loss"), "The loss", "index")).tolist()
    matrix = _integers(cells, scale)
    _check_properties(matrix, scale)
    matrix.setflags(write=False)
    return Loss("custom", matrix)


@cache
def _named(text: str, n_levels: int) -> Loss:
    steps = np.abs(np.subtract.outer(np.arange(n_levels), np.arange(n_levels)))
    matrix, names = np.zeros_like(steps), []
    for term in text.split("+"):
        if not (match := _TERM.fullmatch(term)):
            raise MonooptError(
                f"There is no loss {text!r}. Use zero-one, l1, squared, a sum such as 'zero-one + 2*l1', "
                "or a matrix."
            )
        factor, name = int(match[1] or 1), re.sub("[_ ]", "-", match[2].lower())
        matrix += factor * (steps > 0) * steps ** _POWERS[name]
        names.append(name if factor == 1 else f"{factor}*{name}")
    matrix.setflags(write=False)
    return Loss(" + ".join(names), matrix)


def _call(loss: Any, observed: int, new: int) -> Any:
    try:
        return plain(loss(observed, new))
    except Exception as error:
        raise MonooptError(
            f"The loss function failed on the ranks ({observed}, {new}): {error!r}. "
            "It takes the observed and the new rank, both counted from 0."
        ) from error


@cache
def _matrix_type() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(list[list[int]])


def _integers(cells: Any, scale: Scale) -> Ints:
    from pydantic import ValidationError

    k = len(scale)
    wrong_shape = MonooptError(
        f"The loss must be a name, a function, or a {k} x {k} matrix: a row and a column for each of the "
        f"levels {scale}. If the scale has more levels than the labels use, give levels."
    )
    try:
        rows = _matrix_type().validate_python(cells)
    except ValidationError as error:
        fault = error.errors()[0]
        if len(fault["loc"]) < 2:
            raise wrong_shape from None
        observed, new = fault["loc"]
        raise MonooptError(
            f"The loss at [{observed}][{new}] is {fault['input']!r}, not a whole number. "
            "Multiply all its entries by one factor that makes them whole."
        ) from None
    if len(rows) != k or any(len(row) != k for row in rows):
        raise wrong_shape
    if max(max(max(row), -min(row)) for row in rows) >= MAX_COST:
        raise LimitError("An entry of the loss reaches 2**60, the limit for exact sums. Scale the loss down.")
    return np.array(rows, dtype=np.int64)


def _check_properties(matrix: Ints, scale: Scale) -> None:
    """Properties p1 to p3 of Rademaker, De Baets and De Meyer (2009)."""

    def cell(observed: int, new: int) -> str:
        move = f"{scale.levels[observed]!r} to {scale.levels[new]!r}"
        return f"[{observed}][{new}] ({move}) is {matrix[observed, new]}"

    def refuse(rule: str, faults: list[str]) -> None:
        if faults:
            raise MonooptError(
                f"The loss breaks {rule}: {'; '.join(faults)}. Correct these cells. Or give `costs` in place "
                "of a loss: a cost for each row and level, which need obey no such rule."
            )

    refuse("p1, no entry is negative", [cell(*at) for at in np.argwhere(matrix < 0)[:5]])
    misplaced = (matrix == 0) != np.eye(len(matrix), dtype=bool)
    refuse("p2, the diagonal and only the diagonal is 0", [cell(*at) for at in np.argwhere(misplaced)[:5]])
    observed, new = np.indices(matrix.shape)
    outwards = np.sign(new - observed)
    inner_cells: list[tuple[Any, Any]] = [(observed, new - outwards), (observed + outwards, new)]
    refuse(
        "p3, entries never fall away from the diagonal, in a row or a column",
        [
            f"{cell(row, column)}, but {cell(rows[row, column], columns[row, column])}"
            for rows, columns in inner_cells
            for row, column in np.argwhere(matrix < matrix[rows, columns])[:3]
        ],
    )


def several_losses(losses: Any) -> list[Any]:
    """One loss or a list of them. A list of lists of numbers is one matrix."""
    if is_a(losses, "pandas", "DataFrame"):
        return [losses]
    each = listed(losses)
    is_matrix = bool(each) and not isinstance(each[0], str) and np.ndim(np.array(each[0], dtype=object)) == 1
    return [losses] if is_matrix else each


def reach_of(table: Ints) -> Floats:
    """For each line of a table of costs, a bound on its entries and on the sum of its steps."""
    steps = np.abs(table[:, 1:] - table[:, :-1]).sum(axis=1, dtype=np.float64)
    return np.maximum(np.abs(table).max(axis=1), steps)


def read_cost_table(values: Any, rows: Rows, scale: Scale, what: str) -> Ints:
    """A user's table with one whole number for each row and level."""
    table: Array = rows.read(scale.arranged(values, what), what, dimensions=2)
    if table.shape[1] != len(scale):
        raise MonooptError(f"{what} has {table.shape[1]} columns. Give one for each of the levels {scale}.")
    if table.dtype.kind not in "biu":
        if table.dtype.kind == "f":
            whole = np.isfinite(table) & (table == np.rint(table))
        else:
            whole = np.vectorize(_is_whole, otypes=[bool])(table)
        if not whole.all():
            row, level = np.argwhere(~whole)[0]
            raise MonooptError(
                f"{what} has {plain(table[row, level])!r} for {rows.name(row)}, column {level}. "
                "Its entries must be whole numbers; multiply decimals by one common factor."
            )
    if table.size and max(int(table.max()), -int(table.min())) >= MAX_COST:
        raise LimitError(f"An entry of {what} reaches 2**60, the limit for exact sums. Scale it down.")
    return np.array(table, dtype=np.int64, order="C")


def _is_whole(value: Any) -> bool:
    return is_number(value) and not is_blank(value) and abs(value) != np.inf and value == int(value)
