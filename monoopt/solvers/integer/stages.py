"""Ranked objectives under side rules: each optimum becomes a rule for the next search."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptWarning, SolverError, TimeLimitError
from monoopt.model.result import Result
from monoopt.solvers.base import Solver
from monoopt.solvers.costs import Costs
from monoopt.solvers.instance import Instance
from monoopt.solvers.integer.clash import explain_clash
from monoopt.solvers.integer.narrowing import settle
from monoopt.solvers.integer.search import Search
from monoopt.solvers.results import checked_result
from monoopt.solvers.side_rules import SideRule


def solve_with_side_rules(instance: Instance, solver: Solver, pick: str) -> Result:
    searches = search_in_stages(
        instance, [*instance.objectives, *instance.proposals(), *_preference(instance, pick)], solver
    )
    proved = sum(search.settled for search in searches) >= len(instance.objectives)
    return checked_result(instance, best_of(searches), solver.name, int(searches[0].bound), proved)


def search_in_stages(instance: Instance, objectives: Sequence[Costs], solver: Solver) -> list[Search]:
    """One search for each objective, as far as the one before it was settled."""
    rules, searches = list(instance.side_rules), list[Search]()
    for costs in objectives:
        search = Search(instance.order, costs, instance.box, tuple(rules))
        if searches:
            search.leads = [best_of(searches)]
        searches.append(search)
        pursue(search, solver)
        if search.ranks is None:
            raise explain_clash(instance, solver)
        if not search.settled:
            break
        rules.append(SideRule(costs, int(search.cost)))
    return searches


def pursue(search: Search, solver: Solver) -> None:
    """Settle the search. At a limit of time or size, make do with the best labeling found, if any."""
    for ranks in search.leads:
        search.offer(ranks)
    search.raise_bound(int(search.costs.table.min(axis=1)[search.costs.kinds] @ search.costs.weights))
    try:
        if not search.settled:
            settle(search, solver)
    except (TimeLimitError, LimitError) as error:
        if search.ranks is None:
            raise
        if isinstance(error, LimitError):
            warnings.warn(f"The labels are not proved optimal. {error}", MonooptWarning, stacklevel=2)
    if search.ranks is None and search.bound < math.inf:
        raise SolverError(
            "HiGHS's answer meets the side constraints only within its tolerance. Round their coefficients."
        )


def best_of(searches: Sequence[Search]) -> Ints:
    assert searches[-1].ranks is not None
    return searches[-1].ranks


def _preference(instance: Instance, pick: str) -> list[Costs]:
    """The pick as a last objective. "closest" is worth a search only where a change can be free."""
    if pick == "closest":
        is_free = instance.weights.min() == 0 or instance.statement.cost_table is not None
        return [instance.distance()] if is_free and instance.observed.max() >= 0 else []
    heights = np.arange(instance.n_levels)[None] * (1 if pick == "lowest" else -1)
    ones = np.ones(instance.order.n_rows, dtype=np.int64)
    return [Costs(heights, np.zeros(len(ones), dtype=np.int32), ones)]
