"""monoopt experiment, as a user runs it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from monoopt.cli import run
from monoopt.experiments.folder import FORMAT
from monoopt.storage.journal import open_journal_file
from tests.shared_data import ROOT

pytestmark = pytest.mark.usefixtures("no_plots")

SETTINGS = """
format = 1
runs = 6
error_rates = [0, 0.3]
checkpoints = [3, 8]
[pools.small]
generator = "Middle"
rows = 25
levels = 3
"""
SPEC = f"""{SETTINGS}
[learners.mal]
[learners.plus]
learner = "smal+"
vary.repair = ["boundary", "midway"]
"""
OWN_CODE = """
import numpy as np

def rising(state):
    return -np.arange(state.n_rows)

class Stubborn:
    def __init__(self, X, levels, seed, error_rate=0):
        self.X, self.levels, self.error_rate = X, levels, error_rate
    def ask(self):
        return 0
    def tell(self, row, label):
        pass
    def predict(self):
        return np.zeros(len(self.X), int)
    def probabilities(self):
        return np.tile([1 - self.error_rate, self.error_rate, 0], (len(self.X), 1))

class Optimist:
    def __init__(self, X, levels, seed):
        self.predict = lambda: np.ones(len(X), int)

class OffTheScale(Stubborn):
    def predict(self):
        return np.full(len(self.X), 7)
