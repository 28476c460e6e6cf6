"""Add columns to one sheet of an xlsx file, and leave every other part as it is.

Loading and saving the workbook with a spreadsheet library would drop the results of its formulas, which
are the very cells that were read as data, and its charts too.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl.utils import get_column_letter
from openpyxl.utils.cell import coordinate_to_tuple


def escape_controls(text: str) -> str:
    """Spell characters that XML forbids in the way that spreadsheets do."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", lambda match: f"_x{ord(match[0]):04X}_", text)


def append_columns(
    data: bytes, target: Path, sheet: str, first_column: int, content: Mapping[int, Sequence[Any]]
) -> None:
    """``content`` maps row numbers to new values. They go at ``first_column``, or past any formulas."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        part = _sheet_part(old, sheet)
        root = _parse(old, part)
        rows = _numbered(root.find("{*}sheetData"), lambda row: int(row.get("r")))
        for formula in root.iterfind("{*}sheetData/{*}row/{*}c[@r]/{*}f"):
            first_column = max(first_column, _column_of(formula.getparent()) + 1)
        for number, values in content.items():
            _append_cells(rows[number], number, first_column, values)
        if (dimension := root.find("{*}dimension")) is not None:
            last_column = first_column + len(next(iter(content.values()))) - 1
            dimension.set("ref", f"A1:{get_column_letter(last_column)}{max(rows)}")
        patched = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
        for name in old.namelist():
            new.writestr(name, patched if name == part else old.read(name))


def _parse(archive: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = _parse(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = _parse(archive, "xl/_rels/workbook.xml.rels")
    location = next(entry.get("Target") for entry in links if entry.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", location)).lstrip("/")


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
        if isinstance(value, str | bool):
            cell.set("t", "inlineStr")
            text = etree.SubElement(etree.SubElement(cell, namespace + "is"), namespace + "t")
            text.text = escape_controls(str(value))
        else:
            etree.SubElement(cell, namespace + "v").text = repr(value)
