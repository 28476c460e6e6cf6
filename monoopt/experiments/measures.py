"""How good a learner's labels are, given the truth."""

from typing import Any, NamedTuple

import numpy as np

from monoopt.arrays import Array, Floats, Ints

CALIBRATION_BINS = 10


class Quality(NamedTuple):
    recall: float
    precision: float
    Q: float


def quality(lowest: Any, highest: Any, truth: Any, n_levels: int) -> Quality:
    """The measures of Kolkman (2015), for intervals of ranks.

    Recall is the share of the n (k - 1) excludable labels that the intervals exclude. Precision is the share
    of rows whose interval is exactly the true label. Q is their harmonic mean.

    >>> quality(lowest=[0, 0, 1, 1], highest=[0, 1, 1, 1], truth=[0, 0, 0, 1], n_levels=2)
    Quality(recall=0.75, precision=0.5, Q=0.6)
    """
    counts = count_settled(np.asarray(lowest), np.asarray(highest), np.asarray(truth), n_levels)
    return Quality(*map(float, as_quality(*counts, len(truth), n_levels)))


def count_settled(lowest: Ints, highest: Ints, truth: Ints, n_levels: int) -> tuple[int, int]:
    """The labels that the intervals exclude, and the rows whose interval is exactly the true label."""
    excluded = len(truth) * (n_levels - 1) - int((highest - lowest).sum())
    return excluded, int(np.count_nonzero((lowest == truth) & (highest == truth)))


def as_quality(excluded: Any, exact: Any, n_rows: int, n_levels: int) -> tuple[Array, Array, Array]:
    """Recall, precision and Q from the counts of `count_settled`, or from arrays of them."""
    recall, precision = np.divide(excluded, n_rows * (n_levels - 1)), np.divide(exact, n_rows)
    total = precision + recall
    return recall, precision, 2 * precision * recall / np.where(total > 0, total, 1)


def calibration(probabilities: Floats, predicted: Ints, truth: Ints) -> dict[str, Any]:
    """The Brier score, and for each tenth of the probability that the predicted label is given: the rows
    in it, the sum of their probabilities, and how many of them are right.
    """
    rows = np.arange(len(truth))
    claimed = probabilities[rows, predicted]
    bins = (claimed * CALIBRATION_BINS).astype(np.int64).clip(0, CALIBRATION_BINS - 1)
    brier = (probabilities**2).sum(axis=1) - 2 * probabilities[rows, truth] + 1
    return {
        "brier": round(float(brier.mean()), 6),
        "rows": np.bincount(bins, minlength=CALIBRATION_BINS).tolist(),
        "claimed": np.bincount(bins, claimed, CALIBRATION_BINS).round(6).tolist(),
        "right": np.bincount(bins[predicted == truth], minlength=CALIBRATION_BINS).tolist(),
    }
