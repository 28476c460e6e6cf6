import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from monoopt import MonooptError, regress
from tests.regression import brute


@pytest.mark.parametrize("quantile", [None, 0.3])
def test_predictions_are_monotone_and_agree_with_the_fit(quantile):
    rng = np.random.default_rng(1)
    options = {"decreasing": [2], "segments": [1]}
    for _ in range(10):
        X, new = rng.integers(0, 5, (50, 3)), rng.integers(-2, 12, (60, 3)) / 2
        X[:, 1], new[:, 1] = np.arange(50) % 3, np.arange(60) % 3
        weights = rng.integers(0, 3, 50) * (X[:, 1] > 0)
        fit = regress(X, rng.normal(X[:, 0] - X[:, 2]), weights, quantile, **options)
        predicted, (lowest, highest) = fit.predict(new), fit.intervals(new)
        assert np.array_equal(fit.predict(X), fit.fitted)
        assert ((lowest <= predicted) & (predicted <= highest)).all()
        below = brute.below_matrix(np.vstack([X, new]), **options)
        assert brute.is_monotone(np.append(fit.fitted, predicted), below)
        assert fit.predict(new[7:8]) == predicted[7]


def test_a_row_gets_the_median_of_the_values_in_its_interval():
    fit = regress([[0, 0], [1, 1], [2, 2], [3, 3], [4, 4]], [1, 2, 3, 4, 1000])
    new = [[-1, 9], [2, 9], [9, 9], [-1, -1]]
    assert fit.predict(new).tolist() == [3, 4, 1000, 1]
    assert [ends.tolist() for ends in fit.intervals(new)] == [[1, 3, 1000, 1], [1000, 1000, 1000, 1]]


@pytest.fixture(scope="module")
def fit():
    X = pd.DataFrame(
        {
            "region": ["north", "north", "north", "south"],
            "size": pd.Categorical(["S", "L", "L", "S"], ["S", "M", "L"], ordered=True),
            "debt": [5, 1, None, 3],
        }
    )
    y = pd.Series([2.0, 3.0, 1.0, 70.0], name="price")
    return regress(X, y, decreasing="debt", segments="region", missing={"debt": "as-lowest-label"})


def test_new_tables_are_read_on_the_fitted_scales(fit):
    new = {
        "debt": [0, None, 9],
        "note": list("abc"),
        "size": ["L", "M", "M"],
        "region": ["north", "north", "south"],
    }
    predicted = pickle.loads(pickle.dumps(fit)).predict(pd.DataFrame(new, index=[7, 8, 9]))
    pd.testing.assert_series_equal(predicted, pd.Series([3.0, 1.0, 70.0], [7, 8, 9], name="price"))
    assert fit.predict(pl.DataFrame(new)).tolist() == [3, 1, 70]
    assert fit.predict([["north", "L", 0]]).tolist() == [3]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ([["west", "L", 0]], "'west' for row 1"),
        ([["north", "XL", 0]], "'XL' for row 1"),
        ([["north", "L", 0], ["north", None, 0]], "'size' has no value for row 2"),
        ([["north", "L", "much"]], r"'much' for row 1"),
        ([["north", "L"]], "2 columns, but the fit has 3"),
        (pd.DataFrame({"size": ["L"], "debt": [1]}), "lacks the fitted columns 'region'"),
    ],
)
def test_bad_new_rows_are_refused(fit, new, message):
    with pytest.raises(MonooptError, match=message):
        fit.predict(new)


def test_a_graph_predicts_through_rows_without_weight():
    fit = regress(nx.DiGraph(["ab", "bc"]), {"a": 3, "b": 99, "c": 1}, {"a": 1, "b": 0, "c": 1})
    assert fit.fitted.tolist() == [2, 2, 2]
    with pytest.raises(MonooptError, match="weight 0"):
        fit.predict([[1]])
