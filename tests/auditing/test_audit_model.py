"""Auditing a fitted model."""

import lxml.html
import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from monoopt import LimitError, MonooptError, Problem, audit_model
from monoopt.sklearn import MonotoneClassifier


def table(n=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"up": rng.integers(30, size=n), "down": rng.integers(9, size=n) / 8})
    X["town"] = pd.Categorical(rng.choice(list("abc"), n))
    X.index = rng.permutation(n) + 7
    return X, X["up"] / 10 - 2 * X["down"] + (X["town"] == "b") + rng.normal(size=n)


@pytest.mark.parametrize("seed", range(10))
def test_the_counts_and_gaps_are_those_of_trying_every_pair(seed):
    rng = np.random.default_rng(seed)
    scores = np.indices((4, 4, 4))[0] * 2 - np.indices((4, 4, 4))[1] * 2 + rng.integers(4, size=(4, 4, 4))
    X = np.vstack([rng.integers(4, size=(20, 3)), np.arange(4).repeat(3).reshape(4, 3)])
    found = audit_model(lambda X: scores[tuple(X.T)], X, [0], [1])
    for column, lines in enumerate([scores[:, X[:, 1], X[:, 2]].T, -scores[X[:, 0], :, X[:, 2]]]):
        gaps = np.triu(lines[:, :, None] - lines[:, None, :]).max(axis=(1, 2))
        assert found.columns.loc[column].tolist() == [24, np.count_nonzero(gaps), gaps.max()]


