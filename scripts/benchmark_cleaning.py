"""What cleaning the training labels does to a boosted model, on tables with few directed columns.

    python scripts/benchmark_cleaning.py [--seeds N] [--alone] [TABLE ...]

Prints the tables of docs/judgement-or-outcome.md. --alone leaves out cleanlab (in the extra `benchmark`) and
the exact repair. The score is the AUC on untouched test labels, as a mean over the thresholds of the scale.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from pools import DATA, read_public
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from monoopt.sklearn import MonotoneCleaner, MonotoneRelabeler

FLIPPED = 0.15
# The label, its higher value, and the columns with which it rises and falls.
OUTCOMES = {
    "HMDA": ("deny", "yes", ["pirat", "lvrat", "chist", "mhist"], []),
    "credit_data": ("Status", "bad", ["Amount"], ["Seniority", "Income", "Assets"]),
    "wa_churn": ("churn", "Yes", ["monthly_charges"], ["tenure"]),
    "lending_club": (
        "Class",
        "bad",
        ["int_rate", "inq_last_6mths", "delinq_2yrs", "all_util"],
        ["annual_inc"],
    ),
}
# Sets with several classes. Only the first half of their criteria are given a direction.
GRADED = ("auto_mpg", "car", "cmc", "swd", "windsor", "wine_red")


def read(name):
    if name in GRADED:
        X, y = read_public(name)
        return pd.DataFrame(X).add_prefix("c"), y, [f"c{at}" for at in range(X.shape[1] // 2)], []
    label, higher, rising, falling = OUTCOMES[name]
    X = pd.read_csv(DATA.parent / "mixed" / f"{name}.csv")
    y = (X.pop(label) == higher).to_numpy(dtype=int)
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category")), y, rising, falling


def learner():
    return LGBMClassifier(n_estimators=120, learning_rate=0.05, num_leaves=12, n_jobs=1, verbose=-1)


def cleanings(X, y, rising, falling, seed, alone):
    yield "not cleaned", X, y
    yield "MonotoneCleaner", *MonotoneCleaner(rising, falling, random_state=seed).fit_resample(X, y)
    if alone:
        return
    from cleanlab.filter import find_label_issues

    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    flagged = find_label_issues(
        y, cross_val_predict(learner(), X, y, cv=folds, method="predict_proba"), n_jobs=1
    )
    yield "cleanlab", X[~flagged], y[~flagged]
    criteria = X[rising + falling].fillna(X[rising + falling].median())
    relabeler = MonotoneRelabeler(decreasing=falling, as_is=True, allow_shrinking=True)
    yield "MonotoneRelabeler", X, relabeler.fit_resample(criteria, y)[1]


def auc(X, y, new, truth):
    if len(np.unique(y)) == 1:
        return 0.5
    model = learner().fit(X, y)
    shares = model.predict_proba(new)
    ends = np.unique(truth)[:-1]
    return np.mean([roc_auc_score(truth > end, shares[:, model.classes_ > end].sum(axis=1)) for end in ends])


def measure(name, seed, alone):
    X, y, rising, falling = read(name)
    rng, n_levels = np.random.default_rng(seed), y.max() + 1
    flipped = np.where(rng.random(len(y)) < FLIPPED, (y + rng.integers(1, n_levels, len(y))) % n_levels, y)
    for train, test in StratifiedKFold(3, shuffle=True, random_state=seed).split(X, y):
        for labels, given in (("as given", y), ("flipped", flipped)):
            for method, *cleaned in cleanings(X.iloc[train], given[train], rising, falling, seed, alone):
                kind = "several classes" if name in GRADED else "two classes"
                yield kind, name, labels, method, auc(*cleaned, X.iloc[test], y[test])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*OUTCOMES, *GRADED])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--alone", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = (measure(name, seed, options.alone) for name in options.tables for seed in range(options.seeds))
    scores = pd.DataFrame(
        [line for run in runs for line in run], columns=["kind", "table", "labels", "method", "auc"]
    )
    print(scores.pivot_table("auc", ["labels", "table"], "method", sort=False).round(3).to_string())
    for kind, part in scores.groupby("kind", sort=False):
        means = part.pivot_table("auc", "method", "labels", sort=False)
        given, flipped = means.loc["not cleaned"]
        means["won back"] = (means["flipped"] - flipped) / (given - flipped)
        print(f"\n{kind}\n{means.round(4).to_string()}")


if __name__ == "__main__":
    main()
