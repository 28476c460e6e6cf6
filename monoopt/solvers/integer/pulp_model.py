"""The whole model in PuLP, for users to extend."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pulp

from monoopt.arrays import Array, Ints
from monoopt.errors import InfeasibleError, MonooptError
from monoopt.model.result import Result
from monoopt.model.types import Level
from monoopt.progress import watched
from monoopt.solvers.choice import named
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.program import Program, common_factor, rule_names
from monoopt.solvers.lp import highs_model
from monoopt.solvers.lp.pulp_lp import as_highs, weighted_sum
from monoopt.solvers.results import checked_result

_TOLERANCE = 1e-4
_INFEASIBLE = -1  # the status, in PuLP 3 and 4


class PulpModel(pulp.LpProblem):  # type: ignore[misc]
    """A PuLP problem that minimises the loss over the monotone labelings. `Problem.to_pulp` makes it."""

    def __init__(self, instance: Instance) -> None:
        super().__init__("monoopt", pulp.LpMinimize)
        self._instance, self._program = instance, Program.of(instance, "A PuLP model")
        nodes = self._program.nodes
        above = _write(self, self._program, instance.side_rules)
        self._above = dict(
            zip(zip(nodes.points.tolist(), nodes.thresholds.tolist(), strict=True), above, strict=True)
        )
        constant, objective = self._program.linear(instance.losses[0])
        # PuLP's files and some of its solvers drop an objective's constant, so a fixed variable carries it.
        coefficients = map(instance.statement.in_loss_units, [*objective.tolist(), constant])
        self += weighted_sum([*above, self.add_variable("one", 1, 1)], coefficients)
        self._loss = _terms(self.objective)
        self._is_infeasible, self._bound = False, -math.inf
        factor = common_factor(objective)
        lines = [objective // factor, *(line for line, _ in self._program.inequalities(instance.side_rules))]
        self._is_exact_in_floats = all(map(highs_model.tells_units_apart, lines))
        self._factor, self._constant = factor, constant

    def solve(self, *arguments: Any, **options: Any) -> Any:
        """Solve as PuLP does. The solver sees the loss in whole steps, lest a small loss pass for 0."""
        stated = self.objective
        is_loss = self.sense == pulp.LpMinimize and _terms(stated) == self._loss
        if is_loss:
            steps = self._program.linear(self._instance.losses[0])[1] // self._factor
            one = next(variable for variable in self.variables() if variable.name == "one")
            self.setObjective(weighted_sum([*self._above.values(), one], [*steps.tolist(), 1]))
        try:
            with highs_model.own_threads():
                outcome = super().solve(*arguments, **options)
        finally:
            self.setObjective(stated)
        # PuLP 3 returns the status. PuLP 4 returns a record that holds it, and keeps none on the problem.
        self._is_infeasible = getattr(outcome, "status", outcome) == _INFEASIBLE
        model: Any = getattr(self, "solverModel", None)
        self._bound = -math.inf
        if is_loss and self._is_exact_in_floats and self._above and hasattr(model, "getInfo"):
            self._bound = self._constant + self._factor * (
                highs_model.whole(model.getInfo().mip_dual_bound) - 1
            )
        return outcome

    def rank(self, row: Hashable) -> pulp.LpAffineExpression:
        """Return an expression for the place of a row's new label on the scale, from 0.

        Parameters
        ----------
        row : int
            The row's position, or for a graph its node.
        """
        return pulp.lpSum(self._reaches(row, rank) for rank in range(1, self._instance.n_levels))

    def at_least(self, row: Hashable, level: Level) -> pulp.LpAffineExpression:
        """Return an expression that is 1 if a row gets a level or a higher one, and otherwise 0.

        Parameters
        ----------
        row : int
            The row's position, or for a graph its node.
        level : Level
            A level of the scale.
        """
        return self._reaches(row, self._instance.scale.rank(level))

    def has_level(self, row: Hashable, level: Level) -> pulp.LpAffineExpression:
        """Return an expression that is 1 if a row gets a level, and otherwise 0.

        Parameters
        ----------
        row : int
            The row's position, or for a graph its node.
        level : Level
            A level of the scale.
        """
        rank = self._instance.scale.rank(level)
        return self._reaches(row, rank) - self._reaches(row, rank + 1)

    def changed(self, row: Hashable) -> pulp.LpAffineExpression:
        """Return an expression that is 1 if a row had a label and gets another, and otherwise 0.

        Parameters
        ----------
        row : int
            The row's position, or for a graph its node.
        """
        rank = int(self._instance.observed[self._instance.rows.position(row)])
        return pulp.lpSum([]) if rank < 0 else 1 - self.has_level(row, self._instance.scale.levels[rank])

    def result(self) -> Result:
        """The solution, checked against the order and every constraint, with its loss recomputed.

        PuLP says "Optimal" within a gap, and even after a timeout. So the status is "optimal" only if the
        loss meets the least without added constraints, or the bound that HiGHS reached.
        """
        self._check_solution()
        values = np.array([each.varValue or 0 for each in self._above.values()], dtype=np.float64)
        instance, ranks = self._instance, self._program.ranks(values)
        costs, rows = instance.losses[0], instance.order.point_of_row
        plain = named("flow").optimum(instance.order, [costs], instance.box, "lowest")
        bound = max(costs.total(plain[rows]), min(self._bound, costs.total(ranks[rows])))
        return checked_result(instance, ranks, "pulp", int(bound))

    def _reaches(self, row: Any, rank: int) -> Any:
        instance, position = self._instance, self._instance.rows.position(row)
        if instance.exempt is not None and instance.exempt[position]:
            return pulp.lpSum([int(rank <= instance.observed[position])])
        point = int(instance.order.point_of_row[position])
        return pulp.lpSum([self._above.get((point, rank - 1), int(rank <= instance.box[0][point]))])

    def _check_solution(self) -> None:
        if self._is_infeasible:
            raise InfeasibleError("The solver found that no labeling meets the constraints. Relax one.")
        if all(each.varValue is None for each in self.variables()):
            raise MonooptError("The model has no solution yet. Call solve() first, with enough time.")
        fractional = any(
            _TOLERANCE < (each.varValue or 0) % 1 < 1 - _TOLERANCE for each in self._above.values()
        )
        if fractional or not all(each.valid(_TOLERANCE) for each in self.constraints()):
            raise MonooptError(
                "The model's values are not a solution of it. Solve it again, as an integer program and with "
                "enough time."
            )


def built_by_pulp(program: Program, objective: Array, rules: Sequence[SideRule]) -> tuple[Any, Ints]:
    """The program as a HiGHS model, and the column of each of its variables."""
    problem = pulp.LpProblem("monoopt", pulp.LpMinimize)
    above = _write(problem, program, rules)
    problem += weighted_sum(above, objective.tolist())
    model = as_highs(problem)
    column_of = {each.name: column for column, each in enumerate(problem.variables())}
    return model, np.array([column_of[each.name] for each in above])


def _write(problem: Any, program: Program, rules: Sequence[SideRule]) -> list[Any]:
    above = [problem.add_variable(name, 0, 1, pulp.LpInteger) for name in program.names()]
    arcs = program.nodes.arcs
    for name, (tail, head) in zip(
        program.arc_names(arcs), watched("Writing the model", arcs.tolist()), strict=True
    ):
        problem += above[tail] - above[head] <= 0, name
    for name, (coefficients, most) in zip(rule_names(rules), program.inequalities(rules), strict=True):
        used = np.flatnonzero(coefficients)
        problem += weighted_sum((above[at] for at in used), map(int, coefficients[used])) <= most, name
    return above


def _terms(expression: Any) -> dict[str, float]:
    return {variable.name: coefficient for variable, coefficient in expression.items() if coefficient}
