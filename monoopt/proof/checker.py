"""Check a certificate, with no solver and no compiled code of ours.

The argument. Call (row, t) a *node*, true when the row's rank is above t. Making it true saves
``gain = cost[row][t] - cost[row][t + 1]``. So a labeling costs what the least allowed ranks cost, less the
gains of its true nodes. Each entry of the flow moves an amount of gain from one node to another that must be
true whenever the first is. That never lowers what a monotone labeling gains. After all the moves, no labeling
can gain more than the positive gains that are left. Hence

    every monotone labeling costs at least: the cost of the least ranks - the positive gains left.

Monotone labels that cost exactly this much are optimal. Equal rows count as one, with their costs added.

Exceptions change little. Labels that are monotone on some rows extend to all, so the bound holds for costs in
which every rank outside a row's rules counts as one exception, and is priced as the row's own label.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import CertificateError, MonooptError
from monoopt.messages import plural
from monoopt.model.statement import Statement
from monoopt.model.summary import describe
from monoopt.model.types import Labels
from monoopt.proof.certificate_format import check_cells, read_claims
from monoopt.proof.labeling import checked_losses, require
from monoopt.proof.plain_costs import PlainCosts, at
from monoopt.proof.plain_order import PlainOrder, plain_order


class Stated(Protocol):
    """A `Problem`, of which the checker sees only the statement."""

    statement: Statement


@dataclass(frozen=True, eq=False)
class Proof:
    """What a certificate has been found to prove.

    Attributes
    ----------
    loss : int or float
        The least loss.
    labels, ranks : Labels, array of int
        The labels that reach it, and their places on the scale.
    statements : tuple of str
        What was checked, and for which settings, in words.
    """

    loss: int | float
    ranks: Ints = field(repr=False)
    labels: Labels = field(repr=False)
    statements: tuple[str, ...]


def verify(problem: Stated, certificate: dict[str, Any]) -> Proof:
    """Check that a certificate proves its labels optimal for a problem. No solver is loaded.

    Parameters
    ----------
    problem : Problem
        The problem that the certificate should be about.
    certificate : dict
        What `Problem.certificate` returned, perhaps read back from JSON.

    Returns
    -------
    Proof

    Raises
    ------
    CertificateError
        If the certificate is damaged, is about another problem, or proves less than it claims.
    """
    return check_certificate(problem.statement, certificate)


def check_certificate(statement: Statement, certificate: Any) -> Proof:
    if statement.constraints:
        raise MonooptError("A certificate cannot cover side constraints such as MaxChanges. Drop them.")
    check_cells(statement)
    ranks, exceptions, flow, amounts = read_claims(statement, certificate)
    order, costs = plain_order(statement.order), PlainCosts(statement)
    loss = checked_losses(statement, order, costs, ranks, exceptions)[0]
    if loss != certificate["loss"]:
        raise CertificateError(
            f"The labels have the loss {loss}, not the {certificate['loss']!r} that is claimed."
        )
    tables = costs.objectives()
    totals = [int(at(table, ranks).sum()) for table in tables]
    excused = int((exceptions & ~costs.exempt).sum())
    totals[0] += excused
    combined, total = _combined(tables, totals)
    if _lower_bound(statement, order, costs.hard_bounds(), combined, flow, amounts) != total:
        raise CertificateError(
            "The flow proves a bound below the cost of the labels, so they may not be optimal."
        )
    free = int((exceptions | costs.exempt).sum())
    rows = f"all {len(ranks):,} rows" + (f" but {free:,} exempt" if free else "")
    statements = (
        f"The labels of {rows} are monotone and meet the rules, at a loss of {loss:,}.",
        *[f"The rules cannot be met with fewer than {plural(excused, 'further exception')}."] * bool(excused),
        f"No such labels are cheaper, by a flow of {len(flow):,} {'entry' if len(flow) == 1 else 'entries'}.",
        *(f"{heading}: {text}" for heading, text in describe(statement).items()),
    )
    return Proof(loss, ranks, statement.rows.wrap_labels(ranks, statement.scale.array), statements)


def _combined(tables: list[Ints], totals: list[int]) -> tuple[Array, int]:
    """One table, and its total. Each objective is scaled to outweigh all that rank after it."""
    combined, total = tables[0], totals[0]
    for later, later_total in zip(tables[1:], totals[1:], strict=True):
        scale = 1 + int(later.max(axis=1).sum())
        if scale * (1 + 2 * int(np.abs(combined).max(axis=1).sum())) * later.shape[1] >= 2**60:
            combined = combined.astype(object)  # Python's integers have no end
        combined, total = combined * scale + later, total * scale + later_total
    return combined, total


def _lower_bound(
    statement: Statement,
    order: PlainOrder,
    bounds: tuple[Ints, Ints],
    row_costs: Array,
    flow: Ints,
    amounts: Array,
) -> int:
    lower, upper = order.group[flow[:, 0]], order.group[flow[:, 2]]
    implied = order.are_pairs(lower, upper) & (flow[:, 1] >= flow[:, 3])
    if not implied.all():
        entry = int(implied.argmin())
        first, second = statement.rows.name(flow[entry, 0]), statement.rows.name(flow[entry, 2])
        raise CertificateError(f"Flow entry {entry} is a false dominance: it leads from {first} to {second}.")

    # A bound on one row binds all rows beyond it. Nodes outside the bounds are constant, and carry no flow.
    lows, highs = order.greatest_below(bounds[0]), order.least_above(bounds[1])
    thresholds = np.arange(statement.n_levels - 1)
    costs = np.zeros((order.n_groups, statement.n_levels), dtype=row_costs.dtype)
    np.add.at(costs, order.group, row_costs)
    is_open = np.zeros((order.n_groups, len(thresholds)), dtype=bool)
    is_open[order.group] = (lows[:, None] <= thresholds) & (thresholds < highs[:, None])
    gains = np.where(is_open, costs[:, :-1] - costs[:, 1:], 0)
    del costs

    left = gains.astype(np.result_type(gains, amounts))
    amounts = amounts.astype(left.dtype)
    np.subtract.at(left, (lower, flow[:, 1]), amounts)
    np.add.at(left, (upper, flow[:, 3]), amounts)
    in_credit = np.where(gains > 0, (left >= 0) & (left <= gains), (gains <= left) & (left <= 0))
    require(np.all(in_credit, axis=1)[order.group], statement, "The flow overdraws {}.")
    if not (is_open[lower, flow[:, 1]] & is_open[upper, flow[:, 3]]).all():
        raise CertificateError("The flow passes through a threshold that the bounds have already decided.")
    return int(at(row_costs, lows).sum() - left[left > 0].sum())
