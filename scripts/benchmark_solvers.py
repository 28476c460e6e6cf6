"""Time the solvers: python scripts/benchmark_solvers.py [PART ...]

It needs the extra "benchmark", Linux, 6 GB and a machine with nothing else to do.
"""

import baselines
import networkx as nx
import numpy as np
from measuring import FAMILIES, alone, make_rows, report, run_parts, seconds

import monoopt


def timed(X, y, loss="l1", **options):
    return seconds(lambda: monoopt.relabel(X, y, loss, **options))


def warm_and_timed(n, loss="l1", solver="flow"):
    timed(*make_rows(20_000 if solver == "flow" else 2_000), loss, solver=solver)
    return timed(*make_rows(n), loss, solver=solver)


def against_baseline():
    for n, solvers in {30_000: ("flow", "highs"), 60_000: ("flow",)}.items():
        (optimum, baseline), _ = alone(baselines.timed, baselines.or_tools, n)
        report(f"baseline, {n:,} rows", baseline)
        X, y = make_rows(n)
        for solver in solvers:
            if monoopt.relabel(X, y, solver=solver).loss != optimum:
                raise SystemExit(f"{solver} and the baseline disagree on {n:,} rows.")
            took = timed(X, y, solver=solver)
            report(f"`{solver}`, {n:,} rows", took, baseline / took, "times faster")
    took, memory = alone(warm_and_timed, 100_000, "l1", "highs")
    report("`highs`, 100,000 rows", took, memory, "GB")


def a_million_rows():
    X, y = make_rows(1_000_000)
    floor = seconds(lambda: [np.argsort(column) for column in X.T])
    report("floor, 1,000,000 rows", floor)
    plain = timed(X, y)
    report("1,000,000 rows", plain, plain / floor, "floors")
    variants = {
        "zero-one": (y, {"loss": "zero-one"}),
        "squared": (y, {"loss": "squared"}),
        "weights 1 to 100": (y, {"weights": np.random.default_rng(1).integers(1, 101, len(y))}),
        "21 levels": (make_rows(len(y), k=21)[1], {}),
    }
    for name, (labels, options) in variants.items():
        took = timed(X, labels, **options)
        report(f"1,000,000 rows, {name}", took, took / plain, "times L1")


def growth():
    for loss in ("zero-one", "l1"):
        small = timed(*make_rows(100_000), loss)
        took, memory = alone(warm_and_timed, 1_000_000, loss)
        report(f"1,000,000 rows, {loss}", took, took / small, "times 100,000 rows")
        report(f"1,000,000 rows, {loss}", took, memory, "GB")
    large, memory = alone(warm_and_timed, 10_000_000)
    report("10,000,000 rows", large, large / took, "times 1,000,000 rows")
    report("10,000,000 rows", large, memory, "GB")


def families():
    variants = {family: {"family": family} for family in FAMILIES[1:]} | {
        "d = 2": {"d": 2},
        "d = 8": {"d": 8},
    }
    for loss in ("l1", "zero-one"):
        flip = timed(*make_rows(100_000), loss)
        report(f"100,000 rows, {loss}", flip)
        for name, shape in variants.items():
            took = timed(*make_rows(100_000, **shape), loss, as_is=True)
            report(f"100,000 rows, {loss}, {name}", took, took / flip, "times flip")


def chain(n):
    return make_rows(n, d=1)


def antichain(n):
    X, y = chain(n)
    return np.hstack([X, -X]), y


def equal_rows(n):
    X, y = make_rows(n)
    return np.zeros_like(X), y


def sparse_dag(n_edges):
    """Four edges for each node, each to a later node drawn at random."""
    X, y = chain(n_edges // 4)
    graph = nx.empty_graph(len(y), nx.DiGraph)
    graph.add_edges_from(np.sort(np.random.default_rng(1).integers(len(y), size=(n_edges, 2))).tolist())
    return graph, dict(enumerate(y[np.argsort(X[:, 0])].tolist()))


def shapes():
    for shape in (chain, antichain, equal_rows, sparse_dag):
        small, large = (timed(*shape(size), as_is=True) for size in (100_000, 1_000_000))
        name = f"{shape.__name__.replace('_', ' ')} of 1,000,000"
        report(name, large, large / small, "times a tenth of it")


def hard_inputs():
    X, y = make_rows(100_000)
    rng = np.random.default_rng(1)
    spread = (10 ** rng.uniform(0, 9, len(y))).astype(np.int64)
    steps = np.arange(len(y))
    # Each row conflicts only with its two neighbours, so one augmenting path can run through them all.
    zigzag = np.column_stack([steps + 2 * (steps % 2), -steps + 2 * (steps % 2)])
    cases = {
        "ten values for each criterion": ((X * 10).astype(int), y, {}),
        "weights from 1 to 10^9": (X, y, {"weights": spread}),
        "the same with random labels": (*make_rows(len(y), family="random"), {"weights": spread}),
        "a zigzag of conflicts": (
            zigzag,
            4 * (1 - steps % 2),
            {"weights": 1 + steps % 3, "levels": range(5)},
        ),
        "a reversed chain": (*make_rows(len(y), d=1, family="reverse"), {}),
        "d = 16": (*make_rows(len(y), d=16), {}),
        "128 levels": (*make_rows(len(y), k=128), {}),
    }
    for loss in ("l1", "zero-one"):
        flip = timed(X, y, loss)
        for name, (criteria, labels, options) in cases.items():
            took = timed(criteria, labels, loss, as_is=True, **options)
            report(f"100,000 rows, {loss}, {name}", took, took / flip, "times flip")


def many_criteria():
    small, large = (timed(*make_rows(n, d=64)) for n in (10_000, 100_000))
    report("64 criteria, 100,000 rows", large, large / small, "times 10,000 rows")


if __name__ == "__main__":
    run_parts(
        __doc__, [against_baseline, a_million_rows, growth, families, shapes, hard_inputs, many_criteria]
    )
