from pathlib import Path

import pandas as pd
import pytest

from tests.shared_data import ROOT

SCORES = ROOT / "models/scores.csv"
MODEL = 'format = 1\ndata = "t.csv"\n{top}\n[label]\ncolumn = "y"\n{label}\n[criteria.x]\n'


def run_model(monoopt, table, options="", top="", label=""):
    Path("t.csv").write_text(table)
    Path("t.toml").write_text(MODEL.format(top=top, label=label))
    return monoopt("regress t.toml -o out.csv", options)


def fitted():
    return pd.read_csv("out.csv")["y_monotone"].tolist()


def test_writes_the_nearest_monotone_scores(monoopt):
    found = monoopt("regress", SCORES, "--id applicant --decreasing debt -o out.csv --json").json
    assert (found["changed"], found["loss"]) == (4, pytest.approx(2 * 0.06**2 + 2 * 0.015**2))
    assert {each["row"] for each in found["largest_moves"][:2]} == {"A2", "A4"}
    expected = [0.42, 0.55, 0.55, 0.55, 0.815, 0.74, 0.815, 0.5]
    assert pd.read_csv("out.csv")["score_monotone"].tolist() == pytest.approx(expected)


def test_weights_exempt_rows_and_skipped_rows(monoopt):
    table = "x,y,w,odd\n1,9,1,yes\n2,5,3,no\n3,1,1,no\n4,,1,no\n"
    assert run_model(monoopt, table, "--weight w --exempt odd --missing skip").status == 0
    assert fitted() == pytest.approx([9, 4, 4, float("nan")], nan_ok=True)


def test_a_falling_label_keeps_the_quantile_of_its_numbers(monoopt):
    table = "x,y\n1,1\n2,2\n3,3\n4,0\n"
    assert "the 0.9 quantile" in run_model(monoopt, table, "--quantile 0.9", label='direction = "down"').out
    assert fitted() == [3, 3, 3, 0]


@pytest.mark.parametrize(("treatment", "value"), [("infer", 1), ("predict", 4)])
def test_blank_labels_are_filled_on_request(monoopt, treatment, value):
    assert (
        run_model(monoopt, "x,y\n1,1\n2,\n3,5\n4,3\n", f"--unlabelled {treatment} --json").json["changed"]
        == 2
    )
    assert fitted() == [1, value, 4, 4]


@pytest.mark.parametrize(
    ("cell", "settings", "message"),
    [
        ("", {}, "Line 3"),
        ("inf", {}, "Line 3"),
        ("high", {}, "Line 3"),
        ("1", {"options": "--quantile 50"}, "below 1"),
        ("1", {"top": "[caps]\nup = 1"}, "cannot honour caps"),
        ("1", {"top": '[loss]\nname = "zero-one"'}, "cannot honour loss"),
        ("1", {"options": "--levels 2,1"}, "cannot honour levels"),
    ],
)
def test_refusals(monoopt, cell, settings, message):
    outcome = run_model(monoopt, f"x,y\n1,2\n2,{cell}\n3,2\n", **settings)
    assert outcome.status == 2
    assert message in outcome.err
    assert not Path("out.csv").exists()
