"""Down-sets and up-sets as rows of bits, and how many labels an answer would exclude.

A bit stands for a row of the pool. The bits follow a linear extension, so a point's down-set ends at its own
bits and its up-set begins there.
"""

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.compiling.simd import bit_count


@kernel
def tabulate_prefixes(ranked: Ints, stride: int) -> Ints:
    """For each criterion, the sets of its lowest 0, ``stride``, 2 ``stride``, ... rows."""
    dims, size = ranked.shape
    steps = -(-size // stride)
    prefixes = np.zeros((dims, steps + 1, (size + 63) >> 6), np.int64)
    for dim in range(dims):
        for at in range(steps):
            for word in range(prefixes.shape[2]):
                prefixes[dim, at + 1, word] = prefixes[dim, at, word]
            for bit in ranked[dim, at * stride : (at + 1) * stride]:
                prefixes[dim, at + 1, bit >> 6] |= 1 << (bit & 63)
    return prefixes


@step
def _set_range(bits: Ints, start: int, stop: int) -> None:
    words = bits[start >> 6 : (stop + 63) >> 6]
    for word in range(len(words)):
        words[word] = -1
    words[0] &= -1 << (start & 63)
    if stop & 63:
        words[-1] &= ~(-1 << (stop & 63))


@step
def _intersect(bits: Ints, other: Ints, flip: int) -> None:
    for word in range(len(bits)):
        bits[word] &= other[word] ^ flip


@step
def _clear(bits: Ints, positions: Ints) -> None:
    for bit in positions:
        bits[bit >> 6] &= ~(1 << (bit & 63))


@kernel
def reach_by_criteria(
    prefixes: Ints, stride: int, ranked: Ints, ties: Ints, first_bit: Ints, points: Ints, down: Ints, up: Ints
) -> None:
    """Intersect one tabulated set for each criterion, then clear the few rows by which it overshoots.

    ``ties[point, dim]`` is the range of ``ranked[dim]`` that equals the point on that criterion.
    """
    for item, point in enumerate(points):
        _set_range(down[item], 0, first_bit[point + 1])
        _set_range(up[item], first_bit[point], first_bit[-1])
        start, stop = first_bit[point] >> 6, (first_bit[point + 1] + 63) >> 6
        for dim in range(len(ranked)):
            lower, not_higher = ties[point, dim, 0], ties[point, dim, 1]
            outer, inner = -(-not_higher // stride), lower // stride
            _intersect(down[item, :stop], prefixes[dim, outer, :stop], 0)
            _clear(down[item], ranked[dim, not_higher : outer * stride])
            _intersect(up[item, start:], prefixes[dim, inner, start:], -1)
            _clear(up[item], ranked[dim, inner * stride : lower])


@step
def _transpose(square: Ints) -> None:
    """Transpose 64 x 64 bits by swapping ever smaller blocks."""
    width, mask = 32, 0xFFFFFFFF
    while width > 0:
        for start in range(0, 64, 2 * width):
            for row in range(start, start + width):
                swap = ((square[row] >> width) ^ square[row + width]) & mask
                square[row] ^= swap << width
                square[row + width] ^= swap
        width >>= 1
        mask ^= mask << width


@kernel
def reach_by_edges(
    tails: Ints, heads: Ints, point_of_bit: Ints, marks: Ints, points: Ints, out: Ints
) -> None:
    """Follow the edges, which come in topological order, from 64 points at a time. ``marks`` is scratch."""
    square = np.empty(64, np.int64)
    for start in range(0, len(points), 64):
        lanes = min(64, len(points) - start)
        marks[:] = 0
        for lane in range(lanes):
            marks[points[start + lane]] |= 1 << lane
        for edge in range(len(tails)):
            marks[heads[edge]] |= marks[tails[edge]]
        for word in range(out.shape[1]):
            for bit in range(64):
                position = 64 * word + bit
                square[bit] = marks[point_of_bit[position]] if position < len(point_of_bit) else 0
            _transpose(square)
            for lane in range(lanes):
                out[start + lane, word] = square[lane]


@kernel
def close_decided(sides: Ints, down: Ints, up: Ints, open_sets: Ints) -> None:
    """From each set, remove the rows above the answers on side 1 and those below the answers on side -1."""
    for index in range(len(open_sets)):
        for item in range(len(down)):
            if sides[index, item] != 0:
                _intersect(open_sets[index], up[item] if sides[index, item] > 0 else down[item], -1)


@step
def _count_common(bits: Ints, other: Ints) -> int:
    total = 0
    for word in range(len(bits)):
        total += bit_count(bits[word] & other[word])
    return total


@kernel
def count_within(sets: Ints, among: Ints, counts: Ints) -> None:
    for item in range(len(sets)):
        counts[item] = _count_common(sets[item], among)


@step
def _worst_case(sets: Ints, below: Ints, above: Ints) -> int:
    """The least gain over all answers. Going one label up trades a threshold's down-set for its up-set."""
    gain = 0
    for index in sets:
        gain += below[index]
    worst = gain
    for index in sets:
        gain += above[index] - below[index]
        worst = min(worst, gain)
    return worst


@kernel
def weigh_worst_cases(
    open_sets: Ints, sets_of: Ints, weights: Floats, first_bit: Ints, points: Ints, down: Ints, up: Ints
) -> Floats:
    """Each point's worst-case gain, summed over the functions.

    ``open_sets[sets_of[f, t]]`` holds the rows that function f leaves undecided at threshold t.
    """
    gains = np.zeros(len(points))
    below, above = np.empty(len(open_sets), np.int64), np.empty(len(open_sets), np.int64)
    for item, point in enumerate(points):
        own = first_bit[point]
        start, stop = own >> 6, (first_bit[point + 1] + 63) >> 6
        for index in range(len(open_sets)):
            below[index] = above[index] = 0
            if open_sets[index, start] >> (own & 63) & 1:
                below[index] = _count_common(down[item, :stop], open_sets[index, :stop])
                above[index] = _count_common(up[item, start:], open_sets[index, start:])
        for function in range(len(sets_of)):
            gains[item] += weights[function] * _worst_case(sets_of[function], below, above)
    return gains
