"""CSV and TSV. New columns are appended to the lines as they stand, so all else keeps its bytes."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.progress import checkpoint
from monoopt.storage.text import Decoded
from monoopt.tables.grid import Grid, Layout, check_shape, find_table
from monoopt.tables.options import Reading
from monoopt.tables.table import (
    TEXT,
    Cells,
    Table,
    as_cells,
    holds_any,
    is_blank,
    join,
    matches,
    text_of,
    to_cells,
)

_BATCH = 10_000
_BLOCK = 1 << 18  # bytes; work on more at once leaves the processor's cache
_MANY_CELLS = 10_000
_TOP = 2_000  # lines that show how a long file is laid out
_END = "\ufffe"  # a line that no file holds: if it lands inside a cell, a quote was left open
_ROW_NAMES = "row names"
_BLANK_SEPARATED = re.compile(r"\s*([-+.\d?]+ +){2}[-+.\d?]+(\s|$)")


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str | None
    escape: str | None
    padded: bool  # a blank stands between a delimiter and a quote

    def format(self, cells: Cells) -> Cells:
        mark = self.quote or '"'
        if not holds_any(cells, f"{self.delimiter}{mark}\r\n"):
            return cells
        needs_quotes = pc.match_substring_regex(cells, rf"[{re.escape(self.delimiter + mark)}\r\n]")
        escaped = pc.replace_substring(cells, mark, (self.escape or mark) + mark)
        return pc.if_else(needs_quotes, join(mark, escaped, mark), cells)


@dataclass(frozen=True)
class _Records:
    """For each record, its number of cells and the line on which it ends."""

    layout: Layout
    lengths: Ints
    last_lines: Ints
    has_row_names: bool


def read_delimited(path: Path, decoded: Decoded, reading: Reading) -> Table:
    lines = _split_lines(decoded.utf8, path)
    dialect = _find_dialect(lines, reading, path)
    records = _read_regular(lines, dialect, reading, path) or _read_any(lines, dialect, reading, path)
    notes, roles = records.layout.notes, {}
    if records.has_row_names:
        notes += ("the first cell of each row, which has no heading, is its name",)
        roles["id"] = _ROW_NAMES
    return Table(
        path,
        records.layout.columns,
        records.layout.header_line,
        decimal="." if dialect.delimiter in ", " else None,
        notes=notes,
        roles=roles,
        delimiter=";" if dialect.delimiter == ";" else ",",
        extend=_Original(lines, records, dialect, decoded.encoding, decoded.mark).extend,
        suffixes=(".csv", ".txt", ".data", ".dat", *([".tsv", ".tab"] if dialect.delimiter == "\t" else [])),
    )


def _find_dialect(lines: Cells, reading: Reading, path: Path) -> _Dialect:
    top = [line.rstrip("\r\n") for line in lines[:60].to_pylist() if line.strip()]
    if not top:
        raise MonooptError(f"{path.name} is empty. Save or export it again.")
    delimiter, sample = _stated_delimiter(top, reading, path), "\n".join(top)[:20_000].replace("\0", "")
    mark, escape = '"', None
    if re.search(r"[;\t|'\\]", sample):  # else there is no choice, and the import takes half a second
        from clevercsv import Detector

        if found := Detector().detect(sample, delimiters=[delimiter] if delimiter else list(",;\t|")):
            delimiter, escape = delimiter or found.delimiter, found.escapechar
            # An apostrophe in a name has no partner on its line, as a quote has.
            if found.quotechar == "'" and all(re.sub(r"\\'|\w'\w", "", x).count("'") % 2 == 0 for x in top):
                mark = "'"
    delimiter, mark = delimiter or ",", {"single": "'", "double": '"'}.get(reading.quote or "", mark)
    escape = escape if escape == "\\" and f"\\{mark}" in sample else None
    return _Dialect(
        delimiter, None if reading.quote == "none" else mark, escape, f"{delimiter} {mark}" in sample
    )


def _stated_delimiter(top: list[str], reading: Reading, path: Path) -> str | None:
    """By the user, by Excel's line sep=;, or by R, which separates by blanks below a shorter header."""
    if (delimiter := "\t" if reading.delimiter in ("tab", "\\t") else reading.delimiter) is not None:
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise MonooptError(f"The delimiter must be one character, or 'tab'; got {quote(delimiter)}.")
        return delimiter
    if announced := re.fullmatch(r"sep=(.)", top[0]):
        return announced[1]
    if not re.search(r"[,;\t|]", re.sub(r'"[^"]*"', "", top[0])):
        names, *widths = (len(next(csv.reader([line[:100_000]], delimiter=" "))) for line in top)
        if names > 1 and set(widths) == {names + 1}:
            return " "
    if 2 * sum(bool(_BLANK_SEPARATED.match(line)) for line in top) > len(top):
        raise MonooptError(
            f"{path.name} is blank-separated, which monoopt does not read. Save it as CSV or TSV."
        )
    return None


