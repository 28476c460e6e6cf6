"""Branch and bound by HiGHS, over a part of the labelings or over all."""

import math
from contextlib import suppress

import numpy as np

from monoopt.arrays import Array
from monoopt.errors import SolverError
from monoopt.progress import checkpoint
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.integer.program import Program, common_factor
from monoopt.solvers.integer.search import Search
from monoopt.solvers.lp import highs_model

_NODES_FOR_A_SUGGESTION = 2000
_GREATEST_ENTRY = 10**15  # HiGHS refuses a matrix past this


def branch(search: Search, box: Box, outside: float = math.inf, through_pulp: bool = False) -> None:
    """Search the box. ``outside`` is a bound on the cost of the labelings that it leaves out."""
    program = Program(search.order, search.costs, box)
    if not len(program.nodes):
        search.offer(box[0])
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
        highs_model.make_integer(model)

    def offer(solution: Array) -> None:
        values = solution[columns] > 0.5
        if np.all(np.diff(values[program.nodes.arcs].astype(np.int8)) >= 0):
            search.offer(program.ranks(values))

    def raise_bound(least: float) -> None:
        search.raise_bound(min(constant + unit * least, search.cost, outside))

    if is_trusted:
        if search.cost < math.inf:
            model.setOptionValue("objective_bound", -((constant - search.cost) // unit) - 0.5)
        highs_model.run_branching(model, offer, raise_bound)
    else:  # HiGHS can still suggest labels, which are checked in integers
        model.setOptionValue("mip_max_nodes", _NODES_FOR_A_SUGGESTION)
        with suppress(SolverError):
            highs_model.run_branching(model, offer, lambda _: None)
    if not search.settled:
        checkpoint("Solving the integer program", 0, 0)
