"""CSV and TSV. New columns are appended to the lines as they stand, so all else keeps its bytes."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.progress import checkpoint
from monoopt.storage.text import Decoded
from monoopt.tables.formats.dialect import Dialect, find_dialect
from monoopt.tables.grid import Grid, Layout, check_shape, find_table
from monoopt.tables.options import Reading
from monoopt.tables.table import TEXT, Cells, Table, as_cells, is_blank, join, matches, to_cells

_BATCH = 50_000
_END = "\ufffe"  # a line that no file holds: if it lands inside a cell, a quote was left open
_ROW_NAMES = "row names"


def read_delimited(path: Path, decoded: Decoded, reading: Reading) -> Table:
    lines = _split_lines(decoded.text, path)
    dialect = find_dialect(lines, reading, path)
    if reading.quote != "none" and (dialect.quote in decoded.text or dialect.escape):
        cells, lengths, last_lines = _parse_quoted(lines, dialect, path)
        if reading.quote is None:
            _refuse_joined_rows(lines, lengths, last_lines, dialect, path)
    else:
        records = pc.split_pattern(pc.utf8_rtrim(lines, "\r\n"), dialect.delimiter)
        cells, lengths, last_lines = records.values, np.diff(records.offsets), np.arange(1, len(lines) + 1)
    if has_row_names := reading.header is not False and _has_row_names(cells, lengths, lines, dialect):
        cells, lengths = (
            pa.concat_arrays([as_cells([_ROW_NAMES]), cells]),
            np.append(lengths[0] + 1, lengths[1:]),
        )
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    grid = Grid(path, cells, starts, np.concatenate([[0], last_lines[:-1]]) + 1, "line")
    layout = find_table(grid, reading)
    original = _Original(lines, last_lines, lengths, layout, dialect, decoded.encoding, decoded.mark)
    return Table(
        path,
        layout.columns,
        layout.header_line,
        decimal="." if dialect.delimiter in ", " else None,
        notes=layout.notes
        + ("the first cell of each row, which has no heading, is its name",) * has_row_names,
        roles={"id": _ROW_NAMES} if has_row_names else {},
        delimiter=";" if dialect.delimiter == ";" else ",",
        extend=original.extend,
        suffixes=(".csv", ".txt", ".data", ".dat", *([".tsv", ".tab"] if dialect.delimiter == "\t" else [])),
    )


def _split_lines(text: str, path: Path) -> Cells:
    """The lines with their ends, which may be of any kind, as views into one buffer."""
    data = text.encode("utf-8", "replace")
    check_shape(path, max(data.count(b"\n"), data.count(b"\r")))
    octets = np.frombuffer(data, np.uint8)
    is_end = octets == ord("\n")
    if b"\r" in data:
        is_end[:-1] |= (octets[:-1] == ord("\r")) & ~is_end[1:]
    is_end[-1:] = True
    offsets = np.concatenate([[0], np.flatnonzero(is_end) + 1]).astype(np.int64)
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _parse_quoted(lines: Cells, dialect: Dialect, path: Path) -> tuple[Cells, Ints, Ints]:
    """All cells in a row, the length of each record, and the line on which each ends."""

    def texts() -> Iterator[str]:
        for start in range(0, len(lines), _BATCH):
            checkpoint("reading", start, len(lines))
            yield from lines[start : start + _BATCH].to_pylist()
        yield _END

    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        texts(),
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=dialect.padded,
    )
    numbered = ((record, reader.line_num) for record in reader)
    chunks, lengths, last_lines = [], [], []
    while batch := list(islice(numbered, _BATCH)):
        chunks.append(as_cells(list(chain.from_iterable(record for record, _ in batch))))
        lengths.append(np.array([len(record) for record, _ in batch]))
        last_lines.append(np.array([line for _, line in batch]))
    cells, ends = pa.concat_arrays(chunks), np.concatenate(last_lines)[:-1]
    if cells[-1].as_py() != _END or lengths[-1][-1] != 1:
        raise MonooptError(
            f"Line {ends[-1] + 1 if len(ends) else 1} of {path.name} opens a quote that is never closed. "
            "Close it, or double it inside a quoted cell. If quotes are plain text here, say --quote none."
        )
    return cells[:-1], np.concatenate(lengths)[:-1], ends


def _refuse_joined_rows(lines: Cells, lengths: Ints, last_lines: Ints, dialect: Dialect, path: Path) -> None:
    """A stray quote, as in 12", swallows the rows up to the next one."""
    first_lines = np.append(0, last_lines[:-1]) + 1
    if not len(long := np.flatnonzero(last_lines > first_lines)):
        return
    usual = np.bincount(lengths, lengths).argmax()
    widths = pc.count_substring(lines, dialect.delimiter).to_numpy() + 1
    partial = np.append(0, np.cumsum((widths != usual) & ~is_blank(lines)))
    for record in long[partial[last_lines[long]] == partial[first_lines[long] - 1]][:1]:
        kind = "double" if dialect.quote == '"' else "single"
        raise MonooptError(
            f"Line {first_lines[record]} of {path.name} opens a quote that closes on line "
            f"{last_lines[record]}, yet each of these lines looks like a whole row. If they are rows, say "
            f"--quote none. If the quotes enclose one cell, say --quote {kind}."
        )