def _split_lines(data: bytes, path: Path) -> Cells:
    """The lines with their ends, which may be of any kind, as views into one buffer."""
    octets, has_returns, ends = np.frombuffer(data, np.uint8), b"\r" in data, [np.zeros(1, np.int64)]
    for start in range(0, len(data), _BLOCK):
        block = octets[start : start + _BLOCK + 1]
        is_end = block[:-1] == ord("\n")
        if has_returns:
            is_end |= (block[:-1] == ord("\r")) & (block[1:] != ord("\n"))
        ends.append(np.flatnonzero(is_end) + start + 1)
    offsets = np.concatenate([*ends, [len(data)]])
    check_shape(path, len(offsets) - 1)
    return _cut_at(offsets, pa.py_buffer(data))


def _cut_at(offsets: Ints, text: Any) -> Cells:
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets.astype(np.int64)), text])


def _read_regular(lines: Cells, dialect: _Dialect, reading: Reading, path: Path) -> _Records | None:
    """The quick way for a long file, if every line below its top is one full row."""
    if (
        len(lines) < 2 * _TOP
        or dialect.escape
        or dialect.padded
        or lines[-1].as_py().count(dialect.quote or '"') % 2
    ):
        return None
    with suppress(MonooptError, ValueError):
        top = _read_any(lines[:_TOP], dialect, reading, path)
        layout, width, n_rest = top.layout, int(top.lengths[-1]), len(lines) - _TOP
        if top.has_row_names or len(layout.columns) != width or layout.body[-1] != len(top.lengths) - 1:
            return None
        names = list(map(str, range(width)))
        rest = pyarrow.csv.read_csv(
            text_of(lines[_TOP:]),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, quote_char=dialect.quote or False),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT)),
        )
        empty = rest.filter(is_blank(rest[0]))
        if len(rest) != n_rest or np.all([is_blank(cells) for cells in empty.columns], axis=0).any():
            return None
        numbers = np.arange(_TOP + 1, len(lines) + 1)
        row_lines = np.append(layout.columns[0].lines, numbers)
        columns = tuple(
            replace(column, cells=pa.concat_arrays([column.cells, *cells.chunks]), lines=row_lines)
            for column, cells in zip(layout.columns, rest.columns, strict=True)
        )
        body = np.append(layout.body, np.arange(n_rest) + len(top.lengths))
        lengths, last_lines = (
            np.append(top.lengths, np.full(n_rest, width)),
            np.append(top.last_lines, numbers),
        )
        return _Records(replace(layout, body=body, columns=columns), lengths, last_lines, False)
    return None


def _read_any(lines: Cells, dialect: _Dialect, reading: Reading, path: Path) -> _Records:
    if dialect.quote and holds_any(lines, dialect.quote):
        cells, lengths, last_lines = _parse_quoted(lines, dialect, path)
        if reading.quote is None:
            _refuse_joined_rows(lines, lengths, last_lines, dialect, path)
    else:
        records = pc.split_pattern(pc.utf8_rtrim(lines, "\r\n"), dialect.delimiter)
        cells, lengths, last_lines = records.values, np.diff(records.offsets), np.arange(1, len(lines) + 1)
    if has_row_names := reading.header is not False and _has_row_names(cells, lengths, lines, dialect):
        cells = pa.concat_arrays([as_cells([_ROW_NAMES]), cells])
        lengths = np.append(lengths[0] + 1, lengths[1:])
    starts = np.append(0, np.cumsum(lengths, dtype=np.int64))
    grid = Grid(path, cells, starts, np.append(0, last_lines[:-1]) + 1, "line")
    return _Records(find_table(grid, reading), lengths, last_lines, has_row_names)


def _parse_quoted(lines: Cells, dialect: _Dialect, path: Path) -> tuple[Cells, Ints, Ints]:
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


