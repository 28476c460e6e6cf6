"""Fewer changes against a lower loss: every efficient point."""

import warnings

from monoopt.errors import MonooptError, MonooptWarning, TimeLimitError
from monoopt.model.result import Result
from monoopt.optima.convex_hull import Hull
from monoopt.progress import checkpoint, limit_time, no_time_limit, seconds_left
from monoopt.solvers.choice import choose
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.search import Search
from monoopt.solvers.integer.stages import best_of, pursue, search_in_stages
from monoopt.solvers.results import checked_result


def trade_off(instance: Instance, time_limit: float | None) -> list[Result]:
    subject = "A trade-off sets the number of changes against one loss, so it"
    instance.refuse(subject, "then", "previous", "exceptions='fewest'")
    if instance.observed.max() < 0:
        raise MonooptError(
            "A trade-off counts changes from the observed labels, and there are none. Give y too."
        )
    solver = choose("highs", instance)
    loss, changes = instance.losses[0], instance.distance("zero-one")
    with limit_time(time_limit):
        fewest = search_in_stages(instance, [changes], solver, [])
        cheapest = search_in_stages(instance, [loss], solver, [])
        first = search = cheapest[0]
        points, least_changes = [first], int(fewest[0].cost)
        most_changes = budget = _count_changes(changes, first)
        hull = _hull(instance, changes, fewest[0], first) if budget > least_changes else None
        while budget > least_changes:
            if seconds_left() > 0:
                checkpoint("Tracing the trade-off", most_changes - budget, most_changes - least_changes)
            elif budget > least_changes + 1:
                _warn_of_gap(least_changes, budget)
                budget = least_changes + 1
            search = _under_budget(instance, search, SideRule(changes, budget - 1), fewest)
            with no_time_limit():
                search.leads, priced = hull.at(budget - 1) if hull else (search.leads, None)
            search.raise_bound(priced.bound if priced else search.bound)
            pursue(search, solver, priced)
            while points and points[-1].cost >= search.cost:
                points.pop()
            points.append(search)
            budget = _count_changes(changes, search)
    return [checked_result(instance, best_of([each]), solver.name, int(each.bound)) for each in points[::-1]]


def _hull(instance: Instance, changes: Costs, fewest: Search, cheapest: Search) -> Hull | None:
    if instance.side_rules or not (fewest.settled and cheapest.settled):
        return None
    try:
        return Hull(instance, changes, best_of([fewest]), best_of([cheapest]))
    except TimeLimitError:
        return None


def _under_budget(instance: Instance, looser: Search, budget: SideRule, fewest: list[Search]) -> Search:
    search = Search(instance.order, looser.costs, instance.box, [*instance.side_rules, budget])
    search.leads, looser.leads = [*looser.leads, best_of(fewest)], []
    search.raise_bound(looser.bound)
    return search


def _count_changes(changes: Costs, search: Search) -> int:
    return changes.total(best_of([search])[search.order.point_of_row])


def _warn_of_gap(fewest: int, most: int) -> None:
    warnings.warn(
        f"The time limit ran out, so points between {fewest:,} and {most:,} changes may be missing.",
        MonooptWarning,
        stacklevel=4,
    )
