"""Fewer changes against a lower loss: every efficient point. Flows alone settle most of them."""

import warnings
from bisect import bisect_right
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError, MonooptWarning, TimeLimitError
from monoopt.limits import MAX_COST
from monoopt.model.result import Result
from monoopt.optima.counting import separate
from monoopt.progress import checkpoint, limit_time, no_time_limit, seconds_left
from monoopt.solvers.choice import choose, named
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.search import Priced, Search
from monoopt.solvers.integer.stages import best_of, pursue, search_or_explain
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
        fewest = search_or_explain(instance, [changes], solver, [])
        cheapest = search_or_explain(instance, [loss], solver, [])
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
                search.starts, priced = hull.at(budget - 1) if hull else (search.starts, None)
            search.raise_bound(priced.bound if priced else search.bound)
            pursue(search, solver, priced)
            while points and points[-1].cost >= search.cost:
                points.pop()
            points.append(search)
            budget = _count_changes(changes, search)
    return [checked_result(instance, best_of([each]), solver.name, int(each.bound)) for each in points[::-1]]


def _hull(instance: Instance, changes: Costs, fewest: Search, cheapest: Search) -> "Hull | None":
    if instance.side_rules or not (fewest.settled and cheapest.settled):
        return None
    try:
        return Hull(instance, changes, best_of([fewest]), best_of([cheapest]))
    except TimeLimitError:
        return None


def _under_budget(instance: Instance, looser: Search, budget: SideRule, fewest: list[Search]) -> Search:
    search = Search(instance.order, looser.costs, instance.box, [*instance.side_rules, budget])
    search.starts, looser.starts = [*looser.starts, best_of(fewest)], []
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


@dataclass(frozen=True)
class _Corner:
    changes: int
    loss: int
    ranks: Ints


class Hull:
    """Found by pricing a change at the slope between two corners (Eisner and Severance, 1976)."""

    def __init__(self, instance: Instance, changes: Costs, fewest: Ints, cheapest: Ints) -> None:
        self._instance, self._loss, self._changes = instance, instance.losses[0], changes
        self._corners, pending = [self._corner(fewest)], [self._corner(cheapest)]
        self._prices: list[Priced | None] = []  # for each edge, unless its slope is too fine for exact sums
        self._mixers: dict[int, _Mixer] = {}
        while pending:
            left, right = self._corners[-1], pending[-1]
            checkpoint("Pricing the changes", left.changes, pending[0].changes)
            slope = Fraction(left.loss - right.loss, max(right.changes - left.changes, 1))
            priced = self._priced(left, slope) if right.changes > left.changes else None
            best = self._cheapest(priced.costs) if priced else left
            if best.loss + best.changes * slope >= left.loss + left.changes * slope:
                self._corners.append(pending.pop())
                self._prices.append(priced)
            elif best.changes <= left.changes:  # as few changes as the fewest, at a lower loss
                self._corners[-1] = best
            else:
                pending[len(pending) - (best.loss <= right.loss) :] = [best]

    def at(self, budget: int) -> tuple[list[Ints], Priced | None]:
        """Labelings from which to search under this budget, and the best price of a change."""
        edge = bisect_right([corner.changes for corner in self._corners], budget) - 1
        ends = [corner.ranks for corner in self._corners[edge : edge + 2]]
        if len(ends) == 1 or not (priced := self._prices[edge]):
            return ends, None
        left, right = self._corners[edge : edge + 2]
        if edge not in self._mixers:
            self._mixers[edge] = _Mixer(self._instance, self._changes, *ends)
        price = (left.loss - right.loss) * priced.scale // (right.changes - left.changes)
        leads = [self._mixers[edge].nearest(budget - left.changes), right.ranks]
        return leads, replace(priced, least=priced.least - price * budget)

    def _priced(self, corner: _Corner, slope: Fraction) -> Priced | None:
        """For a budget of 0, if no labeling lies under the line through the corner."""
        price, scale = slope.as_integer_ratio()
        if scale * self._loss.magnitude + price * self._changes.magnitude >= MAX_COST / 4:
            return None
        costs = Costs.of_table(self._loss.written_out() * scale + self._changes.written_out() * price)
        return Priced(costs, (scale, price), corner.loss * scale + corner.changes * price)

    def _corner(self, ranks: Ints) -> _Corner:
        rows = ranks[self._instance.order.point_of_row]
        return _Corner(self._changes.total(rows), self._loss.total(rows), ranks)

    def _cheapest(self, costs: Costs) -> _Corner:
        return self._corner(
            named("flow").optimum(self._instance.order, [costs], self._instance.box, "lowest")
        )


class _Mixer:
    """Two labelings differ in independent parts. Taking any of those from the second stays on their edge."""

    def __init__(self, instance: Instance, changes: Costs, first: Ints, second: Ints) -> None:
        order, self._first, self._second = instance.order, first, second
        lows, highs = np.minimum(first, second), np.maximum(first, second)
        nodes = Nodes.all_between(order, changes.by_point(order), lows, highs)
        starts, members, *_ = separate(nodes.arcs, len(nodes))
        self._parts = np.split(nodes.points[members], starts[1:-1])
        added = np.where(second > first, -1, 1)[nodes.points] * nodes.gains
        self._sizes = np.add.reduceat(added[members], starts[:-1]).tolist()
        self._reachable = [1]  # after each part, the numbers of further changes that can be made, as bits
        for size in self._sizes:
            self._reachable.append(self._reachable[-1] | self._reachable[-1] << max(size, 0))

    def nearest(self, more: int) -> Ints:
        """The mixture with the most further changes that do not pass ``more``."""
        ranks, more = self._first.copy(), (self._reachable[-1] & (2 << more) - 1).bit_length() - 1
        for part in reversed(range(len(self._parts))):
            if not self._reachable[part] >> more & 1:
                ranks[self._parts[part]], more = self._second[self._parts[part]], more - self._sizes[part]
        return ranks
