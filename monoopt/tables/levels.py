"""Match cells to named levels, and tell which cells hold no value."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote, suggestion
from monoopt.tables.table import Column, as_cells, mask, trimmed

Level = str | int | float

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?")
_NO_VALUE = ("", "?", "na", "n/a", "nan", "null", *_SPREADSHEET_ERRORS)
_YES = ("yes", "y", "true", "t", "1", "1.0", "x")
_NO = ("no", "n", "false", "f", "0", "0.0", "")


def is_missing(column: Column, levels: Sequence[Level] | None = None) -> Bools:
    """A blank, "?" or "NA", unless a level has that very name."""
    if column.plain_numbers is not None:
        return np.isnan(column.plain_numbers)
    names = {fold(str(level)) for level in levels or ()}
    marks = as_cells([mark for mark in _NO_VALUE if mark not in names])
    return mask(pc.is_in(pc.ascii_lower(trimmed(column.cells)), marks))


def _keys(text: str) -> list[object]:
    """Ways to recognise a level, strictest first: ratings such as Aa and AA differ by letter case alone."""
    try:
        number = [float(text.replace(",", "."))]
    except ValueError:
        number = []
    return [(text.strip(),), fold(text), *number]


def positions_of(texts: Sequence[str], levels: Sequence[Level]) -> Ints:
    """Each text's position among the levels, or -1.

    >>> positions_of([" LOW", "2.0", "mid"], ["low", 2]).tolist()
    [0, 1, -1]
    """
    known: dict[object, int] = {}
    for position, level in enumerate(levels):
        for key in _keys(str(level)):
            known[key] = -1 if key in known else position
    found = (next((known[key] for key in _keys(text) if key in known), -1) for text in texts)
    return np.fromiter(found, np.int32, len(texts))


def read_ranks(column: Column, levels: Sequence[Level], way_out: str) -> Ints:
    """Each cell's position among the levels; -1 where it holds no value."""
    texts, codes = column.distinct
    ranks = positions_of(texts, levels)[codes]
    if (ranks < 0).any() and len(unknown := np.flatnonzero((ranks < 0) & ~is_missing(column, levels))):
        text = column.text(unknown[0])
        raise MonooptError(
            f"{column.place(unknown[0])}: {quote(text)} is not one of the levels "
            f"{listing(map(quote, levels))}.{suggestion(text, list(map(str, levels)))} Correct it, or "
            f"{way_out}."
        )
    return ranks


def names_in(column: Column) -> tuple[list[str], Ints]:
    """The different names, each in its commonest spelling, and each row's position among them."""
    texts, codes = column.distinct
    places: dict[str, int] = {}
    merged = [places.setdefault(fold(text), len(places)) for text in texts]
    names: dict[int, str] = {}
    for code in np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable").tolist():
        names.setdefault(merged[code], texts[code].strip())
    return [names[place] for place in range(len(places))], np.array(merged, np.int32)[codes]


def own_levels(column: Column) -> list[Level] | None:
    """An order that needs no declaring: the file's own, or false below true."""
    if column.levels is not None:
        return list(column.levels)
    top = {fold(text) for text in column.cells[:100].to_pylist()} - set(_NO_VALUE)
    return ["false", "true"] if top and top <= {"false", "true"} else None


def read_flags(column: Column) -> Bools:
    texts, codes = column.distinct
    keys = [fold(text) for text in texts]
    for code, key in enumerate(keys):
        if key not in _YES + _NO:
            raise MonooptError(
                f"{column.place(int(np.argmax(codes == code)))}: {quote(texts[code])} is neither yes nor no. "
                "Write yes, no, true, false, 1, 0 or x, or leave it blank for no."
            )
    return np.array([key in _YES for key in keys])[codes]
