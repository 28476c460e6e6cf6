"""How well `suspects` finds planted wrong labels, beside exact repairs and cleanlab.

    python scripts/benchmark_suspects.py [--seeds N] [--first-seed S] [--alone] [POOL ...]
    python scripts/benchmark_suspects.py --odd-tables [--seeds N]

Prints the tables of docs/suspects.md. --alone leaves out cleanlab, which is in the extra `benchmark`.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from pools import GENERATED, REAL, generate, make_pool, quintiles, spoil
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import monoopt


def score(found, y, truth):
    wrong = y != truth
    return {
        "after / before": (found["suggested"] != truth).sum() / wrong.sum(),
        "precision": average_precision_score(wrong, found["probability_wrong"]),
        "expected / true": found["probability_wrong"].sum() / wrong.sum(),
    }


def cleanlab_precision(X, y, truth, seed):
    """The average precision of self-confidence, with whichever of two models does better."""
    from cleanlab.rank import get_label_quality_scores

    codes, folds = np.unique(y, return_inverse=True)[1], KFold(5, shuffle=True, random_state=seed)
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
        RandomForestClassifier(random_state=seed),
    )
    shares = (cross_val_predict(model, X, codes, cv=folds, method="predict_proba") for model in models)
    return max(average_precision_score(y != truth, -get_label_quality_scores(codes, each)) for each in shares)


def on_pool(name, seed, alone):
    X, truth = make_pool(name, seed)
    y, levels = spoil(truth, seed), range(truth.max() + 1)
    line = score(monoopt.Problem(X, y, levels=levels).suspects(seed=seed), y, truth)
    for loss in ("l1", "zero-one"):
        line[f"{loss} repair"] = (monoopt.relabel(X, y, loss, levels=levels).ranks != truth).sum() / (
            y != truth
        ).sum()
    return line if alone else line | {"cleanlab": cleanlab_precision(X, y, truth, seed)}


def on_odd_tables(seed):
    """2,000 rows with further columns, with other kinds of score, with no order, and with no wrong label."""
    rng = np.random.default_rng(seed)
    X, base = generate(rng, 2000, 8)
    features = rng.normal(size=(2000, 12))
    effect = np.sin(2 * features[:, 0]) + abs(features[:, 1]) + features[:, 2] * (features[:, 3] > 0)
    truth = quintiles(base / base.std() + 0.6 * effect / effect.std())
    y = spoil(truth, seed)
    yield "8 criteria, 12 features", score(monoopt.Problem(X, y).suspects(features, seed=seed), y, truth)
    yield "the same without the features", score(monoopt.Problem(X, y).suspects(seed=seed), y, truth)
    truth = quintiles(X[:, :3].prod(axis=1) * 6 + (X[:, 3] > 0.5) * X[:, 4] + X[:, 5:].mean(axis=1))
    y = spoil(truth, seed)
    yield "a score of products", score(monoopt.Problem(X, y).suspects(seed=seed), y, truth)


def suspected(X, y, seed):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = monoopt.Problem(X, y, as_is=True).suspects(seed=seed)
    wrong, changed = found["probability_wrong"], found["suggested"] != y
    return {
        "expected": wrong.mean(),
        "over a half": (wrong > 0.5).mean(),
        "changed": changed.mean(),
        "warns": bool(caught),
    }


def without_wrong_labels(seed):
    for name in (*REAL, *GENERATED):
        yield f"clean {name}", suspected(*make_pool(name, seed), seed)
    rng = np.random.default_rng(seed)
    X = rng.random((1000, 4))
    yield "random labels", suspected(X, rng.integers(5, size=1000), seed)
    yield "labels that peak in the middle", suspected(X, quintiles(-abs(X - 0.5).sum(axis=1)), seed)


def means(lines):
    names, figures = zip(*lines, strict=True)
    return pd.DataFrame(figures, index=names, dtype=float).groupby(level=0, sort=False).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", nargs="*", default=[*REAL, *GENERATED])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--odd-tables", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    warnings.simplefilter("ignore")
    if options.odd_tables:
        tables = [
            means(each for seed in seeds for each in run(seed))
            for run in (on_odd_tables, without_wrong_labels)
        ]
    else:
        table = means((name, on_pool(name, seed, options.alone)) for name in options.pools for seed in seeds)
        tables = [table, table.groupby(lambda name: "real" if name in REAL else "generated").mean()]
    print(*(each.round(3).to_string() for each in tables), sep="\n\n")


if __name__ == "__main__":
    main()
