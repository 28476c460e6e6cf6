import datetime
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import monoopt
from monoopt.prediction.forecasting import boosting
from monoopt.prediction.forecasting.sample import Sample
from tests.prediction.tables import TREATMENTS, below, draw_cases, draw_problem, ranks_of


@pytest.mark.parametrize("missing", TREATMENTS)
@pytest.mark.parametrize("loss", ["l1", "zero-one", "squared"])
def test_it_is_monotone_agrees_with_the_repair_and_names_the_rows_that_bound_a_case(missing, loss):
    X, problem, repaired = draw_problem(len(loss), missing, loss=loss)
    predictor, known, ranks = problem.fit(), X[repaired], problem.solve().ranks[repaired]
    assert ranks_of(predictor.predict(known)).tolist() == ranks.tolist()

    new = draw_cases(np.random.default_rng(9), 300).assign(income=lambda cases: cases.income * 1.5 - 1)
    predicted, (lowest, highest) = ranks_of(predictor.predict(new)), map(ranks_of, predictor.intervals(new))
    under, over = below(known, new, missing).T, below(new, known, missing)
    assert lowest.tolist() == np.where(under, ranks, 0).max(axis=1).tolist()
    assert highest.tolist() == np.where(over, ranks, 3).min(axis=1).tolist()
    assert ((lowest <= predicted) & (predicted <= highest)).all()

    shares = predictor.probabilities(new)
    assert shares.min() >= 0
    assert np.allclose(shares.sum(axis=1), 1)
    worse, better = np.nonzero(below(new, new, missing))
    assert (predicted[worse] <= predicted[better]).all()
    assert (shares.cumsum(axis=1)[worse] >= shares.cumsum(axis=1)[better] - 1e-12).all()

    explained = predictor.explain(new)
    assert explained.index.equals(new.index)
    for end, bounds, related, idle in (("at_least", lowest, under, 0), ("at_most", highest, over, 3)):
        assert ranks_of(explained[end]).tolist() == bounds.tolist()
        named = known.index.get_indexer(explained[f"{end}_id"])
        assert ((named < 0) == (bounds == idle)).all()
        assert (related[np.arange(len(new)), named] & (ranks[named] == bounds))[named >= 0].all()


def test_decisions_hold_and_found_exceptions_bind_nothing():
    decisions = pd.DataFrame({"id": [1], "decision": ["accept"], "new": [2]})
    predictor = monoopt.Problem([1, 2, 3, 4], [0, 0, 1, 2], decisions=decisions).fit()
    assert predictor.predict([1, 2, 3, 4]).tolist() == [0, 2, 2, 2]
    problem = monoopt.Problem([1, 2, 3, 4], [2, 0, 0, 1], pins=[1, 1, 1, 1], exceptions="fewest")
    assert problem.fit().predict([1, 2, 3, 4]).tolist() == [0, 0, 0, 1]


def test_weights_and_votes_move_the_probabilities():
    x, y = np.zeros(40), np.arange(40) % 2
    for problem in (monoopt.Problem(x, y, weights=1 + 8 * y), monoopt.Problem(x, votes=[[1, 9]] * 40)):
        assert problem.fit().probabilities([0])[0, 1] == pytest.approx(0.9, abs=0.03)


def test_a_dear_overrating_lowers_the_labels_between_the_repaired_rows():
    x, y, between = [1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1], np.linspace(3, 7, 50)
    plain, wary = (monoopt.Problem(x, y, loss).fit().predict(between) for loss in ("l1", [[0, 20], [1, 0]]))
    assert (wary <= plain).all()
    assert wary.sum() < plain.sum()


def test_it_beats_a_constant_on_unseen_rows_unless_the_labels_are_noise():
    rng = np.random.default_rng(0)
    X = rng.random((300, 8))
    found = monoopt.Problem(X, np.digitize(X.sum(axis=1), [3.3, 4, 4.7])).cross_validate()
    assert (found.folds, found.rows) == (5, 300)
    assert found.error < found.constant_error / 4
    found = monoopt.Problem(X, rng.integers(3, size=300)).cross_validate()
    assert found.error > 0.9 * found.constant_error


def test_blank_labels_get_a_likely_label_and_not_the_lowest():
    X, y = [[1, 1], [5, 5], [9, 9], [100, 0.9]], ["D", "B", "A", None]
    problem = monoopt.Problem(X, y, levels=list("DCBA"), unlabelled="predict")
    assert problem.solve().labels.tolist() == list("DBAB")


