import networkx as nx
import numpy as np
import pytest

from monoopt import MonooptError, Problem, regress
from monoopt.regression.audit import audit
from tests.regression import brute


def test_agrees_with_all_pairs():
    rng = np.random.default_rng(1)
    for _ in range(80):
        n = int(rng.integers(1, 14))
        X, options, below = brute.random_order(rng, n)
        y = rng.normal(size=n) if rng.integers(2) else rng.integers(0, 4, n)
        gaps = np.where(below, y[:, None] - y[None], 0).clip(0)
        found = audit(X, y, **options, show=3)
        assert found.comparable_pairs == np.triu(below | below.T, 1).sum()
        assert found.violating_pairs == np.count_nonzero(gaps)
        assert np.array_equal(found.conflicts, np.count_nonzero(gaps + gaps.T, axis=1))
        assert found.largest_gap == gaps.max() == (found.largest[0].gap if found.largest else 0)
        assert all(gaps[lower, upper] == gap > 0 for lower, upper, gap in found.largest)
        assert len({row for each in found.largest for row in each[:2]}) == 2 * len(found.largest) <= 6


def test_a_graph_counts_as_its_criteria_do():
    rng = np.random.default_rng(2)
    X, y = rng.random((200, 2)), rng.integers(0, 90, 200)
    expected = Problem(X, y, levels=range(90)).check().conflicts
    assert np.array_equal(audit(X, y).conflicts, expected)
    assert np.array_equal(audit(nx.DiGraph(brute.below_matrix(X)), y).conflicts, expected)


def test_fitted_scores_pass():
    rng = np.random.default_rng(3)
    X = rng.random((3000, 3))
    scores = X.sum(axis=1) + rng.normal(0, 0.05, 3000)
    assert not audit(X, scores).monotone
    assert audit(X, regress(X, scores).fitted).monotone


def test_a_blank_score_is_refused():
    with pytest.raises(MonooptError, match="no value for row 2"):
        audit([1, 2], [0.5, np.nan])
