"""Is an answer that the score finds odd a slip, a rough answer, or a fault of the score?

Each doubt gives one reading of the answers. The readings are weighed by how well they foresee each answer
from the others.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monoopt.active.bayes.evidence import Evidence
from monoopt.active.bayes.experts import Expert, Panel
from monoopt.active.bayes.rough import rough_chances
from monoopt.active.bayes.sampling import LABEL, LEAST_FLOOR, Leaning, Sampler, shares_of
from monoopt.active.state import State
from monoopt.arrays import Array, Ints
from monoopt.order.base import bit_table, covers_of
from monoopt.progress import checkpoint

ROUGH_SLIPS = 0.05  # the usual share of slips, for an expert who gives rough answers
INERTIA = 20  # of the experts' usual rates; see `Panel`
TILT = 2  # true labels seldom have a large misfit, so the larger it is, the likelier it is the experts' noise
LEAST_ROUGH = 0.4  # under this misfit, against the usual one, rough answers soon become implausible
SWEEPS = 4  # over the answered points
_JUDGED = 16_384  # (answered point, label) pairs on which readings are compared, at most


class Doubt(NamedTuple):
    """About the score and the experts."""

    handicap: float  # log odds against this doubt, before any answer
    slack: float = 0.0  # added to the score's misfit, in deviations of the score
    exceptions: float = 0.0  # share of the points whose label ignores the score
    rough: float = 0.0  # share of the answers that are rough
    scale: float = 1.0  # of the misfit that lies in the true labels; the rest is the experts' noise


DOUBTS = (
    Doubt(0.5),  # the score is right
    Doubt(3, exceptions=0.03),  # it has exceptions, such as a veto
    Doubt(1, slack=0.1, exceptions=0.01),  # it is a little off
    Doubt(3, slack=0.3),  # it is imprecise
    Doubt(6, slack=1.2, exceptions=0.03),  # it says little
    Doubt(0, rough=0.85, scale=0.7),  # half of the misfit's variance is the experts' noise
    Doubt(0, rough=0.9, scale=0.35),  # nearly all of it is
)


class Reading(NamedTuple):
    labels: Array  # [answered point, member]
    expert: Expert
    log_weight: float


class Reader:
    """Labels the answered points by monotone functions. ``up_sets`` are theirs, and ``bits`` their places.

    ``leaning(scale, slack)`` gives the members' laws at those points.
    """

    def __init__(
        self, evidence: Evidence, state: State, leaning: Callable[..., Leaning], up_sets: Ints, bits: Ints
    ) -> None:
        self._evidence = replace(evidence, panel=replace(evidence.panel, inertia=INERTIA))
        self._n_levels, self._leaning = state.n_levels, leaning
        self._extremes = state.extremes[:, :, None].astype(LABEL)
        self._sampler = Sampler(len(bits), *covers_of(_among(up_sets, bits)))

    def blend(self, misfits: Array, rng: np.random.Generator) -> tuple[Array, Array, Array, Expert]:
        """Let each member follow one reading. Gives their labels, scales, slacks and the next expert."""
        doubts = [doubt for doubt in DOUBTS if self._evidence.panel.learned or not doubt.rough]
        labels, experts, log_weights = zip(*(self._read(doubt, rng) for doubt in doubts), strict=True)
        scales, slacks = np.array([(doubt.scale, doubt.slack) for doubt in doubts], np.float32).T
        logs = np.array(log_weights)[:, None] - TILT * np.outer(np.log(scales), np.log(misfits))
        logs[scales < 1] += 4 * np.log(np.minimum(misfits / LEAST_ROUGH, 1))
        total = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
        followed = (total < total[-1] * (rng.permutation(len(misfits)) + 0.5) / len(misfits)).sum(axis=0)
        # A rough answer shares a part of its noise with the true label, and so far it is as good as exact.
        slips, rough = np.array([(each.slips, each.rough) for each in experts]).T
        expert = Expert(self._n_levels, slips[followed].mean(), (rough * (1 - scales**2))[followed].mean())
        return np.choose(followed, labels), scales[followed], slacks[followed], expert

    def _read(self, doubt: Doubt, rng: np.random.Generator) -> Reading:
        evidence, leaning = self._evidence, self._leaning(doubt.scale, doubt.slack)
        if doubt.rough:
            usual = replace(evidence.panel.usual, rough=doubt.rough, slips=ROUGH_SLIPS)
            truth, seen = (each.thinned(evidence.allowed.size) for each in (leaning, self._leaning()))
            if_rough = rough_chances(evidence, truth, seen, doubt.scale, rng)
            evidence = replace(evidence, if_rough=if_rough, panel=Panel(usual, True, INERTIA))
        floor = LEAST_FLOOR + doubt.exceptions / self._n_levels
        # Few sweeps are enough, from a best relabeling of exact answers or from the score for rough ones.
        labels = leaning.medians()
        labels = labels if doubt.rough else labels.clip(*self._extremes)
        for done in range(SWEEPS):
            checkpoint("Labelling the answered rows", done, SWEEPS)
            self._sampler.sweep(labels, evidence.likelihoods, leaning, rng, floor)
            evidence = evidence.judged(shares_of(labels, self._n_levels))
        # Each of two answers helps to foresee the other, so the sum counts every pair twice.
        foresight = self._foresight(labels, evidence, leaning, floor)
        return Reading(labels, evidence.next_expert, foresight / 2 - doubt.handicap)

    def _foresight(self, labels: Array, evidence: Evidence, leaning: Leaning, floor: float) -> float:
        """The summed log chances of each point's answers, given only the answers about the other points."""
        judged = np.arange(0, len(labels), 1 + len(labels) * self._n_levels // _JUDGED)
        logs = evidence.log_likelihoods[judged]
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
