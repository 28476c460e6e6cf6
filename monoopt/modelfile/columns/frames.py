"""Columns that were read from a file, as the pandas objects that `Problem` takes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from monoopt.arrays import Ints
from monoopt.modelfile.columns.criteria import Criterion
from monoopt.tables.levels import Level, names_in
from monoopt.tables.table import Column


def categories(ranks: Ints, levels: Sequence[Level]) -> Any:
    return pd.Categorical.from_codes(ranks, categories=pd.Index(list(levels)), ordered=True)


def as_frame(criteria: Sequence[Criterion], segments: Sequence[Column]) -> pd.DataFrame:
    columns = {each.name: _values(each) for each in criteria}
    for column in segments:
        names, codes = names_in(column)
        columns[column.name] = categories(codes, names)
    return pd.DataFrame(columns, copy=False)


def _values(criterion: Criterion) -> Any:
    if criterion.levels:
        return categories(criterion.values, criterion.levels)
    if criterion.blank is None:
        return criterion.values
    if criterion.values.dtype.kind == "i":
        return pd.arrays.IntegerArray(criterion.values, criterion.blank)
    return pd.Series(criterion.values).mask(criterion.blank)
