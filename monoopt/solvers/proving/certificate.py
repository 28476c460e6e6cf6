"""Write the proof that `monoopt.proof.checker` checks."""

from dataclasses import replace
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.proof.certificate_format import assemble, check_cells
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual, Nodes
from monoopt.solvers.cuts.wide_cut import Flow, heaviest_upper_set
from monoopt.solvers.flow.listed_arcs import residual
from monoopt.solvers.flow.push_relabel import Residual, trim
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve


def certificate(instance: Instance, result: Result | None, solver_name: str) -> dict[str, Any]:
    """The certificate, with its flow still an array."""
    solver, order = choose_for_query(solver_name, instance, "A certificate"), instance.order
    check_cells(instance.statement)
    result = result or solve(instance, solver.name, "closest", None)
    ranks = point_ranks_of(instance, result)[order.point_of_row]
    scaled = list(zip(_scales(instance.objectives), instance.objectives, strict=True))
    reach = sum(scale * (1 + int(costs.magnitude)) for scale, costs in scaled)
    if len(scaled) == 1 or reach < 2 ** (solver.capabilities.cost_bits - 1):
        nodes, net = _flow_in_64_bits(instance, scaled, solver)
    else:
        nodes, net = _flow_of_any_size(instance, scaled)
    least = instance.box[0][order.point_of_row]
    saved = sum(scale * (costs.total(least) - costs.total(ranks)) for scale, costs in scaled)
    if saved != net.excess.clip(0).sum():
        raise MonooptError("This result is not an optimum of the problem, so no certificate exists for it.")
    return assemble(instance.statement, result, _entries(nodes, net))


def _scales(objectives: list[Costs]) -> list[int]:
    """Factors by which each objective outweighs all that rank after it."""
    scales = [1]
    for later in objectives[:0:-1]:
        scales.insert(0, scales[0] * (1 + int(later.table.max(axis=1)[later.kinds] @ later.weights)))
    return scales


def _flow_in_64_bits(
    instance: Instance, scaled: list[tuple[int, Costs]], solver: Solver
) -> tuple[Nodes, Residual]:
    order, costs = instance.order, scaled[0][1]
    if len(scaled) > 1:
        costs = Costs.of_table(np.sum([scale * each.written_out() for scale, each in scaled], axis=0))
    points = np.arange(order.n_points, dtype=np.int32)
    kept = np.full(order.n_points, solver.lists_arcs(order))
    nodes = Nodes.between(order, costs.by_point(order), points, *instance.box, kept)
    dual = solver.cut(nodes) if len(nodes) else Dual(NO_ARCS, np.empty(0, dtype=np.int64))
    net = residual(dual.arcs, dual.amounts, nodes.excess(dual))
    trim(net, nodes.gains)
    return nodes, net


def _flow_of_any_size(instance: Instance, scaled: list[tuple[int, Costs]]) -> tuple[Nodes, Residual]:
    gains: Any = 0
    for scale, costs in scaled:
        nodes = Nodes.all_between(instance.order, costs.by_point(instance.order), *instance.box)
        gains = gains + scale * nodes.gains.astype(object)
    arcs, amounts = heaviest_upper_set(replace(nodes, gains=gains))[1] if len(nodes) else Flow.joined([])
    net = residual(arcs, amounts.astype(object), gains.copy())
    np.subtract.at(net.excess, arcs[:, 0], net.flows)
    np.add.at(net.excess, arcs[:, 1], net.flows)
    trim.py_func(net, gains)  # type: ignore[attr-defined]  # compiled code has no endless integers
    return nodes, net


def _entries(nodes: Nodes, net: Residual) -> Array:
    """Lines (lower row, its threshold, upper row, its threshold, amount)."""
    used = net.flows > 0
    arcs: Ints = net.nodes.reshape(-1, 2)[used]
    rows, thresholds = nodes.order.row_of_point[nodes.points[arcs]], nodes.thresholds[arcs]
    return np.column_stack([rows[:, 0], thresholds[:, 0], rows[:, 1], thresholds[:, 1], net.flows[used]])
