import networkx as nx
import numpy as np
import pytest

import monoopt
from monoopt.active import create
from monoopt.errors import LimitError, MonooptError
from monoopt.order.build import make_order
from tests.active.bayes import brute

PRIORS = ["auto", "additive", "uniform"]
SEEDS = range(3)  # what rests on sampling is tried on each


def pool(n, dims, seed=0):
    return np.random.default_rng(seed).random((n, dims))


def classes(scores, k):
    return np.searchsorted(np.quantile(scores, np.arange(1, k) / k), scores)


def interview(learner, truth, questions):
    for _ in range(questions):
        row = learner.ask()
        learner.tell(row, truth[row])
    return learner


def wrong(learner, truth):
    return np.mean(learner.predict() != truth)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize(("k", "shape"), [(2, "table"), (4, "table"), (3, "graph"), (12, "graph")])
def test_any_answers_give_coherent_monotone_results(prior, k, shape):
    rng = np.random.default_rng(k)
    X = rng.integers(5, size=(40, 2 if k == 2 else 3))
    at_most = brute.dominance(X)
    X = nx.DiGraph(at_most & ~np.eye(40, dtype=bool)) if shape == "graph" else X
    learner = create("bayes", X, range(k), prior=prior)
    for _ in range(8):
        shares, labels, (lowest, highest) = learner.probabilities(), learner.predict(), learner.intervals(0.8)
        assert shares.min() >= 0
        assert shares.sum(axis=1) == pytest.approx(np.ones(40))
        assert all(brute.is_monotone(at_most, each) for each in (labels, lowest, highest))
        assert ((lowest <= labels) & (labels <= highest)).all()
        inside = (lowest[:, None] <= np.arange(k)) & (np.arange(k) <= highest[:, None])
        assert (shares * inside).sum(axis=1).min() >= 0.8 - 1e-6
        assert (learner.settled(0.8) == (lowest == highest)).all()
        assert learner.expected_errors() == pytest.approx((1 - shares[np.arange(40), labels]).sum())
        low, high = np.sort(rng.integers(k, size=2))
        learner.tell(learner.ask(), at_least=low, at_most=high if low else low)


def test_probabilities_rise_along_the_order():
    X = pool(80, 3)
    learner = create(
        "bayes", X, range(4), known=dict(enumerate(np.random.default_rng(0).integers(4, size=25)))
    )
    at_most, (lower, upper) = learner.probabilities().cumsum(axis=1), np.nonzero(brute.dominance(X))
    assert (at_most[lower] >= at_most[upper] - 1e-4).all()


@pytest.mark.parametrize("X", [[[1]], [[1, 2]] * 3, [[0, 1], [1, 0]], nx.empty_graph(3, nx.DiGraph)])
@pytest.mark.parametrize("prior", PRIORS)
def test_each_row_is_asked_once_and_then_none(X, prior):
    learner, asked = create("bayes", X, list("CBA"), prior=prior), []
    while (row := learner.ask()) is not None:
        asked.append(row)
        learner.tell(row, "B")
    assert sorted(asked) == list(range(len(X)))
    assert learner.predict().tolist() == ["B"] * len(X)


def test_rows_equal_to_an_answered_one_come_last():
    X = [[1]] + [[2]] * 50 + [[3]]
    learner = interview(create("bayes", X, [0, 1]), [0] + [1] * 51, 3)
    assert sorted(X[answer.row] for answer in learner.answers) == [[1], [2], [3]]


def test_repeats_go_back_to_the_boundary():
    truth = [0] * 4 + [1] * 4
    learner = interview(
        create("bayes", np.arange(8)[:, None], [0, 1], repeats=True, prior="uniform"), truth, 12
    )
    assert {answer.row for answer in learner.answers[-4:]} == {3, 4}
    assert learner.settled(0.99).all()


@pytest.mark.parametrize("prior", PRIORS)
def test_a_batch_spreads_out(prior):
    batches = np.array(
        [create("bayes", np.arange(99), [0, 1], prior=prior, seed=s).ask_batch(3) for s in range(8)]
    )
    assert (abs(batches[:, 0] - 49) < 14).all()
    left, right = np.sort(batches[:, 1:] - batches[:, :1]).mean(axis=0)
    assert left < -10
    assert right > 10
    rows = create("bayes", [[1], [4], [4], [7]], range(3), prior=prior).ask_batch(4)
    assert sorted([1, 4, 4, 7][row] for row in rows) == [1, 4, 7]


