"""The public data sets and their reference values."""

import csv
from functools import cache

import numpy as np

from tests.shared_data import shared


def reference_rows(name):
    with shared(f"reference/{name}").open() as file:
        return list(csv.DictReader(file))


@cache
def clean_set(name):
    table = np.loadtxt(shared(f"data/clean/{name}.csv"), delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)


def fee(observed, new):
    return abs(new - observed) + 2 * (new > observed) + (new < observed)


def reference_loss(name):
    return fee if name == "fee" else name