def test_a_constrained_model_passes_and_a_free_one_fails_with_pairs_that_can_be_checked():
    X, score = table()
    options = {"n_estimators": 30, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
    held = LGBMClassifier(monotone_constraints=[1, -1, 0], **options).fit(X, score > 1)
    for model in (held, held.booster_):
        found = audit_model(model, X, "up", "down")
        assert found.passed
        assert "no proof" in repr(found)
    free = LGBMClassifier(**options).fit(X, score > 1)
    examples = audit_model(free, X, "up", "down").examples
    assert (examples["score_at_low"] - examples["score_at_high"]).abs().is_monotonic_decreasing
    for each in examples.iloc[::40].itertuples():
        pair = X.iloc[[each.row] * 2].assign(**{each.column: [each.low, each.high]})
        assert free.predict_proba(pair)[:, 1].tolist() == [each.score_at_low, each.score_at_high]
        assert each.low < each.high
        assert (each.score_at_low > each.score_at_high) == (each.column == "up")


@pytest.mark.parametrize("last", [LogisticRegression(), LinearSVC()])
def test_a_pipeline_gets_its_text_and_its_classes_keep_their_order(last):
    X, score = table()
    X["town"] = X["town"].astype(str)
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough"), last)
    assert audit_model(model.fit(X, np.where(score > 1, "yes", "no")), X, "up", "down").passed
    assert not audit_model(model, X, "down").passed
    model.fit(X, np.where(score > 1, "high", "low"))
    with pytest.raises(MonooptError, match="in levels"):
        audit_model(model, X, "up")
    assert audit_model(model, X, "up", "down", levels=["low", "high"]).passed


def test_each_level_of_an_ordinal_classifier_is_tested():
    # The likeliest level and the mean never fall, but the chance of reaching "mid" does.
    X, y = [[0]] * 10 + [[1]] * 10, ["low"] + ["mid"] * 9 + ["low"] * 2 + ["high"] * 8
    model, levels = DecisionTreeClassifier().fit(X, y), ["low", "mid", "high"]
    worst = audit_model(model, X, [0], levels=levels).examples.iloc[0]
    assert (worst.level, worst.score_at_low, worst.score_at_high) == ("mid", 0.9, 0.8)
    with pytest.raises(MonooptError, match="in levels"):
        audit_model(model, X, [0])
    predictor = Problem(X, y, levels=levels).fit()
    last = make_pipeline(MonotoneClassifier(levels=["low", "high"])).fit([[0], [1]], ["low", "high"])
    for ours in (MonotoneClassifier(levels=levels).fit(X, y), predictor, last):
        assert audit_model(ours, X, [0]).passed
    assert not audit_model(predictor, X, decreasing=[0]).passed


@pytest.mark.parametrize("size", [1000, 20_000])
def test_a_dip_at_one_value_is_found_within_the_budget(size):
    batches = []

    def model(X):
        batches.append(len(X))
        return X[:, 0] - 100 * (X[:, 0] == 617)

    found = audit_model(model, np.arange(size)[:, None], [0], max_probes=200_000)
    assert found.examples.loc[0, "high"] == 617
    assert sum(batches[1:]) == found.probes == 200_000
    assert max(batches) <= 50_000


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_rounding_is_forgiven_and_a_slow_decline_is_not(scale):
    X = np.random.default_rng(0).random((200, 2))
    for kind in (np.float64, np.float32):

        def flat(X, kind=kind):
            X = X.astype(kind)
            return ((X[:, 1] + X[:, 0] + 1 - X[:, 0]) * kind(scale)).astype(float)

        assert audit_model(flat, X, [0]).passed
    assert not audit_model(flat, X, [0], tolerance=0).passed
    assert not audit_model(lambda X: scale * (X[:, 1] - 1e-6 * X[:, 0]), X, [0]).passed


def test_rounding_is_forgiven_where_most_scores_are_zero():
    X, noise = np.arange(20)[:, None], np.random.default_rng(0).normal
    assert audit_model(lambda X: (X[:, 0] > 15) + noise(0, 1e-9, len(X)), X, [0]).passed


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_row_that_a_blank_leaves_without_a_score_is_not_tried(kind):
    X = kind({"a": [1.0, None, 3.0], "b": [1, 2, 3], "c": [np.nan] * 3})
    found = audit_model(lambda X: X["a"] - X["b"], X, ["a", "b"])
    assert found.columns.to_numpy().tolist() == [[3, 0, 0], [2, 2, 2]]
    with pytest.raises(MonooptError, match="all have a blank"):
        audit_model(lambda X: X["c"], X, "b")


def test_probes_keep_the_types_of_the_table_and_skip_blanks():
    size = pd.Categorical(["s", "l", None, "m"], ["s", "m", "l"], ordered=True)
    X = pd.DataFrame(
        {"size": size, "n": pd.array([1, None, 3, 2], "Int64"), "day": pd.date_range("2024", periods=4)}
    )

    def model(probes):
        assert probes.dtypes.equals(X.dtypes)
        return (probes["size"] == "m") + probes["n"].fillna(0) + probes["day"].dt.day

    found = audit_model(model, X, list(X))
    assert found.columns["rows_reversed"].tolist() == [4, 0, 0]
    assert found.examples.loc[0, ["low", "high"]].tolist() == ["m", "l"]
    assert not audit_model(lambda X: -X["x"], pl.DataFrame({"t": ["a", "b"], "x": [1, 2]}), "x").passed


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda X: X["x"], {}, "nothing to test"),
        (lambda X: X["x"], {"increasing": "x", "decreasing": "x"}, "both"),
        (lambda X: X["x"], {"increasing": "z"}, "not the name"),
        (lambda X: X["x"], {"increasing": "t"}, "no order"),
        (lambda X: X["x"], {"increasing": "c"}, "fewer than two values"),
        (lambda X: X["x"].where(X["x"] > 1), {"increasing": "x"}, "no finite score"),
        (lambda X: X["t"], {"increasing": "x"}, "no number"),
        (lambda X: X[["x", "c"]], {"increasing": "x"}, "not the chances"),
        (lambda X: 1.0, {"increasing": "x"}, "for each row"),
        ("model.json", {"increasing": "x"}, "fitted estimator"),
    ],
)
def test_what_cannot_be_tested_is_refused(model, options, message):
    with pytest.raises(MonooptError, match=message):
        audit_model(model, pd.DataFrame({"x": [1, 2], "t": ["a", "b"], "c": 5}), **options)


def test_too_few_probes_are_refused():
    with pytest.raises(LimitError, match="max_probes"):
        audit_model(lambda X: X[:, 0], [[1], [2], [3]], [0], max_probes=2)


def test_the_display_and_the_plot_keep_text_as_text():
    name = "<img src=x> $\\frac$"
    found = audit_model(lambda X: abs(X[name] - 2), pd.DataFrame({name: [1, 2, 3]}), name)
    page = lxml.html.fromstring(found._repr_html_())
    assert name in page.text_content()
    assert not page.findall(".//img")
    ax = found.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.lines[-1].get_ydata().tolist() == [1, 0, 1]
