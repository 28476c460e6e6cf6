"""The solvers by name, and which of them can take a problem."""

import pkgutil
from functools import cache

from monoopt.errors import LimitError, MonooptError
from monoopt.solvers.base import Solver
from monoopt.solvers.formulation.instance import Instance

# Imported on first use, so that a solve by flow loads none of the others.
SOLVERS = {
    "flow": "monoopt.solvers.flow.solver:FlowSolver",
    "highs": "monoopt.solvers.lp.highs:HighsSolver",
    "pulp": "monoopt.solvers.lp.pulp_lp:PulpSolver",
    "networkx": "monoopt.solvers.proving.independent_set:IndependentSetSolver",
}


@cache
def _load(name: str) -> Solver:
    return pkgutil.resolve_name(SOLVERS[name])()


def named(name: str) -> Solver:
    if not isinstance(name, str) or name not in SOLVERS:
        raise MonooptError(f"There is no solver {name!r}. Choose from auto, {', '.join(SOLVERS)}.")
    return _load(name)


def choose(name: str, instance: Instance) -> Solver:
    """The solver of this name, or an error that says why it cannot take the problem."""
    if name == "auto":
        name = "highs" if instance.side_rules else "flow"
    solver = named(name)
    able = solver.capabilities
    if instance.side_rules and not able.side_constraints:
        raise MonooptError(
            f"The solver {name!r} cannot honour {constraint_names(instance)}, as side constraints need an "
            "integer program. Use 'highs' or 'pulp'."
        )
    way_out = "Use fewer rows, or smaller weights." if instance.side_rules else "Use solver='flow'."
    if (size := solver.size(instance)) > able.limit:
        raise LimitError(
            f"The solver {name!r} takes up to {able.limit:,} {able.measure}; here are {size:,}. {way_out}"
        )
    if any(costs.reaches(2**able.cost_bits) for costs in instance.objectives):
        raise LimitError(
            f"The solver {name!r} is exact only while costs add up to less than 2**{able.cost_bits}. "
            f"{way_out}"
        )
    return solver


def constraint_names(instance: Instance) -> str:
    return " and ".join(dict.fromkeys(each.kind for each in instance.statement.constraints))


def choose_for_query(name: str, instance: Instance, query: str) -> Solver:
    """As `choose`, for a query that rests on the lattice of optima, which side constraints destroy."""
    if instance.side_rules:
        raise MonooptError(
            f"{query} cannot honour the side constraints ({constraint_names(instance)}). "
            "Drop them for this query, or ask for a solution, its label sets or a listing."
        )
    return choose(name, instance)
