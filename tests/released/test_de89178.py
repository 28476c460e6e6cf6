"""What release de89178 wrote still opens. Never edit its files."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

RELEASED = Path(__file__).with_name("de89178")
SECOND_QUARTER = "quarters.toml --data quarter-2.csv --previous quarter-1.out.csv"


@pytest.fixture(autouse=True)
def copies(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("decisions", ["decisions.csv", "decisions.xlsx"])
def test_a_list_keeps_every_decision_and_note(monoopt, decisions):
    monoopt(f"relabel quarters.toml --decisions {decisions} -o again.csv --changes list.csv")
    assert Path("again.csv").read_bytes() == Path("quarter-1.out.csv").read_bytes()
    before, after = (pd.read_csv(name, index_col="id") for name in ("decisions.csv", "list.csv"))
    written = ["new", "decision", "note"]
    pd.testing.assert_frame_equal(after[written].sort_index(), before[written].sort_index())


@pytest.mark.parametrize("decisions", ["decisions.csv", "decisions.xlsx"])
def test_a_list_carries_into_the_next_quarter(monoopt, decisions):
    found = monoopt(f"relabel {SECOND_QUARTER} --decisions {decisions} -o again.csv --json").json
    assert (found["loss"], found["reopened"], found["set_aside"]) == (2, 1, 1)
    before, after = (pd.read_csv(name)["rating_monotone"] for name in ("quarter-2.out.csv", "again.csv"))
    assert after.equals(before)


@pytest.mark.parametrize(("quarter", "model", "loss"), [(1, "quarters.toml", 3), (2, SECOND_QUARTER, 2)])
def test_a_certificate_verifies(monoopt, quarter, model, loss):
    files = f"quarter-{quarter}.certificate.json -o quarter-{quarter}.out.csv"
    verified = monoopt(f"verify {model} {files} --decisions decisions.csv --json")
    assert (verified.status, verified.json["loss"]) == (0, loss)


def test_a_labelling_journal_keeps_every_answer(monoopt):
    options = "--id loan --levels D,C,B,A --decreasing debt,arrears"
    assert monoopt(f"label cases.csv {options} --export -o again.csv").status == 0
    before, after = (pd.read_csv(name)["label_answer"] for name in ("cases.out.csv", "again.csv"))
    assert before.count() == 5
    assert after.equals(before)


def test_a_predictor_rates_alike_and_keeps_its_ids(monoopt):
    assert monoopt("predict predictor.json loans.csv -o again.csv").status == 0
    assert Path("again.csv").read_bytes() == Path("loans.predicted.csv").read_bytes()
