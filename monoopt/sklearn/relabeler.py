"""The exact relabeling of the training rows, as a resampler and as the classifier's first step."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.model.types import ColumnNames, Labels, Levels, LossLike, Table
from monoopt.problem import Problem
from monoopt.sklearn.reading import TableEstimator, indexed_as, input_errors, read_labels

_LEAST_CLASS = 20


class Relabeling(TableEstimator):
    def __init__(
        self,
        loss: LossLike = "l1",
        *,
        levels: Levels | None = None,
        decreasing: ColumnNames = (),
        pick: str = "closest",
        solver: str = "auto",
        segments: ColumnNames = (),
        as_is: ColumnNames = (),
    ) -> None:
        self.loss = loss
        self.levels = levels
        self.decreasing = decreasing
        self.pick = pick
        self.solver = solver
        self.segments = segments
        self.as_is = as_is

    def _relabel(self, X: Any, y: Any, sample_weight: Any) -> Problem:
        table, weights = self._read_training(X, y, sample_weight)
        labels = read_labels(y, self.levels)
        problem = Problem(
            indexed_as(table, labels),
            labels,
            self.loss,
            weights,
            self.levels,
            self.decreasing,
            segments=self.segments,
            as_is=self.as_is,
        )
        self.result_ = problem.solve(solver=self.solver, pick=self.pick)
        return problem


class MonotoneRelabeler(Relabeling):
    """Replace labels by the cheapest monotone ones. In a pipeline, only the training folds are changed.

    It suits judgements that rest on these columns alone. For noisy outcomes, take `MonotoneCleaner`.

    Parameters
    ----------
    loss : LossLike
        What each change of a label costs, as for `monoopt.Problem`.
    levels : Levels, optional
        The labels from lowest to highest. Labels in words need this, or an ordered Categorical.
    decreasing : ColumnNames
        The criteria on which a higher value goes with a lower label.
    pick : {"closest", "lowest", "highest"}
        Which of several optimal relabelings to take.
    solver : str
        The solver's name, as for `monoopt.Problem.solve`.
    segments : ColumnNames
        Columns on which two rows must agree to be compared.
    as_is : ColumnNames or True
        As for `monoopt.Problem`.
    allow_shrinking : bool
        On two classes, a repair that takes away more than three quarters of a class of 20 rows or more is
        refused, since such labels are an outcome and no judgement. True allows it.

    Attributes
    ----------
    result_ : Result
        The relabeling of the training rows.

    Examples
    --------
    >>> X, y = MonotoneRelabeler().fit_resample([[1], [2], [3], [4]], [0, 2, 1, 1])
    >>> y.tolist()
    [0, 1, 1, 1]
    """

    def __init__(
        self,
        loss: LossLike = "l1",
        *,
        levels: Levels | None = None,
        decreasing: ColumnNames = (),
        pick: str = "closest",
        solver: str = "auto",
        segments: ColumnNames = (),
        as_is: ColumnNames = (),
        allow_shrinking: bool = False,
    ) -> None:
        super().__init__(
            loss,
            levels=levels,
            decreasing=decreasing,
            pick=pick,
            solver=solver,
            segments=segments,
            as_is=as_is,
        )
        self.allow_shrinking = allow_shrinking

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Relabel the rows, and keep the outcome in `result_`.

        Parameters
        ----------
        X : Table
            The criteria: numbers, dates, durations or ordered categories, without blanks.
        y : array-like
            The label of each row.
        sample_weight : array-like, optional
            The weight of each row.

        Returns
        -------
        MonotoneRelabeler
            This estimator.
        """
        with input_errors():
            problem = self._relabel(X, y, sample_weight)
            if not self.allow_shrinking:
                _refuse_shrinking(problem, np.asarray(self.result_.ranks))
        return self

    def fit_resample(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> tuple[Table, Labels]:
        """Relabel the rows, and return them with their new labels.

        Parameters
        ----------
        X : Table
            The criteria, as for `fit`.
        y : array-like
            The label of each row.
        sample_weight : array-like, optional
            The weight of each row.

        Returns
        -------
        X : Table
            The table that was passed in.
        labels : Labels
            The new labels. A pandas Series keeps its index, name and categories.
        """
        labels = self.fit(X, y, sample_weight).result_.labels
        return X, labels.copy() if isinstance(y, pd.Series) else np.array(labels)


def _refuse_shrinking(problem: Problem, ranks: Ints) -> None:
    before, after = (np.bincount(each, minlength=len(problem.levels)) for each in (problem.observed, ranks))
    if np.count_nonzero(before) == 2 and (is_lost := (before >= _LEAST_CLASS) & (4 * after < before)).any():
        rank = int(is_lost.argmax())
        raise MonooptError(
            f"The repair would leave {after[rank]:,} of the {before[rank]:,} rows of class "
            f"{problem.levels[rank]!r}. Such labels are usually an outcome, which a model learns better as "
            "it is. Use MonotoneCleaner, or say allow_shrinking=True."
        )
