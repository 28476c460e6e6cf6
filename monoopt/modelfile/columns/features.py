"""Read the columns that have no direction, for `suspects`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.modelfile.columns.criteria import kind_of, read_criterion
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.spec import CriterionSpec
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
