"""How well the predictor rates unseen rows of the public data sets, beside other models.

    python scripts/benchmark_prediction.py [--splits N] [--alone] [NAME ...]

Prints the table of docs/prediction.md. A split is five shuffled folds. --alone leaves out the other models.
"""

import argparse

import lightgbm
import numpy as np
import pandas as pd
from pools import public_names, read_public
from sklearn.model_selection import KFold

import monoopt
from monoopt.sklearn import MonotoneClassifier

LARGE = ("diamonds", "nursery")


def rate(X, y, new, n_levels, alone):
    """For each model, its ranks and its probabilities of lying above each threshold."""
    predictor = monoopt.Problem(X, y, levels=range(n_levels), as_is=True).fit()
    yield "`Problem.fit`", predictor.predict(new), 1 - predictor.probabilities(new).cumsum(axis=1)[:, :-1]
    if alone:
        return
    logit = predictor.forecast.logit
    settings = {
        "objective": "binary",
        "monotone_constraints": [1] * X.shape[1],
        "num_threads": 1,
        "verbose": -1,
    }
    trees = [lightgbm.train(settings, lightgbm.Dataset(X, y > rank)) for rank in range(n_levels - 1)]
    forecasts = {
        "its ordinal logit alone": logit.with_slips(logit.logits(new.T)),
        "monotone LightGBM for each threshold": -np.sort([-each.predict(new) for each in trees], axis=0).T,
        "a constant": np.tile((y[:, None] > np.arange(n_levels - 1)).mean(axis=0), (len(new), 1)),
    }
    for name, above in forecasts.items():
        yield name, (above > 0.5).sum(axis=1), above
    yield (
        "`MonotoneClassifier()`",
        MonotoneClassifier(levels=range(n_levels), as_is=True).fit(X, y).predict(new),
        np.nan,
    )


def measure(name, split, alone):
    X, y = read_public(name)
    for train, test in KFold(5, shuffle=True, random_state=split).split(X):
        truth = y[test, None] > np.arange(y.max())
        for model, ranks, above in rate(X[train], y[train], X[test], y.max() + 1, alone):
            yield model, name, split, abs(ranks - y[test]).mean(), ((above - truth) ** 2).sum(axis=1).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--alone", action="store_true")
    options = parser.parse_args()
    names = options.names or [name for name in public_names() if name not in LARGE]
    lines = [
        each
        for name in names
        for split in range(options.splits)
        for each in measure(name, split, options.alone)
    ]
    scores = pd.DataFrame(lines, columns=["model", "data", "split", "steps", "ranked probability score"])
    for key in ("data", "split"):
        print(scores.pivot_table("steps", key, "model", sort=False).round(3).to_string(), end="\n\n")
    print(scores.drop(columns=["data", "split"]).groupby("model", sort=False).mean().round(4).to_string())


if __name__ == "__main__":
    main()
