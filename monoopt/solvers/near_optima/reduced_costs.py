"""What it costs to force nodes true or false, starting from an optimal flow on listed arcs.

A fixed node acts as an endless source (true) or sink (false). Forcing a node costs exactly the flow that can
then be added, so a search that stays within a budget never meets a dead end. Flows, excesses and values
share one array, ``state``, and a trail of (place, old entry) undoes any change.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.jit import kernel

OPEN = -1
Links = tuple[Ints, Ints, Ints]  # nodes, first, ends, as in push_relabel.Residual
_SEEN, _VIA, _QUEUE = 0, 1, 2  # the lines of ``work``
# numba compiles a callee again for each literal and each integer width, so arguments are widened first.
_wide: Callable[[Any], int] = cast(Any, np.int64)


@kernel
def _set(state: Ints, trail: list[int], place: int, entry: int) -> None:
    trail.append(place)
    trail.append(state[place])
    state[place] = entry


@kernel
def _undo(state: Ints, trail: list[int], mark: int) -> None:
    while len(trail) > mark:
        entry = trail.pop()
        state[trail.pop()] = entry


@kernel
def _explore(links: Links, state: Ints, work: Ints, size: int, value: int) -> tuple[int, int]:
    """Search from the first ``size`` queued nodes, through what ``value`` implies, for one that resists.

    Return that node or -1, and how many nodes were queued.
    """
    nodes, first, ends = links
    excess_at, value_at = len(nodes) // 2, len(nodes) // 2 + len(first) - 1
    for at in range(size):
        work[_SEEN, work[_QUEUE, at]] = 1
    at, found = 0, -1
    while at < size and found < 0:
        node = work[_QUEUE, at]
        at += 1
        for slot in range(first[node], first[node + 1]):
            end = ends[slot]
            other = nodes[end ^ 1]
            if work[_SEEN, other] or state[value_at + other] == value:
                continue
            if end & 1 != value or state[end >> 1] > 0:
                work[_SEEN, other], work[_VIA, other], work[_QUEUE, size] = 1, end, other
                size += 1
                if state[value_at + other] != OPEN or state[excess_at + other] * (2 * value - 1) < 0:
                    found = other
                    break
    for at in range(size):
        work[_SEEN, work[_QUEUE, at]] = 0
    return found, size


@kernel
def _force(
    links: Links, state: Ints, work: Ints, trail: list[int], node: int, value: int, budget: int
) -> tuple[int, int]:
    """Fix an open node. Return the cost, cut short past the budget, and how many nodes it then implies."""
    nodes, first, _ = links
    excess_at, value_at, sign = len(nodes) // 2, len(nodes) // 2 + len(first) - 1, 2 * value - 1
    cost, size = max(-sign * state[excess_at + node], 0), 0
    while cost <= budget:
        work[_QUEUE, 0] = node
        target, size = _explore(links, state, work, _wide(1), value)
        if target < 0:
            break
        amount = budget - cost + 1
        if state[value_at + target] == OPEN:
            amount = min(amount, -sign * state[excess_at + target])
        on_path = target
        while on_path != node:
            end = work[_VIA, on_path]
            amount = min(amount, state[end >> 1]) if end & 1 == value else amount
            on_path = nodes[end]
        cost += amount
        _set(state, trail, excess_at + target, state[excess_at + target] + sign * amount)
        while target != node:
            end = work[_VIA, target]
            _set(state, trail, _wide(end >> 1), state[end >> 1] + (-amount if end & 1 == value else amount))
            target = nodes[end]
    if cost <= budget:
        # With the budget spent, all that the node implies must follow it.
        for at in range(size if cost == budget else 1):
            _set(state, trail, value_at + work[_QUEUE, at], value)
    return cost, size


@kernel
def find_optimal_values(links: Links, state: Ints, pivot: int, value: int, budget: int) -> tuple[int, Ints]:
    """Force ``pivot`` unless it is -1. Return its cost, and +1 or -1 for nodes that optima set or clear."""
    n = len(links[1]) - 1
    excess, values = state[len(state) - 2 * n : len(state) - n], state[len(state) - n :]
    work, signs, trail = np.zeros((3, n), np.int64), np.zeros(n, np.int64), [0 for _ in range(0)]
    cost = _force(links, state, work, trail, pivot, value, budget)[0] if pivot >= 0 else 0
    for side in range(2):
        sign, size = 2 * side - 1, 0
        for node in range(n):
            if values[node] == side or (values[node] == OPEN and sign * excess[node] > 0):
                work[_QUEUE, size] = node
                size += 1
        for at in range(_explore(links, state, work, size, side)[1]):
            signs[work[_QUEUE, at]] = sign
    return cost, signs


@kernel
def price(links: Links, state: Ints, prices: Ints, budget: int, start: int, stop: int) -> None:
    """Multiply the signs by what it costs to move the node, and fix the nodes that cost more than the budget.

    Turns run down the nodes and up again: from the boundary outwards, since a node beyond a fixed one is
    refuted in a step.
    """
    n = len(prices)
    values, work, trail = state[len(state) - n :], np.zeros((3, n), np.int64), [0 for _ in range(0)]
    for turn in range(start, stop):
        side, node = (0, n - 1 - turn) if turn < n else (1, turn - n)
        if values[node] == OPEN and prices[node] == 2 * side - 1:
            mark, cost = len(trail), 1
            if budget > 0:
                cost = _force(links, state, work, trail, node, 1 - side, budget)[0]
                _undo(state, trail, mark)
            prices[node] *= cost
            if cost > budget:
                values[node] = side


@kernel
def list_assignments(
    links: Links, state: Ints, variables: Ints, budget: int, after: Ints, bits: Ints, costs: Ints
) -> int:
    """Fill ``bits`` with the next assignments within the budget, in lexicographic order. Return how many.

    The search resumes behind ``after``, or starts afresh if that is empty. It spoils ``state``.
    """
    n, depth = len(links[1]) - 1, len(variables)
    work, trail = np.zeros((3, n), np.int64), [0 for _ in range(0)]
    by_level = np.zeros((3, depth + 1), np.int64)
    marks, spent, tried = by_level[0], by_level[1], by_level[2]
    resuming, level, value, found = len(after) > 0, 0, 0, 0
    while found < len(bits):
        if level == depth and not resuming:
            for at in range(depth):
                bits[found, at] = tried[at]
            costs[found] = spent[depth]
            found += 1
        if level == depth or value > 1:
            if level == 0:
                break
            resuming, level, value = False, level - 1, tried[level - 1] + 1
            _undo(state, trail, marks[level])
            continue
        node, left = _wide(variables[level]), budget - spent[level]
        value, marks[level] = _wide(after[level]) if resuming else value, len(trail)
        if state[len(state) - n + node] == OPEN:
            cost = _force(links, state, work, trail, node, value, left)[0]
        else:
            cost = 0 if state[len(state) - n + node] == value else left + 1
        if cost <= left:
            tried[level], spent[level + 1] = value, spent[level] + cost
            level, value = level + 1, 0
        else:
            _undo(state, trail, marks[level])
            value += 1
    return found


@kernel
def list_followers(
    links: Links, state: Ints, prices: Ints, budget: int, tags: Ints, most: int
) -> tuple[Ints, Ints]:
    """A node's followers move with it when it is moved at least cost. The flow we start from does not matter.

    Return, for each node, the sum of its followers' tags; and pairs (node, follower) where they are few.
    """
    n = len(prices)
    work, trail, pairs = np.zeros((3, n), np.int64), [0 for _ in range(0)], [0 for _ in range(0)]
    sums = np.zeros(n, np.int64)
    for node in range(n):
        size = _force(links, state, work, trail, node, _wide(prices[node] <= 0), budget)[1]
        _undo(state, trail, _wide(0))
        mark = len(pairs)
        for follower in work[_QUEUE, :size]:
            if np.sign(prices[follower]) == np.sign(prices[node]):
                sums[node] += tags[follower]
                pairs.append(node)
                pairs.append(follower)
        if not 2 < len(pairs) - mark <= 2 * most or prices[node] == 0:
            while len(pairs) > mark:
                pairs.pop()
    return sums, np.array(pairs, np.int64).reshape(-1, 2)


@kernel
def open_remainder(links: Links, state: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The open nodes, and the arcs, flows and excesses among them. A flow to a fixed node becomes excess."""
    nodes, n = links[0], len(links[1]) - 1
    n_arcs = len(nodes) // 2
    values, excess = state[n_arcs + n :], state[n_arcs : n_arcs + n].copy()
    members, place, size = np.empty(n, np.int32), np.empty(n, np.int32), 0
    for node in range(n):
        members[size], place[node] = node, size
        size += values[node] == OPEN
    arcs, flows, kept = np.empty((n_arcs, 2), np.int32), np.empty(n_arcs, np.int64), 0
    for arc in range(n_arcs):
        tail, head = nodes[2 * arc], nodes[2 * arc + 1]
        if values[tail] == OPEN and values[head] == OPEN:
            arcs[kept, 0], arcs[kept, 1], flows[kept] = place[tail], place[head], state[arc]
            kept += 1
        else:
            excess[tail] += state[arc]
            excess[head] -= state[arc]
    for at in range(size):
        excess[at] = excess[members[at]]
    return members[:size], arcs[:kept], flows[:kept], excess[:size]