def _has_row_names(cells: Cells, lengths: Ints, lines: Cells, dialect: Dialect) -> bool:
    """As R writes them: every row begins with a name of its own, for which the header has no cell."""
    rows = np.flatnonzero(lengths > 1)[1:]
    if lengths[0] < 2 or not len(rows) or (lengths[rows] != lengths[0] + 1).any():
        return False
    ends = np.cumsum(lengths)
    names = cells.take(ends[rows - 1])
    if len(names.unique()) < len(rows) or is_blank(cells.take(ends[rows] - 1)).all():
        return False
    if rows[0] != 1 or not matches(cells[ends[0] : ends[1]], r"^-?[\d.]").any():
        return False  # a title above a header
    if lines[1].as_py().startswith(dialect.quote) or not matches(names, r"^\s*-?[\d.,]+\s*$").any():
        return True
    # Bare numbers may be data, before a column without a name or a decimal comma without quotes.
    is_split = dialect.delimiter == "," and matches(lines[1:100], r"^\d+,\d+,|^\s*$").all()
    return not is_split and names.equals(to_cells(pa.array(np.arange(1, len(rows) + 1))))


@dataclass(frozen=True)
class _Original:
    lines: Cells
    last_lines: Ints
    lengths: Ints
    layout: Layout
    dialect: Dialect
    encoding: str
    mark: str

    def extend(self, target: Path, added: Mapping[str, Any]) -> None:
        records, delimiter = self.layout.body, self.dialect.delimiter
        columns = [to_cells(values) for values in added.values()]
        if self.layout.header is not None:
            records = np.concatenate([[self.layout.header], records])
            columns = [pa.concat_arrays([as_cells([n]), c]) for n, c in zip(added, columns, strict=True)]
        gaps = pc.binary_repeat(
            pa.scalar(delimiter, TEXT), pa.array(self.lengths[records].max() + 1 - self.lengths[records])
        )
        tails = join(gaps, join(*map(self.dialect.format, columns), separator=delimiter))
        tail_of_line = np.full(len(self.lines), -1)
        tail_of_line[self.last_lines[records] - 1] = np.arange(len(records))
        tails = tails.take(pa.array(tail_of_line, mask=tail_of_line < 0)).fill_null("")
        with target.open("w", encoding=self.encoding, newline="") as file:
            file.write(self.mark)
            for start in range(0, len(tails), _BATCH):
                lines = self.lines[start : start + _BATCH]
                ends = pc.replace_substring_regex(pc.utf8_slice_codeunits(lines, -2), "[^\r\n]", "")
                text = concatenated(join(pc.utf8_rtrim(lines, "\r\n"), tails[start : start + _BATCH], ends))
                try:
                    file.write(text)
                except UnicodeEncodeError as error:
                    raise MonooptError(
                        f"{quote(text[error.start : error.end])} cannot be written in the table's encoding, "
                        f"{self.encoding}. Write to .xlsx, or save the table as UTF-8."
                    ) from error


def concatenated(cells: Cells) -> str:
    whole = pa.LargeListArray.from_arrays([0, len(cells)], cells)
    return pc.binary_join(whole, pa.scalar("", TEXT))[0].as_py()


def write_delimited(target: Path, columns: list[tuple[str, Any]], delimiter: str) -> None:
    dialect = Dialect(delimiter)
    cells = [pa.concat_arrays([as_cells([name]), to_cells(values)]) for name, values in columns]
    lines = join(join(*map(dialect.format, cells), separator=delimiter), "\n")
    target.write_text(concatenated(lines), encoding="utf-8", newline="")
