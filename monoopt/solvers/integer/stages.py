"""Ranked objectives under side rules: each optimum becomes a rule for the next search."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptWarning, SearchInterrupted, TimeLimitError
from monoopt.model.result import Result
from monoopt.progress import no_time_limit, noting
from monoopt.solvers.base import Solver
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.clash import explain_clash
from monoopt.solvers.integer.class_sizes import sum_of_bounds
from monoopt.solvers.integer.narrowing import settle
from monoopt.solvers.integer.relaxation import relax
from monoopt.solvers.integer.search import Priced, Search
from monoopt.solvers.results import checked_result


def solve_with_side_rules(instance: Instance, solver: Solver, pick: str) -> Result:
    searches: list[Search] = []
    try:
        with noting(lambda: _standing(instance, searches[0]) if searches else ""):
            search_or_explain(instance, objectives_for(instance, pick), solver, searches)
    except KeyboardInterrupt as interrupt:
        if searches and searches[0].ranks is not None:
            raise SearchInterrupted(result_of(instance, searches, solver)) from interrupt
        raise
    return result_of(instance, searches, solver)


def result_of(instance: Instance, searches: Sequence[Search], solver: Solver) -> Result:
    proved = sum(search.settled for search in searches) >= len(instance.objectives)
    if isinstance(limit := searches[-1].stopped_by, LimitError):
        warnings.warn(f"The labels are not proved optimal. {limit}", MonooptWarning, stacklevel=2)
    with no_time_limit():  # labels in hand are worth the time that checking them takes
        return checked_result(instance, best_of(searches), solver.name, int(searches[0].bound), proved)


def _standing(instance: Instance, search: Search) -> str:
    figures = {"best loss": search.cost, "bound": search.bound}
    shown = instance.statement.in_loss_units
    return "".join(f"; {name} {shown(int(each)):,}" for name, each in figures.items() if math.isfinite(each))


def search_or_explain(
    instance: Instance, objectives: Sequence[Costs], solver: Solver, searches: list[Search]
) -> list[Search]:
    """As `search_in_stages`. If no labeling meets the rules, raise and name those that clash."""
    search_in_stages(instance, objectives, solver, searches)
    if searches[0].ranks is None:
        raise explain_clash(instance, solver)
    return searches


def search_in_stages(
    instance: Instance,
    objectives: Sequence[Costs],
    solver: Solver,
    searches: list[Search],
    looser: Search | None = None,
) -> None:
    """Add a search for each objective, as far as the one before it was settled.

    The first starts from ``looser``, a search for the same objective under rules that allow more.
    """
    for costs in objectives:
        if searches:
            last = searches[-1]
            rules = *last.rules, SideRule(last.costs, int(last.cost))
            search = Search(
                instance.order,
                costs,
                box_up_to(last, last.cost) if last.priced or last.parts else last.box,
                rules,
            )
            search.starts = [best_of(searches)]
        else:
            search = Search(instance.order, costs, instance.box, instance.side_rules)
            if looser:
                search.starts, search.bound = looser.starts, looser.bound
        searches.append(search)
        pursue(search, solver)
        if search.ranks is None or not search.settled:
            break


def pursue(search: Search, solver: Solver, priced: Priced | None = None) -> None:
    """Settle the search. At a limit of time or size, make do with the best labeling found, if any."""
    for ranks in search.starts:
        search.offer(ranks)
    search.raise_bound(int(search.costs.table.min(axis=1)[search.costs.kinds] @ search.costs.weights))
    try:
        if not search.settled:
            settle(search, solver, priced)
    except (TimeLimitError, LimitError) as error:
        if search.ranks is None:
            raise
        search.stopped_by = error


def box_up_to(search: Search, cost: float) -> Box:
    """A box that holds every labeling of a settled search up to this cost, as narrow as the limits allow."""
    lows, highs = search.box
    with suppress(TimeLimitError, LimitError):
        if search.parts:
            spare = cost - sum_of_bounds(search, search.parts)
            boxes = [box_up_to(part, part.cost + spare) for part in search.parts]
            lows, highs = np.array(boxes).sum(axis=0).astype(np.int32)
        if (priced := search.priced) is None and not search.parts:
            fresh = Search(search.order, search.costs, search.box, search.rules)
            fresh.starts = [*search.starts, best_of([search])]
            priced = relax(fresh)
        if priced:
            box = priced.box_up_to(search, cost)
            lows, highs = np.maximum(lows, box[0]), np.minimum(highs, box[1])
    return lows, highs


def rules_up_to(search: Search, cost: int) -> list[SideRule]:
    """A settled search's rules, with a limit on its cost. A limit for each threshold helps HiGHS."""
    rules, spare = [*search.rules, SideRule(search.costs, cost)], cost - sum_of_bounds(search, search.parts)
    for threshold, part in enumerate(search.parts):
        is_above = np.arange(len(search.parts) + 1) > threshold
        costs = Costs(np.outer(part.costs.table[:, 1], is_above), part.costs.kinds, part.costs.weights)
        rules.append(SideRule(costs, int(part.cost + spare)))
    return rules


def best_of(searches: Sequence[Search]) -> Ints:
    return next(search.ranks for search in reversed(searches) if search.ranks is not None)


def objectives_for(instance: Instance, pick: str) -> list[Costs]:
    """All the objectives, with the pick as the last."""
    objectives = [*instance.objectives, *instance.proposals()]
    if pick == "closest":
        return objectives + instance.closeness()
    heights = np.arange(instance.n_levels)[None] * (1 if pick == "lowest" else -1)
    ones = np.ones(instance.order.n_rows, dtype=np.int64)
    return [*objectives, instance.as_reported(Costs(heights, np.zeros(len(ones), dtype=np.int32), ones))]
