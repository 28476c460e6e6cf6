"""What the fast reader of xlsx leaves out: number formats, and formulas. Each is read when first needed."""

import html
import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property

# A formula, then no value or an empty one. Only a formula of the type "str" can have an empty result.
_UNCOMPUTED = (
    rb"""<(?:\w+:)?c\s([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>([^<]*)</(?:\w+:)?f>)\s*"""
    rb"""(<(?:\w+:)?v\s*/>|<(?:\w+:)?v></(?:\w+:)?v>)?\s*</(?:\w+:)?c>"""
)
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
    def uncomputed(self) -> dict[int, dict[int, str]]:
        """By column and row."""
        from openpyxl.utils.cell import coordinate_to_tuple

        from monoopt.tables.formats.sheet_patch import sheet_part

        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            content = archive.read(sheet_part(archive, self.sheet))
        found: dict[int, dict[int, str]] = defaultdict(dict)
        for attributes, formula, value in re.findall(_UNCOMPUTED, content) if b"f>" in content else ():
            if (place := re.search(rb'\br="(\w+)"', attributes)) and not (value and b't="str"' in attributes):
                row, column = coordinate_to_tuple(place[1].decode())
                found[column][row] = "=" + html.unescape(formula.decode(errors="replace") or "...")
        return found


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
    return f"{'-' * (value < 0 and not is_marked)}{before}{digits}{after}".strip()
