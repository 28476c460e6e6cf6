"""How inconsistent the old labels were, and on which criteria."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from monoopt.modelfile.outcome import Outcome
from monoopt.order.criteria import CriteriaOrder
from monoopt.review.conflicts import count_violations
from monoopt.review.contributions import Contribution, conflicts_between_equals, contributions

_WORST_ROWS = 5


@dataclass(frozen=True)
class Conflicts:
    """Among the rows that have a label and are not exempt."""

    rows: int
    comparable: int
    violating: int
    rows_involved: int
    between_equals: int
    criteria: list[Contribution]
    worst: list[tuple[str, object, object, int]]  # name, old label, new label and number of conflicts

    @property
    def pairs(self) -> int:
        return self.rows * (self.rows - 1) // 2


def describe_conflicts(outcome: Outcome) -> Conflicts | None:
    """None if no row has a label."""
    problem = outcome.problem
    if problem.observed.max() < 0:
        return None
    check, labels = count_violations(problem.instance), problem.instance.binding
    order, levels, new = problem.order, problem.levels, outcome.result.ranks
    worst = np.argsort(-check.conflicts, kind="stable")[:_WORST_ROWS]
    by_criterion = order.has_criteria and check.violating_pairs
    return Conflicts(
        rows=int((labels >= 0).sum()),
        comparable=check.comparable_pairs,
        violating=check.violating_pairs,
        rows_involved=int(np.count_nonzero(check.conflicts)),
        between_equals=conflicts_between_equals(order, labels),
        criteria=contributions(cast(CriteriaOrder, order), labels) if by_criterion else [],
        worst=[
            (outcome.data.names[row], levels[labels[row]], levels[new[row]], int(check.conflicts[row]))
            for row in worst[check.conflicts[worst] > 0].tolist()
        ],
    )
