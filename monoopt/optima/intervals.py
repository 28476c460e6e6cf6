"""What the optima have in common: each row's interval, and its exact set of optimal labels."""

from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import SolverError
from monoopt.limits import check_table
from monoopt.model.result import check_labels
from monoopt.order.traversal import depth_first
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.instance import Instance
from monoopt.solvers.nodes import Nodes


def extreme_ranks(instance: Instance, solver: Solver) -> tuple[Ints, Ints]:
    """The lowest and the highest optimum, for each row."""
    lows, highs = solver.extremes(instance.order, instance.objectives, instance.box)
    check_labels(instance, lows, solver.name)
    check_labels(instance, highs, solver.name)
    lows, highs = lows[instance.order.point_of_row], highs[instance.order.point_of_row]
    if any(costs.total(lows) != costs.total(highs) for costs in instance.objectives):
        raise SolverError(f"The lowest and the highest optimum from {solver.name!r} differ in loss.")
    return lows, highs


def intervals(instance: Instance, solver_name: str) -> tuple[Any, Any]:
    lows, highs = extreme_ranks(instance, choose_for_query(solver_name, instance, "intervals"))
    return instance.rows.wrap_labels(lows, instance.scale.array), instance.rows.wrap_labels(
        highs, instance.scale.array
    )


def optimal_labels(instance: Instance, solver_name: str) -> Bools:
    """A rank inside an interval is optimal unless the nodes on its two sides imply each other."""
    solver, order = choose_for_query(solver_name, instance, "optimal_labels"), instance.order
    check_table(order.n_rows, instance.n_levels, "optimal_labels")
    face = solver.face(order, instance.objectives, instance.box)
    check_labels(instance, face.lows, solver.name)
    ranks = np.arange(instance.n_levels)
    optimal = (face.lows[:, None] <= ranks) & (ranks <= face.highs[:, None])
    if (face.tie_thresholds[:, 0] != face.tie_thresholds[:, 1]).any():
        nodes = Nodes.all_between(order, instance.objectives[0].by_point(order), face.lows, face.highs)
        part = _strong_parts(nodes, nodes.find(face.tie_points, face.tie_thresholds))
        inner = nodes.thresholds > face.lows[nodes.points]
        points, thresholds = nodes.points[inner], nodes.thresholds[inner]
        optimal[points, thresholds] = part[inner] != part[nodes.find(points, thresholds - 1)]
    return optimal[order.point_of_row]


def _strong_parts(nodes: Nodes, ties: Ints) -> Ints:
    roots, unseen = np.arange(len(nodes), dtype=np.int32), np.zeros(len(nodes), dtype=bool)
    finished, _ = depth_first(roots, *nodes.walk(ties, downwards=False), unseen.copy())
    _, part = depth_first(len(nodes) - 1 - finished[::-1], *nodes.walk(ties, downwards=True), unseen)
    return part[::-1]
