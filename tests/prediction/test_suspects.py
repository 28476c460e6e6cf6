import networkx as nx
import numpy as np
import pandas as pd
import pytest

import monoopt
from monoopt.prediction.cleaning.pooling import fit_pool
from tests.prediction.tables import LEVELS, below, draw_problem, ranks_of


def planted(seed, count=300, criteria=10, share=0.15, extra=0):
    rng = np.random.default_rng(seed)
    X = rng.random((count, criteria))
    score = X @ np.linspace(0.2, 1, criteria) + extra
    truth = np.digitize(score, np.quantile(score, [1 / 3, 2 / 3]))
    return X, np.where(rng.random(count) < share, (truth + rng.integers(1, 3, count)) % 3, truth), truth


def test_it_finds_wrong_labels_that_no_conflict_reveals_and_knows_how_many():
    X, y, truth = planted(0)
    found, wrong = monoopt.Problem(X, y).suspects(), (y != truth).sum()
    assert list(found) == ["id", "label", "probability_wrong", "suggested"]
    assert (monoopt.relabel(X, y).labels != truth).sum() > 0.8 * wrong
    assert (found.suggested != truth).sum() < 0.4 * wrong
    assert 0.75 < found.probability_wrong.sum() / wrong < 1.33


def test_it_suspects_almost_no_clean_label():
    X, y, _ = planted(1, criteria=4, share=0)
    found = monoopt.Problem(X, y).suspects()
    assert found.probability_wrong.mean() < 0.02
    assert (found.suggested != y).mean() < 0.01


def test_labels_that_ignore_the_criteria_get_a_warning():
    rng = np.random.default_rng(0)
    with pytest.warns(monoopt.MonooptWarning, match="do not follow the criteria"):
        monoopt.Problem(rng.random((100, 2)), rng.integers(3, size=100)).suspects()


@pytest.mark.filterwarnings("ignore::monoopt.MonooptWarning")
def test_suggestions_are_monotone_meet_the_rules_and_repeat():
    rules = {"pins": np.arange(70) == 10, "max_down": 1, "exceptions": "fewest"}
    X, problem, _ = draw_problem(2, "apart", unlabelled="predict", **rules)
    found = problem.suspects(seed=3)
    assert found.equals(problem.suspects(seed=3))
    assert found.id.tolist() == found.index.tolist() == X.index.tolist()
    assert found.probability_wrong.isna().tolist() == [True] * 3 + [False] * 67
    assert found.probability_wrong[3:].between(0, 1).all()
    ranks, old = ranks_of(found.suggested), problem.observed
    assert (ranks[[10, 66, 67, 68, 69]] == old[[10, 66, 67, 68, 69]]).all()
    assert (ranks >= old - 1).all()
    assert not problem.solve().exceptions[:66].any()
    worse, better = np.nonzero(below(X[:66], X[:66], "apart"))
    assert (ranks[worse] <= ranks[better]).all()
    assert set(found.suggested) <= set(LEVELS)


def test_a_budget_limits_the_suggestions():
    X, y, _ = planted(2, count=150, criteria=5)
    found = monoopt.Problem(X, y, constraints=monoopt.MaxChanges(10)).suspects()
    assert (found.suggested != y).sum() == 10


def test_features_explain_labels_that_would_look_wrong():
    rng = np.random.default_rng(5)
    features = pd.DataFrame({"trade": rng.choice(["a", "b", None], 300), "noise": rng.normal(size=300)})
    features.loc[:9, "noise"] = np.nan
    X, y, truth = planted(3, criteria=2, share=0.1, extra=(features.trade == "a").to_numpy() * 0.8)
    pinned = np.flatnonzero(y != truth)[0]
    found = monoopt.Problem(X, y, pins=np.arange(300) == pinned).suspects(features)
    assert found.attrs == {"monotone": False}
    assert found.suggested[pinned] == y[pinned]
    assert (
        (found.suggested != truth).sum()
        < 0.5 * (y != truth).sum()
        < (monoopt.relabel(X, y).labels != truth).sum()
    )


def test_the_probabilities_of_a_better_model_are_used():
    X, y, truth = planted(4, count=100)
    own = pd.DataFrame(np.eye(3)[truth] * 0.7 + 0.1).iloc[:, ::-1]
    alone, helped = (monoopt.Problem(X, y).suspects(probabilities=each) for each in (None, own))
    assert (helped.suggested != truth).sum() < (alone.suggested != truth).sum()


def test_the_pool_recovers_a_known_rate_and_ignores_a_useless_opinion():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=4000)
    labels = np.where(rng.random(4000) < 0.2, (truth + rng.integers(1, 4, 4000)) % 4, truth)
    sureness = rng.exponential(4, (4000, 1))
    knowing = sureness * np.eye(4)[truth] + np.sqrt(sureness) * rng.normal(size=(4000, 4))
    pool = fit_pool(np.array([knowing, rng.normal(size=(4000, 4))]), labels, np.ones(4000), 0)
    assert pool.weights == pytest.approx([1, 0], abs=0.15)
    assert pool.decay < 0.5
    assert pool.rate == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("problem", "arguments", "message"),
    [
        ({"X": nx.DiGraph([(0, 1)]), "y": {0: 0, 1: 1}}, {}, "graph"),
        ({"y": None, "votes": [[1, 0], [0, 1]]}, {}, "votes"),
        ({"weights": [1, 0]}, {}, "two labelled rows"),
        ({"constraints": monoopt.MaxChanges(1)}, {"features": [1, 2]}, "with features"),
        ({}, {"features": ["age"]}, "not their names"),
        ({}, {"probabilities": [[1], [1]]}, "one for each level"),
        ({}, {"probabilities": [[1, 0], [np.nan, 1]]}, r"row 2 \(index 1\)"),
        ({}, {"seed": -1}, "seed"),
    ],
)
def test_refusals(problem, arguments, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        monoopt.Problem(**{"X": [1, 2], "y": [0, 1]} | problem).suspects(**arguments)


@pytest.mark.filterwarnings("error")
def test_probabilities_that_explain_the_labels_bring_no_warning():
    rng, levels = np.random.default_rng(0), np.array(["low", "mid", "high"])
    truth = rng.integers(3, size=200)
    own = pd.DataFrame(np.eye(3)[truth] * 0.94 + 0.02, columns=["Low", "Mid", "High"])
    problem = monoopt.Problem(rng.random((200, 2)), levels[(truth + (np.arange(200) < 8)) % 3], levels=levels)
    found = problem.suspects(probabilities=own[["High", "Low", "Mid"]])
    assert np.flatnonzero(found.probability_wrong > 0.5).tolist() == list(range(8))
