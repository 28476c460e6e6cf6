"""Cross-validate MonotoneClassifier against a decision tree and gradient boosting on the public data sets.

    python scripts/compare_classifiers.py [NAME ...]

Prints the tables of docs/results.md. Every model has its default settings and gets the same folds.
"""

import sys

import numpy as np
import pandas as pd
from pools import public_names, read_public
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

import monoopt
from monoopt.sklearn import MonotoneClassifier

FOLDS = KFold(5, shuffle=True, random_state=0)
MODELS = {
    "monotone": MonotoneClassifier(as_is=True),
    "monotone, middle": MonotoneClassifier(rule="middle", as_is=True),
    "tree": DecisionTreeClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(early_stopping=False, random_state=0),
}


def measure(model, X, y):
    """Scores against the labels as they are in the file, and the conflicts among a fold's predictions."""
    predicted = np.empty_like(y)
    conflicts = 0
    for train, test in FOLDS.split(X):
        predicted[test] = clone(model).fit(X[train], y[train]).predict(X[test])
        conflicts += monoopt.Problem(X[test], predicted[test], as_is=True).check().violating_pairs
    return {"steps": np.abs(predicted - y).mean(), "wrong": (predicted != y).mean(), "conflicts": conflicts}


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row("---", *["---:"] * (len(cells) - 1))


def main(names):
    names = names or public_names()
    scores = {}
    print_header("data", "rows", "classes", *MODELS)
    for data in names:
        X, y = read_public(data)
        found = scores[data] = pd.DataFrame({name: measure(model, X, y) for name, model in MODELS.items()})
        steps = found.loc["steps"].round(3)
        cells = [f"**{value:.3f}**" if value == steps.min() else f"{value:.3f}" for value in steps]
        print_row(data, f"{len(y):,}", y.max() + 1, *cells)

    every = pd.concat(scores).swaplevel()
    steps, wrong, conflicts = (every.loc[measure] for measure in ("steps", "wrong", "conflicts"))
    print()
    print_header(f"over {len(names)} sets", *MODELS)
    print_row("mean error in steps", *(f"{value:.3f}" for value in steps.mean()))
    print_row("mean share of wrong labels", *(f"{value:.1%}" for value in wrong.mean()))
    gaps = steps.sub(steps["monotone"], axis="index").iloc[:, 1:]
    duels = [f"{(gap > 0).sum()} / {(gap == 0).sum()} / {(gap < 0).sum()}" for _, gap in gaps.items()]
    print_row("sets where monotone is better / equal / worse", "", *duels)
    print_row("sets with non-monotone predictions", *(conflicts > 0).sum())


if __name__ == "__main__":
    main(sys.argv[1:])
