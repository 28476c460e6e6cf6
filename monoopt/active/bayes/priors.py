"""The priors by name, and the default, which lets the answers choose between the other two."""

import math
from typing import Any

import numpy as np

from monoopt.active.bayes.additive import AdditivePrior
from monoopt.active.bayes.experts import AnswerTable, Panel
from monoopt.active.bayes.posterior import Belief, Mixture, Prior
from monoopt.active.bayes.scores import MOST_POINTS, Particles
from monoopt.active.bayes.staircase import StaircasePrior, Staircases
from monoopt.active.bayes.uniform import Population, UniformPrior
from monoopt.active.pool import Pool
from monoopt.active.state import State
from monoopt.order.criteria import CriteriaOrder

PRIORS = ("auto", "additive", "uniform")

_DROPPED_BELOW = -10  # log odds at which the uniform prior is dropped for good
_NEGLIGIBLE = 0.01  # weight of a part that is not worth working out

Fits = tuple[Particles, Population | Staircases | None]


def make_prior(name: str, pool: Pool, n_levels: int, rng: np.random.Generator) -> Prior[Any]:
    order = pool.order
    # On a larger pool nearly all monotone functions look alike, so the uniform prior has nothing to add.
    if name == "additive" or (name == "auto" and order.n_points > MOST_POINTS):
        return AdditivePrior(pool, n_levels, rng)
    uniform: Prior[Any]
    if isinstance(order, CriteriaOrder) and StaircasePrior.suits(order, n_levels):
        uniform = StaircasePrior(order)
    else:
        uniform = UniformPrior(order, n_levels)
    return uniform if name == "uniform" else Average(AdditivePrior(pool, n_levels, rng), uniform)


class Average(Prior[Fits]):
    """Each prior starts with half the weight, and gains as it foresees the answers better than the other."""

    def __init__(self, additive: AdditivePrior, uniform: Prior[Any]) -> None:
        self._additive, self._uniform = additive, uniform

    def start(self, rng: np.random.Generator) -> Fits:
        # The uniform prior joins in with the first answer, so that the first question waits for no compiler.
        return self._additive.start(rng), None

    def update(self, fit: Fits, answers: AnswerTable, rng: np.random.Generator) -> Fits:
        if len(answers) == 1:
            fit = fit[0], self._uniform.start(rng)
        particles = self._additive.update(fit[0], answers, rng)
        if _log_odds(fit) < _DROPPED_BELOW:
            return particles, None
        return particles, self._uniform.update(fit[1], answers, rng)

    def estimate_rates(self, fit: Fits, answers: AnswerTable) -> Panel:
        if _log_odds(fit) > 0:
            return self._uniform.estimate_rates(fit[1], answers)
        return self._additive.estimate_rates(fit[0], answers)

    def belief(self, fit: Fits, answers: AnswerTable, state: State, rng: np.random.Generator) -> Belief:
        weight = (1 + math.tanh(_log_odds(fit) / 2)) / 2
        if weight < _NEGLIGIBLE:
            return self._additive.belief(fit[0], answers, state, rng)
        uniform = self._uniform.belief(fit[1], answers, state, rng)
        if weight > 1 - _NEGLIGIBLE:
            return uniform
        return Mixture(
            [(1 - weight, self._additive.belief(fit[0], answers, state, rng)), (weight, uniform)],
            state.order.rows_per_point,
        )


def _log_odds(fit: Fits) -> float:
    """Of the uniform prior against the additive one."""
    additive, uniform = fit
    return -math.inf if uniform is None else uniform.log_marginal - additive.log_marginal
