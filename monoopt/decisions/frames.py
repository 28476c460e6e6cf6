"""Read decisions that are given as a table in Python, such as a list of changes that pandas has read."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monoopt.decisions.keys import read_key, restore_deleted, without_stale_writing
from monoopt.decisions.lines import KEY, FilledList, filled_list
from monoopt.decisions.reading import refuse_other_rows_key
from monoopt.decisions.respelling import are_same_numbers
from monoopt.errors import MonooptError
from monoopt.model.stated_order import Criteria
from monoopt.model.statement import Statement
from monoopt.model.values import is_a


def read_frame(given: Any, statement: Statement) -> FilledList:
    if not (columns := _columns(given)):
        return FilledList()
    order, ids = statement.order, columns["id"]
    compared = (*order.columns, *order.segments) if isinstance(order, Criteria) else ()
    row_of_id = {each: row for row, each in enumerate(statement.rows.all_ids())}
    keys = [read_key(str(cell)) for cell in columns.get(KEY, [""] * len(ids))]
    id_of_text = {str(each): each for each in row_of_id} if any(keys) else {}
    has_same_ids = any(key and key.id in id_of_text for key in keys)
    for at, key in enumerate(keys):
        if key and has_same_ids:  # pandas reads the id 007 as 7
            refuse_other_rows_key(str(ids[at]), key, id_of_text, f"Line {at + 1} of the decisions")
            ids[at] = id_of_text.get(key.id, key.id)
    restore_deleted(columns, keys)
    filled = filled_list(columns, [column.name for column in compared])

    differences = {}
    for at, line in enumerate(filled.lines):
        row = row_of_id.get(line.id)
        if row is not None and any(value is not None for value in line.values.values()):
            differences[at] = [
                f"{column.name} was {'blank' if then is None else then} and is {column.shown(row)}"
                for column in compared
                if column.name in line.values
                and not _is_same(then := line.values[column.name], column.value(row))
            ]
    level_of_text = {str(level): level for level in statement.scale.levels}
    lines = [
        without_stale_writing(line, key, level_of_text.get(key.offered, line.new)) if key else line
        for line, key in zip(filled.lines, keys, strict=True)
    ]
    return replace(filled, lines=lines, differences=differences)


def _columns(given: Any) -> dict[str, list[Any]]:
    if is_a(given, "polars", "DataFrame"):
        columns = dict(given.to_dict(as_series=False))
    else:
        try:
            frame = pd.DataFrame(given, dtype=object)
        except (ValueError, TypeError):
            raise MonooptError(
                "decisions must be a table, such as a DataFrame, with the columns id, decision and new."
            ) from None
        if not len(frame):
            return {}
        frame = frame.reset_index() if frame.index.name == "id" and "id" not in frame else frame
        columns = {str(name): column.tolist() for name, column in frame.items()}
    for needed in ("id", "decision"):
        if needed not in columns:
            raise MonooptError(f"The decisions have no column {needed!r}. They need id, decision and new.")
    return columns


def _is_same(then: Any, now: Any) -> bool:
    """A list that has been through a file has its dates as text, and may have lost a float's last bit.

    >>> _is_same("22%", 0.22), _is_same("2024-02-11", np.datetime64("2024-02-11T00")), _is_same(1, 2)
    (True, True, False)
    """
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=1e-12)
    if isinstance(then, str) and isinstance(now, int | float):
        return then == str(now) or bool(are_same_numbers([then], [str(now)])[0])
    if isinstance(then, str) and isinstance(now, np.datetime64):
        with suppress(ValueError):
            then = np.datetime64(then)
    return bool(then == now)
