"""How well the bayes learner does with the answers that people really gave.

    python scripts/benchmark_recorded.py [POOL ...] [--runs 20] [--questions 50] [--data FOLDER]

A pool is a CSV file of rising criteria, with the label last. The expert's answer is the row's label in the
file, and the truth is the lowest L1 repair of all labels. Each run takes a random 80% of the rows. Figures
are percentages of the rows, as means over the runs.

The gain on SMAL has two parts. Better prediction shows when the bayes learner labels the rows from SMAL's
questions. Better questions show when it then asks its own, in place of SMAL's or of random ones.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from monoopt import Problem
from monoopt.active import create

POOLS = ["auto_mpg", "car", "cpu", "era", "esl", "lev", "pima", "swd", "windsor", "wisconsin"]
DATA = Path(__file__).parents[2] / "shared" / "data" / "clean"


def interview(learner, labels, questions):
    while len(learner.answers) < questions and (row := learner.ask()) is not None:
        learner.tell(row, labels[row])
    return learner


def run(X, labels, truth, levels, questions, seed):
    def wrong(learner):
        return np.count_nonzero(learner.predict() != truth)

    def bayes_after(rows):
        return create("bayes", X, levels, seed=seed, known={row: labels[row] for row in rows})

    bayes, smal = (
        interview(create(name, X, levels, seed=seed), labels, questions) for name in ("bayes", "smal")
    )
    low, high = bayes.expected_error_range()
    counts = {
        "bayes": wrong(bayes),
        "expected": bayes.expected_errors(),
        "SMAL": wrong(smal),
        "SMAL's questions": wrong(bayes_after(answer.row for answer in smal.answers)),
        "random questions": wrong(bayes_after(range(min(questions, len(X))))),  # the rows are shuffled
    }
    shares = {name: 100 * count / len(X) for name, count in counts.items()}
    return shares | {"runs in range": 100 * (low <= counts["bayes"] <= high)}


def study(path, runs, questions):
    table = pd.read_csv(path).to_numpy()
    X, labels = table[:, :-1], table[:, -1]
    problem = Problem(X, labels)
    truth = problem.solve(pick="lowest").labels
    results = []
    for seed in range(runs):
        rows = np.random.default_rng(seed).permutation(len(X))[: len(X) * 4 // 5]
        results.append(run(X[rows], labels[rows], truth[rows], problem.levels, questions, seed))
    return pd.DataFrame(results).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pools", nargs="*", default=POOLS)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    means = pd.DataFrame(
        {pool: study(options.data / f"{pool}.csv", options.runs, options.questions) for pool in options.pools}
    ).T
    print(means.round(1).to_string(), "\n")
    for above, below in [
        ("bayes", "SMAL"),
        ("SMAL's questions", "SMAL"),
        ("bayes", "SMAL's questions"),
        ("bayes", "random questions"),
        ("expected", "bayes"),
    ]:
        ratios = means[above] / means[below]
        mean = np.exp(np.log(ratios).mean())
        print(f"{above} / {below}: geometric mean {mean:.2f}, from {ratios.min():.2f} to {ratios.max():.2f}")
    print(
        f"The 90% range held the number of wrong labels in {means['runs in range'].mean():.0f}% of the runs."
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
