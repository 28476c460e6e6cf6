"""The dominance index: which of a set of points lies above a given one?

Points come in Morton order, so neighbours in the list are neighbours in space, and the tree needs no
splitting: 16 points make a leaf block, 16 blocks make the block above. A lane holds a point, or the upper
corner of the block below it. A point that is switched off reads -1, under every real coordinate.

A tree is the tuple ``(boxes, first_child, slot)``. Block 0 is the root, and the leaves come last.
``first_child`` covers the inner blocks, and ``slot[b]`` is 16 * parent + lane.
"""

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.interpreting import in_numpy
from monoopt.compiling.jit import kernel, step
from monoopt.compiling.simd import LANES, greatest_lane, lanes_above, lowest_bit

Tree = tuple[Ints, Ints, Ints]

TOP = 2**30 - 1  # the greatest coordinate


@kernel
def _link_blocks(n_points: int) -> tuple[Ints, Ints]:
    n_leaves = max(1, (n_points + LANES - 1) // LANES)
    n_blocks = width = n_leaves
    while width > 1:
        width = (width + LANES - 1) // LANES
        n_blocks += width
    first_child = np.empty(n_blocks - n_leaves, np.int32)
    slot = np.empty(n_blocks, np.int32)
    slot[0] = 0
    start, width = n_blocks - n_leaves, n_leaves
    while width > 1:
        parents = (width + LANES - 1) // LANES
        for offset in range(width):
            slot[start + offset] = (start - parents) * LANES + offset
        for offset in range(parents):
            first_child[start - parents + offset] = start + offset * LANES
        start, width = start - parents, parents
    return first_child, slot


@step
def _fill_leaves(leaves: Ints, points: Ints, on: np.ndarray) -> None:
    for item in range(len(points)):
        if on[item]:
            for dim in range(points.shape[1]):
                leaves[item >> 4, dim, item & 15] = points[item, dim]


@in_numpy(_fill_leaves)
def _scatter_points(leaves: Ints, points: Ints, on: np.ndarray) -> None:
    items = np.flatnonzero(on)
    leaves[items >> 4, :, items & 15] = points[items]


@kernel
def build_tree(points: Ints, on: np.ndarray) -> Tree:
    """Index ``points``; those not marked in ``on`` start switched off."""
    first_child, slot = _link_blocks(len(points))
    dims = points.shape[1]
    boxes = np.empty((len(slot), dims, LANES), np.int32)
    boxes.fill(-1)
    _fill_leaves(boxes[len(first_child) :], points, on)
    for block in range(len(slot) - 1, 0, -1):
        for dim in range(dims):
            boxes[slot[block] >> 4, dim, slot[block] & 15] = greatest_lane(boxes, block, dim)
    return boxes, first_child, slot


@step
def first_above(tree: Tree, queries: Ints, row: int) -> int:
    """The first point that is on and at least ``queries[row]`` everywhere, or -1."""
    boxes, first_child, slot = tree
    block = 0
    lanes = lanes_above(boxes, 0, queries, row)
    # The lanes still to try at each level above, 16 bits a level: a stack in two registers.
    near = far = 0
    while True:
        while lanes == 0:
            if block == 0:
                return -1
            block = slot[block] >> 4
            lanes = near & 0xFFFF
            near = ((near >> 16) & 0xFFFFFFFFFFFF) | (far << 48)
            far >>= 16
        lane = lowest_bit(lanes)
        if block >= len(first_child):
            return (block - len(first_child)) * LANES + lane
        far = (far << 16) | ((near >> 48) & 0xFFFF)
        near = (near << 16) | (lanes & (lanes - 1))
        block = first_child[block] + lane
        lanes = lanes_above(boxes, block, queries, row)


@step
def next_above(tree: Tree, queries: Ints, row: int, start: int) -> int:
    """As `first_above`, among the points from ``start`` on. It climbs from there, so near hits are cheap."""
    boxes, first_child, slot = tree
    block, lane = len(first_child) + (start >> 4), start & 15
    if block >= len(slot):
        return -1
    while True:
        lanes = lanes_above(boxes, block, queries, row) >> lane << lane
        if lanes != 0:
            if block >= len(first_child):
                return (block - len(first_child)) * LANES + lowest_bit(lanes)
            block, lane = first_child[block] + lowest_bit(lanes), 0
        elif block == 0:
            return -1
        else:
            block, lane = slot[block] >> 4, (slot[block] & 15) + 1


@in_numpy(first_above)
@in_numpy(next_above)
def _scan_leaves(tree: Tree, queries: Ints, row: int, start: int = 0) -> int:
    leaves = tree[0][len(tree[1]) + (start >> 4) :]
    is_above = (leaves >= queries[row, : leaves.shape[1], None]).all(axis=1).ravel()[start & 15 :]
    return start + int(is_above.argmax()) if is_above.any() else -1


@step
def switch_off(tree: Tree, item: int) -> None:
    boxes, first_child, slot = tree
    block = len(first_child) + (item >> 4)
    for dim in range(boxes.shape[1]):
        boxes[block, dim, item & 15] = -1
    while block > 0:
        parent, lane = slot[block] >> 4, slot[block] & 15
        shrunk = False
        for dim in range(boxes.shape[1]):
            corner = greatest_lane(boxes, block, dim)
            shrunk |= corner != boxes[parent, dim, lane]
            boxes[parent, dim, lane] = corner
        if not shrunk:
            return
        block = parent


@step
def switch_on(tree: Tree, points: Ints, item: int) -> None:
    boxes, first_child, slot = tree
    block, lane = len(first_child) + (item >> 4), item & 15
    while True:
        grown = False
        for dim in range(boxes.shape[1]):
            grown |= points[item, dim] > boxes[block, dim, lane]
            boxes[block, dim, lane] = max(boxes[block, dim, lane], points[item, dim])
        if block == 0 or not grown:
            return
        block, lane = slot[block] >> 4, slot[block] & 15


@step
def lower_last_coordinate(tree: Tree, item: int, value: int) -> None:
    boxes, first_child, slot = tree
    block, lane, dim = len(first_child) + (item >> 4), item & 15, boxes.shape[1] - 1
    while boxes[block, dim, lane] != value:
        boxes[block, dim, lane] = value
        if block == 0:
            return
        value, block, lane = greatest_lane(boxes, block, dim), slot[block] >> 4, slot[block] & 15
