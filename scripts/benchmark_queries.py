"""Intervals, enumeration, certificates and side constraints: python scripts/benchmark_queries.py SHARED

SHARED is the folder with data/clean and reference/constrained.csv.
"""

import csv
import itertools
import re
import sys
import time
from pathlib import Path

import numpy as np
from measuring import make_rows, report, seconds, start_table

import monoopt
from monoopt.solvers.integer.program import Program
from monoopt.solvers.lp import highs_model

PLAIN_ILP_SECONDS = 60.0


def fee(observed, new):
    return abs(new - observed) + 2 * (new > observed) + (new < observed)


def load(shared, name):
    table = np.loadtxt(shared / "data" / "clean" / f"{name}.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)


def in_plain_solves(what, X, y, loss, query, at_most=None, **options):
    """Both times include stating the problem."""
    plain = seconds(lambda: monoopt.relabel(X, y, loss))
    took = seconds(lambda: query(monoopt.Problem(X, y, loss, **options)))
    report(what, took, took / plain, "plain solves", at_most=at_most)


def optima(shared):
    X, y = make_rows(100_000)
    for loss in ("l1", "zero-one"):
        for query, target in {"intervals": 3, "optimal_labels": 10, "check": None}.items():
            in_plain_solves(
                f"`{query}`, 100,000 rows, {loss}", X, y, loss, getattr(monoopt.Problem, query), target
            )

    def first_thousand(problem):
        return list(itertools.islice(problem.enumerate(within=5), 1000))

    windsor = load(shared, "windsor")
    in_plain_solves("first 1,000 of `enumerate(within=5)`, Windsor, fee", *windsor, fee, first_thousand, 1000)
    in_plain_solves("`count`, Windsor, l1", *windsor, "l1", monoopt.Problem.count)
    for name, rows in {"diamonds": load(shared, "diamonds"), "100,000 rows": (X, y)}.items():
        problem = monoopt.Problem(*rows, "zero-one")
        proof = problem.certificate()
        report(f"`certificate`, {name}, zero-one", seconds(problem.certificate))
        report(f"`verify`, {name}, zero-one", seconds(lambda: monoopt.verify(problem, proof)))  # noqa: B023


def plain_ilp(X, y, loss, constraints):
    """HiGHS on the whole program over cover pairs. Return its seconds, and whether it finished."""
    started = time.perf_counter()
    instance = monoopt.Problem(X, y, loss, constraints=constraints)._instance
    program = Program.of(instance, "The plain ILP")
    model = program.in_highs(program.linear(instance.objectives[0])[1], instance.side_rules)
    highs_model.make_integer(model)
    model.setOptionValue("mip_rel_gap", 0.0)
    model.setOptionValue("time_limit", PLAIN_ILP_SECONDS)
    model.run()
    return time.perf_counter() - started, model.getModelStatus() != highs_model.Status.kTimeLimit


def loss_or_infeasible(problem):
    try:
        return str(problem.solve().loss)
    except monoopt.InfeasibleError:
        return "infeasible"


def side_constraints(shared, row):
    X, y = load(shared, row["data"])
    loss = fee if row["loss"] == "fee" else row["loss"]
    constraints = [monoopt.ClassCount(level, size, size) for level, size in enumerate(np.bincount(y))]
    if budget := re.search(r"\d+", row["constraint"]):
        constraints = [monoopt.MaxChanges(int(budget[0]))]
    what = f"{row['data']}, {row['loss']}, {row['constraint']}"
    if loss_or_infeasible(monoopt.Problem(X, y, loss, constraints=constraints)) != row["optimum"]:
        raise SystemExit(f"{what}: not the reference optimum.")
    took = seconds(lambda: loss_or_infeasible(monoopt.Problem(X, y, loss, constraints=constraints)))
    plain, finished = plain_ilp(X, y, loss, constraints)
    unit = f"s more than the plain ILP's {plain:.2f} s{'' if finished else ', unfinished'}"
    report(what, took, took - plain, unit, at_most=1)
    if row["data"] == "diamonds":
        in_plain_solves(what, X, y, loss, monoopt.Problem.solve, 30, constraints=constraints)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    start_table()
    optima(folder)
    with (folder / "reference" / "constrained.csv").open() as file:
        for reference in csv.DictReader(file):
            side_constraints(folder, reference)
