import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from monoopt import regress
from monoopt.sklearn import MonotoneRegressor


@pytest.mark.parametrize("quantile", [None, 0.5])
def test_passes_the_estimator_checks(quantile):
    results = check_estimator(MonotoneRegressor(quantile, as_is=True), on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 40


def test_predicts_as_regress_does():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "region": rng.choice(["north", "south"], 200),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], 200), ["S", "M", "L"], ordered=True),
            "built": pd.Timestamp("2000-01-01") + pd.to_timedelta(rng.integers(0, 999, 200), "D"),
            "distance": rng.random(200),
        }
    )
    y, options = (
        rng.normal(X["size"].cat.codes - X["distance"]),
        {"decreasing": "distance", "segments": "region"},
    )
    predicted = MonotoneRegressor(0.8, **options).fit(X[:150], y[:150]).predict(X[150:])
    assert np.array_equal(predicted, regress(X[:150], y[:150], quantile=0.8, **options).predict(X[150:]))


def test_a_blank_target_is_refused_by_row():
    with pytest.raises(ValueError, match="no value for row 2"):
        MonotoneRegressor().fit([[1], [2]], [1, np.nan])
