"""The monotone least-squares fit inside bounds, and with a kept total.

Clipping the free fit is optimal only where all points have the same bounds. So blocks are first cut at the
bounds of their own points, until no bound lies inside a block's range. Then its free fit is clipped.
"""

import numpy as np

from monoopt.arrays import Array, Floats
from monoopt.errors import InfeasibleError
from monoopt.order.base import Order
from monoopt.regression import optimality
from monoopt.regression.blocks import Blocks
from monoopt.regression.least_squares import Points, partition
from monoopt.regression.losses import MeanLoss
from monoopt.regression.rules import ROUNDING, Box, Rules, greatest_below
from monoopt.solvers.cuts.wide_cut import Flow, as_integers

_GRID = 2.0**-35  # of a block's spread: the most by which rounding a gain moves its y
_SLACK = 2.0**-32  # of the range of y, by which the proof lets each y be off. The check allows twice that
_MOST_SHIFTS = 300


def fit_bounded(
    order: Order, y: Floats, weights: Floats, rules: Rules, own: Box, box: Box
) -> tuple[Floats, float]:
    """A checked value for each point, and the shift of y that keeps the total.

    ``own`` holds the rows' bounds, and ``box`` what they imply for the points.
    """
    if rules.keep_total:
        values, shift = _keeping_total(order, y, weights, rules.loss, box)
        optimality.check_total(y, weights, values[order.point_of_row])
    else:
        values, shift = fit_within(order, y, weights, box), rules.loss.no_shift
    if rules.loss is MeanLoss.POISSON:
        own = Box(own.lows.clip(min=0), own.highs)
    if shift == np.inf:
        optimality.check_saturated(order, y, weights, values, own)
    else:
        target = rules.loss.shifted(y, shift)
        proofs = _proofs(order, target, weights, values, box)
        optimality.check_bounded(order, target, weights, values, own, *proofs)
    return values, shift


def fit_within(order: Order, y: Floats, weights: Floats, box: Box, known: Box | None = None) -> Floats:
    """A value for each point, unchecked. ``known`` are monotone ranges that hold those values."""
    seen = y[weights > 0]
    least, most = min(seen.min(), box.highs.min()), max(seen.max(), box.lows.max())
    points = Points.of(order, y, weights, least, most)
    lows, highs = (points.scaled(each.clip(least, most)) for each in box)
    if known is None:
        known = Box(np.full(order.n_points, least), np.full(order.n_points, most))
    blocks, ranges = _apart(known)
    floors, ceilings = (points.scaled(each.clip(least, most)) for each in ranges)
    blocks = _cut_at_bounds(order, points, blocks, Box(lows, highs), Box(floors, ceilings))
    # Bounds may still hold points at an end of their block's range.
    at_floor, at_ceiling = highs <= floors, lows >= ceilings
    blocks = blocks.split(at_ceiling[blocks.points])
    blocks = blocks.split(~at_floor[blocks.points])
    floors, ceilings = np.where(at_ceiling, ceilings, floors), np.where(at_floor, floors, ceilings)
    values = partition(order, points, blocks, Box(floors, ceilings))[0]
    return points.unscaled(values).clip(*box)


def _apart(known: Box) -> tuple[Blocks, Box]:
    """Blocks whose ranges do not overlap, and for each point the range of its block."""
    rising = np.argsort(known.lows, kind="stable")
    is_first = np.append(True, known.lows[rising[1:]] > np.maximum.accumulate(known.highs[rising])[:-1])
    floors, ceilings = np.empty((2, len(rising)))
    floors[rising] = known.lows[rising[is_first]][np.cumsum(is_first) - 1]
    blocks = Blocks.levels(floors)
    ceilings[blocks.points] = blocks.repeat(blocks.reduce(np.maximum, known.highs[blocks.points]))
    return blocks, Box(floors, ceilings)


def _cut_at_bounds(order: Order, points: Points, blocks: Blocks, box: Box, ranges: Box) -> Blocks:
    """Cut each block at the middle one of the bounds inside its range, and narrow ``ranges`` in place."""
    (floors, ceilings), place_of_point = ranges, np.empty(order.n_points, dtype=np.int64)
    rising = np.argsort(np.concatenate(box))
    bounds, owners = np.concatenate(box)[rising], rising % order.n_points
    while True:
        blocks.report_progress(order.n_points)
        place_of_point[blocks.points] = blocks.repeat(blocks.places)
        inside = (floors[owners] < bounds) & (bounds < ceilings[owners])
        if not inside.any():
            return Blocks.at_places(place_of_point)
        bounds, owners = bounds[inside], owners[inside]
        middle = blocks.range_of(bounds, owners)[1]
        blocks = blocks.select(~np.isnan(middle))
        listed, thresholds = blocks.points, blocks.repeat(middle[~np.isnan(middle)])
        upper = box.lows[listed] > thresholds
        if (is_open := ~upper & (box.highs[listed] > thresholds)).any():
            part = blocks.take(is_open)
            gaps = np.nan_to_num(points.means[part.points] - thresholds[is_open])
            spreads = part.reduce(np.maximum, np.abs(gaps))
            weights = points.weights[part.points]
            upper[is_open] = part.cut(order, _whole(part, weights * gaps, weights, spreads)[0])[0]
        floors[listed[upper]], ceilings[listed[~upper]] = thresholds[upper], thresholds[~upper]
        blocks = blocks.split(upper)


