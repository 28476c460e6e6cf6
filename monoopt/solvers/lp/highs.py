"""The totally unimodular closure LP, through HiGHS, with its rows added as answers break them."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import SolverError
from monoopt.order.criteria import index
from monoopt.order.dominance import find_spread_above
from monoopt.solvers.base import Capabilities, Solver
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual, Nodes
from monoopt.solvers.lp import highs_model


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


def broken_pairs(nodes: Nodes, true: Bools, rng: np.random.Generator) -> Ints:
    """For each true node under a false one, and each false node over a true one, one such pair."""
    tails, heads = np.flatnonzero(true), np.flatnonzero(~true)
    if not len(tails) or not len(heads):
        return NO_ARCS
    upwards = _partners(nodes, tails, heads, np.searchsorted(heads, tails), rng, mirrored=False)
    passed = len(tails) - np.searchsorted(tails, heads)
    downwards = _partners(nodes, heads, tails[::-1], passed, rng, mirrored=True)
    return np.concatenate([upwards, downwards[:, ::-1]], dtype=np.int32)


def _partners(
    nodes: Nodes, own: Ints, others: Ints, passed: Ints, rng: np.random.Generator, mirrored: bool
) -> Ints:
    # Searches start at random, so that partners differ; and mostly nearby, since short arcs imply long ones.
    starts = passed + ((len(others) - passed) * rng.random(len(own)) ** 3).astype(np.int64)
    found = find_spread_above(index(nodes.places(others, mirrored)), nodes.places(own, mirrored), starts)
    return np.column_stack([own[found >= 0], others[found[found >= 0]]])
