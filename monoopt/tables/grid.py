"""Find the table in a grid of cells: below any title, without the empty rows and columns."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_ROWS
from monoopt.messages import listing, plural, quote
from monoopt.tables.options import Reading
from monoopt.tables.table import Cells, Column, NoRowsError, is_blank

MAX_COLUMNS = 16_384

_TOP = 200  # a title and its notes end well within this many rows
_NUMBER = re.compile(r"[-+$€£]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?%?|\d{4}-\d\d-\d\d.*")


@dataclass(frozen=True)
class Grid:
    """Record r holds ``cells[starts[r] : starts[r + 1]]`` and begins on ``lines[r]``."""

    path: Path
    cells: Cells
    starts: Ints
    lines: Ints
    noun: str
    stored_as_number: Bools | None = None

    def record(self, position: int) -> list[str]:
        start, stop = self.starts[position : position + 2]
        return [" ".join(cell.split()) for cell in self.cells[start:stop].to_pylist()]


@dataclass(frozen=True)
class Layout:
    header: int | None  # positions among the grid's records
    body: Ints
    columns: tuple[Column, ...]
    header_line: int | None
    notes: tuple[str, ...]
    positions: tuple[int, ...]  # of the columns in the grid


def check_shape(path: Path, rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS + _TOP:
        raise LimitError(f"{path.name} has {rows:,} rows; the limit is {MAX_ROWS:,}. Split it by segment.")
    if columns > MAX_COLUMNS:
        raise LimitError(
            f"{path.name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Drop the unused ones."
        )


def find_table(grid: Grid, reading: Reading) -> Layout:
    lengths = np.diff(grid.starts)
    check_shape(grid.path, len(lengths), int(lengths.max(initial=0)))
    filled = ~is_blank(grid.cells)
    running = np.concatenate([[0], np.cumsum(filled, dtype=np.int64)])
    counts = np.diff(running[grid.starts])
    records = np.flatnonzero(counts)
    if not len(records):
        raise MonooptError(f"{grid.path.name} is empty. Save or export it again.")
    first = _first_record(grid, records[:_TOP], counts, reading)
    header = None if reading.header is False else first
    body = records[records >= first + (header is not None)]
    described = 0 if header is None else _count_descriptions(grid, body)
    body = body[described:]
    below = _count_footnotes(grid, body, counts) if counts[first] > 1 else 0
    body = body[: len(body) - below]
    if not len(body):
        raise NoRowsError(f"{grid.path.name} has column names but no rows below them. Export it again.")
    if reading.header is None and reading.header_line is None:
        _refuse_data_as_header(grid, first, body[:_TOP])
    _refuse_ragged(grid, first, body, running)
    notes = []
    if above := int((records < first).sum()):
        notes.append(
            f"{plural(above, grid.noun)} above {grid.noun} {grid.lines[first]} left aside as a title"
        )
    if described:
        notes.append(f"{plural(described, grid.noun)} below the header left aside as descriptions")
    if below:
        notes.append(
            f"{plural(below, grid.noun)} below {grid.noun} {grid.lines[body[-1]]} left aside as notes"
        )
    header_line = None if header is None else int(grid.lines[header])
    columns = _columns(grid, first, header, body, filled)
    return Layout(header, body, tuple(columns.values()), header_line, tuple(notes), tuple(columns))


def _numbers(record: list[str]) -> list[bool]:
    return [bool(_NUMBER.fullmatch(cell)) for cell in record]


def _first_record(grid: Grid, top: Ints, counts: Ints, reading: Reading) -> int:
    if reading.header_line is not None:
        if not len(found := np.flatnonzero((grid.lines == reading.header_line) & (counts > 0))):
            raise MonooptError(
                f"{grid.noun.capitalize()} {reading.header_line} of {grid.path.name} holds no column names. "
                "Check --header-line."
            )
        return int(found[0])
    # Comments come before the names, but a header can begin with "#" too.
    plain = next((at for at, record in enumerate(top) if not grid.record(record)[0].startswith("#")), 0)
    if not any(_numbers(grid.record(top[plain]))):
        top = top[plain:]
    # Titles and notes are narrower than the table.
    tally = Counter(counts[top].tolist())
    usual = max(tally, key=lambda count: (tally[count] * count, count))
    first = int(top[np.argmax(counts[top] >= usual)])
    if reading.header is False:
        return _first_of_block(first, counts, usual)
    # ... unless the table is narrow too. Then an empty row sets them apart.
    for record in top[top > first][:12].tolist():
        after_gap = counts[record - 1] == 0 and counts[record] >= usual and record + 1 < len(counts)
        if after_gap and not any(_numbers(grid.record(record))) and any(_numbers(grid.record(record + 1))):
            return record if not any(all(_numbers(grid.record(r))) for r in top[top < record]) else first
    # A header can lack a few names, as above a column of row numbers.
    return _first_of_block(first, counts, usual) if any(_numbers(grid.record(first))) else first


def _first_of_block(record: int, counts: Ints, usual: int) -> int:
    while record > 0 and counts[record - 1] > max(1, usual / 2):
        record -= 1
    return record


def _count_descriptions(grid: Grid, body: Ints) -> int:
    """Survey tools follow the names with the questions' wording, and then with an id in JSON for each."""
    records = [grid.record(record) for record in body[:3]]
    are_ids = [all(cell.startswith('{"') for cell in record if cell) for record in records]
    return are_ids.index(True) + 1 if sum(are_ids[:2]) == sum(are_ids) == 1 else 0


