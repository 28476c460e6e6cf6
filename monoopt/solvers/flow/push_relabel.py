"""Maximum flow on listed arcs of endless capacity, by highest-label push-relabel.

An *end* is 2 * arc at the arc's tail, where flow can always be added, and 2 * arc + 1 at its head, where flow
can be taken back. ``nodes[end]`` is the node at an end, and ``ends[first[v] : first[v + 1]]`` are v's ends.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.jit import kernel, step
from monoopt.order import traversal
from monoopt.progress import checkpoint
from monoopt.solvers.cuts.nodes import Dual, Nodes

ENDLESS = 2**62  # a tie is an arc that starts with this flow, so that it stays open both ways


class Residual(NamedTuple):
    nodes: Ints
    first: Ints
    ends: Ints
    flows: Ints
    excess: Ints  # negative where a node has room


def residual(arcs: Ints, flows: Ints, excess: Ints) -> Residual:
    ends = np.ascontiguousarray(arcs).reshape(-1)
    return Residual(ends, *traversal.group_by(ends, len(excess)), flows, excess)


def along_arcs(nodes: Nodes) -> Dual:
    arcs = np.concatenate([nodes.arcs, nodes.ties])
    flows = np.zeros(len(arcs), dtype=np.int64)
    flows[len(nodes.arcs) :] = ENDLESS
    net = residual(arcs, flows, nodes.gains.copy())
    sweep_up(net)
    _push(net)
    return _dual(arcs, flows)


def _push(net: Residual) -> None:
    supply = net.excess.clip(0).sum()
    while push_excess(net):
        checkpoint("Finding the flow", supply - net.excess.clip(0).sum(), supply)


def _dual(arcs: Ints, flows: Ints) -> Dual:
    flows[flows > ENDLESS // 2] -= ENDLESS
    return Dual(arcs[flows != 0], flows[flows != 0])


@step
def is_open(net: Residual, end: int) -> bool:
    return end & 1 == 0 or net.flows[end >> 1] > 0


@step
def _distances_to_room(net: Residual, distance: Ints, queue: Ints) -> None:
    size = 0
    for node in range(len(distance)):
        distance[node] = len(distance)
        if net.excess[node] < 0:
            distance[node], queue[size] = 0, node
            size += 1
    at = 0
    while at < size:
        node = queue[at]
        at += 1
        for slot in range(net.first[node], net.first[node + 1]):
            back = net.ends[slot] ^ 1
            if distance[net.nodes[back]] == len(distance) and is_open(net, back):
                distance[net.nodes[back]], queue[size] = distance[node] + 1, net.nodes[back]
                size += 1


@kernel
def sweep_up(net: Residual) -> None:
    """Carry excess up wherever there is only one way to go. That alone solves a chain."""
    for node in range(len(net.excess)):
        best = -1
        for slot in range(net.first[node], net.first[node + 1]):
            end = net.ends[slot]
            if end & 1 == 0 and net.nodes[end ^ 1] > node:
                if best >= 0:
                    best = -1
                    break
                best = end
        if best >= 0 and net.excess[node] > 0:
            net.flows[best >> 1] += net.excess[node]
            net.excess[net.nodes[best ^ 1]] += net.excess[node]
            net.excess[node] = 0


@kernel
def push_excess(net: Residual) -> bool:
    """Measure distances, then push until they have gone stale. Return whether any excess could move."""
    n = len(net.excess)
    distance, below = np.empty(n, np.int32), np.empty(n, np.int32)
    _distances_to_room(net, distance, below)
    top_of, population = np.full(n + 1, -1, np.int32), np.zeros(n + 1, np.int32)
    cursor = net.first[:-1].copy()
    highest = -1
    for node in range(n):
        population[distance[node]] += 1
        if net.excess[node] > 0 and distance[node] < n:
            below[node], top_of[distance[node]] = top_of[distance[node]], node
            highest = max(highest, distance[node])
    could_move, work = highest >= 0, n + len(net.ends) // 2
    while highest >= 0 and work > 0:
        node = top_of[highest]
        if node < 0:
            highest -= 1
            continue
        top_of[highest] = below[node]
        while net.excess[node] > 0 and cursor[node] < net.first[node + 1]:
            end = net.ends[cursor[node]]
            other = net.nodes[end ^ 1]
            if distance[other] != highest - 1 or not is_open(net, end):
                cursor[node] += 1
                continue
            amount = min(net.excess[node], net.flows[end >> 1]) if end & 1 else net.excess[node]
            net.flows[end >> 1] += -amount if end & 1 else amount
            if net.excess[other] <= 0 < net.excess[other] + amount:
                below[other], top_of[highest - 1] = top_of[highest - 1], other
            net.excess[node] -= amount
            net.excess[other] += amount
        if net.excess[node] > 0:
            population[highest] -= 1
            nearest = n - 1
            if population[highest] > 0:  # past an empty distance, nothing leads to room
                for slot in range(net.first[node], net.first[node + 1]):
                    if is_open(net, net.ends[slot]):
                        nearest = min(nearest, distance[net.nodes[net.ends[slot] ^ 1]])
            work -= 4 + net.first[node + 1] - net.first[node]
            distance[node], cursor[node] = nearest + 1, net.first[node]
            if nearest + 1 < n:
                highest = nearest + 1
                population[highest] += 1
                below[node], top_of[highest] = top_of[highest], node
    return could_move


@kernel
def trim(net: Residual, gains: Ints) -> None:
    """Take back flow until no node sends or takes more than its gain. Every arc must lead to a later node."""
    n = len(gains)
    for side in (1, 0):
        sign = 2 * side - 1
        for turn in range(n):
            node = n - 1 - turn if side else turn
            for slot in range(net.first[node], net.first[node + 1]):
                end = net.ends[slot]
                surplus = min(sign * net.excess[node] - max(sign * gains[node], 0), net.flows[end >> 1])
                if end & 1 == side and surplus > 0:
                    net.flows[end >> 1] -= surplus
                    net.excess[node] -= sign * surplus
                    net.excess[net.nodes[end ^ 1]] += sign * surplus
