"""Users' tables as checked columns of comparable values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import fold
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import (
    as_array,
    blanks,
    foreign,
    frozen,
    is_a,
    is_number,
    listed,
    ordered_levels,
    plain,
)

if TYPE_CHECKING:
    from monoopt.tables.table import Column as FileColumn

MISSING = ("as-lowest-label", "as-highest-label", "apart")


@dataclass(frozen=True, eq=False)
class Column:
    name: Any
    values: Array  # numbers or times; with ``levels``, positions among them. A blank holds a filler
    decreasing: bool = False
    levels: Sequence[Any] | Array | None = None
    missing: str | None = None  # how a blank compares: one of MISSING, or None if blanks are refused
    blank: Bools | None = None  # None if no cell is
    cells: "FileColumn | None" = None  # as they stand in the file, if there is one

    @property
    def title(self) -> str:
        """An array's columns have only positions, which would read as values."""
        return f"column {self.name}" if isinstance(self.name, int) else str(self.name)

    @property
    def named_levels(self) -> list[Any]:
        """The levels that were declared. An array of levels holds values that order themselves."""
        return [] if self.levels is None or isinstance(self.levels, np.ndarray) else list(self.levels)

    def value(self, row: int) -> Any:
        """As the caller gave it, or None for a blank."""
        if self.blank is not None and self.blank[row]:
            return None
        return plain(self.values[row] if self.levels is None else self.levels[self.values[row]])

    def identities(self, rows: Ints) -> Array:
        """Values that are equal just where the rows count as equal."""
        return (
            self.values[rows]
            if self.blank is None
            else np.where(self.blank[rows], np.array(None), self.values[rows])
        )

    def shown(self, row: int) -> str:
        return self.all_shown(np.array([row]))[0]

    def all_shown(self, rows: Ints) -> list[str]:
        """As the file's cells show them. A cell that counts as something else says what, in brackets."""
        typed = self.cells.all_shown(rows) if self.cells else None
        if typed is not None and self.levels is None and self.blank is None:
            return typed
        texts = []
        for at, value in enumerate(map(self.value, rows.tolist())):
            text = "blank" if value is None else str(value)
            text = text.removesuffix(".0") if isinstance(value, float) else text
            if typed and (cell := typed[at]):
                is_plain = (self.levels is None and value is not None) or fold(cell) == fold(text)
                text = cell if is_plain else f"{cell} [{text}]"
            texts.append(text)
        return texts

    def take(self, rows: Ints) -> "Column":
        blank = None if self.blank is None else self.blank[rows]
        return replace(self, values=self.values[rows], blank=blank, cells=None)


def read_columns(
    X: Any, decreasing: Any, segments: Any, ids: Any, missing: Any = None
) -> tuple[list[Column], list[Column]]:
    """The criteria and the segment columns. They hold copies, which the caller cannot change later."""
    names, cells = split_columns(X)
    rows = Rows(X, len(cells[0]), ids=ids)
    falling, parting = _falling(decreasing, names), positions_named(segments, names, "segments")
    if both := falling & parting:
        raise MonooptError(
            f"{names[min(both)]!r} is a segment, which has no direction. Drop it from decreasing."
        )
    if len(parting) == len(names):
        raise MonooptError("Every column is a segment. Keep at least one as a criterion.")
    treatments = _treatments(missing, names, parting)
    criteria = [
        read_criterion(name, cells[at], at in falling, treatments.get(at), rows)
        for at, name in enumerate(names)
        if at not in parting
    ]
    return criteria, [_segment(names[at], cells[at], rows) for at in sorted(parting)]


def _treatments(missing: Any, names: list[Any], segments: set[int]) -> dict[int, str]:
    """How the blanks of each criterion compare, by the criterion's position."""
    if isinstance(missing, Mapping):
        chosen = {positions_named([name], names, "missing").pop(): each for name, each in missing.items()}
        if both := segments & chosen.keys():
            raise MonooptError(
                f"{names[min(both)]!r} is a segment. Give its blanks a name, and drop it from missing."
            )
    else:
        chosen = dict.fromkeys(range(len(names)), missing)
    for each in chosen.values():
        if each not in (*MISSING, "refuse", None):
            raise MonooptError(
                f"missing must be {', '.join(map(repr, MISSING))}, or a mapping from criterion to one of "
                f"them; not {each!r}."
            )
    return {at: each for at, each in chosen.items() if each in MISSING}


