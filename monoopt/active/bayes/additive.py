"""The additive prior: labels lean towards a score, and the answers overrule it through the order.

Each particle of the score model labels the answered points by a monotone function, drawn from its laws times
the likelihood. Every other point keeps the particle's law, cut off at the bounds that this function puts on
it. So no step needs the cover pairs of the whole pool. How far the laws are trusted is left to `hypotheses`.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.hypotheses import Explainer
from monoopt.active.bayes.logistic import bounded_laws, pass_bounds
from monoopt.active.bayes.posterior import Ensemble, Prior
from monoopt.active.bayes.sampling import LEAST_FLOOR, LogisticLaws
from monoopt.active.bayes.scores import Particles, Ramps, ScoreModel
from monoopt.active.pool import Pool
from monoopt.active.state import State
from monoopt.arrays import Array, Floats, Ints
from monoopt.progress import checkpoint

_CHUNK = 1024  # (point, label) pairs whose laws are in memory at once


class AdditivePrior(Prior[Particles]):
    def __init__(self, pool: Pool, n_levels: int, rng: np.random.Generator) -> None:
        self._pool = pool
        self._model = ScoreModel(Ramps.of(pool.order, rng), n_levels, rng)

    def start(self, rng: np.random.Generator) -> Particles:
        return self._model.prior(rng)

    def update(self, fit: Particles, answers: AnswerTable, rng: np.random.Generator) -> Particles:
        return self._model.update(fit, answers, rng)

    def estimate_rates(self, fit: Particles, answers: AnswerTable) -> Panel:
        laws = self._model.logistic(fit, answers.answered).thinned(answers.allowed.size).laws() + LEAST_FLOOR
        if fit.apart:
            laws, answers = laws[answers.places], answers.apart
        weights = laws * answers.likelihoods[:, :, None].astype(np.float32)
        return answers.reestimated((weights / weights.sum(axis=1, keepdims=True)).mean(axis=2)).panel

    def belief(
        self, fit: Particles, answers: AnswerTable, state: State, rng: np.random.Generator
    ) -> "BoundedScores":
        logistic = partial(self._model.logistic, fit)
        if not len(answers):
            return BoundedScores(self._pool, answers.next_expert, logistic, logistic, None)
        sets, bits = self._pool.reach(state.points), self._pool.first_bit[state.points]
        explainer = Explainer(answers, state, partial(logistic, state.points), sets[1], bits)
        comparable = self._pool.share_within(sets[0] | sets[1])
        labels, scales, slacks, expert = explainer.blend(self._model.relative_misfits(fit), comparable, rng)
        truth = partial(logistic, scale=scales, slack=slacks)
        return BoundedScores(self._pool, expert, truth, logistic, (*sets, labels))


class BoundedScores(Ensemble):
    """``bounds`` are the answered points' down-sets and up-sets, and their ``labels[point, member]``."""

    def __init__(
        self,
        pool: Pool,
        expert: ErrorRates,
        logistic: Callable[[Ints], LogisticLaws],
        rough_logistic: Callable[[Ints], LogisticLaws],
        bounds: tuple[Ints, Ints, Array] | None,
    ) -> None:
        super().__init__(expert, pool.order.rows_per_point)
        self._first_bit, self._bounds = pool.first_bit, bounds
        self._logistic, self._rough_logistic = logistic, rough_logistic

    def laws(self, points: Ints) -> Array:
        logistic = self._logistic(points)
        if self._bounds is None:  # so the first question waits for no compiler
            return logistic.laws()
        lowest, highest = logistic.widest_bounds(len(points))
        pass_bounds(*self._bounds, self._first_bit[points], lowest, highest)
        return bounded_laws(*logistic, lowest, highest)

    def rough_laws(self, points: Ints) -> Array:
        return self._rough_logistic(points).laws()

    @cached_property
    def shares(self) -> Floats:
        # A part of a graph can have points without rows. They have no bit, and nobody reads their shares.
        held = np.flatnonzero(self._rows)
        shares = np.ones((len(self._rows), self.expert.n_levels))
        size = max(_CHUNK // self.expert.n_levels, 32)
        for start in range(0, len(held), size):
            checkpoint("Labelling the rows", start, len(held))
            points = held[start : start + size]
            shares[points] = np.einsum("ijk->ij", self.laws(points))
        return shares / shares.sum(axis=1, keepdims=True)
