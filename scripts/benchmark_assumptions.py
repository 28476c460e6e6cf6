"""How often the refusals stop the clean public sets and random labels, and what the checks cost.

Usage: python scripts/benchmark_assumptions.py CLEAN_FOLDER
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from monoopt import MonooptError, Problem, relabel
from monoopt.assumptions.refusals import check_statement
from monoopt.modelfile.drafting.draft import complete_draft, start_draft
from monoopt.modelfile.drafting.questions import Questions
from monoopt.options import Source


def is_refused(X: Any, y: Any) -> bool:
    try:
        check_statement(Problem(X, y).statement)
    except MonooptError:
        return True
    return False


def public_sets(folder: Path) -> None:
    print("set             as given   of 60 folds   all reversed   one reversed")
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path).to_numpy()
        X, y, random = table[:, :-1], table[:, -1], np.random.default_rng(0)
        folds = [random.random(len(y)) < share for share in (0.5, 0.67, 0.8, 0.9) for _ in range(15)]
        refused = sum(is_refused(X[rows], y[rows]) for rows in folds)
        singly = sum(is_refused(X * signs, y) for signs in 1 - 2 * np.eye(X.shape[1]))
        given, upturned = is_refused(X, y), is_refused(-X, y)
        print(f"{path.stem:15} {given!s:10} {refused:<13} {upturned!s:14} {singly} of {X.shape[1]}")


def random_labels(count: int = 5_000) -> None:
    random, refused = np.random.default_rng(0), 0
    for _ in range(count):
        n_rows, n_criteria, n_values = random.integers(30, 120), random.integers(1, 6), random.integers(2, 50)
        X = random.integers(n_values, size=(n_rows, n_criteria))
        refused += is_refused(X, random.integers(random.integers(2, 6), size=n_rows))
    print(f"random labels: {refused} of {count:,} tables refused")


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def costs() -> None:
    random = np.random.default_rng(0)
    X = random.random((100_000, 4))
    y = np.searchsorted(np.quantile(X.sum(axis=1), [0.2, 0.4, 0.6, 0.8]), X.sum(axis=1))
    y = np.where(random.random(len(y)) < 0.1, random.integers(5, size=len(y)), y)
    frame = pd.DataFrame(X, columns=list("abcd"))
    statement = Problem(frame, y).statement
    checks, solve = (
        seconds(lambda: check_statement(statement)),
        seconds(lambda: relabel(frame, y, as_is=True)),
    )
    print(f"100,000 rows: checks {checks:.4f} s, solve {solve:.3f} s, share {checks / solve:.1%}")
    with tempfile.TemporaryDirectory() as folder:
        stores = [f"S{each}" for each in random.integers(2_000, size=20_000)]
        frame[:20_000].assign(store=stores, label=y[:20_000]).to_csv(
            path := Path(folder, "t.csv"), index=False
        )
        drafting = seconds(lambda: complete_draft(start_draft(Source(path)), Questions()))
        print(f"init on 20,000 rows with 2,000 stores: {drafting:.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    public_sets(Path(sys.argv[1]))
    random_labels()
    costs()
