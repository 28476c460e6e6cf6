"""Add columns to one sheet of an xlsx file, and leave every other part as it is.

Loading and saving the workbook with a spreadsheet library would drop the results of its formulas, which
are the very cells that were read as data, and its charts too.
"""

import io
import math
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl.utils import get_column_letter
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

from monoopt.tables.formats.sheet_details import BOOK, links_of, parse_part, sheet_part

_FILTER = "_xlnm._FilterDatabase"


def escape_controls(text: str) -> str:
    """Spell characters that XML forbids in the way that spreadsheets do."""
    forbidden = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
    return re.sub(forbidden, lambda match: f"_x{ord(match[0]):04X}_", text)


def append_columns(
    data: bytes,
    target: Path,
    sheet: str,
    first_column: int,
    content: Mapping[int, Sequence[Any]],
    header_line: int | None,
) -> None:
    """``content`` maps row numbers to new values. They go at ``first_column``, or past any formulas."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        part = sheet_part(old, sheet)
        root = parse_part(old, part)
        rows = _numbered(root.find("{*}sheetData"), lambda row: int(row.get("r")))
        for formula in root.iterfind("{*}sheetData/{*}row/{*}c[@r]/{*}f"):
            first_column = max(first_column, _column_of(formula.getparent()) + 1)
        for number, values in content.items():
            _append_cells(rows[number], number, first_column, values)
        if (dimension := root.find("{*}dimension")) is not None:
            last_column = first_column + len(next(iter(content.values()))) - 1
            dimension.set("ref", f"A1:{get_column_letter(last_column)}{max(rows)}")
        patched = {part: root}
        if header_line:
            patched |= _widen_ranges(old, sheet, root, header_line, first_column, content[header_line])
        for name in old.namelist():
            new.writestr(name, _serialised(patched[name]) if name in patched else old.read(name))


def _widen_ranges(
    archive: zipfile.ZipFile, sheet: str, root: Any, header_line: int, first_column: int, names: Sequence[str]
) -> dict[str, Any]:
    """A spreadsheet sorts only what lies inside a table or filter. Returns the other parts that changed."""
    last_letter = get_column_letter(first_column + len(names) - 1)

    def widened(cells: str) -> str:
        _, top, right, _ = range_boundaries(cells)
        is_ours = top in (header_line, None) and right == first_column - 1
        return re.sub(r"(?<=:)(\$?)[A-Z]+", rf"\g<1>{last_letter}", cells) if is_ours else cells

    parts = {
        name: parse_part(archive, name)
        for name in links_of(archive, sheet_part(archive, sheet), "/table").values()
    }
    for table in parts.values():
        if widened(table.get("ref")) != table.get("ref"):
            columns = table.find("{*}tableColumns")
            for number, name in enumerate(names, max(int(each.get("id")) for each in columns) + 1):
                etree.SubElement(columns, columns[0].tag, id=str(number), name=escape_controls(name))
            columns.set("count", str(len(columns)))
    for parent in (root, *parts.values()):
        for element in (each for each in (parent, parent.find("{*}autoFilter")) if each is not None):
            if element.get("ref"):
                element.set("ref", widened(element.get("ref")))
    if root.find("{*}autoFilter") is not None:
        parts[BOOK] = book = parse_part(archive, BOOK)
        position = [each.get("name") for each in book.iterfind("{*}sheets/{*}sheet")].index(sheet)
        for name in book.iterfind(f"{{*}}definedNames/*[@name='{_FILTER}'][@localSheetId='{position}']"):
            name.text = re.sub(
                r"(?<=!)[$A-Z\d]+:[$A-Z\d]+$", lambda cells: widened(cells[0]), name.text or ""
            )
    return parts


def _serialised(root: Any) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def _numbered(parent: Any, number_of: Any) -> dict[int, Any]:
    """Rows and cells may leave out their number, which then follows the one before."""
    children, number = {}, 0
    for child in parent.iterchildren("{*}row", "{*}c"):
        number = number_of(child) if child.get("r") else number + 1
        children[number] = child
    return children


def _column_of(cell: Any) -> int:
    return coordinate_to_tuple(cell.get("r"))[1]


def _append_cells(row: Any, number: int, first_column: int, values: Sequence[Any]) -> None:
    namespace = row.tag.removesuffix("row")
    row.attrib.pop("spans", None)
    # Cells past the data hold formatting only, and cells must stay in order.
    while len(row) and row[-1].get("r") and _column_of(row[-1]) >= first_column:
        del row[-1]
    for column, value in enumerate(values, first_column):
        if value is None:
            continue
        cell = etree.SubElement(row, namespace + "c", r=f"{get_column_letter(column)}{number}")
        if isinstance(value, str | bool) or not math.isfinite(value):
            cell.set("t", "inlineStr")
            text = etree.SubElement(etree.SubElement(cell, namespace + "is"), namespace + "t")
            text.text = escape_controls(str(value))
        else:
            etree.SubElement(cell, namespace + "v").text = repr(value)
