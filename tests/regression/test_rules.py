"""Bounds, a kept total and grades, against every table of a small case."""

from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import monoopt
from monoopt import InfeasibleError, LimitError, MonooptError, SolverError
from monoopt.regression import bounded, grades
from tests.regression import brute

LOSSES = ["squared", "poisson"]


def random_case(rng, n, bounded_share=0.4):
    X, options, below = brute.random_order(rng, n)
    y = rng.integers(0, 4, n) / 2 if rng.integers(2) else rng.random(n) * 2 * (rng.random(n) < 0.8)
    weights = np.append(rng.choice([0, 1, 1, 2.5, 7], n - 1), 1)
    centres = rng.integers(1, 5, n) / 4 if rng.integers(3) == 0 else 0.25 + below.sum(axis=0) / 4
    lower = np.where(rng.random(n) < bounded_share, centres - rng.integers(0, 2, n) / 4, np.nan)
    upper = np.where(rng.random(n) < bounded_share, centres + rng.integers(0, 3, n) / 4, np.nan)
    return X, options, below, y, weights, lower, upper


def implied(below, lower, upper, loss="squared"):
    lower = np.fmax(lower, 0 if loss == "poisson" else -np.inf)
    lows = np.where(below, lower[:, None], -np.inf).max(axis=0)
    return lows, np.where(below, np.fmin(upper, np.inf), np.inf).min(axis=1)


