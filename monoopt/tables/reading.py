"""Read a table of any supported kind. The content decides the kind, since files get renamed."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from monoopt.errors import MonooptError
from monoopt.storage.text import decode, read_bytes
from monoopt.tables.numbers import decimal_mark_in
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, NoRowsError, Table, as_cells

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOP_BYTES = 100_000
_NOT_READ = {
    "a KEEL file": r"(?im)^@(inputs|outputs?)\s",
    "an ISF file": r"(?m)^\*\*ATTRIBUTES",
    "JSON": r'\A\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": r"(?i)\A\s*<(\?xml|!doctype|html|table)",
    "a model file, whose name must end in .toml, or another settings file": r"(?m)^format *= *\d",
}


def read_table(path: Path, reading: Reading | None = None, *, top_only: bool = False) -> Table:
    """With ``top_only``, the later rows of a large file may be left out."""
    reading = Reading.model_construct(**{key: getattr(reading, key, None) for key in Reading.model_fields})
    table = _read(path, reading, top_only)
    mark = reading.decimal or decimal_mark_in(table.columns) or table.decimal
    table = replace(table, decimal=mark, reading=reading)
    return table.with_columns(lambda column: replace(column, decimal=mark))


def read_list(path: Path) -> Table:
    """A table that monoopt composed. It may have no rows, and its apostrophes quote no cell."""
    try:
        return read_table(path, Reading(header=True, quote="double"))
    except NoRowsError as error:
        if error.names:
            return Table(path, tuple(Column(name, as_cells([]), np.arange(0)) for name in error.names))
        names = read_table(path, Reading(header=False, quote="double"))
        return names.with_columns(lambda each: Column(each.text(-1), each.cells[:0], each.lines[:0]))


def _read(path: Path, reading: Reading, top_only: bool) -> Table:
    # Each format loads its own library, so only the one in use is imported.
    data = b"" if (is_folder := path.is_dir()) else read_bytes(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        from monoopt.tables.formats.workbook import read_workbook

        return read_workbook(path, data, reading)
    if reading.sheet is not None:
        raise MonooptError(f"{path.name} is not a workbook, so it has no sheets. Drop the sheet setting.")
    if is_folder or (data[:4] == b"PAR1" and (data[-4:] == b"PAR1" or path.suffix.lower() == ".parquet")):
        from monoopt.tables.formats.parquet import read_parquet

        return read_parquet(path, data or None, top_only)
    # A column without a name shows only where its cells are filled.
    if top_only and not re.match(rb"[^\n]*[,;\t|]\r?\n", data):
        data = data[: data.find(b"\n", _TOP_BYTES) + 1] or data
    decoded = decode(data, path, reading.encoding)
    del data
    top = decoded.utf8[:_TOP_BYTES].decode(errors="ignore")
    for kind, sign in _NOT_READ.items():
        if re.search(sign, top):
            raise MonooptError(f"{path.name} is {kind}. Tables can be CSV, TSV, xlsx, ARFF or Parquet.")
    if re.search(r"(?i)(^|[\r\n])\s*@relation\s", top):
        from monoopt.tables.formats.arff import read_arff

        table = read_arff(path, decoded.utf8.decode())
    else:
        from monoopt.tables.formats.delimited import read_delimited

        table = read_delimited(path, decoded, reading)
    is_sure = reading.encoding or "utf" in decoded.encoding.lower()
    return table if is_sure else replace(table, assumed_encoding=decoded.encoding)
