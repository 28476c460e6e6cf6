"""The tables that learners take, the predictor that they give, and the user's own weights."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import monoopt
from monoopt.active import create
from monoopt.errors import MonooptError

LEVELS = ["C", "B", "A"]


@pytest.mark.parametrize("name", ["bayes", "smal"])
def test_a_saved_predictor_gives_the_pool_its_labels_and_reads_new_rows_by_name(name, tmp_path):
    rng = np.random.default_rng(0)
    cover = pd.Categorical(rng.choice(["thin", "fair"], 60), ["thin", "fair"], ordered=True)
    X = pd.DataFrame({"debt": rng.random(60), "cover": cover, "sector": rng.choice(["farm", "shop"], 60)})
    X.loc[3, "debt"] = np.nan
    learner = create(name, X, LEVELS, decreasing="debt", segments="sector", missing="as-lowest-label")
    with pytest.raises(MonooptError, match="no answers"):
        learner.predictor()
    for row in range(10, 40):
        learner.tell(row, LEVELS[int(X.debt[row] < 0.5) + int(X.cover[row] == "fair")])
    learner.predictor().save(tmp_path / "predictor.json")
    predictor = monoopt.load(tmp_path / "predictor.json")
    assert predictor.predict(X).tolist() == learner.predict().tolist()
    new = pd.DataFrame({"sector": "shop", "cover": ["thin", "fair"], "debt": [2.0, -1.0]})
    assert predictor.predict(new).tolist() == ["C", "A"]


def test_a_graph_has_no_predictor():
    with pytest.raises(MonooptError, match="graph"):
        create("smal", nx.DiGraph([(0, 1)]), LEVELS, known={0: "B"}).predictor()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_blank_criteria_and_directions_are_read_from_any_frame(frame):
    X = frame({"debt": [1.0, None, 2.0, 3.0]})
    learner = create("mal", X, LEVELS, decreasing="debt", missing="as-highest-label", known={2: "B"})
    assert [each.tolist() for each in learner.intervals()] == [list("BBBC"), list("AABB")]


def test_known_goes_by_position_and_is_refused_where_an_index_could_be_meant():
    X = pd.DataFrame({"x": [1, 2, 3]}, index=[2, 0, 1])
    with pytest.raises(MonooptError, match="row at position 2, whose index is 1"):
        create("smal", X, LEVELS, known={2: "B"})
    assert create("smal", X, LEVELS, known=pd.Series({2: "B"}).reindex(X.index)).answers[0].row == 0
    for index in list("abc"), [1, 0, 2], [7, 8, 9]:
        assert create("smal", X.set_axis(index), LEVELS, known={2: "B"}).answers[0].row == 2
    assert len(create("smal", X, LEVELS, known=dict.fromkeys(range(3), "B")).answers) == 3


def test_the_repr_says_what_the_learner_holds():
    assert repr(create("smal", [1, 2], LEVELS, known={0: "B"})) == f"Smal(rows=2, levels={LEVELS}, answers=1)"


def only_optima(excess):
    return excess == 0


def test_wrel_that_weighs_only_optima_asks_as_optrel():
    asked = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, known = rng.random((30, 2)), dict(enumerate(rng.integers(3, size=4)))
        choices = (
            {"score": "optrel"},
            {"score": "wrel", "weight": f"{__name__}:only_optima"},
            {"score": "wrel"},
        )
        asked.append([create("smal", X, range(3), known=known, **options).ask() for options in choices])
    optrel, own, usual = zip(*asked, strict=True)
    assert own == optrel != usual


@pytest.mark.parametrize("weight", [lambda excess: 1 / excess, lambda excess: -1, lambda excess: None])
def test_a_weight_that_is_no_number_from_0_is_refused(weight):
    with pytest.raises(MonooptError, match="weight for an excess of 0"):
        create("smal", [1, 2], LEVELS, score="wrel", weight=weight).ask()
    with pytest.raises(MonooptError, match="`weight` belongs"):
        create("smal", [1, 2], LEVELS, weight=weight)


def test_known_labels_and_new_rows_are_judged_as_in_a_problem():
    X, falling = pd.DataFrame({"debt": [600 + row * 1.5 for row in range(60)]}), ["A"] * 30 + ["C"] * 30
    with pytest.raises(MonooptError, match="falls with 'debt'"):
        create("smal", X, LEVELS, known=falling)
    assert len(set(create("smal", X, LEVELS, known=falling, as_is="debt").predict())) == 1
    predictor = create("smal", X, LEVELS, known=falling, decreasing="debt").predictor()
    with pytest.raises(MonooptError, match="-999"):
        predictor.predict(pd.DataFrame({"debt": [-999]}))
