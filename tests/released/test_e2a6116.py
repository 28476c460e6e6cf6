"""What release e2a6116 wrote still opens, and what it offered is still there. Never edit its files."""

import inspect
import json
import pkgutil
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer.main

from monoopt.cli import make_app

RELEASED = Path(__file__).with_name("e2a6116")
INTERFACE = json.loads((RELEASED / "interface.json").read_text())


@pytest.fixture(autouse=True)
def copies(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(("model", "loss"), [("loans", 19), ("pins", 860), ("pay-grades", 3)])
def test_a_model_file_gives_the_same_table_and_its_certificate_verifies(monoopt, model, loss):
    assert monoopt(f"relabel {model}.toml -o again.csv --json").json["loss"] == loss
    assert Path("again.csv").read_bytes() == Path(f"{model}.out.csv").read_bytes()
    verified = monoopt(f"verify {model}.toml {model}.certificate.json -o {model}.out.csv --json")
    assert (verified.status, verified.json["loss"]) == (0, loss)


def test_a_labelling_journal_keeps_every_answer(monoopt):
    options = "--id loan --levels D,C,B,A --decreasing debt,arrears"
    assert monoopt(f"label cases.csv {options} --export -o out.csv").status == 0
    answers = pd.read_csv("out.csv", index_col="loan")["label_answer"].dropna().to_dict()
    assert answers == json.loads(Path("answers.json").read_text())


def test_a_column_named_label_that_a_journal_left_unused_stays_so(monoopt):
    pd.read_csv("cases.csv").assign(label="A").to_csv("cases.csv", index=False)
    options = "--id loan --levels D,C,B,A --criteria income,debt,arrears --decreasing debt,arrears"
    outcome = monoopt(f"label cases.csv {options} --export -o out.csv")
    assert ("0 in the table" in outcome.out, "do not count as answers" in outcome.err) == (True, True)


def test_runs_are_not_added_to_an_experiment_folder_in_silence(monoopt):
    assert "runs by monoopt 0.1.0" in monoopt("experiment experiment.toml -o experiment --runs 3").err


def test_an_experiment_folder_resumes_without_running_anything_again(monoopt):
    assert "4 were already done" in monoopt("experiment experiment.toml -o experiment").out
    assert (
        Path("experiment/journal.jsonl").read_bytes() == (RELEASED / "experiment/journal.jsonl").read_bytes()
    )
    for name in ("runs", "summary", "curves", "comparisons", "calibration"):
        before, after = (pd.read_csv(folder / f"experiment/{name}.csv") for folder in (RELEASED, Path()))
        pd.testing.assert_frame_equal(after[before.columns], before)


def test_every_name_keeps_its_arguments_in_their_places():
    for name, arguments in INTERFACE["names"].items():
        found = pkgutil.resolve_name(name)
        if arguments:
            now = [each for each in inspect.signature(found).parameters if each != "self"]
            positional = [each for each in arguments if not each.startswith("*")]
            assert now[: len(positional)] == positional, name
            assert {each.lstrip("*") for each in arguments} <= set(now), name


def test_every_command_keeps_its_options():
    commands = typer.main.get_command(make_app()).commands
    for name, options in INTERFACE["commands"].items():
        now = {option for each in commands[name].params for option in (*each.opts, *each.secondary_opts)}
        assert set(options) <= now, name
