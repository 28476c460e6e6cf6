"""What every solver must do."""

import sys

import networkx as nx
import numpy as np
import pytest

import monoopt
from monoopt.compiling import interpreting
from monoopt.solvers.cuts import optimal_face
from monoopt.solvers.flow import pseudoflow, transport
from monoopt.solvers.flow import solver as flow
from tests.brute_force import SOLVERS, feasible_cases, random_case, random_loss
from tests.reference import clean_set, reference_loss, reference_rows

every_solver = pytest.mark.parametrize("solver", SOLVERS)


@every_solver
@pytest.mark.parametrize("rules", [False, True])
@pytest.mark.parametrize("bisect", [False, True])
def test_picks_and_intervals_match_brute_force(solver, rules, bisect, monkeypatch):
    if bisect:
        monkeypatch.setattr(optimal_face, "_FEW_NODES", 0)
    for seed in range(1000 * bisect, 1000 * bisect + (400 if solver == "flow" else 60)):
        case = random_case(seed, rules)
        problem = case.problem()
        if not len(case.labelings()):
            with pytest.raises(monoopt.InfeasibleError):
                problem.solve(solver)
            continue
        for pick in ("closest", "lowest", "highest"):
            result, expected = problem.solve(solver, pick), case.picked(pick)
            assert result.labels.tolist() == expected.tolist(), (seed, pick)
            assert (result.loss, result.bound, result.status) == (case.loss(expected),) * 2 + ("optimal",)
            assert result.changed.tolist() == ((expected != case.y) & (case.y >= 0)).tolist()
        lowest, highest = problem.intervals(solver)
        assert (lowest == case.picked("lowest")).all(), seed
        assert (highest == case.picked("highest")).all(), seed


@pytest.mark.parametrize("way", ["pseudoflow", "pseudoflow after searches", "interpreted"])
def test_each_way_of_the_flow_matches_brute_force(way, monkeypatch):
    if way == "pseudoflow":
        monkeypatch.setattr(flow, "_are_uneven", lambda gains: True)
    elif way == "interpreted":
        interpret_all_kernels(monkeypatch)
    else:
        monkeypatch.setattr(flow, "_MOST_PASSES", 0)
        monkeypatch.setattr(transport, "search", lambda *_: None)
    for case in feasible_cases(range(2000, 2080 if way == "interpreted" else 2300)):
        problem = case.problem()
        assert problem.solve().labels.tolist() == case.picked("closest").tolist()
        assert [set(np.flatnonzero(line)) for line in problem.optimal_labels()] == list(
            map(set, case.optima().T)
        )
        assert monoopt.verify(problem, problem.certificate()).loss == case.loss(case.optima()[0])


@pytest.mark.parametrize(("is_uneven", "most_slices"), [(False, 0), (True, 10)])
def test_a_reversed_chain_takes_no_quadratic_number_of_steps(is_uneven, most_slices, monkeypatch):
    slices, grow = [], pseudoflow.grow
    monkeypatch.setattr(pseudoflow, "grow", lambda *state: slices.append(1) or grow(*state))
    monkeypatch.setattr(flow, "_are_uneven", lambda gains: is_uneven)
    rows = np.arange(10_000)
    assert monoopt.relabel(-rows, rows // 2_000, "zero-one", as_is=True).loss == 8_000
    assert len(slices) <= most_slices


def interpret_all_kernels(monkeypatch):
    for name, module in list(sys.modules.items()):
        for attribute, value in list(vars(module).items()) if name.startswith("monoopt.") else ():
            if hasattr(value, "py_func") and value.py_func.__module__.startswith(interpreting._INTERPRETABLE):
                wrapped = np.errstate(over="ignore")(interpreting.as_python(value.py_func))
                monkeypatch.setattr(module, attribute, wrapped)


@pytest.mark.parametrize("spread", [1, 10**12])
def test_interpreted_kernels_give_what_compiled_ones_do_past_one_word_of_bits(spread, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 3)) * 1e300, rng.integers(3, size=150)
    graph = nx.gnm_random_graph(150, 200, seed=0, directed=True)
    weights = (spread ** rng.random(150)).astype(int)

    def answers():
        for order in (X, graph):
            problem = monoopt.Problem(order, y, "zero-one", weights, as_is=True)
            yield problem.explain().to_dict(), problem.agenda().to_dict(), problem.to_lp().arcs.tolist()
            yield problem.check().conflicts.tolist(), problem.functions(limit=3, within=1).ranks.tolist()
            yield monoopt.active.create("smal", order, range(3), known={5: 1, 77: 0, 120: 2}).ask_batch(2)

    monkeypatch.setattr(interpreting, "seconds_left", 0)
    compiled = list(answers())
    interpret_all_kernels(monkeypatch)
    assert list(answers()) == compiled


