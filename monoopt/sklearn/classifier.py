"""A classifier whose prediction never falls as a criterion rises."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.ensemble import HistGradientBoostingRegressor

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.order.build import make_order
from monoopt.order.criteria import CriteriaOrder
from monoopt.sklearn.reading import input_errors
from monoopt.sklearn.relabeler import Relabeling

_RULES = ("boosting", "middle")


class MonotoneClassifier(ClassifierMixin, Relabeling):  # type: ignore[misc]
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
        with input_errors():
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
        return self._read_new(X) * self._signs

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
