"""A resampler that corrects likely wrong labels, in a table where only some columns have a direction."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from monoopt.errors import MonooptError
from monoopt.model.columns import positions_named
from monoopt.model.types import ColumnNames, Labels, Levels, Table
from monoopt.prediction.cleaning.suspects import IMPLAUSIBLE_SHARE
from monoopt.problem import Problem
from monoopt.schema.table import stated_of
from monoopt.sklearn.reading import TableEstimator, input_errors, read_labels

_RARE_SHARE = 0.02  # a class this small is too little known to judge, and cannot spare a row


class MonotoneCleaner(TableEstimator):
    """Replace the labels that are likely wrong. In a pipeline, only the training folds are cleaned.

    It takes the suggestions of `Problem.suspects`, whose models read every column. So a label that the other
    columns explain stays, and so do the least suspect quarter of each class and all of a class under 2% of
    the rows. If over a third of the labels seem wrong, as under reversed directions, it warns and changes
    none. The new labels are estimates, and need not be monotone. It needs LightGBM.

    Parameters
    ----------
    increasing, decreasing : ColumnNames
        The columns with which the label rises, and falls. They hold numbers, dates or ordered categories, and
        may have blanks. All other columns are features: numbers, dates, text or categories, with any blanks.
    levels : Levels, optional
        The labels from lowest to highest. Labels in words need this, or an ordered Categorical.
    random_state : int, optional
        The same number gives the same labels.
    as_is : ColumnNames or True
        The directed columns in which a value such as -999 is meant, and is no code for a blank.

    Attributes
    ----------
    suspects_ : DataFrame
        The table of `Problem.suspects`, with a line for each row.

    Examples
    --------
    >>> X = pd.DataFrame({"income": range(40), "trade": ["farm", "shop"] * 20})
    >>> y = [0] * 20 + [1] * 20
    >>> y[3] = 1
    >>> X, cleaned = MonotoneCleaner(increasing=["income"]).fit_resample(X, y)
    >>> cleaned[:6].tolist()
    [0, 0, 0, 0, 0, 0]
    """

    def __init__(
        self,
        increasing: ColumnNames = (),
        decreasing: ColumnNames = (),
        levels: Levels | None = None,
        random_state: int | None = 0,
        *,
        as_is: ColumnNames = (),
    ) -> None:
        self.increasing = increasing
        self.decreasing = decreasing
        self.levels = levels
        self.random_state = random_state
        self.as_is = as_is

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Judge the labels, and keep the outcome in `suspects_`.

        Parameters
        ----------
        X : Table
            The directed columns and the features.
        y : array-like
            The label of each row.

        Returns
        -------
        MonotoneCleaner
            This estimator.
        """
        with input_errors():
            table, _ = self._paired(self._read_table(X, reset=True, is_numeric=False), X, y, None)
            labels, names = read_labels(y, self.levels), list(table.columns)
            if isinstance(labels, pd.Series):
                table = table.set_axis(labels.index)
            rising = positions_named(self.increasing, names, "increasing")
            falling = positions_named(self.decreasing, names, "decreasing")
            if both := rising & falling:
                raise MonooptError(f"{names[min(both)]!r} is both increasing and decreasing. Keep it in one.")
            directed = sorted(rising | falling)
            if not directed:
                raise MonooptError(
                    "MonotoneCleaner needs a column with a direction. Name one in increasing or decreasing; "
                    "monoopt.directions(X, y) suggests some."
                )
            criteria, features = (
                table.iloc[:, directed],
                table.iloc[:, np.delete(range(len(names)), directed)],
            )
            stated = stated_of(self.as_is, names, y)
            named = frozenset(criteria.columns)
            problem = Problem(
                criteria,
                labels,
                levels=self.levels,
                decreasing=dict.fromkeys((names[at] for at in falling), True),
                missing={name: "apart" for name, cells in criteria.items() if cells.isna().any()},
                as_is=replace(stated, directed=named, chosen=named),
            )
            if len(problem.levels) < 2:
                raise MonooptError("y has only one class, so no label can be told wrong. Give two or more.")
            # Without any feature, the suggestions would be forced to be monotone, as an outcome is not.
            if not features.size:
                features = pd.DataFrame(0, table.index, ["constant"])
            self.suspects_ = problem.suspects(features, seed=self._seed())
        return self

    def fit_resample(self, X: Table, y: ArrayLike) -> tuple[Table, Labels]:
        """Judge the labels, and return the rows with the suggested ones.

        Parameters
        ----------
        X : Table
            The directed columns and the features.
        y : array-like
            The label of each row.

        Returns
        -------
        X : Table
            The table that was passed in.
        labels : Labels
            The new labels. A pandas Series keeps its index, name and type.
        """
        found = self.fit(X, y).suspects_
        # Where the columns say little, all rows of a small class look wrong. Its least suspect ones stay.
        by_class = found.groupby("label", observed=True)["probability_wrong"]
        sizes = by_class.transform("size")
        is_kept = (by_class.rank(method="first") <= sizes // 4) | (sizes < _RARE_SHARE * len(found))
        if found["probability_wrong"].mean() > IMPLAUSIBLE_SHARE:  # the search has warned of that
            is_kept[:] = True
        labels = found["suggested"].mask(is_kept.to_numpy(), found["label"].to_numpy())
        if isinstance(y, pd.Series):
            return X, pd.Series(labels.to_numpy(), y.index, y.dtype, y.name)
        return X, np.array(labels)

    def _seed(self) -> int:
        state = self.random_state
        return state if isinstance(state, int) else int(check_random_state(state).randint(2**31))
