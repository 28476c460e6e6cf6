"""The monotone least-squares fit, by cutting each block at its mean until none splits.

The points whose fitted value exceeds a number m are the least upper set with the greatest sum of w * (y - m).
Cuts need integers, so these gains are rounded. That is the same as moving each y by a minute share of its
block's spread, and the fit moves no further than y does. The values come from the numbers as given.
Once few pairs in a block violate, `pooling` finishes it.
"""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Array, Floats
from monoopt.order.base import Order
from monoopt.regression import chain, optimality
from monoopt.regression.blocks import Blocks
from monoopt.regression.measurements import below_one
from monoopt.regression.pooling import Pooling
from monoopt.regression.rules import Box
from monoopt.solvers.cuts.wide_cut import Flow, as_integers

_GRID_BITS = 37  # a block's spread is divided into at least 2 to this power of steps
_TOP_EXPONENT = 900  # y is scaled to this size, where its sums cannot overflow and least is lost to underflow
_LEAST_SPREAD = 2.0**-300  # on that scale


@dataclass(frozen=True)
class Points:
    """Each point's rows together, with y times a power of two, and less an offset. Both steps are exact."""

    y: Floats  # of the rows
    sums: Floats
    weights: Floats
    means: Floats  # NaN without weight
    offset: float
    exponent: int

    @classmethod
    def of(cls, order: Order, y: Floats, weights: Floats, least: float, most: float) -> "Points":
        """The weights are below 1, and the fit will lie between ``least`` and ``most``."""
        exponent = _TOP_EXPONENT - int(np.frexp(max(-least, most))[1])
        least, most = np.ldexp([least, most], exponent)
        offset = float(least) if most - least < min(abs(least), abs(most)) else 0.0
        y = np.ldexp(np.where(weights > 0, y, y[weights.argmax()]), exponent) - offset
        sums, totals = order.gather(np.add, weights * y), order.gather(np.add, weights)
        means = np.divide(sums, totals, out=np.full(order.n_points, np.nan), where=totals > 0)
        # Rounding must not move a point whose rows agree: monotone values are to come back as they are.
        means = means.clip(order.gather(np.minimum, y), order.gather(np.maximum, y))
        return cls(y, sums, totals, means, offset, exponent)

    def scaled(self, values: Floats) -> Floats:
        return np.ldexp(values, self.exponent) - self.offset

    def unscaled(self, values: Floats) -> Floats:
        return np.ldexp(values + self.offset, -self.exponent)


def fit_least_squares(order: Order, y: Floats, weights: Floats) -> Floats:
    """A checked value for each point. That of a point without weight is merely monotone."""
    seen, weights = y[weights > 0], below_one(weights)
    points = Points.of(order, y, weights, seen.min(), seen.max())
    ends = points.y.min(), points.y.max()
    if (chains := chain.chain_of_points(order)) is not None:
        values = chain.pool_adjacent_violators(points.means, points.weights, chains).clip(*ends)
        optimality.check_chains(order, points.y, weights, values, chains)
    else:
        ranges = Box(*(np.broadcast_to(end, order.n_points) for end in ends))
        values, flow, units = partition(order, points, Blocks.whole(order.n_points), ranges)
        optimality.check_least_squares(order, points.y, weights, values, flow, units)
    return points.unscaled(values)


def partition(order: Order, points: Points, blocks: Blocks, ranges: Box) -> tuple[Floats, Flow, Floats]:
    """Fit each block freely, and clip it to the range that its points share.

    Return the values, a flow that balances the residuals, and at each point what a unit of flow stands for.
    """
    n_points, means, sums, weights = order.n_points, points.means, points.sums, points.weights
    value_at_place, place_of_point = np.full(n_points, np.inf), np.empty(n_points, dtype=np.int64)
    flows, units = [], np.zeros(n_points)

    def settle(final: Blocks) -> None:
        block_sums, block_weights = (final.reduce(np.add, each[final.points]) for each in (sums, weights))
        floors, ceilings = (each[final.points[final.starts]] for each in ranges)
        with np.errstate(invalid="ignore"):
            values = (block_sums / block_weights).clip(*_extremes(final, means))
        value_at_place[final.places] = np.fmin(np.fmax(values, floors), ceilings)
        place_of_point[final.points] = final.repeat(final.places)

    pooling = Pooling(order, means, sums, weights, ranges)
    while len(blocks):
        blocks.report_progress(n_points)
        pooled, blocks = pooling.pool(blocks)
        for levels, flow in pooled:
            settle(levels)
            units[levels.points] = 1
            flows.append(flow)
        lowest, highest = _extremes(blocks, means)
        spreads = highest - lowest
        settle(blocks.select(~(spreads > 0)))
        if not len(blocks := blocks.select(spreads > 0)):
            break
        gains, unit = _gains(blocks, sums[blocks.points], weights[blocks.points], spreads[spreads > 0])
        upper, flow = blocks.cut(order, gains)
        pooling.narrow(blocks, upper)
        splits = blocks.reduce(np.logical_or, upper)
        settle(final := blocks.select(~splits))
        units[final.points] = final.repeat(unit[~splits])
        is_final = units[flow.arcs[:, 0]] > 0
        flows.append(Flow(flow.arcs[is_final], flow.amounts[is_final]))
        blocks = blocks.select(splits).split(upper[blocks.repeat(splits)])
    # Means that all but tie may have come out in the wrong order.
    return np.minimum.accumulate(value_at_place)[place_of_point], Flow.joined(flows), units


def _extremes(blocks: Blocks, means: Floats) -> tuple[Floats, Floats]:
    listed = means[blocks.points]
    return blocks.reduce(np.fmin, listed), blocks.reduce(np.fmax, listed)


def _gains(blocks: Blocks, sums: Floats, weights: Floats, spreads: Floats) -> tuple[Array, Floats]:
    """Integers that add up to 0 in each block, and for each block the residual that 1 stands for.

    The unit suits the block's lightest point. Whole y and weights are not rounded, so their ties stay ties.
    """
    block_weights = blocks.reduce(np.add, weights)
    lightest = blocks.reduce(np.minimum, np.where(weights > 0, weights, np.inf))
    factors = block_weights, lightest, np.maximum(spreads, _LEAST_SPREAD)
    exponents = _GRID_BITS - (np.frexp(factors)[1] - 1).sum(axis=0, dtype=np.int32)
    residuals = sums * blocks.repeat(block_weights) - weights * blocks.repeat(blocks.reduce(np.add, sums))
    rounded = np.rint(np.ldexp(residuals, blocks.repeat(exponents)))
    shares = np.floor(weights / blocks.repeat(lightest))
    total = 2 * np.abs(rounded).sum() + shares.sum()
    gains = _balanced(blocks, as_integers(rounded, total), as_integers(shares, total))
    return gains, np.ldexp(1 / block_weights, -exponents)


def _balanced(blocks: Blocks, gains: Array, shares: Array) -> Array:
    """Take what rounding left in a block's sum off its points, in proportion to their shares."""
    surplus, block_shares = blocks.reduce(np.add, gains), blocks.reduce(np.add, shares)
    before = np.cumsum(shares) - shares
    rest = blocks.repeat(surplus % block_shares + before[blocks.starts]) - before
    return gains - blocks.repeat(surplus // block_shares) * shares - rest.clip(0, shares)
