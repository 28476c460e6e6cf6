"""How good a learner's labels are, given the truth."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from monoopt.arrays import Array, Floats, Ints

CALIBRATION_BINS = 10


class Quality(NamedTuple):
    """What `quality` returns: three shares from 0 to 1."""

    recall: float
    precision: float
    Q: float


def quality(lowest: ArrayLike, highest: ArrayLike, truth: ArrayLike, n_levels: int) -> Quality:
    """Judge intervals of ranks by the measures of Kolkman (2015), chapter 6.

    Parameters
    ----------
    lowest, highest : array_like of int
        The two ends of each row's interval, as ranks from 0.
    truth : array_like of int
        The true rank of each row.
    n_levels : int
        The number of levels, k.

    Returns
    -------
    Quality
        ``recall`` is the share of the n (k - 1) excludable labels that the intervals exclude. ``precision``
        is the share of rows whose interval is exactly the true label. ``Q`` is their harmonic mean.

    Examples
    --------
    >>> quality(lowest=[0, 0, 1, 1], highest=[0, 1, 1, 1], truth=[0, 0, 0, 1], n_levels=2)
    Quality(recall=0.75, precision=0.5, Q=0.6)
    """
    ranks = np.asarray(truth)
    counts = count_settled(np.asarray(lowest), np.asarray(highest), ranks, n_levels)
    return Quality(*map(float, as_quality(*counts, len(ranks), n_levels)))


def count_settled(lowest: Ints, highest: Ints, truth: Ints, n_levels: int) -> tuple[int, int]:
    """The labels that the intervals exclude, and the rows whose interval is exactly the true label."""
    excluded = len(truth) * (n_levels - 1) - int((highest - lowest).sum())
    return excluded, int(np.count_nonzero((lowest == truth) & (highest == truth)))


def as_quality(excluded: Any, exact: Any, n_rows: Any, n_levels: Any) -> tuple[Array, Array, Array]:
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
