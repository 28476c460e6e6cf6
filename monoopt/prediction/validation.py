"""How far off a predictor is on rows that it has not seen."""

from dataclasses import dataclass

import numpy as np

from monoopt.errors import MonooptError
from monoopt.model.values import whole_number
from monoopt.prediction.evidence import Evidence
from monoopt.prediction.fitting import fit_rows, repair
from monoopt.progress import checkpoint
from monoopt.solvers.formulation.instance import Instance

_FOLDS = 5
_ENOUGH_ROWS = 20_000  # once so many rows are scored, further folds would hardly move the mean


@dataclass(frozen=True)
class Validation:
    """A cross-validated estimate of a predictor's error, against the labels as they were given.

    Attributes
    ----------
    error : float
        The mean distance between prediction and label, in steps of the scale. Weights count.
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
    seed, evidence = whole_number(seed, "seed"), Evidence.of(instance, "cross_validate")
    if instance.seeks_exceptions:
        evidence = evidence.without_exceptions(repair(instance))
    if evidence.usable.sum() < 2:
        raise MonooptError("Cross-validation needs at least two labelled rows.")
    folds = evidence.folds(_FOLDS, seed)
    folds = folds[: -(-_ENOUGH_ROWS // len(folds[0][1]))]
    totals = np.zeros(3)
    for done, (training, held_out) in enumerate(folds):
        checkpoint("Cross-validating", done, len(folds))
        predicted = fit_rows(evidence, training, evidence.repair_among(training), seed).rate(
            evidence.values[:, held_out]
        )
        weights = instance.weights.astype(np.float64)
        up_to = np.bincount(evidence.labels[training], weights[training]).cumsum()
        median = np.searchsorted(up_to, up_to[-1] / 2)
        labels = evidence.labels[held_out]
        totals += np.array([abs(predicted - labels), abs(median - labels), labels >= 0]) @ weights[held_out]
    error, constant_error = (totals[:2] / totals[2]).tolist()
    return Validation(error, constant_error, len(folds), sum(len(held_out) for _, held_out in folds))
