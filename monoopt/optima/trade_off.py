"""Fewer changes against a lower loss: every efficient point."""

import warnings

from monoopt.errors import MonooptError, MonooptWarning
from monoopt.model.result import Result
from monoopt.progress import checkpoint, limit_time, seconds_left
from monoopt.solvers.choice import choose
from monoopt.solvers.instance import Instance
from monoopt.solvers.integer.search import Search
from monoopt.solvers.integer.stages import best_of, pursue, search_in_stages
from monoopt.solvers.results import checked_result
from monoopt.solvers.side_rules import SideRule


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
        fewest = search_in_stages(instance, [changes], solver)
        cheapest = search_in_stages(instance, [loss], solver)
        first = search = cheapest[0]
        points, least_changes = [first], int(fewest[0].cost)
        most_changes = budget = _count_changes(instance, first)
        while budget > least_changes:
            if seconds_left() > 0:
                checkpoint("Tracing the trade-off", most_changes - budget, most_changes - least_changes)
            elif budget > least_changes + 1:
                _warn_of_gap(least_changes, budget)
                budget = least_changes + 1
            search = _under_budget(instance, search, SideRule(changes, budget - 1), fewest)
            pursue(search, solver)
            while points and points[-1].cost >= search.cost:
                points.pop()
            points.append(search)
            budget = _count_changes(instance, search)
    return [checked_result(instance, best_of([each]), solver.name, int(each.bound)) for each in points[::-1]]


def _under_budget(instance: Instance, looser: Search, budget: SideRule, fewest: list[Search]) -> Search:
    search = Search(instance.order, looser.costs, instance.box, [*instance.side_rules, budget])
    search.leads, looser.leads = [*looser.leads, best_of(fewest)], []
    search.raise_bound(looser.bound)
    return search


def _count_changes(instance: Instance, search: Search) -> int:
    return instance.distance("zero-one").total(best_of([search])[instance.order.point_of_row])


def _warn_of_gap(fewest: int, most: int) -> None:
    warnings.warn(
        f"The time limit ran out, so points between {fewest:,} and {most:,} changes may be missing.",
        MonooptWarning,
        stacklevel=4,
    )
