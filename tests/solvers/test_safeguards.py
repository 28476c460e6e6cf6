"""No answer leaves unchecked, and long work can be followed and stopped."""

import highspy
import numpy as np
import pytest

import monoopt
from monoopt import progress
from monoopt.order.build import make_order
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual
from monoopt.solvers.lp.highs import HighsSolver


def answering(monkeypatch, ranks):
    monkeypatch.setattr(HighsSolver, "optimum", lambda *_: np.array(ranks, dtype=np.int32))
    return monoopt.Problem([1, 2], [1, 0], levels=[0, 1, 2])


@pytest.mark.parametrize(("ranks", "fault"), [([1, 0], "are not monotone"), ([1, 3], "leave the scale")])
def test_a_solvers_bad_labels_are_an_error(ranks, fault, monkeypatch):
    problem = answering(monkeypatch, ranks)
    with pytest.raises(monoopt.SolverError, match=fault):
        problem.solve("highs")
    assert not problem.crosscheck().agree


def test_a_dual_that_leaves_a_gap_is_an_error(monkeypatch):
    monkeypatch.setattr(HighsSolver, "cut", lambda *_: Dual(NO_ARCS, np.empty(0, dtype=np.int64)))
    with pytest.raises(monoopt.SolverError, match="does not prove"):
        monoopt.relabel([1, 2], [1, 0], solver="highs")


def solved_with_an_error_under(monkeypatch, presolves):
    status = highspy.Highs.getModelStatus

    def failing(model):
        fails = model.getOptions().presolve in presolves
        return highspy.HighsModelStatus.kSolveError if fails else status(model)

    monkeypatch.setattr(highspy.Highs, "getModelStatus", failing)
    return monoopt.Problem([1, 2, 3], [1, 0, 0], constraints=[monoopt.ClassCount(1, 1, 3)]).solve("pulp")


def test_a_solve_error_is_tried_again_without_presolve(monkeypatch):
    result = solved_with_an_error_under(monkeypatch, {"choose"})
    assert (result.status, result.loss) == ("optimal", 2)


def test_a_solve_error_that_stays_is_reported(monkeypatch):
    with pytest.raises(monoopt.SolverError, match="Solve error"):
        solved_with_an_error_under(monkeypatch, {"choose", "off"})


@pytest.mark.parametrize(("ranks", "difference"), [([2, 2], "losses"), ([1, 1], "2 rows differently")])
def test_crosscheck_fails_on_any_difference(ranks, difference, monkeypatch):
    found = answering(monkeypatch, ranks).crosscheck()
    assert not found.agree
    assert [difference in text for text in found.differences] == [True]


def test_crosscheck_says_what_it_left_out():
    found = monoopt.Problem(np.arange(2001) % 9, np.arange(2001) % 10).crosscheck()
    assert found.agree
    assert (list(found.solvers), list(found.skipped)) == (
        ["flow", "highs", "pulp", "certificate"],
        ["networkx"],
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_check_of_monotonicity_finds_any_single_slip(seed):
    rng = np.random.default_rng(seed)
    order = make_order(rng.integers(30, size=(400, 1 + seed % 4)))
    places = order.coordinates.astype(np.int64)
    is_below = (places[:, None] <= places).all(axis=2)
    monotone = places.sum(axis=1) * 6 // (places.sum(axis=1).max() + 1)
    for point in rng.integers(order.n_points, size=25):
        ranks = monotone.copy()
        ranks[point] = max(0, ranks[point] + rng.integers(-1, 2))
        assert order.is_monotone(ranks) == (not (is_below & (ranks[:, None] > ranks)).any())


@pytest.mark.parametrize("solver", ["flow", "highs", "pulp", "networkx"])
def test_a_time_limit_without_labels_is_an_error(solver):
    with pytest.raises(monoopt.TimeLimitError):
        monoopt.relabel([1, 2], [1, 0], solver=solver, time_limit=1e-9)


def test_a_listener_follows_the_work_and_can_stop_it():
    def interrupt(task, done, total):
        if task == "Finding the flow":
            raise KeyboardInterrupt

    rng = np.random.default_rng(0)
    with progress.listen(interrupt), pytest.raises(KeyboardInterrupt):
        monoopt.relabel(rng.random((20_000, 2)), rng.integers(5, size=20_000))