def test_a_skipped_row_is_not_asked_and_changes_no_probability():
    learner = create("bayes", pool(30, 3), range(3))
    row, before = learner.ask(), learner.probabilities()
    learner.skip(row)
    assert row not in learner.ask_batch(30)
    assert (learner.probabilities() == before).all()


@pytest.mark.parametrize("prior", ["auto", "uniform"])
def test_results_depend_only_on_the_seed_and_the_standing_answers(prior):
    X = pool(90, 3)
    truth = classes(X.sum(axis=1), 3)
    live = create("bayes", X, range(3), prior=prior, seed=5, known=dict(enumerate(truth[:60])))
    interview(live, truth, 14)
    question, shares = live.ask(), live.probabilities()
    live.tell(question, 0)
    live.ask()
    live.undo()
    assert live.ask() == question
    assert (live.probabilities() == shares).all()

    live.retract(3)
    replayed = create("bayes", X, range(3), prior=prior, seed=5)
    for answer in live.answers:
        replayed.tell(answer.row, answer.lowest)
    assert replayed.ask() == live.ask()
    assert (replayed.probabilities() == live.probabilities()).all()


def test_undo_opens_what_an_answer_had_settled():
    learner = create("bayes", [[1], [2], [3]], ["low", "high"], error_rate=0)
    learner.tell(1, "high")
    assert learner.settled().tolist() == [False, True, True]
    learner.undo()
    assert not learner.settled().any()


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("k", [2, 4])
def test_trusted_answers_are_kept_however_odd(prior, k):
    X = pool(60, 2)
    truth = (k - 1) * ((X[:, 0] > 0.9) | (X[:, 1] > 0.15) & (X[:, 0] > 0.1))
    learner = create("bayes", X, range(k), prior=prior, error_rate=0, known=dict(enumerate(truth[:30])))
    assert learner.probabilities()[np.arange(30), truth[:30]].min() > 0.99


@pytest.mark.parametrize("prior", PRIORS)
def test_trusted_answers_that_all_contradict_each_other_still_give_probabilities(prior):
    known = [1] * 60 + [0] * 90
    learner = create(
        "bayes", np.arange(150)[:, None], [0, 1], prior=prior, error_rate=0, known=known, as_is=True
    )
    assert learner.probabilities().sum(axis=1) == pytest.approx(np.ones(150))
    assert learner.predict().tolist() == [0] * 150


def test_a_wrong_answer_is_outvoted():
    truth = np.arange(60) // 30
    learners = (create("bayes", np.arange(60)[:, None], [0, 1], known={10: 1}, seed=seed) for seed in SEEDS)
    assert all(wrong(interview(learner, truth, 20), truth) == 0 for learner in learners)


def test_decreasing_criteria_and_segments_are_honoured():
    learner = create("bayes", [[1], [2], [3], [4]], ["lo", "hi"], decreasing=[0], known={1: "hi", 2: "lo"})
    assert learner.predict().tolist() == ["hi", "hi", "lo", "lo"]
    X = np.array([[segment, x] for segment in (0, 1) for x in range(20)])
    truth = (X[:, 1] >= np.where(X[:, 0], 16, 4)).astype(int)
    assert wrong(interview(create("bayes", make_order(X, segments=[0]), [0, 1]), truth, 20), truth) == 0


def test_a_part_of_a_graph_keeps_the_paths_through_the_other_nodes():
    order = make_order(nx.path_graph(9, nx.DiGraph)).take(np.array([0, 3, 6]))
    learner = create("bayes", order, [0, 1], error_rate=0, known={1: 1})
    assert learner.settled().tolist() == [False, True, True]


