"""Check that a labeling meets the stated rules, and add up its losses. This says nothing of optimality."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import CertificateError
from monoopt.model.statement import Statement
from monoopt.proof.plain_costs import PlainCosts, at, constrained_sum
from monoopt.proof.plain_order import PlainOrder


def checked_losses(
    statement: Statement, order: PlainOrder, costs: PlainCosts, ranks: Ints, exceptions: Bools
) -> tuple[int | float, ...]:
    """The loss and those of ``then``, or CertificateError with the first rule that the labels break."""
    own, free = statement.observed, exceptions | costs.exempt
    require(costs.exempt | costs.excusable | ~exceptions, statement, "{} may not be an exception.")
    require(~free | (ranks == own), statement, "The exception {} does not keep its label.")
    within = (costs.lows <= ranks) & (ranks <= costs.highs)
    require(free | within, statement, "The label of {} breaks a pin, a bound, a cap or a decision.")
    binding = np.where(free, 0, ranks)
    is_monotone = free | (order.greatest_below(binding) == binding)
    require(is_monotone, statement, "The labels are not monotone: {} is under a worse row.")
    for constraint in statement.constraints:
        total = constrained_sum(constraint, own, ranks)
        for side, limit in constraint.limits().items():
            if total < limit if side == "at least" else total > limit:
                raise CertificateError(f"The labels break the rule '{constraint.demand(side)}'.")
    return tuple(statement.in_loss_units(int(at(table, ranks).sum())) for table in costs.losses())


def require(holds: Bools, statement: Statement, message: str) -> None:
    if not holds.all():
        raise CertificateError(message.format(statement.rows.name(int(holds.argmin()))))
