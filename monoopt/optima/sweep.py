"""What a constraint costs: whether it binds, and the optimum for each of a range of its bounds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.errors import MonooptError, TimeLimitError
from monoopt.messages import fold, listing, quote, suggestion
from monoopt.model.result import Result
from monoopt.model.stated_constraints import StatedConstraint
from monoopt.model.values import listed, plain
from monoopt.progress import limit_time, no_time_limit, step
from monoopt.solvers.choice import choose
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.integer.relaxation import relax
from monoopt.solvers.integer.search import Search
from monoopt.solvers.integer.stages import objectives_for, result_of, search_in_stages
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ConstraintState:
    """A constraint ``binds`` if it has no slack, or if labels were found that are cheaper without it."""

    name: str
    text: str
    slack: int | float
    binds: bool

    def __str__(self) -> str:
        slack = f"{self.slack:,}"
        if isinstance(self.slack, float):
            slack = np.format_float_positional(self.slack, 3, fractional=self.slack >= 1, trim="-")
        if not self.binds:
            return f"{self.text}: has a slack of {slack}"
        if self.slack:
            return f"{self.text}: binds, since it raises the loss, though it has a slack of {slack}"
        return f"{self.text}: binds, with no slack"


def constraint_states(instance: Instance, result: Result) -> list[ConstraintState]:
    states = []
    for each in instance.statement.constraints:
        slack, text = result.slack[each.name], " and ".join(map(each.demand, each.limits()))
        binds = slack == 0 or (result.status == "optimal" and _is_cheaper_without(instance, result, each))
        states.append(ConstraintState(each.name, text, slack, binds))
    return states


def _is_cheaper_without(instance: Instance, result: Result, constraint: StatedConstraint) -> bool:
    """Rows move in whole steps, so a constraint can raise the loss although its bound is not reached."""
    others = [
        rule for rule in instance.side_rules if rule.constraint and rule.constraint.name != constraint.name
    ]
    search = Search(instance.order, instance.losses[0], instance.box, others)
    loss = search.offer(ranks := point_ranks_of(instance, result))[0]
    search.starts = [ranks]
    relax(search)
    return search.cost < loss


def sweep(
    instance: Instance, name: str, limits: dict[str, Any], solver_name: str, time_limit: float | None
) -> "pd.DataFrame":
    """The values are taken from the loosest to the tightest, so that each search starts from the last."""
    import pandas as pd

    if len(given := {side: each for side, each in limits.items() if each is not None}) != 1:
        raise MonooptError("A sweep varies one bound. Give a list of values as either at_most or at_least.")
    ((side, values),) = given.items()
    if not (values := list(map(plain, listed(values)))):
        raise MonooptError(f"{side} holds no values. Give a list of bounds to try.")
    varied = _named(instance.statement.constraints, name)
    versions = [varied.with_limit(side, value) for value in values]
    loosest_first = sorted(range(len(values)), key=lambda at: getattr(versions[at], side))
    lines: dict[int, tuple[Any, ...]] = {}
    looser, result = None, None
    for done, at in enumerate(loosest_first[::-1] if side == "at_most" else loosest_first):
        constraints = tuple(
            versions[at] if each is varied else each for each in instance.statement.constraints
        )
        changed = Instance(replace(instance.statement, constraints=constraints), instance.order)
        with step("Sweeping the bound", done, len(values)), limit_time(time_limit):
            looser, result = _solve_after(changed, solver_name, looser, result)
        if result:
            lines[at] = result.status, result.loss, int(np.sum(result.changed))
        else:
            lines[at] = "infeasible" if looser and looser.bound == np.inf else "unsettled", np.nan, np.nan
    table = [(value, *lines[at]) for at, value in enumerate(values)]
    is_wide = any(isinstance(loss, int) and abs(loss) >= 2**53 for _, _, loss, _ in table)
    return pd.DataFrame(
        table, columns=["value", "status", "loss", "changed"], dtype=object if is_wide else None
    )


def _solve_after(
    instance: Instance, solver_name: str, looser: Search | None, result: Result | None
) -> tuple[Search | None, Result | None]:
    """The search for the least loss and its result, given those under a looser bound."""
    if not instance.side_rules:
        return None, result or solve(instance, solver_name, "closest", None)
    if looser and looser.bound == np.inf:
        return looser, None
    if result and result.status == "optimal":
        with suppress(MonooptError), no_time_limit():
            point_ranks_of(instance, result)  # raises if it breaks the tighter bound
            return looser, result
    solver, searches = choose(solver_name, instance), list[Search]()
    with suppress(TimeLimitError):
        search_in_stages(instance, objectives_for(instance, "closest"), solver, searches, looser)
    return searches[0], None if searches[0].ranks is None else result_of(instance, searches, solver)


def _named(constraints: tuple[StatedConstraint, ...], name: str) -> StatedConstraint:
    """By its name, or by its kind if no other is of that kind. "max_changes" stands for MaxChanges."""

    def key(text: object) -> str:
        return fold(str(text)).replace("_", "").replace("-", "")

    for matches in (
        [each for each in constraints if each.name == name],
        [each for each in constraints if key(each.name) == key(name)],
        [each for each in constraints if key(each.kind) == key(name)],
    ):
        if len(matches) == 1:
            return matches[0]
    if not (names := [str(each.name) for each in constraints]):
        raise MonooptError(f"There is no constraint {quote(name)} to vary. State it first, with any bound.")
    raise MonooptError(
        f"There is no constraint {quote(name)}.{suggestion(str(name), names)} The names are "
        f"{listing(map(quote, names))}."
    )
