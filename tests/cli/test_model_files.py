"""Every rule of a model file, on tables small enough to solve by eye, and the gallery."""

import csv
import runpy
import sys
from pathlib import Path

import pytest

from tests.shared_data import ROOT
from tests.tables.samples import as_csv

MODELS = ROOT / "models"
X = "[criteria.x]\n"
FALLING = {"x": [1, 2, 3], "y": [1, 0, 0]}
GRAPH = {"n": ["a", "b", "c"], "y": [1, 0, 0], "w": [3, 1, 1]}

# name: (table, model, new labels, loss)
RULES = {
    "weight": (FALLING | {"w": [2.5, 1, 1]}, 'weight = "w"\nlabel.column = "y"', "1 1 1", 2),
    "pin": (FALLING | {"p": ["Yes", "", "no"]}, 'pin = "p"\nlabel.column = "y"', "1 1 1", 2),
    "lower": (FALLING | {"b": ["", 1, ""]}, 'lower = "b"\nlabel.column = "y"', "1 1 1", 2),
    "upper": ({"x": [1, 2, 0], "b": ["", 0, ""], "y": [1, 1, 0]}, 'upper = "b"', "0 0 0", 2),
    "caps": (FALLING, "caps.down = 0", "1 1 1", 2),
    "segments": ({"r": ["east", "west", "WEST "]} | FALLING, 'segments = ["r"]', "1 0 0", 0),
    "unlabelled": ({"x": [1, 2, 3], "y": [1, "", 1]}, 'unlabelled = "infer"', "1 1 1", 0),
    "label down": (FALLING, 'label.direction = "down"', "1 0 0", 0),
    "criterion down": (FALLING, X + 'direction = "down"', "1 0 0", 0),
    "cut points": ({"x": [1, 2, 3], "y": [5, 5.1, 20]}, "label.cut_points = [5, 10]", "0 1 2", 0),
    "named cuts": (
        {"x": [1, 2], "y": [9, 1]},
        '[label]\ncut_points = [5]\nlevels = ["A", "B"]\ndirection = "down"',
        "B A",
        0,
    ),
    "matrix": (FALLING, "loss.matrix = [[0, 1], [5, 0]]", "1 1 1", 2),
    "ranked": (
        {"x": [1, 2, 3], "y": [0, 2, 0]},
        'label.levels = [0, 1, 2]\nloss.name = "zero-one"\n'
        "[[then]]\nmatrix = [[0, 1, 1], [1, 0, 1], [4, 1, 0]]",
        "0 2 2",
        1,
    ),
    "votes": ({"x": [1, 2], "no": [1, 2], "yes": [4, 1]}, 'label.votes = ["no", "yes"]', "yes yes", 3),
    "raters": (
        {"x": [1, 2], "a": ["hi", "lo"], "b": ["hi", ""]},
        '[label]\nraters = ["a", "b"]\nlevels = ["lo", "hi"]',
        "hi hi",
        1,
    ),
    "costs": ({"x": [1, 2], "lo": [5, 0], "hi": [-1, 3]}, 'label.costs = ["lo", "hi"]', "hi hi", 2),
    "costs down": (
        {"x": [2, 1], "hi": [3, -1], "lo": [0, 5]},
        '[label]\ncosts = ["hi", "lo"]\ndirection = "down"',
        "hi hi",
        2,
    ),
    "graph": (GRAPH, 'id = "n"\nweight = "w"\nlabel.column = "y"\ngraph.edges = [["a", "b"]]', "1 1 0", 1),
    "graph file": (GRAPH, 'id = "n"\nweight = "w"\nlabel.column = "y"\ngraph.file = "edges.csv"', "1 1 1", 2),
    "graph through a skipped row": (
        GRAPH | {"y": [1, "", 0]},
        'id = "n"\nweight = "w"\nmissing = "skip"\nlabel.column = "y"\ngraph.file = "edges.csv"',
        "1 - 1",
        1,
    ),
    "budget": (FALLING, "loss.matrix = [[0, 1], [5, 0]]\nmax_changes.at_most = 1", "0 0 0", 5),
    "budget of a group": (
        {"g": "aBB"} | FALLING,
        X + '[[max_changes]]\nat_most = 0\nwhere = { g = "A" }',
        "1 1 1",
        2,
    ),
    "class count": (FALLING, "[[class_count]]\nlevel = 1\nat_least = 1\nat_most = 2", "0 0 1", 2),
    "linear": (
        {"e": [0.1, 0.2, 0.1]} | FALLING,
        X + '[[linear]]\ncolumn = "e"\nper_level = [0, 3]\nat_least = 0.9\nat_most = 0.9',
        "0 1 1",
        3,
    ),
    "linear in ranks": (FALLING, "[[linear]]\nat_least = 3", "1 1 1", 2),
}


def write_model(table, model):
    Path("t.csv").write_text(as_csv(**table))
    Path("edges.csv").write_text("from,to\na,b\nb,c\n")
    Path("m.toml").write_text(f'format = 1\ndata = "t.csv"\n{model}\n')


@pytest.mark.parametrize("rule", RULES)
def test_rule(monoopt, rule):
    table, model, labels, loss = RULES[rule]
    write_model(table, model)
    outcome = monoopt("relabel m.toml -o out.csv --json")
    assert outcome.json.get("loss") == loss, outcome.err
    with open("out.csv", newline="") as file:
        assert " ".join([row[-1] or "-" for row in csv.reader(file)][1:]) == labels
    assert monoopt("relabel m.toml").status == 0


