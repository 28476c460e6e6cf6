"""The priors by name, and the default, which lets the answers choose between all of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from monoopt.active.bayes.additive import AdditivePrior
from monoopt.active.bayes.experts import AnswerTable, Panel
from monoopt.active.bayes.formula import FormulaPrior, Formulas
from monoopt.active.bayes.posterior import Belief, Mixture, Prior
from monoopt.active.bayes.scores import MOST_POINTS, Particles
from monoopt.active.bayes.staircase import StaircasePrior, Staircases
from monoopt.active.bayes.uniform import Population, UniformPrior
from monoopt.active.pool import Pool
from monoopt.active.state import State
from monoopt.arrays import Floats
from monoopt.order.criteria import CriteriaOrder

PRIORS = ("auto", "additive", "uniform")

_DROPPED_BELOW = -10  # log odds at which a prior is dropped for good
_NEGLIGIBLE = 0.01  # weight of a part that is not worth working out


class Fits(NamedTuple):
    additive: Particles
    uniform: Population | Staircases | None
    formula: Formulas | None

    @property
    def uniform_odds(self) -> float:
        """The log odds of the uniform prior against the additive one."""
        return self.uniform.log_marginal - self.additive.log_marginal if self.uniform else -math.inf

    @property
    def formula_odds(self) -> float:
        """The log odds of a formula against the better of the other two priors."""
        if self.formula is None:
            return -math.inf
        return self.formula.log_marginal - self.additive.log_marginal - max(self.uniform_odds, 0)


def make_prior(name: str, pool: Pool, n_levels: int, rng: np.random.Generator) -> Prior[Any]:
    if name == "uniform":
        return _uniform_prior(pool, n_levels)
    additive = AdditivePrior(pool, n_levels, rng)
    return additive if name == "additive" else Average(additive, pool, n_levels)


def _uniform_prior(pool: Pool, n_levels: int) -> Prior[Any]:
    if isinstance(pool.order, CriteriaOrder) and StaircasePrior.suits(pool.order, n_levels):
        return StaircasePrior(pool.order)
    return UniformPrior(pool.order, n_levels)


class Average(Prior[Fits]):
    """Each prior gains weight as it predicts the answers better than the others."""

    def __init__(self, additive: AdditivePrior, pool: Pool, n_levels: int) -> None:
        order = pool.order
        self._additive = additive
        # On a larger pool nearly all monotone functions look alike, so the uniform prior has nothing to add.
        self._uniform = _uniform_prior(pool, n_levels) if order.n_points <= MOST_POINTS else None
        self._formula = (
            FormulaPrior(order, n_levels)
            if isinstance(order, CriteriaOrder) and FormulaPrior.suits(order)
            else None
        )

    def start(self, rng: np.random.Generator) -> Fits:
        # The others join in with the first answer, so that the first question waits for no compiler.
        return Fits(self._additive.start(rng), None, None)

    def update(self, fit: Fits, answers: AnswerTable, rng: np.random.Generator) -> Fits:
        if len(answers) == 1 and self._uniform:
            fit = fit._replace(uniform=self._uniform.start(rng))
        particles, uniform, formulas = self._additive.update(fit.additive, answers, rng), None, None
        if self._uniform and fit.uniform_odds >= _DROPPED_BELOW:
            uniform = self._uniform.update(fit.uniform, answers, rng)
        if len(answers) == 1 and self._formula:
            fit = fit._replace(formula=self._formula.start(rng))
        if (
            self._formula
            and fit.formula
            and fit.formula_odds >= _DROPPED_BELOW
            and len(answers.answered) <= MOST_POINTS
        ):
            formulas = self._formula.update(fit.formula, answers, rng)
        return Fits(particles, uniform, formulas)

    def estimate_rates(self, fit: Fits, answers: AnswerTable) -> Panel:
        if self._uniform and fit.uniform_odds > 0:
            return self._uniform.estimate_rates(fit.uniform, answers)
        return self._additive.estimate_rates(fit.additive, answers)

    def belief(self, fit: Fits, answers: AnswerTable, state: State, rng: np.random.Generator) -> Belief:
        flexible, weight = self._without_formula(fit, answers, state, rng), _share(fit.formula_odds)
        if not (self._formula and fit.formula) or weight < _NEGLIGIBLE:
            return flexible
        formula = self._formula.belief(fit.formula, answers)
        # A formula has no room for exceptions, so it alone must never overrule an answer.
        if (_upheld(flexible.shares, answers) > _upheld(formula.shares, answers)).any():
            return flexible
        return Mixture([(1 - weight, flexible), (weight, formula)], state.order.rows_per_point, flexible)

    def _without_formula(
        self, fit: Fits, answers: AnswerTable, state: State, rng: np.random.Generator
    ) -> Belief:
        weight = _share(fit.uniform_odds)
        if self._uniform is None or weight < _NEGLIGIBLE:
            return self._additive.belief(fit.additive, answers, state, rng)
        uniform = self._uniform.belief(fit.uniform, answers, state, rng)
        if weight > 1 - _NEGLIGIBLE:
            return uniform
        additive = self._additive.belief(fit.additive, answers, state, rng)
        return Mixture([(1 - weight, additive), (weight, uniform)], state.order.rows_per_point)


def _share(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _upheld(shares: Floats, answers: AnswerTable) -> Floats:
    """For each answer, 1 if it allows the median label of its point, and otherwise 0."""
    medians = (shares[answers.points, :-1].cumsum(axis=1) < 0.5).sum(axis=1)
    return answers.allowed[np.arange(len(answers)), medians]
