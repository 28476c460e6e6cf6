"""What a solve returns, and the checks that every labeling passes first."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError, SolverError
from monoopt.solvers.instance import Instance


@dataclass(frozen=True, eq=False)
class Result:
    """A monotone labeling. ``labels`` and ``changed`` are Series if the input had an index."""

    labels: Any = field(repr=False)
    ranks: Ints = field(repr=False)  # the labels' places on the scale, from 0
    changed: Any = field(repr=False)
    loss: int | float
    losses: tuple[int | float, ...] = field(repr=False)  # one for each ranked objective
    status: Literal["optimal", "feasible"]
    bound: int | float  # no labeling that meets the rules has a lower loss
    solver: str
    weights: Array = field(repr=False)  # as used, which differs from as given only after a warning


def broken_rule(instance: Instance, point_ranks: Ints) -> str | None:
    """What is wrong with a labeling of the points, if anything."""
    lows, highs = instance.box
    if point_ranks.shape != lows.shape or (point_ranks < lows).any() or (point_ranks > highs).any():
        return "leave the scale or a row's bounds"
    if not instance.order.is_monotone(point_ranks):
        return "are not monotone"
    for rule in instance.side_rules:
        if rule.costs.total(point_ranks[instance.order.point_of_row]) > rule.most:
            return f"break the rule '{rule.text}'"
    return None


def point_ranks_of(instance: Instance, result: Result) -> Ints:
    """The points' ranks in a result that the caller hands back, which must be one of this problem."""
    order = instance.order
    if isinstance(result, Result) and len(result.ranks) == order.n_rows:
        ranks = result.ranks[order.row_of_point]
        if np.array_equal(ranks[order.point_of_row], result.ranks) and not broken_rule(instance, ranks):
            return ranks
    raise MonooptError("This is not a result of this problem. Pass what its solve() returned.")


def check_labels(instance: Instance, point_ranks: Ints, solver: str) -> None:
    if fault := broken_rule(instance, point_ranks):
        raise SolverError(f"The solver {solver!r} returned labels that {fault}, so there is no result.")


def checked_result(
    instance: Instance, point_ranks: Ints, solver: str, bound: int | None = None, proved: bool = True
) -> Result:
    """``bound`` is on the first objective, in units of cost. None means that the labels minimise it."""
    check_labels(instance, point_ranks, solver)
    ranks = point_ranks[instance.order.point_of_row].astype(np.int64)
    ranks.setflags(write=False)
    totals = [costs.total(ranks) for costs in instance.objectives]
    losses = tuple(map(instance.in_loss_units, totals))
    weights = instance.weights.values()
    weights.setflags(write=False)
    return Result(
        labels=instance.rows.wrap_labels(ranks, instance.scale.array),
        ranks=ranks,
        changed=instance.rows.wrap((ranks != instance.observed) & (instance.observed >= 0), "changed"),
        loss=losses[0],
        losses=losses,
        status="optimal" if proved and bound in (None, totals[0]) else "feasible",
        bound=losses[0] if bound is None else instance.in_loss_units(bound),
        solver=solver,
        weights=weights,
    )
