"""`regress`: the monotone values that lie nearest to a measured label."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from monoopt.assumptions.refusals import check_assumptions
from monoopt.display import as_html
from monoopt.model.as_is import AsIs, read_as_is
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.types import ColumnNames, Labels, PerRow, Table
from monoopt.order.build import make_order
from monoopt.regression.measurements import Missing, read_measurements, read_weights
from monoopt.regression.pictures import plot
from monoopt.regression.rate_table import Lookup, RateTable
from monoopt.regression.rules import read_bounds, read_rules
from monoopt.regression.solving import Solution, solve

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Regression(RateTable):
    """A monotone fit that obeys its rules, as separate code has checked. `regress` makes it.

    It also has the methods `predict`, `intervals` and `save` of a `RateTable`.

    Attributes
    ----------
    fitted : Labels
        The fitted value of each row. A row of weight 0 has the value that `predict` gives it.
    loss : float
        The weighted sum of the squared errors, the Poisson deviance, or the quantile's pinball loss.
    status : str
        "optimal" if no table that obeys the rules has a smaller loss, and else "feasible".
    bound : float
        No table that obeys the rules has a smaller loss than this. It equals `loss` if that is optimal.
    quantile : float or None
        The quantile that was fitted, or None for the mean.
    """

    def __init__(self, solution: Solution, fitted: Labels, names: list[Hashable], as_is: AsIs) -> None:
        self.solution, self.fitted, self._names, self._as_is = solution, fitted, names, as_is
        self.loss, self.bound, self.status = solution.loss, solution.bound, solution.status
        self.quantile = None if solution.rules.quantile is None else float(solution.rules.quantile)

    @cached_property
    def lookup(self) -> Lookup:  # type: ignore[override]
        """Internal: the rows and values by which new rows are rated."""
        return Lookup.of(self.solution, self._names, getattr(self.fitted, "name", None), self._as_is)

    def __repr__(self) -> str:
        return f"Regression(loss={self.loss}, status={self.status!r}, quantile={self.quantile})"

    def table(self) -> pd.DataFrame:
        """List the distinct fitted values, which are the grades, from the lowest up.

        Returns
        -------
        DataFrame
            A line for each `value`, with its number of `rows`, their `weight`, and the weighted mean of their
            `y` as `observed`. That is NaN if they have no weight.
        """
        return self.solution.table()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the fit: as steps on one criterion, as a heat map on more, and against `y` on a graph.

        The heat map shows the two criteria along which the fit varies most, and averages over the rest.
        Unless a quantile was fitted, equal rows share one dot, at their weighted mean.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib Axes
        """
        return plot(self.solution, str(getattr(self.fitted, "name", None) or "y"), ax)

    def _repr_html_(self) -> str:
        grades = self.table().rename(index=lambda at: at + 1).rename_axis("grade")
        return as_html("Regression", self.solution.describe(), {"Distinct values": grades})


def regress(
    X: Table,
    y: PerRow,
    weights: PerRow | None = None,
    quantile: float | Fraction | None = None,
    decreasing: ColumnNames = (),
    segments: ColumnNames = (),
    *,
    lower: float | PerRow | None = None,
    upper: float | PerRow | None = None,
    keep_total: bool = False,
    loss: str = "squared",
    grades: int | Sequence[float] | None = None,
    min_weight: float = 0,
    ids: PerRow | None = None,
    missing: Missing = None,
    as_is: ColumnNames = (),
) -> Regression:
    """Fit the values nearest to `y` that never fall as the criteria rise: isotonic regression.

    The fitted values are exactly monotone, and equal rows get equal values. A quantile fit is exact. A
    fit of the mean is within 1e-9 of the range of `y`, or a few float spacings, of the optimum. Only with a
    least weight, or with bounds on top of a number of grades, can the status be "feasible".

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    y : PerRow
        A finite number for each row. A row of weight 0 may have a blank.
    weights : PerRow, optional
        A finite weight of 0 or more for each row.
    quantile : float, optional
        A number between 0 and 1, such as 0.5 for the median. Of several best fits, the lowest is returned.
        It can go with bounds, but with no other rule. The default is to fit the mean.
    decreasing, segments : ColumnNames
        As for `Problem`.
    lower, upper : float or PerRow, optional
        Bounds on the fitted values: a number, or one for each row. NaN sets no bound, and equal bounds fix a
        row. The bounds of a row of weight 0 hold too, and bind the other rows.
    keep_total : bool
        Whether the weighted total of the fit must equal that of `y`. Without bounds it does anyway.
    loss : str
        "squared", or "poisson" for rates and frequencies, which cannot be negative.
    grades : int or sequence of float, optional
        The greatest number of distinct values, over all segments. Or the values that are allowed; such a
        list cannot go with `keep_total` or `min_weight`.
    min_weight : float
        The least share of the weight that each distinct value holds, from 0 to 1.
    ids : PerRow, optional
        As for `Problem`.
    missing : str or mapping, optional
        As for `Problem`.
    as_is : ColumnNames or True
        As for `Problem`.

    Returns
    -------
    Regression

    Raises
    ------
    MonooptError
        If a value of `y` or a weight is blank, infinite or no number. The message names the row.
    InfeasibleError
        If the rules provably clash. The message names them, and the ways out.
    LimitError
        If the search for grades found no table, and did not rule one out.

    Notes
    -----
    The method is recursive partitioning by minimum cuts. With one criterion, least squares pools adjacent
    violators. docs/regression.md describes both, and docs/rate-tables.md the rules.

    Examples
    --------
    >>> fit = regress([1, 2, 3, 4], [1.0, 4.0, 2.0, 6.0])
    >>> fit.fitted.tolist(), fit.loss
    ([1.0, 3.0, 3.0, 6.0], 2.0)
    >>> fit.predict([2.5, 9]).tolist()
    [3.0, 6.0]
    >>> regress([1, 2, 3, 4], [1.0, 4.0, 2.0, 6.0], quantile=0.5).fitted.tolist()
    [1.0, 2.0, 2.0, 6.0]
    >>> regress([1, 2, 3, 4], [1.0, 4.0, 2.0, 6.0], upper=4.5, keep_total=True).fitted.tolist()
    [1.5, 3.5, 3.5, 4.5]
    """
    order = make_order(X, decreasing, segments, ids, missing)
    rows = Rows(X, order.n_rows, y, ids)
    weighed = read_weights(weights, rows)
    observed = read_measurements(y, rows, optional=weighed == 0)
    bounds = read_bounds(lower, upper, rows)
    rules = read_rules(rows.count, bounds, quantile, loss, keep_total, grades, min_weight)
    check_assumptions(order.stated, as_is, observed, weighed, X=X, y=y)
    solution = solve(order, rows, observed, weighed, rules)
    fitted = rows.wrap(solution.fitted, getattr(y, "name", None))
    return Regression(solution, fitted, _column_names(X, order.stated), read_as_is(as_is, order.stated, X, y))


def _column_names(X: Any, order: StatedOrder) -> list[Hashable]:
    """The criteria and the segments, in the order in which the caller gave them."""
    names = [each.name for each in (*order.columns, *order.segments)] if isinstance(order, Criteria) else []
    for given in (list(getattr(X, "columns", ())), list(range(len(names)))):
        if set(given) == set(names):
            return list(given)
    return names
