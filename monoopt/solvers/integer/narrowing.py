"""The cheapest labeling under side rules: bounds from the flow first, then HiGHS on what they leave open."""

from monoopt.solvers.base import Solver
from monoopt.solvers.choice import named
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.integer.branching import branch
from monoopt.solvers.integer.class_sizes import search_by_threshold
from monoopt.solvers.integer.exact_branching import branch_exactly
from monoopt.solvers.integer.relaxation import Priced, relax, span
from monoopt.solvers.integer.search import Search


def settle(search: Search, solver: Solver, priced: Priced | None = None) -> Priced | None:
    """Return the best prices, if any were sought. The caller may know them already."""
    if solver.capabilities.plain_program:  # without the flow, so that a cross-check means something
        branch(search, search.box, through_pulp=True)
    elif priced is None:
        search_by_threshold(search, lambda part: settle(part, solver))
        priced = None if search.settled else relax(search)
        if priced and not search.settled:
            _search_ties(search, priced)
    if priced:
        if not search.settled and search.cost - search.bound > 1 and not search.is_beyond_floats:
            branch(search, priced.box_up_to(search, search.bound), outside=search.bound + 1)
        if not search.settled:
            branch(search, priced.box_up_to(search, search.cost - 1), outside=search.cost)
    if not search.settled:
        branch_exactly(search)
    return priced


def _search_ties(search: Search, priced: Priced) -> None:
    """The optimum is often among the labelings that tie at the best prices, and even between the leads."""
    ties = named("flow").extremes(search.order, [priced.costs], search.box)
    if search.leads and 2 * _size(between := span(search.leads)) < _size(ties):
        branch(search, between, outside=search.bound)
    if not search.settled:
        branch(search, ties, outside=priced.least // priced.scale + 1)


def _size(box: Box) -> int:
    return int((box[1] - box[0]).sum())
