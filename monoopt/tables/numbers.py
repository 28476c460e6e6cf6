"""Numbers as people write them: 1,200 and 1.200,5 and 15% and (30) and $4."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoopt.arrays import Array, Bools, Floats
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.tables.table import Cells, Column, as_cells, is_blank, join, matches, trimmed

_CURRENCY = r"\p{Sc}|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY)\b"
_TIDYING = [
    (_CURRENCY, ""),
    (r"[\x{2212}\x{2013}]", "-"),
    (r"[\s\p{Z}]+", " "),
    (r"^ | $| ?% ?$|^'", ""),
    (r"(\d[.,])--?$", r"\100"),  # a whole price, as in 15,-
    (r"^\( ?(.*?) ?\)$|^(.*\d)-$", r"-\1\2"),  # accountants' negative numbers
    (r"^([-+]) ", r"\1"),
    *[(r"(\d)[ '\x{2019}](\d{3})\b", r"\1\2")] * 3,
    (r"^\+", ""),
    (r"(?i)^(-?)(inf|infinity|\x{221e})$", r"\1inf"),
]
_COLUMNS_LOOKED_AT = 300
_EITHER_WAY = r"^-?[1-9]\d{0,2}[.,]\d{3}$"


def _fits(cells: Cells, mark: str) -> Bools:
    group = "[,]" if mark == "." else "[.]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    return matches(cells, rf"^-?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$|^-?inf$")


def _tidy(cells: Cells) -> Cells:
    cells = trimmed(cells)
    if not matches(cells, r"^-?[\d.,]*$").all():
        for pattern, replacement in _TIDYING:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def is_number(column: Column) -> Bools:
    if column.plain_numbers is not None:
        return ~np.isnan(column.plain_numbers)
    cells = _tidy(column.cells)
    return _fits(cells, ".") | _fits(cells, ",")


def _with_point(cells: Cells, mark: str) -> Cells:
    return pc.replace_substring(pc.replace_substring(cells, "," if mark == "." else ".", ""), ",", ".")


def _floats(plain: Cells, percent: Bools) -> Floats:
    # Moving the exponent keeps 7% exactly 0.07, which dividing would not.
    return pc.if_else(percent, join(plain, "e-2"), plain).cast(pa.float64()).to_numpy()


def readings(texts: Sequence[str], mark: str | None) -> tuple[Floats, Floats]:
    """Each text as a number, or NaN, with a decimal point and with a comma. ``mark`` settles a doubt.

    >>> [each.tolist() for each in readings(["1,000", "2,5", "7%"], None)]
    [[1000.0, 2.5, 0.07], [1.0, 2.5, 0.07]]
    """
    cells, percent = _tidy(as_cells(texts)), matches(as_cells(texts), "%")
    is_sound = ~(percent & matches(cells, "[eEf]"))
    point, comma = (
        _floats(pc.if_else(fits, _with_point(cells, each), "nan"), percent & fits)
        for each, fits in ((each, _fits(cells, each) & is_sound) for each in ".,")
    )
    point, comma = np.where(np.isnan(point), comma, point), np.where(np.isnan(comma), point, comma)
    return comma if mark == "," else point, point if mark == "." else comma


def decimal_mark_in(columns: Sequence[Column]) -> str | None:
    """The mark that the columns of numbers show, if they agree."""
    marks = set()
    for column in columns[:_COLUMNS_LOOKED_AT]:
        cells = column.cells[:1000]
        typed = ~is_blank(cells)
        if column.stored_as_number is not None:
            typed &= ~column.stored_as_number[:1000]
        if not matches(cells := cells.filter(typed), "[.,]").any():
            continue
        point, comma = _fits(cells := _tidy(cells), "."), _fits(cells, ",")
        if 2 * (point | comma).sum() > len(cells):
            marks |= {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
    return marks.pop() if len(marks) == 1 else None


def unclear_mark(column: Column, row: int) -> MonooptError:
    return MonooptError(
        f"{column.place(row)}: {quote(column.text(row))} can hold a decimal mark or a thousands separator, "
        'and no other cell tells which. Say --decimal . or --decimal , (decimal = "," in a model file).'
    )


def same_order(first: Array, second: Array) -> bool:
    order = np.argsort(first)
    one, other = first[order], second[order]
    return bool((other[1:] >= other[:-1]).all() and ((other[1:] > other[:-1]) == (one[1:] > one[:-1])).all())


@dataclass(frozen=True)
class NumberReader:
    """The decimal mark is the user's if given, else what the column shows, else what the table shows."""

    decimal: str | None = None

    def read(self, column: Column, *, order_only: bool = False, infinite: bool = False) -> Array:
        """Integers if all are whole. With ``order_only``, a doubt that leaves the order alone passes."""
        values = column.plain_numbers
        if values is None or not self._is_plain(column, values):
            values = self._parse(column, order_only)
        if len(bad := np.flatnonzero(np.isnan(values) if infinite else ~np.isfinite(values))):
            raise _not_a_number(column, bad[0])
        if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and (values == np.rint(values)).all():
            return values.astype(np.int64)
        return values

    def _is_plain(self, column: Column, values: Array) -> bool:
        if values.dtype.kind == "i" or (self.decimal or column.decimal) == ".":
            return True
        return column.stored_as_number is not None and bool(column.stored_as_number.all())

    def _parse(self, column: Column, order_only: bool) -> Array:
        cells = _tidy(column.cells)
        stored = np.zeros(len(cells), bool) if column.stored_as_number is None else column.stored_as_number
        fits = {mark: _fits(cells, mark) | stored for mark in ".,"}
        if len(bad := np.flatnonzero(~fits["."] & ~fits[","])):
            raise _not_a_number(column, bad[0])
        percent = matches(column.cells, "%")
        _refuse_mixed_currencies(column)

        def values(mark: str) -> Array:
            plain = pc.if_else(stored, cells, _with_point(cells, mark))
            if not percent.any() and matches(plain, r"^-?\d{1,18}$").all():
                return plain.cast(pa.int64()).to_numpy()
            try:
                numbers = _floats(plain, percent)
            except pa.ArrowInvalid:
                raise _not_a_number(column, np.argmax(percent & matches(plain, "[eEf]"))) from None
            if percent.any() and len(bare := np.flatnonzero(~percent & (np.abs(numbers) >= 1))):
                raise _mixed(column, np.argmax(percent), bare[0], "Write all with a percent sign, or none")
            return numbers

        possible = [mark for mark in (self.decimal or ".,") if fits[mark].all()]
        if not possible and self.decimal:
            row = int(np.argmin(fits[self.decimal]))
            raise MonooptError(
                f"{column.place(row)}: {quote(column.text(row))} does not have the decimal mark "
                f"{quote(self.decimal)}. Correct it, or change --decimal."
            )
        if not possible:
            raise _mixed(column, np.argmin(fits[","]), np.argmin(fits["."]), "Use one decimal mark")
        doubtful = np.flatnonzero(matches(cells, _EITHER_WAY) & ~stored)
        if len(possible) == 1 or not len(doubtful):
            return values(possible[0])
        if column.decimal:
            return values(column.decimal)
        if order_only and same_order(values("."), values(",")):
            return values(".")
        raise unclear_mark(column, doubtful[0])


