"""Write the user's table with more columns, or a table of our own. The suffix chooses the format."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.messages import quote
from monoopt.storage.atomic import atomic_path
from monoopt.storage.guard import Kind
from monoopt.tables.table import Cells, Column, Table, as_cells, holds_any, is_blank, join, matches, to_cells

_DELIMITERS = {".csv": ",", ".txt": ",", ".data": ",", ".dat": ",", ".tsv": "\t", ".tab": "\t"}
_TYPED = (".xlsx", ".parquet", ".pq")
_SHEET_ROWS = 1_048_576
# What the letters of other code pages turn into, and Western words do not hold: signs as letters, capitals
# within a word, runs of accents, and accents where their languages never put them.
_NOT_WESTERN = (
    r"[\x80-\x9fŸðÐþÞýÝ]|\pL[£¥³¹¼¾¿¯ºª±¶¦]\pL|[£¥¯¼©](\p{Ll}{3}|[à-ÿ])|\pL{4}[³¹¾¿]|\p{Ll}[À-ÖØ-ÞŒ]|[À-ÖØ-öø-ÿ]{4}"
    r"|(?i:ñ([^aeiouáéíóú]|$)|õ([^e]|$)|è[aeiou]|ø[áí]|œ[^uidlnst]|[ìù]\pL|ã[^oeis\PL])"
)
_FORMULA = r"^\s*([=@]|[-+].*[(|!])"


def check_format(target: Path | None, table: Table | None = None) -> None:
    """Refuse a name whose format cannot be written, or cannot hold the table, before any work is done."""
    if target and table and target.suffix.lower() == ".xlsx" and ".xlsx" not in table.suffixes:
        check_sheet_rows(table.n_rows)
    if target and table and target.suffix.lower() not in table.suffixes:
        refuse_garbled(table, table.columns)
    known = (*_DELIMITERS, *_TYPED, *(table.suffixes if table else ()))
    if target is not None and target.suffix.lower() not in known:
        raise MonooptError(f"Cannot write {target.name}: end the name in .csv, .tsv, .xlsx or .parquet.")


def refuse_garbled(table: Table, columns: Iterable[Column]) -> None:
    """Before text leaves its file: a code page that was assumed must not be plainly wrong."""
    for column in columns if table.assumed_encoding else ():
        texts = [column.name, *column.cells.filter(matches(column.cells, _NOT_WESTERN))[:1].to_pylist()]
        if len(garbled := as_cells(texts).filter(matches(as_cells(texts), _NOT_WESTERN))):
            raise MonooptError(
                f"{table.path.name} is not in Unicode. Read as Western text, column {quote(column.name)} "
                f"holds {quote(garbled[0].as_py())}. Name the code page with --encoding: cp1250 for Central "
                "Europe, cp1251 for Cyrillic, cp1254 for Turkish, or cp1252 if this is right."
            )


def check_sheet_rows(n_rows: int) -> None:
    if n_rows >= _SHEET_ROWS:
        raise LimitError(f"A sheet holds {_SHEET_ROWS - 1:,} rows, not {n_rows:,}. Write .csv or .parquet.")


def check_new_names(table: Table, names: list[str]) -> None:
    for name in names:
        if table.matching(name):
            raise MonooptError(
                f"{table.path.name} already has a column {quote(name)}. Start from the original table, or "
                "rename that column."
            )


def write_table(table: Table, target: Path, added: Mapping[str, Any], rows: Ints, kind: Kind) -> None:
    """Write ``table`` with the ``added`` columns. They hold values for ``rows``; other rows get a blank."""
    check_format(target, table)
    check_new_names(table, list(added))
    new = {name: _spread(values, rows, table.n_rows) for name, values in added.items()}
    suffix = target.suffix.lower()
    if suffix in _DELIMITERS:
        new = {name: _as_text(values, table.decimal_mark) for name, values in new.items()}
    with atomic_path(target, kind) as draft:
        if table.extend and suffix in table.suffixes:
            table.extend(draft, new)
        else:
            old = [(c.name, typed(c) if suffix in _TYPED else c.cells) for c in table.columns]
            _write(draft, [*old, *new.items()])


def extended_frame(table: Table, added: Mapping[str, Any], rows: Ints) -> Any:
    """What `write_table` writes, as a pandas DataFrame."""
    check_new_names(table, list(added))
    arrays = [*map(typed, table.columns), *(_spread(each, rows, table.n_rows) for each in added.values())]
    return pa.table(arrays, names=[*table.names, *added]).to_pandas()


def write_columns(
    target: Path,
    columns: list[tuple[str, Any]],
    delimiter: str = ",",
    decimal: str = ".",
    *,
    kind: Kind,
    encoding: str = "utf-8",
) -> None:
    """Write a list that we composed. In CSV, text that a spreadsheet would run gets a leading apostrophe."""
    check_format(target)
    arrays = [(name, _spread(values, None, 0)) for name, values in columns]
    if target.suffix.lower() in _DELIMITERS:
        names = defused(to_cells(pa.array([name for name, _ in arrays]))).to_pylist()
        arrays = list(zip(names, (defused(_as_text(values, decimal)) for _, values in arrays), strict=True))
    with atomic_path(target, kind) as draft:
        _write(draft, arrays, delimiter, encoding)


def _spread(values: Any, rows: Ints | None, n_rows: int) -> Any:
    array = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if rows is None or len(rows) == n_rows:
        return array
    position = np.full(n_rows, -1)
    position[rows] = np.arange(len(rows))
    return array.take(pa.array(position, mask=position < 0))


def _as_text(values: Any, decimal: str) -> Cells:
    cells = to_cells(values)
    has_other_mark = decimal != "." and pa.types.is_floating(values.type)
    return pc.replace_substring(cells, ".", decimal) if has_other_mark else cells


def defused(cells: Cells) -> Cells:
    if not holds_any(cells, "=@(|!"):
        return cells
    return pc.if_else(pc.match_substring_regex(cells, _FORMULA), join("'", cells), cells)


def undefused(cells: Cells) -> Cells:
    """The cells of a list that `write_columns` wrote, without the apostrophes that it added.

    >>> undefused(to_cells(pa.array(["'=1+1", "'t Hart"]))).to_pylist()
    ['=1+1', "'t Hart"]
    """
    return pc.replace_substring_regex(cells, f"^'({_FORMULA[1:]})", r"\1")


def typed(column: Column) -> Any:
    """Numbers where that loses nothing. Leading zeros, long ids and anything else stay text."""
    if column.decimal == "," and column.stored_as_number is None:
        if matches(column.cells, r"\.").any():
            return column.cells
        pointed = pc.replace_substring(column.cells, ",", ".")
        return (
            column.cells if (read := typed(replace(column, cells=pointed, decimal="."))) is pointed else read
        )
    blank = is_blank(column.cells)
    cells = pc.if_else(blank, None, column.cells)
    if column.stored_as_number is not None:
        plain = column.stored_as_number
    else:
        plain = matches(column.cells, r"^-?(0|[1-9]\d*)(\.\d*[1-9])?$")
    # A spreadsheet keeps 15 digits of a whole number, and a double about as many of any other.
    long_id = matches(column.cells, r"^-?\d{16,}")
    if (blank | (plain & ~long_id)).all():
        for kind in (pa.int64(), pa.float64()):
            try:
                numbers = cells.cast(kind)
            except pa.ArrowInvalid:
                continue
            if column.stored_as_number is not None or to_cells(numbers).equals(column.cells):
                return numbers
    return column.cells


def _write(
    draft: Path, columns: list[tuple[str, Any]], csv_delimiter: str = ",", encoding: str = "utf-8"
) -> None:
    suffix = draft.suffix.lower()
    if suffix in _DELIMITERS:
        from monoopt.tables.formats.delimited import write_delimited

        write_delimited(draft, columns, csv_delimiter if suffix == ".csv" else _DELIMITERS[suffix], encoding)
    elif suffix == ".xlsx":
        from monoopt.tables.formats.workbook import write_workbook

        check_sheet_rows(len(columns[0][1]))
        write_workbook(draft, columns)
    else:
        from monoopt.tables.formats.parquet import write_parquet

        write_parquet(draft, columns)
