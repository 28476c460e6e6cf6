"""The additive prior: labels lean towards a score, and the answers overrule it through the order.

Each particle of the score model labels the answered points by a monotone function, drawn from its laws times
the likelihood. Every other point keeps the particle's law, cut off at the bounds that this function puts on
it. So the answers can carve out any monotone truth, and no step needs the cover pairs of the whole pool.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from monoopt.active.bayes.beliefs import Ensemble
from monoopt.active.bayes.evidence import Evidence, Expert
from monoopt.active.bayes.features import Ramps
from monoopt.active.bayes.posterior import Prior
from monoopt.active.bayes.sampling import LABEL, MEMBERS, Leaning, Sampler, shares_of
from monoopt.active.bayes.scores import Particles, ScoreModel
from monoopt.active.pool import Pool
from monoopt.active.state import State
from monoopt.arrays import Array, Floats, Ints
from monoopt.kernels.logistic import bounded_laws, pass_bounds
from monoopt.model.order import bit_table, covers_of
from monoopt.progress import checkpoint

SWEEPS = 4  # over the answered points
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
        answered, expert = state.points, self._expert
        sets = self._pool.reach(answered)
        leaning = self._model.leaning(fit, answered)
        # Starting from a best relabeling of the answers, a few sweeps are enough.
        lowest, highest = state.extremes[:, :, None].astype(LABEL)
        labels = leaning.medians().clip(lowest, highest)
        if len(answered):
            sampler = Sampler(len(answered), *covers_of(_among(sets[1], self._pool.first_bit[answered])))
            for _ in range(SWEEPS):
                sampler.sweep(labels, evidence.by_point(expert)[1], leaning, rng)
                shares = shares_of(labels, expert.n_levels)[answered.searchsorted(evidence.points)]
                expert = self._expert.after(
                    wrong=(shares * (1 - evidence.allowed)).sum(), answers=len(evidence)
                )
        return BoundedScores(
            self._pool, expert, lambda points: self._model.leaning(fit, points), sets, labels
        )


def _among(sets: Ints, bits: Ints) -> Ints:
    """The sets, narrowed to these bits and packed again."""
    narrowed = bit_table(len(bits))
    for row, each in zip(narrowed.view(np.uint8), sets.view(np.uint8), strict=True):
        packed = np.packbits(np.unpackbits(each, bitorder="little")[bits], bitorder="little")
        row[: len(packed)] = packed
    return narrowed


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
        lowest = np.zeros((len(points), MEMBERS), LABEL)
        highest = np.full_like(lowest, self.expert.n_levels - 1)
        pass_bounds(*self._sets, self._labels, self._first_bit[points], lowest, highest)
        return bounded_laws(*self._leaning(points), lowest, highest)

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
