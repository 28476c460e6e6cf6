"""Read a sheet of a spreadsheet, and write a new workbook."""

import datetime
import io
import math
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from monoopt.errors import LimitError, MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.progress import checkpoint
from monoopt.tables.formats.sheet_details import BOOK, SheetDetails
from monoopt.tables.grid import Grid, Layout, check_shape, find_table
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, Table, as_cells

_CELL_CHARACTERS = 32_767


def read_workbook(path: Path, data: bytes, reading: Reading) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, reading.sheet, path)
    except CalamineError as error:
        raise MonooptError(
            f"{path.name} is not a readable workbook: {error}. Save it again as xlsx, without a password "
            "and without stray cells far from the table."
        ) from error
    details = SheetDetails(data, sheet.name) if _is_xlsx(data) else None
    grid = _grid(path, sheet, details.errors if details else {})
    layout, name, width = find_table(grid, reading), sheet.name, sheet.end[1] + 1
    notes, columns = layout.notes, _with_merged_cells(layout, sheet.merged_cell_ranges or ())
    if details:
        columns = {at: replace(column, sheet=details.column(at + 1)) for at, column in columns.items()}
    if len(book.sheet_names) > 1:
        notes = (f"sheet {quote(name)} of {len(book.sheet_names)}; choose another with --sheet", *notes)

    def extend(target: Path, added: Mapping[str, Any]) -> None:
        from monoopt.tables.formats.sheet_patch import append_columns

        new_rows = zip(*(values.to_pylist() for values in added.values()), strict=True)
        content = dict(zip(layout.columns[0].lines.tolist(), new_rows, strict=True))
        if layout.header_line:
            content[layout.header_line] = tuple(added)
        append_columns(data, target, name, width + 1, content, layout.header_line)

    suffixes = (path.suffix.lower(),) if path.suffix.lower() in (".xlsx", ".xlsm") else ()
    table = Table(path, tuple(columns.values()), layout.header_line, None, notes, extend, suffixes)
    return replace(table, sheet=name, sheets=tuple(book.sheet_names))


def _is_xlsx(data: bytes) -> bool:
    return zipfile.is_zipfile(io.BytesIO(data)) and BOOK in zipfile.ZipFile(io.BytesIO(data)).namelist()


def _with_merged_cells(layout: Layout, ranges: Any) -> dict[int, Column]:
    """The columns by position. A cell that is merged over several rows holds for each of them."""
    columns = dict(zip(layout.positions, layout.columns, strict=True))
    sources = {at: np.arange(len(layout.body)) for at in {start[1] for start, _ in ranges} & columns.keys()}
    for (top, at), (bottom, _) in ranges:
        first, stop = np.searchsorted(layout.body, [top, bottom + 1])
        if at in sources and first < stop and layout.body[first] == top:
            sources[at][first:stop] = first
    for at, rows in sources.items():
        stored = columns[at].stored_as_number
        assert stored is not None
        columns[at] = replace(columns[at], cells=columns[at].cells.take(rows), stored_as_number=stored[rows])
    return columns


def _grid(path: Path, sheet: Any, errors: Mapping[tuple[int, int], str]) -> Grid:
    """Row by row, so that Ctrl-C is heard, and so that a stray cell far below costs little."""
    if sheet.start is None:
        raise MonooptError(f"Sheet {quote(sheet.name)} of {path.name} is empty. Choose another with --sheet.")
    check_shape(path, sheet.height, sheet.width)
    margin = [""] * sheet.start[1]
    texts: list[str] = []
    stored: list[bool] = []
    starts = [0]
    errors_by_row = defaultdict(list)
    for (line, column), text in errors.items():
        errors_by_row[line].append((column - 1 - len(margin), text))
    for row in sheet.iter_rows():
        for position, text in errors_by_row.get(len(starts), ()):
            row[position] = text
        if len(starts) % 1000 == 0:
            checkpoint("reading", len(starts), sheet.end[0] + 1)
        if row.count("") < len(row):
            texts += map(_as_text, margin + row)
            stored += [type(value) in (int, float) for value in margin + row]
        starts.append(len(texts))
    return Grid(path, as_cells(texts), np.array(starts), np.arange(1, len(starts)), "row", np.array(stored))


def _choose_sheet(book: Any, wanted: str | None, path: Path) -> Any:
    names = book.sheet_names
    if wanted is not None:
        by_position = [name for position, name in enumerate(names, 1) if str(position) == wanted]
        if found := [name for name in names if fold(name) == fold(wanted)] or by_position:
            return book.get_sheet_by_name(found[0])
        raise MonooptError(
            f"{path.name} has no sheet {quote(wanted)}. Its sheets are {listing(map(quote, names))}."
        )
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name)
            if sheet.height > 1 and sheet.width > 1:
                return sheet
    return book.get_sheet_by_name(names[0])


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value)


def write_workbook(target: Path, columns: list[tuple[str, Any]]) -> None:
    from lxml.etree import LxmlError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    from monoopt.tables.formats.sheet_patch import escape_controls

    rows = [[name for name, _ in columns], *zip(*(values.to_pylist() for _, values in columns), strict=True)]
    if any(isinstance(value, str) and len(value) > _CELL_CHARACTERS for row in rows for value in row):
        raise LimitError(f"A sheet's cell holds {_CELL_CHARACTERS:,} characters. Write .csv or .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: Any) -> Any:
        if isinstance(value, float) and not (math.isfinite(value) and float(f"{value:.16g}") == value):
            # openpyxl writes 16 digits, and nothing for infinity.
            text, data_type = repr(value), "n" if math.isfinite(value) else "s"
        elif isinstance(value, str) and value:
            text, data_type = escape_controls(value), "s"  # or "=..." would become a formula
        else:
            return None if value == "" else value
        exact = WriteOnlyCell(sheet, text)
        exact.data_type = data_type
        return exact

    # openpyxl writes the sheet to a temporary file first, and does not always notice if that fails.
    failure = OSError("the temporary folder has no room for the sheet")
    try:
        with closing(sheet):
            for number, row in enumerate(rows):
                if number % 1000 == 0:
                    checkpoint("writing", number, len(rows))
                sheet.append([cell(value) for value in row])
    except (LxmlError, StopIteration) as error:
        raise failure from error
    book.save(content := io.BytesIO())
    if not zipfile.ZipFile(content).read(sheet.path.lstrip("/")).endswith(b"</worksheet>"):
        raise failure
    target.write_bytes(content.getvalue())
