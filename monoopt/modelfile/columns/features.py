"""Read the columns that have no direction, for `suspects`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.model.values import as_array
from monoopt.modelfile.columns.criteria import kind_of, read_criterion
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.spec import CriterionSpec
from monoopt.schema.table import to_pandas
from monoopt.tables.levels import is_missing, names_in
from monoopt.tables.table import Column


def read_feature_columns(data: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """Numbers, dates or unordered categories, any of which may have blanks."""
    columns = [data.column(name, "a feature") for name in names]
    for column in columns:
        if column.name not in data.unused:
            raise MonooptError(
                f"Column {quote(column.name)} has another use, as the label, a criterion or the like, so it "
                "cannot be a feature too. Drop it from one of the two."
            )
    return pd.DataFrame({column.name: _values(data, column) for column in columns})


def _values(data: Dataset, column: Column) -> Any:
    if (kind := kind_of(column)) == "text":
        return pd.Categorical(np.where(is_missing(column), -1, names_in(column)[1]))
    read = read_criterion(column, CriterionSpec(missing="apart"), data.spec, kind)
    return read.values if read.blank is None else pd.Series(read.values).mask(read.blank)


def for_rows_in_use(data: Dataset, table: Any) -> Any:
    """A table with a line for each row of the file loses the lines of the rows that were skipped."""
    if table is None or len(data.rows) == data.table.n_rows or len(table) != data.table.n_rows:
        return table
    if isinstance(table := to_pandas(table), pd.DataFrame | pd.Series):
        return table.iloc[data.rows].reset_index(drop=True)
    return as_array(table)[data.rows]


def as_features(data: Dataset, features: Any) -> Any:
    """From names of the table's columns, or from a table of the caller's own."""
    names = [features] if isinstance(features, str) else features
    if isinstance(names, list | tuple) and 0 < len(names) < len(data.rows) and isinstance(names[0], str):
        return read_feature_columns(data, names)
    return for_rows_in_use(data, features)
