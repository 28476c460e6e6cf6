"""Estimators for scikit-learn: a monotone classifier, and a resampler that cleans training labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.order.build import make_order
from monoopt.order.criteria import CriteriaOrder
from monoopt.problem import Problem

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.utils import check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "monoopt.sklearn needs scikit-learn 1.9 or later: pip install scikit-learn", name=error.name
    ) from error

__all__ = ["MonotoneClassifier", "MonotoneRelabeler"]

_RULES = ("boosting", "middle")


class _InputError(MonooptError, ValueError):
    """Bad input, under the names that monoopt's and scikit-learn's users each expect."""


@contextmanager
def _input_errors() -> Iterator[None]:
    try:
        yield
    except (MonooptError, ValueError) as error:
        if isinstance(error, MonooptError) and type(error) is not MonooptError:
            raise
        raise _InputError(str(error)) from error


class _Relabeling(BaseEstimator):  # type: ignore[misc]
    """What both estimators do first: read the criteria as numbers, and relabel the training rows."""

    def __init__(
        self,
        loss: Any = "l1",
        *,
        levels: Any = None,
        decreasing: Any = (),
        pick: str = "closest",
        solver: str = "auto",
    ) -> None:
        self.loss = loss
        self.levels = levels
        self.decreasing = decreasing
        self.pick = pick
        self.solver = solver

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _relabel(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Problem]:
        self._scales = _scales_of(X)
        values = validate_data(self, self._numbers(X), dtype=np.float64)
        if y is None:
            raise MonooptError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if isinstance(y, pd.DataFrame):
            y = y.squeeze(axis="columns")
        if not isinstance(y, pd.Series | pd.Categorical):
            y = column_or_1d(y, warn=True)
        if self.levels is None and not isinstance(y.dtype, pd.CategoricalDtype):
            check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            if not sample_weight.any():
                raise MonooptError("Every sample weight is zero. Give at least one row a positive weight.")
        check_consistent_length(values, y, sample_weight)
        # scikit-learn pairs rows by position, so the index of X plays no part.
        index = y.index if isinstance(y, pd.Series) else None
        table = pd.DataFrame(values, index, X.columns) if isinstance(X, pd.DataFrame) else values
        problem = Problem(table, y, self.loss, sample_weight, self.levels, self.decreasing)
        self.result_ = problem.solve(solver=self.solver, pick=self.pick)
        return values, problem

    def _numbers(self, X: Any) -> Any:
        """Ordered categories become their ranks on the scale that `fit` saw, and dates become seconds."""
        if not isinstance(X, pd.DataFrame):
            return X
        X = X.copy(deep=False)
        for position, (name, column) in enumerate(X.items()):
            if name in self._scales:
                ranks = self._scales[name].get_indexer(column)
                if (ranks < 0).any():
                    row = ranks.argmin()
                    raise MonooptError(
                        f"Column {name!r} holds {column.iloc[row]!r} at position {row}, "
                        f"which is not among its categories {self._scales[name].tolist()}. Correct the cell."
                    )
                X.isetitem(position, ranks)
            elif pd.api.types.is_datetime64_any_dtype(column):
                X.isetitem(position, (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds())
        return X


def _scales_of(X: Any) -> dict[Any, pd.Index]:
    scales = {}
    for name, dtype in X.dtypes.items() if isinstance(X, pd.DataFrame) else ():
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            scales[name] = dtype.categories
        elif isinstance(dtype, pd.CategoricalDtype | pd.StringDtype):
            raise MonooptError(
                f"Column {name!r} has no order. Make it an ordered Categorical, low to high, or leave it out."
            )
    return scales


class MonotoneRelabeler(_Relabeling):
    """Replace labels by the cheapest monotone ones. In a pipeline, only the training folds are cleaned.

    The arguments are those of `monoopt.relabel`. After fitting, ``result_`` holds its result.

    >>> X, y = MonotoneRelabeler().fit_resample([[1], [2], [3], [4]], [0, 2, 1, 1])
    >>> y.tolist()
    [0, 1, 1, 1]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with _input_errors():
            self._relabel(X, y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        """Return ``X`` itself, and the new labels. A Series keeps its index, name and categories."""
        labels = self.fit(X, y, sample_weight).result_.labels
        return X, labels.copy() if isinstance(y, pd.Series) else np.array(labels)


class MonotoneClassifier(ClassifierMixin, _Relabeling):  # type: ignore[misc]
    """A classifier for any number of ordered classes whose prediction never falls as a criterion rises.

    `fit` relabels the training rows exactly. A new row's interval then runs from the greatest label below it
    to the least label above it, and ``rule`` picks inside: "boosting" takes the label nearest to the estimate
    of monotone boosted trees, and "middle" the middle, rounded down. The other arguments are those of
    `monoopt.relabel`. After fitting, ``classes_`` runs low to high and ``result_`` holds the relabeling.

    >>> model = MonotoneClassifier(levels=["C", "B", "A"], rule="middle").fit([[1], [5]], ["C", "A"])
    >>> model.predict([[0], [3], [9]]).tolist()
    ['C', 'B', 'A']
    >>> [labels.tolist() for labels in model.predict_interval([[3], [9]])]
    [['C', 'A'], ['A', 'A']]
    """

    def __init__(
        self,
        loss: Any = "l1",
        *,
        levels: Any = None,
        decreasing: Any = (),
        pick: str = "closest",
        solver: str = "auto",
        rule: str = "boosting",
    ) -> None:
        super().__init__(loss, levels=levels, decreasing=decreasing, pick=pick, solver=solver)
        self.rule = rule

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # scikit-learn's test data is not monotone
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with _input_errors():
            if self.rule not in _RULES:
                raise MonooptError(f"There is no rule {self.rule!r}. Choose from: {', '.join(_RULES)}.")
            values, problem = self._relabel(X, y, sample_weight)
        order = problem.order
        assert isinstance(order, CriteriaOrder)
        self._signs = np.array([-1.0 if column.decreasing else 1.0 for column in order.columns])
        self.classes_ = np.asarray(problem.scale.values(np.arange(len(problem.levels))))

        # One row stands for each point. A point without weight is no evidence, so it bounds nothing.
        weights = np.bincount(order.point_of_row, np.asarray(problem.weights, dtype=np.float64))
        rows = order.row_of_point[weights > 0]
        weights = weights[weights > 0]
        self._points = values[rows] * self._signs
        self._ranks = np.asarray(self.result_.ranks)[rows]
        self._guide = _fit_guide(self._points, self._ranks, weights) if self.rule == "boosting" else None
        return self

    def predict(self, X: Any) -> Array:
        """A label for each row, inside its interval. It does not depend on the other rows of ``X``."""
        queries = self._queries(X)
        lowest, highest = self._bounds(queries)
        if self._guide is None:
            return self.classes_[(lowest + highest) // 2]
        # A monotone estimate held between two monotone bounds is monotone.
        estimate = np.rint(self._guide.predict(queries)).astype(np.int64)
        return self.classes_[np.clip(estimate, lowest, highest)]

    def predict_interval(self, X: Any) -> tuple[Array, Array]:
        """The lowest and the highest label that the relabeled training rows allow for each row."""
        lowest, highest = self._bounds(self._queries(X))
        return self.classes_[lowest], self.classes_[highest]

    def _queries(self, X: Any) -> Floats:
        check_is_fitted(self)
        with _input_errors():
            return validate_data(self, self._numbers(X), dtype=np.float64, reset=False) * self._signs

    def _bounds(self, queries: Floats) -> tuple[Ints, Ints]:
        order = make_order(np.concatenate([self._points, queries]))
        trained, asked = np.split(order.point_of_row, [len(self._points)])
        # The queries hold the ends of the scale, which bound nothing.
        floors = np.zeros(order.n_points, dtype=np.int64)
        ceilings = np.full(order.n_points, len(self.classes_) - 1)
        floors[trained] = ceilings[trained] = self._ranks
        return order.max_below(floors)[asked], order.min_above(ceilings)[asked]


def _fit_guide(points: Floats, ranks: Ints, weights: Array) -> Any:
    """The relabeled ranks hold no conflicts and already reflect the loss, so small leaves are safe."""
    trees = HistGradientBoostingRegressor(
        monotonic_cst=[1] * points.shape[1], min_samples_leaf=2, early_stopping=False, random_state=0
    )
    return trees.fit(points, ranks, sample_weight=weights / weights.mean())
