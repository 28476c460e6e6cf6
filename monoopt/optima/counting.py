"""Exact counts: split into independent parts, branch on one node of each, and remember the parts met before.

A count is a polynomial, a dict from an excess to the number of labelings that have it.
"""

from collections import defaultdict
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.errors import LimitError
from monoopt.order.traversal import group_by
from monoopt.progress import checkpoint
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood, Network

Polynomial = dict[int, Any]

# Counting is #P-complete. A step is a node or an arc of a part; the limit stands for a few seconds.
MAX_STEPS = 40_000_000
_STEPS_A_PART, _STEPS_A_TERM = 2000, 8
_TRIAL_DEPTH, _WORTH_A_TRIAL = 16, 2000  # branchings, and nodes


@dataclass(frozen=True)
class _Branch:
    cost: int
    true_nodes: Ints
    parts: list["_Part"]


@dataclass(eq=False)
class _Part:
    budget: int
    branches: list[_Branch]
    count: Polynomial
    # For each excess inside the part, the weight of all the ways to complete it outside.
    outside: Polynomial = field(default_factory=lambda: defaultdict(int))


class Counter:
    """Counts when it is made, or raises LimitError. Which of the two does not depend on the solver."""

    def __init__(self, near: Neighbourhood) -> None:
        self._n_nodes = len(near.points)
        self._known: dict[tuple[bytes, int], _Part] = {}  # each part comes after its own parts
        self._steps, self._allowed, spare, parts = 0, 0, MAX_STEPS, []
        for network in sorted(_independent_parts(near.network), key=lambda each: -len(each.members)):
            self._allowed = self._steps + spare + _free_steps(len(network.members))
            if _projected_steps(network, near.budget) > self._allowed - self._steps:
                raise _too_entangled()
            parts.append(_run(self._count_part(network, near.budget)))
            spare = min(spare, self._allowed - self._steps)
        self._allowed = self._steps + spare + _free_steps(self._n_nodes)
        self._whole = self._combine([_Branch(0, np.empty(0, dtype=np.int64), parts)], near.budget)
        self.by_excess = self._whole.count

    def weight_where_true(self, weight: Callable[[int], Any]) -> Array:
        """For each node, the total weight of the labelings in which it is true."""
        self._allowed = 4 * self._allowed
        totals = np.zeros(self._n_nodes, dtype=object)
        self._whole.outside = defaultdict(int, {excess: weight(excess) for excess in self.by_excess})
        for part in [self._whole, *reversed(self._known.values())]:
            for branch in part.branches:
                outside = {
                    excess - branch.cost: each
                    for excess, each in part.outside.items()
                    if excess >= branch.cost
                }
                before = self._running_products(branch.parts, part.budget - branch.cost)
                totals[branch.true_nodes] += sum(
                    ways * outside.get(excess, 0) for excess, ways in before.pop().items()
                )
                for inner in reversed(branch.parts):
                    for excess, each in _complete(outside, before.pop()).items():
                        inner.outside[excess] += each
                    outside = _complete(outside, inner.count)
        return totals

    def _count_part(self, network: Network, budget: int) -> Generator[Any, _Part, _Part]:
        key = network.members.tobytes(), budget
        if key not in self._known:
            self._spend(_STEPS_A_PART + _branching_steps(network, budget))
            branches = []
            for cost, true_nodes, rest in _branches(network, budget):
                parts = []
                for part in rest:
                    parts.append((yield self._count_part(part, budget - cost)))
                branches.append(_Branch(cost, true_nodes, parts))
            self._known[key] = self._combine(branches, budget)
        return self._known[key]

    def _combine(self, branches: list[_Branch], budget: int) -> _Part:
        count: Polynomial = defaultdict(int)
        for branch in branches:
            for excess, ways in self._running_products(branch.parts, budget - branch.cost)[-1].items():
                count[excess + branch.cost] += ways
        return _Part(budget, branches, dict(count))

    def _running_products(self, parts: list[_Part], budget: int) -> list[Polynomial]:
        def times(left: Polynomial, part: _Part) -> Polynomial:
            self._spend(_STEPS_A_TERM * len(left) * len(part.count))
            product: Polynomial = defaultdict(int)
            for excess, ways in left.items():
                for more, choices in part.count.items():
                    if excess + more <= budget:
                        product[excess + more] += ways * choices
            return product

        return list(accumulate(parts, times, initial={0: 1}))

    def _spend(self, steps: int) -> None:
        if (self._steps + steps) >> 20 != self._steps >> 20:
            checkpoint("Counting labelings", 0, 0)
        self._steps += steps
        if self._steps > self._allowed:
            raise _too_entangled()


