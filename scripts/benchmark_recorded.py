"""How well the bayes learner labels a pool, and how well it knows that.

    python scripts/benchmark_recorded.py [POOL ...] [--runs 3] [--data FOLDER]

A public pool is a CSV file of rising criteria, with the label last. The expert's answer is the row's label in
the file, and the truth is the lowest L1 repair of all labels. Each run takes a random 80% of the rows, and at
most 2,000. In the pools formula2 to formula8, the labels follow a weighted sum of so many criteria exactly,
and each run draws new rows, weights and class sizes. Figures are percentages of the rows, as means over the
runs. A run takes a few seconds.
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

GROUPS = {
    "used in design": "auto_mpg balance car cmc cpu denbosch era esl haberman lev nursery pima swd windsor "
    "wine_red wisconsin",
    "kept out of it": "bankruptcy diamonds energy ljubljana ssvc_deployer wine_white",
    "formulas": "formula2 formula3 formula4 formula5 formula6 formula7 formula8",
}
DATA = Path(__file__).parents[2] / "shared" / "data" / "clean"
CHECKPOINTS = (30, 50)
LEAST = 0.1  # percent; a pool without wrong labels still has a ratio
RATIOS = [("expected", "bayes"), ("bayes", "SMAL"), ("bayes", "random questions")]


def public_runs(path, runs):
    table = pd.read_csv(path).to_numpy()
    X, labels = table[:, :-1], table[:, -1]
    problem = Problem(X, labels, as_is=True)
    truth = problem.solve(pick="lowest").labels
    for seed in range(runs):
        rows = np.random.default_rng(seed).permutation(len(X))[: min(len(X) * 4 // 5, 2000)]
        yield X[rows], labels[rows], truth[rows], problem.levels


def formula_runs(criteria, runs):
    for seed in range(runs):
        rng = np.random.default_rng([seed, criteria])
        shape, n_levels = (rng.integers(300, 1000), criteria), rng.integers(2, 7)
        X = [rng.random(shape), rng.normal(size=shape), rng.integers(10, size=shape)][seed % 3]
        score = X @ rng.gamma(2, size=criteria)
        truth = np.searchsorted(np.quantile(score, rng.dirichlet([5] * n_levels).cumsum()[:-1]), score)
        yield X, truth, truth, range(n_levels)


def run(X, labels, truth, levels, seed):
    bayes, smal = (create(name, X, levels, seed=seed, as_is=True) for name in ("bayes", "smal"))
    for questions in CHECKPOINTS:
        for learner in bayes, smal:
            while len(learner.answers) < questions and (row := learner.ask()) is not None:
                learner.tell(row, labels[row])
        learners = {"bayes": bayes, "SMAL": smal}
        if questions == CHECKPOINTS[-1]:  # the rows are shuffled
            known = dict(enumerate(labels[:questions]))
            learners["random questions"] = create("bayes", X, levels, seed=seed, known=known, as_is=True)
        counts = {name: np.count_nonzero(each.predict() != truth) for name, each in learners.items()}
        low, high = bayes.expected_error_range()
        line = {"questions": questions, "runs in range": 100 * (low <= counts["bayes"] <= high)}
        counts["expected"] = bayes.expected_errors()
        yield line | {name: 100 * count / len(X) for name, count in counts.items()}


def study(pool, folder, runs):
    if pool.startswith("formula"):
        drawn = formula_runs(int(pool.removeprefix("formula")), runs)
    else:
        drawn = public_runs(folder / f"{pool}.csv", runs)
    lines = [line for seed, each in enumerate(drawn) for line in run(*each, seed)]
    print(f"{pool} is done.", file=sys.stderr)
    group = next((name for name, pools in GROUPS.items() if pool in pools.split()), "others")
    return pd.DataFrame(lines).assign(group=group, pool=pool)


def report(runs):
    means = runs.groupby(["group", "questions", "pool"], sort=False).mean()
    for (group, questions), part in means.groupby(["group", "questions"], sort=False):
        print(f"\n{group}, {questions} questions\n{part.droplevel([0, 1]).round(1).to_string()}")
        for above, below in RATIOS:
            ratios = part[above].clip(LEAST) / part[below].clip(LEAST)
            if ratios.notna().all():
                mean, ends = np.exp(np.log(ratios).mean()), f"{ratios.min():.2f} to {ratios.max():.2f}"
                total = part[above].sum() / part[below].sum()
                print(
                    f"{above} / {below}: {total:.2f} in total; geometric mean {mean:.2f}; pools from {ends}"
                )
        print(
            f"The 90% range held the number of wrong labels in {part['runs in range'].mean():.0f}% of runs."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pools", nargs="*", default=" ".join(GROUPS.values()).split())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    warnings.simplefilter("ignore", MonooptWarning)  # advice on the tables
    report(pd.concat([study(pool, options.data, options.runs) for pool in options.pools]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
