"""How much weight lies above each of many points, by bit sets.

The points are cut into blocks of neighbours, and 16 queries at a time are held against a block's bounding
box. Where they cut it in one dimension, a running total gives the answer. Where they cut it in more, the
block's points from each rank upwards are tabulated as bits, and those above a query are the intersection of
one entry for each such dimension.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.interpreting import in_numpy
from monoopt.compiling.jit import kernel, step
from monoopt.compiling.simd import LANES, bit_count, count_common, lanes_below, lowest_bit
from monoopt.progress import in_slices, in_threads

_BLOCK = 1024  # with four dimensions, its tables fill half a megabyte
_WORDS = _BLOCK // 64
_STRIDE = 32  # the square root of _BLOCK
_FEW_VALUES = 32
_BEYOND = 2**31 - 1


class _Blocks(NamedTuple):
    values: Ints  # by block and dimension, rising
    members: Ints  # the place in the block of each of those values
    weights: Ints
    masks: Ints  # the weights again, with a line of bits for each binary digit


def sum_dominating(places: Ints, weights: Ints, queries: Ints) -> Ints:
    """For each query, the total weight of the places that are at least as high in every coordinate.

    No weight may be negative. It is quickest if neighbouring queries are near in space.
    """
    held, sums = np.flatnonzero(weights), np.zeros(len(queries), dtype=np.int64)
    if not len(held) or not len(queries):
        return sums
    lines = np.ascontiguousarray(places.take(held, axis=0).T)
    weights, extents = weights[held].astype(np.int64), np.maximum(np.ptp(lines, axis=1), 1)
    n_digits = int(weights.max()).bit_length()
    parts = in_threads(
        lambda part: _cut_into_blocks(lines.take(part, axis=1), weights[part], extents, n_digits),
        _leaves(lines, np.arange(len(held)), extents, 64 * _BLOCK),
        len(held),
    )
    blocks = _Blocks(*map(np.concatenate, zip(*parts, strict=True)))

    def count(start: int, stop: int) -> None:
        # Whole vectors are filled up with queries that are above everything.
        padded = np.full((len(lines), -((start - stop) // LANES**2) * LANES**2), _BEYOND, dtype=np.int32)
        padded[:, : stop - start] = queries[start:stop].T
        corners = np.minimum.reduceat(padded, np.arange(0, padded.shape[1], LANES), axis=1)
        _add_sums(blocks, padded, corners, sums[start:stop])

    in_slices("Counting pairs", len(queries), count, max(1 << 13, min(len(queries) // 16, 1 << 16)))
    return sums


def _cut_into_blocks(lines: Ints, weights: Ints, extents: Ints, n_digits: int) -> _Blocks:
    leaves = _leaves(lines, np.arange(len(weights)), extents, _BLOCK)
    # A block is filled up with copies of its last point, which weigh nothing.
    chosen = np.array([leaf.take(np.arange(_BLOCK), mode="clip") for leaf in leaves])
    weights = weights[chosen] * (np.arange(_BLOCK) < np.array([len(leaf) for leaf in leaves])[:, None])
    keys = lines.take(chosen, axis=1).transpose(1, 0, 2).astype(np.int64, order="C") << 32 | np.arange(_BLOCK)
    keys.sort()
    digits = [(weights[:, None] >> digit & 1).astype(bool) for digit in range(n_digits)]
    masks = np.packbits(np.hstack(digits), axis=2, bitorder="little").view(np.int64)
    return _Blocks((keys >> 32).astype(np.int32), keys.astype(np.int32), weights, masks)


def _leaves(lines: Ints, points: Ints, extents: Ints, size: int) -> list[Ints]:
    """Halve the points along their relatively widest dimension, until no part is larger than ``size``."""
    if len(points) <= size:
        return [points]
    sample = lines[:, points[:: len(points) // 128]]
    dim = (np.ptp(sample, axis=1) / extents).argmax()
    line = lines[dim].take(points)
    if 0 < np.ptp(sample[dim]) < _FEW_VALUES:  # such as labels: keep equal values together
        is_low = line <= (int(sample[dim].min()) + int(sample[dim].max())) // 2
        halves = points[is_low], points[~is_low]
    else:
        half = (len(points) + _BLOCK) // (2 * _BLOCK) * _BLOCK
        rising = points[np.argpartition(line, half)]
        halves = rising[:half], rising[half:]
    return [leaf for each in halves for leaf in _leaves(lines, each, extents, size)]


@kernel
def _add_sums(blocks: _Blocks, queries: Ints, corners: Ints, sums: Ints) -> None:
    """``queries`` has a line for each dimension, and ``corners`` the least of each 16 in those lines."""
    dims = len(queries)
    tables, totals = np.empty((dims, _BLOCK + 1, _WORDS), np.int64), np.empty((dims, _BLOCK + 1), np.int64)
    milestones, is_tabulated = np.empty((dims, _STRIDE), np.int32), np.empty(dims, np.bool_)
    cut, ranks = np.empty(dims, np.uint64), np.empty((LANES, dims), np.uint64)
    for block in range(len(blocks.values)):
        values, members, weights = blocks.values[block], blocks.members[block], blocks.weights[block]
        masks, whole = blocks.masks[block], weights.sum()
        for dim in range(dims):
            is_tabulated[dim] = False
            for at in range(_STRIDE):
                milestones[dim, at] = values[dim, at * _STRIDE + _STRIDE - 1]
        for first in range(0, corners.shape[1], LANES):
            near = _under_top(corners, first, milestones)
            while near:
                start, near = (first + lowest_bit(near)) * LANES, near & (near - 1)
                lanes, n_cut = _under_top(queries, start, milestones), 0
                for dim in range(dims):
                    cut[n_cut] = dim
                    n_cut += lanes & ~lanes_below(queries, dim, start, values[dim, 0] + 1) != 0
                for at in range(n_cut):
                    if not is_tabulated[cut[at]]:
                        _tabulate(members, weights, cut[at], tables, totals)
                        is_tabulated[cut[at]] = True
                    _rank(values, milestones, queries, cut[at], start, lanes, ranks, at)
                while lanes:
                    lane, lanes = np.uint64(lowest_bit(lanes)), lanes & (lanes - 1)
                    if n_cut > 1:
                        found = _weigh(tables, cut, n_cut, ranks, lane, masks)
                    else:
                        found = totals[cut[0], ranks[lane, 0]] if n_cut else whole
                    sums[np.uint64(start) + lane] += found


@in_numpy(_add_sums)
def _compare_all(blocks: _Blocks, queries: Ints, corners: Ints, sums: Ints) -> None:
    for values, members, weights in zip(*blocks[:3], strict=True):
        points = np.take_along_axis(values, np.argsort(members), axis=1)
        is_above = np.ones((len(sums), _BLOCK), dtype=bool)
        for line, least in zip(points, queries, strict=True):
            is_above &= line >= least[: len(sums), None]
        sums += np.einsum("qp,p", is_above, weights)


@step
def _under_top(lines: Ints, start: int, milestones: Ints) -> int:
    """A bit for each of 16 points that is under the block's upper corner."""
    lanes = -1
    for dim in range(len(lines)):
        lanes &= lanes_below(lines, dim, start, milestones[dim, _STRIDE - 1] + 1)
    return lanes


