"""Budgets, class sizes and linear constraints, and the models that users solve themselves."""

import itertools
import math

import numpy as np
import pulp
import pytest

import monoopt
from monoopt import ClassCount, Linear, MaxChanges, progress
from monoopt.solvers.integer import narrowing, relaxation
from monoopt.solvers.near_optima import neighbourhood
from tests.solvers.constrained_cases import constrained_cases, reference_constraints


@pytest.mark.parametrize(("solver", "rounds"), [("highs", 150), ("highs", 1), ("pulp", 0)])
def test_constrained_optima_match_brute_force(solver, rounds, monkeypatch):
    monkeypatch.setattr(relaxation, "_MOST_ROUNDS", rounds)
    for number, (case, problem, allowed) in enumerate(constrained_cases(range(rounds, rounds + 110))):
        pick = ("closest", "lowest", "highest")[number % 3]
        if not len(allowed):
            with pytest.raises(monoopt.InfeasibleError):
                problem.solve(solver, pick)
            continue
        result, best = problem.solve(solver, pick), case.optima(allowed)
        assert result.labels.tolist() in best.tolist(), number
        assert (result.status, result.bound, result.loss) == ("optimal", *[case.loss(best[0])] * 2)
        measures = {"closest": abs(best - case.y) * (case.y >= 0), "lowest": best, "highest": -best}[
            pick
        ].sum(1)
        assert measures[best.tolist().index(result.labels.tolist())] == measures.min()


@pytest.mark.parametrize("seed", range(8))
def test_the_flows_bounds_cut_off_no_optimum(seed, monkeypatch):
    monkeypatch.setattr(narrowing, "_WORTH_THINNING", 0)
    monkeypatch.setattr(neighbourhood, "_OF_A_KIND", 1)
    rng = np.random.default_rng(seed)
    X, y = rng.random((45, 2)), rng.integers(4, size=45)
    weights = rng.integers(1, [2, 30][seed % 2], size=45)
    fewest = monoopt.relabel(X, y, "zero-one").loss
    constraints = [MaxChanges(fewest + 2), ClassCount(1, at_least=8), Linear(rng.integers(9, size=45), 250)]
    problem = monoopt.Problem(X, y, "squared", weights, constraints=constraints[: 1 + seed % 3])
    assert problem.solve("highs").losses == problem.solve("pulp").losses


def test_reference_optima():
    for row, problem in reference_constraints():
        if row["optimum"] == "infeasible":
            with pytest.raises(
                monoopt.InfeasibleError, match="at least 98 changes are needed; 97 are allowed"
            ):
                problem.solve()
        else:
            result = problem.solve()
            assert (result.loss, result.status) == (int(row["optimum"]), "optimal"), row


def test_a_clash_holds_only_the_rules_it_needs():
    pins = [True, False, False, False, True]
    constraints = [ClassCount(0, at_most=4), MaxChanges(1)]
    with pytest.raises(
        monoopt.InfeasibleError, match="at least 2 changes are needed; 1 is allowed"
    ) as caught:
        monoopt.relabel(range(5), [1, 0, 0, 1, 1], pins=pins, constraints=constraints, ids=list("abcde"))
    assert caught.value.rules == ("at most 1 change", "row 'a' is pinned to 1")


@pytest.mark.parametrize("solver", ["highs", "pulp"])
def test_no_rule_of_a_clash_can_be_left_out(solver):
    clashes = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X, y = rng.random((7, 2)), rng.integers(3, size=7)
        rules = [MaxChanges(int(rng.integers(1, 5))), *(ClassCount(level, 2) for level in range(3))]
        rules += [ClassCount(int(rng.integers(3)), at_most=2)]

        def problem(chosen, X=X, y=y):
            return monoopt.Problem(X, y, levels=range(3), constraints=chosen)

        try:
            problem(rules).solve(solver)
        except monoopt.InfeasibleError as error:
            named = [rule for rule in rules if problem([rule]).describe()["Constraints"] in error.rules]
            with pytest.raises(monoopt.InfeasibleError):
                problem(named).solve(solver)
            for rest in itertools.combinations(named, len(named) - 1):
                assert problem(rest).solve(solver).status == "optimal"
            clashes += len(named) > 1
    assert clashes >= 3


@pytest.mark.parametrize("stop", [monoopt.TimeLimitError, monoopt.LimitError])
def test_a_limit_gives_the_best_labeling_found_and_a_bound(stop, monkeypatch, recwarn):
    def give_up(*_, **__):
        raise stop("Past the limit.")

    rng = np.random.default_rng(3)
    X, y, weights = rng.random((60, 2)), rng.integers(4, size=60), rng.integers(1, 50, size=60)
    budget = monoopt.relabel(X, y, "zero-one").loss + 3
    problem = monoopt.Problem(X, y, "squared", weights, constraints=MaxChanges(budget))
    optimum = problem.solve().loss
    monkeypatch.setattr(narrowing, "branch", give_up)
    result = problem.solve(time_limit=60)
    assert result.status == "feasible"
    assert result.bound <= optimum <= result.loss
    assert result.changed.sum() <= budget
    assert len(recwarn) == (stop is monoopt.LimitError)


def test_labels_in_hand_are_returned_when_the_time_is_up(monkeypatch):
    def run_out(search, *_, **__):
        monkeypatch.setattr(progress.time, "monotonic", lambda: math.inf)
        progress.checkpoint("Branching", 0, 0)

    rng = np.random.default_rng(0)
    X, y = rng.random((300, 3)), rng.integers(4, size=300)
    sizes = [ClassCount(level, size, size) for level, size in enumerate(np.bincount(y).tolist())]
    monkeypatch.setattr(narrowing, "relax", run_out)
    result = monoopt.relabel(X, y, constraints=sizes, time_limit=600)
    assert (result.status, np.bincount(result.ranks).tolist()) == ("feasible", np.bincount(y).tolist())
    assert 0 < result.bound < result.loss


