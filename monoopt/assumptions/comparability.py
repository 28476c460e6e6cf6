"""An estimate, from random pairs, of how many rows the criteria can compare."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria


@dataclass(frozen=True)
class Comparability:
    """Shares of the pairs of rows within one segment."""

    share: float
    partners: float  # how many other rows a row has in its segment, on average
    share_without: list[float]  # for each criterion, the share if it were left out


def estimate_comparability(order: Criteria, most_pairs: int = 200_000) -> Comparability:
    first, second, partners = _pairs_within_segments(order, most_pairs)
    drawn = max(len(first), 1)
    # For each way round: how many criteria stand against it, and the last that did.
    against, last = np.zeros((2, 2, len(first)), np.int16)
    for position, column in enumerate(order.columns):
        fails = ~np.array([_is_at_most(column, first, second), _is_at_most(column, second, first)])
        against += fails
        last[fails] = position
        kept = np.flatnonzero(np.minimum(*against) <= 1)
        first, second, against, last = first[kept], second[kept], against[:, kept], last[:, kept]
    compares = np.minimum(*against) == 0
    is_sole = (against == 1) & ~compares
    is_sole[1] &= ~is_sole[0] | (last[0] != last[1])
    gains = np.bincount(last[is_sole], minlength=len(order.columns))
    return Comparability(float(compares.sum() / drawn), partners, ((compares.sum() + gains) / drawn).tolist())


def _is_at_most(column: Column, lower: Ints, upper: Ints) -> Bools:
    one, other = column.values[lower], column.values[upper]
    holds = one >= other if column.decreasing else one <= other
    if column.blank is None:
        return holds
    one, other = column.blank[lower], column.blank[upper]
    by_blank = {"as-lowest-label": one, "as-highest-label": other}.get(column.missing or "", one & other)
    return np.where(one | other, by_blank, holds)


def _pairs_within_segments(order: Criteria, most: int) -> tuple[Ints, Ints, float]:
    segment = np.zeros(order.n_rows, np.int64)
    for column in order.segments:
        segment = np.unique(segment * (int(column.values.max()) + 1) + column.values, return_inverse=True)[1]
    by_segment, sizes = np.argsort(segment, kind="stable"), np.bincount(segment)
    starts = np.cumsum(sizes) - sizes
    random = np.random.default_rng(0)
    first = random.integers(order.n_rows, size=min(most, 40 * order.n_rows + 2000))
    second = by_segment[starts[segment[first]] + random.integers(sizes[segment[first]])]
    differ = first != second
    return first[differ], second[differ], float(sizes[segment[first]].mean() - 1)
