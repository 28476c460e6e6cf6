"""Dates and times as criteria: ISO, 31/12/2024, 12/31/24, 31 Dec 2024, Dec-24, 14:30 CET.

A column is read in every style that its cells leave open. If two styles disagree, the user must choose.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pyarrow as pa
from dateutil import parser

from monoopt.arrays import Array, Bools
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.progress import checkpoint
from monoopt.tables.numbers import same_order
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, matches, trimmed

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}"
_YEAR_LAST = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_DATE = (
    rf"(?i)^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d$|{_YEAR_LAST}|\d\d?:\d\d"
    rf"|([a-z]+,? )?(\d\d?[a-z]*[-. ]*)?\b{_MONTH}[-.,/ {_APOSTROPHES}]+\d|\d\d[-. ]+{_MONTH}$)"
)
_SHORT = r"^\d\d[-/.] ?\d\d?[-/.] ?\d\d?\b"  # as in 23-11-30
_NAME_AND_NUMBER = rf"(?i)^({_MONTH}[-.,/ {_APOSTROPHES}]+\d\d?|\d\d?[-. ]+{_MONTH})$"  # as in Jan-24
_LIKELY_SPAN = 35  # years; due dates reach about so far ahead
_DECADE = np.timedelta64(3653, "D")
_NO_DATE = datetime(2000, 1, 1)  # fills in what a cell leaves out

_HOURS_EAST = {
    **{"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"MEZ": 1, "MESZ": 2, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
# These names mean several zones, and their company tells which.
_IN_COMPANY = {"CST": (-6, {"CDT", "EST", "EDT", "MST", "MDT", "PST", "PDT"}), "BST": (1, {"GMT"})}
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:[AP]M )?(?![AP]M)([A-Z]{2,5})\b(?! ?[-+])")


def is_date(column: Column) -> Bools:
    return matches(trimmed(column.cells), _DATE)


def read_dates(column: Column, reading: Reading, *, order_only: bool = False) -> Array:
    """With ``order_only``, a doubt about the style passes if it leaves the order of the rows alone."""
    for kind in () if column.date_format else (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        try:
            column.cells[:100].cast(kind)
            return column.cells.cast(kind).to_numpy()
        except pa.ArrowInvalid:
            continue
    if not column.date_format and len(bad := np.flatnonzero(~is_date(column))):
        raise _not_a_date(column, int(bad[0]), None)
    texts, codes = column.distinct
    zones = _zones(column)
    readings = {style: _parse_all(texts, style, zones)[codes] for style in _styles(column, reading.dates)}
    complete = {style: dates for style, dates in readings.items() if not np.isnat(dates).any()}
    if not complete:
        best = min(readings, key=lambda style: np.isnat(readings[style]).sum())
        raise _not_a_date(column, int(np.argmax(np.isnat(readings[best]))), best)
    (style, dates), *others = complete.items()
    for other_style, other in others:
        if _is_far_fetched(column, other_style, other, dates):
            continue
        if not (same_order(dates, other) if order_only else (dates == other).all()):
            row = int(np.argmax(dates != other))
            raise MonooptError(
                f"{column.place(row)}: {quote(column.text(row))} can be read in more than one way, and no "
                f"other cell tells which. Say {' or '.join(f'--dates {each}' for each in complete)} "
                f'(dates = "{other_style}" in a model file).'
            )
    return dates if style == "month-day" else _with_centuries(column, dates, reading.latest_year)


def _styles(column: Column, stated: str | None) -> list[str]:
    if column.date_format:
        return [column.date_format]
    cells = trimmed(column.cells)
    if matches(cells, _NAME_AND_NUMBER).any():
        styles = ["month-day", "month-year"]
    else:
        styles = ["day-first", "month-first"]
        if matches(cells, _SHORT).all() or (stated == "year-first" and not matches(cells, r"\d{4}").any()):
            styles.append("year-first")
    return [stated] if stated in styles else styles


def _is_far_fetched(column: Column, style: str, dates: Array, usual: Array) -> bool:
    """Days that are taken for years scatter a column over decades, and put month ends in the future."""
    today, has_hyphens, span = np.datetime64("today"), "-" in column.text(0)[:3], np.ptp(dates)
    if style == "month-year":  # spreadsheets write a month and its year with a hyphen
        return bool(span > 2 * _DECADE and dates.max() > today and " " in column.text(0))
    if style != "year-first":
        return False
    is_scattered = span > np.ptp(usual) and (span >= _DECADE or not has_hyphens)
    return bool(is_scattered or dates.min() > today > usual.max())


def _zones(column: Column) -> dict[str, int]:
    """The hours east of Greenwich for each name of a time zone. A column's only zone need not be known."""
    texts, codes = column.distinct
    named = {found[1]: code for code, text in enumerate(texts) if (found := _ZONE.search(text))}
    hours = _HOURS_EAST | {name: east for name, (east, company) in _IN_COMPANY.items() if company & {*named}}
    if len(named) > 1 and (unknown := [name for name in named if name not in hours]):
        raise MonooptError(
            f"{column.place(int(np.argmax(codes == named[unknown[0]])))}: the time zone {quote(unknown[0])} "
            "is unknown or has several meanings. Write its distance from UTC, as in +05:30."
        )
    return hours


