"""What the fast reader of xlsx leaves out: number formats, errors and formulas. Each is read when needed."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property
from typing import Any

from lxml import etree

BOOK = "xl/workbook.xml"

_LITERAL = r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*]|\[[^]]*]|[_*].'
_PLAIN_FORMAT = r"(.*?)([#,]*0[0,]*?|#[#,]*?)(?:\.(0+))?(?![#0?,.])([^#0?]*)"


@dataclass(frozen=True)
class SheetDetails:
    data: bytes
    sheet: str

    def column(self, number: int) -> "ColumnDetails":
        return ColumnDetails(self, number)

    @cached_property
    def formats(self) -> dict[tuple[int, int], str]:
        """By row and column, for the cells that have one."""
        from openpyxl import load_workbook

        sheet = load_workbook(io.BytesIO(self.data), read_only=True, data_only=True)[self.sheet]
        sheet.reset_dimensions()
        cells = (cell for row in sheet.iter_rows() for cell in row if type(cell.value) in (int, float))
        return {
            (cell.row, cell.column): cell.number_format for cell in cells if cell.number_format != "General"
        }

    @cached_property
    def errors(self) -> dict[tuple[int, int], str]:
        """By row and column, values such as #N/A."""
        cells = self._cells(b'"e"', "c[@t='e']")
        return {place: cell.findtext("{*}v") or "#N/A" for place, cell in cells}

    @cached_property
    def uncomputed(self) -> dict[int, dict[int, str]]:
        """By column and row. Some programs store no result, and others store 0 and ask for a calculation."""
        lacking: dict[int, dict[int, str]] = defaultdict(dict)
        zeros: dict[int, dict[int, str]] = defaultdict(dict)
        computed = set()
        for (row, column), cell in self._cells(b"f>", "c[{*}f]"):
            value, formula = cell.findtext("{*}v"), f"={cell.findtext('{*}f') or '...'}"
            if value == "0":
                zeros[column][row] = formula
            elif value or (value == "" and cell.get("t") == "str"):
                computed.add(column)
            else:
                lacking[column][row] = formula
        if parse_part(self._archive, BOOK).xpath("*[@fullCalcOnLoad='1' or @fullCalcOnLoad='true']"):
            for column in zeros.keys() - computed:
                lacking[column] |= zeros[column]
        return lacking

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self.data))

    def _cells(self, sign: bytes, path: str) -> Iterator[tuple[tuple[int, int], Any]]:
        """The cells that match ``path``. Parsing is slow, so a sheet that lacks the ``sign`` is spared it."""
        if sign not in self._archive.read(part := sheet_part(self._archive, self.sheet)):
            return
        from openpyxl.utils.cell import coordinate_to_tuple

        for cell in parse_part(self._archive, part).iterfind("{*}sheetData/{*}row/{*}" + path):
            if cell.get("r"):
                yield coordinate_to_tuple(cell.get("r")), cell
            else:  # it follows the one before
                row = cell.getparent()
                yield (int(row.get("r") or row.getparent().index(row) + 1), row.index(cell) + 1), cell


@dataclass(frozen=True)
class ColumnDetails:
    sheet: SheetDetails
    number: int

    def displayed(self, line: int, text: str) -> str:
        return formatted(text, self.sheet.formats.get((line, self.number), "General"))

    def uncomputed(self) -> dict[int, str]:
        return self.sheet.uncomputed[self.number]


def formatted(number: str, number_format: str) -> str:
    """Decimals, thousands, percentages and units. Under any other format, the number stays as it is.

    >>> formatted("0.155", "0%"), formatted("-1200.5", '"$"#,##0.00'), formatted("7", "000")
    ('16%', '-$1,200.50', '007')
    """
    value, sections = Decimal(number), number_format.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    section = sections[has_own_sign]
    spelt = re.sub(_LITERAL, lambda match: "".join(filter(None, match.groups())), section)
    parts = re.fullmatch(_PLAIN_FORMAT, spelt)
    if not parts or not value.is_finite() or re.search(r"[#0?]", parts[1]) or parts[2].endswith(","):
        return number
    before, whole, decimals, after = parts.groups("")
    size = abs(value) * (100 if "%" in re.sub(_LITERAL, "", section) else 1)
    size = size.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP, Context(prec=400))
    width = whole.count("0") + len(decimals) + bool(decimals)
    digits = f"{size:,f}" if "," in whole else f"{size:f}".zfill(width)
    is_marked = has_own_sign and re.search(r"[-(]", before + after)
    sign = "-" if value < 0 and not is_marked else ""
    return f"{sign}{before}{digits}{after}".strip()


def parse_part(archive: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = parse_part(archive, BOOK).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    return links_of(archive, BOOK)[link]


def links_of(archive: zipfile.ZipFile, part: str, kind: str = "") -> dict[str, str]:
    """By id, the parts that this one refers to."""
    folder, name = posixpath.split(part)
    if (listed := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    return {
        entry.get("Id"): posixpath.normpath(posixpath.join("/", folder, entry.get("Target"))).lstrip("/")
        for entry in parse_part(archive, listed)
        if entry.get("Type", "").endswith(kind)
    }
