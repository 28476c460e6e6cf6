"""The conditions under which a fit is optimal. They start from the rows, and trust nothing of the fitting.

A monotone fit is optimal when a flow that runs upwards, between points of equal value, balances what each
point would gain by moving. Then no upper set gains by rising, and no lower set by falling. A point that a
bound holds need not balance on that side. With a kept total, the fit must be optimal for a shifted y.
"""

from fractions import Fraction

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.compiling.jit import kernel
from monoopt.errors import SolverError
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder
from monoopt.regression.rules import Box, Rules
from monoopt.solvers.cuts.wide_cut import Flow

TOLERANCE = 5e-10  # of the range of y. It leaves as much again for the rounding of the check itself


def check_least_squares(
    order: Order, y: Floats, weights: Floats, values: Floats, flow: Flow, units: Floats
) -> None:
    """The fit is exact for a y that is within the tolerance of this one, and so as near to the optimum."""
    _check_monotone(order, values)
    residuals, allowed = _residuals(order, y, weights, values)
    _require((np.abs(residuals - _scaled_outflow(order, values, flow, units)) <= allowed).all())


def check_chains(order: Order, y: Floats, weights: Floats, values: Floats, chains: Ints) -> None:
    """On a chain, no start of a level may pull it down, and no end may pull it up."""
    linked, steps = chains[1:] == chains[:-1], np.diff(values)
    _require((steps[linked] >= 0).all())
    residuals, allowed = _residuals(order, y, weights, values)
    tied = linked & (steps == 0)
    _require(_stays_positive(allowed + residuals, tied))
    _require(_stays_positive((allowed - residuals)[::-1].copy(), tied[::-1].copy()))


def check_bounded(
    order: Order, y: Floats, weights: Floats, values: Floats, own: Box, *proofs: tuple[Flow, Floats]
) -> None:
    """With one flow against moves up and one against moves down, each with what a unit of it stands for."""
    fitted = values[order.point_of_row]
    seen = np.append(y[weights > 0], fitted[weights > 0])
    allowed = order.gather(np.add, weights) * (TOLERANCE * np.ptp(seen) + 4 * np.spacing(np.abs(seen).max()))
    residuals = order.gather(np.add, weights * (y - fitted))
    for (flow, units), is_held, sign in zip(proofs, _held(order, values, own), (1, -1), strict=True):
        _require(
            (sign * (residuals - _scaled_outflow(order, values, flow, units)) <= allowed)[~is_held].all()
        )


def check_saturated(order: Order, y: Floats, weights: Floats, values: Floats, own: Box) -> None:
    """At a given total, the Poisson deviance is least if every positive rate is as high as it may be."""
    _require(_held(order, values, own)[0][order.point_of_row[(y > 0) & (weights > 0)]].all())


def check_total(y: Floats, weights: Floats, fitted: Floats) -> None:
    _require(abs(weights @ (y - fitted)) <= TOLERANCE * (weights @ (np.abs(y) + np.abs(fitted))))


def check_rules(order: Order, y: Floats, weights: Floats, fitted: Floats, rules: Rules) -> None:
    """The finished table, with its rows of weight 0, obeys every rule. That alone proves no optimum."""
    values = fitted[order.row_of_point]
    _require(np.array_equal(values[order.point_of_row], fitted))
    _check_monotone(order, values)
    _require(((rules.own.lows <= fitted) & (fitted <= rules.own.highs)).all())
    grades, grade_of_row = np.unique(fitted, return_inverse=True)
    _require(rules.grades is None or len(grades) <= rules.grades)
    _require(rules.allowed is None or np.isin(grades, rules.allowed).all())
    _require(np.bincount(grade_of_row, weights).min() >= (1 - TOLERANCE) * rules.min_weight * weights.sum())
    if rules.keep_total:
        check_total(y, weights, fitted)


def check_quantile(
    order: Order, y: Floats, weights: Array, quantile: Fraction, values: Floats, own: Box, *flows: Flow
) -> None:
    """In exact integers, with one flow against moves up and one against moves down."""
    fitted = values[order.point_of_row]
    sides = zip(flows, _held(order, values, own), (y <= fitted, y < fitted), (1, -1), strict=True)
    for flow, is_held, passed, sign in sides:
        slopes = weights * quantile.numerator - np.where(passed, weights, 0) * quantile.denominator
        _require((sign * (order.gather(np.add, slopes) - _outflow(order, values, flow)) <= 0)[~is_held].all())


def _held(order: Order, values: Floats, own: Box) -> tuple[Bools, Bools]:
    """The points that cannot rise, as a row of their level above them is at its bound; and cannot fall."""
    ranks, fitted = _check_monotone(order, values), values[order.point_of_row]
    _require(((own.lows <= fitted) & (fitted <= own.highs)).all())
    capped, floored = (order.gather(np.maximum, fitted == ends) for ends in (own.highs, own.lows))
    if capped.any():
        capped = order.min_above(np.where(capped, ranks, ranks + 1)) == ranks
    if floored.any():
        floored = order.max_below(np.where(floored, ranks, ranks - 1)) == ranks
    return capped, floored


def _residuals(order: Order, y: Floats, weights: Floats, values: Floats) -> tuple[Array, Array]:
    """For each point, its weighted residual and the error that is allowed in it."""
    residuals: Array = weights * (y - values[order.point_of_row])
    allowed: Array = weights * (TOLERANCE * np.ptp(y))
    return order.gather(np.add, residuals), order.gather(np.add, allowed)


def _check_monotone(order: Order, values: Floats) -> Ints:
    """Return the ranks of the values."""
    ranks = np.unique(values, return_inverse=True)[1].astype(np.int32)
    _require(np.isfinite(values).all() and order.is_monotone(ranks))
    return ranks


def _scaled_outflow(order: Order, values: Floats, flow: Flow, units: Floats) -> Floats:
    tails, heads = flow.arcs.T
    _require((units >= 0).all() and (units[tails] == units[heads]).all())
    return _outflow(order, values, flow).astype(np.float64) * units


def _outflow(order: Order, values: Floats, flow: Flow) -> Array:
    """What each point sends, less what it takes, by a flow that must run upwards within the levels."""
    tails, heads = flow.arcs.T
    _require((flow.amounts >= 0).all() and (values[tails] == values[heads]).all())
    if isinstance(order, CriteriaOrder):
        _require(all((column[tails] <= column[heads]).all() for column in order.coordinates.T))
    else:
        lower, upper = order.cover_pairs()
        _require(np.isin(tails.astype(np.int64) << 32 | heads, lower.astype(np.int64) << 32 | upper).all())
    outflow = np.zeros(order.n_points, dtype=flow.amounts.dtype)
    np.add.at(outflow, tails, flow.amounts)
    np.subtract.at(outflow, heads, flow.amounts)
    return outflow


@kernel
def _stays_positive(terms: Floats, tied: Array) -> bool:
    """Is every running sum at least 0? The sum starts again at each term that is not tied to the last."""
    total = 0.0
    for at in range(len(terms)):
        total = terms[at] + (total if at > 0 and tied[at - 1] else 0.0)
        if not total >= 0:
            return False
    return True


def _require(holds: bool | np.bool_) -> None:
    if not holds:
        raise SolverError("The fit does not meet the conditions of an optimum, so there is no result.")
