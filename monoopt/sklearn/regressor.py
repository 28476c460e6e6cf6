"""Isotonic regression on many criteria, as an estimator."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, column_or_1d

from monoopt.arrays import Floats
from monoopt.model.types import ColumnNames
from monoopt.regression.fitting import regress
from monoopt.schema.table import to_pandas
from monoopt.sklearn.reading import TableEstimator, indexed_as, input_errors


class MonotoneRegressor(RegressorMixin, TableEstimator):  # type: ignore[misc]
    """Exact isotonic regression on any number of criteria. Its prediction never falls as a criterion rises.

    Nothing smooths the fit, so it suits few criteria and many rows. docs/regression.md compares it with
    monotone boosting.

    Parameters
    ----------
    quantile : float, optional
        The quantile to fit, such as 0.5 for the median. The default is least squares.
    decreasing : ColumnNames
        The criteria on which a greater value goes with a lower prediction.
    segments : ColumnNames
        Columns within whose values alone rows compare.
    as_is : ColumnNames or True
        As for `monoopt.Problem`.

    Attributes
    ----------
    regression_ : Regression
        What `monoopt.regress` returned for the training rows, with their `fitted` values and the `loss`.

    Examples
    --------
    >>> model = MonotoneRegressor().fit([[1, 1], [2, 1], [2, 2], [3, 3]], [1.0, 4.0, 2.0, 6.0])
    >>> model.predict([[0, 0], [2, 1.5], [5, 5]]).tolist()
    [1.0, 3.0, 6.0]
    """

    def __init__(
        self,
        quantile: float | None = None,
        *,
        decreasing: ColumnNames = (),
        segments: ColumnNames = (),
        as_is: ColumnNames = (),
    ) -> None:
        self.quantile = quantile
        self.decreasing = decreasing
        self.segments = segments
        self.as_is = as_is

    def fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the training rows.

        Parameters
        ----------
        X : array or DataFrame
            The criteria and the segments.
        y : array
            A finite number for each row.
        sample_weight : array, optional
            A weight of 0 or more for each row.

        Returns
        -------
        MonotoneRegressor
            The estimator itself.
        """
        with input_errors():
            table, weights = self._read_training(X, y, sample_weight)
            # Blank and infinite values pass here, since `regress` names their row.
            targets = check_array(to_pandas(y), ensure_2d=False, dtype=np.float64, ensure_all_finite=False)
            targets = column_or_1d(targets, warn=True)
            self.regression_ = regress(
                indexed_as(table, targets),
                targets,
                weights,
                self.quantile,
                self.decreasing,
                self.segments,
                as_is=self.as_is,
            )
        return self

    def predict(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Predict as `Regression.predict` does.

        Parameters
        ----------
        X : array or DataFrame
            New rows, with the columns that `fit` saw.

        Returns
        -------
        array of float
            A value for each row. It does not depend on the other rows of `X`.
        """
        with input_errors():
            table = self._read_new(X)
            return np.array(self.regression_.predict(table))
