"""Dates and times as criteria: ISO, 31/12/2024, 12/31/24, 31 Dec 2024, 14:30."""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from dateutil import parser

from monoopt.arrays import Array, Bools
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.progress import checkpoint
from monoopt.tables.numbers import same_order
from monoopt.tables.table import Column, matches, trimmed

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_LAST = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_DATE = (
    rf"(?i)^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d$|{_YEAR_LAST}|\d\d?:\d\d"
    rf"|([a-z]+,? )?(\d\d?[a-z]*[-. ]*)?\b{_MONTH}[-.,/ ]+\d)"
)
_NO_DATE = datetime(2000, 1, 1)  # fills in what a cell leaves out


def is_date(column: Column) -> Bools:
    return matches(trimmed(column.cells), _DATE)


def read_dates(column: Column, style: str | None) -> Array:
    """``style`` is "day-first", "month-first", or None to stop if the two order the rows differently."""
    for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        try:
            column.cells[:100].cast(kind)
            return column.cells.cast(kind).to_numpy()
        except pa.ArrowInvalid:
            continue
    if len(bad := np.flatnonzero(~is_date(column))):
        raise _not_a_date(column, int(bad[0]), None)
    texts, codes = column.distinct
    styles = [style] if style else ["day-first", "month-first"]
    readings = [_parse_all(texts, each == "day-first")[codes] for each in styles]
    complete = [dates for dates in readings if not np.isnat(dates).any()]
    if not complete:
        best = min(range(len(styles)), key=lambda each: np.isnat(readings[each]).sum())
        raise _not_a_date(column, int(np.argmax(np.isnat(readings[best]))), styles[best])
    if len(complete) == 2 and not same_order(*complete):
        row = int(np.argmax(complete[0] != complete[1]))
        raise MonooptError(
            f"{column.place(row)}: {quote(column.text(row))} can begin with the day or with the month, and "
            "no other cell tells which. Say --dates day-first or --dates month-first "
            '(dates = "day-first" in a model file).'
        )
    return complete[0]


def _parse_all(texts: list[str], day_first: bool) -> Array:
    dates = np.full(len(texts), "NaT", "datetime64[us]")
    for position, text in enumerate(texts):
        if position % 5000 == 0:
            checkpoint("reading dates", position, len(texts))
        text = text.strip()
        numeric = re.match(_YEAR_LAST, text)
        try:
            date = parser.parse(text, default=_NO_DATE, dayfirst=day_first and bool(numeric))
        except (ValueError, OverflowError):
            continue
        # The parser swaps day and month where only that gives a date, and so would accept a mixed column.
        if not numeric or date.month == int(numeric[2 if day_first else 1]):
            dates[position] = date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    return dates


def _not_a_date(column: Column, row: int, style: str | None) -> MonooptError:
    return MonooptError(
        f"{column.place(row)}: {quote(column.text(row))} is not a date like the others"
        f"{f' (read {style})' if style else ''}. Correct it; 2024-12-31 is always understood."
    )
