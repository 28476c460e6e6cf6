"""Tables with known wrong labels, and the public data sets, for the studies of prediction."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import monoopt
from monoopt.experiments import Oracle

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "clean"
REAL = ("auto_mpg", "balance", "car", "cmc", "cpu", "era", "esl", "lev", "pima", "swd", "windsor", "wine_red")
GENERATED = {"500 x 4": (500, 4), "500 x 10": (500, 10), "2,000 x 16": (2000, 16)}


def public_names():
    return [path.stem for path in sorted(DATA.glob("*.csv"))] or sys.exit(
        f"The public data is not at {DATA}."
    )


def read_public(name):
    """The criteria, which all rise, and the ranks of the labels."""
    table = pd.read_csv(DATA / f"{name}.csv").to_numpy(dtype=float)
    return table[:, :-1], np.unique(table[:, -1], return_inverse=True)[1]


def quintiles(score):
    return np.searchsorted(np.quantile(score, [0.2, 0.4, 0.6, 0.8]), score)


def generate(rng, n, d):
    """Uniform criteria, and a score that is curved in each and has one interaction."""
    X = rng.random((n, d))
    return X, X ** rng.uniform(0.4, 2.5, d) @ rng.exponential(size=d) + 2 * X[:, :2].min(axis=1)


def make_pool(name, seed):
    """The criteria and the true, monotone ranks."""
    if name in GENERATED:
        X, score = generate(np.random.default_rng([seed, *GENERATED[name]]), *GENERATED[name])
        return X, quintiles(score)
    X, y = read_public(name)
    return X, np.array(monoopt.relabel(X, y, pick="lowest").ranks)


def spoil(truth, seed):
    """The experiments' expert errs on a tenth of the rows, or on a fifth if the seed is odd."""
    expert = Oracle(truth, int(truth.max()) + 1, 0.2 if seed % 2 else 0.1, seed)
    return np.array([expert.answer(row) for row in range(len(truth))])
