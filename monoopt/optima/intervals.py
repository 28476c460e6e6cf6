"""What the optima have in common: each row's interval, and its exact set of optimal labels."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError, MonooptError, SolverError, TimeLimitError
from monoopt.limits import check_table
from monoopt.messages import listing, plural
from monoopt.model.types import Labels
from monoopt.order.traversal import depth_first
from monoopt.progress import limit_time
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.results import check_labels


@dataclass(frozen=True, eq=False)
class LabelSets:
    """Tables of rows by levels. The first two hold the labels that users see.

    ``found`` marks what some optimum gives a row, and ``possible`` what is not ruled out. They differ only
    under constraints, if the ``limit`` stopped the work or the row was not asked for.
    """

    found: Bools
    possible: Bools
    shadows: Bools  # as ``found``, with the ranks of exceptions as the solvers see them
    limit: MonooptError | None = None

    @property
    def unsettled(self) -> Bools:
        return np.any(self.found != self.possible, axis=1)


@dataclass
class _Known:
    """What the searches under constraints have shown so far, by point."""

    found: Bools
    possible: Bools
    is_spent: bool = False  # the default effort is spent once, so that the outputs of one run agree


_known: WeakKeyDictionary[Instance, dict[str, _Known]] = WeakKeyDictionary()


def label_sets(
    instance: Instance, solver_name: str, time_limit: float | None = None, rows: Ints | None = None
) -> LabelSets:
    """Under constraints only these rows need be settled. Without a time limit, the effort is limited."""
    solver, order = choose(solver_name, instance), instance.order
    check_table(order.n_rows, instance.n_levels, "optimal_labels")
    if not instance.side_rules:
        found = reported_labels(instance, shadows := _optimal_shadows(instance, solver))
        return LabelSets(found, found, shadows)
    from monoopt.optima.constrained import find_optimal_ranks

    allowed = _between(instance.box, instance.n_levels)
    known = _known.setdefault(instance, {}).setdefault(solver.name, _Known(np.zeros_like(allowed), allowed))

    def sets(limit: MonooptError | None = None) -> LabelSets:
        found, possible = known.found[order.point_of_row], known.possible[order.point_of_row]
        return LabelSets(reported_labels(instance, found), reported_labels(instance, possible), found, limit)

    rows = np.arange(order.n_rows) if rows is None else rows
    is_limited = time_limit is None
    try:
        with limit_time(time_limit):
            if sets().unsettled[rows].any() and not (is_limited and known.is_spent):
                find_optimal_ranks(instance, solver, rows, known.found, known.possible, is_limited)
    except (TimeLimitError, LimitError) as error:
        known.is_spent |= is_limited
        return sets(error)
    return sets()


def optimal_labels(instance: Instance, solver_name: str, time_limit: float | None = None) -> Bools:
    """It is whole or an error, so only the caller's own limit stops it."""
    sets = label_sets(instance, solver_name, math.inf if time_limit is None else time_limit)
    if sets.limit and len(rows := np.flatnonzero(sets.unsettled)):
        names = listing(map(instance.rows.name, rows[:3].tolist())) + (", ..." if len(rows) > 3 else "")
        cause = (
            "The time limit ran out. Raise or drop it."
            if isinstance(sets.limit, TimeLimitError)
            else sets.limit
        )
        raise type(sets.limit)(
            f"The optimal labels of {plural(len(rows), 'row')} are unsettled ({names}). {cause}"
        )
    return sets.found


def intervals(instance: Instance, solver_name: str, time_limit: float | None = None) -> tuple[Labels, Labels]:
    if instance.seeks_exceptions or instance.side_rules:  # the optima then form no lattice
        ends = extremes_of(optimal_labels(instance, solver_name, time_limit))
    else:
        ends = _extreme_optima(instance, choose(solver_name, instance))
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


def reported_labels(instance: Instance, optimal: Bools) -> Bools:
    """From the optimal shadows to the labels that users see."""
    if (outside := instance.exceptional_ranks()) is not None:
        rows = np.flatnonzero((optimal & outside).any(axis=1) & (instance.observed >= 0))
        optimal = optimal & ~outside
        optimal[rows, instance.observed[rows]] = True
    return optimal


def _optimal_shadows(instance: Instance, solver: Solver) -> Bools:
    """A rank inside an interval is optimal unless the nodes on its two sides imply each other."""
    order = instance.order
    face = solver.face(order, instance.objectives, instance.box)
    check_labels(instance, face.lows, solver.name)
    optimal = _between((face.lows, face.highs), instance.n_levels)
    if (face.tie_thresholds[:, 0] != face.tie_thresholds[:, 1]).any():
        nodes = Nodes.all_between(order, instance.losses[0].by_point(order), face.lows, face.highs)
        part = _strong_parts(nodes, nodes.find(face.tie_points, face.tie_thresholds))
        inner = nodes.thresholds > face.lows[nodes.points]
        points, thresholds = nodes.points[inner], nodes.thresholds[inner]
        optimal[points, thresholds] = part[inner] != part[nodes.find(points, thresholds - 1)]
    return optimal[order.point_of_row]


def _between(box: Box, n_levels: int) -> Bools:
    ranks = np.arange(n_levels)
    return (box[0][:, None] <= ranks) & (ranks <= box[1][:, None])


def _strong_parts(nodes: Nodes, ties: Ints) -> Ints:
    roots, unseen = np.arange(len(nodes), dtype=np.int32), np.zeros(len(nodes), dtype=bool)
    finished, _ = depth_first(roots, *nodes.walk(ties, downwards=False), unseen.copy())
    _, part = depth_first(len(nodes) - 1 - finished[::-1], *nodes.walk(ties, downwards=True), unseen)
    return part[::-1]
