"""The uniform prior on any order, as a population of monotone functions that Gibbs sweeps keep fresh."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.posterior import Ensemble, Prior
from monoopt.active.bayes.sampling import LABEL, MEMBERS, LogisticLaws, Resampling, Sampler, shares_of
from monoopt.active.state import State
from monoopt.arrays import Array, Floats, Ints
from monoopt.order.base import Order
from monoopt.progress import checkpoint

BURN_IN = 30  # sweeps before the first answer
SWEEPS = 3  # after an unsurprising answer
_CHUNK = 1024  # points whose labels are read at once


@dataclass(frozen=True)
class Population:
    labels: Array  # [point, function]
    table: Floats  # [point, rank]: the likelihoods under which they were drawn
    log_marginal: float = 0.0


class UniformPrior(Prior[Population]):
    def __init__(self, order: Order, n_levels: int) -> None:
        self._order, self._n_levels = order, n_levels
        self._logistic = LogisticLaws.none(order.n_points, n_levels, MEMBERS)

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._order.n_points, *self._order.cover_pairs())

    def start(self, rng: np.random.Generator) -> Population:
        # Labels that rise with the height in the order are close to typical, which shortens the burn-in.
        ones = np.ones(self._order.n_points, np.int64)
        below, above = self._order.sum_below(ones), self._order.sum_above(ones)
        ranks = (self._n_levels * below // (below + above)).astype(LABEL)
        labels = np.repeat(ranks[:, None], MEMBERS, axis=1)
        table = np.ones((len(ones), self._n_levels))
        self._sweep(labels, table, BURN_IN, rng)
        return Population(labels, table)

    def update(self, fit: Population, answers: AnswerTable, rng: np.random.Generator) -> Population:
        table, points = answers.table(len(fit.labels)), answers.answered
        changes = np.log(table[points] / fit.table[points])
        draw = Resampling.of(np.take_along_axis(changes, fit.labels[points], axis=1).sum(axis=0), rng)
        labels = fit.labels.take(draw.kept, axis=1)
        # Even weights can also mean that no function agrees with the answer.
        surprise = int(np.clip(-draw.log_mean_weight / 2, 0, 10))
        self._sweep(labels, table, SWEEPS * max(draw.effort, surprise), rng)
        return Population(labels, table, fit.log_marginal + draw.log_mean_weight)

    def estimate_rates(self, fit: Population, answers: AnswerTable) -> Panel:
        return answers.reestimated(shares_of(fit.labels[answers.answered], self._n_levels)).panel

    def belief(
        self, fit: Population, answers: AnswerTable, state: State, rng: np.random.Generator
    ) -> "Sample":
        return Sample(fit.labels.__getitem__, answers.next_expert, self._order.rows_per_point)

    def _sweep(self, labels: Array, table: Floats, sweeps: int, rng: np.random.Generator) -> None:
        for done in range(sweeps):
            checkpoint("Sampling monotone functions", done, sweeps)
            self._sampler.sweep(labels, table, self._logistic, rng)


class Sample(Ensemble):
    """Equally likely monotone functions. ``labels(points)`` gives ``[point, function]``."""

    def __init__(self, labels: Callable[[Ints], Array], expert: ErrorRates, rows_per_point: Ints) -> None:
        super().__init__(expert, rows_per_point)
        self._labels = labels

    def laws(self, points: Ints) -> Array:
        ranks = np.arange(self.expert.n_levels, dtype=LABEL)
        return (self._labels(points)[:, None] == ranks[:, None]).astype(np.float32)

    @cached_property
    def shares(self) -> Floats:
        parts = np.array_split(np.arange(len(self._rows)), 1 + len(self._rows) // _CHUNK)
        return np.vstack([shares_of(self._labels(points), self.expert.n_levels) for points in parts])
