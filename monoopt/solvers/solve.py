"""One checked optimum."""

import numpy as np

from monoopt.errors import MonooptError
from monoopt.model.result import Result, checked_result
from monoopt.progress import limit_time
from monoopt.solvers.choice import choose
from monoopt.solvers.costs import Costs
from monoopt.solvers.instance import Instance
from monoopt.solvers.optimal_face import Keep

PICKS = ("closest", "lowest", "highest")


def solve(instance: Instance, solver_name: str, pick: str, time_limit: float | None) -> Result:
    if pick not in PICKS:
        raise MonooptError(f"There is no pick {pick!r}. Choose from {', '.join(PICKS)}.")
    solver = choose(solver_name, instance)
    with limit_time(time_limit):
        if instance.side_rules:
            from monoopt.solvers.integer.stages import solve_with_side_rules

            return solve_with_side_rules(instance, solver.name, pick)
        objectives = with_distance(instance) if pick == "closest" else instance.objectives
        keep: Keep = "highest" if pick == "highest" else "lowest"
        ranks = solver.optimum(instance.order, objectives, instance.box, keep)
    return checked_result(instance, ranks, solver.name)


def with_distance(instance: Instance) -> list[Costs]:
    """The objectives and then the distance to the observed labels, unless that cannot tell optima apart."""
    if instance.observed.max() < 0:
        return instance.objectives
    distance = instance.distance()
    is_distance = (
        np.array_equal(costs.table, distance.table)
        and np.array_equal(costs.kinds, distance.kinds)
        and costs.weights.min() == costs.weights.max() > 0
        for costs in instance.objectives
    )
    return instance.objectives if any(is_distance) else [*instance.objectives, distance]
