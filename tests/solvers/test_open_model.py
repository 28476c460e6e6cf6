"""The graphs, the LP and the exported files, each solved by something that is not monoopt."""

import pickle
import re
import shutil
import subprocess

import highspy
import networkx as nx
import numpy as np
import pytest

import monoopt
from monoopt import Linear, MaxChanges
from tests.brute_force import feasible_cases
from tests.shared_data import require
from tests.solvers.test_side_constraints import single_objective_cases


def test_the_graphs_hold_the_order_and_the_violating_pairs():
    for case in feasible_cases(range(120)):
        problem, n = case.problem(), len(case.y)
        graph = problem.order_graph()
        assert [[nx.has_path(graph, a, b) for b in range(n)] for a in range(n)] == case.below.tolist()
        if case.y.max() >= 0:
            violating = case.below & (case.y[:, None] > case.y) & (case.y >= 0)
            assert np.array_equal(nx.to_numpy_array(problem.violation_graph(), range(n)), violating)


def test_the_vertices_of_the_lp_are_the_labelings_at_their_losses():
    for case in feasible_cases(range(120)):
        if len(case.tables) > 1:
            continue
        lp, (n, k) = case.problem().to_lp(), case.tables[0].shape
        every = np.indices([k] * n).reshape(n, -1).T
        z = (every[:, :, None] > np.arange(k - 1)).reshape(len(every), -1)
        fits = (z[:, lp.arcs[:, 0]] <= z[:, lp.arcs[:, 1]]).all(axis=1)
        fits &= ((lp.lower <= z) & (z <= lp.upper)).all(axis=1)
        assert every[fits].tolist() == case.labelings().tolist()
        assert lp.constant + z[fits] @ lp.cost == pytest.approx(case.costs(every[fits]) / 100)
        assert {(row * (k - 1) + 1, row * (k - 1)) for row in range(n * (k > 2))} <= set(map(tuple, lp.arcs))


def by_highs(path):
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.run()
    return highs.getObjectiveValue()


def by_program(*command):
    require(shutil.which(command[0]), f"{command[0]} is not on PATH")
    subprocess.run(command, check=True, capture_output=True)
    return float(re.search(r"(?:Optimal - objective value|loss =) +(\S+)", command[-1].read_text())[1])


def by_cbc(path):
    return by_program("cbc", path, "solve", "solution", path.with_suffix(".txt"))


def by_glpk(path):
    kind = "--lp" if path.suffix == ".lp" else "--freemps"
    return by_program("glpsol", kind, path, "-o", path.with_suffix(".txt"))


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_other_solvers_solve_an_export_to_the_same_loss(suffix, tmp_path):
    problems = [
        (monoopt.Problem([(0, 1), (1, 0)], [0, 0], levels=[0, 1], constraints=Linear([2, 3], at_least=1)), 1),
        (monoopt.Problem([1, 1], [0, 1], constraints=MaxChanges(1)), 1),
        (monoopt.Problem([1, 2], [5, 5]), 0),
    ]
    for case, problem, allowed in single_objective_cases(range(600, 640)):
        problems += [
            (case.problem(), case.loss(case.optima()[0])),
            (problem, case.loss(case.optima(allowed)[0])),
        ]
    for problem, loss in problems:
        problem.export(path := tmp_path / f"model{suffix}")
        assert [solve(path) for solve in (by_highs, by_cbc, by_glpk)] == pytest.approx([loss] * 3, abs=1e-6)


def test_the_pulp_model_names_its_constraints():
    model = monoopt.Problem([1, 2], [2, 0], levels=range(3), constraints=MaxChanges(1)).to_pulp()
    assert sorted(each.name for each in model.constraints()) == [
        *("order_0_1_0", "order_0_1_1", "rule_1_MaxChanges_at_most", "steps_0_1", "steps_1_1")
    ]


def test_a_problem_with_constraints_survives_a_pickle_and_says_what_it_is():
    problem = monoopt.Problem([1, 2], [1, 0], constraints=[MaxChanges(1), Linear([1, 1], at_least=2)])
    problem.solve()
    copy = pickle.loads(pickle.dumps(problem))
    assert repr(copy) == "Problem(2 rows, 1 criterion, levels 0 < 1, loss l1, 2 constraints)"
    assert (
        repr(copy.solve()) == "Result(loss=1, status='optimal', bound=1, solver='highs', rows=2, changed=1)"
    )


def test_changing_the_inputs_afterwards_does_not_change_the_problem():
    X, y, weights = np.array([1.0, 2.0]), np.array([1, 0]), np.array([2, 1])
    problem = monoopt.Problem(X, y, weights=weights)
    X[0], y[0], weights[1] = 3, 0, 5
    assert problem.solve().labels.tolist() == [1, 1]