def test_clashing_pins_name_both_rows(monoopt):
    write_model({"p": ["yes", "yes", "no"]} | FALLING, 'pin = "p"')
    outcome = monoopt("relabel m.toml")
    assert outcome.status == 1
    assert all(name in outcome.err.lower() for name in ("line 2", "line 3"))


def test_the_summary_names_weights_and_groups(monoopt):
    rules = (
        '[[max_changes]]\nat_most = 2\nwhere.g = "b"\n[[linear]]\ncolumn = "w"\nat_most = 9\nwhere.g = "a"'
    )
    write_model({"g": "abb", "w": [1, 2, 3]} | FALLING, f'weight = "w"\n{X}{rules}')
    summary = " ".join(monoopt("relabel m.toml").out.split())
    for part in ("Weights w", "where g is b", "the sum of w times the rank where g is a is at most 9"):
        assert part in summary


def test_options_override_the_file(monoopt):
    write_model({"z": [3, 2, 1]} | FALLING, X + 'direction = "down"\n[loss]\nmatrix = [[0, 7], [7, 0]]')
    losses = [
        monoopt("relabel m.toml --json", options).json["loss"]
        for options in ("", "--decreasing=", "--decreasing= --loss l1", "--criteria z", "--levels 1,0")
    ]
    assert losses == [0, 7, 1, 0, 7]


@pytest.mark.parametrize(
    ("model", "parts"),
    [
        ('wieght = "x"', ["unknown key 'wieght'", "Did you mean 'weight'?"]),
        (X + 'direktion = "up"', ["'criteria.x.direktion'", "Did you mean 'direction'?"]),
        (X + 'missing = "skip"', ["above the first [section]"]),
        (X + 'direction = "left"', ["criteria.x.direction", "'up' or 'down'"]),
        ("[criteria.z]", ["no column 'z'"]),
        ("label.levels = [0, 0, 1]", ["listed twice"]),
        ("label.cut_points = [2, 1]", ["must rise"]),
        ("loss.matrix = [[0, 1.5], [1, 0]]", ["loss.matrix (entry 1) (entry 2)", "integer"]),
        ("loss.matrix = [[0, -1], [1, 0]]", ["-1"]),
        ("[[class_count]]\nlevel = 7\nat_most = 1", ["'7' is not on the scale"]),
        ("[[class_count]]\nlevel = 1", ["at_least, at_most or both"]),
        ("[[max_changes]]\nat_most = 1\nwhere = { x = 9 }", ["no row has that value"]),
        ('id = "x"\ngraph.edges = [[1, 4]]', ["'4' is not an id"]),
        ("graph.edges = [[1, 2]]", ["id = "]),
        ("label = [", ["not valid TOML"]),
    ],
)
def test_a_bad_model_names_the_key(monoopt, model, parts):
    write_model(FALLING, model)
    outcome = monoopt("relabel m.toml")
    assert outcome.status == 2
    assert all(part in outcome.err for part in parts), outcome.err


def test_a_newer_format_is_refused(monoopt):
    Path("m.toml").write_text('format = 2\ndata = "t.csv"\n')
    assert "upgrade" in monoopt("check m.toml").err


@pytest.mark.parametrize(
    ("name", "loss"), [("loans", 146), ("pins", 5220), ("budget", 109), ("triage", 2), ("pay-grades", 1)]
)
def test_the_gallery(monoopt, name, loss):
    model = MODELS / f"{name}.toml"
    assert model.read_text().startswith("# Teaches")
    result = monoopt("relabel --json", model).json
    assert (result["loss"], result["status"]) == (loss, "optimal")
    assert ["from 4 to 6" in each for each in result["warnings"]] == [True] * (name == "pay-grades")
    assert monoopt("crosscheck", model).status == 0


def test_the_script_that_extends_the_pulp_model():
    script = runpy.run_path(str(MODELS / "extend_with_pulp.py"))
    loans, result = script["loans"], script["result"]
    assert result.loss > script["problem"].solve().loss
    changes = loans["region"][result.changed].value_counts()
    assert abs(changes["north"] - changes["south"]) <= 1
    assert loans["exposure"][result.labels == "A"].sum() <= 0.15 * loans["exposure"].sum()


def test_the_four_views_give_one_number():
    script = runpy.run_path(str(MODELS / "four_views.py"))
    views = len(script["matching"]), script["lp_minimum"], script["dual_bound"], script["outside"]
    assert {script["problem"].solve().loss, *views} == {2}


def test_the_packaged_example_is_the_gallerys_and_comes_from_its_script(monoopt, monkeypatch):
    assert monoopt("example new/folder").status == 0
    for name in ("loans.toml", "loans.csv"):
        assert Path("new/folder", name).read_text() == (MODELS / name).read_text()
    monkeypatch.setattr(sys, "argv", ["make_loans.py", "made.csv"])
    runpy.run_path(str(MODELS / "make_loans.py"), run_name="__main__")
    assert Path("made.csv").read_text() == (MODELS / "loans.csv").read_text()
    Path("new/folder/loans.csv").write_text("mine")
    assert monoopt("example new/folder").status == 2
    assert Path("new/folder/loans.csv").read_text() == "mine"
