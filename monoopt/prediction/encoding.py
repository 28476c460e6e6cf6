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
from monoopt.model.values import as_array
from monoopt.prediction.fields import Field, criterion_field, segment_field
from monoopt.prediction.frames import to_pandas
from monoopt.prediction.sample import Role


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
        given = to_pandas(X)
        table = given.to_frame() if isinstance(given, pd.Series) else given
        if not isinstance(table, pd.DataFrame):
            if (cells := as_array(X)).ndim not in (1, 2):
                raise MonooptError(
                    "X must be a table, with a row for each case and a column for each criterion."
                )
            table = pd.DataFrame(cells, copy=False)
        rows, values = Rows(X, len(table), ids=ids), np.empty((len(self.fields), len(table)))
        positions = self._positions(list(table.columns), named=table is given) if len(table) else []
        for at, position in enumerate(positions):
            values[at] = self.fields[at].read(table.iloc[:, position], rows)
        return values, rows

    def _positions(self, given: list[Any], named: bool) -> list[int]:
        names = [each.name for each in self.fields]
        if named and all(given.count(name) == 1 for name in names):
            return [given.index(name) for name in names]
        unnamed = self.is_unnamed
        if named and not unnamed and given != names:
            absent = next(name for name in names if given.count(name) != 1)
            raise MonooptError(
                f"X needs exactly one column {absent!r}. The predictor reads {listing(map(repr, names), 30)}."
            )
        if len(given) != len(names):
            raise MonooptError(
                f"X must have a row for each case and {len(names)} columns; it has {len(given)}."
            )
        if not unnamed and not named and self.fields[-1].kind == "segment":
            raise MonooptError(f"The segments are found by name. Pass a DataFrame with {listing(names, 30)}.")
        return names if unnamed else list(range(len(names)))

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
