"""Recognise ids and values that have been through a spreadsheet, which respells numbers and dates."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from dateutil import parser

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, quote
from monoopt.modelfile.dataset import Dataset
from monoopt.tables.numbers import readings
from monoopt.tables.table import Column, trimmed

_SHORTENED = re.compile(r"\d([.,]\d+)?E\+\d+")
_WHOLE = re.compile(r"0*(\d{1,15})([.,]0+)?")  # a spreadsheet keeps 15 digits


def require_ids(data: Dataset, option: str) -> None:
    if not data.names.has_ids:
        raise MonooptError(
            f"--{option} matches rows by their ids, since lines move from one table to the next. Name the "
            "column of ids with --id (id = ... in a model file)."
        )


def require_own_ids(data: Dataset) -> None:
    """For a review, in which any row can come up for a decision."""
    require_ids(data, "decisions")
    if "" in (ids := data.names.keys()):
        raise MonooptError(
            f"{data.names.column.place(ids.index(''))}: the id is blank. Give each row its own id."
        )
    _refuse_duplicates(ids, data.names.column)


def as_ids(column: Column, ids: Sequence[str]) -> list[str]:
    """The cells, each spelt as in ``ids`` if it is one of them but for letter case or leading zeros."""
    texts, known = trimmed(column.cells).to_pylist(), set(ids)
    if not (strays := [at for at, text in enumerate(texts) if text and text not in known]):
        return texts
    unclaimed: dict[str, list[str]] = {}
    for each in known.difference(texts):
        unclaimed.setdefault(_loosely(each), []).append(each)
    for at in strays:
        found = unclaimed.get(_loosely(texts[at]), [])
        if len(found) > 1 or _SHORTENED.fullmatch(texts[at]):
            raise MonooptError(
                f"{column.place(at)}: the id {quote(texts[at])} no longer tells which row is meant; a "
                "spreadsheet may have respelt it. Restore it, and format that column as text."
            )
        texts[at] = found[0] if found else texts[at]
    return texts


def rows_of(column: Column, data: Dataset) -> Ints:
    """For each line of a table with one line for each id, its row in ``data``, or -1."""
    ids = data.names.keys()
    row_of_id = {each: row for row, each in enumerate(ids) if each}
    texts = as_ids(column, ids)
    rows = np.array([row_of_id.get(text, -1) for text in texts])
    _refuse_duplicates(texts, column)
    _refuse_duplicates(ids, data.names.column)
    return rows


def _refuse_duplicates(ids: Sequence[str], column: Column) -> None:
    first: dict[str, int] = {}
    for at, each in enumerate(ids if len(set(ids)) < len(ids) else ()):
        if each and first.setdefault(each, at) != at:
            raise MonooptError(
                f"{column.place(at)}: the id {quote(each)} is a duplicate of that on {column.noun} "
                f"{column.lines[first[each]]}. Give each row its own id."
            )


def is_same_value(first: str, second: str) -> bool:
    """
    >>> is_same_value("35%", "0,35"), is_same_value("2024-03-01", "01.03.2024"), is_same_value("7", "7.1")
    (True, True, False)
    """
    if fold(first) == fold(second):
        return True
    ones, others = np.transpose(readings([first, second], None))
    if not np.isnan([*ones, *others]).all():
        # A spreadsheet saves a long decimal to CSV as it displays it, with about ten digits.
        return any(
            one == other or (one % 1 != 0 and math.isclose(one, other, rel_tol=1e-8, abs_tol=1e-9))
            for one, other in [*zip(ones, others), *zip(others, ones), *zip(ones, others[::-1])]  # noqa: B905
        )
    with suppress(ValueError, OverflowError):
        dates = [
            {parser.parse(text, dayfirst=way and not text[:4].isdigit()) for way in (False, True)}
            for text in (first, second)
        ]
        return bool(dates[0] & dates[1])
    return False


def _loosely(text: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else fold(text)
