"""Write the proof that `monoopt.proof.checker` checks."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError, TimeLimitError
from monoopt.model.result import Result
from monoopt.order.base import Order
from monoopt.progress import checkpoint, limit_time, seconds_left
from monoopt.proof.certificate_format import Branch, Leaf, assemble, check_cells
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose, named
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual, Nodes
from monoopt.solvers.cuts.wide_cut import Flow, heaviest_upper_set
from monoopt.solvers.flow.push_relabel import Residual, residual, trim
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.search import Search
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve

if TYPE_CHECKING:
    from monoopt.solvers.integer.tree import Tree

_SHARE_FOR_GROWING = 0.8  # of a time limit. The rest is left for the flows of the leaves
_NOT_AN_OPTIMUM = "This result is not an optimum of the problem, so no certificate exists for it."


def certificate(
    instance: Instance, result: Result | None, solver_name: str, time_limit: float | None = None
) -> dict[str, Any]:
    """The certificate, with its flows still arrays. The time limit bears only on proofs under constraints."""
    solver = choose(solver_name, instance)
    check_cells(instance.statement)
    with limit_time(time_limit):
        seconds = seconds_left()
    result = result or solve(instance, solver.name, "closest", time_limit)
    ranks = point_ranks_of(instance, result)
    if instance.side_rules:
        proof = _proof_by_trees(instance, ranks, result.status == "optimal", seconds)
    else:
        proof = {"bound": result.loss, **_proof_by_flow(instance, ranks, solver)}
    return assemble(instance.statement, result, proof)


def _proof_by_flow(instance: Instance, ranks: Ints, solver: Solver) -> dict[str, Any]:
    order, (lows, highs) = instance.order, instance.box
    if is_local := all(costs.is_convex for costs in instance.objectives):
        lows, highs = (
            np.maximum(lows, ranks - 1).astype(np.int32),
            np.minimum(highs, ranks + 1).astype(np.int32),
        )
    scaled = list(zip(_scales(instance.objectives), instance.objectives, strict=True))
    reach = sum(scale * (1 + int(costs.magnitude)) for scale, costs in scaled)
    if len(scaled) == 1:
        nodes, net = _flow_in_64_bits(order, scaled[0][1], (lows, highs), solver)
    else:
        exact_bits = solver.capabilities.cost_bits - 1
        nodes, net = _flow_of_a_sum(order, scaled, (lows, highs), solver if reach < 2**exact_bits else None)
    least, chosen = lows[order.point_of_row], ranks[order.point_of_row]
    saved = sum(scale * (costs.total(least) - costs.total(chosen)) for scale, costs in scaled)
    if saved != net.excess.clip(0).sum():
        raise MonooptError(_NOT_AN_OPTIMUM)
    return {"local": is_local, "flow": _entries(nodes, net)}


def _proof_by_trees(instance: Instance, ranks: Ints, is_optimal: bool, seconds: float) -> dict[str, Any]:
    """A proof for each objective, as far as the one before it is proved."""
    rules, proofs, bounds = list(instance.side_rules), [], []
    deadline = time.monotonic() + _SHARE_FOR_GROWING * seconds
    for costs in instance.objectives:
        search = Search(instance.order, costs, instance.box, tuple(rules))
        total, search.starts = search.offer(ranks)[0], [ranks]
        proof, bound = _prove(search, deadline)
        if is_optimal and search.cost < total:
            raise MonooptError(_NOT_AN_OPTIMUM)
        proofs.append(proof)
        bounds.append(bound)
        if bound < total:
            break
        rules.append(SideRule(costs, total))
    return {"bound": instance.statement.in_loss_units(bounds[0]), "trees": proofs}


def _prove(search: Search, deadline: float) -> tuple[Any, int]:
    """A tree for each threshold, if class sizes make that the stronger proof, or else one for all."""
    from monoopt.solvers.integer.class_sizes import sum_of_bounds, threshold_searches
    from monoopt.solvers.integer.tree import Tree, most_leaves

    def grow(trees: list[Tree], leaves: int) -> None:
        with suppress(TimeLimitError), limit_time(max(deadline - time.monotonic(), 1e-9)):
            for tree in trees:
                tree.grow(leaves)

    parts, ranks = threshold_searches(search), search.starts[0]
    for threshold, part in enumerate(parts):
        part.starts = [(ranks > threshold).astype(np.int32)]
        part.offer(part.starts[0])
    whole, trees = Tree(search, narrows=False), [Tree(part, narrows=False) for part in parts]
    # Both kinds of proof grow in turns, so that neither takes long where the other is short.
    leaves, most = 1, most_leaves(search)
    grow(trees, 1)
    while True:
        grow(trees, max(1, min(8 * leaves, most // max(len(trees), 1))))
        if parts and sum_of_bounds(search, parts) >= search.cost:
            break
        grow([whole], min(leaves, most))
        if search.settled or leaves >= most or time.monotonic() > deadline:
            break
        leaves *= 2
    if parts and sum_of_bounds(search, parts) > search.bound:
        written = [_written(part, tree, at) for at, (part, tree) in enumerate(zip(parts, trees, strict=True))]
        return {"thresholds": written}, int(sum_of_bounds(search, parts))
    return _written(search, whole, 0), int(search.bound)


def _written(search: Search, tree: "Tree", first_threshold: int) -> list[dict[str, Any]]:
    """The tree as it is stored. The search's bound becomes just what the stored leaves prove."""
    from monoopt.solvers.integer.relaxation import combine

    order, entries, bounds = search.order, [], []
    for part in tree.root.walk():
        checkpoint("Writing the proof", 0, 0)
        if part.split:
            point, threshold = part.split
            entries.append(Branch(int(order.row_of_point[point]), first_threshold + threshold)._asdict())
            continue
        (scale, *prices), costs = part.factors, combine(search, part.factors)
        nodes, net = _flow_in_64_bits(order, costs, part.box, named("flow"))
        flow = _entries(nodes, net) + np.array([0, first_threshold, 0, first_threshold, 0])
        entries.append(Leaf(prices, scale, flow)._asdict())
        if scale:
            least = costs.total(part.box[0][order.point_of_row]) - int(net.excess.clip(0).sum())
            least -= sum(price * rule.most for price, rule in zip(prices, search.rules, strict=True))
            bounds.append(-(-least // scale))
    search.bound = -math.inf
    search.raise_bound(min(bounds))
    return entries


def _scales(objectives: list[Costs]) -> list[int]:
    """Factors by which each objective outweighs all that rank after it."""
    scales = [1]
    for later in objectives[:0:-1]:
        scales.insert(0, scales[0] * (1 + int(later.table.max(axis=1)[later.kinds] @ later.weights)))
    return scales


def _flow_in_64_bits(order: Order, costs: Costs, box: Box, solver: Solver) -> tuple[Nodes, Residual]:
    points = np.arange(order.n_points, dtype=np.int32)
    kept = np.full(order.n_points, solver.lists_arcs(order))
    return _cut(Nodes.between(order, costs.by_point(order), points, *box, kept), solver)


def _cut(nodes: Nodes, solver: Solver) -> tuple[Nodes, Residual]:
    dual = solver.cut(nodes) if len(nodes) else Dual(NO_ARCS, np.empty(0, dtype=np.int64))
    net = residual(dual.arcs, dual.amounts, nodes.excess(dual))
    trim(net, nodes.gains)
    return nodes, net


def _flow_of_a_sum(
    order: Order, scaled: list[tuple[int, Costs]], box: Box, solver: Solver | None
) -> tuple[Nodes, Residual]:
    """Without a solver, the sum may be of any size."""
    gains: Any = 0
    for scale, costs in scaled:
        nodes = Nodes.all_between(order, costs.by_point(order), *box)
        gains = gains + scale * (nodes.gains if solver else nodes.gains.astype(object))
    nodes = replace(nodes, gains=gains)
    if solver:
        return _cut(nodes, solver)
    arcs, amounts = heaviest_upper_set(nodes)[1] if len(nodes) else Flow.joined([])
    net = residual(arcs, amounts.astype(object), gains.copy())
    np.subtract.at(net.excess, arcs[:, 0], net.flows)
    np.add.at(net.excess, arcs[:, 1], net.flows)
    trim.py_func(net, gains)  # type: ignore[attr-defined]  # compiled code has no integers of any size
    return nodes, net


def _entries(nodes: Nodes, net: Residual) -> Array:
    """Lines (lower row, its threshold, upper row, its threshold, amount)."""
    used = net.flows > 0
    arcs: Ints = net.nodes.reshape(-1, 2)[used]
    rows, thresholds = nodes.order.row_of_point[nodes.points[arcs]], nodes.thresholds[arcs]
    return np.column_stack([rows[:, 0], thresholds[:, 0], rows[:, 1], thresholds[:, 1], net.flows[used]])
