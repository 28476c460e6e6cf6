"""The checks that every labeling passes before it becomes a result."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError, SolverError
from monoopt.model.result import Result
from monoopt.model.values import as_number, frozen
from monoopt.solvers.formulation.instance import Instance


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
        if np.any(result.exceptions) or result.ranks.min() < 0:
            binding = np.where(result.exceptions, 0, result.ranks.clip(0)).astype(np.int32)
            ranks = np.maximum(order.max_below(order.gather(np.maximum, binding)), instance.box[0])
        reported = instance.reported(ranks[order.point_of_row])
        if np.array_equal(reported, result.ranks) and not broken_rule(instance, ranks):
            return ranks
    raise MonooptError("This is not a result of this problem. Pass what its solve() returned.")


def check_labels(instance: Instance, point_ranks: Ints, solver: str) -> None:
    if fault := broken_rule(instance, point_ranks):
        raise SolverError(f"The solver {solver!r} returned labels that {fault}, so there is no result.")


def checked_result(
    instance: Instance, point_ranks: Ints, solver: str, bound: int | None = None, proved: bool = True
) -> Result:
    """``bound`` is on the loss, in units of cost. None means that the labels minimise it."""
    check_labels(instance, point_ranks, solver)
    statement, rows, observed = instance.statement, instance.rows, instance.observed
    shadows = point_ranks[instance.order.point_of_row].astype(np.int64)
    ranks = frozen(instance.reported(shadows))
    totals = [costs.total(shadows) for costs in instance.losses]
    losses = tuple(map(statement.in_loss_units, totals))
    return Result(
        labels=rows.wrap_labels(ranks, instance.scale.array),
        ranks=ranks,
        changed=rows.wrap((ranks != observed) & (observed >= 0), "changed"),
        loss=losses[0],
        losses=losses,
        status="optimal" if proved and bound in (None, totals[0]) else "feasible",
        bound=losses[0] if bound is None else statement.in_loss_units(bound),
        solver=solver,
        weights=frozen(statement.weights.values()),
        slack=_slack(instance, shadows),
        exceptions=rows.wrap(instance.exceptions(shadows) & (observed >= 0), "exception"),
        observed=observed,
        levels=instance.scale.levels,
    )


def _slack(instance: Instance, shadows: Ints) -> dict[str, int | float]:
    slack = {}
    for each in instance.statement.constraints:
        own = [rule for rule in instance.side_rules if rule.constraint and rule.constraint.name == each.name]
        least = min((rule.slack(shadows) for rule in own), default=min(each.limits().values()))
        slack[each.name] = as_number(least, least.denominator == 1)
    return slack
