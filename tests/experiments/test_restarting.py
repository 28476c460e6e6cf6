"""The learner that starts again."""

import numpy as np
import pytest

from monoopt.active import ContradictionError, create
from monoopt.errors import MonooptError
from monoopt.experiments import RestartingLearner, run
from monoopt.experiments.restarting import unconfirmed
from tests.active.brute import dominance

CHAIN = np.arange(63)


def interview(learner, questions, first_is_wrong):
    asked = []
    for question in range(questions):
        asked.append(row := learner.ask())
        learner.tell(row, int(row >= 54) ^ (first_is_wrong and question == 0))
    return asked


def test_a_restart_undoes_a_wrong_first_answer():
    plain, restarting = create("smal", CHAIN, [0, 1]), RestartingLearner(CHAIN, [0, 1])
    before, after = (interview(learner, 12, first_is_wrong=True) for learner in (plain, restarting))
    assert after[:6] == [*before[:5], before[0]]
    assert (plain.predict() != (CHAIN >= 54)).sum() == 54 - 31
    assert (restarting.predict() == (CHAIN >= 54)).all()
    assert restarting.restarts == 1


@pytest.mark.parametrize(("first_is_wrong", "max_restarts"), [(False, 2), (True, 0)])
def test_without_a_restart_it_is_the_base_learner(first_is_wrong, max_restarts):
    restarting = RestartingLearner(-CHAIN, [0, 1], max_restarts=max_restarts, decreasing=0, score="optrel")
    plain = create("smal", CHAIN, [0, 1], score="optrel")
    assert interview(restarting, 12, first_is_wrong) == interview(plain, 12, first_is_wrong)
    assert restarting.restarts == 0


def test_no_row_is_asked_twice_if_so_wished():
    learner = RestartingLearner(CHAIN, [0, 1], ask_again=False)
    assert len(set(interview(learner, 20, first_is_wrong=True))) == 20
    assert learner.restarts > 0


def test_a_refused_answer_does_not_count():
    seen = []
    learner = RestartingLearner(
        CHAIN, [0, 1], base="mal", when=lambda state: seen.append(state.rows.tolist())
    )
    learner.tell(10, 1)
    with pytest.raises(ContradictionError):
        learner.tell(20, 0)
    learner.tell(5, 0)
    assert seen[-1] == [10, 5]


def test_unconfirmed_against_the_definition():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(150):
        X, rows, labels = rng.integers(4, size=(12, 2)), rng.integers(12, size=4), rng.integers(3, size=4)
        below, learner, largest = dominance(X), create("random", X, range(3)), 0
        for row, label in zip(rows, labels, strict=True):
            learner.tell(row, label)
        floors, ceilings = (
            np.where(below[rows], labels[:, None], 0),
            np.where(below.T[rows], labels[:, None], 2),
        )
        for old in (0, 1):
            rest = np.arange(4) != old
            alone = (floors[old] > floors[rest].max(axis=0)) | (ceilings[old] < ceilings[rest].min(axis=0))
            if floors[:, rows[old]].max() == ceilings[:, rows[old]].min():
                largest = max(largest, alone.sum())
        verdicts.add(verdict := unconfirmed(learner.state, patience=2, share=0.25))
        assert verdict == (largest >= 3)
    assert verdicts == {True, False}


def test_a_spec_wraps_any_learner_and_counts_the_restarts():
    spec = {"error_rates": 0, "checkpoints": [2, 7], "pools": {"chain": {"generator": "Chain", "rows": 9}}}
    wrapped = {"when": lambda state: len(state.answers) == 3, "vary": {"base": ["smal", "margin"]}}
    summary = run(spec | {"learners": {"restart": wrapped}}, runs=1, workers=1).summary
    assert summary["restarts"].tolist() == [0, 2, 0, 2]
    assert summary["brier"].notna().tolist() == [False, False, True, True]


def test_a_restart_also_takes_back_the_labels_of_held_out_rows():
    pools = {"high": {"generator": lambda rows, levels, seed: (range(rows), [1] * rows), "rows": 10}}
    learners = {"restart": {"when": lambda state: state.n_rows == 5 and len(state.answers) == 3}}
    spec = {"error_rates": 0, "checkpoints": [2, 3], "held_out": 0.5, "pools": pools, "learners": learners}
    before, after = run(spec, runs=3, workers=1).summary["held_out_wrong_mean"]
    assert before < after == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"when": "late"}, "unconfirmed, contradiction"),
        ({"share": 20}, "at most 1"),
        ({"patience": 0}, "patience"),
        ({"ask_again": "no"}, "True or False"),
        ({"patiense": 3}, "no option 'patiense'"),
        ({"base": lambda X, levels, seed: object(), "ask_again": False}, "needs a method skip"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(MonooptError, match=message):
        RestartingLearner(CHAIN, [0, 1], **options)
