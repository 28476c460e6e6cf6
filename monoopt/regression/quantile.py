"""The lowest monotone quantile fit, by cutting each block at the median of the values that it may take.

The points whose fitted value exceeds t are the least upper set of the greatest gain, where a row gains q
times its weight if its y exceeds t, and else loses 1 - q times its weight. All of it is in exact integers.
"""

from fractions import Fraction

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.order.base import Order
from monoopt.order.traversal import group_by
from monoopt.regression import optimality
from monoopt.regression.blocks import Blocks
from monoopt.solvers.cuts.wide_cut import as_integers

_MOST_PLACES = 15


def fit_quantile(order: Order, y: Floats, weights: Floats, quantile: Fraction) -> Floats:
    """A checked value for each point. That of a point without weight is merely monotone."""
    units = _whole_weights(weights, quantile.denominator)
    rises, falls = units * quantile.numerator, units * (quantile.numerator - quantile.denominator)

    def gains(is_above: Bools) -> Array:
        return order.gather(np.add, np.where(is_above, rises, falls))

    # Each level of the lowest fit takes the y of one of its own rows. ``candidates`` are the rows that may
    # still be such a row, by rising y.
    candidates = np.flatnonzero(weights)
    candidates = candidates[np.argsort(y[candidates])]
    values, thresholds = np.full(order.n_points, y[candidates[0]]), np.empty(order.n_points)
    blocks, place_of_point = Blocks.whole(order.n_points), np.zeros(order.n_points, dtype=np.int64)
    while len(blocks):
        blocks.report_progress(order.n_points)
        place_of_point[blocks.points] = blocks.repeat(blocks.places)
        lowest, middle, highest = _choices(blocks, y[candidates], order.point_of_row[candidates])
        values[blocks.points] = np.fmax(blocks.repeat(lowest), values[blocks.points])
        thresholds.fill(np.nan)
        if not len(blocks := blocks.select(lowest < highest)):
            break
        thresholds[blocks.points] = blocks.repeat(middle[lowest < highest])
        row_thresholds = thresholds[order.point_of_row]
        upper, _ = blocks.cut(order, gains(y > row_thresholds)[blocks.points])
        is_upper = np.zeros(order.n_points, dtype=bool)
        is_upper[blocks.points] = upper
        fitting = np.where(is_upper[order.point_of_row], y > row_thresholds, y <= row_thresholds)
        candidates, blocks = candidates[fitting[candidates]], blocks.split(upper)

    levels, fitted = Blocks.at_places(place_of_point), values[order.point_of_row]
    flows = [levels.cut(order, gains(side)[levels.points])[1] for side in (y > fitted, y >= fitted)]
    optimality.check_quantile(order, y, units, quantile, values, *flows)
    return values


def _choices(blocks: Blocks, y: Floats, points: Ints) -> tuple[Floats, Floats, Floats]:
    """For each block: its least candidate, a threshold that about halves them, and its greatest.

    Only a block without weight has no candidates, and gets NaN.
    """
    block_of_point = np.empty(blocks.points.max() + 1, dtype=np.int32)
    block_of_point[blocks.points] = blocks.repeat(np.arange(len(blocks)))
    first, listed = group_by(block_of_point[points], len(blocks))
    y, starts, lasts = np.append(y[listed], np.nan), first[:-1], first[1:] - 1
    lowest, middle, highest = (
        y[np.where(starts <= lasts, at, -1)] for at in (starts, (starts + lasts) // 2, lasts)
    )
    return lowest, np.minimum(middle, np.nextafter(highest, lowest)), highest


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
