"""The totally unimodular closure LP, through HiGHS, with its rows added as answers break them."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import SolverError
from monoopt.solvers.base import Capabilities, Solver
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.lp import highs_model
from monoopt.solvers.lp.broken_pairs import broken_pairs


class HighsSolver(Solver):
    name = "highs"
    capabilities = Capabilities(side_constraints=True, limit=5_000_000, cost_bits=53)

    def cut(self, nodes: Nodes) -> Dual:
        model = highs_model.new_model(-nodes.gains)
        model.setOptionValue("presolve", "off")
        highs_model.add_arcs(model, nodes.ties, equal=True)
        rows, rng = [nodes.ties], np.random.default_rng(0)
        # Without rows, the nodes that gain are true. So the first rows are violating pairs.
        broken = broken_pairs(nodes, nodes.gains > 0, rng) if nodes.implicit else nodes.arcs
        while True:
            highs_model.add_arcs(model, broken)
            rows.append(broken)
            highs_model.run_simplex(model)
            solution = model.getSolution()
            if not nodes.implicit:
                break
            if not len(broken := broken_pairs(nodes, np.array(solution.col_value) > 0.5, rng)):
                break
        return integer_dual(np.concatenate(rows), -np.array(solution.row_dual), len(nodes.ties))


def integer_dual(arcs: Ints, prices: np.ndarray, n_ties: int) -> Dual:
    """The rows' prices as integers, ties first. Whether they prove the optimum is checked by the caller."""
    amounts = np.rint(prices).astype(np.int64)
    if (amounts[n_ties:] < 0).any():
        raise SolverError(
            "HiGHS returned a dual that is not feasible. Scale the weights down, or use 'flow'."
        )
    return Dual(arcs[amounts != 0], amounts[amounts != 0])
