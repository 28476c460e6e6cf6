"""The lowest monotone quantile fit, by cutting each block at the median of the values that it may take.

The points whose fitted value exceeds t are the least upper set of the greatest gain, where a row gains q
times its weight if its y exceeds t, and else loses 1 - q times its weight. All of it is in exact integers.
"""

from fractions import Fraction

import numpy as np

from monoopt.arrays import Array, Bools, Floats
from monoopt.order.base import Order
from monoopt.regression import optimality
from monoopt.regression.blocks import Blocks
from monoopt.regression.rules import Box
from monoopt.solvers.cuts.wide_cut import as_integers

_MOST_PLACES = 15


def fit_quantile(order: Order, y: Floats, weights: Floats, quantile: Fraction, own: Box, box: Box) -> Floats:
    """A checked value for each point. That of a point without weight is merely monotone and in bounds.

    ``own`` holds the rows' bounds, and ``box`` what they imply for the points.
    """
    units = _whole_weights(weights, quantile.denominator)
    rises, falls = units * quantile.numerator, units * (quantile.numerator - quantile.denominator)

    def gains(is_above: Bools) -> Array:
        return order.gather(np.add, np.where(is_above, rises, falls))

    # Each level of the lowest fit takes the y or a bound of one of its own rows.
    candidates = np.concatenate([np.where(weights > 0, y, np.inf), *own])
    usable = np.flatnonzero(np.isfinite(candidates))
    usable = usable[np.argsort(candidates[usable])]
    candidates, owners = candidates[usable], order.point_of_row[usable % order.n_rows]
    values, thresholds = np.full(order.n_points, candidates[0]), np.empty(order.n_points)
    blocks = Blocks.whole(order.n_points)
    while len(blocks):
        blocks.report_progress(order.n_points)
        lowest, middle, highest = blocks.range_of(candidates, owners)
        values[blocks.points] = np.fmax(blocks.repeat(lowest), values[blocks.points])
        if not len(blocks := blocks.select(lowest < highest)):
            break
        thresholds.fill(np.nan)
        middle = np.minimum(middle, np.nextafter(highest, lowest))
        thresholds[blocks.points] = blocks.repeat(middle[lowest < highest])
        is_upper = box.lows > thresholds
        part = blocks.take((~is_upper & (box.highs > thresholds))[blocks.points])
        is_upper[part.points] = part.cut(order, gains(y > thresholds[order.point_of_row])[part.points])[0]
        fitting = np.where(
            is_upper[owners], candidates > thresholds[owners], candidates <= thresholds[owners]
        )
        candidates, owners, blocks = (
            candidates[fitting],
            owners[fitting],
            blocks.split(is_upper[blocks.points]),
        )

    values = values.clip(*box)
    levels, fitted, flows = Blocks.levels(values), values[order.point_of_row], []
    for may_move, side in ((values < box.highs, y > fitted), (values > box.lows, y >= fitted)):
        part = levels.take(may_move[levels.points])
        flows.append(part.cut(order, gains(side)[part.points])[1])
    optimality.check_quantile(order, y, units, quantile, values, own, *flows)
    return values


def _whole_weights(weights: Floats, greatest_factor: int) -> Array:
    """Integers in the ratios of the weights. Short decimals count as written, so 0.1 and 0.2 tie with 0.3."""
    for scale in 10.0 ** np.arange(_MOST_PLACES + 1):
        if weights.max() < 2**53 / scale and np.array_equal(np.rint(weights * scale) / scale, weights):
            whole = np.rint(weights * scale)
            break
    else:
        whole = np.ldexp(weights, 53 - np.frexp(weights[weights > 0].min())[1])
    divisor = float(np.gcd.reduce(as_integers(whole, whole.max())))
    whole /= divisor
    return as_integers(whole, int(whole.sum()) * greatest_factor)
