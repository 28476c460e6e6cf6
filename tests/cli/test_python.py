"""What the commands write comes from Python too."""

import json
import re
from pathlib import Path

import pytest

from monoopt import MonooptError, open_model


def test_python_writes_the_same_four_files_as_relabel(monoopt):
    monoopt("example .")
    monoopt("relabel loans.toml -o a.csv --changes a.list.csv --certificate a.json --report a.html")
    open_model("loans.toml").write("b.csv", changes="b.list.csv", certificate="b.json", report="b.html")
    for ending in ("csv", "list.csv", "json"):
        assert Path(f"a.{ending}").read_bytes() == Path(f"b.{ending}").read_bytes()
    first, second = (re.sub(r"\d\d:\d\d(:\d\d)?", "", Path(f"{name}.html").read_text()) for name in "ab")
    assert first == second


def test_a_certificate_from_python_verifies_on_the_command_line(monoopt):
    monoopt("example .")
    Path("proof.json").write_text(json.dumps(open_model("loans.toml").certificate()))
    assert monoopt("verify loans.toml proof.json --json").json["loss"] == 146


def test_one_refused_file_stops_them_all(monoopt):
    monoopt("example .")
    Path("notes.json").write_text("{}")
    with pytest.raises(MonooptError, match="force"):
        open_model("loans.toml").write("out.csv", certificate="notes.json")
    assert (Path("out.csv").exists(), Path("notes.json").read_text()) == (False, "{}")
