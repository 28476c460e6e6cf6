"""Cover pairs, from a table with one bit for each pair of points. Points are numbered from the bottom up."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.jit import kernel
from monoopt.compiling.simd import LANES, lanes_above, lowest_bit
from monoopt.order.tree import Tree


@kernel
def fill_upsets(tree: Tree, points: Ints, start: int, stop: int, upsets: Ints) -> None:
    """Set, in each row of bits, the points above that row's point."""
    boxes, first_child, _ = tree
    for row in range(start, stop):
        for leaf in range(row >> 4, len(boxes) - len(first_child)):
            lanes = lanes_above(boxes, len(first_child) + leaf, points, row)
            upsets[row, leaf >> 2] |= lanes << (LANES * (leaf & 3))


@kernel
def list_covers(upsets: Ints, start: int, stop: int) -> Ints:
    """Pairs (lower, upper). The first point left above a point covers it, and all above that one do not."""
    pairs = [0 for _ in range(0)]
    for point in range(start, stop):
        left = upsets[point].copy()
        left[point >> 6] &= ~(1 << (point & 63))
        for word in range(point >> 6, len(left)):
            while left[word] != 0:
                cover = word * 64 + lowest_bit(left[word])
                pairs.append(point)
                pairs.append(cover)
                rest, beyond = left[word:], upsets[cover, word:]
                for later in range(len(rest)):
                    rest[later] &= ~beyond[later]
    return np.array(pairs, np.int32).reshape(-1, 2)
