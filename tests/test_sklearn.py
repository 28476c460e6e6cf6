import datetime
import itertools
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from joblib import parallel_config
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import monoopt
from monoopt.sklearn import MonotoneClassifier, MonotoneCleaner, MonotoneRegressor, MonotoneRelabeler

RULED_OUT = {"check_classifiers_classes": "text labels have no order, and are never sorted by alphabet"}
NOT_APPLICABLE = {"check_array_api_input"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        MonotoneClassifier(as_is=True),
        MonotoneClassifier(rule="middle", as_is=True),
        MonotoneRelabeler(as_is=True),
        MonotoneCleaner(increasing=[0]),
    ],
    ids=repr,
)
def test_the_estimator_checks_pass(estimator):
    outcomes = check_estimator(estimator, expected_failed_checks=RULED_OUT)
    assert len(outcomes) > 40
    for outcome in outcomes:
        if outcome["check_name"] in RULED_OUT:
            assert "no order of its own" in str(outcome["exception"])
        elif outcome["check_name"] not in NOT_APPLICABLE:
            assert outcome["status"] == "passed", outcome
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def noisy(seed, rows=40, levels=4):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(rows, 3))
    return X, np.clip(np.rint(X @ [1, -1, 1] / 3 + rng.normal(1, 1, rows)), 0, levels - 1).astype(int)


@pytest.mark.parametrize("rule", ["boosting", "middle", "median"])
@pytest.mark.parametrize("loss", ["l1", "zero-one", "squared", lambda old, new: abs(old - new) + (new > old)])
def test_predictions_are_monotone_and_lie_in_the_tightest_intervals(rule, loss):
    X, y = noisy(0)
    options = {"levels": range(4), "decreasing": [1]}
    model = MonotoneClassifier(loss, rule=rule, **options).fit(X, y)
    cleaned = monoopt.relabel(X, y, loss, **options).labels
    assert model.predict(X).tolist() == cleaned.tolist()

    grid = np.array(list(itertools.product([-1, 0, 0.5, 1, 2, 3, 3.5, 4, 9], repeat=3)))
    predicted, (lowest, highest) = model.predict(grid), model.predict_interval(grid)
    for axis, sign in enumerate([1, -1, 1]):
        assert (sign * np.diff(predicted.reshape(9, 9, 9), axis=axis) >= 0).all()
    gaps = (grid[:, None] - X) * [1, -1, 1]
    assert lowest.tolist() == np.where((gaps >= 0).all(axis=2), cleaned, 0).max(axis=1).tolist()
    assert highest.tolist() == np.where((gaps <= 0).all(axis=2), cleaned, 3).min(axis=1).tolist()
    assert ((lowest <= predicted) & (predicted <= highest)).all()
    assert [model.predict([row])[0] for row in grid[::97]] == predicted[::97].tolist()
    if rule == "middle":
        assert predicted.tolist() == ((lowest + highest) // 2).tolist()


def test_a_row_without_weight_bounds_nothing():
    model = MonotoneClassifier().fit([[1], [2], [3]], [0, 1, 1], sample_weight=[1, 0, 1])
    assert [labels.tolist() for labels in model.predict_interval([[2]])] == [[0], [1]]


@pytest.fixture
def frame():
    X = pd.DataFrame(
        {
            "debt": [9, 7, 5, 3],
            "cover": pd.Categorical(["none", "none", "some", "full"], ["none", "some", "full"], ordered=True),
            "since": pd.date_range("2020-01-01", periods=4),
        },
        index=list("wxyz"),
    )
    y = pd.Series(pd.Categorical(list("CABB"), list("CBA"), ordered=True), index=X.index, name="rating")
    return X, y


def test_pandas_goes_in_and_comes_out(frame):
    X, y = frame
    same, cleaned = MonotoneRelabeler(decreasing=["debt"]).fit_resample(X, y)
    assert same is X
    pd.testing.assert_series_equal(cleaned, y.where(y != "A", "B"))

    model = pickle.loads(pickle.dumps(MonotoneClassifier(decreasing=["debt"]).fit(X, y)))
    assert model.classes_.tolist() == list("CBA")
    assert model.predict(X.astype({"cover": str})).tolist() == list("CBBB")
    with pytest.raises(monoopt.MonooptError, match=r"'cover' holds 'half'"):
        model.predict(X.assign(cover="half"))


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({"rule": "best"}, {}, "no rule 'best'"),
        ({"decreasing": ["dept"]}, {}, "dept"),
        ({}, {"cover": list("abcd")}, "'cover' has no order"),
        ({}, {"debt": [1, np.nan, 2, 3]}, "NaN"),
    ],
)
def test_bad_input_is_an_error_of_both_libraries(frame, options, columns, message):
    X, y = frame
    with pytest.raises(ValueError, match=message) as caught:
        MonotoneClassifier(**options).fit(X.assign(**columns), y)
    assert isinstance(caught.value, monoopt.MonooptError)


