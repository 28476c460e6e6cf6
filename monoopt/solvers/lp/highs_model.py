"""Plumbing around highspy, whose errors are statuses and whose runs block Ctrl-C."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import highspy
import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import SolverError
from monoopt.progress import checkpoint, no_time_limit, seconds_left

Status = highspy.HighsModelStatus
_ENDS_OF_BRANCHING = (Status.kOptimal, Status.kInfeasible, Status.kTimeLimit, Status.kSolutionLimit)
INFINITY = highspy.kHighsInf
# The default tolerance, times a large coefficient, is more than one unit of a side rule.
_BRANCHING_OPTIONS = {"mip_rel_gap": 0.0, "mip_abs_gap": 0.0, "mip_feasibility_tolerance": 1e-9}
# Once the flow has narrowed a program, HiGHS's costly preparations and heuristics take longer than branching.
_QUICK_OPTIONS = {
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_pool_soft_limit": 1,
    "mip_pscost_minreliable": 0,
}
_SUBSTITUTION, _PROBING = 1 << 8 | 1 << 12, 1 << 15 | 1 << 16  # rules of presolve, by their bits
_GREATEST_COEFFICIENT, _GREATEST_SUM = 10**6, 10**8


def new_model(costs: Array, lower: Array | float = 0, upper: Array | float = 1) -> Any:
    """A quiet model that minimises ``costs`` over bounded variables."""
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    count = len(costs)
    require(model.addVars(count, np.full(count, lower, np.float64), np.full(count, upper, np.float64)))
    require(model.changeColsCost(count, np.arange(count, dtype=np.int32), costs.astype(np.float64)))
    return model


def add_arcs(model: Any, arcs: Ints, equal: bool = False) -> None:
    """One row for each arc: its tail is at most its head."""
    count = len(arcs)
    lower, starts = np.full(count, 0.0 if equal else -INFINITY), np.arange(0, 2 * count, 2, dtype=np.int32)
    require(
        model.addRows(
            count, lower, np.zeros(count), 2 * count, starts, arcs.ravel(), np.tile([1.0, -1.0], count)
        )
    )


def add_rows(model: Any, lines: Array, most: Array) -> None:
    """Each line's sum is at most its limit."""
    rows, columns = np.nonzero(lines)
    starts = np.searchsorted(rows, np.arange(len(lines))).astype(np.int32)
    entries = len(rows), starts, columns.astype(np.int32), lines[rows, columns].astype(np.float64)
    require(model.addRows(len(lines), np.full(len(lines), -INFINITY), most.astype(np.float64), *entries))


def add_sum(model: Any, coefficients: Ints) -> int:
    """A new column that equals this sum of the first ones, whose coefficients are not negative."""
    column, used = model.getNumCol(), np.flatnonzero(coefficients)
    require(model.addVar(0, float(coefficients.sum())))
    columns, values = np.append(used, column).astype(np.int32), np.append(coefficients[used], -1.0)
    require(model.addRow(0, 0, len(columns), columns, values))
    _switch_off(model, _SUBSTITUTION)  # which would remove the column again
    return int(column)


def _switch_off(model: Any, rules: int) -> None:
    model.setOptionValue("presolve_rule_off", model.getOptionValue("presolve_rule_off")[1] | rules)


@contextmanager
def own_threads() -> Iterator[None]:
    """HiGHS keeps the threads of its first run, and then fails a user's run that asks for another number."""
    try:
        yield
    finally:
        highspy.Highs.resetGlobalScheduler(True)


@own_threads()
def run_simplex(model: Any, done: int = 0, total: int = 0) -> None:
    """Solve an LP a second at a time. The basis carries over."""
    model.setOptionValue("solver", "simplex")
    while True:
        checkpoint("Solving the LP", done, total)
        model.setOptionValue("time_limit", model.getRunTime() + min(1.0, max(seconds_left(), 0.0)))
        model.run()
        if (status := model.getModelStatus()) == Status.kOptimal:
            return
        if status != Status.kTimeLimit:
            raise failure(model)


def make_integer(model: Any) -> None:
    count = model.getNumCol()
    require(model.changeColsIntegrality(count, np.arange(count, dtype=np.int32), np.ones(count, np.uint8)))


def skip_preparations(model: Any) -> None:
    _switch_off(model, _PROBING)
    for option, value in _QUICK_OPTIONS.items():
        model.setOptionValue(option, value)  # a version that lacks an option goes on without it


def run_branching(model: Any, offer: Callable[[Array], None], raise_bound: Callable[[float], None]) -> None:
    """Solve an integer program to a gap of 0, passing on its solutions and its bounds as they come.

    It runs in a thread, so that this one still hears Ctrl-C.
    """
    checkpoint("Solving the integer program", 0, 0)
    for option, value in _BRANCHING_OPTIONS.items():
        model.setOptionValue(option, value)
    stop, solutions, bounds = threading.Event(), SimpleQueue[Array](), [-math.inf]

    def on_poll(event: Any) -> None:
        bounds[0] = event.data_out.mip_dual_bound
        event.interrupt(stop.is_set())

    model.cbMipInterrupt.subscribe(on_poll)
    model.cbMipImprovingSolution.subscribe(lambda event: solutions.put(np.array(event.data_out.mip_solution)))
    thread = threading.Thread(target=_run_with_retry, args=(model, seconds_left()), daemon=True)
    thread.start()
    try:
        with no_time_limit():  # HiGHS keeps it, and hands back what it has found
            while thread.is_alive():
                while not solutions.empty():
                    offer(solutions.get())
                raise_bound(whole(bounds[0]))
                checkpoint("Solving the integer program", 0, 0)
                thread.join(0.1)
    finally:
        stop.set()
        thread.join(0.5)
    if (status := model.getModelStatus()) not in _ENDS_OF_BRANCHING:
        raise failure(model)
    if model.getSolution().value_valid:
        offer(np.array(model.getSolution().col_value))
    raise_bound(math.inf if status == Status.kInfeasible else whole(model.getInfo().mip_dual_bound))


@own_threads()
def _run_with_retry(model: Any, seconds: float) -> None:
    """HiGHS 1.11 and 1.12 now and then end in a solve error, which goes away without presolve."""
    deadline = time.monotonic() + seconds
    for presolve in ("choose", "off"):
        model.clearSolver()
        model.setOptionValue("presolve", presolve)
        model.setOptionValue("time_limit", max(deadline - time.monotonic(), 0.0))
        model.run()
        if model.getModelStatus() != Status.kSolveError:
            return


def tells_units_apart(coefficients: Array) -> bool:
    """Are these whole numbers small enough that HiGHS's tolerances stay far below one unit of their sum?"""
    sizes = np.abs(coefficients)
    return bool(sizes.max(initial=0) <= _GREATEST_COEFFICIENT and sizes.sum() <= _GREATEST_SUM)


def whole(bound: float) -> float:
    """A bound that branching has reached on a sum of whole numbers."""
    return math.ceil(bound - 0.25) if math.isfinite(bound) else -math.inf


def require(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise SolverError("HiGHS refused the model. Scale the weights or the coefficients down.")


def failure(model: Any) -> SolverError:
    status = model.modelStatusToString(model.getModelStatus())
    return SolverError(f"HiGHS stopped with the status {status!r}. Scale the weights down, or round them.")
