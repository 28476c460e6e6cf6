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
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.clash import explain_clash
from monoopt.solvers.integer.narrowing import settle
from monoopt.solvers.integer.relaxation import Priced
from monoopt.solvers.integer.search import Search
from monoopt.solvers.results import checked_result


def solve_with_side_rules(instance: Instance, solver: Solver, pick: str) -> Result:
    searches: list[Search] = []

    def best_so_far() -> Result:
        proved = sum(search.settled for search in searches) >= len(instance.objectives)
        with no_time_limit():  # labels in hand are worth the time that checking them takes
            return checked_result(instance, best_of(searches), solver.name, int(searches[0].bound), proved)

    objectives = [*instance.objectives, *instance.proposals(), *_preference(instance, pick)]
    try:
        with noting(lambda: _standing(instance, searches[0]) if searches else ""):
            search_in_stages(instance, objectives, solver, searches)
    except KeyboardInterrupt as interrupt:
        if searches and searches[0].ranks is not None:
            raise SearchInterrupted(best_so_far()) from interrupt
        raise
    return best_so_far()


def _standing(instance: Instance, search: Search) -> str:
    figures = {"best loss": search.cost, "bound": search.bound}
    shown = instance.statement.in_loss_units
    return "".join(f"; {name} {shown(int(each)):,}" for name, each in figures.items() if math.isfinite(each))


def search_in_stages(
    instance: Instance, objectives: Sequence[Costs], solver: Solver, searches: list[Search]
) -> list[Search]:
    """Add a search for each objective, as far as the one before it was settled."""
    rules, box = list(instance.side_rules), instance.box
    for costs in objectives:
        search = Search(instance.order, costs, box, tuple(rules))
        if searches:
            search.starts = [best_of(searches)]
        searches.append(search)
        priced = pursue(search, solver)
        if search.ranks is None:
            raise explain_clash(instance, solver)
        if not search.settled:
            break
        rules.append(SideRule(costs, int(search.cost)))
        if priced and len(searches) < len(objectives):
            with suppress(TimeLimitError, LimitError):
                box = priced.box_up_to(search, search.cost)
    return searches


def pursue(search: Search, solver: Solver, priced: Priced | None = None) -> Priced | None:
    """Settle the search. At a limit of time or size, make do with the best labeling found, if any."""
    for ranks in search.starts:
        search.offer(ranks)
    search.raise_bound(int(search.costs.table.min(axis=1)[search.costs.kinds] @ search.costs.weights))
    try:
        return None if search.settled else settle(search, solver, priced)
    except (TimeLimitError, LimitError) as error:
        if search.ranks is None:
            raise
        if isinstance(error, LimitError):
            warnings.warn(f"The labels are not proved optimal. {error}", MonooptWarning, stacklevel=2)
        return None


def best_of(searches: Sequence[Search]) -> Ints:
    return next(search.ranks for search in reversed(searches) if search.ranks is not None)


def _preference(instance: Instance, pick: str) -> list[Costs]:
    """The pick as a last objective."""
    if pick == "closest":
        return instance.closeness()
    heights = np.arange(instance.n_levels)[None] * (1 if pick == "lowest" else -1)
    ones = np.ones(instance.order.n_rows, dtype=np.int64)
    return [instance.as_reported(Costs(heights, np.zeros(len(ones), dtype=np.int32), ones))]
