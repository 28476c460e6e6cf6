"""Parity and class sizes in model files, and the command that sweeps a bound."""

import runpy
import shutil
from pathlib import Path

import highspy
import pandas as pd
import pytest

from tests.shared_data import ROOT


@pytest.fixture(autouse=True)
def fair(monoopt):
    for name in ("fair.toml", "loans.csv"):
        shutil.copy(ROOT / "models" / name, name)


def test_the_example_in_python_agrees_with_its_model_file(monoopt, capsys):
    found = monoopt("relabel fair.toml -o out.csv --json").json
    runpy.run_path(str(ROOT / "models" / "fair.py"))
    assert f"no loss is below {found['loss']}. Optimal: True" in capsys.readouterr().out
    assert found["binding"] == ["budget", "regions"]
    table = pd.read_csv("out.csv")
    shares = table["rating_monotone"].isin(["A", "B"]).groupby(table["region"]).mean()
    assert found["slack"]["regions"] == pytest.approx(0.005 - (shares.max() - shares.min()))


def test_a_sweep_is_written_and_drawn(monoopt):
    done = monoopt("trade-off fair.toml --vary parity --at-most 1%,0 -o s.csv --plot s.svg --json")
    assert [(each["status"], each["loss"]) for each in done.json["points"]] == [
        ("optimal", 136),
        ("infeasible", None),
    ]
    assert Path("s.csv").read_text().splitlines()[1] == "0.01,optimal,136,60"
    assert "infeasible" in Path("s.svg").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--vary budget", "--at-most"),
        ("--vary budget --at-most x", "takes numbers"),
        ("--vary x --at-most 1", "'regions'"),
    ],
)
def test_a_sweep_names_bad_options(monoopt, options, cause):
    failed = monoopt("trade-off fair.toml", options)
    assert (failed.status, cause in failed.err) == (2, True)


def test_an_exported_model_holds_the_new_rules(monoopt):
    Path("t.csv").write_text("x,g,y\n1,a,0\n2,b,1\n3,a,0\n4,a,0\n5,b,1\n6,b,1\n")
    model = 'format = 1\ndata = "t.csv"\nlabel.column = "y"\n[criteria.x]\n[class_sizes]\n'
    Path("m.toml").write_text(model + '[[parity]]\ncolumn = "g"\nlevel = 1\nat_most = "50%"\n')
    assert monoopt("export m.toml -o m.lp").status == 0
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.readModel("m.lp")
    solver.run()
    assert solver.getObjectiveValue() == monoopt("relabel m.toml --json").json["loss"] == 2
    assert "class_sizes" in monoopt("regress m.toml").err
