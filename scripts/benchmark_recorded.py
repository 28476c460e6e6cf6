"""How well the bayes learner does with the answers that people really gave.

    python scripts/benchmark_recorded.py [POOL ...] [--runs 6] [--questions 50] [--data FOLDER]

A pool is a CSV file of rising criteria, with the label last. The expert's answer is the row's label in the
file, and the truth is the lowest L1 repair of all labels. Each run takes a random 80% of the rows. Figures
are percentages of the rows, as means over the runs. A run takes several seconds, so each pool is reported
when it is done.

The gain on SMAL has two parts. Better prediction shows when the bayes learner labels the rows from SMAL's
questions. Better questions show when it then asks its own, in place of SMAL's or of random ones.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from monoopt import MonooptWarning, Problem
from monoopt.active import create

POOLS = ["auto_mpg", "car", "cpu", "era", "esl", "lev", "pima", "swd", "windsor", "wisconsin"]
DATA = Path(__file__).parents[2] / "shared" / "data" / "clean"
LEAST = 0.1  # percent; a pool without wrong labels still has a ratio
RATIOS = [
    ("bayes", "SMAL"),
    ("SMAL's questions", "SMAL"),
    ("bayes", "SMAL's questions"),
    ("bayes", "random questions"),
    ("expected", "bayes"),
]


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
    print(f"{path.stem} is done.", file=sys.stderr)
    return pd.DataFrame(results)


def interval(studies, above, below):
    """The 95% interval of a geometric mean of ratios, from resampling the runs of each pool."""
    rng, logs = np.random.default_rng(0), []
    for runs in studies.values():
        drawn = rng.integers(len(runs), size=(2000, len(runs)))
        top, bottom = (runs[name].to_numpy()[drawn].mean(axis=1) for name in (above, below))
        logs.append(log_ratio(top, bottom))
    return np.exp(np.quantile(np.mean(logs, axis=0), [0.025, 0.975]))


def log_ratio(top, bottom):
    return np.log(np.maximum(top, LEAST) / np.maximum(bottom, LEAST))


def report(studies):
    means = pd.DataFrame({pool: runs.mean() for pool, runs in studies.items()}).T
    print(means.round(1).to_string(), "\n")
    for above, below in RATIOS:
        logs, (low, high) = log_ratio(means[above], means[below]), interval(studies, above, below)
        print(
            f"{above} / {below}: geometric mean {np.exp(logs.mean()):.3f} ({low:.2f} to {high:.2f}); "
            f"pools from {np.exp(logs.min()):.2f} to {np.exp(logs.max()):.2f}"
        )
    held = means["runs in range"].mean()
    print(f"The 90% range held the number of wrong labels in {held:.0f}% of the runs.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pools", nargs="*", default=POOLS)
    parser.add_argument("--runs", type=int, default=6)
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    warnings.simplefilter("ignore", MonooptWarning)  # advice on the tables
    paths = {pool: options.data / f"{pool}.csv" for pool in options.pools}
    report({pool: study(path, options.runs, options.questions) for pool, path in paths.items()})


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
