import highspy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression

import monoopt
from monoopt import MonooptError, SolverError, progress
from monoopt.order.build import make_order
from monoopt.regression import blocks, chain, pooling
from monoopt.solvers.cuts.wide_cut import Flow
from tests.reference import clean_set, reference_rows
from tests.regression import brute

WEIGHTS = {
    "equal": lambda rng, n: np.ones(n),
    "some zero": lambda rng, n: np.append(rng.integers(0, 3, n - 1), 1),
    "fractions": lambda rng, n: rng.random(n),
    "far apart": lambda rng, n: 10.0 ** rng.choice([-40, -20, 0, 20, 40], n) * rng.integers(1, 3, n),
}


@pytest.mark.parametrize("kind", WEIGHTS)
def test_agrees_with_exact_fractions(kind):
    rng = np.random.default_rng(1)
    for _ in range(60):
        n = int(rng.integers(1, 8))
        X, options, below = brute.random_order(rng, n)
        y = rng.normal(size=n) if rng.integers(2) else rng.integers(0, 3, n) / 10
        weights = WEIGHTS[kind](rng, n)
        fit = monoopt.regress(X, y, weights, **options)
        assert brute.is_monotone(fit.fitted, below)
        errors = fit.fitted - brute.least_squares(below, y, weights)
        assert np.abs(errors[weights > 0]).max() <= 1e-9 * np.ptp(y)
        assert fit.loss == pytest.approx(weights @ (y - fit.fitted) ** 2)


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-320, 0), (1e-200, 0), (1e200, 0), (4e307, 0), (1, 1e15), (1e-7, -1e3), (1, 2e3)]
)
def test_any_magnitude(scale, shift):
    rng = np.random.default_rng(2)
    for _ in range(10):
        X, options, below = brute.random_order(rng, 7)
        y, weights = rng.uniform(-2, 2, 7) * scale + shift, rng.random(7) * rng.choice([1e-300, 1, 1e308])
        fitted = monoopt.regress(X, y, weights, **options).fitted
        allowed = 1e-9 * np.ptp(y) + 2 * np.spacing(np.abs(y).max())
        assert np.abs(fitted - brute.least_squares(below, y, weights)).max() <= allowed


def test_an_outlier_costs_the_other_rows_no_precision():
    rng = np.random.default_rng(3)
    X, y = rng.random((300, 2)), rng.random(300)
    with_outlier = monoopt.regress(np.vstack([X, [2, 2]]), np.append(y, 1e30)).fitted
    assert with_outlier[:-1] == pytest.approx(monoopt.regress(X, y).fitted, abs=1e-12)


def test_monotone_values_come_back_unchanged():
    rng = np.random.default_rng(4)
    for X in (rng.random((500, 3)), rng.integers(0, 3, (500, 3)), rng.integers(0, 50, (500, 1))):
        y = np.exp(X.sum(axis=1) / 7)
        fit = monoopt.regress(X, y, rng.random(500))
        assert np.array_equal(fit.fitted, y)
        assert fit.loss == 0


def by_highs(below, y, weights):
    highs, n = highspy.Highs(), len(y)
    highs.silent()
    highs.setOptionValue("qp_regularization_value", 0)
    highs.addVars(n, np.full(n, -highspy.kHighsInf), np.full(n, highspy.kHighsInf))
    highs.changeColsCost(n, np.arange(n), -weights * y)
    for pair in nx.transitive_reduction(nx.DiGraph(below & ~np.eye(n, dtype=bool))).edges:
        highs.addRow(0, highspy.kHighsInf, 2, np.array(pair), np.array([-1.0, 1.0]))
    highs.passHessian(n, n, highspy.HessianFormat.kTriangular, np.arange(n + 1), np.arange(n), weights)
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return np.array(highs.getSolution().col_value)


@pytest.mark.parametrize("dimensions", [2, 3, 4])
def test_agrees_with_a_quadratic_program(dimensions):
    rng = np.random.default_rng(dimensions)
    X, weights = rng.random((80, dimensions)), rng.uniform(0.5, 3, 80)
    y = X.sum(axis=1) + rng.normal(0, 0.5, 80)
    expected = by_highs(brute.below_matrix(X), y, weights)
    assert monoopt.regress(X, y, weights).fitted == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("spread", [1, 12])
def test_agrees_with_scikit_learn_by_pooling_and_by_cuts(spread, monkeypatch):
    monkeypatch.setattr(blocks, "_BATCH", 200)
    rng = np.random.default_rng(5)
    x, weights = rng.integers(0, 1500, 2000), rng.lognormal(0, spread, 2000)
    y = rng.normal(-x / 300)
    expected = IsotonicRegression(increasing=False).fit(x, y, weights).predict(x)
    for X, decreasing in ((x, 0), (np.column_stack([x, -x]), 0)):
        assert monoopt.regress(X, y, weights, decreasing=decreasing).fitted == pytest.approx(
            expected, abs=1e-9
        )


def test_reference_values():
    for line in reference_rows("regressions.csv"):
        X, y = clean_set(line["data"])
        fit = monoopt.regress(X, y)
        assert fit.loss == pytest.approx(float(line["squared_error"]), abs=1e-6)
        assert len(np.unique(fit.fitted)) == int(line["distinct_values"])


