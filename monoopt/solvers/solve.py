"""One checked optimum."""

from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.progress import limit_time
from monoopt.solvers.choice import choose
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.results import checked_result

PICKS = ("closest", "lowest", "highest")


def solve(instance: Instance, solver_name: str, pick: str, time_limit: float | None) -> Result:
    if pick not in PICKS:
        raise MonooptError(f"There is no pick {pick!r}. Choose from {', '.join(PICKS)}.")
    solver = choose(solver_name, instance)
    with limit_time(time_limit):
        if instance.side_rules:
            from monoopt.solvers.integer.stages import solve_with_side_rules

            return solve_with_side_rules(instance, solver, pick)
        ranks = solver.picked(instance, pick)
    return checked_result(instance, ranks, solver.name)
