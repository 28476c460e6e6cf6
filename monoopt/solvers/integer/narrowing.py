"""The cheapest labeling under side rules: bounds from the flow first, then HiGHS on what they leave open."""

import math
from contextlib import suppress

import numpy as np

from monoopt.arrays import Array
from monoopt.errors import LimitError, SolverError
from monoopt.progress import checkpoint
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import named
from monoopt.solvers.cuts.optimal_face import Face
from monoopt.solvers.integer.class_sizes import search_by_threshold
from monoopt.solvers.integer.program import Program, common_factor
from monoopt.solvers.integer.relaxation import relax, span
from monoopt.solvers.integer.search import Priced, Search
from monoopt.solvers.integer.tree import branch_exactly
from monoopt.solvers.lp import highs_model

_WORTH_THINNING = 1000  # nodes
_NODES_FOR_A_SUGGESTION = 2000
_GREATEST_ENTRY = 10**15  # HiGHS refuses a matrix past this


def settle(search: Search, solver: Solver, priced: Priced | None = None) -> None:
    """Find the cheapest labeling, and prove it so. The caller may know the best prices already."""
    if solver.capabilities.plain_program:  # without the flow, so that a cross-check means something
        branch(search, Face(*search.box), through_pulp=True)
    elif priced is None:
        search_by_threshold(search, lambda part: settle(part, solver))
        priced = None if search.settled else relax(search)
        if priced and not search.settled:
            _search_ties(search, priced)
    if priced:
        if not search.settled and search.cost - search.bound > search.grid[1] and not search.is_beyond_floats:
            _search_up_to(search, priced, search.bound)
        if not search.settled:
            _search_up_to(search, priced, search.cost - search.grid[1])
    if not search.settled:
        branch_exactly(search)


def settle_in_box(search: Search, solver: Solver) -> None:
    """As `settle`, for a search whose box the flow has narrowed already."""
    branch(search, Face(*search.box), through_pulp=solver.capabilities.plain_program, is_narrow=True)
    if not search.settled:
        if search.most_branchings and not search.is_beyond_floats:
            raise LimitError(f"A search stopped after {search.most_branchings:,} branchings.")
        branch_exactly(search)


def _search_ties(search: Search, priced: Priced) -> None:
    """The optimum is often among the labelings that tie at the best prices, even between those seen."""
    ties = named("flow").face(search.order, [priced.costs], search.box)
    if search.starts and 2 * _size(between := Face(*span(search.starts))) < _size(ties):
        branch(search, between, outside=search.bound, is_narrow=len(search.rules) == 1)
    if len(search.rules) > 1 and _size(ties) <= _WORTH_THINNING:
        ties = Face(ties.lows, ties.highs)  # several rules seldom meet at an exact tie, but often near one
    if not search.settled:
        branch(search, ties, outside=priced.least // priced.scale + 1)


def _search_up_to(search: Search, priced: Priced, cost: float) -> None:
    """Where many rows can move, a small sample of them often holds a labeling that meets the bound."""
    face = priced.face_up_to(search, cost)
    if _size(face) > _WORTH_THINNING and cost == search.bound:
        thinned = priced.face_up_to(search, cost, thinned=True)
        if 2 * _size(thinned) < _size(face):
            branch(search, thinned, outside=search.bound)
    if not search.settled:
        branch(search, face, outside=cost + 1)


def _size(face: Face) -> int:
    return int((face.highs - face.lows).sum())


def branch(
    search: Search, face: Face, outside: float = math.inf, through_pulp: bool = False, is_narrow: bool = False
) -> None:
    """Search the face. ``outside`` is a bound on the cost of the labelings that it leaves out."""
    program = Program(search.order, search.costs, (face.lows, face.highs))
    if not len(program.nodes):
        search.offer(face.lows)
        search.raise_bound(min(search.cost, outside))
        return
    constant, objective = program.linear(search.costs)
    unit = common_factor(objective)
    objective //= unit
    lines = [objective, *(coefficients for coefficients, _ in program.inequalities(search.rules))]
    is_trusted = all(map(highs_model.tells_units_apart, lines))
    search.is_beyond_floats |= not is_trusted
    if max(np.abs(line).max() for line in lines) >= _GREATEST_ENTRY:
        return
    if through_pulp:
        from monoopt.solvers.integer.pulp_model import built_by_pulp

        model, columns = built_by_pulp(program, objective, search.rules)
    else:
        model, columns = program.in_highs(objective, search.rules), np.arange(len(objective))
        highs_model.add_arcs(model, program.nodes.find(face.tie_points, face.tie_thresholds), equal=True)
        highs_model.make_integer(model)

    if not through_pulp and (is_narrow or search.cost - search.bound <= search.grid[1]):
        highs_model.skip_preparations(model)

    def offer(solution: Array) -> None:
        values = solution[columns] > 0.5
        if np.all(np.diff(values[program.nodes.arcs].astype(np.int8)) >= 0):
            search.offer(program.ranks(values))

    def raise_bound(least: float) -> None:
        search.raise_bound(min(constant + unit * least, search.cost, outside))

    if is_trusted:
        if search.most_branchings:
            model.setOptionValue("mip_max_nodes", search.most_branchings)
        if search.cost < math.inf:
            model.setOptionValue("objective_bound", -((constant - search.cost) // unit) - 0.5)
        highs_model.run_branching(model, offer, raise_bound)
    else:  # HiGHS can still suggest labels, which are checked in integers
        model.setOptionValue("mip_max_nodes", _NODES_FOR_A_SUGGESTION)
        with suppress(SolverError):
            highs_model.run_branching(model, offer, lambda _: None)
    if not search.settled:
        checkpoint("Solving the integer program", 0, 0)
