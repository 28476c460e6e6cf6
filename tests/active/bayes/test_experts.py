"""Experts who err near boundaries, several experts, certain answers, and the range of wrong labels."""

import numpy as np
import pytest

from monoopt import relabel
from monoopt.active import Answer, ContradictionError, Retraction, create
from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.hypotheses import rough_chances
from monoopt.active.bayes.sampling import LogisticLaws
from monoopt.active.bayes.scores import Likelihood
from monoopt.errors import MonooptError
from tests.active.bayes import brute
from tests.active.bayes.test_learner import PRIORS, classes, interview, pool, wrong


def slipping(truth, k, error_rate, rng):
    chances = brute.oracle(k, error_rate)
    return np.array([rng.choice(k, p=chances[label]) for label in truth])


def answer_table(answers, k):
    answers = [Answer(point, low, high, (low, high)) for point, low, high in answers]
    return AnswerTable.of(answers, np.arange(10), Panel(ErrorRates(k, 0.1), learned=True))


def test_errors_near_boundaries_are_learned_and_admitted():
    results = []
    for seed in range(4):
        rng, X = np.random.default_rng(seed), pool(600, 3, seed)
        score, cuts = X.sum(axis=1), [0.9, 1.3, 1.7, 2.1]
        truth, said = np.digitize(score, cuts), np.digitize(score + rng.normal(0, 0.45, 600), cuts)
        learned, slips_only = (
            create("bayes", X, range(5), known=dict(enumerate(said[:100])), error_rate=rate, seed=seed)
            for rate in (None, 0.1)
        )
        rates = learned.error_rates()[None], np.mean(said[:100] != truth[:100])
        results.append(
            [wrong(learned, truth), wrong(slips_only, truth), learned.expected_errors() / 600, *rates]
        )
    found, slips_only, expected, estimated_rate, rate = np.mean(results, axis=0)
    assert found < 0.85 * slips_only
    assert 0.7 < expected / found < 2
    assert estimated_rate == pytest.approx(rate, abs=0.12)


def test_rough_chances_are_those_of_a_simulated_expert():
    rng, scale, size = np.random.default_rng(0), 0.6, 4000
    thresholds = np.array([-1.0, 0.5])
    place = 0.2 + rng.logistic(0, scale, 200_000)
    truth, said = (
        np.digitize(each, thresholds) for each in (place, place + rng.logistic(0, 0.8, len(place)))
    )
    seen, own = (
        LogisticLaws.of(np.full((1, size), 0.2 / s), np.tile(thresholds[:, None] / s, size))
        for s in (1, scale)
    )
    found = rough_chances(answer_table([(0, 0, 0), (0, 1, 1), (0, 1, 2)], 3), own, seen, scale, rng)
    simulated = [[np.isin(said[truth == t], each).mean() for t in range(3)] for each in ([0], [1], [1, 2])]
    assert found == pytest.approx(np.array(simulated), abs=0.04)


def test_answers_about_one_point_share_their_noise_or_each_have_their_own():
    rng, chances = np.random.default_rng(0), brute.oracle(3, 0.1)
    said = [[0, 2, 2], [1]]
    logistic = LogisticLaws.of(rng.normal(size=(2, 5)), np.sort(rng.normal(size=(2, 5)), axis=0))
    answers = answer_table([(point, each, each) for point in (0, 1) for each in said[point]], 3)
    shared = apart = scale = 1
    for laws, given in zip(logistic.laws(), said, strict=True):
        shared = shared * (chances[:, given].prod(axis=1) @ laws)
        apart = apart * (chances[:, given].T @ laws).prod(axis=0)
        scale *= chances[:, given].prod(axis=1).max()
    found = Likelihood(answers, np.arange(2)).logs(logistic)
    assert found == pytest.approx(np.log((shared + apart) / 2 / scale), abs=1e-4)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_careless_expert_is_found_out_and_counts_for_less(prior):
    results = []
    for seed in range(2):
        rng, X = np.random.default_rng(seed), pool(80, 2, seed)
        truth = classes(X.sum(axis=1), 3)
        said = {"careful": slipping(truth, 3, 0.03, rng), "careless": slipping(truth, 3, 0.4, rng)}
        named, unnamed = (create("bayes", X, range(3), prior=prior, seed=seed) for _ in range(2))
        for row in range(80):
            for expert, labels in said.items():
                named.tell(row, labels[row], expert=expert)
                unnamed.tell(row, labels[row])
        rates = named.error_rates()
        assert rates == pytest.approx({name: np.mean(said[name] != truth) for name in said}, abs=0.1)
        results.append([wrong(named, truth), wrong(unnamed, truth)])
    assert np.less(*np.mean(results, axis=0))


