import itertools

import numpy as np
import pandas as pd
import pytest

import monoopt
from monoopt.report.conflicts import Conflicts


@pytest.mark.parametrize("seed", range(12))
def test_each_criterions_conflicts_are_those_of_a_count_by_pairs(seed):
    rng = np.random.default_rng(seed)
    count = 1 + seed % 3
    X, y, segment = (
        rng.integers(3 if seed < 8 else 20, size=(30, count)),
        rng.integers(-1, 3, size=30),
        rng.integers(2, size=30),
    )
    blank = rng.random(30) < 0.2 * (seed % 2)
    X[blank, 0] = 0
    problem = monoopt.Problem(
        pd.DataFrame(X).add_prefix("c").assign(c0=np.where(blank, np.nan, -X[:, 0]), segment=segment),
        np.where(y < 0, None, y),
        levels=range(3),
        unlabelled="infer",
        as_is=True,
        decreasing=["c0"],
        segments=["segment"],
        missing="apart",
    )
    expected, between_equals = np.zeros((count, 3), dtype=int), 0
    for low, high in itertools.permutations(np.flatnonzero(y >= 0), 2):
        if segment[low] == segment[high] and blank[low] == blank[high] and (X[low] <= X[high]).all():
            better, conflict = X[low] < X[high], y[low] > y[high]
            expected[better] += [1, conflict, conflict and better.sum() == 1]
            between_equals += conflict and not better.any()
    conflicts = Conflicts(problem.instance)
    found = {each.name: [each.differing, each.against, each.alone] for each in conflicts.criteria}
    assert found == {f"c{dim}": expected[dim].tolist() for dim in range(count)}
    assert conflicts.between_equals == between_equals
