"""A few cells of the study, and the test by which scripts/check_thesis.py judges them all."""

import numpy as np
import pytest
from scipy import stats

from monoopt.experiments import run
from monoopt.experiments.runner import read_plan
from scripts.check_thesis import (
    FALSE_ALARMS,
    check,
    independent_cells,
    judge,
    p_value,
    printed_cells,
    reproducible,
)
from tests.shared_data import ROOT, shared

LEVEL = FALSE_ALARMS / 224  # that of the whole study
SETTINGS = {"runs": 100, "error_rates": 0.2, "checkpoints": [5, 10]}
POOLS = {name: {"generator": name} for name in ("Chain", "Middle")}


def test_mean_q_agrees_with_the_references(capsys):
    reference = shared("reference")
    learners = {
        "smal": {"vary": {"score": ["minmax"]}},
        "smal+": {"vary": {"repair": ["conservative", "midway", "boundary"], "score": ["minmax"]}},
    }
    runs = run(SETTINGS | {"pools": POOLS, "learners": learners}, workers=1).runs
    independent = independent_cells(reference)
    for found, count in (
        (judge(runs, independent), 16),
        (judge(runs, independent, ["learner", "questions"]), 8),
        (judge(runs, reproducible(printed_cells(reference))), 8),
    ):
        assert len(found) == count
        assert (found["p"] >= FALSE_ALARMS / 32).all(), found
    assert not check(runs, reference)  # a part of the study does not pass for the whole
    assert "16 of 128 agree; 112 were not run" in capsys.readouterr().out


def test_a_learner_with_a_planted_fault_fails():
    def without_the_latest_answer(state):
        earlier = state.before if state.answers else state
        return earlier.gains(earlier.extremes)

    faulty = {"smal minmax": {"learner": "smal", "score": without_the_latest_answer}}
    runs = run(SETTINGS | {"pools": {"Chain": POOLS["Chain"]}, "learners": faulty}, workers=1).runs
    assert judge(runs, independent_cells(shared("reference")))["p"].min() < LEVEL


@pytest.mark.parametrize(("good_runs", "mean"), [(100, 0.97), (93, 0.97), (80, 0.97), (60, 0.5)])
def test_on_scores_of_0_and_1_it_is_the_binomial_likelihood_ratio(good_runs, mean):
    scores = (np.arange(100) < good_runs).astype(float)
    nearest = np.clip(scores.mean(), mean - 0.0005, mean + 0.0005)
    deviance = 2 * (stats.binom.logpmf(good_runs, 100, [scores.mean(), nearest]) @ [1, -1])
    found = p_value(scores - mean, (-mean, 1 - mean), reference_runs=10**9)
    assert found == pytest.approx(stats.chi2.sf(deviance, df=1), rel=0.01)


def test_rare_bad_runs_raise_no_false_alarms_where_standard_errors_do():
    rng, p_values, errors = np.random.default_rng(0), [], []
    for _ in range(100):
        scores = np.where(rng.random(1100) < 0.02, 0.4, rng.uniform(0.98, 1, 1100))
        ours, mean = scores[:100], scores[100:].mean()
        p_values.append(p_value(ours - mean, (-mean, 1 - mean), reference_runs=1000))
        errors.append(abs(ours.mean() - mean) / (ours.std(ddof=1) * 0.011**0.5))
    assert min(p_values) > LEVEL
    assert np.mean(np.array(p_values) < 0.05) < 0.1
    assert np.mean(np.array(errors) > 4) > 0.04


def test_the_shipped_study_covers_every_reference_cell():
    reference = shared("reference")
    spec = read_plan(ROOT / "models/kolkman-2015.toml", None).spec
    printed = printed_cells(reference)
    assert (len(printed), len(reproducible(printed)), len(independent_cells(reference))) == (384, 76, 128)
    assert {*printed["learner"]} < spec.variants.keys()
    assert {*printed["pool"], "Chain3"} == spec.pools.keys()
    assert ({*printed["error_rate"]}, {*printed["questions"]}) == ({*spec.error_rates}, {*spec.checkpoints})
    assert spec.runs == 100