@pytest.mark.parametrize(
    ("x", "y", "levels"),
    [
        ([1], [3], range(5)),
        ([1, 1, 1], [0, 1, 1], None),
        ([1, 2, 3], [7, 7, 7], None),
        ([-np.inf, 0, 1e-300, 1e200, np.inf], [0, 1, 2, 3, 4], None),
        (np.arange(120), np.arange(120) // 2, range(-3, 70)),
    ],
)
def test_odd_tables_are_reproduced(x, y, levels, tmp_path):
    problem = monoopt.Problem(x, y, levels=levels)
    problem.fit().save(tmp_path / "p.json")
    predictor = monoopt.load(tmp_path / "p.json")
    assert predictor.predict(x).tolist() == problem.solve().labels.tolist()
    assert np.allclose(predictor.probabilities(x).sum(axis=1), 1)
    assert predictor.predict([]).tolist() == []


def test_times_are_compared_whatever_their_unit():
    days = np.array(["2020-01-01", "2020-01-03", "2020-01-05"], dtype="datetime64[D]")
    predictor = monoopt.Problem(days, [0, 1, 2]).fit()
    assert predictor.predict(days.astype("datetime64[ns]")).tolist() == [0, 1, 2]
    assert predictor.predict([datetime.date(2020, 1, 3)]).tolist() == [1]
    with pytest.raises(monoopt.MonooptError, match="not a date"):
        predictor.predict([18264])


@pytest.fixture(scope="module")
def fitted():
    X, problem, _ = draw_problem(0, "apart")
    return X, problem.fit()


def test_columns_are_found_by_name_also_in_polars(fitted):
    X, predictor = fitted
    shuffled = X.astype({"cover": str}).assign(note="x").iloc[:, ::-1]
    assert predictor.predict(shuffled).equals(predictor.predict(X))
    assert predictor.predict(pl.from_pandas(shuffled)).tolist() == predictor.predict(X).tolist()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.assign(cover="half"), "'cover' holds 'half' for row 'case 0'"),
        (lambda X: X.assign(region=["north"] * 69 + ["east"]), "'region' holds 'east' for row 'case 69'"),
        (lambda X: X.assign(income=np.nan), "'income' has no value for row 'case 0'"),
        (lambda X: X.assign(income="high"), "which is not a number"),
        (lambda X: X.drop(columns="debt"), "lacks the fitted columns 'debt'"),
        (lambda X: pd.concat([X, X.debt], axis=1), "more than one column 'debt'"),
        (lambda X: X.to_numpy(), "found by name"),
        (lambda X: [[1, 2]], "2 columns, but the fit has 4"),
    ],
)
def test_a_case_that_cannot_be_read_is_refused_by_row(fitted, spoil, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        fitted[1].predict(spoil(fitted[0]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": nx.DiGraph([(0, 1)]), "y": {0: 0, 1: 1}}, "graph"),
        ({"X": [1, 2], "costs": [[0, 1], [1, 0]]}, "costs"),
        ({"X": [1, 2], "y": [0, 1], "exempt": [1, 1]}, "nothing to learn"),
        ({"X": [2**60, 2**60 + 1], "y": [0, 1]}, "15 digits"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(arguments, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        monoopt.Problem(**arguments).fit()


def test_only_fitting_needs_lightgbm(fitted, monkeypatch, tmp_path):
    X, predictor = fitted
    predictor.save(tmp_path / "p.json")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert monoopt.load(tmp_path / "p.json").predict(X).equals(predictor.predict(X))
    with pytest.raises(monoopt.MonooptError, match="pip install lightgbm"):
        monoopt.Problem([1, 2], [0, 1]).fit()


def test_the_stored_trees_give_what_lightgbm_gives(monkeypatch):
    lightgbm, trained, rng = boosting.require_lightgbm(), [], np.random.default_rng(0)
    train = lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *a, **k: trained.append(train(*a, **k)) or trained[-1])
    bins = rng.integers(20, size=(3, 700)).astype(float)
    sample = Sample(bins, ("rising", "free", "rising"), rng.integers(2, size=700), np.ones(700), 2)
    targets = (bins[0] * (bins[1] % 3) + rng.normal(0, 5, 700) > bins[2])[:, None] * 1.0
    (trees,) = boosting.boost(replace(sample, inputs=bins**3 - 50), targets, 0 * targets, 0)
    intercept = np.log(targets.mean() / (1 - targets.mean()))
    assert np.allclose(trees.total(bins**3 - 50), trained[0].predict(bins.T, raw_score=True) + intercept)
    assert trees.total(bins**3 - 50).std() > 1


@pytest.mark.parametrize("combine", [np.minimum, np.maximum])
def test_criteria_that_act_together_are_found_stay_monotone_and_are_saved(combine, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.random((400, 3))
    monoopt.Problem(X, np.digitize(combine(X[:, 0], X[:, 2]), [0.3, 0.5, 0.7])).fit().save(
        tmp_path / "p.json"
    )
    predictor = monoopt.load(tmp_path / "p.json")
    first = predictor.forecast.logit.pairs[0]
    assert (first.inputs, first.lesser) == ([0, 2], combine is np.minimum)
    worse, better = (
        predictor.probabilities(each).cumsum(axis=1) for each in (X, X + rng.random(X.shape) / 20)
    )
    assert (worse >= better - 1e-12).all()
