"""Every question under constraints across rows, against trying every labeling."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import monoopt
from monoopt import ClassCount, ClassSizes, Linear, MaxChanges, Parity, progress
from monoopt.optima import constrained
from monoopt.solvers.integer import narrowing
from monoopt.solvers.near_optima import neighbourhood
from tests.solvers.constrained_cases import solvable_cases, with_slack

WAYS = [("highs", False, range(80)), ("highs", True, range(200, 240)), ("pulp", False, range(300, 330))]


@pytest.mark.parametrize(("solver", "heavy", "seeds"), WAYS)
def test_label_sets_intervals_and_forced_changes(solver, heavy, seeds, monkeypatch):
    monkeypatch.setattr(neighbourhood, "_FEW_POINTS", 0)
    kinds = set()
    for case, problem, allowed in solvable_cases(seeds, heavy):
        best = case.optima(allowed)
        expected = (best[:, :, None] == range(len(problem.levels))).any(axis=0)
        assert problem.optimal_labels(solver).tolist() == expected.tolist()
        assert np.array_equal(problem.intervals(solver), [best.min(axis=0), best.max(axis=0)])
        for line in problem.explain(solver=solver).itertuples():
            assert line.forced == (best[:, line.row] != case.y[line.row]).all()
            assert (line.lowest, line.highest) == (best[:, line.row].min(), best[:, line.row].max())
            kinds.add(line.forced)
    assert kinds == ({True} if heavy else {True, False})  # large weights leave no ties


@pytest.mark.parametrize(("solver", "heavy", "seeds"), WAYS)
def test_each_near_optimum_is_listed_once_in_order_of_loss(solver, heavy, seeds):
    longest = 0
    for number, (case, problem, allowed) in enumerate(solvable_cases(seeds[::2], heavy)):
        within = number % 3 * (10**12 if heavy else 1)
        costs = case.costs(allowed)
        near = allowed[costs <= costs.min() + 100 * within]
        if len(near) > 40:
            continue
        listed = list(problem.enumerate(within, solver))
        assert sorted(each.ranks.tolist() for each in listed) == sorted(near.tolist())
        assert [each.loss for each in listed] == sorted(map(case.loss, near))
        optima = [each.ranks.tolist() for each in listed if each.status == "optimal"]
        assert sorted(optima) == sorted(case.optima(allowed).tolist())
        longest = max(longest, len(listed))
    assert longest >= 3


def test_exempt_rows_count_at_their_own_label_and_are_listed_once():
    X, y, groups = [1, 2, 3, 4, 5], [1, 1, 0, None, 0], list("abaab")
    rules = [Parity(groups, 1, 0.5, "fair"), ClassSizes(1, "sizes")]
    problem = monoopt.Problem(X, y, exempt=[1, 0, 0, 0, 0], unlabelled="skip", constraints=rules)
    assert [each.ranks.tolist() for each in problem.enumerate(within=5)] == [
        [1, 0, 0, -1, 0],
        [1, 0, 0, -1, 1],
        [1, 0, 1, -1, 1],
    ]
    assert problem.solve().slack == {"fair": 0, "sizes": 0}
    assert problem.optimal_labels().sum(axis=1).tolist() == [1, 1, 1, 0, 1]
    assert monoopt.verify(problem, problem.certificate()).optimal


@pytest.mark.parametrize("limit", ["MAX_EFFORT", "MAX_BRANCHINGS"])
def test_explain_stops_at_a_default_effort_which_a_time_limit_replaces(limit, monkeypatch):
    def problem():
        return monoopt.Problem([1, 2, 3, 4, 5], [1, 0, 2, 2, 2], constraints=MaxChanges(1))

    def branch(search, *given, **named):  # as HiGHS at its limit of nodes
        if search.most_branchings != 1:
            whole_branch(search, *given, **named)

    whole_branch, limited = narrowing.branch, problem()
    monkeypatch.setattr(narrowing, "branch", branch)
    monkeypatch.setattr(constrained, limit, 1)
    assert limited.explain()["forced"].isna().tolist() == [True]
    assert problem().optimal_labels().sum() == 7
    monkeypatch.undo()
    assert limited.explain()["forced"].isna().tolist() == [True]  # the effort is spent once
    assert limited.explain(time_limit=60)["forced"].tolist() == [False]


def test_a_time_limit_leaves_rows_unsettled_and_says_so(monkeypatch):
    def run_out(*_):
        monkeypatch.setattr(progress.time, "monotonic", lambda: math.inf)
        progress.checkpoint("Searching", 0, 0)

    def problem():
        monkeypatch.undo()
        monkeypatch.setattr(constrained, "settle_in_box", run_out)
        return monoopt.Problem([1, 2, 3, 4, 5], [1, 0, 2, 2, 2], constraints=MaxChanges(1))

    for query in ("optimal_labels", "intervals"):
        with pytest.raises(monoopt.TimeLimitError, match=r"2 rows are unsettled \(row 1"):
            getattr(problem(), query)(time_limit=60)
    (line,) = problem().explain(time_limit=60).itertuples()
    assert pd.isna([line.forced, line.lowest]).all()


def test_slack_is_the_distance_from_the_nearest_bound():
    for case, constraints, every, slack in with_slack(range(400, 470)):
        if (slack >= 0).all(axis=1).any():
            result = case.problem(constraints=constraints).solve()
            expected = slack[every.tolist().index(result.ranks.tolist())]
            assert list(result.slack.values()) == list(map(float, expected))


def test_a_sweep_matches_brute_force_for_each_value():
    statuses = set()
    for case, constraints, every, slack in with_slack(range(500, 580)):
        varied = constraints[0]
        if isinstance(varied, ClassCount | Linear):
            continue
        problem = case.problem(constraints=[replace(varied, name="rule"), *constraints[1:]])
        limit = varied.within if isinstance(varied, ClassSizes) else varied.at_most
        needed = limit - slack[:, 0]
        values = np.random.default_rng(0).permutation(list({0, *needed.tolist()}))[:5].tolist()
        table = problem.sweep("rule", at_most=values)
        assert (list(table), table["value"].tolist()) == (["value", "status", "loss", "changed"], values)
        for value, line in zip(values, table.itertuples(), strict=True):
            best = case.optima(every[(needed <= value) & (slack[:, 1:] >= 0).all(axis=1)])
            statuses.add(line.status)
            if len(best):
                assert (line.status, line.loss) == ("optimal", case.loss(best[0]))
                assert line.changed in ((best != case.y) & (case.y >= 0)).sum(axis=1)
            else:
                assert (line.status, pd.isna(line.loss)) == ("infeasible", True)
    assert statuses == {"optimal", "infeasible"}


def test_a_sweep_of_a_lower_bound_keeps_the_upper_one():
    problem = monoopt.Problem([1, 2, 3], [0, 0, 1], constraints=ClassCount(1, at_most=2))
    table = problem.sweep("class_count", at_least=np.array([3, 0, 2]))
    assert table["status"].tolist() == ["infeasible", "optimal", "optimal"]
    assert table["loss"].tolist()[1:] == [0, 1]


@pytest.mark.parametrize(
    ("name", "limits", "message"),
    [
        ("budgte", {"at_most": [1]}, "Did you mean 'budget'"),
        ("budget", {}, "either at_most or at_least"),
        ("budget", {"at_least": [1]}, "no lower bound"),
        ("budget", {"at_most": [1.5]}, "whole number"),
        ("budget", {"at_most": []}, "no values"),
    ],
)
def test_a_sweep_names_what_is_wrong(name, limits, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        monoopt.Problem([1, 2], [1, 0], constraints=MaxChanges(1, name="budget")).sweep(name, **limits)


def test_a_constraint_binds_if_it_raises_the_loss_although_it_has_slack():
    rules = [Parity(list("aabb"), 1, 0.7), MaxChanges(3), MaxChanges(1)]
    problem = monoopt.Problem([1, 2, 3, 4], [0, 0, 1, 1], constraints=rules)
    states = problem.constraint_states(problem.solve())
    assert [(each.name, each.slack, each.binds) for each in states] == [
        ("Parity", 0.2, True),
        ("MaxChanges", 2, False),
        ("MaxChanges 2", 0, True),
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda: Parity(list("ab"), 1, 5), "5% as 0.05"),
        (lambda: Parity(["a", None], 1, 0.1), "no group for row 2"),
        (lambda: Parity(["a"], 1, 0.1), "each of the 2 rows"),
        (lambda: ClassSizes(-1), "whole number"),
    ],
)
def test_bad_rules_are_refused(rule, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        monoopt.Problem([1, 2], [1, 0], constraints=rule())


def test_a_parity_that_cannot_be_met_names_the_groups():
    with pytest.raises(monoopt.InfeasibleError, match=r"lead of 'b' over 'a'.*can only be at least 1"):
        monoopt.relabel([1, 2], [0, 1], pins=[1, 1], constraints=Parity(list("ab"), 1, 0.5))


def test_label_sets_under_class_sizes_match_a_solve_for_each_label():
    rng = np.random.default_rng(0)
    X = rng.random((14, 2))
    y = np.where(rng.random(14) < 0.6, rng.integers(4, size=14), (X.sum(axis=1) * 2).astype(int))
    options = {"levels": range(4), "constraints": ClassSizes()}
    least = monoopt.relabel(X, y, **options).loss
    for (row, level), is_optimal in np.ndenumerate(monoopt.Problem(X, y, **options).optimal_labels()):
        try:
            loss = monoopt.relabel(X, y, lower={row: level}, upper={row: level}, **options).loss
        except monoopt.InfeasibleError:
            loss = math.inf
        assert is_optimal == (loss == least)