def _whole(blocks: Blocks, gains: Floats, weights: Floats, spreads: Floats | float) -> tuple[Array, Floats]:
    """The listed gains as integers, and what 1 stands for at each. That suits a block's lightest point."""
    lightest = blocks.reduce(np.minimum, np.where(weights > 0, weights, weights.max()))
    units = blocks.repeat(np.ldexp(_GRID, np.frexp(lightest)[1] + np.frexp(spreads)[1] - 2))
    rounded = np.rint(gains / units)
    return as_integers(rounded, np.abs(rounded).sum()), units


def _proofs(order: Order, y: Floats, weights: Floats, values: Floats, box: Box) -> list[tuple[Flow, Floats]]:
    """A flow among the points that may rise and one among those that may fall, each with its units."""
    seen = np.concatenate([y[weights > 0], values[order.point_of_row[weights > 0]]])
    spread = np.ptp(seen) + np.spacing(np.abs(seen).max()) / _SLACK
    residuals = order.gather(np.add, weights * (y - values[order.point_of_row]))
    weights, levels, proofs = order.gather(np.add, weights), Blocks.levels(values), []
    for may_move, slack in ((values < box.highs, -_SLACK * spread), (values > box.lows, _SLACK * spread)):
        part, flow, units = levels.take(may_move[levels.points]), Flow.joined([]), np.zeros(order.n_points)
        if len(part) and seen.any():
            listed = part.points
            gains, units[listed] = _whole(
                part, (residuals + slack * weights)[listed], weights[listed], spread
            )
            flow = part.cut(order, gains)[1]
        proofs.append((flow, units))
    return proofs


def _keeping_total(
    order: Order, y: Floats, weights: Floats, loss: MeanLoss, box: Box
) -> tuple[Floats, float]:
    """The total rises with the shift, and is linear while the levels hold. So Newton's method ends on it."""
    total, allowed = float(weights @ y), ROUNDING * float(weights @ np.abs(y))
    sums, totals = order.gather(np.add, weights * y), order.gather(np.add, weights)
    held = totals > 0
    if loss is MeanLoss.POISSON:
        # No factor lifts a rate of 0. If the others cannot make the total, such rates rise to a common level.
        lifted = np.maximum(box.lows, greatest_below(order, np.where(sums > 0, box.highs, 0)))
        if totals[held] @ lifted[held] < total - allowed:
            rest = totals[held], lifted[held], box.highs[held]
            level = MeanLoss.SQUARED.shift_for(total, np.zeros(held.sum()), *rest)
            return np.clip(level, lifted, box.highs), np.inf
    shift, known, last_miss, stride = loss.no_shift, None, np.inf, 0.0
    aim = ROUNDING * float(weights @ np.abs(y - total / weights.sum()))  # finer, where y is far from 0
    too_low, too_high = 0.0 if loss is MeanLoss.POISSON else -np.inf, np.inf
    for _ in range(_MOST_SHIFTS):
        values = fit_within(order, loss.shifted(y, shift), weights, box, known)
        miss = float(weights @ (y - values[order.point_of_row]))
        if abs(miss) <= min(aim, allowed):
            break
        too_low, too_high = (shift, too_high) if miss > 0 else (too_low, shift)
        levels = Blocks.levels(values)
        levels = levels.take(held[levels.points])
        level_sums, level_weights, lows, highs = (
            levels.reduce(combine, each[levels.points])
            for combine, each in zip(
                (np.add, np.add, np.maximum, np.minimum), (sums, totals, *box), strict=True
            )
        )
        step = loss.shift_for(total, level_sums / level_weights, level_weights, lows, highs)
        if not too_low < step < too_high or abs(miss) > last_miss / 2:
            if abs(miss) <= allowed:
                break
            least_step = abs(miss) / (total if loss is MeanLoss.POISSON else totals.sum())
            further = shift + np.sign(miss) * 8 * max(stride, least_step, np.spacing(shift))
            step = further if too_low < further < too_high else (too_low + too_high) / 2
        if not too_low < step < too_high:
            break
        # No value moves further than y does.
        moved = values * (step / shift) if loss is MeanLoss.POISSON else values + (step - shift)
        margin = optimality.TOLERANCE * np.abs(np.append(loss.shifted(y, shift), values)).max()
        known = Box(np.minimum(values, moved) - margin, np.maximum(values, moved) + margin)
        shift, last_miss, stride = float(step), abs(miss), abs(step - shift)
    return values, shift


def refuse_unreachable_total(y: Floats, weights: Floats, loss: MeanLoss, box: Box) -> None:
    """``box`` is by row here."""
    y, weights, lows, highs = (each[weights > 0] for each in (y, weights, *box))
    with np.errstate(over="ignore"):
        total, least, most = (float(weights @ each) for each in (y, lows, highs))
    allowed = ROUNDING * float(weights @ np.abs(y))
    if not least - allowed <= total <= most + allowed:
        way_out = "Lower the lower bounds" if total < least else "Raise the upper bounds"
        raise InfeasibleError(
            f"The total of {total:.10g} cannot be kept: the other rules allow totals from {least:.10g} to "
            f"{most:.10g}. {way_out}, or drop keep_total (--keep-total).",
            ["keep_total", "lower" if total < least else "upper"],
        )
    if loss is MeanLoss.POISSON and total <= least and (y[lows == 0] > 0).any():
        raise InfeasibleError(
            f"The lower bounds take up the whole total of {total:.10g}. That leaves 0 for a row with a "
            "positive rate, whose Poisson deviance is then infinite. Lower them, or drop keep_total.",
            ["keep_total", "lower"],
        )