"""


@pytest.fixture
def experiment(tmp_path):
    def start(spec, *options, folder="out"):
        (tmp_path / "spec.toml").write_text(spec, encoding="utf-8")
        (tmp_path / "own_code.py").write_text(OWN_CODE)
        where = options if {"--workers", "--scheduler"} & {*options} else [*options, "--workers", "1"]
        return run(["experiment", str(tmp_path / "spec.toml"), "-o", str(tmp_path / folder), *where])

    return start


def tables(folder):
    found = {path.name: path.read_bytes() for path in folder.glob("*.csv")}
    assert {"runs.csv", "summary.csv", "curves.csv"} <= found.keys()
    return found


def journal(folder):
    return [json.loads(line) for line in (folder / "journal.jsonl").read_text().splitlines()[1:]]


def test_the_summary_follows_from_the_runs(experiment, tmp_path, capsys):
    assert experiment("measure_every = 2\nquestions = 9" + SPEC) == 0
    assert "12, each with 3 learners" in capsys.readouterr().out
    runs, summary, curves = (
        pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("runs", "summary", "curves")
    )
    assert len(runs) == 2 * 3 * 6 * 2
    assert curves["questions"].unique().tolist() == [2, 3, 4, 6, 8, 9]
    cells = runs.groupby(["error_rate", "learner", "questions"], sort=False)["Q"]
    np.testing.assert_allclose(
        summary[["Q_mean", "Q_sd", "Q_min", "Q_se"]], cells.agg(["mean", "std", "min", "sem"]), atol=1e-5
    )
    assert json.loads((tmp_path / "out/experiment.json").read_text())["version"] == 1


def test_learners_share_the_answers_and_do_not_affect_each_other(experiment, tmp_path):
    experiment(SPEC)
    for entry in journal(tmp_path / "out"):
        heard = [
            pair
            for one in entry["learners"].values()
            for pair in zip(one["asked"], one["answers"], strict=True)
        ]
        assert len(set(heard)) == len(dict(heard)) < len(heard)
    experiment(SPEC.replace("[learners.mal]", "").replace('"boundary", ', ""), folder="alone")
    together, alone = (pd.read_csv(tmp_path / folder / "runs.csv") for folder in ("out", "alone"))
    assert together.query("learner == 'plus midway'").reset_index(drop=True).equals(alone)


def test_a_flawless_expert_leads_to_the_truth(experiment, tmp_path):
    experiment(SPEC.replace("[0, 0.3]", "0").replace("[3, 8]", "30"), "--runs", "2")
    runs = pd.read_csv(tmp_path / "out/runs.csv")
    assert (runs["Q"].min(), runs["wrong"].max()) == (1, 0)
    assert ((runs["asked"] < 25) == (runs["learner"] == "mal")).all()


def test_learners_are_ranked_by_wrong_labels_and_one_run_has_no_interval(experiment, tmp_path, capsys):
    (tmp_path / "rows.csv").write_text("x,grade\n1,0\n2,0\n3,0\n4,0\n5,1\n")
    spec = """
        format = 1
        error_rates = 0
        checkpoints = 0
        pools.rows.table = "rows.csv"
        learners = { guess.learner = "own_code:Optimist", smal = {} }
        compare = { learner = "guess", against = "smal" }
    """
    assert experiment(spec, "--runs", "1") == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "1 smal 20.0% (0.000) 20.0% rows 0.0 2 guess 80.0% (0.333) 80.0%" in said
    assert "4.000 times the wrong labels of smal (one run, so no interval;" in said


def test_options_choose_the_plots(experiment, tmp_path, monkeypatch):
    monkeypatch.undo()  # this test draws
    choice = ["--plot-format", "svg", "--plot-measure", "Q", "--plot-learner", "mal"]
    assert experiment(SPEC + "[plots]\nformats = 'pdf'", "--runs", "1", *choice) == 0
    (plot,) = (tmp_path / "out").glob("*.[ps][dnv][fg]")
    assert (plot.name, "plus midway" in plot.read_text()) == ("Q.svg", False)


def test_two_workers_killed_and_resumed_give_the_same_results_as_one(experiment, tmp_path, capsys):
    spec = (
        SPEC.replace("runs = 6", "runs = 25") + '[learners.own]\nlearner = "smal"\nscore = "own_code:rising"'
    )
    experiment(spec)
    command = [
        sys.executable,
        "-m",
        "monoopt",
        "experiment",
        tmp_path / "spec.toml",
        "-o",
        tmp_path / "killed",
    ]
    path = tmp_path / "killed/journal.jsonl"
    with subprocess.Popen(
        [*command, "--workers", "2", "--runs", "9999"], cwd=ROOT, start_new_session=True
    ) as process:
        try:
            while process.poll() is None and not (path.exists() and path.read_bytes().count(b"\n") > 6):
                time.sleep(0.01)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    confirmed = path.read_bytes().rpartition(b"\n")[0] + b"\n"
    path.write_bytes(confirmed + b'{"pool":"small","err')
    assert experiment(spec, folder="killed") == 0
    assert "were already done" in capsys.readouterr().out
    assert path.read_bytes().startswith(confirmed)
    trials = [(entry["error_rate"], entry["run"]) for entry in journal(path.parent)]
    assert len(trials) == len(set(trials))
    assert tables(path.parent) == tables(tmp_path / "out")


def test_a_spec_and_a_journal_of_version_1_resume(tmp_path, capsys):
    folder = shutil.copytree(ROOT / "tests/experiments/version-1", tmp_path / "frozen")
    command = ["experiment", str(folder / "spec.toml"), "-o", str(folder), "--workers", "1"]
    assert run(command) == 0
    assert "4 were already done" in capsys.readouterr().out
    summary = pd.read_csv(folder / "summary.csv")
    assert summary["wrong_mean"][:6].tolist() == [0.6, 0.55, 0.55, 0.5, 0.65, 0.35]
    assert run([*command, "--runs", "3"]) == 0
    assert len(journal(folder)) == 6


def test_runs_and_learners_can_be_added_later(experiment, tmp_path):
    experiment(SPEC, folder="whole")
    experiment(SPEC.replace("[learners.mal]", ""), "--runs", "2")
    experiment(SPEC)
    assert sum(len(entry["learners"]) for entry in journal(tmp_path / "out")) == 12 * 3
    assert tables(tmp_path / "out") == tables(tmp_path / "whole")


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ("seed = 1" + SPEC, "another seed"),
        (SPEC.replace("rows = 25", "rows = 26"), "another pool named 'small'"),
        (SPEC + 'score = "wrel"', "another learner named 'plus boundary'"),
    ],
)
def test_unlike_results_are_not_mixed(experiment, tmp_path, capsys, changed, message):
    experiment(SPEC, "--runs", "1")
    before = tables(tmp_path / "out"), journal(tmp_path / "out")
    assert experiment(changed) == 2
    assert message in capsys.readouterr().err
    assert (tables(tmp_path / "out"), journal(tmp_path / "out")) == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("summary.csv", "mine", "not from this experiment"),
        ("journal.jsonl", "mine", "not the journal of an experiment"),
        ("journal.jsonl", '{"format":"monoopt-experiment","version":2}\n', "format version 2"),
        ("journal.jsonl", '{"format":"monoopt-experiment","version":1}\n{"po\n{}\n', "Line 2 of"),
    ],
)
def test_foreign_files_are_left_alone(experiment, tmp_path, capsys, name, content, message):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text(content)
    assert experiment(SPEC) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "out" / name).read_text() == content


def test_a_folder_in_use_is_refused(experiment, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    with open_journal_file(tmp_path / "out/journal.jsonl", FORMAT):
        assert experiment(SPEC) == 2
    assert "in use by another monoopt" in capsys.readouterr().err


def test_a_table_as_the_pool(experiment, tmp_path, capsys):
    grades = ["good"] * 3 + ["bad", "good"] + ["bad"] * 5  # the lowest optimum has three good rows
    table = "".join(f"{debt},x,{grade}\n" for debt, grade in enumerate(grades))
    (tmp_path / "loans.csv").write_text("debt,note,grade\n" + table)
    spec = """
        format = 1
        runs = 2
        error_rates = 0
        checkpoints = [0, 10]
        learners = { smal = {}, margin = { random_questions = 2 } }
        [pools.loans]
        table = "loans.csv"
        criteria = "debt"
        decreasing = "debt"
        levels = ["bad", "good"]
    """
    assert experiment(spec) == 0
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert summary["wrong_mean"].tolist() == [0.3, 0, 0.3, 0]
    assert summary["brier"].isna().tolist() == [True, True, False, False]
    (tmp_path / "loans.csv").write_text("debt,note,grade\n" + table.replace("9,", "12,"))
    assert experiment(spec) == 2
    assert "another pool named 'loans'" in capsys.readouterr().err


def test_own_learners_predicting_with_another_and_comparing(experiment, tmp_path, capsys, monkeypatch):
    monkeypatch.undo()  # this test draws
    spec = f"""{SETTINGS}
        [learners.smal]
        [learners."stubborn $^$"]
        learner = "own_code:Stubborn"
        [learners.mixed]
        learner = "smal"
        predict_with = {{ learner = "own_code:Stubborn", error_rate = "oracle" }}
        [[compare]]
        learner = "mixed"
        against = "smal"
        at_most = 0.9
    """
    assert experiment(spec) == 1
    assert "Target (at most 0.9): missed" in capsys.readouterr().out
    entries = [entry["learners"] for entry in journal(tmp_path / "out")]
    assert all(entry["mixed"]["asked"] == entry["smal"]["asked"] for entry in entries)
    assert (
        max(len(set(entry["stubborn $^$"]["answers"])) for entry in entries) > 1
    )  # a repeat is answered afresh
    mixed, smal = (
        pd.read_csv(tmp_path / "out/summary.csv").query(f"learner == '{name}'") for name in ("mixed", "smal")
    )
    assert mixed["expected_wrong"].tolist() == pytest.approx(mixed["error_rate"].tolist())
    assert mixed["calibration_error"].tolist() == pytest.approx(
        abs(mixed["wrong_mean"] - mixed["error_rate"]).tolist(), abs=1e-5
    )
    ratios = mixed["wrong_mean"].to_numpy() / smal["wrong_mean"].to_numpy()
    found = pd.read_csv(tmp_path / "out/comparisons.csv").iloc[0]
    assert (found["ratio"], found["worst_ratio"]) == pytest.approx(
        (ratios.prod() ** 0.25, ratios.max()), rel=1e-4
    )
    assert found["ratio_low"] < found["ratio"] < found["ratio_high"]
    drawn = {path.stem for path in (tmp_path / "out").glob("*.png")}
    assert drawn == {"Q", "recall", "precision", "wrong", "calibration"}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (SPEC.replace("format = 1", "format = 2"), "reads `format = 1`"),
        (SPEC.replace("runs", "rns"), "unknown key 'rns'. Did you mean 'runs'?"),
        (SPEC.replace("0.3]", "30]"), "error_rates (entry 2): the value should be less than or equal"),
        (SPEC.replace("Middle", "Medium"), "The pool 'small': There is no generator 'Medium'"),
        (SPEC.replace("rows = 25", "table = 'a.csv'"), "pools.small: give either generator or table"),
        (SPEC + "[pools.mine]\ntable = 'absent.csv'", "The pool 'mine': Cannot read"),
        (SETTINGS, "learners is missing"),
        (SPEC + "[learners.smal+]", 'needs quotes too, as in [learners."smal+"]'),
        (SPEC + "score = wrel", "(at line 15, column 9). Text needs straight quotes"),
        (SPEC + "[learners.smol]", "The learner 'smol' on the pool 'small': There is no learner"),
        (SPEC + "scor = 'wrel'", "no option 'scor'"),
        (SPEC + "seed = 3", "seed comes from the pool and the run"),
        (SPEC + "[learners.'=1+1']", "must begin with a letter or a digit"),
        (SPEC + "[learners.margin]\nC = 3", "unexpected keyword argument 'C'"),
        (
            SPEC + "[learners.own]\nlearner = 'own_code:OffTheScale'",
            "predict() must give each of the 25 rows",
        ),
        (SPEC + "[[compare]]\nlearner = 'plus'\nagainst = 'mal'", "compare names 'plus'; choose from 'mal'"),
        ("questions = 5" + SPEC, "the checkpoint 8 lies past questions = 5"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_spec_names_the_cause_and_leaves_the_folder_usable(experiment, capsys, spec, message):
    assert experiment(spec) == 2
    assert message in capsys.readouterr().err
    assert experiment(SPEC.replace("[0, 0.3]", "0"), "--runs", "1") == 0