def _count_footnotes(grid: Grid, body: Ints, counts: Ints) -> int:
    """Lone cells of text that an empty row sets apart from the table's end."""
    found = 0
    for count, record in enumerate(body[:0:-1][:_TOP].tolist(), 1):
        if counts[record] > 1 or any(_numbers(grid.record(record))):
            break
        if counts[record - 1] == 0:
            found = count
    return found


def _refuse_data_as_header(grid: Grid, header: int, sample: Ints) -> None:
    names = grid.record(header)
    below = [grid.record(record) for record in sample]
    numeric = recurring = 0
    for position, (name, is_number) in enumerate(zip(names, _numbers(names), strict=True)):
        cells = [record[position] for record in below if position < len(record)]
        if 2 * sum(_numbers(cells)) > len(cells):
            if not is_number and name not in ("", "?", "NA", *cells):
                return
            numeric += is_number
        recurring += bool(name) and name in cells
    if numeric or 2 * recurring > len(names):
        raise MonooptError(
            f"{grid.noun.capitalize()} {grid.lines[header]} of {grid.path.name} looks like data, not a "
            f"header of column names: {listing(map(quote, names), most=6)}. If the table has no header, say "
            "--no-header (header = false in a model file), and its columns are named 1, 2, ... If these are "
            "the names, say --header (header = true)."
        )


def _refuse_ragged(grid: Grid, first: int, body: Ints, running: Ints) -> None:
    """Rows may differ in length only by empty cells past the last column."""
    record = grid.record(first)
    named = max(position + 1 for position, cell in enumerate(record) if cell)
    starts, stops = grid.starts[body], grid.starts[body + 1]
    spills = running[stops] > running[np.minimum(starts + len(record), stops)]
    if len(ragged := np.flatnonzero(spills | (stops - starts < named))):
        row = body[ragged[0]]
        cells = grid.record(row)
        advice = (
            "Put quotes around a cell that holds the separator, or name the extra column"
            if spills[ragged[0]]
            else f"It ends before column {quote(record[len(cells)] or len(cells) + 1)}: complete or delete it"
        )
        raise MonooptError(
            f"Line {grid.lines[row]} of {grid.path.name} has {plural(len(cells), 'cell')} "
            f"({listing(map(quote, cells), most=4)}), but line {grid.lines[first]} has {len(record)}. "
            f"{advice}. If the table was misread, set --delimiter or --header-line."
        )


def _columns(grid: Grid, first: int, header: int | None, body: Ints, filled: Bools) -> dict[int, Column]:
    starts, stops, lines = grid.starts[body], grid.starts[body + 1], grid.lines[body]
    columns = {}
    for position, name in enumerate(grid.record(first)):
        present = starts + position < stops
        where = np.where(present, starts + position, 0)
        name = "" if header is None else name
        if not name and not (filled[where] & present).any():
            continue
        cells = grid.cells.take(where if present.all() else np.ma.array(where, mask=~present)).fill_null("")
        stored = None if grid.stored_as_number is None else grid.stored_as_number[where]
        fallback = str(position + 1) if header is None else f"column {position + 1}"
        columns[position] = Column(name or fallback, cells, lines, grid.noun, stored)
    return columns
