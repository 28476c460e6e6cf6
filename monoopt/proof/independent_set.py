"""The reference solver: a heaviest independent set of (row, label) copies, from the statement alone.

Copy (a, l) conflicts with copy (b, m) when a <= b and l > m. A copy weighs a large constant less its cost, so
the heaviest set without a conflict holds one copy of each row, and is the cheapest monotone labeling
(Rademaker, De Baets and De Meyer, 2009). No threshold is used, and the ranked objectives are folded into one
of Python's unbounded integers.

Conflict is a partial order, so that set is an antichain, and the weighted form of Dilworth's theorem applies.
Each copy may send its weight to the copies that it comes before, and may take as much. After a maximum flow,
the heaviest antichain is the copies that unsent weight can reach as senders but not as takers.

A table of 2,000 rows and 10 levels has some ten million pairs of copies, too many for a graph library. So a
set of groups is the bits of an integer, and Dinic's method runs on those.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.model.statement import Statement
from monoopt.progress import checkpoint
from monoopt.proof.plain_costs import PlainCosts
from monoopt.proof.plain_order import plain_order

Copy = tuple[int, int]  # a group of equal rows, and a label
Takers = dict[int, int]  # for each label, a set of groups


def optimal_ranks(statement: Statement, pick: str, keep_proposals: bool = True) -> Ints | None:
    """Each row's rank in the optimum that ``pick`` names, or None if the rules clash."""
    order, costs = plain_order(statement.order), PlainCosts(statement)
    lows, highs = costs.hard_bounds()
    lows, highs = order.greatest_below(lows), order.least_above(highs)
    if (lows > highs).any():
        return None
    preferences = []
    if keep_proposals and (decided := statement.rules.decisions):
        proposed = np.full(statement.n_rows, -1)
        proposed[decided.proposed] = decided.proposed_ranks
        preferences.append(costs.differences(proposed))
    if pick == "closest":
        preferences.append(costs.steps(statement.observed))
    heights = costs.table(lambda ranks: -ranks if pick == "highest" else ranks)
    tables = [*costs.objectives(), *map(costs.as_reported, preferences), heights]
    folded = _fold([np.column_stack(list(table.columns())) for table in tables])

    by_group = np.zeros((order.n_groups, statement.n_levels), dtype=object)
    np.add.at(by_group, order.group, folded)
    ceiling = 1 + by_group.max()
    weights = {
        (group, label): ceiling - by_group[group, label]
        for group, low, high in zip(order.group.tolist(), lows.tolist(), highs.tolist(), strict=True)
        for label in range(low, high + 1)
    }
    labels = dict(heaviest_antichain(weights, order.up_sets()))
    return np.array([labels[group] for group in order.group.tolist()], dtype=np.int32)


def _fold(tables: list[Ints]) -> Array:
    """One table in which each outweighs all after it."""
    folded = np.zeros(tables[0].shape, dtype=object)
    for table in tables:
        table = (table - table.min(axis=1, keepdims=True)).astype(object)
        folded = folded * (1 + table.max(axis=1).sum()) + table
    return folded


def heaviest_antichain(weights: dict[Copy, int], up_sets: list[int]) -> list[Copy]:
    """Copy (a, l) comes before (b, m) if l > m, and bit b of ``up_sets[a]`` is set."""
    flow = _Flow(weights, up_sets)
    while True:
        depth, layers = flow.search()
        reached = {
            (group, label) for layer in layers for label, bits in layer.items() for group in _members(bits)
        }
        if not any(flow.room[taker] for taker in reached):
            return [copy for copy in depth if copy not in reached]
        for sender in [copy for copy, steps in depth.items() if steps == 0]:
            checkpoint("Finding the antichain", 0, 0)
            flow.send(sender, depth, layers)


class _Flow:
    def __init__(self, weights: dict[Copy, int], up_sets: list[int]) -> None:
        self.supply, self.room, self._up_sets = dict(weights), dict(weights), up_sets
        self._taken: dict[Copy, dict[Copy, int]] = {copy: {} for copy in weights}  # by taker, then sender
        self._takers: Takers = defaultdict(int)
        for group, label in weights:
            self._takers[label] |= 1 << group
            if (group, label - 1) in weights:  # a row's own copies are a chain, which carries nearly all
                self._augment([(group, label), (group, label - 1)])

    def search(self) -> tuple[dict[Copy, int], list[Takers]]:
        """Breadth first from the unsent weight: each sender's depth, and the takers first seen at each."""
        senders = [copy for copy, amount in self.supply.items() if amount]
        depth, layers, unseen = dict.fromkeys(senders, 0), [], dict(self._takers)
        while senders:
            checkpoint("Finding the antichain", 0, 0)
            above: Takers = defaultdict(int)
            for group, label in senders:
                above[label] |= self._up_sets[group]
            layer, bits = {}, 0
            for label in range(max(above) - 1, -1, -1):
                bits |= above[label + 1]
                if seen := bits & unseen.get(label, 0):
                    layer[label], unseen[label] = seen, unseen[label] & ~seen
            layers.append(layer)
            behind = (self._taken[group, label] for label in layer for group in _members(layer[label]))
            senders = list({sender: 0 for each in behind for sender in each if sender not in depth})
            depth |= dict.fromkeys(senders, len(layers))
        return depth, layers

    def send(self, root: Copy, depth: dict[Copy, int], layers: list[Takers]) -> None:
        """Depth first through the layers. A path alternates senders and takers, and dead ends are dropped."""
        path = [root]
        while path and self.supply[root]:
            last, steps = path[-1], (len(path) - 1) // 2
            if len(path) % 2:
                if taker := self._next_taker(last, layers[steps]):
                    path.append(taker)
                else:
                    del depth[path.pop()]
            elif self.room[last]:
                self._augment(path)
                path = [root]
            elif sender := next((each for each in self._taken[last] if depth.get(each) == steps + 1), None):
                path.append(sender)
            else:
                group, label = path.pop()
                layers[steps][label] &= ~(1 << group)

    def _next_taker(self, sender: Copy, layer: Takers) -> Copy | None:
        for label, groups in layer.items():
            if label < sender[1] and (bits := groups & self._up_sets[sender[0]]):
                return (bits & -bits).bit_length() - 1, label
        return None

    def _augment(self, path: list[Copy]) -> None:
        undone = list(zip(path[1::2], path[2::2], strict=False))
        amount = min(self.supply[path[0]], self.room[path[-1]], *(self._taken[a][b] for a, b in undone))
        self.supply[path[0]] -= amount
        self.room[path[-1]] -= amount
        for sender, taker in zip(path[::2], path[1::2], strict=True):
            self._taken[taker][sender] = self._taken[taker].get(sender, 0) + amount
        for taker, sender in undone:
            self._taken[taker][sender] -= amount
            if not self._taken[taker][sender]:
                del self._taken[taker][sender]


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (highest := bits.bit_length() - 1)
        bits ^= 1 << highest
