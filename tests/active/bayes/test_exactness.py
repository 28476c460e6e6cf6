"""The samplers and the dynamic programme, against enumeration."""

import networkx as nx
import numpy as np
import pytest

from monoopt.active import Answer
from monoopt.active.bayes import BayesLearner
from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.logistic import bounded_laws
from monoopt.active.bayes.posterior import shortlist
from monoopt.active.bayes.sampling import LABEL, LogisticLaws, Sampler
from monoopt.active.bayes.scores import Ramps, ScoreModel
from monoopt.active.bayes.staircase import StaircasePrior
from monoopt.active.bayes.uniform import Sample, UniformPrior
from monoopt.order.build import make_order
from tests.active.bayes import brute


def random_answers(rng, n, k, count):
    lows = rng.integers(k, size=count)
    highs = np.where(rng.random(count) < 0.3, rng.integers(lows, k), lows)
    return list(zip(rng.integers(n, size=count), lows, highs, strict=True))


def told(X, k, answers, **options):
    learner = BayesLearner(X, range(k), prior="uniform", **options)
    for row, low, high in answers:
        learner.tell(row, at_least=low, at_most=high)
    return learner


def answer_table(points, said, k, error_rate):
    answers = [Answer(point, rank, rank, (rank, rank)) for point, rank in zip(points, said, strict=True)]
    return AnswerTable.of(answers, np.arange(max(points) + 1), Panel(ErrorRates(k, error_rate)))


def logistic_chances(scores, thresholds):
    """[point, label, law], in double precision."""
    below = 1 / (1 + np.exp(scores[:, None] - thresholds[None]))
    return np.diff(below, axis=1, prepend=0, append=1)


@pytest.mark.parametrize("k", [2, 3, 7])
def test_the_expert_errs_as_the_published_oracle(k):
    assert ErrorRates(k, 0.2).chances == pytest.approx(brute.oracle(k, 0.2))


@pytest.mark.parametrize("seed", range(25))
def test_two_labels_on_two_criteria_are_exact_and_ask_the_best_question(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(9, 1 + seed % 2))
    answers, chances = random_answers(rng, 9, 2, seed % 6), brute.oracle(2, 0.15)
    functions = brute.monotone_functions(brute.dominance(X), 2)
    weights = brute.weights_after(functions, answers, chances)
    learner = told(X, 2, answers, error_rate=0.15, repeats=True)
    assert learner.probabilities() == pytest.approx(brute.marginals(functions, weights, 2))
    gains = brute.brier_gains(functions, weights, chances)
    assert gains[learner.ask()] == pytest.approx(gains.max())


@pytest.mark.parametrize("seed", range(4))
def test_sweeps_draw_whole_functions_with_the_right_frequencies(seed):
    rng, k, size = np.random.default_rng(seed), 3, 20_000
    order = make_order(rng.normal(size=(6, 2 + seed % 2)))
    table, scores, thresholds = (
        rng.uniform(0.2, 1, (6, k)),
        rng.normal(size=(6, 1)),
        np.array([[-0.5], [1.0]]),
    )
    logistic = LogisticLaws.of(np.tile(scores, size), np.tile(thresholds, size))
    labels, sampler = np.zeros((6, size), LABEL), Sampler(6, *order.cover_pairs())
    floor = 0.2 if seed > 1 else 1e-6
    for _ in range(20):
        sampler.sweep(labels, table, logistic, rng, floor)

    functions = brute.monotone_functions(brute.dominance(order.coordinates), k)
    chances = logistic_chances(scores, thresholds)[:, :, 0] + floor
    weights = (table * chances)[np.arange(6), functions].prod(axis=1)
    expected = size * weights / weights.sum()
    digits = k ** np.arange(6)
    seen = np.bincount(digits @ labels, minlength=k**6)[functions @ digits]
    assert seen.sum() == size
    assert ((seen - expected) ** 2 / expected).sum() < len(functions) + 5 * np.sqrt(2 * len(functions))


@pytest.mark.parametrize("floor", [1e-6, 0.05])
def test_a_law_given_the_others_is_that_of_the_functions_that_agree_elsewhere(floor):
    rng, k = np.random.default_rng(0), 3
    order = make_order(rng.normal(size=(6, 2)))
    functions = brute.monotone_functions(brute.dominance(order.coordinates), k)
    scores, thresholds, size = rng.normal(size=(6, 1)), np.array([[-0.5], [1.0]]), len(functions)
    logistic = LogisticLaws.of(np.tile(scores, size), np.tile(thresholds, size))
    sampler = Sampler(6, *order.cover_pairs())
    laws = sampler.laws_given_others(np.arange(6), functions.T.astype(LABEL, order="C"), logistic, floor)
    weights = (logistic_chances(scores, thresholds)[:, :, 0] + floor)[np.arange(6), functions].prod(axis=1)
    for point, member in np.ndindex(6, size):
        agree = np.delete(functions == functions[member], point, axis=1).all(axis=1)
        exact = brute.marginals(functions, weights * agree, k)[point]
        assert laws[point, :, member] == pytest.approx(exact, abs=1e-5)


def test_one_sweep_is_enough_on_a_long_chain():
    n, size = 400, 2000
    labels = np.zeros((n, size), LABEL)
    sampler = Sampler(n, np.arange(n - 1), np.arange(1, n))
    sampler.sweep(labels, np.ones((n, 2)), LogisticLaws.none(n, 2, size), np.random.default_rng(0))
    assert labels.mean(axis=1) == pytest.approx(np.arange(1, n + 1) / (n + 1), abs=0.04)