def test_the_default_generalises_where_the_order_says_little():
    def errors(prior, seed):
        X = pool(200, 8, seed)
        truth = classes(X @ [4, 3, 2, 1, 1, 0, 0, 0], 2)
        return wrong(interview(create("bayes", X, [0, 1], prior=prior, seed=seed), truth, 30), truth)

    auto, uniform = (np.mean([errors(prior, seed) for seed in SEEDS]) for prior in ("auto", "uniform"))
    assert auto < 0.12
    assert auto < uniform / 2


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("n", [200, 700])
def test_the_default_approaches_a_truth_that_no_score_expresses(n, seed):
    X = pool(n, 4, seed)
    truth = classes(np.maximum(X[:, :2].min(axis=1), X[:, 2:].min(axis=1)), 3)
    few, half, every = (
        wrong(create("bayes", X, range(3), known=dict(enumerate(truth[:count])), seed=seed), truth)
        for count in (20, n // 2, n)
    )
    assert few > half > every
    assert every <= 0.005


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", ["corners", "veto"])
def test_a_region_of_answers_that_agree_overrules_the_score(shape, seed):
    X = pool(700, 2 if shape == "corners" else 3, seed)
    if shape == "corners":
        truth = ((X.max(axis=1) > 0.9) | (X.min(axis=1) > 0.3)).astype(int)
    else:
        truth = classes(X.sum(axis=1), 4) * (X[:, 0] > 0.05)
    assert wrong(create("bayes", X, range(truth.max() + 1), known=truth, seed=seed), truth) <= 0.003


def test_repeated_noisy_answers_approach_an_arbitrary_truth():
    chances, errors = brute.oracle(3, 0.1), np.zeros(2)
    for seed in SEEDS:
        rng, X = np.random.default_rng(seed), pool(520, 6, seed)
        truth = monoopt.relabel(X, rng.integers(3, size=520), loss="l1").labels
        learner = create("bayes", X, range(3), seed=seed)
        for stage, rounds in enumerate((1, 4)):
            for row, label in [*enumerate(truth)] * rounds:
                learner.tell(row, rng.choice(3, p=chances[label]))
            errors[stage] += wrong(learner, truth) / len(SEEDS)
    assert errors[1] <= 0.005 < errors[0]


def test_the_error_rate_is_learned_unless_it_is_given():
    def expected(rate, seed):
        X = pool(150, 3, seed)
        known = classes(X.sum(axis=1), 2)
        return create(
            "bayes", X, [0, 1], prior="additive", known=known, error_rate=rate, seed=seed
        ).expected_errors()

    learned, given = (np.mean([expected(rate, seed) for seed in SEEDS]) for rate in (None, 0.1))
    assert learned < given / 2


def test_probabilities_are_calibrated_when_the_prior_is_true():
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(8, 3))
    functions, chances = brute.monotone_functions(brute.dominance(X), 3), brute.oracle(3, 0.1)
    learner, expected, found = create("bayes", X, range(3), prior="uniform"), 0, 0
    for truth in rng.choice(functions, 150):
        interview(learner, [rng.choice(3, p=chances[label]) for label in truth], 3)
        expected, found = expected + learner.expected_errors(), found + 8 * wrong(learner, truth)
        while learner.history:
            learner.undo()
    assert found == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"error_rate": rate}, "error_rate") for rate in (-0.1, 0.5, 10, "0.1", float("nan"))),
        ({"prior": "flat"}, "auto, additive, uniform"),
        ({"repeats": "no"}, "True or False"),
        ({"levels": ["only"]}, "two levels"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(MonooptError, match=message):
        create("bayes", [[1], [2]], **{"levels": [0, 1], **options})


def test_a_coverage_in_percent_is_refused():
    with pytest.raises(MonooptError, match="coverage"):
        create("bayes", [[1], [2]], [0, 1]).settled(95)


def test_sizes_past_the_limits_are_refused():
    X = np.arange(50_000)[:, None]
    with pytest.raises(LimitError, match="With 1000 levels"):
        create("bayes", X, range(1000))
    with pytest.raises(LimitError, match="uniform prior takes 25,000"):
        create("bayes", X, range(20), prior="uniform")
    with pytest.raises(LimitError, match="40,000 answered rows"):
        create("bayes", X, [0, 1], known=[0] * 45_000 + [None] * 5_000).ask()
