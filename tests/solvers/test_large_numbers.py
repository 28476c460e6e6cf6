"""Where floats cannot tell two losses apart, "optimal" is still true."""

from fractions import Fraction

import numpy as np
import pulp
import pytest

import monoopt
from monoopt import ClassCount, Linear, MaxChanges
from monoopt.solvers.integer import tree
from tests.brute_force import SOLVERS, Case, random_loss

X = [(3, 0, 1), (0, 3, 3), (0, 4, 3), (1, 1, 2), (0, 2, 0), (2, 5, 1)]
NEARLY_EQUAL = {"weights": 10**9 + np.array([8, 3, 7, 0, 2, 6]), "levels": range(4)}


def heavy_case(seed):
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(4, 8)), int(rng.integers(2, 5))
    X, y, loss = rng.integers(6, size=(n, 3)), rng.integers(k, size=n), random_loss(rng, k)
    weights = 10 ** (6 + seed % 8) + rng.integers(10, size=n)
    options = {"y": y, "loss": loss, "weights": weights, "levels": range(k)}
    below = (X[:, None] <= X).all(axis=2)
    return Case(X, options, below, y, [loss[y] * weights[:, None]], np.zeros(n), np.full(n, k))


@pytest.mark.parametrize("solver", SOLVERS)
def test_weights_up_to_ten_to_the_thirteen(solver):
    for case in map(heavy_case, range(40)):
        assert case.problem().solve(solver).labels.tolist() == case.picked("closest").tolist()


@pytest.mark.parametrize("solver", ["highs", "pulp"])
def test_the_same_under_constraints(solver):
    for seed in range(48):
        case, rng = heavy_case(seed), np.random.default_rng(seed)
        every, top = case.labelings(), case.tables[0].shape[1] - 1
        factors = 10 ** (seed % 12) + rng.integers(5, size=len(case.y))
        least = int(rng.choice(every @ factors))
        constraint, meets = [
            (ClassCount(top, at_least=2), (every == top).sum(axis=1) >= 2),
            (Linear(factors, at_least=least), every @ factors >= least),
            (Linear(factors, least, least), every @ factors == least),
        ][seed % 3]
        result = case.problem(constraints=constraint).solve(solver)
        assert (result.loss, result.status) == (case.costs(every[meets]).min(), "optimal"), seed


@pytest.mark.parametrize("solver", ["highs", "pulp"])
def test_weights_that_differ_in_the_tenth_digit(solver):
    result = monoopt.relabel(
        X, [2, 1, 2, 2, 2, 2], constraints=ClassCount(3, 2), solver=solver, **NEARLY_EQUAL
    )
    assert (result.loss, result.status) == (3000000008, "optimal")


def test_a_search_that_cannot_finish_says_feasible_with_a_true_bound(monkeypatch):
    monkeypatch.setattr(tree, "MAX_LEAVES", 0)
    problem = monoopt.Problem(X, [2, 1, 2, 2, 2, 2], constraints=ClassCount(3, 2), **NEARLY_EQUAL)
    with pytest.warns(monoopt.MonooptWarning, match="too large for HiGHS"):
        result = problem.solve("pulp")
    assert result.status == "feasible"
    assert result.bound <= 3000000008 <= result.loss


@pytest.mark.parametrize("weights", [[2e-9, 1e-9], [1e-9, 2e-9], [3e12, 1e12]])
def test_the_pulp_model_is_solved_in_whole_steps(weights):
    model = monoopt.Problem([1, 2], [1, 0], weights=weights).to_pulp()
    model.solve(pulp.HiGHS(msg=False))
    assert (model.result().loss, model.result().status) == (min(weights), "optimal")
    assert pulp.value(model.objective) == pytest.approx(min(weights), rel=1e-9, abs=0)


def test_the_pulp_model_trusts_no_bound_on_large_numbers():
    model = monoopt.Problem(X, [2, 1, 2, 2, 2, 2], **NEARLY_EQUAL).to_pulp()
    model += pulp.lpSum(model.has_level(row, 3) for row in range(6)) >= 2
    model.solve(pulp.HiGHS(msg=False, gapRel=0))
    assert (model.result().status, model.result().bound) == ("feasible", 1000000002)


@pytest.mark.parametrize("n", range(2, 50, 2))
@pytest.mark.parametrize("kind", [float, np.float32])
def test_the_coefficients_of_a_mean_are_the_fractions_meant(n, kind):
    y = [0] * (n // 2) + [1] * (n // 2)
    assert monoopt.relabel(range(n), y, constraints=Linear(np.full(n, 1 / n, kind), 0.5, 0.5)).loss == 0


@pytest.mark.parametrize("third", [1 / 3, Fraction(1, 3)])
def test_thirds_need_no_rounding(third):
    assert monoopt.relabel([1, 2], [0, 1], constraints=Linear([third, 1], at_most=5)).loss == 0
    assert (
        monoopt.relabel([1, 2], [1, 1], levels=[0, 1], constraints=Linear([third, 1], 4 / 3, 4 / 3)).loss == 0
    )


def test_the_closest_optimum_is_picked_under_constraints_too():
    result = monoopt.relabel([1, 2, 3], [2, 1, 1], "zero-one", levels=range(3), constraints=MaxChanges(3))
    assert result.labels.tolist() == [1, 1, 1]
