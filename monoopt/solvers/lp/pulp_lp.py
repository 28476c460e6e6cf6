"""The closure LP written out in PuLP, over cover pairs, and solved by HiGHS."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pulp

from monoopt.progress import watched
from monoopt.solvers.base import Capabilities, Solver
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.lp import highs_model
from monoopt.solvers.lp.highs import integer_dual


class PulpSolver(Solver):
    name = "pulp"
    capabilities = Capabilities(
        side_constraints=True,
        plain_program=True,
        lists_arcs=True,
        limit=200_000,
        comfortable=25_000,
        cost_bits=53,
    )

    def cut(self, nodes: Nodes) -> Dual:
        problem = pulp.LpProblem("closure", pulp.LpMinimize)
        above = [problem.add_variable(f"above_{node}", 0, 1) for node in range(len(nodes))]
        problem += weighted_sum(above, (-nodes.gains).tolist())
        for tail, head in nodes.ties.tolist():
            problem += above[tail] - above[head] == 0
        for tail, head in watched("Writing the model", nodes.arcs.tolist()):
            problem += above[tail] - above[head] <= 0

        model = as_highs(problem)
        highs_model.run_simplex(model)
        prices = -np.array(model.getSolution().row_dual)
        return integer_dual(np.concatenate([nodes.ties, nodes.arcs]), prices, len(nodes.ties))


def weighted_sum(variables: Iterable[Any], coefficients: Iterable[float]) -> Any:
    """Built term by term, which PuLP 3 and 4 both understand."""
    total = pulp.lpSum([])
    for variable, coefficient in zip(variables, coefficients, strict=True):
        total.addterm(variable, coefficient)
    return total


def as_highs(problem: Any) -> Any:
    """Let PuLP build the HiGHS model. We run it ourselves, to keep the time limit, the status and Ctrl-C."""
    solver = pulp.HiGHS(msg=False)
    if hasattr(solver, "createAndConfigureSolver"):  # PuLP 4 does this while it builds
        solver.createAndConfigureSolver(problem)
    solver.buildSolverModel(problem)
    return problem.solverModel
