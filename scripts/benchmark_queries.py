"""Time the queries on a problem, and side constraints: python scripts/benchmark_queries.py [PART ...]

It needs the public data in ../shared.
"""

import csv
import itertools
import re
import time
from pathlib import Path

import numpy as np
from measuring import make_rows, report, run_parts, seconds

import monoopt
from monoopt.solvers.integer.program import Program
from monoopt.solvers.lp import highs_model

SHARED = Path(__file__).parents[2] / "shared"
PLAIN_ILP_SECONDS = 60.0


def fee(observed, new):
    return abs(new - observed) + 2 * (new > observed) + (new < observed)


def load(name):
    table = np.loadtxt(SHARED / "data" / "clean" / f"{name}.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)


def in_plain_solves(what, X, y, loss, query, **options):
    """Both times include stating the problem."""
    plain = seconds(lambda: monoopt.relabel(X, y, loss))
    took = seconds(lambda: query(monoopt.Problem(X, y, loss, **options)))
    report(what, took, took / plain, "plain solves")


def optima():
    X, y = make_rows(100_000)
    for loss in ("l1", "zero-one"):
        for query in ("intervals", "optimal_labels"):
            in_plain_solves(f"`{query}`, 100,000 rows, {loss}", X, y, loss, getattr(monoopt.Problem, query))
    in_plain_solves(
        "`trade_off`, 5,000 rows, squared", *make_rows(5_000), "squared", monoopt.Problem.trade_off
    )
    in_plain_solves(
        "`count(within=1)`, 5,000 rows", *make_rows(5_000), "l1", lambda each: each.count(within=1)
    )

    def first_thousand(problem):
        return list(itertools.islice(problem.enumerate(within=5), 1000))

    windsor = load("windsor")
    in_plain_solves("first 1,000 of `enumerate(within=5)`, Windsor, fee", *windsor, fee, first_thousand)
    in_plain_solves("`count`, Windsor, l1", *windsor, "l1", monoopt.Problem.count)
    for name, rows in {"diamonds": load("diamonds"), "100,000 rows": (X, y)}.items():
        problem = monoopt.Problem(*rows, "zero-one")
        proof = problem.certificate()
        report(f"`certificate`, {name}, zero-one", seconds(problem.certificate))
        report(f"`verify`, {name}, zero-one", seconds(lambda: monoopt.verify(problem, proof)))  # noqa: B023


def plain_ilp(X, y, loss, constraints):
    """HiGHS on the whole program over cover pairs. Return its seconds, and whether it finished."""
    started = time.perf_counter()
    instance = monoopt.Problem(X, y, loss, constraints=constraints).instance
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


def against_plain_ilp(row):
    X, y = load(row["data"])
    loss = fee if row["loss"] == "fee" else row["loss"]
    constraints = [monoopt.ClassSizes()]
    if budget := re.search(r"\d+", row["constraint"]):
        constraints = [monoopt.MaxChanges(int(budget[0]))]
    what = f"{row['data']}, {row['loss']}, {row['constraint']}"
    if loss_or_infeasible(monoopt.Problem(X, y, loss, constraints=constraints)) != row["optimum"]:
        raise SystemExit(f"{what}: not the reference optimum.")
    took = seconds(lambda: loss_or_infeasible(monoopt.Problem(X, y, loss, constraints=constraints)))
    plain, finished = plain_ilp(X, y, loss, constraints)
    unit = f"s more than the plain ILP's {plain:.2f} s{'' if finished else ', unfinished'}"
    report(what, took, took - plain, unit)
    if row["data"] == "diamonds":
        in_plain_solves(what, X, y, loss, monoopt.Problem.solve, constraints=constraints)


def reference_constraints():
    with (SHARED / "reference" / "constrained.csv").open() as file:
        for reference in csv.DictReader(file):
            against_plain_ilp(reference)


def proved(problem):
    if problem.solve(time_limit=PLAIN_ILP_SECONDS).status != "optimal":
        raise SystemExit("No optimum was proved in time.")


def large_constraints():
    X, y = make_rows(5_000)
    sizes = [monoopt.ClassSizes()]
    in_plain_solves("every class keeps its size, 5,000 rows", X, y, "l1", proved, constraints=sizes)
    budget = {
        "weights": np.random.default_rng(1).integers(1, 101, 20_000),
        "constraints": monoopt.MaxChanges(3157),
    }
    in_plain_solves("a weighted budget, 20,000 rows", *make_rows(20_000), "squared", proved, **budget)


def checking():
    for n in (100_000, 1_000_000):
        in_plain_solves(f"`check`, {n:,} rows", *make_rows(n), "l1", monoopt.Problem.check)


def review():
    diamonds = load("diamonds")
    check = seconds(lambda: monoopt.Problem(*diamonds).check())
    agenda = seconds(lambda: monoopt.Problem(*diamonds).agenda())
    report("`agenda`, diamonds, with its solve", agenda, agenda / check, "times `check`")
    caps = {"max_up": 1, "max_down": 1, "exceptions": "fewest"}
    X, y = make_rows(100_000)
    plain, took = (
        seconds(lambda: monoopt.relabel(X, y, "zero-one")),
        seconds(lambda: monoopt.relabel(X, y, **caps)),
    )
    report("the fewest exceptions to caps of a step, 100,000 rows", took, took / plain, "zero-one solves")


if __name__ == "__main__":
    run_parts(__doc__, [checking, optima, review, large_constraints, reference_constraints])
