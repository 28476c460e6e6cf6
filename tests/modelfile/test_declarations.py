"""Missing codes, aliases, bands and blanks, from the file to the certificate."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import monoopt as package
from monoopt.modelfile.dataset import load
from monoopt.modelfile.earlier_runs.certificate_source import record
from monoopt.modelfile.new_cases import read_new_cases, record_columns
from monoopt.modelfile.opening import ModelProblem
from monoopt.options import Source
from monoopt.storage.guard import OWNED
from monoopt.tables.writing import write_table
from tests.cli.test_model_files import write_model
from tests.tables.samples import as_csv

SCORES = {"x": [610, 640, -999, 700, 720, "-999.0"], "y": [1, 1, 3, 2, 3, 3]}
BLANK = {"x": [1, "", 3, ""], "y": [2, 3, 2, 1]}
X = "[criteria.x]\n"

# name: (table, model, new labels, a part of the summary)
CASES = {
    "a code": (SCORES, 'missing = "skip"\nmissing_codes = [-999]', "1 1 - 2 3 -", "blank in 2 cells of x"),
    "a column's code": (SCORES, X + 'missing_codes = ["-999"]\nmissing = "apart"', "1 1 3 2 3 3", "2 cells"),
    "a label's code": (
        {"x": [1, 2, 3], "y": [2, "nr", 1]},
        'unlabelled = "skip"\nlabel.missing_codes = "NR"',
        "1 - 1",
        "1 cell of y",
    ),
    "aliases": (
        {"x": ["lo", "Mid", "hi"], "y": ["A *-", "B", "A"]},
        '[label]\nlevels = ["B", "A"]\naliases = { "A *-" = "A" }\n'
        + X
        + 'levels = ["lo", "hi"]\naliases = { mid = "lo" }',
        "B B A",
        "'A *-' as A (1 cell of y)",
    ),
    "bands": ({"x": [1.2, 1.5, 1.6], "y": [1, 2, 2]}, X + "bands = [1.5]", "1 1 2", "up to 1.5 < over 1.5"),
    "closed bands": (
        {"x": [1.2, 1.5, 1.6], "y": [1, 2, 2]},
        X + 'bands = [1.5]\nclosed = "left"',
        "1 2 2",
        "3 cells",
    ),
    "closed cuts": (
        {"x": [1, 2], "y": [4, 5]},
        '[label]\ncut_points = [5]\nclosed = "left"',
        "0 1",
        "goes above",
    ),
    "lowest": (BLANK, 'missing = "as-lowest-label"', "2 1 2 1", "below every x (2 cells)"),
    "highest": (BLANK, 'missing = "as-highest-label"', "2 2 2 2", "above every x"),
    "lowest, falling": (
        BLANK,
        X + 'direction = "down"\nmissing = "as-lowest-label"',
        "2 1 2 1",
        "above every x",
    ),
    "blank dates": (
        BLANK | {"x": ["2020-01-01", "", "2021-01-01", ""]},
        'missing = "apart"',
        "2 1 2 1",
        "other blanks",
    ),
    "blank bands": (BLANK, X + 'bands = [2]\nmissing = "as-highest-label"', "2 2 2 2", "2 bands"),
    "exempt": (
        {"e": ["yes", "", ""], "x": [1, 2, 3], "y": [2, 1, 1]},
        'exempt = "e"',
        "2 1 1",
        "1 row declared",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_declaration_is_honoured_stated_and_verified(monoopt, case):
    table, model, labels, part = CASES[case]
    write_model(table, model)
    outcome = monoopt("relabel m.toml -o out.csv --certificate c.json")
    assert part in " ".join(outcome.out.split()), outcome.err
    assert " ".join(pd.read_csv("out.csv", dtype=str)["y_monotone"].fillna("-")) == labels
    assert part in " ".join(monoopt("verify m.toml c.json -o out.csv").out.split())
    assert monoopt("check m.toml --complete").status < 2


@pytest.mark.parametrize(
    ("table", "model", "part"),
    [
        ({"x": [1, 2], "y": [1, ""]}, 'missing = "apart"', "--unlabelled skip"),
        ({"x": [1, 2], "y": "AB"}, 'label = { levels = ["A"], aliases = { B = "C" } }', "stands for 'C'"),
        ({"x": [1, 2], "y": "AB"}, 'label = { levels = ["A", "B"], missing_codes = ["B"] }', "Keep one"),
        (BLANK, X + "bands = [2, 1]", "must rise"),
    ],
)
def test_a_declaration_that_cannot_hold(monoopt, table, model, part):
    write_model(table, model)
    assert part in monoopt("relabel m.toml").err


def test_a_likely_code_is_refused_until_it_is_declared(monoopt):
    write_model(SCORES, "")
    assert "--missing-code=-999" in monoopt("relabel t.csv --json").json["error"]
    found = monoopt("relabel t.csv --missing-code -999 --missing skip --certificate c.json --json").json
    assert (found["loss"], found["warnings"]) == (0, [])
    claims = json.loads(Path("c.json").read_text())
    assert claims["source"]["cells_touched"] == {"missing_codes": {"x": 2, "y": 0}}
    claims["source"]["cells_touched"]["missing_codes"]["x"] = 1
    Path("c.json").write_text(json.dumps(claims))
    assert "other declarations" in monoopt("verify t.csv c.json").err


def test_a_model_runs_on_another_table(monoopt):
    Path("models").mkdir()
    Path("models/m.toml").write_text('format = 1\ndata = "gone.csv"\n')
    Path("t.csv").write_text(as_csv(x=[1, 2], y=[1, 0]))
    assert monoopt("relabel models/m.toml --data t.csv --certificate c.json --json").json["loss"] == 1
    assert monoopt("verify models/m.toml c.json --data t.csv").status == 0
    assert "is an input" in monoopt("relabel models/m.toml --data t.csv -o t.csv").err
    assert "is a table itself" in monoopt("relabel t.csv --data t.csv").err


def test_an_earlier_certificate_keeps_its_scale_and_names_a_corrected_reading(monoopt):
    Path("t.csv").write_text(as_csv(x=[1.5, "", 2.5], y=[3, 2, 1]))
    data = load(Source(Path("t.csv"), {"missing": "skip"}, whole_scale=False))
    claims = ModelProblem(data).certificate() | {"source": record(data) | {"version": 1}}
    Path("c.json").write_text(json.dumps(claims))
    assert monoopt("verify t.csv c.json --json").json["loss"] == 1
    Path("t.csv").write_text(as_csv(x=[1.5, "", 2.75], y=[3, 2, 1]))
    assert "corrected reading" in monoopt("verify t.csv c.json").err


def test_new_cases_are_read_as_the_first_ones_were(monoopt):
    model = (
        'missing_codes = ["NR"]\nmissing = "apart"\n[criteria.x]\nbands = [2]\n[criteria.z]\n[criteria.s]\n'
    )
    write_model(
        {"x": [1, 3], "z": [1, 2], "s": "ab", "y": [0, 1]}, model + 'levels = ["a", "b"]\naliases.c = "b"'
    )
    recorded = json.loads(json.dumps(record_columns(load(Source(Path("m.toml"))))))
    Path("new.csv").write_text("S;z;x\nc;NR;2,5\n")
    new = read_new_cases(Path("new.csv"), recorded)
    assert (new.X["x"][0], new.X["s"][0], new.X["z"].isna()[0]) == ("over 2", "b", True)
    write_table(new.table, Path("out.csv"), {"p": [0.25]}, new.rows, OWNED)
    assert Path("out.csv").read_text().endswith(";0,25\n")
    for cells, part in (("d;1;1", "Line 2, column 's'"), ("a;1.200;1", "--decimal")):
        Path("new.csv").write_text(f"s;z;x\n{cells}\n")
        with pytest.raises(package.MonooptError, match=part):
            read_new_cases(Path("new.csv"), recorded)


def test_python_opens_a_model_and_hands_back_the_table(monoopt):
    write_model({"n": ["01", "02", "03"], "x": [1, "", 3], "y": [2, 1, 0]}, 'id = "n"\nmissing = "skip"')
    problem = package.open_model("m.toml", loss="squared")
    table = problem.output_table()
    assert (table["n"].tolist(), table["y_monotone"].fillna(-1).tolist()) == (["01", "02", "03"], [1, -1, 1])
    problem.write("python.csv")
    monoopt("relabel m.toml --loss squared -o out.csv")
    assert Path("python.csv").read_bytes() == Path("out.csv").read_bytes()
    assert pickle.loads(pickle.dumps(problem)).solve().loss == 2
    with pytest.raises(package.MonooptError, match="is an input"):
        problem.write("t.csv")
    with pytest.raises(package.MonooptError, match="Did you mean 'weight'"):
        package.open_model("m.toml", weights="x")


def test_check_writes_every_missing_combination(monoopt):
    Path("t.csv").write_text(as_csv(a=range(5), b=range(5), y=range(5)))
    assert monoopt("check t.csv --complete -o gaps.csv").status == 1
    gaps = pd.read_csv("gaps.csv")
    assert list(gaps) == ["a", "b", "y"]
    assert {*zip(gaps["a"], gaps["b"], strict=True)} == {(a, b) for a in range(5) for b in range(5) if a != b}


@pytest.mark.parametrize("count", [6, 300])
def test_check_reports_the_largest_violation_of_a_measurement(monoopt, count):
    scores = [0.5 * row for row in range(count)]
    scores[3] = -2.25
    Path("t.csv").write_text(as_csv(x=range(count), y=scores))
    found = monoopt("check t.csv --json").json
    assert found["violating_pairs"] == 3
    assert found["largest"][0] == {
        "row": "line 4",
        "value": 1,
        "partner": "line 5",
        "partner_value": -2.25,
        "gap": 3.25,
    }
    assert "monoopt regress" in monoopt("check t.csv").out
    assert "monoopt regress" in monoopt("relabel t.csv").err
