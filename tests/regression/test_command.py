import re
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


CELLS = "age,zone,claims,years\n1,a,3,10\n2,a,1,10\n3,a,0,0\n4,a,9,10\n1,b,0,20\n2,b,,\n3,b,8,20\n"
RATES = "regress t.csv --label claims --per years --segments zone"


def rates(monoopt, options="", table=CELLS):
    Path("t.csv").write_text(table)
    return monoopt(RATES, options)


def column(name="claims_monotone", path="out.csv"):
    return pd.read_csv(path)[name].tolist()


def test_counts_become_rates_and_empty_cells_are_filled(monoopt):
    assert "2 rows, given an estimate" in rates(monoopt, "-o out.csv").out
    assert column() == pytest.approx([0.2, 0.2, 0.2, 0.9, 0, 0, 0.4])


def test_all_rules_in_one_command(monoopt):
    found = rates(
        monoopt,
        "--lower 5% --upper 0.8 --keep-total --loss poisson --grades 3 --min-weight 20% -o out.csv --json",
    ).json
    table = pd.read_csv("out.csv").fillna(0)
    assert table.claims_monotone @ table.years == pytest.approx(21)
    assert table.claims_monotone.between(0.05, 0.8).all()
    assert table.claims_grade.tolist() == table.claims_monotone.rank(method="dense").tolist()
    assert table.groupby("claims_grade").years.sum().tolist() == [each["weight"] for each in found["grades"]]
    assert min(each["weight"] for each in found["grades"]) >= 14
    assert found["bound"] <= found["loss"]


def test_the_flags_are_keys_of_a_model_file(monoopt):
    top = 'per = "n"\nlower = 0.15\nupper = "cap"\ngrades = [0.1, 0.2, "30%", 0.4]\n[loss]\nname = "poisson"'
    assert run_model(monoopt, "x,y,n,cap\n1,1,10,\n2,4,10,0.35\n3,9,10,\n", top=top).status == 0
    assert fitted() == [0.2, 0.3, 0.4]


def test_a_repair_refuses_the_rules_of_a_rate_table(monoopt):
    run_model(monoopt, "x,y\n1,1\n2,2\n", top="keep_total = true")
    assert "Only `monoopt regress` honours keep_total" in monoopt("relabel t.toml").err


def test_a_falling_rate_obeys_its_rules(monoopt):
    options = "--lower 1.5 --pin p --loss poisson --keep-total"
    assert (
        run_model(
            monoopt, "x,y,p\n1,4,no\n2,8,no\n3,3,yes\n4,0.5,no\n", options, label='direction = "down"'
        ).status
        == 0
    )
    assert fitted() == pytest.approx([5.5, 5.5, 3, 1.5])


@pytest.mark.parametrize("by", ["criteria", "id"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_values_stay_near_the_previous_ones(monoopt, by, suffix):
    options = "--label y --criteria x --segments zone" + (" --id cell" if by == "id" else "")
    Path("old.csv").write_text("cell,x,zone,y\nA,1,n,1\nB,2,n,2\nC,1,s,5\nD,9,s,6\n")
    monoopt("regress old.csv", options, f"-o last.{suffix}")
    Path("t.csv").write_text("cell,x,zone,y\nC,1.0,S,1\nB,2,n,9\nE,3,n,9\nA,1,n,1.05\n")
    outcome = monoopt("regress t.csv", options, f"--previous last.{suffix} --max-move 10% -o out.csv")
    assert "It lacks 1" in outcome.out
    assert fitted() == pytest.approx([4.5, 2.2, 9, 1.05])


def test_an_exempt_row_has_no_bounds_and_no_grade(monoopt):
    run_model(monoopt, "x,y,e\n1,1,no\n2,99,yes\n3,2,no\n4,9,no\n", "--exempt e --upper 8 --grades 2")
    assert fitted() == [1.5, 99, 1.5, 8]
    assert column("y_grade") == pytest.approx([1, float("nan"), 1, 2], nan_ok=True)


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("5,a,-1,10", "", "Line 9.*'-1' is negative"),
        ("5,a,1,-10", "", "Line 9.*negative exposure"),
        ("5,a,2,0", "", "Line 9.*'2' has no exposure"),
        ("5,a,2,", "", "Line 9.*missing"),
        ("5,a,,3", "", "Line 9.*missing"),
        ("", "--lower floor", "no column 'floor'"),
        ("", "--lower 0.5 --upper 0.4", r"line 2 must be at least 0.5 \(the lower bound 0.5\)"),
        ("", "--lower 0.5 --keep-total", "total of 21 .* from 35 to inf"),
        ("", "--max-move 10%", "--previous"),
        ("", "--previous t.csv --max-move 10", "percent sign"),
        ("", "--previous t.csv", "no column 'claims_monotone'"),
        ("", "--previous gone.csv", "gone.csv"),
        ("", "--grades 0", "at least 1"),
        ("", "--grades few", "give a number"),
        ("", "--min-weight 200%", "at most 100%"),
        ("", "--loss l1", "--quantile 0.5"),
        ("", "--quantile 0.5 --grades 3", "cannot go with grades"),
    ],
)
def test_bad_rates_and_rules_are_refused(monoopt, line, options, message):
    outcome = rates(monoopt, f"{options} -o out.csv", CELLS + line)
    assert outcome.status == (1 if outcome.err.startswith("Infeasible") else 2)
    assert re.search(message, outcome.err), outcome.err
    assert not Path("out.csv").exists()


def test_an_outcome_in_words_is_fitted_as_a_share(monoopt):
    outcome = run_model(monoopt, "x,y\n1,good\n2,Bad\n3,good\n4,bad\n", "--levels good,bad --lower 1%")
    assert "the share of 'bad'" in outcome.out
    assert fitted() == [0.01, 0.5, 0.5, 1]
