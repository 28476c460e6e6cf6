"""A table as the user saved it: every cell is text, and every row knows where it stood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import MonooptError
from monoopt.messages import INVISIBLE, fold, listing, quote, suggestion
from monoopt.tables.options import Reading

Cells = Any  # a pyarrow array of TEXT without nulls; pyarrow ships no types
TEXT = pa.large_string()


class NoRowsError(MonooptError):
    """The file is a table, but has no rows. ``names`` are given where the format keeps them apart."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


class SheetColumn(Protocol):
    """What a workbook knows of a column beside its values. It is looked up only on demand."""

    def displayed(self, line: int, text: str) -> str: ...

    def uncomputed(self) -> Mapping[int, str]:
        """By line, the formulas that were never calculated."""


@dataclass(frozen=True)
class Column:
    name: str
    cells: Cells
    lines: Ints
    noun: str = "line"
    stored_as_number: Bools | None = None  # such cells have a decimal point, whatever the user's locale
    levels: tuple[str, ...] | None = None  # as the file itself lists them
    levels_are_ordered: bool = False  # the file says that there is an order, though it may not list it
    decimal: str | None = None  # the table's decimal mark, if it is known
    date_format: str | None = None  # for strptime, if the file states one
    time_unit: str | None = None  # of a duration, which the cells count: s, ms, us or ns
    sheet: SheetColumn | None = None
    missing_codes: tuple[str, ...] = ()  # further spellings of a blank, as the user declares them
    aliases: Mapping[str, str] = field(default_factory=dict)  # further spellings of levels, likewise

    def take(self, rows: Ints) -> "Column":
        """The cells at these ascending positions."""
        if len(rows) == len(self.lines):
            return self
        stored = None if self.stored_as_number is None else self.stored_as_number[rows]
        return replace(self, cells=self.cells.take(rows), lines=self.lines[rows], stored_as_number=stored)

    def text(self, row: int) -> str:
        return self.cells[int(row)].as_py().strip()

    def shown(self, row: int) -> str:
        """The cell as a spreadsheet displays it, such as 15% for a stored 0.15."""
        if self.sheet is None or self.stored_as_number is None or not self.stored_as_number[row]:
            return self.text(row)
        return self.sheet.displayed(int(self.lines[row]), self.text(row))

    def all_shown(self, rows: Ints) -> list[str]:
        return list(map(self.shown, rows)) if self.sheet else trimmed(self.cells.take(rows)).to_pylist()

    def place(self, row: int) -> str:
        return f"{self.noun.capitalize()} {self.lines[row]}, column {quote(self.name)}"

    @cached_property
    def plain_numbers(self) -> Array | None:
        """The values, if every cell is a number as programs write them. This is the fast path."""
        for kind in (pa.int64(), pa.float64()):
            try:
                self.cells[:100].cast(kind)  # a cast that fails is slow, so fail early
                return self.cells.cast(kind).to_numpy()
            except pa.ArrowInvalid:
                continue
        return None

    @cached_property
    def distinct(self) -> tuple[list[str], Ints]:
        """The different cells in order of appearance, and each row's position among them."""
        encoded = self.cells.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[Column, ...]
    header_line: int | None = None
    decimal: str | None = "."  # the likely decimal mark; None where the format leaves it open
    notes: tuple[str, ...] = ()  # what the reader decided, for the summary
    # Writes a copy of the file with more columns (one pyarrow array each), to a path with one of `suffixes`.
    extend: Callable[[Path, Mapping[str, Any]], None] | None = None
    suffixes: tuple[str, ...] = ()
    delimiter: str = ","  # for the CSV lists that we write beside it
    assumed_encoding: str | None = None  # for text that is not Unicode
    roles: Mapping[str, str] = field(default_factory=dict)  # the "id" or "weight" column that the file marks
    reading: Reading = field(default_factory=Reading.model_construct)  # as the user stated it
    totals: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # rows that are no cases
    sheet: str | None = None
    sheets: tuple[str, ...] = ()  # all those of the workbook

    @property
    def decimal_mark(self) -> str:
        """For the numbers that we write in text. Semicolons go with decimal commas."""
        return self.decimal or ("," if self.delimiter == ";" else ".")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def lines(self) -> Ints:
        return self.columns[0].lines

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def with_columns(self, changed: Callable[[Column], Column]) -> "Table":
        return replace(self, columns=tuple(map(changed, self.columns)))

    def matching(self, name: str) -> list[Column]:
        """The columns of this name. Equal copies, as a join of two tables leaves them, count as one."""
        exact = [column for column in self.columns if column.name == name]
        found = exact or [column for column in self.columns if fold(column.name) == fold(name)]
        return found[:1] if all(each.cells.equals(found[0].cells) for each in found[1:]) else found

    def column(self, name: str, role: str = "") -> Column:
        found = self.matching(name)
        if len(found) > 1:
            raise MonooptError(
                f"{self.path.name} has {len(found)} columns named {quote(name)}. Give each its own name, or "
                "name the line that holds the column names with --header-line."
            )
        if not found:
            purpose = f" for {role}" if role else ""
            source = f" (from {self.columns[0].noun} {self.header_line})" if self.header_line else ""
            raise MonooptError(
                f"{self.path.name} has no column {quote(name)}{purpose}."
                f"{suggestion(name, self.names)} Its columns{source} are "
                f"{listing(map(quote, self.names), most=30)}."
            )
        return found[0]


def as_cells(texts: Sequence[str]) -> Cells:
    return pa.array(texts, TEXT)


def to_cells(values: Any) -> Cells:
    """Any pyarrow array as text, blank for a null."""
    try:
        cells = values.cast(TEXT).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and bytes
        return as_cells(["" if value is None else str(value) for value in values.to_pylist()])
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def text_of(cells: Cells) -> Any:
    """All cells one after another, as a pyarrow buffer of UTF-8. Nothing is copied."""
    _, offsets, text = cells.buffers()
    start, stop = (
        np.frombuffer(offsets, np.int64)[[cells.offset, cells.offset + len(cells)]] if len(cells) else (0, 0)
    )
    return text[start:stop] if stop > start else pa.py_buffer(b"")


def holds_any(cells: Cells, characters: str) -> bool:
    """Many times as fast as a pattern, which can then often be spared."""
    text = text_of(cells).to_pybytes()
    return any(each.encode() in text for each in characters)


def mask(flags: Any) -> Bools:
    return np.array(flags.to_numpy(zero_copy_only=False), dtype=bool)


def matches(cells: Cells, pattern: str) -> Bools:
    return mask(pc.match_substring_regex(cells, pattern))


def trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(pc.utf8_trim_whitespace(cells), INVISIBLE + " ")


def is_blank(cells: Cells) -> Bools:
    return mask(pc.or_(pc.utf8_is_space(cells), pc.equal(pc.binary_length(cells), 0)))


def join(*parts: Any, separator: str = "") -> Cells:
    """Concatenate arrays of cells, and plain strings, row by row."""
    typed = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*typed)
