"""CSV and TSV. New columns are appended to the lines as they stand, so all else keeps its bytes."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.progress import checkpoint
from monoopt.storage.text import Decoded
from monoopt.tables.grid import Grid, Layout, check_shape, find_table
from monoopt.tables.options import Reading
from monoopt.tables.table import TEXT, Cells, Table, as_cells, join, to_cells

_BATCH = 50_000
_END = "\ufffe"  # a line that no file holds: if it lands inside a cell, a quote was left open
_BLANK_SEPARATED = re.compile(r"\s*([-+.\d?]+ +){2}[-+.\d?]+(\s|$)")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str | None = None
    padded: bool = False  # a blank follows each delimiter, also before a quote

    def format(self, cells: Cells) -> Cells:
        special = re.escape(self.delimiter + self.quote) + r"\r\n"
        needs_quotes = pc.match_substring_regex(cells, f"[{special}]")
        if not pc.any(needs_quotes).as_py():
            return cells
        escaped = pc.replace_substring(cells, self.quote, (self.escape or self.quote) + self.quote)
        return pc.if_else(needs_quotes, join(self.quote, escaped, self.quote), cells)


def read_delimited(path: Path, decoded: Decoded, reading: Reading) -> Table:
    lines = _split_lines(decoded.text, path)
    dialect = _find_dialect(lines, reading.delimiter, path)
    if dialect.quote in decoded.text or dialect.escape:
        cells, lengths, last_lines = _parse_quoted(lines, dialect, path)
    else:
        records = pc.split_pattern(pc.utf8_rtrim(lines, "\r\n"), dialect.delimiter)
        cells, lengths, last_lines = records.values, np.diff(records.offsets), np.arange(1, len(lines) + 1)
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    grid = Grid(path, cells, starts, np.concatenate([[0], last_lines[:-1]]) + 1, "line")
    layout = find_table(grid, reading)
    original = _Original(lines, last_lines, lengths, layout, dialect, decoded.encoding, decoded.mark)
    return Table(
        path,
        layout.columns,
        layout.header_line,
        decimal="." if dialect.delimiter == "," else None,
        notes=layout.notes,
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


def _find_dialect(lines: Cells, delimiter: str | None, path: Path) -> Dialect:
    top = [line.rstrip("\r\n") for line in lines[:60].to_pylist() if line.strip()]
    if not top:
        raise MonooptError(f"{path.name} is empty. Save or export it again.")
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise MonooptError(f"The delimiter must be one character, or 'tab'; got {quote(delimiter)}.")
    if announced := re.fullmatch(r"sep=(.)", top[0]):
        delimiter = delimiter or announced[1]
    if delimiter is None and 2 * sum(bool(_BLANK_SEPARATED.match(line)) for line in top) > len(top):
        raise MonooptError(
            f"{path.name} is blank-separated, which monoopt does not read. Save it as CSV or TSV."
        )
    sample = "\n".join(top)[:20_000].replace("\0", "")
    found = Detector().detect(sample, delimiters=[delimiter] if delimiter else list(",;\t|"))
    delimiter = delimiter or (found and found.delimiter) or ","
    mark = "'" if found and found.quotechar == "'" else '"'
    escape = "\\" if found and found.escapechar == "\\" and f"\\{mark}" in sample else None
    spaced = sample.count(delimiter + " ")
    return Dialect(delimiter, mark, escape, f"{delimiter} {mark}" in sample or spaced > len(top))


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
            "Close it, or double it inside a quoted cell."
        )
    return cells[:-1], np.concatenate(lengths)[:-1], ends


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