def test_a_pipeline_cleans_the_training_folds_alone():
    X, y = noisy(1, rows=60)
    pipeline = make_pipeline(MonotoneRelabeler(decreasing=[1], levels=range(4)), KNeighborsClassifier(1))
    found = cross_validate(pipeline, X, y, cv=KFold(3), return_estimator=True, error_score="raise")
    for (train, test), fitted, score in zip(
        KFold(3).split(X), found["estimator"], found["test_score"], strict=True
    ):
        cleaned = monoopt.relabel(X[train], y[train], decreasing=[1], levels=range(4))
        assert cleaned.changed.any()
        assert fitted.predict(X[train]).tolist() == cleaned.labels.tolist()
        assert score == (fitted.predict(X[test]) == y[test]).mean()


def test_a_grid_search_finds_the_direction_on_a_scale_of_words():
    X, ranks = noisy(2, rows=150, levels=3)
    levels = ["low", "mid", "high"]
    model = MonotoneClassifier(levels=levels, rule="middle")
    search = GridSearchCV(model, {"decreasing": [[0], [1], [2]]}, cv=3, error_score="raise")
    assert search.fit(X, np.array(levels)[ranks]).best_params_ == {"decreasing": [1]}


@pytest.mark.parametrize("rule", ["boosting", "middle", "median"])
def test_rows_compare_only_within_a_segment(rule):
    X = pd.DataFrame({"region": ["north", "north", "south", "south"], "debt": [2, 1, 2, 1]})
    y = [1, 2, 0, 1]
    for table, names in ((X, ("region", "debt")), (X.to_numpy(), (0, 1))):
        model = MonotoneClassifier(rule=rule, segments=names[0], decreasing=names[1]).fit(table, y)
        assert model.predict(table).tolist() == y
    assert [each.tolist() for each in model.predict_interval([["south", 0]])] == [[1], [2]]
    with pytest.raises(ValueError, match="'east' for row 1"):
        model.predict([["east", 1]])


def test_level_probabilities_are_those_of_the_predictor():
    X, y = noisy(3)
    model = MonotoneClassifier(decreasing=[1]).fit(X, y)
    assert not hasattr(model, "predict_proba")
    assert np.allclose(
        model.level_probabilities(X), monoopt.Problem(X, y, decreasing=[1]).fit().probabilities(X)
    )
    assert model.fit(X, 0 * y).level_probabilities(X).shape == (40, 1)


