"""Is an answer that the score finds odd a mistake, or is the score wrong? Each doubt gives one reading."""

from typing import NamedTuple

import numpy as np

from monoopt.active.bayes.evidence import Evidence, Expert
from monoopt.active.bayes.sampling import LABEL, LEAST_FLOOR, Leaning, Sampler, shares_of
from monoopt.active.state import State
from monoopt.arrays import Array, Ints
from monoopt.order.base import bit_table, covers_of
from monoopt.progress import checkpoint

SWEEPS = 4  # over the answered points
_JUDGED = 16_384  # (answered point, label) pairs on which readings are compared, at most


class Doubt(NamedTuple):
    """About the score."""

    slack: float  # added to its misfit, in deviations of the score
    exceptions: float  # share of the points whose label ignores it
    handicap: float  # log odds against this doubt, before any answer


DOUBTS = (
    Doubt(0.0, 0.0, 0),  # the score is right
    Doubt(0.3, 0.0, 3),  # it is rough
    Doubt(0.0, 0.03, 3),  # it has exceptions, such as a veto
    Doubt(1.2, 0.03, 6),  # it says little
)


class Reading(NamedTuple):
    labels: Array  # [answered point, member]
    expert: Expert
    log_weight: float


class Reader:
    """Labels the answered points by monotone functions. ``up_sets`` are theirs, and ``bits`` their places."""

    def __init__(self, evidence: Evidence, expert: Expert, state: State, up_sets: Ints, bits: Ints) -> None:
        self._evidence, self._expert = evidence, expert
        self._place = state.points.searchsorted(evidence.points)
        self._extremes = state.extremes[:, :, None].astype(LABEL)
        self._sampler = Sampler(len(bits), *covers_of(_among(up_sets, bits)))

    def read(self, leaning: Leaning, doubt: Doubt, rng: np.random.Generator) -> Reading:
        evidence, expert = self._evidence, self._expert
        floor = LEAST_FLOOR + doubt.exceptions / expert.n_levels
        # Starting from a best relabeling of the answers, a few sweeps are enough.
        labels = leaning.medians().clip(*self._extremes)
        for done in range(SWEEPS):
            checkpoint("Labelling the answered rows", done, SWEEPS)
            self._sampler.sweep(labels, evidence.by_point(expert)[1], leaning, rng, floor)
            wrong = (shares_of(labels, expert.n_levels)[self._place] * (1 - evidence.allowed)).sum()
            expert = self._expert.after(wrong, len(evidence))
        return Reading(labels, expert, self._foresight(labels, expert, leaning, floor) - doubt.handicap)

    def _foresight(self, labels: Array, expert: Expert, leaning: Leaning, floor: float) -> float:
        """The summed log chances of each point's answers, given only the answers about the other points."""
        judged = np.arange(0, len(labels), 1 + len(labels) * expert.n_levels // _JUDGED)
        logs = self._evidence.log_likelihoods(expert)[1][judged]
        top = logs.max(axis=1, keepdims=True)
        laws = self._sampler.laws_given_others(judged, labels, leaning, floor)
        chances = np.einsum("pl,plm->pm", np.exp(logs - top, dtype=np.float32), laws)
        # The members have seen these answers. Importance sampling undoes that, by a harmonic mean.
        return float(top.sum() - np.log((1 / (chances + 1e-9)).mean(axis=1)).sum())


def _among(sets: Ints, bits: Ints) -> Ints:
    """The sets, narrowed to these bits and packed again."""
    narrowed = bit_table(len(bits))
    for row, each in zip(narrowed.view(np.uint8), sets.view(np.uint8), strict=True):
        packed = np.packbits(np.unpackbits(each, bitorder="little")[bits], bitorder="little")
        row[: len(packed)] = packed
    return narrowed