@every_solver
@pytest.mark.parametrize(
    ("X", "y", "options", "labels", "loss"),
    [
        ([1, 1, 1, 2], [1, 1, 1, 0], {"weights": [1, 1, 1, 2]}, [1, 1, 1, 1], 2),
        ([1, 2, 3, 4], [1, 0, 0, 1], {"weights": [1, 0, 0, 1]}, [1, 1, 1, 1], 0),
        ([(0, 1), (0, 0)], [0, 1], {"weights": [1, 2]}, [1, 1], 1),
        ([(0, 0), (0, 1)], [1, 0], {"weights": [2, 1]}, [1, 1], 1),
        ([30, 10, 20], [2, 0, 1], {}, [2, 0, 1], 0),
        ([1, 2], [2, 0], {"levels": [0, 1, 2], "loss": "squared"}, [1, 1], 2),
        ([1, 2], [1, 0], {"weights": [1000000, 1000001]}, [0, 0], 1000000),
        ([1, 2], [1, 0], {"weights": [10**14 + 1, 10**14]}, [1, 1], 10**14),
        ([1, 2, 3], [1, 1, 0], {"weights": [0.1, 0.2, 0.3]}, [1, 1, 1], 0.3),
        ([1, 2, 3, 4], [3, 2, 1, 0], {}, [1, 1, 1, 1], 4),
        ([1, 2, 3], [1, None, 1], {"unlabelled": "infer", "levels": [0, 1]}, [1, 1, 1], 0),
        ([("east", 1), ("west", 2)], [1, 0], {"segments": 0}, [1, 0], 0),
        ([1, 2, 3], [1, 0, 0], {"pins": [True, False, False]}, [1, 1, 1], 2),
        ([1, 2], [5, 5], {}, [5, 5], 0),
    ],
)
def test_cases_that_tools_get_wrong(solver, X, y, options, labels, loss):
    result = monoopt.relabel(X, y, solver=solver, **options)
    assert (result.labels.tolist(), result.loss, type(result.loss)) == (labels, loss, type(loss))


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("passes", [0, 16])
def test_flow_and_highs_agree_past_brute_force(seed, passes, monkeypatch):
    monkeypatch.setattr(flow, "_MOST_PASSES", passes)
    seed += passes
    rng = np.random.default_rng(seed)
    n, k = 700, int(rng.integers(2, 9))
    X = rng.integers(rng.choice([6, 1000]), size=(n, rng.integers(1, 5)))
    score = X.sum(axis=1) * rng.choice([1, 0, -1]) + rng.normal(0, X.std(), n)
    y = np.argsort(np.argsort(score)) * k // n
    if seed % 3 == 0:
        X = nx.empty_graph(n, nx.DiGraph)
        X.add_edges_from(
            (a, min(n - 1, a + rng.geometric(0.05))) for a in rng.integers(n, size=2 * n).tolist()
        )
    weights = [None, rng.integers(3, size=n), (10 ** rng.uniform(0, 9, n)).astype(int)][rng.integers(3)]
    problem = monoopt.Problem(
        X, y, random_loss(rng, k), weights, then=[random_loss(rng, k)] * (seed % 2), as_is=True
    )
    assert problem.crosscheck(["flow", "highs"]).differences == ()
    assert np.array_equal(problem.intervals("flow"), problem.intervals("highs"))
    if len(problem.solve().losses) == 1:
        assert monoopt.verify(problem, problem.certificate()).loss == problem.solve().loss


@pytest.mark.parametrize("segments", [(), 3])
@pytest.mark.parametrize("loss", ["l1", "zero-one", "squared"])
def test_labels_depend_on_neither_row_order_nor_threads(loss, segments, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((30_000, 3)), rng.integers(5, size=30_000)])
    y = (X[:, :3].sum(axis=1) * 2 + rng.normal(size=len(X))).clip(0, 5).astype(int)
    shuffle = rng.permutation(len(X))
    monkeypatch.setenv("MONOOPT_THREADS", "1")
    weights = rng.integers(3, size=len(X))

    def answers(rows):
        problem = monoopt.Problem(X[rows], y[rows], loss, weights[rows], segments=segments, as_is=True)
        return np.array([problem.solve().labels, *problem.intervals()])

    alone = answers(slice(None))
    for threads in ("2", "3"):
        monkeypatch.setenv("MONOOPT_THREADS", threads)
        assert np.array_equal(answers(shuffle), alone[:, shuffle])


@pytest.mark.parametrize(
    ("solver", "most_rows"), [("flow", 10**6), ("highs", 5000), ("pulp", 400), ("networkx", 130)]
)
def test_reference_optima_and_intervals(solver, most_rows):
    checked = 0
    for row in reference_rows("relabelings.csv"):
        X, y = clean_set(row["data"])
        if len(y) <= most_rows:
            problem = monoopt.Problem(
                X, y, reference_loss(row["loss"]), levels=range(y.max() + 1), as_is=True
            )
            lowest, highest = problem.intervals(solver)
            found = problem.solve(solver).loss, lowest.sum(), highest.sum(), (lowest == highest).sum()
            assert found == tuple(map(int, list(row.values())[2:])), row
            checked += 1
    assert checked >= 8
