"""A classifier whose prediction never falls as a criterion rises."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.metaestimators import available_if

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.types import ColumnNames, Levels, LossLike, Table
from monoopt.model.values import listed
from monoopt.prediction.forecasting.forecast import Forecast, fit_forecast
from monoopt.prediction.forecasting.sample import Sample, inputs_of, level_shares
from monoopt.prediction.training import TrainingData
from monoopt.sklearn.ensembles import refuse_disordered_labels
from monoopt.sklearn.reading import InputError, input_errors
from monoopt.sklearn.relabeler import Relabeling

_RULES = ("boosting", "middle", "median")


@dataclass
class _LazyForecast:
    """Only probabilities need LightGBM, so their model is fitted when they are first asked for."""

    sample: Sample

    @cached_property
    def fitted(self) -> Forecast:
        return fit_forecast(self.sample, seed=0)


def _has_two_classes(model: "MonotoneClassifier") -> bool:
    return len(getattr(model, "classes_", listed(model.levels))) == 2


class MonotoneClassifier(ClassifierMixin, Relabeling):  # type: ignore[misc]
    """A classifier for any number of ordered classes whose prediction never falls as a criterion rises.

    `fit` relabels the training rows exactly. A new row's interval then runs from the greatest label below it
    to the least label above it, and `rule` picks a label inside.

    Parameters
    ----------
    loss : LossLike
        What each change of a training label costs, as for `monoopt.Problem`.
    levels : Levels, optional
        The labels from lowest to highest. Labels in words need this, or an ordered Categorical.
    decreasing : ColumnNames
        The criteria on which a higher value goes with a lower label.
    pick : {"closest", "lowest", "highest"}
        Which of several optimal relabelings to take.
    solver : str
        The solver's name, as for `monoopt.Problem.solve`.
    rule : {"boosting", "middle", "median"}
        "boosting" takes the label nearest to the estimate of monotone boosted trees, "middle" the middle of
        the interval, rounded down, and "median" the median of `level_probabilities`, which needs LightGBM.
    segments : ColumnNames
        Columns on which two rows must agree to be compared. They may hold text.
    as_is : ColumnNames or True
        As for `monoopt.Problem`.

    Attributes
    ----------
    classes_ : array
        The levels, from lowest to highest.
    result_ : Result
        The relabeling of the training rows.

    Examples
    --------
    >>> model = MonotoneClassifier(levels=["C", "B", "A"], rule="middle").fit([[1], [5]], ["C", "A"])
    >>> model.predict([[0], [3], [9]]).tolist()
    ['C', 'B', 'A']
    >>> [labels.tolist() for labels in model.predict_interval([[3], [9]])]
    [['C', 'A'], ['A', 'A']]
    """

    def __init__(
        self,
        loss: LossLike = "l1",
        *,
        levels: Levels | None = None,
        decreasing: ColumnNames = (),
        pick: str = "closest",
        solver: str = "auto",
        rule: str = "boosting",
        segments: ColumnNames = (),
        as_is: ColumnNames = (),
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
        self.rule = rule

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # scikit-learn's test data is not monotone
        return tags

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Relabel the training rows, and fit what `rule` needs.

        Parameters
        ----------
        X : Table
            The criteria: numbers, dates, durations or ordered categories, without blanks.
        y : array-like
            The label of each row.
        sample_weight : array-like, optional
            The weight of each row. A row of weight 0 bounds no interval.

        Returns
        -------
        MonotoneClassifier
            This estimator.
        """
        with input_errors():
            if self.rule not in _RULES:
                raise MonooptError(f"There is no rule {self.rule!r}. Choose from: {', '.join(_RULES)}.")
            problem = self._relabel(X, y, sample_weight)
            data = TrainingData.of(problem.instance, "fit", self.result_, self._names)
            if self.levels is None:
                criteria = [each.kind != "segment" for each in data.schema.columns]
                refuse_disordered_labels(data.values[criteria], data.labels)
        self.classes_ = np.asarray(problem.scale.values(np.arange(len(problem.levels))))
        self._precedents = data.repaired(self.result_)
        self._forecast = _LazyForecast(data.sample(data.cases))
        self._fitted_rule = self.rule
        if self.rule == "boosting":
            weights = np.bincount(problem.order.point_of_row, np.asarray(problem.weights, dtype=np.float64))
            self._trees = self._fit_trees(weights[weights > 0])
        elif self.rule == "median":
            _ = self._forecast.fitted
        return self

    def predict(self, X: Table) -> Array:
        """Give each row a label inside its interval. It does not depend on the other rows of `X`.

        Parameters
        ----------
        X : Table
            New rows, with the columns that `fit` saw.

        Returns
        -------
        array
            One of `classes_` for each row.
        """
        ranks = self._ranks(self._values(X))
        return self.classes_[ranks]

    def predict_interval(self, X: Table) -> tuple[Array, Array]:
        """Find the labels that the relabeled training rows allow. This is not a confidence interval.

        Parameters
        ----------
        X : Table
            New rows, with the columns that `fit` saw.

        Returns
        -------
        lowest, highest : array
            The two ends of each row's interval.
        """
        values = self._values(X)
        lowest, _, highest, _ = self._precedents.intervals(values)
        return self.classes_[lowest], self.classes_[highest]

    def level_probabilities(self, X: Table) -> Floats:
        """Forecast the label that the raters would give, as `Predictor.probabilities` does.

        The likeliest level need not be the prediction, which is why this is not `predict_proba`. It needs
        LightGBM. Unless `rule` is "median", the first call fits the model behind it.

        Parameters
        ----------
        X : Table
            New rows, with the columns that `fit` saw.

        Returns
        -------
        array of float
            A row for each row of `X`, and a column for each of `classes_`.
        """
        return level_shares(self._above(self._values(X)))

    @available_if(_has_two_classes)
    def decision_function(self, X: Table) -> Floats:
        """On two classes, a monotone score for the higher one, as `scoring="roc_auc"` needs.

        Parameters
        ----------
        X : Table
            New rows, with the columns that `fit` saw.

        Returns
        -------
        array of float
            The chance of the higher level from `level_probabilities`, less 1 where the lower is predicted.

        Raises
        ------
        MonooptError
            If the higher level sorts first. scikit-learn would then take the score for the wrong class.
        """
        values, (low, high) = self._values(X), self.classes_.tolist()
        if high < low:
            raise InputError(
                f"scikit-learn sorts the labels, so its scores would take {low!r} for the higher level, and "
                f"reverse the AUC. Fit on y == {high!r}, and leave out levels."
            )
        return self._above(values)[:, 0] + (self._ranks(values) - 1)

    def _values(self, X: Table) -> Floats:
        with input_errors():
            table = self._read_new(X)
            return self._precedents.schema.read(table)[0]

    def _ranks(self, values: Floats) -> Ints:
        if self._fitted_rule == "middle":
            lowest, _, highest, _ = self._precedents.intervals(values)
            return (lowest + highest) // 2
        if self._fitted_rule == "median":
            estimate = (self._above(values) > 0.5).sum(axis=1)
        else:
            estimate = np.rint(self._trees.predict(values.T)).astype(np.int64)
        # A monotone estimate held between two monotone bounds is monotone.
        return self._precedents.clamp(values, estimate.clip(0, len(self.classes_) - 1))

    def _above(self, values: Floats) -> Floats:
        return self._forecast.fitted.above(inputs_of(self._precedents.schema, values))

    def _fit_trees(self, weights: Array) -> Any:
        """The relabeled ranks hold no conflicts and already reflect the loss, so small leaves are safe."""
        precedents = self._precedents
        directions = [int(each.kind != "segment") for each in precedents.schema.columns]
        trees = HistGradientBoostingRegressor(
            monotonic_cst=directions, min_samples_leaf=2, early_stopping=False, random_state=0
        )
        return trees.fit(precedents.values.T, precedents.ranks, sample_weight=weights / weights.mean())