def test_the_released_rules_need_no_lightgbm(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    model = MonotoneClassifier().fit([[1], [2]], [0, 1])
    assert model.predict([[3]]).tolist() == [1]
    with pytest.raises(monoopt.MonooptError, match="LightGBM"):
        model.level_probabilities([[3]])


DAYS = np.arange(1, 4).astype("timedelta64[D]")[:, None]
DATES = np.datetime64("2020-01-01") + DAYS


@pytest.mark.parametrize(
    ("fitted", "asked"),
    [
        (DAYS, DAYS.astype("timedelta64[s]")),
        (DATES, DATES.astype("datetime64[ns]")),
        (DATES.tolist(), DATES),
        (pd.DataFrame(DAYS.astype("timedelta64[s]")), pd.DataFrame(DAYS.astype("timedelta64[ms]"))),
        (pd.DataFrame(DATES.tolist()), pd.DataFrame(DATES.astype("datetime64[s]"))),
        ([[datetime.time(hour)] for hour in (8, 9, 10)],) * 2,
    ],
)
def test_times_are_compared_whatever_their_type_and_unit(fitted, asked):
    assert MonotoneClassifier(rule="middle").fit(fitted, [0, 1, 2]).predict(asked).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: VotingClassifier([("only", model)]),
        lambda model: StackingClassifier([("only", model)]),
        lambda model: BaggingClassifier(model, random_state=0),
    ],
)
def test_an_ensemble_may_not_sort_ordered_labels(wrap):
    X, ranks = np.arange(12)[:, None], np.arange(12) // 6
    ensemble = wrap(MonotoneClassifier(rule="middle"))
    with pytest.raises(ValueError, match=r"loses their order \['low', 'high'\]"):
        ensemble.fit(X, pd.Series(pd.Categorical.from_codes(ranks, ["low", "high"], ordered=True)))
    for y in (ranks, pd.Categorical.from_codes(ranks, ["a", "b"], ordered=True)):
        assert ensemble.fit(X, y).predict([[0], [11]]).tolist() == [y[0], y[11]]


@pytest.mark.parametrize(
    ("fitted", "asked", "message"),
    [
        ("timedelta64[D]", "int64", "not a duration"),
        ("datetime64[D]", "timedelta64[D]", "not a date"),
        ("int64", "datetime64[D]", "not a number"),
    ],
)
def test_another_kind_of_time_is_refused(fitted, asked, message):
    X = np.array([[1], [2]])
    with pytest.raises(ValueError, match=message):
        MonotoneClassifier().fit(X.astype(fitted), [0, 1]).predict(X.astype(asked))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("names", [[2, 1], ["north", "south"]])
def test_an_array_after_a_frame_holds_the_frames_values(names):
    size = pd.Categorical([30, 10, 30, 10], [30, 10], ordered=True)
    X, y = pd.DataFrame({"region": np.repeat(names, 2), "size": size}), [0, 1, 2, 3]
    assert MonotoneClassifier(segments="region").fit(X, y).predict(X.to_numpy()).tolist() == y


def test_polars_is_read_as_pandas_is():
    cover = pl.Series(["none", "some", "full"], dtype=pl.Enum(["none", "some", "full"]))
    X = pl.DataFrame({"debt": [9, 5, 1], "cover": cover})
    y = pl.Series("rating", list("CBA"), dtype=pl.Enum(list("CBA")))
    model = MonotoneClassifier(decreasing=["debt"], rule="middle").fit(X, y)
    assert (model.predict(X).tolist(), model.result_.loss) == (list("CBA"), 0)
    assert MonotoneRelabeler(decreasing=["debt"]).fit_resample(X, y)[1].tolist() == list("CBA")


def test_an_ensemble_may_not_sort_words_unless_the_levels_say_how():
    X, y = np.arange(12)[:, None], np.repeat(["low", "mid", "high"], 4)
    with pytest.raises(ValueError, match="by alphabet"):
        VotingClassifier([("only", MonotoneClassifier())]).fit(X, y)
    stated = VotingClassifier([("only", MonotoneClassifier(levels=[1, 2, 0], rule="middle"))])
    assert stated.fit(X, y).predict(X).tolist() == y.tolist()


def test_an_ensembles_workers_refuse_labels_that_are_plainly_out_of_order():
    X, ranks = np.arange(12)[:, None], np.arange(12) // 4
    ensemble = VotingClassifier([(name, MonotoneClassifier(rule="middle")) for name in "ab"], n_jobs=2)
    with parallel_config("threading"):
        with pytest.raises(ValueError, match="plainly worse"):
            ensemble.fit(X, np.array(["low", "mid", "high"])[ranks])
        assert ensemble.fit(X, ranks).predict(X).tolist() == ranks.tolist()


ESTIMATORS = [MonotoneClassifier, MonotoneRegressor, MonotoneRelabeler]


