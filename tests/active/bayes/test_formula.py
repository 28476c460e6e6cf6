"""The learner's estimate of its own errors, on clean labels and on rows that hardly compare."""

import numpy as np
import pytest

from monoopt import relabel
from monoopt.active import Answer, create
from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.formula import FormulaPrior
from monoopt.order.build import make_order
from tests.active.bayes import brute
from tests.active.bayes.test_learner import classes, interview, pool, wrong


def test_the_particles_agree_with_weighted_draws_from_the_prior():
    X, rng = pool(30, 2) * [1, -50], np.random.default_rng(0)
    order, said = make_order(X, decreasing=[1]), classes(X @ [1, -0.03], 3)[:6]
    values = (X - X.mean(axis=0)) / X.std(axis=0) * [1, -1]
    scores = values / values.sum(axis=1).std() @ abs(rng.normal(size=(2, 100_000)))
    labels = (scores > rng.normal(size=(2, 1, 100_000))).sum(axis=0)
    weights = brute.oracle(3, 0.1)[labels[:6], said[:, None]].prod(axis=0) / 0.9**6
    exact = np.array([(labels == rank) @ weights for rank in range(3)]).T / weights.sum()

    answers = [Answer(row, rank, rank, (rank, rank)) for row, rank in enumerate(said)]
    table = AnswerTable.of(answers, order.point_of_row, Panel(ErrorRates(3, 0.1)))
    prior, shares, marginals = FormulaPrior(order, 3), [], []
    for _ in range(8):
        fit = prior.start(rng)
        for count in range(1, 7):
            fit = prior.update(fit, table.first(count, table.panel), rng)
        shares.append(prior.belief(fit, table).shares[order.point_of_row])
        marginals.append(np.exp(fit.log_marginal))
    assert np.mean(shares, axis=0) == pytest.approx(exact, abs=0.05)
    assert np.mean(marginals) == pytest.approx(weights.mean(), rel=0.2)


def test_a_clean_weighted_sum_is_recognised_from_the_same_questions():
    found = []
    for seed in range(4):
        X = pool(600, 3, seed)
        truth = classes(X @ [3, 2, 1], 4)
        auto = interview(create("bayes", X, range(4), seed=seed), truth, 30)
        known = {answer.row: answer.lowest for answer in auto.answers}
        additive = create("bayes", X, range(4), seed=seed, prior="additive", known=known)
        assert auto.ask() == additive.ask()
        found.append([wrong(auto, truth), auto.expected_errors() / 600, wrong(additive, truth)])
    actual, expected, without = np.mean(found, axis=0)
    assert 0.6 < expected / actual < 1.6
    assert actual < without


def test_noise_is_not_blamed_on_the_expert_where_few_rows_compare():
    rng, X = np.random.default_rng(0), pool(600, 11)
    said = classes(X.sum(axis=1) + rng.normal(0, 1, 600), 4)
    truth = relabel(X, said, as_is=True).labels
    learner = create("bayes", X, range(4), known=dict(enumerate(said[:60])))
    assert 0.75 < learner.expected_errors() / 600 / wrong(learner, truth) < 1.33
    assert np.mean(learner.predict()[:60] != said[:60]) < 0.1