def test_one_experts_answer_can_be_retracted():
    learner = create("bayes", [1, 2, 3], ["low", "high"], known={1: "low"})
    assert learner.tell(1, "high", expert="Ann") == (Answer(1, "low", "low", (0, 0)),)
    assert set(learner.error_rates()) == {None, "Ann"}
    with pytest.raises(MonooptError, match="no answer by Bo"):
        learner.retract(1, expert="Bo")
    learner.retract(1, expert=None)
    assert [answer.expert for answer in learner.answers] == ["Ann"]
    assert learner.undo() == Retraction(1, None)
    learner.retract(1)
    assert learner.error_rates() == {}


@pytest.mark.parametrize(("name", "expert"), [("smal", "Ann"), ("bayes", " "), ("bayes", 2)])
def test_a_name_that_cannot_be_used_is_refused(name, expert):
    learner = create(name, [1, 2], [0, 1])
    with pytest.raises(MonooptError, match="expert"):
        learner.tell(0, 1, expert=expert)
    assert not learner.history


@pytest.mark.parametrize(
    ("name", "options"), [("smal", {}), *(("bayes", {"prior": each}) for each in PRIORS)]
)
def test_a_certain_answer_holds_against_all_others(name, options):
    learner = create(name, np.arange(40), range(3), known=[2] * 40, **options)
    learner.tell(30, at_most=1, certain=True)
    learner.tell(20, 0, certain=True)
    labels, (_, highest) = learner.predict(), learner.intervals()
    assert (labels[:21].max(), highest[:21].max(), labels[30], labels[-1]) == (0, 0, 1, 2)
    if name == "bayes":
        assert learner.probabilities()[:21, 0] == pytest.approx(np.ones(21))
    with pytest.raises(ContradictionError, match=r"row 5 is below row 20.*Both are certain") as refusal:
        learner.tell(5, 1, certain=True)
    assert [answer.row for answer in refusal.value.answers] == [20]
    assert len(learner.history) == 2


def test_insisting_does_not_count_an_answer_twice():
    learner = create("bayes", [1, 2], [0, 1])
    learner.tell(0, 1)
    learner.tell(1, 0)
    learner.tell(1, 0, certain=True)
    assert learner.error_rates() == pytest.approx({None: 0.5})


@pytest.mark.parametrize("repeats", [False, True])
def test_trusted_answers_end_the_questions_when_every_row_is_settled(repeats):
    truth, learner = (
        np.arange(64) // 40,
        create("bayes", np.arange(64), [0, 1], error_rate=0, repeats=repeats),
    )
    while not learner.settled().all():
        interview(learner, truth, 1)
    assert learner.ask() is None
    assert len(learner.answers) < 12
    assert wrong(learner, truth) == 0
    assert learner.expected_error_range() == (0, 0)


def test_an_equal_row_is_asked_after_a_contradiction_and_a_pause():
    X = np.array([0] * 500 + list(range(1, 40)))
    learner = create("bayes", X, [0, 1], known={0: 1, 500: 0})
    assert X[learner.ask()] > 0
    for row in range(528, 539):
        learner.tell(row, 1)
    assert X[learner.ask()] == 0


@pytest.mark.parametrize("k", [2, 3])
def test_the_variance_of_the_wrong_labels_is_that_of_all_functions(k):
    X = np.random.default_rng(k).integers(4, size=(9, 2))
    functions = brute.monotone_functions(brute.dominance(X), k)
    weights = brute.weights_after(functions, [(0, 1, 1)], brute.oracle(k, 0.1))
    found, exact = [], []
    for seed in range(8):
        learner = create("bayes", X, range(k), prior="uniform", known={0: 1}, seed=seed)
        ranks = learner.predict()
        exact.append(np.cov((functions != ranks).sum(axis=1), aweights=weights, ddof=0))
        found.append(
            learner._belief.error_variance(ranks[learner.order.row_of_point], np.random.default_rng(0))
        )
    assert np.mean(found) == pytest.approx(np.mean(exact), rel=0.12)


def test_the_range_holds_the_wrong_labels_and_widens_with_its_coverage():
    held = 0
    for seed in range(12):
        rng, X = np.random.default_rng(seed), pool(600, 4, seed)
        truth = relabel(X, classes(X.sum(axis=1) + rng.normal(0, 0.3, 600), 3), loss="l1").labels
        learner = create(
            "bayes", X, range(3), known=dict(enumerate(slipping(truth[:25], 3, 0.1, rng))), seed=seed
        )
        (low, high), (inner_low, inner_high) = (
            learner.expected_error_range(),
            learner.expected_error_range(0.5),
        )
        assert 0 < low < inner_low < learner.expected_errors() < inner_high < high < 600
        held += low <= 600 * wrong(learner, truth) <= high
    assert held >= 9
