"""The independent set of `monoopt.proof` as a solver. It is handed the statement, and nothing else."""

import networkx as nx
import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import SolverError
from monoopt.progress import checkpoint
from monoopt.proof.independent_set import optimal_ranks
from monoopt.solvers.base import Capabilities, Solver
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box


class IndependentSetSolver(Solver):
    name = "networkx"
    capabilities = Capabilities(
        lists_arcs=True,
        independent=True,
        measure="pairs of a row and a level",
        limit=400_000,
        comfortable=20_000,
    )

    def size(self, instance: Instance) -> int:
        return instance.statement.n_rows * instance.n_levels

    def picked(self, instance: Instance, pick: str) -> Ints:
        return self._of_points(instance, optimal_ranks(instance.statement, pick))

    def lowest_and_highest(self, instance: Instance) -> Box:
        lowest, highest = (
            self._of_points(instance, optimal_ranks(instance.statement, pick, keep_proposals=False))
            for pick in ("lowest", "highest")
        )
        return lowest, highest

    def _of_points(self, instance: Instance, ranks: Ints | None) -> Ints:
        if ranks is None:
            instance.box  # noqa: B018  # raises, and names the rules that clash
            raise SolverError("The independent set finds that the rules clash, and the other solvers do not.")
        of_points = ranks[instance.order.row_of_point]
        if not np.array_equal(of_points[instance.order.point_of_row], ranks):
            raise SolverError("The independent set and the other solvers differ on which rows are equal.")
        return of_points

    def cut(self, nodes: Nodes) -> Dual:
        """An antichain has no dual on thresholds. Queries that need one get networkx's maximum flow."""
        checkpoint("Finding the flow", 0, 0)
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
