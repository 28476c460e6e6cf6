"""The plain reference: a heaviest independent set of (row, label) copies, by networkx.

Copy (a, l) conflicts with copy (b, m) when a <= b and l > m. That is a strict partial order, so independent
sets are antichains, and one minimum cut finds the heaviest. It holds one copy of each row. Rows are not
merged, no threshold is used, and ranked objectives are folded into one of Python's endless integers.
"""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np

from monoopt.arrays import Ints
from monoopt.order.base import Order
from monoopt.progress import checkpoint
from monoopt.solvers.base import Solver
from monoopt.solvers.costs import Costs
from monoopt.solvers.instance import Instance
from monoopt.solvers.nodes import Dual, Nodes
from monoopt.solvers.optimal_face import Keep


class NetworkxSolver(Solver):
    name = "networkx"
    lists_arcs = True
    measure = "arcs between copies"
    limit = 2_000_000
    comfortable = 150_000

    def size(self, instance: Instance) -> int:
        order = instance.order
        own_arcs = 5 * order.n_rows * instance.n_levels
        if own_arcs > self.limit:
            return own_arcs
        pairs = int(order.sum_above(order.rows_per_point) @ order.rows_per_point)
        return own_arcs + pairs * (instance.n_levels - 1)

    def optimum(self, order: Order, objectives: Sequence[Costs], box: tuple[Ints, Ints], keep: Keep) -> Ints:
        costs = _fold(objectives, prefer_high=keep == "highest")
        lows, highs = (bound[order.point_of_row] for bound in box)
        ceiling = 1 + max(costs.flat)
        weights = {
            (row, label): ceiling - cost if lows[row] <= label <= highs[row] else 0
            for (row, label), cost in np.ndenumerate(costs)
        }
        # Conflicts one label apart are enough: all others follow from them through the copies between.
        conflicts = [
            ((lower, label + 1), (upper, label))
            for lower, point in enumerate(order.point_of_row)
            for upper in np.flatnonzero(order.above(point)[order.point_of_row]).tolist()
            for label in range(costs.shape[1] - 1)
        ]
        labels = np.full(order.n_rows, -1, dtype=np.int32)
        for row, label in heaviest_antichain(weights, conflicts):
            labels[row] = label
        return labels[order.row_of_point]

    def extremes(
        self, order: Order, objectives: Sequence[Costs], box: tuple[Ints, Ints]
    ) -> tuple[Ints, Ints]:
        return self.optimum(order, objectives, box, "lowest"), self.optimum(order, objectives, box, "highest")

    def cut(self, nodes: Nodes) -> Dual:
        """An antichain has no dual on thresholds. Queries that need one get a flow on the closure."""
        network = nx.DiGraph()
        network.add_nodes_from(["source", "sink"])
        network.add_edges_from(np.concatenate([nodes.arcs, nodes.ties, nodes.ties[:, ::-1]]).tolist())
        for node, gain in enumerate(nodes.gains.tolist()):
            network.add_edge(*(("source", node) if gain > 0 else (node, "sink")), capacity=abs(gain))
        _, flow = nx.maximum_flow(network, "source", "sink")
        used = [
            (tail, head, amount) if tail < head else (head, tail, -amount)
            for tail in range(len(nodes))
            for head, amount in flow[tail].items()
            if amount and head != "sink"
        ]
        table = np.array(used, dtype=np.int64).reshape(-1, 3)
        return Dual(table[:, :2].astype(np.int32), table[:, 2].copy())


def heaviest_antichain(weights: dict[Any, int], before: list[tuple[Any, Any]]) -> list[Any]:
    """The weighted form of Dilworth's theorem: what a least vertex cover of the split order leaves."""
    network = nx.DiGraph()
    for item, weight in weights.items():
        network.add_edge("source", (item, "out"), capacity=weight)
        network.add_edge((item, "in"), "sink", capacity=weight)
        network.add_edge((item, "in"), (item, "out"))
    network.add_edges_from(((first, "out"), (second, "in")) for first, second in before)
    checkpoint("Finding the antichain", 0, 1)
    _, (near, _) = nx.minimum_cut(network, "source", "sink")
    checkpoint("Finding the antichain", 1, 1)
    return [item for item in weights if weights[item] and (item, "out") in near and (item, "in") not in near]


def _fold(objectives: Sequence[Costs], prefer_high: bool) -> Any:
    """One table in which each objective outweighs all after it. The sum of the labels comes last."""
    tables = [costs.written_out() for costs in objectives]
    tables.append(np.indices(tables[0].shape)[1] * (-1 if prefer_high else 1))
    folded = 0
    for table in tables:
        table = (table - table.min(axis=1, keepdims=True)).astype(object)
        folded = folded * (1 + table.max(axis=1).sum()) + table
    return folded