@pytest.mark.parametrize(("k", "as_graph"), [(2, True), (3, False), (3, True), (4, False)])
def test_sampled_probabilities_approach_the_exact_ones(k, as_graph):
    rng = np.random.default_rng(k)
    X = rng.integers(4, size=(7, 3))
    at_most, answers = brute.dominance(X), random_answers(rng, 7, k, 5)
    functions = brute.monotone_functions(at_most, k)
    exact = brute.marginals(functions, brute.weights_after(functions, answers, brute.oracle(k, 0.1)), k)
    X = nx.DiGraph(at_most & ~np.eye(7, dtype=bool)) if as_graph else X
    found = [told(X, k, answers, seed=seed).probabilities() for seed in range(16)]
    assert np.mean(found, axis=0) == pytest.approx(exact, abs=0.03)


def test_the_sampler_agrees_with_the_dynamic_programme_on_a_hundred_rows():
    rng = np.random.default_rng(0)
    order = make_order(rng.normal(size=(100, 2)))
    points = rng.choice(100, 12, replace=False)
    said = (order.coordinates[points].sum(axis=1) > 90).astype(int)
    answers = answer_table(points, said, 2, 0.2)
    exact = StaircasePrior(order).update(None, answers, rng)

    prior = UniformPrior(order, 2)
    fits = [prior.start(rng) for _ in range(6)]
    for count in range(1, 13):
        fits = [prior.update(fit, answers.first(count, answers.panel), rng) for fit in fits]
    high = np.hstack([fit.labels for fit in fits]).mean(axis=1)
    assert np.abs(high - exact.shares[:, 1]).mean() < 0.025
    assert np.mean([fit.log_marginal for fit in fits]) == pytest.approx(exact.log_marginal, abs=0.4)


def test_gains_of_a_sample_are_the_fall_in_the_brier_score():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(7, 2))
    order, functions = make_order(X), brute.monotone_functions(brute.dominance(X), 3)
    labels = functions.T[order.row_of_point].astype(LABEL)
    sample = Sample(labels.__getitem__, ErrorRates(3, 0.1), order.rows_per_point)
    gains = sample.gains(order.point_of_row, order.point_of_row[:0], rng)
    assert gains == pytest.approx(
        brute.brier_gains(functions, np.ones(len(functions)), brute.oracle(3, 0.1)), 1e-4
    )


def test_particles_agree_with_importance_sampling_from_the_prior():
    rng = np.random.default_rng(0)
    order = make_order(rng.normal(size=(30, 3)))
    model, everywhere = ScoreModel(Ramps.of(order, rng), 3, rng), np.arange(30)
    points = rng.choice(30, 5, replace=False)
    said = np.digitize(order.coordinates[points, 0], [10, 20])
    answers = answer_table(points, said, 3, 0.1)

    def likelihoods(particles):
        laws = model.logistic(particles, points).laws()
        return np.einsum("plm,lp->pm", laws, brute.oracle(3, 0.1)[:, said] / 0.9).prod(axis=0)

    def medians(particles):
        return model.logistic(particles, everywhere).medians()

    draws = [model.prior(rng) for _ in range(200)]
    weights = np.concatenate([likelihoods(each) for each in draws])
    fits = draws[:8]
    for count in range(1, 6):
        fits = [model.update(fit, answers.first(count, answers.panel), rng) for fit in fits]
    expected = np.hstack([medians(each) for each in draws]) @ weights / weights.sum()
    assert np.hstack([medians(fit) for fit in fits]).mean(axis=1) == pytest.approx(expected, abs=0.08)
    assert np.mean([fit.log_marginal for fit in fits]) == pytest.approx(np.log(weights.mean()), abs=0.2)


def test_bounded_laws_are_the_logistic_ones_cut_off():
    rng = np.random.default_rng(0)
    scores, thresholds = rng.normal(0, 3, (20, 50)), np.sort(rng.normal(0, 3, (4, 50)), axis=0)
    lowest, highest = np.sort(rng.integers(5, size=(2, 20, 50)), axis=0).astype(LABEL)
    ranks = np.arange(5)[:, None]
    inside = logistic_chances(scores, thresholds) * (lowest[:, None] <= ranks) * (ranks <= highest[:, None])
    found = bounded_laws(*LogisticLaws.of(scores, thresholds), lowest, highest)
    assert found == pytest.approx(inside / inside.sum(axis=1, keepdims=True), abs=1e-4)


def test_a_score_far_outside_its_bounds_takes_the_nearest_label():
    logistic = LogisticLaws.of(np.array([[-500.0], [500.0]]), np.array([[-60.0], [0.0], [60.0]]))
    found = bounded_laws(*logistic, np.ones((2, 1), LABEL), np.full((2, 1), 2, LABEL))
    assert found[:, :, 0] == pytest.approx(np.array([[0, 1, 0, 0], [0, 0, 1, 0]]), abs=1e-6)


def test_a_shortlist_gives_unbiased_sums():
    rng = np.random.default_rng(0)
    high, rows = rng.beta(0.2, 0.2, 3000), rng.integers(1, 5, 3000)
    shares, values = np.stack([1 - high, high], axis=1), rng.random(3000) * high * (1 - high)
    draws = [shortlist(shares, rows, rng) for _ in range(100)]
    assert len(draws[0][0]) < 1000
    assert np.mean([(values[chosen] / chance).sum() for chosen, chance in draws]) == pytest.approx(
        values.sum(), 0.02
    )
