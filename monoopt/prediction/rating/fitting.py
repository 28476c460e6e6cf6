"""Fit a predictor to a problem, and estimate how far off it is on rows that it has not seen."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.model.stated_order import Criteria
from monoopt.model.values import whole_number
from monoopt.prediction.cases import Cases
from monoopt.prediction.forecasting.boosting import require_lightgbm
from monoopt.prediction.forecasting.forecast import fit_forecast
from monoopt.prediction.rating.predictor import Predictor
from monoopt.prediction.rating.rules import check_size
from monoopt.prediction.training import TrainingData, repair
from monoopt.progress import step
from monoopt.schema.precedents import Precedents
from monoopt.schema.stored import refuse_unstorable
from monoopt.solvers.formulation.instance import Instance

_FOLDS = 5
_ENOUGH_ROWS = 20_000  # once so many rows are scored, further folds would hardly move the mean


def fit(instance: Instance, seed: int) -> Predictor:
    seed = whole_number(seed, "seed")
    require_lightgbm()
    result = repair(instance)
    data = TrainingData.of(instance, "fit", result)
    refuse_unstorable(data.schema)
    ids = list(instance.rows.all_ids())
    predictor = _fit_cases(data, data.cases, data.repaired(result, ids), seed)
    predictor.label = str(getattr(result.labels, "name", None) or predictor.label)
    return predictor


def check_rules_fit(instance: Instance) -> None:
    """Refuse a table that is too large for `Predictor.rules`, before anything is fitted."""
    if isinstance(stated := instance.statement.order, Criteria) and not instance.seeks_exceptions:
        points = instance.order.point_of_row[(instance.observed >= 0) & (instance.weights > 0)]
        check_size(int(np.count_nonzero(np.bincount(points))), len(stated.columns) + len(stated.segments))


def predicted_ranks(instance: Instance, result: Result) -> Ints:
    """A monotone prediction for every row, which agrees with ``result`` on the repaired rows."""
    data = TrainingData.of(instance, "unlabelled='predict'", result)
    return _fit_cases(data, data.cases, data.repaired(result), seed=0).rate(data.values)


def _fit_cases(data: TrainingData, cases: Cases, precedents: Precedents, seed: int) -> Predictor:
    """Learn from the labels of the cases, and agree with the precedents."""
    statement = data.instance.statement
    loss = statement.losses[0].matrix if statement.cost_table is None else None
    forecast = fit_forecast(data.sample(cases), seed)
    return Predictor(statement.scale, precedents, forecast, loss)


@dataclass(frozen=True)
class Validation:
    """A cross-validated estimate of a predictor's error, against the labels as they were given.

    Attributes
    ----------
    error : float
        The mean distance between prediction and label, in steps of the scale. Weights and votes count.
    constant_error : float
        The same for a constant: the median label of the training rows.
    folds : int
        How many folds were scored. It is fewer than five only for very few or very many rows.
    rows : int
        How many rows were scored.
    """

    error: float
    constant_error: float
    folds: int
    rows: int


def cross_validate(instance: Instance, seed: int) -> Validation:
    """Each fold's training rows are repaired on their own, so a held-out label leaves no trace in them."""
    seed, data = whole_number(seed, "seed"), TrainingData.of(instance, "cross_validate")
    if not (folds := data.cases.folds(_FOLDS, seed)):
        raise MonooptError("Cross-validation needs at least two different labelled rows.")
    folds = folds[: -(-_ENOUGH_ROWS // len(folds[0][1]))]
    totals, scored = np.zeros(3), np.zeros(len(data.labels), dtype=bool)
    for done, (training, held_out) in enumerate(folds):
        with step("Cross-validating", done, len(folds)):
            precedents = data.precedents(training.rows, data.repair_among(training))
            predicted = _fit_cases(data, training, precedents, seed).rate(data.values[:, held_out.rows])
        up_to = np.bincount(training.ranks, training.weights).cumsum()
        median, labels = np.searchsorted(up_to, up_to[-1] / 2), held_out.ranks
        totals += np.array([abs(predicted - labels), abs(median - labels), labels >= 0]) @ held_out.weights
        scored[held_out.rows] = True
    error, constant_error = (totals[:2] / totals[2]).tolist()
    return Validation(error, constant_error, len(folds), int(scored[data.originals].sum()))