@pytest.mark.parametrize("estimator", [*ESTIMATORS, lambda: MonotoneCleaner("x")])
def test_labels_with_the_index_of_x_in_another_order_are_refused(estimator):
    X, y = pd.DataFrame({"x": range(6)}), pd.Series([0, 0, 0, 1, 1, 1])
    with pytest.raises(ValueError, match="in another order"):
        estimator().fit(X, y[::-1])
    estimator().fit(X[2:].reset_index(drop=True), y[2:])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_wrong_direction_is_refused_unless_it_is_stated(estimator):
    X, y = pd.DataFrame({"debt": np.arange(90) / 2}), np.repeat([2, 1, 0], 30)
    with pytest.raises(ValueError, match="falls with"):
        estimator().fit(X, y)
    estimator(as_is=["debt"]).fit(X, y)


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"rate": rng.random(400), "trade": rng.choice(["farm", "shop", None], 400)})
    return X, rng.random(400) < 0.05 + 0.3 * X["rate"]


def test_the_auc_is_that_of_the_higher_level_or_is_refused(loans):
    X, is_bad = loans[0][["rate"]], loans[1]
    options = {"cv": 2, "scoring": "roc_auc", "error_score": "raise"}
    scores = cross_val_score(MonotoneClassifier(), X, is_bad, **options)
    assert scores.min() > 0.6
    words = MonotoneClassifier(levels=["no", "yes"])
    assert cross_val_score(words, X, np.where(is_bad, "yes", "no"), **options).tolist() == scores.tolist()
    with pytest.raises(ValueError, match="reverse the AUC"):
        cross_val_score(
            words.set_params(levels=["good", "bad"]), X, np.where(is_bad, "bad", "good"), **options
        )


def test_the_relabeler_does_not_empty_a_class_unless_it_may(loans):
    X, is_bad = loans[0][["rate"]], loans[1]
    with pytest.raises(ValueError, match="MonotoneCleaner"):
        MonotoneRelabeler().fit(X, is_bad)
    assert MonotoneRelabeler(allow_shrinking=True).fit_resample(X, is_bad)[1].sum() < is_bad.sum() / 4


def test_the_cleaner_leaves_an_outcome_alone(loans):
    X, is_bad = loans
    assert (MonotoneCleaner("rate").fit_resample(X, is_bad)[1] != is_bad).mean() < 0.05


@pytest.mark.parametrize("convert", [lambda X: X, pl.from_pandas, pd.DataFrame.to_numpy])
def test_the_cleaner_takes_text_categories_and_blanks(loans, convert):
    X = loans[0][:200].assign(rate=lambda X: -X["rate"].mask(X.index % 50 == 49))
    truth = np.where((X["trade"] == "farm") | (X["rate"] < -0.6), "bad", "good")
    y = pd.Series(np.where(X.index % 20 == 0, np.where(truth == "bad", "good", "bad"), truth), name="status")
    cleaner, table = MonotoneCleaner(decreasing=0, levels=["good", "bad"]), convert(X)
    same, cleaned = cleaner.fit_resample(table, y)
    assert (same is table, cleaned.name, cleaned.dtype) == (True, "status", y.dtype)
    assert (cleaned != truth).sum() <= 3
    assert cleaner.suspects_["probability_wrong"][::20].median() > 0.9


def test_the_cleaner_changes_nothing_where_the_suspects_mean_little():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = (X[:, 0] > X[:, 1]).astype(int)
    with pytest.warns(monoopt.MonooptWarning, match="Check the directions"):
        cleaned = MonotoneCleaner(increasing=[1], decreasing=[0]).fit_resample(X, y)[1]
    assert cleaned.tolist() == y.tolist()


def test_the_cleaner_never_empties_a_class():
    x = np.arange(200)
    y = np.where(x == 20, 3, np.where(x % 20 == 5, 2, x // 100))
    cleaner = MonotoneCleaner([0])
    cleaned = cleaner.fit_resample(x[:, None], y)[1]
    assert cleaner.suspects_["suggested"][20] == 0
    assert (cleaned[20], 2 <= (cleaned == 2).sum() < 5) == (3, True)
