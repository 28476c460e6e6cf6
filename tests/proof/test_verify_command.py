"""`verify` proves the problem that the verifier states, and says how much it proves."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from monoopt.cli import run
from monoopt.solvers.integer import relaxation, tree


@pytest.fixture(autouse=True)
def loans(monoopt):
    monoopt("example")


@pytest.mark.parametrize(
    "options",
    [
        "--segments region",
        "--decreasing debt,arrears,income --as-is all",
        "--loss [[0,1,2,3],[2,0,1,2],[3,2,0,1],[4,3,2,0]] --then squared --then zero-one",
        "--order collateral=none,full,partial --as-is all",
        "--max-changes 70 --max-up 2",
        "--decisions d.csv",
    ],
)
def test_an_option_that_changes_the_model_fails_with_the_command_that_passes(monoopt, options):
    Path("d.csv").write_text("id,decision,new\nL001,exempt,\n")
    assert monoopt("relabel loans.toml --certificate c.json", options).status == 0
    failed = monoopt("verify loans.toml c.json")
    assert failed.status == 1
    assert " ".join(options.split()[:1]) in failed.err
    assert run(shlex.split(failed.err.splitlines()[-1])[1:]) == 0


def test_an_option_that_changes_nothing_is_not_needed(monoopt):
    monoopt("relabel loans.toml --certificate c.json --as-is all --encoding utf-8")
    assert monoopt("verify loans.toml c.json").status == 0


def test_the_verdict_on_a_bare_table_states_what_the_certificate_supplied(monoopt):
    monoopt("relabel loans.toml --segments region --certificate c.json")
    verdict = monoopt("verify loans.csv c.json").out.splitlines()[-1]
    assert verdict.startswith("Verified: the labels are optimal, with loss 122.")
    assert "the settings of a model file; --segments region" in verdict


@pytest.mark.parametrize("source", ["loans.toml", "loans.csv"])
def test_swapped_ids_fail(monoopt, source):
    monoopt("relabel loans.toml --certificate c.json")
    text = Path("loans.csv").read_text()
    Path("loans.csv").write_text(text.replace("L001", "?").replace("L002", "L001").replace("?", "L002"))
    failed = monoopt("verify", source, "c.json")
    assert (failed.status, "other ids" in failed.err) == (1, True)


def test_a_proof_of_a_lower_bound_exits_with_3(monoopt, monkeypatch):
    monkeypatch.setattr(tree, "MAX_LEAVES", 1)
    monkeypatch.setattr(relaxation, "_MOST_ROUNDS", 0)
    done = monoopt("relabel loans.toml --keep-sizes --certificate c.json -o out.csv")
    table = pd.read_csv("out.csv")
    assert table["rating"].value_counts().to_dict() == table["rating_monotone"].value_counts().to_dict()
    verified = monoopt("verify loans.toml c.json --keep-sizes --json")
    assert (verified.status, verified.json["optimal"]) == (3, False)
    assert verified.json["bound"] < verified.json["loss"]
    assert f"no loss is below {verified.json['bound']}" in done.out


def test_what_an_edited_certificate_leaves_out_or_brings_along_is_said(monoopt):
    Path("t.csv").write_text("id,x,y\na,1,2\nb,2,1\nc,,3\nd,4,4\n")
    options = "--label y --id id --missing skip --exceptions fewest --max-up 1"
    assert monoopt("relabel t.csv --certificate c.json", options).status == 0
    assert "does not cover the ids" not in monoopt("verify t.csv c.json").out
    claims = json.loads(Path("c.json").read_text())
    Path("c.json").write_text(json.dumps(claims | {"ids_sha256": None}))
    assert "does not cover the ids" in monoopt("verify t.csv c.json").out
    Path("c.json").write_text(json.dumps(claims | {"version": 2}))
    assert "the rule for exceptions of version 2" in monoopt("verify t.csv c.json").out.splitlines()[-1]


def test_other_constraints_are_named_in_words(monoopt):
    monoopt("relabel loans.toml --max-changes 70 --certificate c.json")
    failed = monoopt("verify loans.toml c.json --max-changes 71")
    assert "MaxChanges at most 70, not MaxChanges at most 71." in failed.err
