"""Is an answer that the score finds odd a slip, a rough answer, or a fault of the score?

Each hypothesis gives one explanation. They are weighed by how well they predict each answer from the others.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.sampling import LABEL, LEAST_FLOOR, LogisticLaws, Sampler, shares_of
from monoopt.active.state import State
from monoopt.arrays import Array, Floats, Ints
from monoopt.order.base import bit_table, covers_of
from monoopt.progress import checkpoint

ROUGH_SLIPS = 0.05  # the usual share of slips, for an expert who gives rough answers
PRIOR_ANSWERS = 20  # of the experts' usual rates; see `Panel`
ROUGH_POWER = 2  # how quickly a larger misfit makes it likelier that the misfit is the experts' noise
LEAST_ROUGH = 0.4  # under this misfit, against the usual one, rough answers soon become implausible
LEAST_COMPARABLE = 0.08  # and so they do where a row is comparable to less than this share of the others
SWEEPS = 4  # over the answered points
_MOST_SCORED = 16_384  # (answered point, label) pairs on which hypotheses are compared, at most

_LEAST_CHANCE = 0.02  # keeps a harmonic mean of chances from resting on one member


class Hypothesis(NamedTuple):
    """About the score and the experts."""

    penalty: float  # log odds against this hypothesis, before any answer
    slack: float = 0.0  # added to the score's misfit, in deviations of the score
    exceptions: float = 0.0  # share of the points whose label ignores the score
    rough: float = 0.0  # share of the answers that are rough
    scale: float = 1.0  # of the misfit that lies in the true labels; the rest is the experts' noise


HYPOTHESES = (
    Hypothesis(0.5),  # the score is right
    Hypothesis(3, exceptions=0.03),  # it has exceptions, such as a veto
    Hypothesis(1, slack=0.1, exceptions=0.01),  # it is a little off
    Hypothesis(3, slack=0.3),  # it is imprecise
    Hypothesis(6, slack=1.2, exceptions=0.03),  # it says little
    Hypothesis(0, rough=0.85, scale=0.7),  # half of the misfit's variance is the experts' noise
    Hypothesis(0, rough=0.9, scale=0.35),  # nearly all of it is
)


class Explanation(NamedTuple):
    labels: Array  # [answered point, member]
    expert: ErrorRates
    log_weight: float


class Explainer:
    """Labels the answered points by monotone functions. ``up_sets`` are theirs, and ``bits`` their places.

    ``logistic(scale, slack)`` gives the members' laws at those points.
    """

    def __init__(
        self,
        answers: AnswerTable,
        state: State,
        logistic: Callable[..., LogisticLaws],
        up_sets: Ints,
        bits: Ints,
    ) -> None:
        self._answers = replace(answers, panel=replace(answers.panel, prior_answers=PRIOR_ANSWERS))
        self._n_levels, self._logistic = state.n_levels, logistic
        self._extremes = state.extremes[:, :, None].astype(LABEL)
        self._sampler = Sampler(len(bits), *covers_of(_among(up_sets, bits)))

    def blend(
        self, misfits: Array, comparable: float, rng: np.random.Generator
    ) -> tuple[Array, Array, Array, ErrorRates]:
        """Let each member follow one hypothesis. Gives their labels, scales, slacks and the next expert."""
        hypotheses = [
            hypothesis for hypothesis in HYPOTHESES if self._answers.panel.learned or not hypothesis.rough
        ]
        labels, experts, log_weights = zip(
            *(self._explain(hypothesis, rng) for hypothesis in hypotheses), strict=True
        )
        scales, slacks = np.array(
            [(hypothesis.scale, hypothesis.slack) for hypothesis in hypotheses], np.float32
        ).T
        logs = np.array(log_weights)[:, None] - ROUGH_POWER * np.outer(np.log(scales), np.log(misfits))
        logs[scales < 1] += 4 * np.log(np.minimum(misfits / LEAST_ROUGH, 1))
        # Noise that contradicts nothing would stay in the labels, even with all rows answered and repaired.
        logs[scales < 1] += 3 * np.log(min(comparable / LEAST_COMPARABLE, 1))
        total = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
        followed = (total < total[-1] * (rng.permutation(len(misfits)) + 0.5) / len(misfits)).sum(axis=0)
        # A rough answer shares a part of its noise with the true label, and so far it is as good as exact.
        slips, rough = np.array([(each.slips, each.rough) for each in experts]).T
        expert = ErrorRates(
            self._n_levels, slips[followed].mean(), (rough * (1 - scales**2))[followed].mean()
        )
        return np.choose(followed, labels), scales[followed], slacks[followed], expert

    def _explain(self, hypothesis: Hypothesis, rng: np.random.Generator) -> Explanation:
        answers, logistic = self._answers, self._logistic(hypothesis.scale, hypothesis.slack)
        if hypothesis.rough:
            usual = replace(answers.panel.usual, rough=hypothesis.rough, slips=ROUGH_SLIPS)
            truth, seen = (each.thinned(answers.allowed.size) for each in (logistic, self._logistic()))
            if_rough = rough_chances(answers, truth, seen, hypothesis.scale, rng)
            answers = replace(answers, if_rough=if_rough, panel=Panel(usual, True, PRIOR_ANSWERS))
        floor = LEAST_FLOOR + hypothesis.exceptions / self._n_levels
        # Few sweeps are enough, from a best relabeling of exact answers or from the score for rough ones.
        labels = logistic.medians()
        labels = labels if hypothesis.rough else labels.clip(*self._extremes)
        for done in range(SWEEPS):
            checkpoint("Labelling the answered rows", done, SWEEPS)
            self._sampler.sweep(labels, answers.likelihoods, logistic, rng, floor)
            answers = answers.reestimated(shares_of(labels, self._n_levels))
        # Each of two answers helps to foresee the other, so the sum counts every pair twice.
        left_out_score = self._left_out_score(labels, answers, logistic, floor)
        return Explanation(labels, answers.next_expert, left_out_score / 2 - hypothesis.penalty)

    def _left_out_score(
        self, labels: Array, answers: AnswerTable, logistic: LogisticLaws, floor: float
    ) -> float:
        """The summed log chances of each point's answers, given only the answers about the other points."""
        scored = np.arange(0, len(labels), 1 + len(labels) * self._n_levels // _MOST_SCORED)
        logs = answers.log_likelihoods[scored]
        top = logs.max(axis=1, keepdims=True)
        laws = self._sampler.laws_given_others(scored, labels, logistic, floor)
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


def rough_chances(
    answers: AnswerTable, truth: LogisticLaws, seen: LogisticLaws, scale: float, rng: np.random.Generator
) -> Floats:
    """``[answer, true rank]``, from the members' laws at the answered points.

    ``seen`` has all of the misfit, and ``truth`` the part ``scale`` of it. Each member places a point
    somewhere in the true class, by ``truth``. The expert sees that place with the rest of the misfit.
    """
    odds, cuts = (each.astype(np.float64) for each in truth)
    odds, draws = odds[answers.places, None], rng.random(cuts.shape[1])
    below, above = (
        draws * ends[:, :-1] + (1 - draws) * ends[:, 1:]
        for ends in (cuts / (cuts + odds), odds / (cuts + odds))
    )
    place = np.log(odds * below / above)
    thresholds = np.concatenate([[-np.inf * cuts[-1]], np.log(cuts[1:-1]), [np.inf * cuts[-1]]])
    lows = answers.allowed.argmax(axis=1)
    ends = np.array([lows, lows + answers.allowed.sum(axis=1).astype(np.int64)])
    start, stop = np.tanh((thresholds[ends, None] - place) * (scale / np.sqrt(1 - scale**2) / 2))
    chances = (stop - start).mean(axis=2) / 2
    # The mean over members that have seen an answer flatters it. Without the order, how the misfit is
    # split must make no difference to the chance of an answer.
    fair = _left_out(answers.allowed, seen.laws(answers.places))
    return chances * (fair / _left_out(chances, truth.laws(answers.places)))[:, None]


def _left_out(likelihoods: Floats, laws: Array) -> Floats:
    """The chance of each answer, had the members not seen it."""
    return 1 / (1 / (np.einsum("ar,arm->am", likelihoods, laws) + _LEAST_CHANCE)).mean(axis=1)
