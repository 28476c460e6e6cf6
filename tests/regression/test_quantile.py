from fractions import Fraction

import numpy as np
import pytest

import monoopt
from tests.regression import brute
from tests.regression.test_least_squares import WEIGHTS


@pytest.mark.parametrize("kind", ["equal", "some zero", "fractions", "decimals"])
def test_is_the_lowest_optimum(kind):
    rng = np.random.default_rng(1)
    for _ in range(60):
        n = int(rng.integers(1, 8))
        X, options, below = brute.random_order(rng, n)
        y = rng.normal(size=n) if rng.integers(2) else rng.integers(0, 3, n) / 10
        weights = rng.integers(1, 4, n) / 10 if kind == "decimals" else WEIGHTS[kind](rng, n)
        quantile = Fraction(rng.choice(["1/2", "1/3", "9/10", "1e-30", "0.123456789012345"]))
        fit = monoopt.regress(X, y, weights, float(quantile), **options)
        assert brute.is_monotone(fit.fitted, below)
        expected = brute.lowest_quantile(below, y, weights, quantile)
        assert np.array_equal(fit.fitted[weights > 0], expected[weights > 0])
        errors = y - fit.fitted
        assert fit.loss == pytest.approx(weights @ (errors * (float(quantile) - (errors < 0))))


@pytest.mark.parametrize(("up", "down"), [(1, 1), (1, 4)])
def test_agrees_with_a_relabeling(up, down):
    rng = np.random.default_rng(2)
    X, weights = rng.random((1500, 3)), rng.integers(1, 9, 1500)
    y = np.rint(20 * X.sum(axis=1) + rng.normal(0, 10, 1500))
    lowest = monoopt.relabel(
        X, y, lambda old, new: max(up * (new - old), down * (old - new)), weights=weights, pick="lowest"
    )
    assert np.array_equal(monoopt.regress(X, y, weights, down / (up + down)).fitted, lowest.labels)


def test_the_lightest_row_breaks_a_tie():
    X, y = [[0, 0], [1, 1], [1, 1]], [1e308, -1e308, 1e308]
    assert monoopt.regress(X, y, [1e40, 1e40, 0], 0.5).fitted.tolist() == [-1e308] * 3
    assert monoopt.regress(X, y, [1e40, 1e40, 1e-40], 0.5).fitted.tolist() == [1e308] * 3