@pytest.mark.parametrize("seed", range(10))
def test_class_sizes_and_trade_offs_match_the_plain_program(seed, monkeypatch):
    monkeypatch.setattr(neighbourhood, "_FEW_POINTS", 0)
    rng = np.random.default_rng(seed)
    X = rng.random((30, 2))
    y = np.where(rng.random(30) < 0.5, rng.integers(4, size=30), (X.sum(axis=1) * 2).astype(int))
    sizes = [
        ClassCount(level, max(size - seed % 2, 0), size + seed % 3) for level, size in enumerate([9, 6, 6, 9])
    ]
    problem = monoopt.Problem(X, y, ["l1", "squared"][seed % 2], levels=range(4), constraints=sizes)
    assert problem.solve("highs").loss == problem.solve("pulp").loss
    options = {"loss": "squared", "weights": rng.integers(1, 2 + seed % 3 * 4, size=30)}
    points = monoopt.Problem(X, y, **options).trade_off()
    for budget in range(points[0].changed.sum(), points[-1].changed.sum()):
        best = monoopt.relabel(X, y, constraints=MaxChanges(budget), solver="pulp", **options)
        assert best.loss == min(each.loss for each in points if each.changed.sum() <= budget)


@pytest.mark.parametrize(
    "query",
    ["count", "frequencies", "functions", "monotone_subset"],
)
def test_queries_refuse_side_constraints_by_name(query):
    problem = monoopt.Problem([1, 2], [1, 0], constraints=[MaxChanges(1)])
    with pytest.raises(monoopt.MonooptError, match="MaxChanges"):
        getattr(problem, query)()


@pytest.mark.parametrize("solver", ["flow", "networkx"])
def test_solvers_refuse_side_constraints_by_name(solver):
    with pytest.raises(monoopt.MonooptError, match=f"'{solver}' cannot honour ClassCount"):
        monoopt.relabel([1, 2], [1, 0], solver=solver, constraints=[ClassCount(1, 1)])


def test_trade_off_has_every_efficient_point():
    longest = 0
    for case, problem, allowed in constrained_cases(range(300, 400)):
        if len(case.tables) > 1 or case.y.max() < 0:
            continue
        for each, every in [(case.problem(), case.labelings())] + [(problem, allowed)] * bool(len(allowed)):
            changes = ((every != case.y) & (case.y >= 0)).sum(axis=1)
            front = []
            for count, loss in sorted(zip(changes.tolist(), map(case.loss, every), strict=True)):
                front += [(count, loss)] * (not front or loss < front[-1][1])
            points = each.trade_off()
            assert [(point.changed.sum(), point.loss) for point in points] == front
            assert {point.status for point in points} == {"optimal"}
            longest = max(longest, len(front))
    assert longest >= 3


def single_objective_cases(seeds):
    return [each for each in constrained_cases(seeds) if len(each[0].tables) == 1 and len(each[2])]


def test_the_pulp_model_takes_the_users_constraints():
    for case, problem, allowed in single_objective_cases(range(500, 570)):
        model, wanted, last = problem.to_pulp(), allowed[len(allowed) // 2], len(case.y) - 1
        changes = ((allowed != case.y) & (case.y >= 0)).sum(axis=1)
        model += model.rank(0) == int(wanted[0])
        model += model.has_level(last, int(wanted[last])) == 1
        model += model.at_least(last // 2, int(wanted[last // 2])) == 1
        model += pulp.lpSum(map(model.changed, range(last + 1))) >= int(changes[len(allowed) // 2])
        model.solve(pulp.HiGHS(msg=False, gapRel=0))
        meets = (allowed[:, [0, last]] == wanted[[0, last]]).all(axis=1)
        meets &= (allowed[:, last // 2] >= wanted[last // 2]) & (changes >= changes[len(allowed) // 2])
        result = model.result()
        assert result.labels.tolist() in case.optima(allowed[meets]).tolist()
        assert result.status == "optimal"
        assert pulp.value(model.objective) == pytest.approx(result.loss)


def test_the_pulp_model_gives_no_result_that_it_cannot_stand_behind():
    model = monoopt.Problem([1, 2, 3], [0, 0, 1]).to_pulp()
    with pytest.raises(monoopt.MonooptError, match="solve"):
        model.result()
    model.setObjective(-model.rank(0))
    model.solve(pulp.HiGHS(msg=False))
    result = model.result()
    assert (result.labels.tolist(), result.status, result.bound) == ([1, 1, 1], "feasible", 0)
    model += model.rank(0) >= model.rank(2) + 1
    with pytest.raises(monoopt.MonooptError, match="not a solution"):
        model.result()
    model.solve(pulp.HiGHS(msg=False))
    with pytest.raises(monoopt.InfeasibleError):
        model.result()


def test_pulp_may_ask_for_its_own_number_of_threads_after_a_solve():
    problem = monoopt.Problem([1, 2, 3], [1, 0, 1], constraints=ClassCount(1, at_most=1))
    for threads in (1, 2, 3):
        problem.solve()
        monoopt.relabel([1, 2, 3], [1, 0, 1], solver="highs")
        model = problem.to_pulp()
        model.solve(pulp.HiGHS(msg=False, threads=threads))
        assert model.result().loss == 1
