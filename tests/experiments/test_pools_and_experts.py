"""The choice of pools and experts, against what can be worked out by hand."""

import numpy as np
import pytest

from monoopt import Problem
from monoopt.active import create
from monoopt.errors import MonooptError
from monoopt.experiments import generate
from monoopt.experiments.experts import make_expert
from monoopt.experiments.pools import Draw, TablePool
from monoopt.experiments.spec import ExpertSection
from monoopt.order.build import make_order
from tests.active.brute import dominance


def expert_on_a_chain(truth, error_rate, **section):
    drawn = Draw(make_order(np.arange(len(truth))), np.array(truth), max(truth) + 1)
    return make_expert(ExpertSection(**section), drawn, error_rate, seed=3)


@pytest.mark.parametrize(("dimensions", "correlation"), [(1, 0), (4, 0.6), (5, -0.25), (3, 1), (2, -1)])
def test_any_dimension_and_correlation(dimensions, correlation):
    X, _ = generate("Normal", 20_000, dimensions=dimensions, correlation=correlation, truth="additive")
    wanted = correlation + (1 - correlation) * np.eye(dimensions)
    np.testing.assert_allclose(np.atleast_2d(np.cov(X.T)), wanted, atol=0.04)


@pytest.mark.parametrize("truth", ["uniform", "additive"])
@pytest.mark.parametrize("name", ["Normal", "Lopsided", "Hourglass"])
def test_every_truth_is_monotone(name, truth):
    for seed in range(12):
        shape = {} if name == "Lopsided" else {"dimensions": 1 + seed % 4}
        X, ranks = generate(name, 3 + 4 * seed, 2 + seed % 3, seed, truth=truth, **shape)
        assert not (dominance(X) & (ranks[:, None] > ranks)).any()
        assert set(ranks) <= set(range(2 + seed % 3))


@pytest.mark.parametrize("name", ["Lopsided", "Hourglass"])
def test_one_wrong_answer_misleads_smal_for_long(name):
    X, truth = generate(name, rows=60, seed=1, truth="additive")
    wrong = []
    for first_is_wrong in (False, True):
        learner = create("smal", X, [0, 1])
        for question in range(28):
            row = learner.ask()
            learner.tell(row, truth[row] ^ (first_is_wrong and question == 0))
        wrong.append(np.mean(learner.predict() != truth))
    assert wrong[0] == 0
    assert wrong[1] > 0.25


@pytest.mark.parametrize("decreasing", [(), 0])
@pytest.mark.parametrize("missing", ["apart", "as-lowest-label", "as-highest-label"])
def test_own_functions_and_digests_see_blanks_where_the_order_puts_them(missing, decreasing):
    blank, filled = (
        TablePool.of(Problem([1, 2, cell, 4], [0] * 4, levels=[0, 1], missing=missing, decreasing=decreasing))
        for cell in (np.nan, 1)
    )
    given, order = make_order(blank.drawn.make_X()), blank.drawn.order
    for row in range(4):
        ours, theirs = (each.above(each.point_of_row[row])[each.point_of_row] for each in (given, order))
        assert ours.tolist() == theirs.tolist()
    assert blank.definition != filled.definition


def test_the_boundary_expert_errs_at_the_given_rate_and_near_the_boundaries():
    truth = np.repeat([0, 1, 2], 1000)
    expert = expert_on_a_chain(truth, 0.1, kind="boundary")
    assert 1 - expert.chances[np.arange(3000), truth].mean() == pytest.approx(0.1)
    is_wrong = np.array([expert.answer(row) for row in range(3000)]) != truth
    assert is_wrong.mean() == pytest.approx(0.1, abs=0.02)
    assert is_wrong[950:1050].mean() > 0.3 > 0.01 > is_wrong[:400].mean()
    assert (np.diff(expert.chances.cumsum(axis=1), axis=0) < 1e-12).all()  # stochastically monotone
    flawless = expert_on_a_chain(truth, 0, kind="boundary")
    assert [flawless.answer(row) for row in range(3000)] == truth.tolist()


def test_the_biased_expert_errs_to_one_side():
    up, down = (expert_on_a_chain([0, 1, 2], 0.25, kind="biased", **more) for more in ({}, {"shift": -2}))
    assert up.chances.tolist() == [[0.75, 0.25, 0], [0, 0.75, 0.25], [0, 0, 1]]
    assert down.chances.tolist() == [[1, 0, 0], [0.25, 0.75, 0], [0.25, 0, 0.75]]


def test_an_own_expert_gives_answers_or_their_chances():
    def contrary(X, truth, levels, error_rate, seed):
        return levels - 1 - truth

    def coin(X, truth, levels, error_rate, seed, high):
        return np.tile([1 - high, high], (len(X), 1))

    assert [expert_on_a_chain([0, 0, 1], 0, kind=contrary).answer(row, 5) for row in range(3)] == [1, 1, 0]
    expert = expert_on_a_chain([0, 1], 0, kind=coin, high=0.8)
    assert np.mean([expert.answer(0, time) for time in range(500)]) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate("Normal", dimensions=3, correlation=-0.9), "from -0.5 to 1"),
        (lambda: generate("Normal", dimensions=300), "the limit is 256"),
        (lambda: generate("High", correlation=0.5), "Use 'Normal'"),
        (lambda: generate("High", truth="linear"), "uniform, additive"),
        (lambda: expert_on_a_chain([0, 1], 0.6, kind="boundary"), "Stay under 0.5"),
        (lambda: expert_on_a_chain([0, 1], 0.1, kind="biased", shift=2), "from -1 to 1"),
        (lambda: expert_on_a_chain([0, 1], 0.1, kind="biased", by=1), "unexpected keyword argument 'by'"),
        (lambda: expert_on_a_chain([0, 1], 0.1, kind="lazy"), "thesis, boundary, biased, recorded"),
        (lambda: expert_on_a_chain([0, 1], 0, kind=lambda *_, seed: [0, 2]), "a label from 0 to 1"),
        (lambda: expert_on_a_chain([0, 1], 0, kind=lambda *_, seed: [[2, -1]] * 2), "summing to 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(MonooptError, match=message):
        call()
