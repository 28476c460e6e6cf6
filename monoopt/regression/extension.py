"""Values for rows that took no part in a fit, which keep it monotone."""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.model.stated_order import Criteria
from monoopt.order.base import Order
from monoopt.order.ranking import number_segments
from monoopt.regression.measurements import below_one


class Extension(NamedTuple):
    lowest: Floats
    median: Floats
    highest: Floats


def extend(
    order: Order, fitted: Floats, weights: Floats, asked: Ints, known: Ints | None = None
) -> Extension:
    """For each asked row, the range that the ``known`` rows leave it, and their median within that range.

    By default the rows with weight are known.

    Both ends of the range rise with the row, and so does the median. Only the row's own segment counts. In a
    segment without weight, all three are the median of all the fitted values.
    """
    segments = number_segments(order.stated.segments) if isinstance(order.stated, Criteria) else None
    segments = np.zeros(order.n_rows, dtype=np.int64) if segments is None else segments
    known = np.flatnonzero(weights) if known is None else known
    weights = below_one(weights[known])
    values, ranks = np.unique(fitted[known], return_inverse=True)
    # A step is one fitted value in one segment.
    steps, step_of_row = np.unique(segments[known] * len(values) + ranks, return_inverse=True)
    floors, ceilings = (np.full(order.n_points, end, dtype=np.int32) for end in (0, len(steps) - 1))
    floors[order.point_of_row[known]] = ceilings[order.point_of_row[known]] = step_of_row
    first, stop = (np.searchsorted(steps, (segments[asked] + end) * len(values)) for end in (0, 1))
    points = order.point_of_row[asked]
    lowest = np.maximum(order.max_below(floors)[points], first).clip(max=len(steps) - 1)
    highest = np.minimum(order.min_above(ceilings)[points], stop - 1).clip(min=lowest)
    median = _median_between(np.bincount(step_of_row, weights), lowest, highest)
    overall = _median_between(np.bincount(ranks, weights), np.array(0), np.array(len(values) - 1))
    return Extension(
        *(
            values[np.where(first < stop, steps[at] % len(values), overall)]
            for at in (lowest, median, highest)
        )
    )


def _median_between(weights: Array, lowest: Ints, highest: Ints) -> Ints:
    before = np.append(0, np.cumsum(weights))
    return np.searchsorted(before[1:], (before[lowest] + before[highest + 1]) / 2).clip(lowest, highest)