def split_columns(X: Any) -> tuple[list[Any], list[Any]]:
    other = foreign(X)
    is_frame = other is not None or is_a(X, "pandas", "DataFrame", "Series")
    table: Any = other if other is not None else X if is_frame else as_array(X)
    if len(table.shape) == 1 and is_frame:
        table = table.to_frame()
    elif len(table.shape) == 1:
        if table.dtype == object and any(np.ndim(cell) for cell in table):
            raise MonooptError("The rows of X differ in length. Give every row one value for each criterion.")
        table = table[:, None]
    if len(table.shape) != 2:
        raise MonooptError(
            "X must be a table with a row for each case and a column for each criterion, or a "
            f"networkx.DiGraph; it is a {type(X).__name__} with {table.ndim} dimensions."
        )
    n_rows, n_columns = table.shape
    if not n_rows or not n_columns:
        raise MonooptError(f"X has no {'criteria' if n_rows else 'rows'}. Give at least one.")
    check_size(n_rows, n_columns)
    if other is not None:
        return table.columns, [table[name].to_native() for name in table.columns]
    if is_frame:
        return list(table.columns), [table.iloc[:, at] for at in range(n_columns)]
    return list(range(n_columns)), list(table.T)


def _falling(decreasing: Any, names: list[Any]) -> set[int]:
    """Other libraries take a sign for each column, which must not be read as a list of columns."""
    if isinstance(decreasing, Mapping):
        are_signs = not all(plain(each) is True or each in (-1, "down") for each in decreasing.values())
    else:
        decreasing = [plain(each) for each in listed(decreasing)]
        fits = len(decreasing) == len(names) > 1 and all(type(each) is int for each in decreasing)
        are_signs = fits and {*decreasing} <= {-1, 0, 1} and sorted(decreasing) != [0, 1]
    if are_signs:
        raise MonooptError(
            f"decreasing is {decreasing!r}, which looks like a direction for each column. List only the "
            f"columns with which the label falls, as in decreasing=[{names[-1]!r}]."
        )
    return positions_named(decreasing, names, "decreasing")


def positions_named(chosen: Any, names: list[Any], option: str) -> set[int]:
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


def _refuse_blanks(name: Any, blank: Bools, rows: Rows, way_out: str = "") -> None:
    if blank.any():
        raise MonooptError(
            f"Column {name!r} has no value for {rows.name(int(blank.argmax()))}. "
            f"Fill it in, or drop the row.{way_out}"
        )


def read_criterion(name: Any, cells: Any, decreasing: bool, missing: str | None, rows: Rows) -> Column:
    is_ordered = (ordered := ordered_levels(cells)) is not None
    if is_ordered and is_a(getattr(cells, "dtype", None), "pandas", "CategoricalDtype"):
        values = cells.cat.codes.to_numpy()
    else:
        values = Scale(ordered).ranks(cells) if is_ordered else as_array(cells)
    blank = values < 0 if is_ordered else blanks(values)
    if missing is None:
        _refuse_blanks(name, blank, rows, f" Or say how a blank compares, with missing={MISSING[0]!r}.")
    values = np.array(values, dtype=values.dtype.newbyteorder("="))
    if has_blanks := blank.any():
        values[blank] = 0 if blank.all() else values[blank.argmin()]
    values, levels = (values, ordered) if is_ordered else _comparable(name, values, rows)
    return Column(name, frozen(values), decreasing, levels, missing, frozen(blank) if has_blanks else None)


def _comparable(name: Any, values: Array, rows: Rows) -> tuple[Array, Array | None]:
    """The values themselves if NumPy compares them exactly; else their positions, and the distinct ones."""
    if values.dtype.kind in "biufmM" and values.dtype.itemsize <= 8:
        return values, None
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
    return positions, levels


def _segment(name: Any, cells: Any, rows: Rows) -> Column:
    _refuse_blanks(name, blanks(values := as_array(cells)), rows)
    codes: dict[Any, int] = {}
    numbers = [codes.setdefault(value, len(codes)) for value in values.tolist()]
    return Column(name, frozen(np.array(numbers, dtype=np.int32)), levels=list(codes))
