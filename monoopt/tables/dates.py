"""Dates and times as criteria: ISO, 31/12/2024, 12/31/24, 31 Dec 2024, 14:30."""

import re
from contextlib import suppress
from datetime import UTC, datetime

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
_YEAR_LAST = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_DATE = (
    rf"(?i)^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d$|{_YEAR_LAST}|\d\d?:\d\d"
    rf"|([a-z]+,? )?(\d\d?[a-z]*[-. ]*)?\b{_MONTH}[-.,/ ]+\d)"
)
_LIKELY_SPAN = 35  # years; due dates reach about so far ahead
_NO_DATE = datetime(2000, 1, 1)  # fills in what a cell leaves out


def is_date(column: Column) -> Bools:
    return matches(trimmed(column.cells), _DATE)


def read_dates(column: Column, reading: Reading, *, order_only: bool = False) -> Array:
    """With ``order_only``, a doubt about day and month passes if it leaves the order of the rows alone."""
    for kind in () if column.date_format else (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        try:
            column.cells[:100].cast(kind)
            return column.cells.cast(kind).to_numpy()
        except pa.ArrowInvalid:
            continue
    if not column.date_format and len(bad := np.flatnonzero(~is_date(column))):
        raise _not_a_date(column, int(bad[0]), None)
    texts, codes = column.distinct
    stated = column.date_format or reading.dates
    styles = [stated] if stated else ["day-first", "month-first"]
    readings = [_parse_all(texts, each)[codes] for each in styles]
    complete = [dates for dates in readings if not np.isnat(dates).any()]
    if not complete:
        best = min(range(len(styles)), key=lambda each: np.isnat(readings[each]).sum())
        raise _not_a_date(column, int(np.argmax(np.isnat(readings[best]))), styles[best])
    if len(complete) == 2 and not (
        same_order(*complete) if order_only else (complete[0] == complete[1]).all()
    ):
        row = int(np.argmax(complete[0] != complete[1]))
        raise MonooptError(
            f"{column.place(row)}: {quote(column.text(row))} can begin with the day or with the month, and "
            "no other cell tells which. Say --dates day-first or --dates month-first "
            '(dates = "day-first" in a model file).'
        )
    return _with_centuries(column, complete[0], reading.latest_year)


def _parse_all(texts: list[str], style: str) -> Array:
    dates = np.full(len(texts), "NaT", "datetime64[us]")
    for position, text in enumerate(texts):
        if position % 5000 == 0:
            checkpoint("reading dates", position, len(texts))
        with suppress(ValueError, OverflowError, re.error):
            date = _parse(text.strip(), style)
            dates[position] = date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    return dates


def _parse(text: str, style: str) -> datetime:
    if style not in ("day-first", "month-first"):
        return datetime.strptime(text, style)
    numeric, day_first = re.match(_YEAR_LAST, text), style == "day-first"
    date = parser.parse(text, default=_NO_DATE, dayfirst=day_first and bool(numeric))
    # The parser swaps day and month where only that gives a date, and so would accept a mixed column.
    if numeric and date.month != int(numeric[2 if day_first else 1]):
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
