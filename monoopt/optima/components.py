"""How counting takes a network apart."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.jit import kernel, step
from monoopt.order.traversal import group_by


@step
def _find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def separate(arcs: Ints, n_nodes: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """The nodes and the arcs grouped by connected part, and the arcs with each part numbered from 0."""
    parents = np.empty(n_nodes, np.int32)
    for node in range(n_nodes):
        parents[node] = node
    for arc in range(len(arcs)):
        a, b = _find_root(parents, arcs[arc, 0]), _find_root(parents, arcs[arc, 1])
        parents[max(a, b)] = min(a, b)
    part, n_parts = np.empty(n_nodes, np.int32), 0
    for node in range(n_nodes):
        part[node] = n_parts if parents[node] == node else part[parents[node]]
        n_parts += parents[node] == node
    node_starts, nodes = group_by(part, n_parts)
    place, part_of_arc = parents, np.empty(len(arcs), np.int32)
    for at in range(n_nodes):
        place[nodes[at]] = at - node_starts[part[nodes[at]]]
    for arc in range(len(arcs)):
        part_of_arc[arc] = part[arcs[arc, 0]]
    arc_starts, arc_order = group_by(part_of_arc, n_parts)
    renumbered = np.empty_like(arcs)
    for at in range(len(arcs)):
        renumbered[at, 0], renumbered[at, 1] = place[arcs[arc_order[at], 0]], place[arcs[arc_order[at], 1]]
    return node_starts, nodes, arc_starts, arc_order, renumbered


@kernel
def choose_pivot(arcs: Ints, prices: Ints) -> int:
    """The dearest node, as moving it leaves little budget; then the one that decides most either way."""
    n = len(prices)
    degrees = np.ones((n, 2), np.int64)
    for arc in range(len(arcs)):
        degrees[arcs[arc, 0], 0] += 1
        degrees[arcs[arc, 1], 1] += 1
    pivot, best = 0, (-1, 0, 0)
    for node in range(n):
        merit = abs(prices[node]), degrees[node, 0] * degrees[node, 1], min(node, n - node)
        if merit > best:
            pivot, best = node, merit
    return pivot
