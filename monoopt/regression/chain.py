"""Least squares on one criterion, where the order is a chain and no cut is needed."""

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.model.stated_order import Criteria
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder


def chain_of_points(order: Order) -> Ints | None:
    """With one criterion, each segment is a chain of consecutive points. Give each point's chain."""
    if not isinstance(order.stated, Criteria) or len(order.stated.columns) > 1:
        return None
    assert isinstance(order, CriteriaOrder)
    return order.coordinates[:, 1].copy() if order.segment_columns else np.zeros(order.n_points, np.int32)


@step
def _add(sums: Floats, into: int, other: int) -> float:
    """Each line holds a sum and what rounding took from it, so that long blocks keep their precision."""
    a, b = sums[into, 0], sums[other, 0]
    total = a + b
    part = total - a
    sums[into, 0] = total
    sums[into, 1] += sums[other, 1] + ((a - (total - part)) + (b - part))
    return total + sums[into, 1]


@kernel
def pool_adjacent_violators(means: Floats, weights: Floats, chains: Ints) -> Floats:
    """A point without weight joins the block before it, or the one after it at the start of a chain."""
    n = len(means)
    sums, totals, block_means = np.empty((n, 2)), np.empty((n, 2)), np.empty(n)
    starts, top = np.empty(n + 1, np.int64), -1
    for point in range(n):
        top += 1
        starts[top], block_means[top] = point, means[point] if weights[point] > 0 else 0.0
        sums[top, 0], sums[top, 1] = block_means[top] * weights[point], 0.0
        totals[top, 0], totals[top, 1] = weights[point], 0.0
        while top > 0 and chains[starts[top - 1]] == chains[point]:
            earlier, later = totals[top - 1, 0] > 0, totals[top, 0] > 0
            if earlier and later and block_means[top - 1] <= block_means[top]:
                break
            if later:
                pooled = _add(sums, top - 1, top) / _add(totals, top - 1, top)
                block_means[top - 1] = pooled if earlier else block_means[top]
            top -= 1
    starts[top + 1] = n
    values = np.empty(n)
    for block in range(top + 1):
        for point in range(starts[block], starts[block + 1]):
            values[point] = block_means[block]
    return values
