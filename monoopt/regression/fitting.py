"""`regress`: the monotone values that lie nearest to a measured label."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from monoopt.arrays import Floats
from monoopt.errors import MonooptError
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.types import ColumnNames, Labels, PerRow, Table
from monoopt.model.values import exact, plain
from monoopt.order.build import build_order, make_order
from monoopt.regression.extension import Extension, extend
from monoopt.regression.least_squares import fit_least_squares
from monoopt.regression.measurements import Missing, read_measurements, read_weights
from monoopt.regression.quantile import fit_quantile

_SIMPLE_DENOMINATOR = 10**6


@dataclass(frozen=True, eq=False)
class Regression:
    """A monotone fit that has passed the conditions of an optimum. `regress` makes it.

    Attributes
    ----------
    fitted : Labels
        The fitted value of each row. A row of weight 0 has the value that `predict` would give it.
    loss : float
        The weighted sum of the squared errors, or of the quantile's pinball loss.
    quantile : float or None
        The quantile that was fitted, or None for least squares.
    """

    fitted: Labels = field(repr=False)
    loss: float
    quantile: float | None
    _order: StatedOrder = field(repr=False)
    _names: list[Hashable] = field(repr=False)
    _weights: Floats = field(repr=False)

    def predict(self, X: Table) -> Labels:
        """Give new rows values that are monotone among themselves and with the fitted rows.

        A row gets the weighted median of those fitted values of its segment that lie in its interval; see
        `intervals`. A row that equals a fitted row gets that row's value.

        Parameters
        ----------
        X : Table
            The new rows. A DataFrame's columns are found by name, and an array's by position.

        Returns
        -------
        Labels
            A float for each row. It does not depend on the other rows of `X`.

        Raises
        ------
        MonooptError
            If the fit is on a graph, or a row has a segment or a category that the fit does not know.
        """
        rows, extension = self._extended(X)
        return rows.wrap(extension.median, getattr(self.fitted, "name", None))

    def intervals(self, X: Table) -> tuple[Labels, Labels]:
        """The range in which a new row's value contradicts no fitted row. It is no confidence interval.

        Parameters
        ----------
        X : Table
            The new rows, as for `predict`.

        Returns
        -------
        lowest, highest : Labels
            The greatest fitted value below each row, and the least above it. Where there is none, the least
            or the greatest fitted value of the row's segment stands in.
        """
        rows, extension = self._extended(X)
        return rows.wrap(extension.lowest), rows.wrap(extension.highest)

    def _extended(self, X: Table) -> tuple[Rows, Extension]:
        from monoopt.regression.new_rows import with_new_rows

        if not isinstance(self._order, Criteria):
            raise MonooptError(
                "A graph has no criteria by which to place new rows. Add them to it with the weight 0, and "
                "fit again."
            )
        stated, rows = with_new_rows(self._order, self._names, X)
        fitted, weights = (np.pad(np.asarray(each), (rows.count, 0)) for each in (self.fitted, self._weights))
        return rows, extend(build_order(stated), fitted, weights, np.arange(rows.count))


def regress(
    X: Table,
    y: PerRow,
    weights: PerRow | None = None,
    quantile: float | Fraction | None = None,
    decreasing: ColumnNames = (),
    segments: ColumnNames = (),
    *,
    ids: PerRow | None = None,
    missing: Missing = None,
) -> Regression:
    """Fit the values nearest to `y` that never fall as the criteria rise: isotonic regression.

    The fitted values are exactly monotone, and equal rows get equal values. A quantile fit is exact. A
    least-squares fit is within 1e-9 of the range of `y`, or a few float spacings, of the optimum.

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    y : PerRow
        A finite number for each row.
    weights : PerRow, optional
        A finite weight of 0 or more for each row.
    quantile : float, optional
        A number between 0 and 1, such as 0.5 for the median. Of several best fits, the lowest is returned.
        The default is least squares, which fits the mean.
    decreasing, segments : ColumnNames
        As for `Problem`.
    ids : PerRow, optional
        As for `Problem`.
    missing : str or mapping, optional
        As for `Problem`.

    Returns
    -------
    Regression

    Raises
    ------
    MonooptError
        If a value of `y` or a weight is blank, infinite or no number. The message names the row.

    Notes
    -----
    The method is recursive partitioning by minimum cuts. With one criterion, least squares pools adjacent
    violators. docs/regression.md describes both, and the conditions that are checked.

    Examples
    --------
    >>> fit = regress([1, 2, 3, 4], [1.0, 4.0, 2.0, 6.0])
    >>> fit.fitted.tolist(), fit.loss
    ([1.0, 3.0, 3.0, 6.0], 2.0)
    >>> fit.predict([2.5, 9]).tolist()
    [3.0, 6.0]
    >>> regress([1, 2, 3, 4], [1.0, 4.0, 2.0, 6.0], quantile=0.5).fitted.tolist()
    [1.0, 2.0, 2.0, 6.0]
    """
    share = None if quantile is None else read_quantile(quantile)
    order = make_order(X, decreasing, segments, ids, missing)
    rows = Rows(X, order.n_rows, y, ids)
    observed, weighed = read_measurements(y, rows), read_weights(weights, rows)
    if share is None:
        fitted = fit_least_squares(order, observed, weighed)[order.point_of_row]
    else:
        fitted = fit_quantile(order, observed, weighed, share)[order.point_of_row]
    if len(weightless := np.flatnonzero(weighed == 0)):
        fitted[weightless] = extend(order, fitted, weighed, weightless).median
    return Regression(
        rows.wrap(fitted, getattr(y, "name", None)),
        _loss(observed, fitted, weighed, share),
        None if share is None else float(share),
        order.stated,
        _column_names(X, order.stated),
        weighed,
    )


def read_quantile(quantile: Any) -> Fraction:
    """A float means a simple fraction if it is the nearest to one, such as 1 / 3, and else its decimal."""
    share = exact(quantile, "quantile")
    if not 0 < share < 1:
        raise MonooptError(
            f"quantile must be above 0 and below 1, such as 0.5 for the median; it is {plain(quantile)}."
        )
    simple = share.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if float(simple) == float(share) else share


def _loss(y: Floats, fitted: Floats, weights: Floats, quantile: Fraction | None) -> float:
    with np.errstate(over="ignore"):
        errors = np.where(weights > 0, y - fitted, 0)
        slopes = errors if quantile is None else np.where(errors > 0, float(quantile), float(quantile - 1))
        return float((weights * errors * slopes).sum())


def _column_names(X: Any, order: StatedOrder) -> list[Hashable]:
    """The criteria and the segments, in the order in which the caller gave them."""
    names = [each.name for each in (*order.columns, *order.segments)] if isinstance(order, Criteria) else []
    for given in (list(getattr(X, "columns", ())), list(range(len(names)))):
        if set(given) == set(names):
            return list(given)
    return names
