"""The chance of an answer that an expert reads off the score with noise."""

import numpy as np

from monoopt.active.bayes.evidence import Evidence
from monoopt.active.bayes.sampling import Leaning
from monoopt.arrays import Array, Floats

_STEADYING = 0.02  # keeps a harmonic mean of chances from resting on one member


def rough_chances(
    evidence: Evidence, truth: Leaning, seen: Leaning, scale: float, rng: np.random.Generator
) -> Floats:
    """``[answer, true rank]``, from the members' laws at the answered points.

    ``seen`` has all of the misfit, and ``truth`` the part ``scale`` of it. Each member places a point
    somewhere in the true class, by ``truth``. The expert sees that place with the rest of the misfit.
    """
    odds, cuts = (each.astype(np.float64) for each in truth)
    odds, draws = odds[evidence.places, None], rng.random(cuts.shape[1])
    below, above = (
        draws * ends[:, :-1] + (1 - draws) * ends[:, 1:]
        for ends in (cuts / (cuts + odds), odds / (cuts + odds))
    )
    place = np.log(odds * below / above)
    thresholds = np.concatenate([[-np.inf * cuts[-1]], np.log(cuts[1:-1]), [np.inf * cuts[-1]]])
    lows = evidence.allowed.argmax(axis=1)
    ends = np.array([lows, lows + evidence.allowed.sum(axis=1).astype(np.int64)])
    start, stop = np.tanh((thresholds[ends, None] - place) * (scale / np.sqrt(1 - scale**2) / 2))
    chances = (stop - start).mean(axis=2) / 2
    # The mean over members that have seen an answer flatters it. Without the order, how the misfit is
    # split must make no difference to the chance of an answer.
    fair = _unseen(evidence.allowed, seen.laws(evidence.places))
    return chances * (fair / _unseen(chances, truth.laws(evidence.places)))[:, None]


def _unseen(likelihoods: Floats, laws: Array) -> Floats:
    """The chance of each answer, had the members not seen it."""
    return 1 / (1 / (np.einsum("ar,arm->am", likelihoods, laws) + _STEADYING)).mean(axis=1)
