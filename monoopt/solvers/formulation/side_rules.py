"""Constraints across rows as integers: each bounds the total of a cost table from above."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from monoopt.arrays import Ints
from monoopt.messages import plural
from monoopt.model.stated_constraints import StatedConstraint, shown
from monoopt.solvers.formulation.costs import Costs


@dataclass(frozen=True)
class SideRule:
    """``costs.total(ranks) <= most``. It stands for one ``side`` of a constraint, if the user gave it."""

    costs: Costs
    most: int
    constraint: StatedConstraint | None = None
    side: str = "at most"

    @property
    def text(self) -> str:
        return self.constraint.demand(self.side) if self.constraint else ""

    def shortfall(self, least: int) -> str:
        """Why the rule fails, given the least total that can be reached."""
        stated = self.constraint
        assert stated is not None
        if stated.kind == "MaxChanges":
            needed = f"at least {plural(least, 'change')} {_are(least)} needed{stated.subject}"
            return f"{needed}; {self.most:,} {_are(self.most)} allowed"
        sign, reach, verdict = (
            (1, "at least", "allowed") if self.side == "at most" else (-1, "at most", "demanded")
        )
        return (
            f"{stated.subject} can only be {reach} {shown(sign * least * stated.unit)}; "
            f"{self.side} {shown(stated.limits()[self.side])} is {verdict}"
        )


def side_rules(
    constraint: StatedConstraint, observed: Ints, n_levels: int, as_reported: Callable[[Costs], Costs]
) -> Iterator[SideRule]:
    ranks, coefficients = np.arange(n_levels), constraint.coefficients.copy()
    if constraint.kind == "MaxChanges":
        costs = Costs.of_labels(1 - np.eye(n_levels, dtype=np.int64), observed, coefficients)
    elif constraint.kind == "ClassCount":
        table = (ranks == constraint.rank).astype(np.int64)[None]
        costs = Costs(table, np.zeros(len(observed), dtype=np.int32), coefficients)
    else:
        costs = Costs.of_table(coefficients if coefficients.ndim == 2 else np.outer(coefficients, ranks))
    costs = as_reported(costs)
    for side, limit in constraint.limits().items():
        sign = 1 if side == "at most" else -1
        most = math.floor(sign * limit / constraint.unit)
        yield SideRule(replace(costs, table=sign * costs.table), most, constraint, side)


def _are(count: int) -> str:
    return "is" if count == 1 else "are"
