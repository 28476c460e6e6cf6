"""The columns of a fit. All new rows are read through them, whatever was fitted."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Bools, Floats
from monoopt.assumptions.refusals import refuse_new_codes
from monoopt.errors import LimitError, MonooptError
from monoopt.messages import listing, plural, quote
from monoopt.model.as_is import AsIs, read_as_is
from monoopt.model.columns import Column
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria
from monoopt.model.values import as_array, foreign
from monoopt.schema.columns import FittedColumn

MAX_COMBINATIONS = 1_000_000


@dataclass(frozen=True, eq=False)
class Schema:
    """Rows are read as *values*: a line of floats for each column, first the criteria and then the segments.

    ``positions`` says where each column stands in an array. It is None if that is not known.
    """

    columns: tuple[FittedColumn, ...]
    positions: Sequence[int] | None = None

    @classmethod
    def of(
        cls,
        stated: Criteria,
        names: Sequence[Hashable] | None = None,
        counted: Bools | None = None,
        as_is: Collection[Hashable] = (),
    ) -> tuple["Schema", Floats]:
        """The schema of fitted columns, and the values of their rows.

        ``names`` are the columns in the caller's order. Only the ``counted`` rows make `combinations`.
        ``as_is`` names the columns that hold no codes, in new rows either.
        """
        read = [
            *map(FittedColumn.of_criterion, stated.columns),
            *map(FittedColumn.of_segment, stated.segments),
        ]
        columns = tuple(
            replace(
                column, as_is=column.name in as_is, seen=np.unique(line if counted is None else line[counted])
            )
            for column, line in read
        )
        positions = None
        if names is not None:
            segments = [list(names).index(each.name) for each in stated.segments]
            positions = [*(at for at in range(len(names)) if at not in segments), *segments]
        return cls(columns, positions), np.array([line for _, line in read])

    @property
    def names(self) -> list[Any]:
        return [each.name for each in self.columns]

    @property
    def is_unnamed(self) -> bool:
        """Were the columns those of an array, so that their names are their positions?"""
        return set(self.names) == set(range(len(self.columns)))

    def read(self, X: Any, ids: Any = None, as_is: Any = ()) -> tuple[Floats, Rows]:
        """The values of new rows. A DataFrame is read by name, and may have further columns."""
        table = self._arranged(to_pandas(X))
        rows, values = Rows(X, len(table), ids=ids), np.empty((len(self.columns), len(table)))
        for at, column in enumerate(self.columns):
            values[at] = column.read(table.iloc[:, at], rows)
        self._refuse_codes(values, as_is)
        return values, rows

    def _refuse_codes(self, values: Floats, as_is: Any) -> None:
        # Positions in as_is count as in an array.
        names = (
            self.names if self.positions is None else [self.names[at] for at in np.argsort(self.positions)]
        )
        stated = stated_of(as_is, names).columns
        for column, line in zip(self.columns, values, strict=True):
            if column.kind != "number" or column.exact is not None or column.as_is or column.name in stated:
                continue
            # A code lies outside the range of the fit.
            known, new = (column.numbers_of(each[np.isfinite(each)]) for each in (column.seen, line))
            if len(known) and len(new) and (new.min() < known.min() or new.max() > known.max()):
                refuse_new_codes(column.name, known, new)

    def criteria(self, values: Floats) -> Criteria:
        """Rows that compare as these do, from which to build an order."""
        criteria, segments = [], []
        for column, line in zip(self.columns, values, strict=True):
            if column.kind == "segment":
                segments.append(Column(column.name, line.astype(np.int32), levels=column.levels))
            elif column.missing == "apart" and np.isinf(line).any():
                criteria.append(Column(column.name, line, missing="apart", blank=np.isinf(line)))
            else:
                criteria.append(Column(column.name, line))
        return Criteria(tuple(criteria), tuple(segments))

    @property
    def sizes(self) -> list[int]:
        """How many values each column has in `combinations`."""
        return [len(_choices(each)) + each.withheld for each in self.columns]

    def combinations(self) -> tuple[Floats, dict[str, Any]]:
        """The rows of a complete table, as values and as columns to write. The last changes fastest."""
        sizes = self.sizes
        if math.prod(sizes) > MAX_COMBINATIONS:
            raise LimitError(
                f"There are {math.prod(sizes):,} combinations; the limit is {MAX_COMBINATIONS:,}. Column "
                f"{quote(self.names[np.argmax(sizes)])} alone has {max(sizes):,} values. Put such criteria "
                "in bands, and fit again."
            )
        lines, columns = [], {}
        for at, column in enumerate(self.columns):
            choices, picked = _choices(column), np.arange(math.prod(sizes)) // math.prod(sizes[at + 1 :])
            picked %= len(choices)
            cells = [column.decode(each) for each in choices]
            if any(isinstance(each, str) for each in cells):
                cells = [None if each is None else str(each) for each in cells]
            columns[str(column.name)] = pd.Series(pd.array(cells)).take(picked)
            lines.append(choices[picked])
        return np.array(lines), columns

    def _arranged(self, table: Any) -> pd.DataFrame:
        """The fitted columns, in the schema's order."""
        names = self.names
        if isinstance(table, pd.DataFrame):
            given = list(table.columns)
            if all(given.count(name) == 1 for name in names):
                return table.iloc[:, [given.index(name) for name in names]]
            if absent := [name for name in names if name not in given and not self.is_unnamed]:
                raise MonooptError(f"X lacks the fitted columns {listing(map(repr, absent))}. Add them.")
            if not self.is_unnamed and sorted(map(str, given)) != sorted(map(str, names)):
                repeated = next(name for name in names if given.count(name) > 1)
                raise MonooptError(f"X has more than one column {repeated!r}. Keep one of them.")
        elif not isinstance(table, pd.Series):
            if not 1 <= (table := as_array(table)).ndim <= 2:
                raise MonooptError(
                    "X must be a table with a row for each case and a column for each criterion."
                )
            if not len(table):
                return pd.DataFrame(np.empty((0, len(names))))
        frame = pd.DataFrame(table, copy=False)
        if frame.shape[1] != len(names):
            raise MonooptError(
                f"X has {plural(frame.shape[1], 'column')}, but the fit has {len(names)}. Give a table with "
                "a row for each case, and the same columns."
            )
        positions = names if self.is_unnamed else self.positions
        if positions is None and self.columns[-1].kind == "segment":
            raise MonooptError(f"The segments are found by name. Pass a DataFrame with {listing(names, 30)}.")
        return frame if positions is None else frame.iloc[:, list(positions)]


def stated_of(as_is: Any, names: Sequence[Hashable], y: Any = None) -> AsIs:
    """``as_is`` for a table with these columns, which need not all be criteria."""
    return read_as_is(as_is, Criteria(tuple(Column(name, np.empty(0)) for name in names)), None, y)


def to_pandas(values: Any) -> Any:
    """A DataFrame or Series of another library, such as polars, as that of pandas. Enums stay ordered."""
    return values if (other := foreign(values)) is None else other.to_pandas()


def _choices(column: FittedColumn) -> Floats:
    """All levels, or the numbers that the fitted rows have; and a blank if one of them has that."""
    return column.encode(np.unique(np.r_[np.arange(len(column.levels)), column.numbers_of(column.seen)]))
