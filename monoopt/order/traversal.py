"""Walks over a directed graph, whose arcs may be listed, implied by dominance, or both."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.compiling.simd import lowest_bit
from monoopt.order.tree import Tree, first_above, next_above, switch_off


@kernel
def group_by(keys: Ints, n_keys: int) -> tuple[Ints, Ints]:
    """A counting sort: the items with key k are ``items[first[k] : first[k + 1]]``, in their own order."""
    first = np.zeros(n_keys + 2, np.int32)
    for key in keys:
        first[key + 2] += 1
    for key in range(n_keys):
        first[key + 2] += first[key + 1]
    items = np.empty(len(keys), np.int32)
    for item in range(len(keys)):
        items[first[keys[item] + 1]] = item
        first[keys[item] + 1] += 1
    return first[:-1], items


@kernel
def depth_first(
    roots: Ints, tails: Ints, heads: Ints, tree: Tree, places: Ints, seen: Bools
) -> tuple[Ints, Ints]:
    """The nodes reached, as they are finished, and for each node the number of the search that reached it.

    Unless ``places`` is empty, a node also leads to all nodes of the tree above it.
    """
    first, arcs = group_by(tails, len(seen))
    search_of = np.full(len(seen), -1, np.int32)
    finished, stack = np.empty(len(seen), np.int32), np.empty(len(seen), np.int32)
    next_arc, next_place = first[:-1].copy(), np.zeros(len(seen), np.int32)
    n_finished = searches = 0
    for root in roots:
        if seen[root]:
            continue
        height, node = 0, root
        while node >= 0 or height > 0:
            if node >= 0 and not seen[node]:
                seen[node], search_of[node], stack[height] = True, searches, node
                height += 1
                if len(places) > 0:
                    switch_off(tree, node)
            top, node = stack[height - 1], -1
            if next_arc[top] < first[top + 1]:
                node = heads[arcs[next_arc[top]]]
                next_arc[top] += 1
            elif len(places) > 0:
                node = next_place[top] = next_above(tree, places, top, max(next_place[top], top))
            if node < 0:
                finished[n_finished] = top
                n_finished += 1
                height -= 1
        searches += 1
    return finished[:n_finished], search_of


@kernel
def spread(reached: Bools, tails: Ints, heads: Ints, tree: Tree, places: Ints) -> None:
    """Add to ``reached`` all that it leads to, by arcs and, unless ``places`` is empty, by dominance."""
    first, arcs = group_by(tails, len(reached))
    # Whatever is above a node that dominance has reached is reached already, so that node need not look.
    covered = np.zeros(len(reached), np.bool_)
    queue, size = np.empty(len(reached), np.int32), 0
    for node in range(len(reached)):
        if reached[node]:
            queue[size] = node
            size += 1
    at = 0
    while at < size:
        node = queue[at]
        at += 1
        for arc in range(first[node], first[node + 1]):
            head = heads[arcs[arc]]
            if not reached[head]:
                reached[head], queue[size] = True, head
                size += 1
        if len(places) > 0 and not covered[node]:
            above = first_above(tree, places, node)
            while above >= 0:
                switch_off(tree, above)
                covered[above] = True
                if not reached[above]:
                    reached[above], queue[size] = True, above
                    size += 1
                above = next_above(tree, places, node, above)


@kernel
def sweep_greatest(tails: Ints, heads: Ints, values: Ints) -> None:
    """Carry the greatest value along arcs that come in topological order."""
    for arc in range(len(tails)):
        values[heads[arc]] = max(values[heads[arc]], values[tails[arc]])


@step
def _keep_if_great(greatest: Ints, node: int, value: int) -> None:
    for at in range(greatest.shape[1]):
        if value == greatest[node, at]:
            return
        if value > greatest[node, at]:
            value, greatest[node, at] = greatest[node, at], value


@kernel
def sweep_several(tails: Ints, heads: Ints, nodes: Ints, values: Ints, n_nodes: int, count: int) -> Ints:
    """As `sweep_greatest`, for the ``count`` greatest of distinct positive values that start at ``nodes``."""
    greatest = np.zeros((n_nodes, count), np.int64)
    for item in range(len(nodes)):
        _keep_if_great(greatest, nodes[item], values[item])
    for arc in range(len(tails)):
        for at in range(count):
            _keep_if_great(greatest, heads[arc], greatest[tails[arc], at])
    return greatest


@kernel
def sweep_bits(tails: Ints, heads: Ints, n_nodes: int, sources: Ints) -> Ints:
    """For each node, one bit for each of up to 64 sources that lead to it. Arcs are in topological order."""
    bits = np.zeros(n_nodes, np.int64)
    for bit in range(len(sources)):
        bits[sources[bit]] |= 1 << bit
    for arc in range(len(tails)):
        bits[heads[arc]] |= bits[tails[arc]]
    return bits


@kernel
def add_marked(bits: Ints, weights: Ints, sums: Ints) -> None:
    """Add to each sum the weights that its bits mark, by a table for each byte."""
    tables = np.zeros((8, 256), np.int64)
    for byte in range(8):
        for marks in range(1, 256):
            bit = 8 * byte + lowest_bit(marks)
            tables[byte, marks] = tables[byte, marks & (marks - 1)] + (
                weights[bit] if bit < len(weights) else 0
            )
    for node in range(len(bits)):
        if bits[node] != 0:
            for byte in range(8):
                sums[node] += tables[byte, (bits[node] >> (8 * byte)) & 255]
