"""Users' tables as checked columns of comparable values."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.model.rows import Rows
from monoopt.model.values import as_array, blanks, is_a, is_number, listed, plain


@dataclass(frozen=True)
class Column:
    name: Any
    values: Array  # numbers or times; with ``levels``, positions among them
    decreasing: bool = False
    levels: Sequence[Any] | Array | None = None

    def shown(self, row: int) -> str:
        return str(plain(self.values[row] if self.levels is None else self.levels[self.values[row]]))


def read_columns(X: Any, decreasing: Any, segments: Any, ids: Any) -> tuple[list[Column], list[Column]]:
    """The criteria and the segment columns."""
    names, cells = _split(X)
    rows = Rows(X, len(cells[0]), ids=ids)
    falling, parting = _positions(decreasing, names, "decreasing"), _positions(segments, names, "segments")
    if both := falling & parting:
        raise MonooptError(
            f"{names[min(both)]!r} is a segment, which has no direction. Drop it from decreasing."
        )
    if len(parting) == len(names):
        raise MonooptError("Every column is a segment. Keep at least one as a criterion.")
    criteria = [
        _criterion(name, cells[at], at in falling, rows) for at, name in enumerate(names) if at not in parting
    ]
    return criteria, [_segment(names[at], cells[at], rows) for at in sorted(parting)]


def number_segments(columns: list[Column]) -> Ints | None:
    """One number for each combination of the segment columns."""
    numbers = None
    for column in columns:
        codes = column.values.astype(np.int64)
        numbers = (
            codes if numbers is None else np.unique(numbers * len(codes) + codes, return_inverse=True)[1]
        )
    return numbers


def _split(X: Any) -> tuple[list[Any], list[Any]]:
    if is_a(X, "pandas", "Series"):
        X = X.to_frame()
    is_frame = is_a(X, "pandas", "DataFrame")
    table = X if is_frame else as_array(X)
    if table.ndim == 1:
        if table.dtype == object and any(np.ndim(cell) for cell in table):
            raise MonooptError("The rows of X differ in length. Give every row one value for each criterion.")
        table = table[:, None]
    if table.ndim != 2:
        raise MonooptError(
            "X must be a table with a row for each case and a column for each criterion, or a "
            f"networkx.DiGraph; it is a {type(X).__name__} with {table.ndim} dimensions."
        )
    n_rows, n_columns = table.shape
    if not n_rows or not n_columns:
        raise MonooptError(f"X has no {'criteria' if n_rows else 'rows'}. Give at least one.")
    check_size(n_rows, n_columns)
    if is_frame:
        return list(X.columns), [X.iloc[:, at] for at in range(n_columns)]
    return list(range(n_columns)), list(table.T)


def _positions(chosen: Any, names: list[Any], option: str) -> set[int]:
    positions = set()
    for each in map(plain, listed(chosen)):
        if not isinstance(each, bool) and names.count(each) == 1:
            positions.add(names.index(each))
        elif type(each) is int and -len(names) <= each < len(names):
            positions.add(each % len(names))
        else:
            raise MonooptError(
                f"{option} holds {each!r}, which is not the name or position of exactly one column. "
                f"The columns are {', '.join(map(repr, names))}."
            )
    return positions


def _present(name: Any, cells: Any, rows: Rows) -> Array:
    values = as_array(cells)
    if (missing := blanks(values)).any():
        raise MonooptError(
            f"Column {name!r} has no value for {rows.name(int(missing.argmax()))}. "
            "Fill it in, or drop the row."
        )
    return values


def _criterion(name: Any, cells: Any, decreasing: bool, rows: Rows) -> Column:
    if getattr(cells.dtype, "ordered", False) and not cells.hasnans:
        return Column(name, cells.cat.codes.to_numpy(), decreasing, cells.cat.categories)
    values = _present(name, cells, rows)
    if values.dtype.kind in "biufmM" and values.dtype.itemsize <= 8:
        return Column(name, values, decreasing)
    kind = next((each for each in (date, time, timedelta) if isinstance(values[0], each)), None)
    for row, value in enumerate(values):
        if not (isinstance(value, kind) if kind else is_number(value)):
            raise MonooptError(
                f"Column {name!r} holds {plain(value)!r} ({rows.name(row)}), which has no order of its own. "
                "Use numbers or an ordered Categorical, or make the column a segment."
            )
    try:
        levels, positions = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise MonooptError(f"The values of column {name!r} cannot be ordered: {error}.") from None
    return Column(name, positions, decreasing, levels)


def _segment(name: Any, cells: Any, rows: Rows) -> Column:
    codes: dict[Any, int] = {}
    values = [codes.setdefault(value, len(codes)) for value in _present(name, cells, rows).tolist()]
    return Column(name, np.array(values, dtype=np.int32), levels=list(codes))
