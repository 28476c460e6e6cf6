"""The conditions under which a fit is optimal. They start from the rows, and trust nothing of the fitting.

A monotone fit is optimal when a flow that runs upwards, between points of equal value, balances what each
point would gain by moving. Then no upper set gains by rising, and no lower set by falling.
"""

from fractions import Fraction

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.compiling.jit import kernel
from monoopt.errors import SolverError
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder
from monoopt.solvers.cuts.wide_cut import Flow

TOLERANCE = 5e-10  # of the range of y. It leaves as much again for the rounding of the check itself


def check_least_squares(
    order: Order, y: Floats, weights: Floats, values: Floats, flow: Flow, units: Floats
) -> None:
    """The fit is exact for a y that is within the tolerance of this one, and so as near to the optimum."""
    _check_monotone(order, values)
    tails, heads = flow.arcs.T
    _require((units >= 0).all() and (units[tails] == units[heads]).all())
    residuals, allowed = _residuals(order, y, weights, values)
    _require((np.abs(residuals - _outflow(order, values, flow).astype(np.float64) * units) <= allowed).all())


def check_chains(order: Order, y: Floats, weights: Floats, values: Floats, chains: Ints) -> None:
    """On a chain, no start of a level may pull it down, and no end may pull it up."""
    linked, steps = chains[1:] == chains[:-1], np.diff(values)
    _require((steps[linked] >= 0).all())
    residuals, allowed = _residuals(order, y, weights, values)
    tied = linked & (steps == 0)
    _require(_stays_positive(allowed + residuals, tied))
    _require(_stays_positive((allowed - residuals)[::-1].copy(), tied[::-1].copy()))


def check_quantile(
    order: Order, y: Floats, weights: Array, quantile: Fraction, values: Floats, rising: Flow, falling: Flow
) -> None:
    """In exact integers, with one flow against moves up and one against moves down."""
    _check_monotone(order, values)
    fitted = values[order.point_of_row]
    for flow, passed, sign in ((rising, y <= fitted, 1), (falling, y < fitted, -1)):
        slopes = weights * quantile.numerator - np.where(passed, weights, 0) * quantile.denominator
        _require((sign * (order.gather(np.add, slopes) - _outflow(order, values, flow)) <= 0).all())


def _residuals(order: Order, y: Floats, weights: Floats, values: Floats) -> tuple[Array, Array]:
    """For each point, its weighted residual and the error that is allowed in it."""
    residuals: Array = weights * (y - values[order.point_of_row])
    allowed: Array = weights * (TOLERANCE * np.ptp(y))
    return order.gather(np.add, residuals), order.gather(np.add, allowed)


def _check_monotone(order: Order, values: Floats) -> None:
    ranks = np.unique(values, return_inverse=True)[1].astype(np.int32)
    _require(np.array_equal(order.max_below(ranks), ranks))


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
