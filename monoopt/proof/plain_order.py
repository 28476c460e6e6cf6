"""The order again, from the values as given and in plain NumPy, so that a check trusts no index."""

from itertools import groupby
from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.model.stated_order import Criteria, Graph, StatedOrder
from monoopt.progress import checkpoint


class _Criteria:
    def __init__(self, stated: Criteria) -> None:
        ranks, parts = [], [_ranks(each.values) for each in stated.segments]
        for column in stated.columns:
            rising = _ranks(column.values) * (-1 if column.decreasing else 1)
            if column.blank is not None:
                is_high = column.missing == "as-highest-label"
                rising[column.blank] = rising.max() + 1 if is_high else rising.min() - 1
                if column.missing == "apart":
                    parts.append(_ranks(column.blank))
            ranks.append(rising)
        # Two opposed copies of a segment make rows comparable only where it is the same.
        ranks += [part * sign for part in parts for sign in (1, -1)]
        self._table = np.column_stack(ranks).astype(np.int32)
        self.group: Ints = np.zeros(len(self._table), dtype=np.int64)
        for line in ranks:
            if self.group.max() + 1 < len(line):  # else every row is a group already
                self.group = _ranks(self.group * (np.ptp(line) + 1) + line)
        self.n_groups = int(self.group.max()) + 1
        self._places = np.empty((self.n_groups, len(ranks)), dtype=np.int32)
        self._places[self.group] = self._table

    def are_pairs(self, lower: Ints, upper: Ints) -> Bools:
        return np.all(self._places[lower] <= self._places[upper], axis=1)

    def greatest_below(self, values: Ints) -> Ints:
        return _greatest_below(self._table, values)

    def least_above(self, values: Ints) -> Ints:
        return -_greatest_below(-self._table, -values)

    def up_sets(self) -> list[int]:
        sets = [-1] * self.n_groups
        for column in self._places.T:
            not_lower, falling = 0, np.argsort(-column).tolist()
            for equal in (list(run) for _, run in groupby(falling, column.__getitem__)):
                checkpoint("Comparing the rows", 0, 0)
                for group in equal:
                    not_lower |= 1 << group
                for group in equal:
                    sets[group] &= not_lower
        return sets


class _Graph:
    """A flow may use only the graph's own edges, so no path has to be searched for."""

    def __init__(self, stated: Graph) -> None:
        import networkx as nx

        graph = nx.empty_graph(stated.n_rows, nx.DiGraph)
        graph.add_edges_from(np.column_stack([stated.tails, stated.heads]).tolist())
        self._dag = nx.condensation(graph)
        self._rising = list(nx.topological_sort(self._dag))
        self.group = np.array([self._dag.graph["mapping"][row] for row in graph])
        self.n_groups = len(self._dag)

    def are_pairs(self, lower: Ints, upper: Ints) -> Bools:
        pairs = zip(lower.tolist(), upper.tolist(), strict=True)
        return np.array([a == b or self._dag.has_edge(a, b) for a, b in pairs], dtype=bool)

    def greatest_below(self, values: Ints) -> Ints:
        return self._carry(values, self._rising, self._dag.succ)

    def least_above(self, values: Ints) -> Ints:
        return -self._carry(-values, self._rising[::-1], self._dag.pred)

    def up_sets(self) -> list[int]:
        sets = [1 << group for group in range(self.n_groups)]
        for group in self._rising[::-1]:
            for other in self._dag.succ[group]:
                sets[group] |= sets[other]
        return sets

    def _carry(self, values: Ints, groups: list[int], neighbours: Any) -> Ints:
        greatest = np.full(self.n_groups, values.min())
        np.maximum.at(greatest, self.group, values)
        for group in groups:
            for other in neighbours[group]:
                greatest[other] = max(greatest[other], greatest[group])
        return greatest[self.group]


PlainOrder = _Criteria | _Graph


def plain_order(stated: StatedOrder) -> PlainOrder:
    """``group`` numbers the classes of equal rows. Pairs are of groups; other values are for rows.

    ``up_sets`` gives each group an integer, with a bit set for each group at or above it.
    """
    return _Graph(stated) if isinstance(stated, Graph) else _Criteria(stated)


def _ranks(values: Any) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _greatest_below(table: Ints, values: Ints) -> Ints:
    """Split the rows by whether they are at or above one with a high value. Then each side is on its own."""
    greatest, pending = values.copy(), [np.arange(len(values))]
    while pending:
        rows = pending.pop()
        own = greatest[rows]
        if own.min() == own.max():
            continue
        middle = (int(own.min()) + int(own.max())) // 2
        low, high = rows[own <= middle], rows[own > middle]
        is_lifted = _are_above_one(table[low].T.copy(), table[high].T.copy())
        greatest[low[is_lifted]] = greatest[high].min()
        pending.append(np.concatenate([high, low[is_lifted]]))
        if not is_lifted.all():
            pending.append(low[~is_lifted])
    return greatest


def _are_above_one(targets: Ints, sources: Ints) -> Bools:
    """For each target, is some source at most as high in every line? Halving the targets rules most out."""
    sources = sources.compress((sources <= targets.max(axis=1, keepdims=True)).all(axis=0), axis=1)
    if targets.shape[1] == 1 or targets.shape[1] * sources.shape[1] <= 50_000:
        return np.any(np.all(sources[:, None, :] <= targets[:, :, None], axis=0), axis=1)
    if (sources <= targets.min(axis=1, keepdims=True)).all(axis=0).any():
        return np.ones(targets.shape[1], dtype=bool)
    spread = np.ptp(targets, axis=1) / (np.abs(targets).max(axis=1) + np.abs(sources).max(axis=1) + 1)
    line = targets[spread.argmax()]
    above = np.empty(len(line), dtype=bool)
    for half in np.array_split(np.argpartition(line, len(line) // 2), 2):
        above[half] = _are_above_one(targets.take(half, axis=1), sources)
    return above
