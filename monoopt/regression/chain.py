"""Least squares on one criterion, where the order is a chain and no cut is needed."""

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel
from monoopt.model.stated_order import Criteria
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder


def chain_of_points(order: Order) -> Ints | None:
    """With one criterion, each segment is a chain of consecutive points. Give each point's chain."""
    if not isinstance(order.stated, Criteria) or len(order.stated.columns) > 1:
        return None
    assert isinstance(order, CriteriaOrder)
    return order.coordinates[:, 1].copy() if order.segment_columns else np.zeros(order.n_points, np.int32)


@kernel
def pool_adjacent_violators(means: Floats, weights: Floats, chains: Ints) -> Floats:
    """A point without weight joins the block before it, or the one after it at the start of a chain."""
    n = len(means)
    block_sums, block_weights, block_means = np.empty(n), np.empty(n), np.empty(n)
    starts, height = np.empty(n + 1, np.int64), 0
    for point in range(n):
        mean = means[point] if weights[point] > 0 else 0.0
        total, weight, start = mean * weights[point], weights[point], point
        while start > 0 and chains[start - 1] == chains[point]:
            last = height - 1
            if weight > 0 and block_weights[last] > 0 and block_means[last] <= mean:
                break
            total, pooled = total + block_sums[last], weight + block_weights[last]
            mean = block_means[last] if weight == 0 else mean if block_weights[last] == 0 else total / pooled
            weight, start, height = pooled, starts[last], last
        block_sums[height], block_weights[height], block_means[height] = total, weight, mean
        starts[height], height = start, height + 1
    starts[height] = n
    values = np.empty(n)
    for block in range(height):
        for point in range(starts[block], starts[block + 1]):
            values[point] = block_means[block]
    return values
