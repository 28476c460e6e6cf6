"""A classifier whose prediction never falls as a criterion rises."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.ensemble import HistGradientBoostingRegressor

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.types import ColumnNames, Levels, LossLike, Table
from monoopt.order.build import make_order
from monoopt.order.criteria import CriteriaOrder
from monoopt.prediction.forecast import Forecast, fit_forecast
from monoopt.prediction.sample import Role, Sample, level_shares
from monoopt.sklearn.reading import input_errors
from monoopt.sklearn.relabeler import Relabeling

_RULES = ("boosting", "middle", "median")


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

    # What a pickle of the first release lacks.
    _segments: tuple[int, ...] = ()
    _training: tuple[Floats, Ints, Floats] | None = None
    _forecast: Forecast | None = None
    _takes_median = False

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
            values, names, problem = self._relabel(X, y, sample_weight)
        order = problem.order
        assert isinstance(order, CriteriaOrder)
        self._segments = tuple(map(names.index, order.segments))
        self._signs = np.ones(len(names))
        criteria = np.delete(np.arange(len(names)), self._segments)
        self._signs[criteria] = [-1 if column.decreasing else 1 for column in order.columns]
        self.classes_ = np.asarray(problem.scale.values(np.arange(len(problem.levels))))

        # One row stands for each point. A point without weight is no evidence, so it bounds nothing.
        values, row_weights = values * self._signs, np.asarray(problem.weights, dtype=np.float64)
        weights = np.bincount(order.point_of_row, row_weights)
        rows, counted = order.row_of_point[weights > 0], row_weights > 0
        self._points, self._ranks = values[rows], np.asarray(self.result_.ranks)[rows]
        self._training = values[counted], problem.observed[counted], row_weights[counted]
        self._guide = self._fit_guide(weights[weights > 0]) if self.rule == "boosting" else None
        self._takes_median = self.rule == "median"
        self._forecast = self._fit_forecast() if self._takes_median else None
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
        queries = self._read_new(X) * self._signs
        lowest, highest = self._bounds(queries)
        if self._takes_median:
            estimate = (self._above(queries) > 0.5).sum(axis=1)
        elif self._guide is None:
            estimate = (lowest + highest) // 2
        else:
            estimate = np.rint(self._guide.predict(queries)).astype(np.int64)
        # A monotone estimate held between two monotone bounds is monotone.
        return self.classes_[np.clip(estimate, lowest, highest)]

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
        lowest, highest = self._bounds(self._read_new(X) * self._signs)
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
        return level_shares(self._above(self._read_new(X) * self._signs))

    def _above(self, queries: Floats) -> Floats:
        self._forecast = self._forecast or self._fit_forecast()
        return self._forecast.above(queries.T)

    def _bounds(self, queries: Floats) -> tuple[Ints, Ints]:
        order = make_order(np.concatenate([self._points, queries]), segments=self._segments)
        trained, asked = np.split(order.point_of_row, [len(self._points)])
        # The queries hold the ends of the scale, which bound nothing.
        floors = np.zeros(order.n_points, dtype=np.int64)
        ceilings = np.full(order.n_points, len(self.classes_) - 1)
        floors[trained] = ceilings[trained] = self._ranks
        return order.max_below(floors)[asked], order.min_above(ceilings)[asked]

    def _fit_guide(self, weights: Array) -> Any:
        """The relabeled ranks hold no conflicts and already reflect the loss, so small leaves are safe."""
        directions = [int(at not in self._segments) for at in range(len(self._signs))]
        trees = HistGradientBoostingRegressor(
            monotonic_cst=directions, min_samples_leaf=2, early_stopping=False, random_state=0
        )
        return trees.fit(self._points, self._ranks, sample_weight=weights / weights.mean())

    def _fit_forecast(self) -> Forecast:
        if self._training is None:
            raise MonooptError("This classifier was fitted by a version without probabilities. Fit it again.")
        values, ranks, weights = self._training
        roles: list[Role] = [
            "category" if at in self._segments else "rising" for at in range(values.shape[1])
        ]
        return fit_forecast(Sample(values.T, tuple(roles), ranks, weights, len(self.classes_)), seed=0)
