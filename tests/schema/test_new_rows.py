"""Every kind of fit reads new rows alike."""

import numpy as np
import pandas as pd
import pytest

import monoopt
from monoopt.sklearn import MonotoneClassifier, MonotoneRegressor

Y = [1, 2, 3, 4, 5]
FITS = {
    "predictor": lambda X, **options: monoopt.Problem(X, Y, **options).fit(),
    "regression": lambda X, **options: monoopt.regress(X, Y, **options),
    "classifier": lambda X, **options: MonotoneClassifier(rule="middle", **options).fit(X, Y),
    "regressor": lambda X, **options: MonotoneRegressor(**options).fit(X, Y),
}
TENTHS = np.array([0.5, 0.6, 0.7, 0.8, 0.9])
NARROW, SECONDS = TENTHS.astype(np.float32), np.arange(5).astype("timedelta64[s]")


@pytest.fixture(params=FITS)
def fit(request):
    return FITS[request.param]


@pytest.mark.parametrize(
    ("fitted", "asked"),
    [
        (NARROW, TENTHS),
        (TENTHS, NARROW),
        (NARROW, NARROW.astype(float)),
        (NARROW.astype(float), NARROW),
        (SECONDS.astype("timedelta64[ns]"), SECONDS.astype("timedelta64[us]")),
    ],
)
def test_a_value_is_the_same_in_any_type_and_unit(fit, fitted, asked):
    assert fit(pd.DataFrame({"x": fitted})).predict(pd.DataFrame({"x": asked})).tolist() == Y
    assert fit(fitted[:, None]).predict(asked[:, None]).tolist() == Y


@pytest.mark.parametrize("x", [np.arange(1, 6) * 1e-310, np.array([1e299, 1e301, 1e303, 1e305, 1e307])])
def test_tiny_and_huge_values_keep_their_order(fit, x):
    model, between = fit(x[:, None]), np.sort(np.r_[x, x * 0.9, x * 1.1])
    assert model.predict(x[:, None]).tolist() == Y
    assert (np.diff(model.predict(between[:, None])) >= 0).all()


def test_values_that_floats_would_merge_are_told_apart():
    x = pd.DataFrame({"x": 2**60 + 2 * np.arange(5)})
    assert [each.tolist() for each in monoopt.regress(x, Y).intervals(x[:2] + 1)] == [[1, 2], [2, 3]]


def test_a_code_that_the_fit_never_saw_is_refused_unless_the_column_is_as_it_is(fit):
    X, new = pd.DataFrame({"score": [600, 640, 700, 720, 750]}), pd.DataFrame({"score": [650, -999]})
    with pytest.raises(monoopt.MonooptError, match="holds -999"):
        fit(X).predict(new)
    assert fit(X, as_is=["score"]).predict(new).tolist()[1] == 1


def test_a_segment_may_be_a_date(fit):
    X = pd.DataFrame({"day": pd.to_datetime(["2024-01-01"] * 3 + ["2024-02-01"] * 2).as_unit("ns"), "x": Y})
    assert fit(X, segments="day").predict(X).tolist() == Y
