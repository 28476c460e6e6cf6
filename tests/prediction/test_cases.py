"""Estimates respect what a row stands for."""

import numpy as np
import pytest

from monoopt import Problem
from monoopt.prediction.training import TrainingData

X, Y, COUNTS = [1, 1, 2, 2], [0, 1, 0, 1], [990, 10, 100, 900]


def cases_of(*arguments, **options):
    return TrainingData.of(Problem(*arguments, as_is=True, **options).instance, "fit").cases


@pytest.mark.parametrize(
    "problem", [Problem(X, Y, weights=COUNTS), Problem([1, 2], votes=np.reshape(COUNTS, (2, 2)))]
)
def test_counts_and_votes_are_many_cases(problem):
    assert problem.fit().probabilities([1, 2])[:, 1] == pytest.approx([0.01, 0.9], abs=0.01)
    assert problem.cross_validate().error == pytest.approx(110 / 2000)


@pytest.mark.parametrize("values", [4, 1000])
def test_weights_that_are_amounts_count_for_one_case_a_row_in_any_unit(values):
    rng = np.random.default_rng(0)
    table, y, amounts = (
        rng.integers(values, size=(300, 3)),
        rng.integers(3, size=300),
        rng.integers(1, 999, 300),
    )
    plain, scaled = (cases_of(table, y, weights=amounts * unit).weights for unit in (1, 10**6))
    assert (plain.sum(), plain.tolist()) == (pytest.approx(300), scaled.tolist())


def test_the_votes_on_one_item_stay_in_one_fold():
    rng = np.random.default_rng(0)
    for training, held_out in cases_of(rng.random((50, 3)), votes=rng.integers(1, 4, (50, 3))).folds(5, 0):
        assert set(training.rows).isdisjoint(held_out.rows)


@pytest.mark.parametrize("rows", [np.r_[:60, :60], np.r_[:60, :30, :10]])
def test_copies_do_not_flatter_the_error(rows):
    rng = np.random.default_rng(0)
    table, y = rng.integers(6, size=(60, 8)), rng.integers(3, size=60)
    assert cases_of(table[rows], y[rows]).rows.tolist() == list(range(60))
    if len(rows) == 120:
        once, copied = (
            Problem(table[each], y[each], as_is=True).cross_validate() for each in (range(60), rows)
        )
        assert (copied.error, copied.rows) == (once.error, 120)


def test_a_copy_does_not_vouch_for_a_wrong_label():
    table = np.random.default_rng(0).random((200, 10))
    y = np.digitize(table.sum(axis=1), [4.6, 5.4])
    wrong = np.flatnonzero(y != 1)[:10]
    y[wrong] = 2 - y[wrong]
    found = Problem(np.tile(table, (2, 1)), np.tile(y, 2)).suspects()
    assert np.flatnonzero(found.probability_wrong > 0.5).tolist() == [*wrong, *wrong + 200]


@pytest.mark.parametrize(("width", "noise"), [(3, 0), (9, 0), (9, 0.2)])
def test_rows_that_are_equal_by_nature_all_count(width, noise):
    rng = np.random.default_rng(0)
    table = rng.integers(4, size=(40, width))[rng.integers(40, size=500)]
    y = (table.mean(axis=1) > 1.5) ^ (rng.random(500) < noise)
    assert len(cases_of(table, y)) == 500
    assert len(cases_of(np.tile(table, (3, 1)), np.tile(y, 3))) == 500


@pytest.mark.parametrize("end", [1, -1])
def test_a_rare_grade_is_no_error_at_its_end_of_the_scale_but_is_one_elsewhere(end):
    x, y = np.arange(200), np.repeat([0, 1], 100)
    at_the_end, elsewhere = (Problem(end * x, end * np.where(x == row, 2, y)).suspects() for row in (199, 20))
    assert (at_the_end.probability_wrong[199] < 0.2, at_the_end.suggested[199]) == (True, 2 * end)
    assert elsewhere.probability_wrong[20] > 0.9
