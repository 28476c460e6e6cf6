"""The generators, the oracle and the measures."""

from collections import Counter

import numpy as np
import pytest

from monoopt.errors import MonooptError
from monoopt.experiments import Oracle, generate, quality
from monoopt.experiments.measures import calibration
from tests.active.brute import dominance


@pytest.mark.parametrize(
    ("name", "comparability", "levels"),
    [("Chain", 1, 2), ("High", 0.85, 2), ("Middle", 0.5, 2), ("Low", 0.14, 2), ("Chain3", 1, 3)],
)
def test_the_generators_match_table_6_1(name, comparability, levels):
    shares, labels = [], set()
    for seed in range(10):
        X, truth = generate(name, seed=seed)
        below = dominance(X)
        assert not (below & (truth[:, None] > truth)).any()
        shares.append((below.sum() - 100) / 4950)
        labels |= set(truth)
    assert np.mean(shares) == pytest.approx(comparability, abs=0.03)
    assert labels == set(range(levels))


def test_every_truth_on_a_chain_is_equally_likely():
    counts = Counter(tuple(sorted(generate("Chain3", rows=3, seed=seed)[1])) for seed in range(600))
    assert len(counts) == 10
    assert sum((count - 60) ** 2 / 60 for count in counts.values()) < 27.9  # chi-square, 9 df, p = 0.001


def test_the_oracle_follows_equation_6_4():
    oracle = Oracle([1] * 20_000, n_levels=4, error_rate=0.25)
    assert oracle.chances[1] == pytest.approx([0.1, 0.75, 0.1, 0.05])
    first, second = (np.array([oracle.answer(row, time) for row in range(20_000)]) for time in (0, 1))
    assert np.bincount(first) / 20_000 == pytest.approx(oracle.chances[1], abs=0.01)
    assert np.mean((first != 1) & (second != 1)) == pytest.approx(0.25**2, abs=0.01)


def test_answers_do_not_depend_on_the_order_of_the_questions():
    forwards, backwards = (Oracle([0] * 50, 3, 0.5, seed=4) for _ in range(2))
    questions = [(row, time) for row in range(50) for time in (0, 1)]
    assert [forwards.answer(*q) for q in questions] == [backwards.answer(*q) for q in questions[::-1]][::-1]


def test_quality():
    assert quality([0, 0], [2, 2], [0, 1], 3) == (0, 0, 0)
    assert quality([0, 1], [0, 1], [0, 1], 3) == (1, 1, 1)
    assert quality([0, 1], [0, 2], [0, 1], 3) == pytest.approx((0.75, 0.5, 0.6))
    assert pytest.approx(2 * 0.5 / 1.5) == quality([1, 1], [1, 1], [0, 1], 2).Q


def test_calibration():
    found = calibration(
        np.array([[0.25, 0.75], [0.25, 0.75], [1, 0]]), np.array([1, 1, 0]), np.array([1, 0, 0])
    )
    assert found["brier"] == pytest.approx((0.125 + 1.125) / 3, abs=1e-6)
    assert [found[key][7:] for key in ("rows", "claimed", "right")] == [[2, 0, 1], [1.5, 0, 1], [1, 0, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate("Medium"), "Choose from: Chain"),
        (lambda: generate("Low", levels=1), "levels must be"),
        (lambda: Oracle([0, 1], 2, 10), "share from 0 to 1"),
        (lambda: Oracle([1, 2], 2, 0.1), "rank from 0 to 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(MonooptError, match=message):
        call()