@step
def _rank(
    values: Ints, milestones: Ints, queries: Ints, dim: int, start: int, lanes: int, ranks: Ints, at: int
) -> None:
    """Two rounds of comparisons side by side beat the ten steps of a binary search."""
    while lanes:
        lane, lanes = np.uint64(lowest_bit(lanes)), lanes & (lanes - 1)
        least = queries[dim, np.uint64(start) + lane]
        skipped = _STRIDE * _count_below(milestones, dim, 0, least)
        ranks[lane, at] = skipped + _count_below(values, dim, skipped, least)


@step
def _count_below(values: Ints, dim: int, start: int, limit: int) -> int:
    return bit_count(lanes_below(values, dim, start, limit)) + bit_count(
        lanes_below(values, dim, start + LANES, limit)
    )


@step
def _tabulate(members: Ints, weights: Ints, dim: int, tables: Ints, totals: Ints) -> None:
    totals[dim, _BLOCK] = 0
    for word in range(_WORDS):
        tables[dim, _BLOCK, word] = 0
    for rank in range(_BLOCK - 1, -1, -1):
        member = np.int64(members[dim, rank])
        totals[dim, rank] = totals[dim, rank + 1] + weights[member]
        for word in range(_WORDS):
            tables[dim, rank, word] = tables[dim, rank + 1, word] | (word == member >> 6) << (member & 63)


@step
def _weigh(tables: Ints, cut: Ints, n_cut: int, ranks: Ints, lane: np.uint64, masks: Ints) -> int:
    total = 0
    for digit in range(len(masks)):
        total += count_common(tables, cut, ranks[lane], n_cut, masks[digit]) << digit
    return total
