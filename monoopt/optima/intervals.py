"""What the optima have in common: each row's interval, and its exact set of optimal labels."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import SolverError
from monoopt.limits import check_table
from monoopt.model.types import Labels
from monoopt.order.traversal import depth_first
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.results import check_labels


def intervals(instance: Instance, solver_name: str) -> tuple[Labels, Labels]:
    solver = choose_for_query(solver_name, instance, "intervals")
    if instance.seeks_exceptions:  # the labels that users see then form no lattice
        ends = extremes_of(optimal_labels(instance, solver_name))
    else:
        ends = _extreme_optima(instance, solver)
    lowest, highest = (instance.rows.wrap_labels(ranks, instance.scale.array) for ranks in ends)
    return lowest, highest


def extremes_of(optimal: Bools) -> tuple[Ints, Ints]:
    """Each row's first and last optimal rank, or -1 where it has none."""
    ends = optimal.argmax(axis=1), optimal.shape[1] - 1 - optimal[:, ::-1].argmax(axis=1)
    return np.where(optimal.any(axis=1), ends[0], -1), np.where(optimal.any(axis=1), ends[1], -1)


def _extreme_optima(instance: Instance, solver: Solver) -> tuple[Ints, Ints]:
    lows, highs = solver.lowest_and_highest(instance)
    check_labels(instance, lows, solver.name)
    check_labels(instance, highs, solver.name)
    lows, highs = lows[instance.order.point_of_row], highs[instance.order.point_of_row]
    if any(costs.total(lows) != costs.total(highs) for costs in instance.objectives):
        raise SolverError(f"The lowest and the highest optimum from {solver.name!r} differ in loss.")
    return instance.reported(lows), instance.reported(highs)


def optimal_labels(instance: Instance, solver_name: str) -> Bools:
    return reported_labels(instance, optimal_shadows(instance, solver_name))


def reported_labels(instance: Instance, optimal: Bools) -> Bools:
    """From the optimal shadows to the labels that users see."""
    if (outside := instance.exceptional_ranks()) is not None:
        rows = np.flatnonzero((optimal & outside).any(axis=1) & (instance.observed >= 0))
        optimal = optimal & ~outside
        optimal[rows, instance.observed[rows]] = True
    return optimal


def optimal_shadows(instance: Instance, solver_name: str) -> Bools:
    """A rank inside an interval is optimal unless the nodes on its two sides imply each other."""
    solver, order = choose_for_query(solver_name, instance, "optimal_labels"), instance.order
    check_table(order.n_rows, instance.n_levels, "optimal_labels")
    face = solver.face(order, instance.objectives, instance.box)
    check_labels(instance, face.lows, solver.name)
    ranks = np.arange(instance.n_levels)
    optimal = (face.lows[:, None] <= ranks) & (ranks <= face.highs[:, None])
    if (face.tie_thresholds[:, 0] != face.tie_thresholds[:, 1]).any():
        nodes = Nodes.all_between(order, instance.losses[0].by_point(order), face.lows, face.highs)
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
