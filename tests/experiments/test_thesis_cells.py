"""A few cells of the study. scripts/check_thesis.py checks them all."""

import pandas as pd

from monoopt.cli import run
from monoopt.experiments.runner import read_plan
from scripts.check_thesis import TOLERANCE, gaps, independent_cells, printed_cells, reproducible
from tests.shared_data import ROOT, shared

SPEC = """
format = 1
runs = 100
error_rates = [0.2]
checkpoints = [5, 10]
pools = { Chain.generator = "Chain", Middle.generator = "Middle" }
learners.smal.vary.score = ["minmax"]
learners."smal+".vary = { repair = ["conservative", "midway", "boundary"], score = ["minmax"] }
"""


def test_mean_q_agrees_with_the_references(tmp_path, no_plots):
    reference = shared("reference")
    (tmp_path / "spec.toml").write_text(SPEC)
    assert run(["experiment", str(tmp_path / "spec.toml"), "-o", str(tmp_path), "--workers", "1"]) == 0
    summary = pd.read_csv(tmp_path / "summary.csv")
    for cells, count in (independent_cells(reference), 16), (reproducible(printed_cells(reference)), 8):
        found = gaps(summary, cells)
        assert len(found) == count
        assert (found["errors"].abs() <= TOLERANCE).all(), found


def test_the_shipped_study_covers_every_reference_cell():
    reference = shared("reference")
    spec = read_plan(ROOT / "models/kolkman-2015.toml", None).spec
    printed = printed_cells(reference)
    assert (len(printed), len(reproducible(printed)), len(independent_cells(reference))) == (384, 76, 128)
    assert {*printed["learner"]} < spec.variants.keys()
    assert {*printed["pool"], "Chain3"} == spec.pools.keys()
    assert ({*printed["error_rate"]}, {*printed["questions"]}) == ({*spec.error_rates}, {*spec.checkpoints})
    assert spec.runs == 100
