"""How much weight lies above each of many points, by bit sets.

The points are cut into blocks of neighbours. A block that lies wholly above a query, or wholly aside, is
settled by its bounding box. Any other has a table of its points from each rank upwards in each dimension, as
bits; those above the query are the intersection of one entry for each dimension.
"""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.compiling.simd import LANES, bit_count, lanes_below
from monoopt.progress import in_slices

_BLOCK = 1024  # with four dimensions, its tables fill half a megabyte
_WORDS = _BLOCK // 64
_STRIDE = 32  # the square root of _BLOCK
_FEW_VALUES = 32
_CHUNK = 32  # queries that are ruled out together, by their lower corner


def sum_dominating(places: Ints, weights: Ints, queries: Ints) -> Ints:
    """For each query, the total weight of the places that are at least as high in every coordinate.

    No weight may be negative. It is quickest if neighbouring queries are near in space.
    """
    held, sums = np.flatnonzero(weights), np.zeros(len(queries), dtype=np.int64)
    if not len(held) or not len(queries):
        return sums
    lines = np.ascontiguousarray(places[held].T)
    leaves = _leaves(lines, np.arange(len(held)), np.maximum(np.ptp(lines, axis=1), 1))
    # A block is filled up with copies of its last point, which weigh nothing.
    chosen = np.array([leaf[np.minimum(np.arange(_BLOCK), len(leaf) - 1)] for leaf in leaves])
    is_real = np.arange(_BLOCK) < np.array([len(leaf) for leaf in leaves])[:, None]
    weights = (weights[held].astype(np.int64)[chosen] * is_real)[:, None]
    blocks = lines[:, chosen].transpose(1, 0, 2)
    keys = np.sort(blocks.astype(np.int64, order="C") * _BLOCK + np.arange(_BLOCK))
    values, members = (keys // _BLOCK).astype(np.int32), (keys % _BLOCK).astype(np.int32)
    digits = [weights >> digit & 1 for digit in range(int(weights.max()).bit_length())]
    masks = np.hstack([np.packbits(each, axis=2, bitorder="little") for each in digits]).view(np.int64)
    queries, totals = np.ascontiguousarray(queries, dtype=np.int32), weights.sum(axis=(1, 2))

    def count(start: int, stop: int) -> None:
        corners = np.minimum.reduceat(queries[start:stop], np.arange(0, stop - start, _CHUNK))
        _add_sums(values, members, masks, totals, queries[start:stop], corners, sums[start:stop])

    in_slices("Counting pairs", len(queries), count, max(1 << 13, min(len(queries) // 16, 1 << 16)))
    return sums


def _leaves(lines: Ints, points: Ints, extents: Ints) -> list[Ints]:
    """Halve the points along their relatively widest dimension, until they fit a block."""
    if len(points) <= _BLOCK:
        return [points]
    sample = lines[:, points[:: len(points) // 128]]
    dim = (np.ptp(sample, axis=1) / extents).argmax()
    line = lines[dim, points]
    if 0 < np.ptp(sample[dim]) < _FEW_VALUES:  # such as labels: keep equal values together
        is_low = line <= (int(sample[dim].min()) + int(sample[dim].max())) // 2
        halves = points[is_low], points[~is_low]
    else:
        half = (len(points) + _BLOCK) // (2 * _BLOCK) * _BLOCK
        rising = points[np.argpartition(line, half)]
        halves = rising[:half], rising[half:]
    return [leaf for each in halves for leaf in _leaves(lines, each, extents)]


@kernel
def _add_sums(
    values: Ints, members: Ints, masks: Ints, totals: Ints, queries: Ints, corners: Ints, sums: Ints
) -> None:
    """``values`` rise in each dimension of each block. ``masks`` hold each binary digit of the weights."""
    dims = queries.shape[1]
    tables, common = np.empty((dims, _BLOCK + 1, _WORDS), np.int64), np.empty(_WORDS, np.int64)
    box, is_tabulated = np.empty((2, dims), np.int32), np.empty(dims, np.bool_)
    milestones = np.empty((dims, _STRIDE), np.int32)
    for block in range(len(values)):
        for dim in range(dims):
            box[0, dim], box[1, dim], is_tabulated[dim] = values[block, dim, 0], values[block, dim, -1], False
        rising, who = values[block], members[block]
        for dim in range(dims):
            for at in range(_STRIDE):
                milestones[dim, at] = rising[dim, at * _STRIDE + _STRIDE - 1]
        for chunk in range(len(corners)):
            if not _is_under(corners, chunk, box, 1):
                continue
            for query in range(chunk * _CHUNK, min(len(queries), (chunk + 1) * _CHUNK)):
                if _is_under(queries, query, box, 0):
                    sums[query] += totals[block]
                elif _is_under(queries, query, box, 1):
                    _intersect(rising, milestones, who, queries, query, tables, is_tabulated, common)
                    sums[query] += _weigh(common, masks, block)


@step
def _is_under(points: Ints, point: int, box: Ints, corner: int) -> bool:
    is_under = True
    for dim in range(points.shape[1]):
        is_under &= points[point, dim] <= box[corner, dim]
    return is_under


@step
def _intersect(
    values: Ints,
    milestones: Ints,
    members: Ints,
    queries: Ints,
    query: int,
    tables: Ints,
    is_tabulated: Bools,
    common: Ints,
) -> None:
    for word in range(_WORDS):
        common[word] = -1
    for dim in range(queries.shape[1]):
        least = queries[query, dim]
        if least <= values[dim, 0]:
            continue
        if not is_tabulated[dim]:
            _tabulate(members, dim, tables)
            is_tabulated[dim] = True
        # Two rounds of comparisons side by side beat the ten steps of a binary search.
        start = _STRIDE * _count_below(milestones, dim, 0, least)
        rank, left = start + _count_below(values, dim, start, least), 0
        for word in range(_WORDS):
            common[word] &= tables[dim, np.uint64(rank), word]
            left |= common[word]
        if left == 0:
            return


@step
def _count_below(values: Ints, dim: int, start: int, limit: int) -> int:
    return bit_count(lanes_below(values, dim, start, limit)) + bit_count(
        lanes_below(values, dim, start + LANES, limit)
    )


@step
def _tabulate(members: Ints, dim: int, tables: Ints) -> None:
    for word in range(_WORDS):
        tables[dim, _BLOCK, word] = 0
    for rank in range(_BLOCK - 1, -1, -1):
        for word in range(_WORDS):
            tables[dim, rank, word] = tables[dim, rank + 1, word]
        member = np.int64(members[dim, rank])
        tables[dim, rank, member >> 6] |= 1 << (member & 63)


@step
def _weigh(common: Ints, masks: Ints, block: int) -> int:
    total = 0
    for digit in range(masks.shape[1]):
        count = 0
        for word in range(_WORDS):
            count += bit_count(common[word] & masks[block, digit, word])
        total += count << digit
    return total
