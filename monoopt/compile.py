"""`python -m monoopt.compile` compiles every kernel now, so that no later run has to wait for that.

numba compiles a kernel for the types that it is called with, so each part is used once, on made-up rows.
"""

import time
import warnings
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from monoopt.active import create
from monoopt.compiling.interpreting import stop_interpreting
from monoopt.model.constraints import MaxChanges
from monoopt.prediction.forecasting.trees import Trees
from monoopt.prediction.rating.covering import cover
from monoopt.problem import Problem, count_lower_sets, sample_monotone
from monoopt.regression.audit import audit
from monoopt.regression.fitting import regress

_RNG = np.random.default_rng(0)
_X, _Y = _RNG.random((40, 3)), _RNG.integers(3, size=40)
_GRAPH = nx.DiGraph([(row // 2, row) for row in range(1, 40)] + [(3, 1)])
_ORDERS: list[Any] = [_X, pd.DataFrame((_X * 4).astype(int)), _GRAPH]


def _repairs() -> None:
    for X in _ORDERS:
        for options in ({}, {"loss": "zero-one", "then": "l1"}, {"weights": 10**_Y * 10**_Y, "max_up": 2}):
            problem = Problem(X, _Y, **options)
            problem.check()
            problem.explain()
            problem.agenda()
            problem.certificate()
            problem.optimal_labels()
        Problem(X, _Y, max_up=0, max_down=1, exceptions="fewest").explain()


def _other_solvers() -> None:
    for X in _ORDERS:
        problem = Problem(X, _Y, "squared")
        problem.crosscheck()
        problem.violation_graph()
        fewest = int(np.sum(problem.trade_off()[0].changed))
        Problem(X, _Y, "squared", constraints=MaxChanges(fewest)).explain()


def _optima() -> None:
    for X in _ORDERS:
        problem = Problem(X, _Y, "zero-one")
        problem.monotone_subset()
        problem.frequencies(within=1)
        problem.functions(within=2, limit=5)
        count_lower_sets(X)
        sample_monotone(X, 2)
    Problem(_RNG.random((2500, 3)), _RNG.integers(3, size=2500)).functions(within=1, limit=2)


def _regression() -> None:
    for X in [*_ORDERS, _X[:, :1]]:
        regress(X, _X.sum(axis=1) + _Y)
        regress(X, _X.sum(axis=1) + _Y, quantile=0.5)
        regress(X, _X.sum(axis=1) + _Y, lower=1, keep_total=True, grades=3)
        audit(X, _X.sum(axis=1) + _Y)
        Problem(X, _Y).distributions()
    many = _RNG.random((6000, 16))
    regress(many, _RNG.random(6000)).predict(many[:2])


def _prediction() -> None:
    """Fitting needs an extra, and predicting does not, so these trees are made by hand."""
    Trees(np.zeros((1, 1), dtype=np.uint32), np.zeros((1, 1)), np.zeros((1, 2))).total(_X.T)
    ranks = np.arange(3)
    cover(ranks[:, None].astype(np.int32), 0 * ranks, ranks, ranks + 1)


def _learners() -> None:
    pools = [(X, 3) for X in _ORDERS] + [(_X[:, :2], 2)]
    for name in ("bayes", "mal", "smal+"):
        for X, n_levels in pools:
            learner = create(name, X, range(n_levels))
            for answer in (0, 1, 1, 0):
                if (row := learner.ask()) is not None:
                    learner.tell(row, answer)
            learner.predict()


PARTS: dict[str, Callable[[], None]] = {
    "repairs": _repairs,
    "the other solvers": _other_solvers,
    "queries on the optima": _optima,
    "regression": _regression,
    "prediction": _prediction,
    "the learners": _learners,
}


def main() -> None:
    stop_interpreting()
    with warnings.catch_warnings(action="ignore"):
        for name, use in PARTS.items():
            started = time.perf_counter()
            use()
            print(f"Compiled {name} in {time.perf_counter() - started:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
