"""Fit a predictor to a problem."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.model.result import Result
from monoopt.model.values import whole_number
from monoopt.prediction.boosting import require_lightgbm
from monoopt.prediction.evidence import Evidence
from monoopt.prediction.forecast import fit_forecast
from monoopt.prediction.predictor import Predictor
from monoopt.prediction.rater import Rater, decides_monotonely
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.solve import solve


def fit(instance: Instance, seed: int) -> Predictor:
    seed, evidence = whole_number(seed, "seed"), Evidence.of(instance, "fit")
    require_lightgbm()
    result = repair(instance)
    ids = list(instance.rows.all_ids())
    rows = np.flatnonzero(evidence.without_exceptions(result).usable)
    predictor = Predictor(instance.scale, fit_rows(evidence, rows, result.ranks, seed, ids))
    predictor.label = str(getattr(result.labels, "name", None) or predictor.label)
    return predictor


def predicted_ranks(instance: Instance, result: Result) -> Ints:
    """A monotone prediction for every row, which agrees with ``result`` on the repaired rows."""
    evidence = Evidence.of(instance, "unlabelled='predict'").without_exceptions(result)
    return fit_rows(evidence, np.flatnonzero(evidence.usable), result.ranks, seed=0).rate(evidence.values)


def repair(instance: Instance) -> Result:
    return solve(instance, "auto", "closest", None)


def fit_rows(
    evidence: Evidence, rows: Ints, ranks: Ints, seed: int, ids: list[object] | None = None
) -> Rater:
    """Learn from the labels of these rows, and agree with their repaired ``ranks``."""
    statement = evidence.instance.statement
    loss = statement.losses[0].matrix if statement.cost_table is None else None
    return Rater(
        fit_forecast(evidence.sample(rows), seed),
        evidence.precedents(rows, ranks, ids),
        loss if decides_monotonely(loss) else None,
    )