def assert_obeys(fit, below, y, weights, lower, upper, loss, keep_total=False):
    fitted = np.asarray(fit.fitted)
    assert brute.is_monotone(fitted, below)
    assert not ((fitted < lower) | (fitted > upper)).any()
    assert fit.loss == pytest.approx(brute.loss(y, fitted, weights, loss), abs=1e-12)
    if keep_total:
        assert weights @ fitted == pytest.approx(weights @ y, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("keep_total", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_no_direction_improves_a_bounded_fit(loss, keep_total):
    """The loss is convex, so a fit is optimal if no table that obeys the rules lies downhill from it."""
    rng, solved = np.random.default_rng(1), 0
    for _ in range(80):
        X, options, below, y, weights, lower, upper = random_case(rng, int(rng.integers(1, 12)), rng.random())
        lows, highs = implied(below, lower, upper, loss)
        rules = {"lower": lower, "upper": upper, "loss": loss, "keep_total": keep_total}
        try:
            fit = monoopt.regress(X, y, weights, **options, **rules)
        except InfeasibleError:
            least, most = (weights[weights > 0] @ each[weights > 0] for each in (lows, highs))
            assert (lows > highs).any() or (keep_total and not least + 1e-9 < weights @ y <= most)
            continue
        assert_obeys(fit, below, y, weights, lower, upper, loss, keep_total)
        assert (fit.status, fit.bound) == ("optimal", fit.loss)
        fitted, pairs = fit.fitted, np.argwhere(below)
        slopes = weights * (fitted - y if loss == "squared" else 1 - y / np.maximum(fitted, 1e-300))
        unit = np.eye(len(y))
        total = ([weights], [weights @ y]) if keep_total else (None, None)
        near = np.column_stack([np.maximum(lows, fitted - 1), np.minimum(highs, fitted + 1)])
        best = linprog(slopes, unit[pairs[:, 0]] - unit[pairs[:, 1]], np.zeros(len(pairs)), *total, near)
        assert best.fun >= slopes @ fitted - 1e-7
        solved += 1
    assert solved > 25


def test_clipping_the_free_fit_is_not_enough():
    assert monoopt.regress([1, 2], [4, 0], lower=[np.nan, 3]).fitted.tolist() == [3, 3]
    assert monoopt.regress([1, 2], [4, 0], upper=[1, None]).fitted.tolist() == [1, 1]
    assert monoopt.regress([[0, 0], [0, 1], [1, 0]], [6, 0, 2], upper=[9, 1, 9]).fitted.tolist() == [1, 1, 2]


def test_rates_of_zero_rise_together_when_the_others_cannot_make_the_total():
    fit = monoopt.regress([1, 2, 3], [0, 0, 6], upper=[0.5, 9, 4], keep_total=True, loss="poisson")
    assert fit.fitted.tolist() == pytest.approx([0.5, 1.5, 4])


def test_an_empty_cell_keeps_its_bounds_and_binds_the_others():
    fit = monoopt.regress([1, 2, 3], [1, np.nan, 2], [1, 0, 1], lower=[np.nan, 5, np.nan])
    assert fit.fitted.tolist() == fit.predict([1, 2, 3]).tolist() == [1, 5, 5]


@pytest.mark.parametrize(("scale", "shift"), [(1e-90, 0), (1e90, 0), (1, 1e9), (1e-7, -1e3)])
def test_bounds_and_a_total_at_any_magnitude(scale, shift):
    rng = np.random.default_rng(2)
    X, weights = rng.random((60, 2)), 10.0 ** rng.integers(-6, 6, 60)
    y = X.sum(axis=1) + rng.normal(0, 0.3, 60)
    lower, upper = X.sum(axis=1) - 0.4, X.sum(axis=1) + 0.4
    plain = monoopt.regress(X, y, weights, lower=lower, upper=upper, keep_total=True).fitted
    y, lower, upper = (each * scale + shift for each in (y, lower, upper))
    fitted = monoopt.regress(X, y, weights, lower=lower, upper=upper, keep_total=True).fitted
    assert (fitted - shift) / scale == pytest.approx(plain, abs=1e-5)


def tables_of(values, below, lower, upper):
    tables = np.array(list(product(values, repeat=len(below))))
    keep = ~((tables < lower) | (tables > upper)).any(axis=1)
    for low, high in np.argwhere(below):
        keep &= tables[:, low] <= tables[:, high]
    return tables[keep]


def test_a_bounded_quantile_is_the_lowest_optimum():
    rng = np.random.default_rng(3)
    for _ in range(80):
        X, options, below, y, weights, lower, upper = random_case(rng, int(rng.integers(1, 5)))
        quantile = float(Fraction(rng.choice(["1/2", "1/4", "9/10"])))
        values = np.unique([*y, *lower, *upper])
        tables = tables_of(values[~np.isnan(values)], below, lower, upper)
        if not len(tables):
            with pytest.raises(InfeasibleError):
                monoopt.regress(X, y, weights, quantile, lower=lower, upper=upper, **options)
            continue
        fit = monoopt.regress(X, y, weights, quantile, lower=lower, upper=upper, **options)
        losses = ((y - tables) * (quantile - (y < tables))) @ weights
        lowest = tables[losses < losses.min() + 1e-12].min(axis=0)
        assert np.array_equal(fit.fitted[weights > 0], lowest[weights > 0])
        assert brute.is_monotone(fit.fitted, below)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_list_of_values_is_exact(loss):
    rng = np.random.default_rng(4)
    for _ in range(100):
        X, options, below, y, weights, lower, upper = random_case(
            rng, int(rng.integers(1, 7)), rng.random() / 2
        )
        values = rng.choice(np.arange(9) / 4, rng.integers(1, 5), replace=False)
        best = min(
            (brute.loss(y, each, weights, loss) for each in tables_of(values, below, lower, upper)),
            default=np.inf,
        )
        rules = {"lower": lower, "upper": upper, "loss": loss, "grades": values}
        if best == np.inf:
            with pytest.raises(InfeasibleError):
                monoopt.regress(X, y, weights, **options, **rules)
            continue
        fit = monoopt.regress(X, y, weights, **options, **rules)
        assert_obeys(fit, below, y, weights, lower, upper, loss)
        assert np.isin(fit.fitted, values).all()
        assert (fit.status, fit.loss) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("floor", "cap"), [(np.nan, np.nan), (0.4, 1.2)])
def test_a_number_of_grades_is_exact_under_a_floor_and_a_cap(loss, floor, cap):
    rng = np.random.default_rng(5)
    for _ in range(30):
        X, options, below, y, weights, *_ = random_case(rng, n := int(rng.integers(2, 7)))
        count, lower, upper = int(rng.integers(1, 4)), np.full(n, floor), np.full(n, cap)
        fit = monoopt.regress(X, y, weights, lower=floor, upper=cap, loss=loss, grades=count, **options)
        assert_obeys(fit, below, y, weights, lower, upper, loss)
        assert len(fit.table()) <= count
        best = brute.best_graded(below, y, weights, loss, count, *implied(below, lower, upper, loss))
        assert (fit.status, fit.loss) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize("loss", LOSSES)
def test_a_search_obeys_every_rule_and_claims_only_what_is_true(loss):
    rng, outcomes = np.random.default_rng(6), []
    for _ in range(70):
        X, options, below, y, weights, lower, upper = random_case(
            rng, int(rng.integers(2, 6)), rng.random() / 2
        )
        count, share, total = int(rng.integers(2, 4)), rng.choice([0, 0.1, 0.3]), bool(rng.integers(2))
        best = brute.best_graded(
            below, y, weights, loss, count, *implied(below, lower, upper, loss), share, total
        )
        rules = {"lower": lower, "upper": upper, "grades": count, "min_weight": share, "keep_total": total}
        try:
            fit = monoopt.regress(X, y, weights, loss=loss, **options, **rules)
        except InfeasibleError:
            assert best == np.inf
            continue
        except LimitError:
            outcomes += ["missed"] if best < np.inf else []
            continue
        assert_obeys(fit, below, y, weights, lower, upper, loss, total)
        assert len(fit.table()) <= count
        assert fit.table().weight.min() >= share * weights.sum() - 1e-9
        assert fit.bound - 1e-7 <= best <= fit.loss + 1e-7
        assert (fit.status == "optimal") == (fit.bound == fit.loss)
        outcomes.append("best" if fit.loss < best + 1e-7 else "worse")
    assert outcomes.count("best") > 0.85 * len(outcomes)
    assert outcomes.count("missed") <= 1


def test_the_table_lists_the_grades():
    fit = monoopt.regress([1, 2, 3, 4, 5], [1, 2, np.nan, 8, 9], [1, 3, 0, 1, 1], grades=2)
    expected = {"value": [1.75, 8.5], "rows": [3, 2], "weight": [4.0, 2.0], "observed": [1.75, 8.5]}
    assert fit.table().to_dict("list") == expected


def test_an_outlier_costs_the_other_grades_no_precision():
    y = np.array([-1e9, 0, 1e-3, 1, 1.001, 2, 1e9])
    assert monoopt.regress(np.arange(7), y, grades=5).table().rows.tolist() == [1, 2, 2, 1, 1]


@pytest.mark.parametrize(
    ("rules", "error", "message"),
    [
        (
            {"lower": [2, None, None], "upper": [None, None, 1]},
            InfeasibleError,
            "'a' must be at least 2.*'c' must be at most 1.*Relax",
        ),
        ({"lower": [2, 1, 1], "upper": [2, 3, 1]}, InfeasibleError, "'a' is fixed at 2.*'c' is fixed at 1"),
        ({"lower": 2, "upper": 1}, InfeasibleError, "on 3 rows"),
        (
            {"lower": [0, 1.2, 0], "upper": 1.8, "grades": [1, 2]},
            InfeasibleError,
            "None of the listed grades",
        ),
        ({"lower": 5, "grades": [1, 2]}, InfeasibleError, "add a grade"),
        ({"lower": 3, "upper": 4, "keep_total": True}, InfeasibleError, "total of 6 .* from 9 to 12"),
        ({"lower": [1, 2, 3], "upper": [1, 2, 3], "grades": 2}, InfeasibleError, "at least 3 grades"),
        (
            {"lower": [1, 2, 2], "upper": [1, 3, 3], "min_weight": 0.4},
            InfeasibleError,
            "33.333% of the weight",
        ),
        ({"upper": [0, 9, 9], "loss": "poisson"}, InfeasibleError, "'a' at 0"),
        ({"upper": -1, "loss": "poisson"}, InfeasibleError, "at least 0"),
        ({"y": [1, -1, 1], "loss": "poisson"}, MonooptError, "-1 for row 'b'"),
        ({"lower": [1, "2", 3]}, MonooptError, "'2' for row 'b'"),
        ({"lower": np.inf}, MonooptError, "finite number"),
        ({"upper": [1, 2]}, MonooptError, "each of the 3 rows"),
        ({"loss": "l1"}, MonooptError, "'squared' or 'poisson'"),
        ({"grades": 0}, MonooptError, "grades"),
        ({"grades": 2.5}, MonooptError, "grades"),
        ({"grades": []}, MonooptError, "at least one"),
        ({"min_weight": 5}, MonooptError, "share"),
        ({"grades": [1, 2], "keep_total": True}, MonooptError, "cannot go with keep_total"),
        ({"grades": [1, 2], "min_weight": 0.1}, MonooptError, "cannot go with min_weight"),
        ({"quantile": 0.5, "keep_total": True, "grades": 2}, MonooptError, "keep_total or grades"),
        ({"y": [1e200, 2, 3], "grades": 2}, LimitError, "another unit"),
        (
            {"lower": [0, 0, 3.5], "upper": [0.5, 0.5, 3.5], "grades": 2, "min_weight": 0.34},
            InfeasibleError,
            "weight",
        ),
    ],
)
def test_refusals_name_the_cause(rules, error, message):
    with pytest.raises(error, match=f"(?s){message}"):
        monoopt.regress([1, 2, 3], **{"y": [1, 2, 3]} | rules, ids=list("abc"))


def test_a_clash_gives_its_rows():
    X = pd.DataFrame({"age": [30, 40, 50]})
    with pytest.raises(InfeasibleError, match="age: 50 against 30") as caught:
        monoopt.regress(X, [1, 2, 3], lower=[2, 0, 0], upper=[9, 9, 1])
    assert [clash.rows for clash in caught.value.clashes] == [(0, 2)]


def test_rules_that_are_neither_met_nor_ruled_out_are_not_called_impossible():
    with pytest.raises(LimitError, match="did not prove"):
        monoopt.regress([1, 2, 3], [1, 2, 3], lower=[0, 0, 3], upper=[1, 3, 3], min_weight=0.4)


@pytest.mark.parametrize(
    ("values", "keep_total"),
    [([1, 2, 2], False), ([1.5, 2, 3], False), ([1, 1, 2.5], False), ([1, 1, 3], False), ([1, 1, 2], True)],
)
def test_a_wrong_bounded_fit_gives_no_result(values, keep_total, monkeypatch):
    monkeypatch.setattr(bounded, "fit_within", lambda *_: np.array(values, float))
    monkeypatch.setattr(bounded, "_MOST_SHIFTS", 1)
    with pytest.raises(SolverError):
        monoopt.regress([1, 2, 3], [4, 0, 2], upper=[1, 9, 9], keep_total=keep_total)


def test_a_table_that_breaks_a_rule_gives_no_result(monkeypatch):
    monkeypatch.setattr(grades.GradeSearch, "fitted", np.array([1.0, 2.0, 3.0]))
    with pytest.raises(SolverError):
        monoopt.regress([1, 2, 3], [1, 2, 3], grades=2)


@pytest.mark.parametrize("loss", LOSSES)
def test_grades_under_a_floor_and_a_total_are_often_proved_optimal(loss):
    y = [0, 0.1, 0.3, 1, 1.2, 3, 3.4]
    fit = monoopt.regress(np.arange(7), y, lower=0.2, keep_total=True, grades=3, loss=loss)
    assert (fit.status, fit.table().rows.tolist(), fit.fitted[0]) == ("optimal", [3, 2, 2], 0.2)


def test_a_total_that_is_met_to_rounding_ends_the_search(monkeypatch):
    fits, fit_within = [], bounded.fit_within
    monkeypatch.setattr(bounded, "fit_within", lambda *given: fits.append(1) or fit_within(*given))
    rng = np.random.default_rng(7)
    for offset in (0, 1, 1e3, 1e6, 1e9):
        X = rng.random((300, 2))
        mean = offset + X.sum(axis=1)
        monoopt.regress(X, rng.normal(mean, 0.5), lower=mean - 0.2, upper=mean + 0.2, keep_total=True)
    assert len(fits) <= 5 * 5
