"""Write the proof that `monoopt.proof.checker` checks."""

from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_COST
from monoopt.model.result import Result
from monoopt.proof.certificate_format import assemble, check_cells
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.costs import Costs
from monoopt.solvers.flow.listed_arcs import residual
from monoopt.solvers.flow.push_relabel import trim
from monoopt.solvers.instance import Instance
from monoopt.solvers.nodes import Nodes
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve


def certificate(instance: Instance, result: Result | None, solver_name: str) -> dict[str, Any]:
    solver, order = choose_for_query(solver_name, instance, "A certificate"), instance.order
    check_cells(instance.statement)
    costs = _combined(instance)
    if costs.reaches(2**solver.capabilities.cost_bits):
        raise LimitError(
            f"The ranked objectives are too large for a certificate from {solver.name!r}. Use 'flow'."
        )
    result = result or solve(instance, solver.name, "closest", None)
    ranks = point_ranks_of(instance, result)[order.point_of_row]
    flow, bound = _prove(instance, costs, solver)
    if costs.total(ranks) != bound:
        raise MonooptError("This result is not an optimum of the problem, so no certificate exists for it.")
    return assemble(instance.statement, result, flow)


def _combined(instance: Instance) -> Costs:
    """One table in which each objective is scaled to outweigh all that rank after it."""
    first, *others = instance.objectives
    if not others:
        return first
    combined = first.written_out()
    for later in (objective.written_out() for objective in others):
        scale = 1 + int(later.max(axis=1).sum())
        if scale * (1 + 2 * int(np.abs(combined).max(axis=1).sum())) * instance.n_levels >= MAX_COST:
            raise LimitError("The ranked objectives together pass 2**60, too much for one certificate.")
        combined = combined * scale + later
    return Costs.of_table(combined)


def _prove(instance: Instance, costs: Costs, solver: Solver) -> tuple[Ints, int]:
    """Lines (lower row, its threshold, upper row, its threshold, amount), and the bound that they give."""
    order, (lows, highs) = instance.order, instance.box
    points = np.arange(order.n_points, dtype=np.int32)
    kept = np.full(order.n_points, solver.lists_arcs(order))
    nodes = Nodes.between(order, costs.by_point(order), points, lows, highs, kept)
    base = costs.total(lows[order.point_of_row])
    if not len(nodes):
        return np.empty((0, 5), dtype=np.int64), base
    dual = solver.cut(nodes)
    net = residual(dual.arcs, dual.amounts.copy(), nodes.excess(dual))
    trim(net, nodes.gains)
    arcs = dual.arcs[net.flows > 0]
    rows, thresholds = order.row_of_point[nodes.points[arcs]], nodes.thresholds[arcs]
    flow = np.column_stack(
        [rows[:, 0], thresholds[:, 0], rows[:, 1], thresholds[:, 1], net.flows[net.flows > 0]]
    )
    return flow, base - int(net.excess.clip(0).sum())
