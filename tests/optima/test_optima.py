"""Label sets, enumeration, counts, samples and subsets, against brute force."""

from collections import Counter
from fractions import Fraction
from itertools import islice, product

import networkx as nx
import numpy as np
import pytest

import monoopt
from monoopt.optima import counting
from monoopt.solvers.near_optima import neighbourhood
from tests.brute_force import SOLVERS, feasible_cases, random_case
from tests.reference import clean_set, fee


def cases_for(solver):
    return feasible_cases(range(240 if solver == "flow" else 40))


def near_optimal(case, within):
    every = case.labelings()
    excess = case.costs(every) - case.costs(every).min()
    return every[excess <= round(100 * within)], excess[excess <= round(100 * within)]


@pytest.mark.parametrize("solver", SOLVERS)
def test_optimal_labels_have_their_holes(solver):
    for case in cases_for(solver):
        expected = (case.optima()[:, :, None] == np.arange(case.tables[0].shape[1])).any(axis=0)
        assert (case.problem().optimal_labels(solver) == expected).all()


@pytest.mark.parametrize("solver", SOLVERS)
def test_enumeration_gives_each_labeling_once_by_rising_loss_in_one_order(solver, monkeypatch):
    for number, case in enumerate(cases_for(solver)):
        monkeypatch.setattr(neighbourhood, "_FEW_POINTS", 200 * (number % 2))
        within = [0, 1, 2.5][number % 3]
        problem, (expected, _) = case.problem(), near_optimal(case, within)
        listed = problem.functions(within, limit=5000, solver=solver)
        assert listed.complete
        assert sorted(listed.ranks.tolist()) == sorted(expected.tolist())
        assert np.allclose(100 * listed.excess, case.costs(listed.ranks) - case.costs(expected).min())
        assert (np.diff(listed.excess) >= 0).all()
        results = list(islice(problem.enumerate(within), 60))
        assert [result.labels.tolist() for result in results] == listed.ranks[:60].tolist()
        optima = case.optima().tolist()
        assert [r.status == "optimal" for r in results] == [r.ranks.tolist() in optima for r in results]


def test_enumeration_resumes_across_batches_and_bands():
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 10_000, size=11) / 1000
    problem = monoopt.Problem(np.eye(11), rng.integers(2, size=11), weights=weights)
    results = list(problem.enumerate(within=1000))
    assert len({result.ranks.tobytes() for result in results}) == len(results) == 2**11
    assert [result.loss for result in results] == sorted(result.loss for result in results)


@pytest.mark.parametrize("solver", SOLVERS)
def test_counts_and_weighted_frequencies_are_exact(solver):
    for number, case in enumerate(cases_for(solver)):
        within = [0, 1, 3][number % 3]
        problem, (expected, excess) = case.problem(), near_optimal(case, within)
        assert problem.count(within, solver) == len(expected)
        found = problem.frequencies(within, lambda over: 1 / (1 + Fraction(str(over))), solver=solver)
        weights = np.array([Fraction(100, 100 + int(each)) for each in excess])
        has_level = expected[:, :, None] == np.arange(found.shares.shape[1])
        assert (found.exact, found.total) == (True, weights.sum())
        assert (found.counts == (has_level * weights[:, None, None]).sum(axis=0)).all()


def test_windsor_has_its_published_number_of_optima():
    assert monoopt.Problem(*clean_set("windsor")).count() == 16_809_984


def test_enumeration_is_lazy():
    results = list(islice(monoopt.Problem(*clean_set("windsor"), fee).enumerate(within=5), 300))
    assert len({result.ranks.tobytes() for result in results}) == 300


@pytest.mark.parametrize("within", [0, 2])
def test_past_the_limit_count_refuses_and_frequencies_are_sampled(within, monkeypatch):
    rng = np.random.default_rng(within)
    problem = monoopt.Problem(rng.random((24, 2)), rng.integers(3, size=24), "zero-one")
    options = {"within": within, "weight": lambda excess: 0.25**excess, "samples": 20_000, "seed": 5}
    exact = problem.frequencies(**options)
    monkeypatch.setattr(counting, "MAX_STEPS", -(10**12))
    with pytest.raises(monoopt.LimitError, match="seeded sample"):
        problem.count(within)
    by_flow, by_highs = (problem.frequencies(**options, solver=solver) for solver in ("flow", "highs"))
    assert (by_flow.exact, by_flow.total, by_flow.counts) == (False, None, None)
    assert (by_flow.shares == by_highs.shares).all()
    assert np.abs(by_flow.shares - exact.shares).max() < 0.05


def test_sampled_functions_are_near_optimal_and_the_same_from_each_solver():
    for case in feasible_cases(range(60)):
        expected, _ = near_optimal(case, 2)
        first, second = (case.problem().functions(2, limit=3, solver=solver) for solver in ("flow", "highs"))
        assert first.complete == (len(expected) <= 3)
        assert first.ranks.tolist() == second.ranks.tolist()
        assert all(line in expected.tolist() for line in first.ranks.tolist())


def test_lower_sets_of_the_thesis():
    assert monoopt.count_lower_sets([[0, 0], [0, 1], [1, 0], [1, 1]])[0] == 6
    graph = nx.empty_graph(range(1, 9), nx.DiGraph)
    graph.add_edges_from([(1, 2), (2, 4), (1, 3), (3, 5), (5, 6), (6, 7), (7, 8)])
    total, holding = monoopt.count_lower_sets(graph)
    assert (total, holding[1], holding[4], holding[5]) == (19, 12, 12, 9)


@pytest.mark.parametrize(("X", "k"), [([[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]], 3), ([1, 2, 3], 4)])
def test_samples_from_the_past_are_uniform(X, k):
    every = monoopt.Problem(X, costs=np.zeros((len(X), k), dtype=int)).functions().ranks
    draws = Counter(map(tuple, monoopt.sample_monotone(X, k, size=300 * len(every), seed=1).tolist()))
    assert set(draws) == set(map(tuple, every.tolist()))
    chi_squared = sum((count - 300) ** 2 / 300 for count in draws.values())
    assert chi_squared < len(every) + 4 * np.sqrt(2 * len(every))


@pytest.mark.parametrize("solver", ["flow", "highs"])
def test_subset_core_and_corona(solver):
    for seed in range(80):
        case = random_case(seed)
        weights = np.rint(100 * np.array(case.options.get("weights", [1] * len(case.y))))
        lower, upper = np.nonzero(case.below & (case.y[:, None] > case.y))
        subsets = np.array(list(product([False, True], repeat=len(case.y))))
        subsets = subsets[~(subsets[:, lower] & subsets[:, upper]).any(axis=1)]
        heaviest = subsets[subsets @ weights == (subsets @ weights).max()]
        found = case.problem().monotone_subset(solver)
        assert found.kept.tolist() in heaviest.tolist()
        assert found.weight == heaviest[0] @ weights / 100
        assert (found.core == heaviest.all(axis=0)).all()
        assert (found.corona == heaviest.any(axis=0)).all()
        assert (found.status == "sometimes kept").tolist() == (found.corona & ~found.core).tolist()
