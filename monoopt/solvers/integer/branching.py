"""Branch and bound by HiGHS, over a part of the labelings or over all."""

import math
from contextlib import suppress

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import SolverError
from monoopt.progress import checkpoint
from monoopt.solvers.integer.program import Program, common_factor
from monoopt.solvers.integer.search import Search
from monoopt.solvers.lp import highs_model
from monoopt.solvers.lp.highs_model import Status
from monoopt.solvers.propagation import Box

_NODES_FOR_A_SUGGESTION = 2000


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
    if not all(map(highs_model.tells_units_apart, lines)):
        search.is_beyond_floats = True
        with suppress(SolverError):  # HiGHS can still suggest labels, which are checked in integers
            _run(search, program, objective, math.inf, through_pulp)
        return
    to_beat = -((constant - search.cost) // unit) if search.cost < math.inf else math.inf
    least = _run(search, program, objective, to_beat, through_pulp)
    search.raise_bound(min(constant + unit * least, search.cost, outside))
    checkpoint("Solving the integer program", 0, 0)


def _run(search: Search, program: Program, objective: Ints, to_beat: float, through_pulp: bool) -> float:
    """Offer the search what HiGHS finds, and return HiGHS's bound on the objective."""
    if through_pulp:
        from monoopt.solvers.integer.pulp_model import built_by_pulp

        model, columns = built_by_pulp(program, objective, search.rules)
    else:
        model, columns = program.in_highs(objective, search.rules), np.arange(len(objective))
        highs_model.make_integer(model)
    model.setOptionValue("objective_bound", to_beat - 0.5)
    if search.is_beyond_floats:
        model.setOptionValue("mip_max_nodes", _NODES_FOR_A_SUGGESTION)
    status = highs_model.run_branching(model)
    if model.getSolution().value_valid:
        values = np.array(model.getSolution().col_value)[columns] > 0.5
        if np.all(np.diff(values[program.nodes.arcs].astype(np.int8)) >= 0):
            search.offer(program.ranks(values))
    return math.inf if status == Status.kInfeasible else highs_model.whole_bound(model)
