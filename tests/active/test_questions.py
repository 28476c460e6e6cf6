"""Each learner asks what its definition says, for any order, scale and loss."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from monoopt.active import create, gains, strategies
from monoopt.active.pool import Pool
from monoopt.errors import LimitError, MonooptError, MonooptWarning
from monoopt.order.build import make_order
from tests.active import brute

CHAIN = [[x] for x in range(20)]


def loss_matrix(name, k):
    steps = np.arange(k) - np.arange(k)[:, None]
    return {
        "l1": abs(steps),
        "zero-one": 1 * (steps != 0),
        "fee": abs(steps) + 2 * (steps > 0) + (steps < 0),
    }[name]


def play(learner, labels, questions):
    asked = []
    while len(asked) < questions and (row := learner.ask()) is not None:
        learner.tell(row, labels[row])
        asked.append(row)
    return asked


@pytest.mark.parametrize("score", ["minmax", "optrel", "wrel"])
@pytest.mark.parametrize("repair", [None, "conservative", "midway"])
def test_smal_and_smal_plus_follow_their_definitions(score, repair):
    rng = np.random.default_rng([len(score), len(repair or "")])
    for _ in range(25):
        X, k = brute.random_pool(rng, rng.integers(3, 14)), rng.integers(2, 5)
        below, loss = brute.dominance(X), loss_matrix(rng.choice(["l1", "zero-one", "fee"]), k)
        options = {"within": int(rng.integers(0, 3))} if score == "wrel" else {}
        extra = {"repair": repair} if repair else {}
        learner = create(
            "smal+" if repair else "smal", X, range(k), loss=loss, score=score, **options, **extra
        )
        answers = []
        for _ in range(5):
            expected = brute.Smal(below, answers, loss)
            assert np.array_equal(learner.intervals(), expected.intervals())
            repairing = expected.repair(repair) if repair else None
            row = learner.ask()
            assert row == (expected.question(score, **options) if repairing is None else repairing)
            if row is None or rng.random() < 0.2:  # an answer that was not asked for, perhaps a repeat
                row = rng.integers(len(below))
            answers.append((row, rng.integers(k)))
            learner.tell(*answers[-1])
            predicted = learner.predict()
            assert not (below & (predicted[:, None] > predicted)).any()


@pytest.mark.parametrize("name", ["mal", "expected"])
def test_trusting_learners_follow_their_definitions_and_end_at_the_truth(name):
    rng = np.random.default_rng(1)
    for _ in range(25):
        X, k = brute.random_pool(rng, rng.integers(2, 8)), rng.integers(2, 4)
        below, learner = brute.dominance(X), create(name, X, range(k))
        fitting = brute.monotone_functions(below, k)
        truth = rng.choice(fitting)
        while len(fitting) > 1:
            lowest, highest = fitting.min(axis=0), fitting.max(axis=0)
            scores = brute.worst_cases(below, lowest, highest)
            if name == "expected":
                scores = [
                    sum(
                        brute.excluded(below, lowest, highest, row, y) * (column == y).sum() for y in range(k)
                    )
                    for row, column in enumerate(fitting.T)
                ]
            row = learner.ask()
            assert row == brute.first_best(scores, lowest < highest)
            learner.tell(row, truth[row])
            fitting = fitting[fitting[:, row] == truth[row]]
        assert learner.ask() is None
        assert learner.predict().tolist() == truth.tolist()


def test_the_exact_rule_refuses_a_large_order():
    with pytest.raises(LimitError, match="Use 'mal'"):
        create("expected", [[x] for x in range(1000)], [0, 1])


@pytest.mark.parametrize("repair", ["random", "boundary"])
def test_random_repairs_cover_their_candidates_and_follow_the_seed(repair):
    def question(seed):
        return create("smal+", CHAIN[:8], [0, 1], repair=repair, known={2: 0, 5: 1}, seed=seed).ask()

    asked = [question(seed) for seed in range(60)]
    assert set(asked) == ({0, 1, 6, 7} if repair == "boundary" else {0, 1, 3, 4, 6, 7})
    assert asked[:10] == [question(seed) for seed in range(10)]


def test_random_questions_visit_each_row_once():
    asked = play(create("random", CHAIN, [0, 1], seed=3), [0] * 20, 99)
    assert sorted(asked) == list(range(20)) != asked


@pytest.mark.parametrize("score", ["minmax", "optrel", "wrel"])
def test_highs_asks_the_same_questions_as_flow(score):
    rng = np.random.default_rng(2)
    X, labels = rng.integers(0, 6, (30, 2)), rng.integers(0, 3, 30)
    flow, highs = (
        play(create("smal+", X, range(3), score=score, solver=solver), labels, 10)
        for solver in ("flow", "highs")
    )
    assert flow == highs


def test_a_sample_of_functions_is_seeded_and_announced():
    X = [[2 * pair + side, 2 * -pair + side] for pair in range(9) for side in (0, 1)] + [[18, 18]]
    conflicts = {row: 1 - row % 2 for row in range(18)}  # 2^9 optima

    def learner(**options):
        return create("smal", X, [0, 1], score="optrel", known=conflicts, **options)

    complete = learner()
    assert (complete.ask(), complete.sampled) == (18, False)
    samples = []
    for solver in "flow", "highs":
        sampling = learner(max_functions=20, solver=solver)
        with pytest.warns(MonooptWarning, match="too many optima"):
            assert (sampling.ask(), sampling.sampled) == (18, True)
        samples.append(sampling.state.functions()[0].tolist())
    assert samples[0] == samples[1]
    assert len(samples[0]) == 20


@pytest.mark.parametrize("kind", ["criteria", "segments", "graph"])
def test_a_large_pool_counts_as_a_dense_table_does(kind):
    rng = np.random.default_rng(3)
    X = rng.integers(0, 40, (1300, 3)) // [1, 1, 10]
    below = brute.dominance(X)
    if kind == "graph":
        X = nx.empty_graph(rng.permutation(1100).tolist(), nx.DiGraph)
        X.add_edges_from(
            (a, a + step) for a in range(1000) for step in rng.integers(40, 100, 1 + a % 2).tolist()
        )
        below = brute.dominance(X)
    elif kind == "segments":
        below &= X[:, 2] == X[:, 2, None]
    learner = create("smal", X, range(3), **({"segments": [2]} if kind == "segments" else {}))
    labels, answers = rng.integers(0, 3, len(below)), []
    for _ in range(3):
        answers.append((learner.ask(), labels[len(answers)]))
        assert answers[-1][0] == brute.Smal(below, answers[:-1], loss_matrix("l1", 3)).question("minmax")
        learner.tell(*answers[-1])
    among, at = rng.random((2, len(below))) < 0.5
    counts = below[among].sum(axis=0) * at, below[:, among].sum(axis=1) * at
    assert np.array_equal(learner.state.count(among, at), counts)


def test_bounds_on_the_gains_do_not_change_the_question(monkeypatch):
    rng = np.random.default_rng(4)
    X, labels = rng.random((1500, 3)), rng.integers(0, 3, 1500)
    bounded = play(create("smal", X, range(3), score="wrel"), labels, 8)
    monkeypatch.setattr(gains, "_WORTH_BOUNDS", 10**9)
    assert bounded == play(create("smal", X, range(3), score="wrel"), labels, 8)


def test_learners_that_share_a_pool_do_not_disturb_each_other():
    rng = np.random.default_rng(5)
    X = rng.integers(0, 6, (40, 2))
    known = {row: rng.integers(3) for row in range(12)}
    settings = [{"loss": loss, "score": score} for loss in ("l1", "zero-one") for score in strategies.SCORES]
    pool = Pool(make_order(X))
    for together, options in [(create("smal", pool, range(3), known=known, **o), o) for o in settings]:
        alone = create("smal", X, range(3), known=known, **options)
        assert together.ask() == alone.ask()
        assert np.array_equal(together.intervals(), alone.intervals())


def test_decreasing_criteria_by_name():
    table = pd.DataFrame({"income": [1, 2, 3], "debt": [9, 5, 1]}, index=["c", "b", "a"])
    learner = create("smal", table, ["bad", "good"], decreasing=["debt"], known={1: "good"})
    assert learner.predict().tolist() == ["bad", "good", "good"]


def test_repeated_answers_are_votes():
    learner = create("smal", [[1], [1], [2]], [0, 1])
    learner.tell(0, 1)
    learner.tell(0, 0)
    assert [bound.tolist() for bound in learner.intervals()] == [[0, 0, 0], [1, 1, 1]]
    learner.tell(1, 1)
    assert learner.predict().tolist() == [1, 1, 1]


def test_the_trigger_that_repairs_after_an_answer_that_decided_many_rows():
    def after_two_answers(**options):
        learner = create("smal+", CHAIN, [0, 1], condition="decided-many", repair="conservative", **options)
        return play(learner, [1] * 20, 3)

    assert after_two_answers() == [9, 10, 4]  # row 9 decides 11 rows, row 10 none
    assert after_two_answers(decided_share=0.6) == [9, 4, 1]


def last_row(state):
    return np.flatnonzero(state.askable)[-1]


def test_each_part_can_be_a_function_of_ones_own():
    learner = create(
        "smal+",
        CHAIN,
        [0, 1],
        condition=lambda state: len(state.answers) % 2 == 1,
        repair=f"{__name__}:last_row",
        score=lambda state: -abs(np.arange(state.n_rows) - 3.2),
    )
    assert play(learner, [0] * 20, 4) == [3, 19, 4, 18]


def test_a_part_can_be_tried_on_the_state_without_changing_the_question():
    learner = create("smal+", CHAIN, [0, 1], repair="random", known={2: 0, 5: 1})
    learner.skip(19)
    question = learner.ask()
    assert (last_row(learner.state), strategies.random_row(learner.state)) == (18, question)
    with pytest.raises(ValueError, match="read-only"):
        learner.state.askable[question] = False
    assert learner.ask() == learner.ask() == question


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": lambda state: [1, 2]}, "one number for each of the 20 rows"),
        ({"score": lambda state: np.full(20, np.nan)}, "row 0 is NaN"),
        ({"score": lambda state: state.gains([[0, 1]])}, "one rank for each of the 0 answered points"),
        ({"condition": lambda state: True, "repair": lambda state: 20}, "chose 20"),
    ],
)
def test_a_faulty_part_is_named(options, message):
    with pytest.raises(MonooptError, match=message):
        create("smal+", CHAIN, [0, 1], **options).ask()