def _too_entangled() -> LimitError:
    return LimitError(
        f"The rows that can move are too entangled to count within the limit of {MAX_STEPS:,} steps. Lower "
        "within, or ask for frequencies, which then come from a seeded sample."
    )


def _free_steps(n_nodes: int) -> int:
    """Work in proportion to the nodes is free, so that any number of easy parts can be counted."""
    return 2 * _STEPS_A_PART * min(n_nodes, 100_000)


def _branching_steps(network: Network, budget: int) -> int:
    size = len(network.members) + len(network.arcs)
    return 4 * size if budget else size


def _projected_steps(network: Network, budget: int) -> int:
    """A low estimate for a large part, from how slowly its first few branchings wear it down."""
    n_nodes, steps = len(network.members), 0
    for _ in range(_TRIAL_DEPTH):
        if len(network.members) < max(_WORTH_A_TRIAL, n_nodes // 2):
            return 0
        steps += _branching_steps(network, budget)
        rests = [(budget - cost, part) for cost, _, parts in _branches(network, budget) for part in parts]
        if not rests:
            return 0
        budget, network = max(rests, key=lambda each: len(each[1].members))
    return steps * n_nodes // (2 * (n_nodes - len(network.members)))


def _complete(outside: Polynomial, count: Polynomial) -> Polynomial:
    """The outside of what is left when a part with this count is taken to be outside too."""
    completed: Polynomial = defaultdict(int)
    for total, weight in outside.items():
        for excess, ways in count.items():
            if excess <= total:
                completed[total - excess] += weight * ways
    return completed


def _branches(network: Network, budget: int) -> list[tuple[int, Ints, list[Network]]]:
    """With one node false and then true: the cost, the nodes that become true, and the parts still open."""
    if len(network.members) == 1:
        price = int(network.prices[0])
        return [(max(price, 0), network.members[:0], []), (max(-price, 0), network.members, [])]
    pivot = choose_pivot(network.arcs, network.prices)
    outcomes = (network.narrowed(budget, pivot, value) for value in (0, 1))
    return [(cost, network.members[values == 1], _independent_parts(rest)) for cost, values, rest in outcomes]


def _independent_parts(network: Network) -> list[Network]:
    if len(network.members) <= 1:
        return [network] if len(network.members) else []
    node_starts, nodes, arc_starts, arc_order, arcs = separate(network.arcs, len(network.members))
    if len(node_starts) == 2:
        return [network]
    members, excess, prices = network.members[nodes], network.excess[nodes], network.prices[nodes]
    flows, node_at, arc_at = network.flows[arc_order], node_starts.tolist(), arc_starts.tolist()
    return [
        Network(members[a:b], arcs[c:d], flows[c:d], excess[a:b], prices[a:b])
        for a, b, c, d in zip(node_at, node_at[1:], arc_at, arc_at[1:], strict=False)
    ]


def _run(task: Generator[Any, Any, _Part]) -> _Part:
    """Run a recursion whose calls are yielded, since it may go deeper than Python's own stack."""
    stack, answer = [task], None
    while stack:
        try:
            stack.append(stack[-1].send(answer))
            answer = None
        except StopIteration as finished:
            stack.pop()
            answer = finished.value
    assert answer is not None
    return answer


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