def _parse_all(texts: list[str], style: str, zones: dict[str, int]) -> Array:
    dates = np.full(len(texts), "NaT", "datetime64[us]")
    for position, text in enumerate(texts):
        if position % 5000 == 0:
            checkpoint("reading dates", position, len(texts))
        with suppress(ValueError, OverflowError, re.error):
            date = _parse(text.strip(), style, zones)
            dates[position] = date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    return dates


def _parse(text: str, style: str, zones: dict[str, int]) -> datetime:
    if not re.fullmatch(r"(day|month|year)-[a-z]+", style):
        return datetime.strptime(text, style)
    parse = partial(
        parser.parse,
        default=_NO_DATE,
        tzinfos=lambda name, offset: zones.get(name, 0) * 3600 if offset is None else offset,
    )
    # The parser would take GMT+2 for a zone to the west.
    text = re.sub(r"(GMT|UTC?) ?(?=[-+]\d)", "", text)
    if re.match(_NAME_AND_NUMBER, text):
        name, number = re.sub(r"[^a-zA-Z]", "", text), re.sub(r"\D", "", text)
        is_year = style == "month-year"
        if len(number) < 2 if is_year else re.search(f"[{_APOSTROPHES}]", text):
            raise ValueError(text)
        return parse(f"1 {name} {number}" if is_year else f"{name} {number} 2000", dayfirst=is_year)
    numeric = re.match(_YEAR_LAST, text)
    date = parse(text, dayfirst=style == "day-first" and bool(numeric), yearfirst=style == "year-first")
    # The parser swaps the parts where only that gives a date, and so would accept a mixed column.
    if style == "year-first":
        is_swapped = date.year % 100 != int(text[:2]) or bool(numeric and date.month != int(numeric[2]))
    else:
        day, month = (1, 2) if style == "day-first" else (2, 1)
        is_swapped = bool(numeric and (date.day, date.month) != (int(numeric[day]), int(numeric[month])))
    if is_swapped:
        raise ValueError(text)
    return date


def _with_centuries(column: Column, dates: Array, latest_year: int | None) -> Array:
    """Years of two digits were put near today. That is in doubt if it tears the column far apart."""
    texts, codes = column.distinct
    months = dates.astype("datetime64[M]")
    years = months.astype(np.int64) // 12 + 1970
    year_of_text = np.zeros(len(texts), np.int64)
    year_of_text[codes] = years
    is_short = np.array([str(year) not in text for year, text in zip(year_of_text, texts, strict=True)])
    centuries = np.where(is_short[codes], ((latest_year or datetime.now(UTC).year) - years) // 100, 0)
    moved = (months + centuries * np.timedelta64(1200, "M")) + (dates - months)
    if latest_year:
        return moved
    if centuries.any() and np.ptp(years) > _LIKELY_SPAN and not same_order(dates, moved):
        row = int(np.argmax(centuries != 0))
        raise MonooptError(
            f"{column.place(row)}: the year of {quote(column.text(row))} has two digits, and can be "
            f"{years[row] - 100} or {years[row]}. Write four digits, or name the latest year that a date "
            "can have with --latest-year (latest_year = ... in a model file)."
        )
    return dates


def _not_a_date(column: Column, row: int, style: str | None) -> MonooptError:
    return MonooptError(
        f"{column.place(row)}: {quote(column.text(row))} is not a date like the others"
        f"{f' (read {style})' if style else ''}. Correct it; 2024-12-31 is always understood."
    )
