"""The additive prior: labels lean towards a score, and the answers overrule it through the order.

Each particle of the score model labels the answered points by a monotone function, drawn from its laws times
the likelihood. Every other point keeps the particle's law, cut off at the bounds that this function puts on
it. So no step needs the cover pairs of the whole pool. How far the laws are trusted is left to `readings`.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from monoopt.active.bayes.beliefs import Ensemble
from monoopt.active.bayes.evidence import Evidence, Expert
from monoopt.active.bayes.features import Ramps
from monoopt.active.bayes.logistic import bounded_laws, pass_bounds
from monoopt.active.bayes.posterior import Prior
from monoopt.active.bayes.readings import DOUBTS, Reader
from monoopt.active.bayes.sampling import LABEL, MEMBERS, Leaning, Resampling
from monoopt.active.bayes.scores import Particles, ScoreModel
from monoopt.active.pool import Pool
from monoopt.active.state import State
from monoopt.arrays import Array, Floats, Ints
from monoopt.progress import checkpoint

_CHUNK = 1024  # (point, label) pairs whose laws are in memory at once


class AdditivePrior(Prior[Particles]):
    def __init__(self, pool: Pool, expert: Expert, rng: np.random.Generator) -> None:
        self._pool, self._expert = pool, expert
        self._model = ScoreModel(Ramps.of(pool.order, rng), expert.n_levels, rng)

    def start(self, rng: np.random.Generator) -> Particles:
        return self._model.prior(rng)

    def update(self, fit: Particles, evidence: Evidence, rng: np.random.Generator) -> Particles:
        return self._model.update(fit, *evidence.by_point(self._expert), rng)

    def belief(
        self, fit: Particles, evidence: Evidence, state: State, rng: np.random.Generator
    ) -> "BoundedScores":
        sets = self._pool.reach(state.points)
        if not len(evidence):
            labels = np.zeros((0, MEMBERS), LABEL)
            return BoundedScores(self._pool, self._expert, partial(self._model.leaning, fit), sets, labels)
        reader = Reader(evidence, self._expert, state, sets[1], self._pool.first_bit[state.points])
        readings = [
            reader.read(self._model.leaning(fit, state.points, doubt.slack), doubt, rng) for doubt in DOUBTS
        ]
        # Each member follows one reading.
        log_weights = np.array([reading.log_weight for reading in readings])
        followed = Resampling.of(log_weights, rng).kept
        slacks = np.array([doubt.slack for doubt in DOUBTS], np.float32)[followed]
        labels = np.choose(followed, [reading.labels for reading in readings])
        expert = readings[log_weights.argmax()].expert
        return BoundedScores(
            self._pool, expert, partial(self._model.leaning, fit, slack=slacks), sets, labels
        )


class BoundedScores(Ensemble):
    """``labels[answered point, member]`` bound the other points through their down-sets and up-sets."""

    def __init__(
        self,
        pool: Pool,
        expert: Expert,
        leaning: Callable[[Ints], Leaning],
        sets: tuple[Ints, Ints],
        labels: Array,
    ) -> None:
        super().__init__(expert, pool.order.rows_per_point)
        self._first_bit, self._leaning, self._sets, self._labels = pool.first_bit, leaning, sets, labels

    def laws(self, points: Ints) -> Array:
        leaning = self._leaning(points)
        lowest, highest = leaning.widest_bounds(len(points))
        pass_bounds(*self._sets, self._labels, self._first_bit[points], lowest, highest)
        return bounded_laws(*leaning, lowest, highest)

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
