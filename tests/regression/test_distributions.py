import numpy as np
import pytest

from monoopt import MaxChanges, MonooptError, Problem
from tests.reference import clean_set, reference_rows
from tests.regression import brute


def above(shares):
    return 1 - shares.cumsum(axis=1)[:, :-1]


def assert_in_stochastic_order(shares, below):
    assert (shares >= 0).all()
    assert (shares.sum(axis=1) == 1).all()
    assert all(brute.is_monotone(column, below) for column in above(shares).T)


def test_each_threshold_is_a_least_squares_fit():
    rng = np.random.default_rng(1)
    for _ in range(40):
        X, options, below = brute.random_order(rng, 7)
        y, weights = rng.integers(0, 4, 7), np.append(rng.integers(0, 4, 6), 1)
        shares = Problem(X, y, weights=weights, levels=range(4), **options).distributions()
        assert_in_stochastic_order(shares, below)
        for threshold, fitted in enumerate(above(shares).T):
            expected = brute.least_squares(below, y > threshold, weights)
            assert fitted[weights > 0] == pytest.approx(expected[weights > 0], abs=1e-12)


def test_reference_values():
    for line in reference_rows("regressions.csv"):
        X, y = clean_set(line["data"])
        problem = Problem(X, y)
        errors = above(problem.distributions()) - (y[:, None] > np.array(problem.levels[:-1]))
        assert (errors**2).sum() == pytest.approx(float(line["squared_error_of_distributions"]), abs=1e-6)


def test_each_vote_counts_as_a_row():
    rng = np.random.default_rng(2)
    X, votes = rng.random((20, 2)), rng.integers(1, 4, (20, 3))
    rows, labels = (np.repeat(each.ravel(), votes.ravel()) for each in np.indices(votes.shape))
    assert Problem(X, votes=votes).distributions()[rows] == pytest.approx(
        Problem(X[rows], labels).distributions()
    )


def test_rules_on_rows_act_as_rows_of_endless_weight():
    rng = np.random.default_rng(3)
    X, y = rng.random((40, 2)), rng.integers(0, 4, 40)
    y[0], pins = 2, np.arange(40) == 0
    shares = Problem(X, y, pins=pins).distributions()
    assert shares[0].tolist() == [0, 0, 1, 0]
    assert shares == pytest.approx(Problem(X, y, weights=1 + pins * 10**12).distributions(), abs=1e-9)
    capped = Problem(X, y, max_up=1).distributions()
    assert not capped[np.arange(4) > y[:, None] + 1].any()
    assert_in_stochastic_order(capped, brute.below_matrix(X))


def test_an_exempt_row_keeps_its_label_and_binds_no_other():
    shares = Problem([1, 2, 3], [1, 0, 0], exempt=[True, False, False]).distributions()
    assert shares.tolist() == [[0, 1], [1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("unlabelled", "expected"), [("skip", [np.nan] * 2), ("infer", [1, 0]), ("predict", [0, 1])]
)
def test_blank_labels(unlabelled, expected):
    shares = Problem([1, 2, 3, 4], [0, None, 1, 1], unlabelled=unlabelled).distributions()
    np.testing.assert_array_equal(shares, [[1, 0], expected, [0, 1], [0, 1]])


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"then": "zero-one"}, "then"),
        ({"previous": [0, 0]}, "previous"),
        ({"exceptions": "fewest"}, "fewest"),
        ({"costs": [[0, 1], [1, 0]]}, "costs"),
        ({"constraints": [MaxChanges(1)]}, "MaxChanges"),
    ],
)
def test_other_options_are_refused_by_name(options, name):
    with pytest.raises(MonooptError, match=name):
        Problem([1, 2], [1, 0], **options).distributions()