def unit_of(column: Column, values: Array) -> str | None:
    """A percent sign, a currency, "" for bare numbers, or None for shares, which can stand beside any."""
    if matches(column.cells, "%").any():
        return "%"
    if len(signs := _currencies(column).drop_null()):
        return str(signs[0].as_py())
    return "" if (np.abs(values[np.isfinite(values)]) >= 1).any() else None


def _currencies(column: Column) -> Cells:
    return pc.struct_field(pc.extract_regex(column.cells, f"(?P<sign>{_CURRENCY})"), "sign")


def _refuse_mixed_currencies(column: Column) -> None:
    signs = _currencies(column)
    if len(used := signs.drop_null().unique()) > 1:
        first, second = (pc.index(signs, sign).as_py() for sign in used[:2])
        raise _mixed(column, first, second, "Convert them to one currency")


def _mixed(column: Column, first: Any, second: Any, advice: str) -> MonooptError:
    return MonooptError(
        f"{column.place(second)}: {quote(column.text(second))} is not written like "
        f"{quote(column.text(first))} on {column.noun} {column.lines[first]}. {advice}."
    )


def _not_a_number(column: Column, row: Any) -> MonooptError:
    header = f" If this {column.noun} holds the column names, say --header-line {column.lines[0]}."
    return MonooptError(
        f"{column.place(row)}: {quote(column.text(row))} is not a number. Correct it or, if it stands for "
        f"a blank, say --missing-code={shlex.quote(column.text(row)[:70])}. If the column holds named "
        f"levels, declare their order.{header if row == 0 else ''}"
    )