def _refuse_joined_rows(lines: Cells, lengths: Ints, last_lines: Ints, dialect: _Dialect, path: Path) -> None:
    """A stray quote, as in 12", swallows the rows up to the next one."""
    first_lines = np.append(0, last_lines[:-1]) + 1
    if not len(long := np.flatnonzero(last_lines > first_lines)):
        return
    usual = np.bincount(lengths, lengths).argmax()
    widths = pc.count_substring(lines, dialect.delimiter).to_numpy() + 1
    partial = np.append(0, np.cumsum((widths != usual) & ~is_blank(lines)))
    if len(joined := long[partial[last_lines[long]] == partial[first_lines[long] - 1]]):
        record, kind = joined[0], "double" if dialect.quote == '"' else "single"
        raise MonooptError(
            f"Line {first_lines[record]} of {path.name} opens a quote that closes on line "
            f"{last_lines[record]}, yet each of these lines looks like a whole row. If they are rows, say "
            f"--quote none. If the quotes enclose one cell, say --quote {kind}."
        )


def _has_row_names(cells: Cells, lengths: Ints, lines: Cells, dialect: _Dialect) -> bool:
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
    if lines[1].as_py().startswith(dialect.quote or '"') or not matches(names, r"^\s*-?[\d.,]+\s*$").any():
        return True
    # Bare numbers may be data, before a column without a name or a decimal comma without quotes.
    is_split = dialect.delimiter == "," and matches(lines[1:100], r"^\d+,\d+,|^\s*$").all()
    return not is_split and names.equals(to_cells(pa.array(np.arange(1, len(rows) + 1))))


@dataclass(frozen=True)
class _Original:
    lines: Cells
    records: _Records
    dialect: _Dialect
    encoding: str
    mark: str

    def extend(self, target: Path, added: Mapping[str, Any]) -> None:
        pieces, tails = self._pieces(), self._tails(added)
        with target.open("w", encoding=self.encoding, newline="") as file:
            file.write(self.mark)
            for start in range(0, len(pieces), _BATCH):
                batch = slice(start, start + _BATCH)
                try:
                    file.write(text := str(text_of(join(pieces[batch], tails[batch])), "utf-8"))
                except UnicodeEncodeError as error:
                    raise MonooptError(
                        f"{quote(text[error.start : error.end])} cannot be written in the table's encoding, "
                        f"{self.encoding}. Write to .xlsx, or save the table as UTF-8."
                    ) from error

    def _pieces(self) -> Cells:
        """The file, cut just before the end of each line."""
        _, offsets, text = self.lines.buffers()
        offsets, octets = np.frombuffer(offsets, np.int64), np.frombuffer(text, np.uint8)
        cuts = offsets[1:].copy()
        for ending in b"\n\r":
            cuts -= (octets[cuts - 1] == ending) & (cuts > offsets[:-1])
        return _cut_at(np.concatenate([[0], cuts, offsets[-1:]]), text)

    def _tails(self, added: Mapping[str, Any]) -> Cells:
        """What follows each piece."""
        layout, delimiter = self.records.layout, self.dialect.delimiter
        rows, columns = layout.body, [to_cells(values) for values in added.values()]
        if layout.header is not None:
            rows = np.append(layout.header, rows)
            columns = [pa.concat_arrays([as_cells([n]), c]) for n, c in zip(added, columns, strict=True)]
        lacking = self.records.lengths[rows].max() - self.records.lengths[rows]
        padding = pc.binary_repeat(pa.scalar(delimiter, TEXT), lacking) if lacking.any() else ""
        tails = join(padding, *map(self.dialect.format, columns), separator=delimiter)
        places = np.full(len(self.lines) + 1, len(rows))
        places[self.records.last_lines[rows] - 1] = np.arange(len(rows))
        return pa.concat_arrays([tails, as_cells([""])]).take(places)


def write_delimited(target: Path, columns: list[tuple[str, Any]], delimiter: str, encoding: str) -> None:
    """pyarrow is ten times as fast as the csv module, but quotes either every cell or none."""
    names, cells = [name for name, _ in columns], [to_cells(values) for _, values in columns]
    with target.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(names)
        # Before Python 3.13, the csv module puts no quotes around a lone carriage return.
        if len(cells) * len(cells[0]) < _MANY_CELLS and not any(holds_any(each, "\r") for each in cells):
            writer.writerows(zip(*(each.to_pylist() for each in cells), strict=True))
            return
        file.flush()
        style = "needed" if any(holds_any(each, f'{delimiter}"\r\n') for each in cells) else "none"
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=style)
        pyarrow.csv.write_csv(pa.table(cells, names=names), file.buffer, options)
