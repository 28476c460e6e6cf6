"""What the rows' ranges alone prove about a table with few values: that there is none, or its least loss."""

from typing import Literal

import numpy as np

from monoopt.arrays import Floats
from monoopt.errors import InfeasibleError
from monoopt.messages import listing
from monoopt.model.rows import Rows
from monoopt.order.base import Order
from monoopt.regression.grade_search import covering
from monoopt.regression.losses import MeanLoss
from monoopt.regression.rules import ROUNDING, Box, Rules

MOST_POINTS = 1000  # for `best_without_order`, whose work goes with their cube

_GRID = 512  # values that it tries, besides the bounds


def refuse_too_few(order: Order, weights: Floats, rules: Rules, box: Box, rows: Rows) -> None:
    """Refuse the bounds that provably need more grades, or lighter ones, than the rules allow."""
    assert rules.most_values is not None
    apart = covering(box, rules.most_values + 1)
    if len(apart) > rules.most_values:
        apart = covering(box, order.n_points)
        ranges = (
            f"{rows.name(order.row_of_point[point])} from {box.lows[point]:.6g} to {box.highs[point]:.6g}"
            for point in apart
        )
        by_weight = rules.most_values != rules.grades
        way_out = (
            f"Lower the least weight to 1/{len(apart)} or less" if by_weight else f"Allow {len(apart)} grades"
        )
        raise InfeasibleError(
            f"The bounds need at least {len(apart):,} grades, and the rules allow {rules.most_values:,}. No "
            f"two of these ranges share a value: {listing(ranges, 4)}. {way_out}, or widen the bounds.",
            ["min_weight" if by_weight else "grades", "lower", "upper"],
        )
    if not rules.min_weight:
        return
    shares = order.gather(np.add, weights) / weights.sum()

    def share_before(ends: Floats, values: Floats, side: Literal["left", "right"]) -> Floats:
        rising = np.argsort(ends)
        return np.append(0, shares[rising].cumsum())[ends[rising].searchsorted(values, side)]

    overlapping = share_before(box.lows, box.highs, "right") - share_before(box.highs, box.lows, "left")
    if overlapping[point := overlapping.argmin()] < rules.min_weight - ROUNDING:
        raise InfeasibleError(
            f"The bounds keep {rows.name(order.row_of_point[point])} between {box.lows[point]:.6g} and "
            f"{box.highs[point]:.6g}. The rows that can share such a value hold {overlapping[point]:.3%} of "
            f"the weight, and a grade needs {rules.min_weight:.3%}. Lower the least weight, or widen "
            "the bounds.",
            ["min_weight", "lower", "upper"],
        )


def best_without_order(
    y: Floats, weights: Floats, box: Box, loss: MeanLoss, most: int
) -> tuple[float, Floats]:
    """A bound on the loss of so many values when only the ranges bind, and the best values on a grid.

    Each point takes the cheaper of the two values next to its own best one. All bounds are on the grid, so
    any values can move onto it, and the curvature of the loss limits what that costs.
    """
    rising = np.argsort(y.clip(*box))
    y, weights, lows, highs = (each[rising] for each in (y, weights, *box))
    best, size = y.clip(lows, highs), min(_GRID, 32 * most)
    if loss is MeanLoss.SQUARED:
        grid = np.linspace(best[0], best[-1], size)
        rounding = weights.sum() * (grid[1] - grid[0]) ** 2 / 4
    elif best[0] > 0:
        grid = np.geomspace(best[0], best[-1], size)
        rounding = weights @ y * (grid[1] / grid[0] - 1) ** 2 / 4
    else:
        return -np.inf, np.empty(0)
    grid = np.unique(np.concatenate([grid, lows, highs]).clip(best[0], best[-1]))[:, None]
    costs = np.where((lows <= grid) & (grid <= highs), weights * loss.each(y, grid), np.inf)
    passed = best.searchsorted(grid[:, 0], "right")
    steps = np.full((len(grid), len(grid)), np.inf)
    np.fill_diagonal(steps, 0)
    for low, start in enumerate(passed):
        # The next value cannot skip a whole range.
        high = slice(low + 1, grid[:, 0].searchsorted(highs[lows > grid[low]].min(initial=np.inf), "right"))
        between = slice(start, passed[high].max(initial=start))
        cheaper = np.minimum(costs[low, between], costs[high, between])
        steps[low, high] = cheaper.sum(axis=1, where=best[between] <= grid[high])
    totals, choices = costs.sum(axis=1, where=best <= grid), []
    for _ in range(most - 1):
        choices.append((options := totals[:, None] + steps).argmin(axis=0))
        totals = options.min(axis=0)
    totals += costs.sum(axis=1, where=best > grid)
    chosen = [totals.argmin()]
    for choice in choices[::-1]:
        chosen.append(choice[chosen[-1]])
    return float(totals.min() - rounding), np.unique(grid[chosen])
