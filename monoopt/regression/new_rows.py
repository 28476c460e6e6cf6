"""New rows, read on the criteria of the rows that were fitted."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monoopt.errors import MonooptError
from monoopt.messages import listing, plural
from monoopt.model.columns import Column, read_columns
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria
from monoopt.model.values import as_array
from monoopt.regression.frames import to_pandas


def with_new_rows(fitted: Criteria, names: Sequence[Hashable], X: Any) -> tuple[Criteria, Rows]:
    """The rows of ``X``, followed by the fitted ones. ``names`` are the fitted columns, in order."""
    table = fitted_columns(X, list(names))
    if not len(table):
        raise MonooptError("X has no rows. Give at least one.")
    rows = Rows(X, len(table))
    segments = {names.index(each.name): each for each in fitted.segments}
    criteria = iter(fitted.columns)
    columns = [segments[at] if at in segments else next(criteria) for at in range(len(names))]
    joined = pd.concat([_joined(table.iloc[:, at], each, rows) for at, each in enumerate(columns)], axis=1)
    read, read_segments = read_columns(
        joined.set_axis(list(names), axis=1),
        (),
        [each.name for each in fitted.segments],
        None if rows.index is None else np.append(np.array(rows.index, dtype=object), range(fitted.n_rows)),
        {each.name: each.missing for each in fitted.columns if each.missing},
    )
    read = [replace(new, decreasing=old.decreasing) for new, old in zip(read, fitted.columns, strict=True)]
    return Criteria(tuple(read), tuple(read_segments)), rows


def fitted_columns(X: Any, names: list[Hashable]) -> pd.DataFrame:
    """The columns ``names`` of new rows, in that order. The predictor finds its columns here too.

    A DataFrame's columns go by name, unless the fit had no names. Those of an array go by position.
    """
    table = to_pandas(X)
    if isinstance(table, pd.DataFrame):
        given: list[Hashable] = list(table.columns)
        if all(given.count(name) == 1 for name in names):
            return table.iloc[:, [given.index(name) for name in names]]
        if names not in (given, list(range(len(names)))):
            if absent := [name for name in names if name not in given]:
                raise MonooptError(f"X lacks the fitted columns {listing(map(repr, absent))}. Add them.")
            repeated = next(name for name in names if given.count(name) > 1)
            raise MonooptError(f"X has more than one column {repeated!r}. Keep one of them.")
    elif not isinstance(table, pd.Series):
        if not 1 <= (table := as_array(table)).ndim <= 2:
            raise MonooptError("X must be a table with a row for each case and a column for each criterion.")
        if not len(table):
            table = np.empty((0, len(names)))
    table = pd.DataFrame(table, copy=False)
    if table.shape[1] != len(names):
        raise MonooptError(
            f"X has {plural(table.shape[1], 'column')}, but the fit has {len(names)}. Give a table with a "
            "row for each case, and the same columns."
        )
    return table


def _joined(new: pd.Series, old: Column, rows: Rows) -> pd.Series:
    if old.levels is None or isinstance(old.levels, np.ndarray):
        cells = pd.Series(old.values if old.levels is None else old.levels[old.values])
        return pd.concat([new, cells if old.blank is None else cells.mask(old.blank)], ignore_index=True)
    levels = pd.Index(old.levels, tupleize_cols=False)
    codes = levels.get_indexer(pd.Index(new.astype(object), tupleize_cols=False))
    for row in np.flatnonzero((codes < 0) & new.notna().to_numpy())[:1]:
        raise MonooptError(
            f"Column {old.name!r} holds {new.astype(object).iloc[row]!r} for {rows.name(int(row))}, which "
            f"the fit does not know. It knows {listing(map(repr, levels.tolist()))}."
        )
    old_codes = old.values if old.blank is None else np.where(old.blank, -1, old.values)
    return pd.Series(pd.Categorical.from_codes(np.append(codes, old_codes), levels, ordered=True))