@pytest.mark.parametrize("quantile", [None, 0.5])
@pytest.mark.parametrize("fault", ["no cut", "ignores the order"])
def test_a_wrong_cut_gives_no_result(fault, quantile, monkeypatch):
    def cut(nodes):
        return (nodes.gains > 0) & (fault != "no cut"), Flow.joined([])

    monkeypatch.setattr(blocks, "heaviest_upper_set", cut)
    with pytest.raises(SolverError):
        monoopt.regress([[0, 0], [1, 1], [2, 2], [3, 3]], [0, 2, 1, 3], quantile=quantile)


@pytest.mark.parametrize("values", [[0, 2, 1, 3], [1.5] * 4, [0, 1.5, 1.5, 2.9], [0.1, 1.5, 1.5, 3]])
def test_wrong_pooling_gives_no_result(values, monkeypatch):
    monkeypatch.setattr(chain, "pool_adjacent_violators", lambda *_: np.array(values) * 2.0**898)
    with pytest.raises(SolverError):
        monoopt.regress([0, 1, 2, 3], [0, 2, 1, 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1, None, 3]}, "no value for row 'b'"),
        ({"y": [1, 2, np.nan]}, "no value for row 'c'"),
        ({"y": pd.array([pd.NA, 2, 3], dtype="Float64")}, "no value for row 'a'"),
        ({"y": [1, -np.inf, 3]}, "-inf for row 'b'"),
        ({"y": [1, "2", 3]}, "'2' for row 'b'"),
        ({"y": [1, 10**400, 3]}, "for row 'b'"),
        ({"y": np.arange(3).astype("m8[s]")}, "for row 'a'"),
        ({"y": [1, 2]}, "each of the 3 rows"),
        ({"weights": [1, -1, 1]}, "weight of row 'b'"),
        ({"weights": [0, 0, 0]}, "Every weight is zero"),
        ({"weights": [1, 1, 1e-200]}, "weight of row 'c'.*limit"),
        ({"quantile": 1}, "below 1"),
        ({"quantile": "median"}, "quantile must be a finite number"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(MonooptError, match=message):
        monoopt.regress([1, 2, 3], **{"y": [1, 2, 3]} | options, ids=list("abc"))


@pytest.mark.parametrize("quantile", [None, 0.5])
def test_a_fit_reports_progress_and_can_be_interrupted(quantile):
    def interrupt(task, done, total):
        if task == "Fitting the levels" and done:
            raise KeyboardInterrupt

    rng = np.random.default_rng(6)
    with progress.listen(interrupt), pytest.raises(KeyboardInterrupt):
        monoopt.regress(rng.random((300, 3)), rng.random(300), quantile=quantile)


def test_the_check_sees_one_violation_among_many_values():
    rng, verdicts = np.random.default_rng(7), set()
    order = make_order(X := rng.random((600, 3)), (), (), None, None)
    X = X[order.row_of_point]
    below = brute.below_matrix(X, [], [])
    for _ in range(60):
        ranks = (X.sum(axis=1) * 200).astype(np.int32) + 60
        ranks[rng.integers(600)] += rng.integers(-60, 60)
        verdicts.add(verdict := order.is_monotone(ranks))
        assert verdict == brute.is_monotone(ranks, below)
    assert verdicts == {True, False}


@pytest.mark.parametrize("distinct", [True, False])
def test_a_long_level_keeps_its_precision(distinct):
    y = np.repeat([2.1, 0.1], 150_000)
    fitted = monoopt.regress(np.arange(len(y)) * distinct, y, np.full(len(y), 0.1), as_is=True).fitted
    assert np.abs(fitted - 1.1).max() < 1e-14


@pytest.mark.parametrize("work", [3, 1500])
@pytest.mark.parametrize("labels", ["noisy", "yes or no", "tenths", "monotone"])
def test_pooling_gives_the_fits_of_the_cuts(labels, work, monkeypatch):
    rng, pooled, pool = np.random.default_rng(8), [], pooling._levels
    X = np.column_stack([rng.random((1500, 3)), rng.integers(0, 2, 1500)])
    chances = X[:, :3].mean(axis=1)
    y = {"noisy": rng.normal(chances, 0.3), "monotone": chances}.get(labels, rng.random(1500) < chances)
    y, weights = (y / 10 + 0.2 if labels == "tenths" else y), rng.integers(1, 9, 1500)

    def fits():
        bounds = [{}, {"lower": chances - 0.2, "upper": chances + 0.2}]
        return np.array([monoopt.regress(X, y, weights, segments=3, **each).fitted for each in bounds])

    expected = fits()
    monkeypatch.setattr(blocks, "_BATCH", 200)
    monkeypatch.setattr(pooling, "_LEAST_POINTS", 0)
    monkeypatch.setattr(pooling, "_WORK_A_POINT", work)
    monkeypatch.setattr(pooling, "_levels", lambda *given: pooled.append(1) or pool(*given))
    assert fits() == pytest.approx(expected, abs=1e-14)
    assert pooled or work == 3
