import itertools

import numpy as np
import pandas as pd
import pytest

import monoopt
from monoopt.review.contributions import conflicts_between_equals, contributions


@pytest.mark.parametrize("seed", range(12))
def test_each_criterions_conflicts_are_those_of_a_count_by_pairs(seed):
    rng = np.random.default_rng(seed)
    count = 1 + seed % 3
    X, y, segment = rng.integers(3, size=(30, count)), rng.integers(-1, 3, size=30), rng.integers(2, size=30)
    blank = rng.random(30) < 0.2 * (seed % 2)
    X[blank, 0] = 0
    order = monoopt.Problem(
        pd.DataFrame(X).add_prefix("c").assign(c0=np.where(blank, np.nan, -X[:, 0]), segment=segment),
        np.zeros(30),
        decreasing=["c0"],
        segments=["segment"],
        missing="apart",
    ).order
    expected, between_equals = np.zeros((count, 3), dtype=int), 0
    for low, high in itertools.permutations(np.flatnonzero(y >= 0), 2):
        if segment[low] == segment[high] and blank[low] == blank[high] and (X[low] <= X[high]).all():
            better, conflict = X[low] < X[high], y[low] > y[high]
            expected[better] += [1, conflict, conflict and better.sum() == 1]
            between_equals += conflict and not better.any()
    found = {each.name: [each.differing, each.against, each.alone] for each in contributions(order, y)}
    assert found == {f"c{dim}": expected[dim].tolist() for dim in range(count)}
    assert conflicts_between_equals(order, y) == between_equals
