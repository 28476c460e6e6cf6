"""A fit as it rates new rows, and as a file."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from monoopt.arrays import Array, Floats
from monoopt.errors import MonooptError
from monoopt.model.as_is import AsIs
from monoopt.model.stated_order import Criteria
from monoopt.model.types import ColumnNames, Labels, Table
from monoopt.order.build import build_order
from monoopt.regression.extension import Extension, extend
from monoopt.regression.measurements import below_one
from monoopt.regression.solving import Solution
from monoopt.schema.precedents import Precedents
from monoopt.schema.stored import StoredFit, envelope, require, stored_rows, unpacking
from monoopt.schema.table import Schema
from monoopt.storage.atomic import write_text
from monoopt.storage.guard import guarded
from monoopt.storage.kinds import json_kind

FORMAT, VERSION = "monoopt-rates", 1
RATES = json_kind("a saved fit", FORMAT)


@dataclass(frozen=True, eq=False)
class Lookup:
    """The precedents' ranks are positions in ``values``. ``reading`` says how a file's columns were read."""

    precedents: Precedents
    values: Floats
    weights: Floats
    label: Hashable
    reading: dict[str, Any] | None = None

    @classmethod
    def of(cls, solution: Solution, names: Sequence[Hashable], label: Hashable, as_is: AsIs) -> "Lookup":
        if not isinstance(stated := solution.order.stated, Criteria):
            raise MonooptError(
                "A graph has no criteria by which to place new rows. Add them to it with the weight 0, and "
                "fit again."
            )
        (schema, lines), rows = Schema.of(stated, names, as_is=as_is.columns), solution.precedents
        values, ranks = np.unique(solution.fitted[rows], return_inverse=True)
        points = solution.order.point_of_row[rows]
        weights: Array = np.bincount(points, below_one(solution.weights)[rows])[np.unique(points)]
        return cls(
            Precedents.of(schema, lines[:, rows], ranks, points, len(values), None), values, weights, label
        )

    def extended(self, new: Floats) -> Extension:
        """For rows that the schema has read."""
        known, count = self.precedents, new.shape[1]
        if not count:
            raise MonooptError("X has no rows. Give at least one.")
        order = build_order(known.schema.criteria(np.hstack([new, known.values])))
        fitted, weights = (np.pad(each, (count, 0)) for each in (self.values[known.ranks], self.weights))
        return extend(order, fitted, weights, np.arange(count), np.arange(count, order.n_rows))

    def write(self, path: Path) -> int:
        """Only the rows that set a bound are written, and their number is returned.

        Of the rows that share a segment and a value, the first gets the weight of all.
        """
        # With a single value no row would set a bound, yet each segment needs one.
        whole = replace(self.precedents, n_levels=max(len(self.values), 2))
        held, is_segment = whole.bounding(), [column.kind == "segment" for column in whole.schema.columns]
        keys = np.hstack([[*each.values[is_segment], each.ranks] for each in (held, whole)])
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True, axis=1)
        weights = np.zeros(len(held))
        weights[firsts] = np.bincount(groups.ravel()[len(held) :], self.weights)
        content = {
            "label": "label" if self.label is None else str(self.label),
            "reading": self.reading,
            "values": self.values,
            "weights": weights,
        }
        write_text(path, envelope(FORMAT, VERSION, "table", stored_rows(held) | content), RATES)
        return len(held)


class _Stored(StoredFit):
    values: list[float]
    weights: list[Annotated[float, Field(ge=0)]]


def read_table(file: dict[str, Any], origin: str) -> "RateTable":
    with unpacking(file, "table", VERSION, origin) as content:
        stored = _Stored.model_validate(content)
        precedents, values = stored.precedents(len(stored.values)), np.array(stored.values)
        require((np.diff(values) > 0).all(), "the values do not rise")
        require(
            len(stored.weights) == len(precedents) and any(stored.weights), "the weights do not fit the rows"
        )
        return RateTable(Lookup(precedents, values, np.array(stored.weights), stored.label, stored.reading))


class RateTable:
    """Gives new rows one of the values of a fit. `monoopt.load` reads one that `Regression.save` wrote."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup

    def __repr__(self) -> str:
        return f"RateTable(columns={self.lookup.precedents.schema.names}, values={len(self.lookup.values)})"

    def predict(self, X: Table, *, as_is: ColumnNames = ()) -> Labels:
        """Give new rows values that are monotone among themselves and with the fitted rows.

        A row gets the weighted median of those fitted values of its segment that lie in its interval; see
        `intervals`. A row that equals a fitted row gets that row's value.

        Parameters
        ----------
        X : Table
            The new rows. A DataFrame's columns are found by name, and an array's by position.
        as_is : ColumnNames or True
            The columns in which a value such as -999 is a number, and no code for a blank.

        Returns
        -------
        Labels
            A float for each row. It does not depend on the other rows of `X`.

        Raises
        ------
        MonooptError
            If the fit is on a graph, or a row has a segment or a category that the fit does not know.
        """
        new, rows = self.lookup.precedents.schema.read(X, as_is=as_is)
        return rows.wrap(self.lookup.extended(new).median, self.lookup.label)

    def intervals(self, X: Table, *, as_is: ColumnNames = ()) -> tuple[Labels, Labels]:
        """The range in which a new row's value contradicts no fitted row. It is no confidence interval.

        Parameters
        ----------
        X : Table
            The new rows, as for `predict`.
        as_is : ColumnNames or True
            As for `predict`.

        Returns
        -------
        lowest, highest : Labels
            The greatest fitted value below each row, and the least above it. Where there is none, the least
            or the greatest fitted value of the row's segment stands in.
        """
        new, rows = self.lookup.precedents.schema.read(X, as_is=as_is)
        found = self.lookup.extended(new)
        return rows.wrap(found.lowest), rows.wrap(found.highest)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> int:
        """Write versioned JSON for `monoopt.load` and `monoopt predict`.

        The file holds the criteria and the fitted value of the rows that set a bound, and no ids. The
        fitted value of a row that did not move is its label.

        Parameters
        ----------
        path : str or path
            The file, which is replaced whole or not at all.
        force : bool
            Replace the file even if it is not an earlier saved fit.

        Returns
        -------
        int
            How many distinct rows the file holds.
        """
        with guarded(force):
            return self.lookup.write(Path(path))
