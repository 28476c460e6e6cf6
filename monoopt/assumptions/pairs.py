"""Samples of rows and of pairs, compared without any compiled code."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.assumptions.effects import sample_rows
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # its multiples spread evenly over 64 bits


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
        fails = ~np.array([is_at_most(column, first, second), is_at_most(column, second, first)])
        against += fails
        last[fails] = position
        kept = np.flatnonzero(np.minimum(*against) <= 1)
        first, second, against, last = first[kept], second[kept], against[:, kept], last[:, kept]
    compares = np.minimum(*against) == 0
    is_sole = (against == 1) & ~compares
    is_sole[1] &= ~is_sole[0] | (last[0] != last[1])
    gains = np.bincount(last[is_sole], minlength=len(order.columns))
    return Comparability(float(compares.sum() / drawn), partners, ((compares.sum() + gains) / drawn).tolist())


def is_at_most(column: Column, lower: Ints, upper: Ints) -> Bools:
    one, other = column.values[lower], column.values[upper]
    holds = one >= other if column.decreasing else one <= other
    if column.blank is None:
        return holds
    one, other = column.blank[lower], column.blank[upper]
    by_blank = {"as-lowest-label": one, "as-highest-label": other}.get(column.missing or "", one & other)
    return np.where(one | other, by_blank, holds)


def _pairs_within_segments(order: Criteria, most: int) -> tuple[Ints, Ints, float]:
    segment = segments_of(order)
    by_segment, sizes = np.argsort(segment, kind="stable"), np.bincount(segment)
    starts = np.cumsum(sizes) - sizes
    random = np.random.default_rng(0)
    first = random.integers(order.n_rows, size=min(most, 40 * order.n_rows + 2000))
    second = by_segment[starts[segment[first]] + random.integers(sizes[segment[first]])]
    differ = first != second
    return first[differ], second[differ], float(sizes[segment[first]].mean() - 1)


def are_below(order: Criteria, lower: Ints, upper: Ints) -> Bools:
    """For each of the ``lower`` rows and each of the ``upper``, whether the first is at most the second."""
    below = np.ones((len(lower), len(upper)), bool)
    for column in order.segments:
        below &= column.values[lower, None] == column.values[upper]
    for column in order.columns:
        below &= is_at_most(column, lower[:, None], upper)
    return below


def segments_of(order: Criteria) -> Ints:
    """Each row's segment, numbered from 0."""
    if not order.segments:
        return np.zeros(order.n_rows, np.int64)
    return np.unique(_segment_hashes(order, slice(None)), return_inverse=True)[1]


def sample_with_partners(order: Criteria, rows: Ints, size: int) -> Ints:
    """Some of these rows. Where segments are many, the rows come from a few, so that they still compare."""
    sample = rows[sample_rows(len(rows), size)]
    if len(rows) <= size or not order.segments:
        return sample
    share = max(size / len(rows), size / 20 / len(np.unique(_segment_hashes(order, sample))))
    chosen = rows[_segment_hashes(order, rows) / 2.0**64 < share]
    return chosen[sample_rows(len(chosen), size)] if 2 * len(chosen) > size else sample


def _segment_hashes(order: Criteria, rows: Ints | slice) -> Array:
    hashes: Array = np.zeros(1, np.uint64)
    for column in order.segments:
        hashes = (hashes ^ hashes >> 29 ^ column.values[rows].astype(np.uint64) + 1) * _GOLDEN_RATIO
    return hashes
