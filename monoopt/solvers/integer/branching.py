"""Branch and bound by HiGHS, over a part of the labelings or over all."""

import math

import numpy as np

from monoopt.progress import out_of_time
from monoopt.solvers.integer.program import Program, common_factor
from monoopt.solvers.integer.search import Search
from monoopt.solvers.lp import highs_model
from monoopt.solvers.lp.highs_model import Status
from monoopt.solvers.propagation import Box


def branch(search: Search, box: Box, outside: float = math.inf, through_pulp: bool = False) -> None:
    """Search the box. ``outside`` is a bound on the cost of the labelings that it leaves out."""
    program = Program(search.order, search.costs, box)
    if not len(program.nodes):
        search.offer(box[0])
        search.raise_bound(min(search.cost, outside))
        return
    constant, objective = program.linear(search.costs)
    unit = common_factor(objective)
    if through_pulp:
        from monoopt.solvers.integer.pulp_model import built_by_pulp

        model, columns = built_by_pulp(program, objective // unit, search.rules)
    else:
        model, columns = program.in_highs(objective // unit, search.rules), np.arange(len(objective))
        highs_model.make_integer(model)
    if (to_beat := search.cost) < math.inf:
        model.setOptionValue("objective_bound", -((constant - to_beat) // unit) - 0.5)
    status = highs_model.run_branching(model)
    if model.getSolution().value_valid:
        search.offer(program.ranks(np.array(model.getSolution().col_value)[columns]))
    least = math.inf if status == Status.kInfeasible else highs_model.whole_bound(model)
    search.raise_bound(min(constant + unit * least, search.cost, outside))
    if status == Status.kTimeLimit:
        raise out_of_time()
