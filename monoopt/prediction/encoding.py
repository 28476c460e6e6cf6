"""How a predictor finds its columns in a table, and what its smooth model reads of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats
from monoopt.errors import MonooptError
from monoopt.messages import listing
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria
from monoopt.prediction.fields import Field, criterion_field, segment_field
from monoopt.prediction.sample import Role
from monoopt.regression.frames import to_pandas
from monoopt.regression.new_rows import fitted_columns


@dataclass(frozen=True)
class Encoding:
    """*Values* have a line for each field: first the criteria, then the segments."""

    fields: tuple[Field, ...]

    @classmethod
    def of(cls, stated: Criteria) -> tuple["Encoding", Floats]:
        """The encoding of a problem's columns, and the values of its rows."""
        read = [*map(criterion_field, stated.columns), *map(segment_field, stated.segments)]
        return cls(tuple(field for field, _ in read)), np.array([values for _, values in read])

    def read(self, X: Any, ids: Any = None) -> tuple[Floats, Rows]:
        """The values of new rows. A DataFrame is read by name, and may have further columns."""
        names, given = [each.name for each in self.fields], to_pandas(X)
        table = fitted_columns(given, sorted(names) if self.is_unnamed else names)
        if self.is_unnamed:
            table = table.iloc[:, names]
        elif self.fields[-1].kind == "segment" and len(table) and not isinstance(given, pd.DataFrame):
            raise MonooptError(f"The segments are found by name. Pass a DataFrame with {listing(names, 30)}.")
        rows, values = Rows(X, len(table), ids=ids), np.empty((len(self.fields), len(table)))
        for at, field in enumerate(self.fields):
            values[at] = field.read(table.iloc[:, at], rows)
        return values, rows

    @property
    def is_unnamed(self) -> bool:
        """Were the columns those of an array, so that their names are their positions?"""
        return {each.name for each in self.fields} == set(range(len(self.fields)))

    @property
    def roles(self) -> tuple[Role, ...]:
        """The role of each line of `inputs`."""
        roles: list[Role] = ["category" if each.kind == "segment" else "rising" for each in self.fields]
        roles += ["free" if each.missing == "apart" else "rising" for each in self.fields if each.missing]
        return tuple(roles)

    def inputs(self, values: Floats) -> Floats:
        """What the smooth model reads: the values, then a step at the blanks of each field."""
        gapped = [at for at, each in enumerate(self.fields) if each.missing]
        if not gapped:
            return values
        inputs = np.vstack([values, np.where(np.isinf(values[gapped]), np.sign(values[gapped]), 0)])
        for at in gapped:
            if self.fields[at].missing == "apart":
                inputs[at, np.isinf(values[at])] = self.fields[at].typical
        return inputs
