"""The uniform prior without sampling, for two labels on at most two criteria."""

from functools import cached_property

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.posterior import Belief, Prior
from monoopt.active.bayes.staircase_passes import both_high, staircase_passes
from monoopt.active.state import State
from monoopt.arrays import Floats, Ints
from monoopt.order.criteria import CriteriaOrder

MOST_POINTS = 512  # a question takes cubic time


class StaircasePrior(Prior["Staircases"]):
    def __init__(self, order: CriteriaOrder) -> None:
        self.rows = order.rows_per_point
        first, second = order.coordinates[:, 0], order.coordinates[:, -1]
        self.along = np.lexsort((second, first))
        self.place = np.argsort(self.along)
        self.heights = np.argsort(np.lexsort((first, second)))[self.along]

    @cached_property
    def log_count(self) -> float:
        """Of all monotone functions."""
        return float(np.log(staircase_passes(self.heights, np.ones((len(self.rows), 2)))[2]).sum())

    @staticmethod
    def suits(order: CriteriaOrder, n_levels: int) -> bool:
        return n_levels == 2 and 1 <= order.coordinates.shape[1] <= 2 and order.n_points <= MOST_POINTS

    def start(self, rng: np.random.Generator) -> "Staircases":
        return Staircases(self, np.ones((len(self.rows), 2)), ErrorRates(2, 0))

    def update(self, fit: "Staircases", answers: AnswerTable, rng: np.random.Generator) -> "Staircases":
        return Staircases(self, answers.table(len(self.rows)), answers.next_expert)

    def estimate_rates(self, fit: "Staircases", answers: AnswerTable) -> Panel:
        return answers.reestimated(fit.shares[answers.answered]).panel

    def belief(
        self, fit: "Staircases", answers: AnswerTable, state: State, rng: np.random.Generator
    ) -> Belief:
        return fit if len(answers) else self.update(fit, answers, rng)


class Staircases(Belief):
    """The exact posterior. Nothing is computed until it is needed."""

    def __init__(self, prior: StaircasePrior, table: Floats, expert: ErrorRates) -> None:
        self._prior, self._table, self._expert = prior, table, expert

    @cached_property
    def _passes(self) -> tuple[Floats, Floats, Floats, Floats]:
        prior = self._prior
        table = self._table[prior.along]
        while True:
            forward, backward, scales = staircase_passes(prior.heights, table)
            if backward.max() < 1e250:
                return table, forward, backward, scales
            # Dozens of trusted answers contradict each other. Softer likelihoods bring the weights in range.
            table = np.sqrt(table)

    @property
    def log_marginal(self) -> float:
        return float(np.log(self._passes[3]).sum() - self._prior.log_count)

    @cached_property
    def shares(self) -> Floats:
        _, forward, backward, _ = self._passes
        states = forward * backward
        high = states.sum(axis=1, where=np.arange(states.shape[1]) <= self._prior.heights[:, None])
        high = high[self._prior.place].clip(0, 1)
        return np.stack([1 - high, high], axis=1)

    @cached_property
    def _covariance(self) -> Floats:
        place, high = self._prior.place, self.shares[:, 1]
        return both_high(self._prior.heights, *self._passes)[place][:, place] - np.outer(high, high)

    def error_variance(self, ranks: Ints, rng: np.random.Generator) -> float:
        signed = self._prior.rows * (2 * ranks - 1)
        return float(signed @ self._covariance @ signed)

    def gains(self, candidates: Ints, pending: Ints, rng: np.random.Generator) -> Floats:
        chances = self._expert.chances
        signal = (chances[1, 1] - chances[0, 1]) ** 2
        variance = (self.shares @ chances).prod(axis=1)
        covariance = self._covariance
        for point in pending:
            # What a linear prediction from the pending answer leaves.
            explained = signal * np.outer(covariance[point], covariance[point]) / variance[point]
            covariance = covariance - explained
            variance = np.maximum(variance - signal * explained.diagonal(), chances[0].prod())
        return 2 * signal * (covariance[candidates] ** 2 @ self._prior.rows) / variance[candidates]
