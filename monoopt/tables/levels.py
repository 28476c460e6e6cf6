"""Match cells to named levels, and tell which cells hold no value."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pyarrow.compute as pc

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote, suggestion
from monoopt.tables.numbers import decimal_mark_in, readings, unclear_mark
from monoopt.tables.table import Column, as_cells, mask, trimmed

Level = str | int | float

_SPREADSHEET_ERRORS = (
    "#n/a",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "#null!",
    "#spill!",
    "#calc!",
)
_NO_VALUE = ("", "?", ".", "..", "na", "<na>", "n/a", "nan", "null", "\\n", *_SPREADSHEET_ERRORS)
_NONE, _SEVERAL, _UNCLEAR_MARK = -1, -2, -3
_YES = ("yes", "y", "true", "t", "1", "1.0", "x")
_NO = ("no", "n", "false", "f", "0", "0.0", "")


def is_missing(column: Column, levels: Sequence[Level] | None = None) -> Bools:
    """A declared code. Or a blank, "?" or "NA", unless a level or an alias has that very name."""
    if column.plain_numbers is not None:
        return np.isnan(column.plain_numbers) | is_coded(column)
    names = {fold(str(level)) for level in (*(levels or ()), *column.aliases)}
    marks = as_cells([mark for mark in _NO_VALUE if mark not in names])
    return mask(pc.is_in(pc.ascii_lower(trimmed(column.cells)), marks)) | is_coded(column)


def is_coded(column: Column) -> Bools:
    """Which cells hold one of the column's missing codes. The code -999 also stands for -999.0."""
    if not column.missing_codes:
        return np.zeros(len(column.lines), bool)
    numbers = readings(column.missing_codes, ".")[0]
    if column.plain_numbers is not None and column.decimal != ",":
        return np.isin(column.plain_numbers, numbers)
    texts, codes = column.distinct
    names = set(map(fold, column.missing_codes))
    found = np.array([fold(text) in names for text in texts], bool)
    if not np.isnan(numbers).all():
        found |= np.isin(readings(texts, _mark_of(column))[0], numbers)
    return found[codes]


def _mark_of(column: Column) -> str | None:
    is_stored = column.stored_as_number is not None and column.stored_as_number.all()
    return "." if is_stored else decimal_mark_in([column]) or column.decimal


def _look_up(keys: Iterable[Hashable], known: Iterable[Hashable]) -> list[int]:
    positions: dict[Hashable, int] = {}
    for position, key in enumerate(known):
        positions[key] = _SEVERAL if key in positions else position
    return [positions.get(key, _NONE) for key in keys]


def _match(texts: Sequence[str], levels: Sequence[Level], mark: str | None) -> Ints:
    """The strictest way comes first: ratings such as Aa and AA differ by letter case alone."""
    names = list(map(str, levels))
    found = np.array(_look_up(map(str.strip, texts), map(str.strip, names)), np.int32)
    if len(rest := np.flatnonzero(found == _NONE)):
        found[rest] = _look_up((fold(texts[at]) for at in rest.tolist()), map(fold, names))
    if len(rest := np.flatnonzero(found == _NONE)):
        numbers = readings(names, ".")[0].tolist()
        point, comma = (
            np.array(_look_up(each.tolist(), numbers))
            for each in readings([texts[at] for at in rest.tolist()], mark)
        )
        is_unclear = (point >= 0) & (comma >= 0) & (point != comma)
        found[rest] = np.where(is_unclear, _UNCLEAR_MARK, np.maximum(point, comma))
    return found


def positions_of(texts: Sequence[str], levels: Sequence[Level], mark: str | None = None) -> Ints:
    """Each text's position among the levels, or -1. ``mark`` is the texts' decimal mark, if it is known.

    >>> positions_of([" LOW", "2.0", "mid"], ["low", 2]).tolist()
    [0, 1, -1]
    """
    return np.maximum(_match(texts, levels, mark), _NONE)


def is_alias(column: Column, levels: Sequence[Level]) -> Bools:
    texts, codes = column.distinct
    return (_match(texts, [*levels, *column.aliases], _mark_of(column)) >= len(levels))[codes]


def read_ranks(column: Column, levels: Sequence[Level], way_out: str) -> Ints:
    """Each cell's position among the levels; -1 where it holds no value."""
    texts, codes = column.distinct
    found = _match(texts, [*levels, *column.aliases], _mark_of(column))
    if len(unclear := np.flatnonzero(found == _UNCLEAR_MARK)):
        raise unclear_mark(column, int(np.argmax(codes == unclear[0])))
    meant = np.array([*range(len(levels)), *_meanings(column, levels), _NONE], np.int32)
    ranks = np.where(is_coded(column), _NONE, meant[np.maximum(found, _NONE)][codes])
    if (ranks < 0).any() and len(unknown := np.flatnonzero((ranks < 0) & ~is_missing(column, levels))):
        text = column.text(unknown[0])
        raise MonooptError(
            f"{column.place(unknown[0])}: {quote(text)} is not one of the levels "
            f"{listing(map(quote, levels))}.{suggestion(text, list(map(str, levels)))} Correct it, or "
            f"{way_out}. A model file can also list it under aliases, or under missing_codes."
        )
    return ranks


def _meanings(column: Column, levels: Sequence[Level]) -> list[int]:
    """The position of the level that each alias stands for."""
    ranks = positions_of(list(column.aliases.values()), levels, ".").tolist()
    for (alias, level), rank in zip(column.aliases.items(), ranks, strict=True):
        if rank < 0 or alias in map(str, levels):
            fault = f"stands for {quote(level)}, which is not" if rank < 0 else "is itself"
            raise MonooptError(
                f"The alias {quote(alias)} of column {quote(column.name)} {fault} one of the levels "
                f"{listing(map(quote, levels))}. Correct the aliases, or the levels."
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
        others = positions_of(column.levels, [*column.missing_codes, *column.aliases], ".")
        return [level for level, other in zip(column.levels, others, strict=True) if other < 0]
    top = {fold(text) for text in column.cells[:100].to_pylist()}
    top -= {*_NO_VALUE, *map(fold, (*column.missing_codes, *column.aliases))}
    return ["false", "true"] if top and top <= {"false", "true"} else None


def read_flags(column: Column) -> Bools:
    texts, codes = column.distinct
    blanks = set(map(fold, column.missing_codes)) - set(_YES)
    keys = ["" if key in blanks else key for key in map(fold, texts)]
    for code, key in enumerate(keys):
        if key not in _YES + _NO:
            raise MonooptError(
                f"{column.place(int(np.argmax(codes == code)))}: {quote(texts[code])} is neither yes nor no. "
                "Write yes, no, true, false, 1, 0 or x, or leave it blank for no."
            )
    return np.array([key in _YES for key in keys])[codes]
