"""Recognise ids and values that have been through a spreadsheet, which respells much."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property

import numpy as np

from monoopt.arrays import Array, Bools
from monoopt.errors import MonooptError
from monoopt.messages import fold, quote
from monoopt.tables.dates import is_date, read_dates
from monoopt.tables.identifiers import RowNames
from monoopt.tables.numbers import readings
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, as_cells, trimmed

_SHORTENED = re.compile(r"\d([.,]\d+)?E\+\d+")
_WHOLE = re.compile(r"0*(\d{1,15})([.,]0+)?")  # a spreadsheet keeps 15 digits
_NUMBER = re.compile(r"(?i)[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = re.compile(
    rf"(?i)\d{{1,4}}([-/:]\d{{1,4}}|(\.\d{{1,4}}){{2}})[-/:. \d]*([ap]m)?"
    rf"|(\d+[-/. ]*)?{_MONTH}[-/., ]*\d[-/, \d]*|\d+[-/. ]*{_MONTH}"
)
_GARBLED = re.compile("[?\ufffdÂÃÄÅÐÑ√]")  # what accents become in the wrong code page
_DAY_NUMBER = re.compile(r"[1-6]\d{4}")  # how a spreadsheet counts dates


def require_ids(names: RowNames, option: str) -> None:
    if not names.has_ids:
        raise MonooptError(
            f"--{option} matches rows by their ids, since lines move from one table to the next. Name the "
            "column of ids with --id (id = ... in a model file)."
        )


def refuse_duplicates(ids: Sequence[str], column: Column) -> None:
    if len(set(ids)) == len(ids):
        return
    first: dict[str, int] = {}
    for at, each in enumerate(ids):
        if each and first.setdefault(each, at) != at:
            raise MonooptError(
                f"{column.place(at)}: the id {quote(each)} is a duplicate of that on {column.noun} "
                f"{column.lines[first[each]]}. Give each row its own id."
            )


def as_ids(column: Column, ids: Collection[str], claimed: Collection[str] = ()) -> list[str]:
    """The cells, each spelt as in ``ids`` if it is one of them but for letter case or leading zeros.

    A cell that may be another respelling of an id that no other line has ``claimed`` is refused.
    """
    texts, known = trimmed(column.cells).to_pylist(), set(ids)
    if not any(texts):
        return texts
    unclaimed = _Unclaimed(known, known.difference(texts, claimed))
    if not unclaimed.by_number and known.issuperset(texts):
        return texts
    # A spreadsheet respells all ids of a kind, so one that still has an odd spelling vouches for the rest.
    is_unspoilt = not unclaimed.by_number or any(
        text in known and _as_number(text) not in (None, text) for text in texts
    )
    for at, text in enumerate(texts):
        if not text or (text in known and (is_unspoilt or text not in unclaimed.by_number)):
            continue
        found = [] if text in known else unclaimed.by_loose_spelling.get(_loosely(text), [])
        if len(found) == 1:
            texts[at] = found[0]
        elif (meant := found[0] if found else unclaimed.source_of(text)) or _SHORTENED.fullmatch(text):
            source = f" from {quote(meant)}" if meant else ""
            raise MonooptError(
                f"{column.place(at)}: the id {quote(text)} no longer tells which row is meant; a spreadsheet "
                f"may have respelt it{source}. Restore the ids, and format that column as text. A list from "
                "`relabel --changes` is safe from this."
            )
    return texts


class _Unclaimed:
    """The ids of the rows that no line names."""

    def __init__(self, known: set[str], unclaimed: set[str]) -> None:
        self._known, self._ids = known, sorted(unclaimed)

    @cached_property
    def by_loose_spelling(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for each in self._ids:
            found.setdefault(_loosely(each), []).append(each)
        return found

    @cached_property
    def by_number(self) -> dict[str, str]:
        return {number: each for each in self._ids if (number := _as_number(each)) not in (None, each)}

    @cached_property
    def _by_ascii(self) -> dict[str, str]:
        return {_ascii_part(each): each for each in self._ids if not each.isascii()}

    @cached_property
    def _like_a_date(self) -> str | None:
        return next(filter(_LIKE_A_DATE.fullmatch, self._ids), None)

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(_shape, self._known))

    def source_of(self, text: str) -> str | None:
        """An id from which a spreadsheet may have made this text."""
        if (number := _as_number(text)) in self.by_number:
            return self.by_number[number]
        if _GARBLED.search(text) and _ascii_part(text) in self._by_ascii:
            return self._by_ascii[_ascii_part(text)]
        is_dated = _LIKE_A_DATE.fullmatch(text) or _DAY_NUMBER.fullmatch(text)
        return self._like_a_date if is_dated and _shape(text) not in self._shapes else None


def may_become(original: str, text: str) -> bool:
    """Whether a spreadsheet can turn the one id into the other.

    >>> may_become("1.10", "1.1"), may_become("3-12", "12-Mar"), may_become("L101", "L102")
    (True, True, False)
    """
    if (number := _as_number(original)) is not None:
        return number == _as_number(text) or not original.isdecimal() or bool(_SHORTENED.fullmatch(text))
    is_garbled = bool(_GARBLED.search(text)) and _ascii_part(original) == _ascii_part(text)
    return is_garbled or fold(original) == fold(text) or bool(_LIKE_A_DATE.fullmatch(original))


def _loosely(text: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else fold(text)


def _as_number(text: str) -> str | None:
    """What is left of an id once a spreadsheet has held it as a number. Long ones end in zeros.

    >>> _as_number("1E5"), _as_number("1.10"), _as_number("1234567890123456"), _as_number("L1")
    ('100000', '1.1', '1234567890123400', None)
    """
    if text.isdecimal() and text.isascii():
        digits = text.lstrip("0") or "0"
        return digits if len(digits) <= 15 else digits[:14].ljust(len(digits), "0")  # the 15th may be rounded
    return f"{float(text.replace(',', '.')):.15g}" if _NUMBER.fullmatch(text) else None


def _ascii_part(text: str) -> str:
    return re.sub(r"[^ ->@-~]+", "?", text)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text))


def are_same_numbers(first: Sequence[str], second: Sequence[str]) -> Bools:
    """
    >>> are_same_numbers(["35%", "7", "low"], ["0,35", "7.1", "low"]).tolist()
    [True, False, False]
    """
    same = np.zeros(len(first), dtype=bool)
    for one in readings(first, None):
        for other in readings(second, None):
            # A spreadsheet saves a long decimal to CSV as it displays it, with about ten digits.
            same |= (one == other) | ((one != np.floor(one)) & np.isclose(one, other, rtol=1e-8, atol=1e-9))
    return same


def is_same_date(then: str, now: str, date: Array, reading: Reading) -> bool:
    """Whether ``then`` is this date, when it is read in a way that gives it for the table's cell ``now``."""
    styles = [reading.dates] if reading.dates else ["day-first", "month-first"]
    year = reading.latest_year
    return any(_date(then, style, year) == date == _date(now, style, year) for style in styles)


@cache
def _date(text: str, style: str, latest_year: int | None) -> Array | None:
    column = Column("", as_cells([text]), np.zeros(1, dtype=np.int64))
    with suppress(MonooptError):
        if is_date(column)[0]:
            return read_dates(column, Reading.model_construct(dates=style, latest_year=latest_year))[0]
    return None
