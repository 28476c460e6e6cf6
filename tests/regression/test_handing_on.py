"""Saved fits, the report, the plot and the display."""

import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from monoopt import MonooptError, load, regress
from tests.regression import brute


@pytest.mark.parametrize("rules", [{}, {"grades": 1}, {"grades": 4, "lower": 0.6}, {"quantile": 0.3}])
def test_a_saved_fit_predicts_as_the_fit_does(rules, tmp_path):
    rng = np.random.default_rng(1)
    X, new = (np.column_stack([rng.integers(0, 12, (n, 2)), rng.integers(0, 3, n)]) for n in (300, 200))
    y, weights = rng.normal((X[:, 0] - X[:, 1] + 12) / 12, 0.3), rng.integers(0, 4, 300)
    fit = regress(X, y, weights, decreasing=1, segments=2, **rules)
    assert fit.save(tmp_path / "fit.json") < len(np.unique(X, axis=0))
    saved, both = load(tmp_path / "fit.json"), np.vstack([X, new])
    predicted = saved.predict(both)
    assert np.array_equal(predicted, fit.predict(both))
    assert np.array_equal(saved.intervals(both), fit.intervals(both))
    assert np.array_equal(predicted[:300], fit.fitted)
    assert np.isin(predicted, fit.table().value).all()
    assert brute.is_monotone(predicted, brute.below_matrix(both, [1], [2]))


def test_floats_of_another_width_get_the_same_values():
    x = np.array([0.5, 0.6, 0.7, 0.8, 0.9])
    for fitted, new in ((x.astype(np.float32), x), (x, x.astype(np.float32))):
        assert regress(fitted, [1, 2, 3, 4, 5]).predict(new).tolist() == [1, 2, 3, 4, 5]


def test_a_saved_fit_replaces_only_its_own_kind(tmp_path):
    fit, path = regress([1, 2], [1, 2]), tmp_path / "fit.json"
    path.write_text('{"mine": 1}')
    with pytest.raises(MonooptError, match="force"):
        fit.save(path)
    fit.save(path, force=True)
    fit.save(path)
    path.write_text(path.read_text().replace("2.0", "3.0"))
    with pytest.raises(MonooptError, match="damaged"):
        load(path)


CELLS = (
    "mail,age,<i>bonus</i>,zone,claims,years\nann@x.org,1,1,1,3,10\nbo@x.org,2,1,1,1,10\ncy@x.org,3,1,1,2,10\n"
    "di@x.org,3,2,1,0,0\ned@x.org,4,1,1,9,10\nfay@x.org,1,2,2,1,20\ngus@x.org,4,1,2,8,20\n"
)
RATES = "regress t.csv --id mail --label claims --per years --segments zone --decreasing <i>bonus</i>"


def test_the_command_saves_a_private_table_that_predict_completes(monoopt):
    Path("t.csv").write_text(CELLS)
    assert monoopt(RATES, "--lower 0.1 --grades 3 -o out.csv --save fit.json").status == 0
    assert "x.org" not in Path("fit.json").read_text()
    assert len(json.loads(Path("fit.json").read_text())["table"]["weights"]) < 7
    fitted = pd.read_csv("out.csv")
    assert load("fit.json").predict(fitted).tolist() == pytest.approx(fitted.claims_monotone.tolist())
    assert monoopt("predict fit.json t.csv -o new.csv").status == 0
    assert pd.read_csv("new.csv").claims_predicted.equals(fitted.claims_monotone)
    assert monoopt("predict fit.json --all-combinations -o all.csv").status == 0
    table = pd.read_csv("all.csv")
    assert table.shape == (4 * 2 * 2, 4)
    assert set(table.claims_predicted) == set(fitted.claims_monotone)
    assert brute.is_monotone(table.claims_predicted, brute.below_matrix(table.iloc[:, :3], [1], [2]))
    assert monoopt(RATES, "--previous all.csv --max-move 0% -o again.csv").status == 0
    assert pd.read_csv("again.csv").claims_monotone.equals(fitted.claims_monotone)


def test_the_report_shows_the_table_its_moves_its_bounds_and_its_proof(monoopt):
    Path("t.csv").write_text(CELLS)
    monoopt(RATES, "-o last.csv")
    assert monoopt(RATES, "--previous last.csv --max-move 10% --upper 0.85 --report page.html").status == 0
    page = Path("page.html").read_text()
    for part in (
        "Before and after",
        "zone 2",
        "lowered by 5% to 10%",
        "upper bound 0.85: 1 row",
        "least possible",
    ):
        assert part in page
    assert "ed@x.org" in page
    assert "ann@x.org" not in page
    assert "<i>bonus" not in page


@pytest.mark.parametrize("columns", [["$x$"], ["$x$", "kind"], ["$x$", "size"], ["size"], None])
def test_a_fit_is_drawn_and_displayed(columns):
    size = pd.Categorical(["s", "s", "l", "l"], ["s", "l"], ordered=True)
    table = pd.DataFrame({"$x$": [1, 2, 3, 4.5], "size": size, "kind": ["<b>", "c", "<b>", "c"]})
    X = table[columns] if columns else nx.path_graph(4, nx.DiGraph)
    fit = regress(X, [1, 4, 2, 6], segments={"kind"} & set(columns or ()), grades=2)
    ax = Figure().subplots()
    assert fit.plot(ax) is ax
    ax.figure.draw_without_rendering()
    drawn = (
        ax.images[0].get_array().compressed()
        if ax.images
        else np.hstack([each.get_xydata()[:, 1] for each in ax.lines])
    )
    assert set(drawn) == set(fit.fitted)
    assert "at most 2 grades" in fit._repr_html_()


def test_equal_rows_are_drawn_at_their_mean():
    ax = regress([1, 1, 2, 2, 2], [0, 1, 0, 1, 9], [3, 1, 1, 1, 0]).plot(Figure().subplots())
    assert ax.collections[0].get_offsets().tolist() == [[1, 0.25], [2, 0.5]]


def test_a_bound_is_shown_rounded_down():
    solution = replace(regress([1, 2], [30, 0]).solution, bound=216.99999)
    assert "under 216.999," in solution.describe()["Status"]


@pytest.mark.parametrize("rule", ["--grades 0,05", "--grades 0,1,0,2", "--lower 0,1", "--min-weight 0,5%"])
def test_a_decimal_comma_in_a_rule_is_refused(rule, monoopt):
    Path("t.csv").write_text(CELLS)
    result = monoopt(RATES, rule)
    assert result.status == 2
    assert "point" in result.err


def test_a_whole_number_of_grades_may_have_a_point(monoopt):
    Path("t.csv").write_text(CELLS)
    assert monoopt(RATES, "--grades 2.0 --json").json["distinct_values"] == 2
