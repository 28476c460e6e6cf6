"""How long the bayes learner keeps a person waiting.

    python scripts/benchmark_bayes.py [--questions 50]

A wait is what follows one answer: tell(), ask(), predict(), intervals() and probabilities(). The start is
create() and the first question; the resume is the same with all the answers already given. Times are CPU
seconds on one thread, after compilation. Criteria are uniform, the classes are equally large by their sum,
and a tenth of the answers are wrong. In the graph each node has edges from three of the 200 before it.
"""

import argparse
import statistics
import time
from typing import NamedTuple

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

from monoopt.active import create
from monoopt.experiments import Oracle


class Case(NamedTuple):
    rows: int
    criteria: int  # 0 for a graph
    levels: int
    prior: str = "auto"
    known: int = 0  # answers before the first question


CASES = [
    Case(500, 4, 5),
    Case(10_000, 2, 2),
    Case(10_000, 4, 5),
    Case(10_000, 20, 5),
    Case(10_000, 4, 20),
    Case(10_000, 0, 5),
    Case(10_000, 4, 5, known=1000),
    Case(10_000, 4, 5, prior="uniform"),
    Case(100_000, 4, 5),
]


def make_pool(case):
    rng = np.random.default_rng(0)
    if case.criteria:
        X = rng.random((case.rows, case.criteria))
        score = X.sum(axis=1)
    else:
        X, score = nx.empty_graph(case.rows, nx.DiGraph), np.arange(case.rows)
        for node in range(1, case.rows):
            X.add_edges_from((int(lower), node) for lower in rng.integers(max(node - 200, 0), node, 3))
    return X, np.searchsorted(np.quantile(score, np.arange(1, case.levels) / case.levels), score)


def measure(case, questions):
    X, truth = make_pool(case)
    oracle = Oracle(truth, case.levels, error_rate=0.1, seed=0)
    known = {row: oracle.answer(row) for row in range(case.known)}

    def begin():
        learner = create("bayes", X, range(case.levels), prior=case.prior, known=known)
        return learner, learner.ask()

    times = [time.process_time()]
    learner, row = begin()
    times.append(time.process_time())
    for _ in range(questions):
        known[row] = oracle.answer(row)
        learner.tell(row, known[row])
        row = learner.ask()
        learner.predict(), learner.intervals(), learner.probabilities()
        times.append(time.process_time())
    begin()
    start, *waits, resume = np.diff([*times, time.process_time()]).tolist()
    return start, statistics.median(waits), max(waits), resume


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--questions", type=int, default=50)
    questions = parser.parse_args().questions
    print("| rows | criteria | levels | prior | known | start, s | median wait, s | longest, s | resume, s |")
    print("|---" * 9 + "|")
    for case in CASES:
        measure(case._replace(rows=min(case.rows, 1100), known=0), 3)  # compiles
        start, median, longest, resume = measure(case, questions)
        print(
            f"| {case.rows:,} | {case.criteria or 'graph'} | {case.levels} | {case.prior} | {case.known:,} "
            f"| {start:.2f} | {median:.2f} | {longest:.2f} | {resume:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
