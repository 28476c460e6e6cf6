"""Check a certificate, with no solver and no compiled code of ours.

The labels are checked against every rule, and their cost is added up again. `lower_bounds` shows what no
monotone labeling can undercut. If the two are equal, the labels are optimal.

Under convex costs, a *local* proof is enough: it covers only the labelings within one step of the labels. Any
other labeling differs from them by whole layers, each a set of rows that moves one step from one level. Each
such move alone keeps the labels monotone, so it saves nothing, and by convexity a later step saves no more.

Exceptions change little. Labels that are monotone on some rows extend to all, so the bound holds for costs in
which every rank outside a row's rules counts as one exception, and is priced as the row's own label.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import CertificateError
from monoopt.messages import plural
from monoopt.model.statement import Statement
from monoopt.model.summary import describe
from monoopt.model.types import Labels
from monoopt.proof.certificate_format import check_cells, entry_of, read_claims
from monoopt.proof.lower_bounds import Range, bound_by_flow, bound_by_thresholds, bound_by_tree, require
from monoopt.proof.plain_costs import Inequality, PlainCosts, Table, weighted_sum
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
        The loss of the labels.
    bound : int or float
        No labeling that meets the rules costs less. It is below `loss` only if a proof under constraints
        was cut short, or if the labels are not optimal.
    optimal : bool
        Whether the labels are proved optimal, under the loss and under every objective that ranks after it.
    labels, ranks : Labels, array of int
        The labels, and their places on the scale.
    statements : tuple of str
        What was checked, and for which settings, in words.
    """

    loss: int | float
    bound: int | float
    optimal: bool
    ranks: Ints = field(repr=False)
    labels: Labels = field(repr=False)
    statements: tuple[str, ...]


def verify(problem: Stated, certificate: dict[str, Any]) -> Proof:
    """Check what a certificate proves about its labels, for a problem. No solver is loaded.

    Parameters
    ----------
    problem : Problem
        The problem that the certificate should be about.
    certificate : dict
        What `Problem.certificate` returned, perhaps read back from JSON.

    Returns
    -------
    Proof
        Under constraints across rows, look at its `optimal`: a valid proof may be of a lower `bound`.

    Raises
    ------
    CertificateError
        If the certificate is damaged, is about another problem, or proves less than it claims.
    """
    return check_certificate(problem.statement, certificate)


def check_certificate(statement: Statement, certificate: Any) -> Proof:
    check_cells(statement)
    ranks, exceptions = read_claims(statement, certificate)
    is_current = certificate["version"] >= 3
    order, costs = plain_order(statement.order), PlainCosts(statement, excuses_any=is_current)
    shadows = checked_shadows(statement, order, costs, ranks, exceptions)
    loss = statement.in_loss_units(costs.losses()[0].total(ranks))
    if loss != certificate["loss"]:
        raise CertificateError(
            f"The labels have the loss {loss}, not the {certificate['loss']!r} that is claimed."
        )
    free = int((exceptions | costs.exempt).sum())
    rows = f"all {len(ranks):,} rows" + (f" but {free:,} exempt" if free else "")
    statements = [f"The labels of {rows} are monotone and meet the rules, at a loss of {loss:,}."]
    if excused := int((exceptions & ~costs.exempt).sum()):
        statements.append(f"The rules cannot be met with fewer than {plural(excused, 'further exception')}.")
    if statement.rules.fewest_exceptions and not is_current:
        statements.append(
            f"This certificate has version {certificate['version']}, and holds under that version's rule: a "
            "row whose own label breaks its bounds could not be an exception."
        )
    if statement.rows.has_ids and not (is_current and certificate["ids_sha256"]):
        statements.append("This certificate does not cover the ids, so its rows go by their positions.")

    # A bound on one row binds all rows beyond it.
    lows, highs = costs.hard_bounds()
    allowed = order.greatest_below(lows), order.least_above(highs)
    if costs.inequalities():
        if not is_current:
            raise CertificateError("A certificate of this version cannot cover constraints across rows.")
        bound, optimal, said = _check_trees(statement, order, costs, allowed, shadows, certificate)
    else:
        said = _check_flow(statement, order, costs, allowed, (shadows, exceptions), certificate)
        bound, optimal = loss, True
    if is_current and bound != certificate.get("bound"):
        raise CertificateError(
            f"The proof is of the bound {bound}, not the {certificate.get('bound')!r} that is claimed."
        )
    statements += [said, *(f"{heading}: {text}" for heading, text in describe(statement).items())]
    labels = statement.rows.wrap_labels(ranks, statement.scale.array)
    return Proof(loss, bound, optimal, ranks, labels, tuple(statements))


def checked_shadows(
    statement: Statement, order: PlainOrder, costs: PlainCosts, ranks: Ints, exceptions: Bools
) -> Ints:
    """Raise at the first rule that the labels break. Return their least monotone extension to all rows."""
    own, free = statement.observed, exceptions | costs.exempt
    require(costs.exempt | costs.excusable | ~exceptions, statement, "{} may not be an exception.")
    require(~free | (ranks == own), statement, "The exception {} does not keep its label.")
    within = (costs.lows <= ranks) & (ranks <= costs.highs)
    require(free | within, statement, "The label of {} breaks a pin, a bound, a cap or a decision.")
    shadows = order.greatest_below(np.where(free, 0, ranks))
    require(free | (shadows == ranks), statement, "The labels are not monotone: {} is under a worse row.")
    for rule in costs.inequalities():
        if sum(rule.table.at(shadows).tolist()) > rule.most:
            raise CertificateError(f"The labels break the rule '{rule.text}'.")
    return shadows


def _check_flow(
    statement: Statement,
    order: PlainOrder,
    costs: PlainCosts,
    allowed: Range,
    claimed: tuple[Ints, Bools],
    certificate: dict[str, Any],
) -> str:
    """Ranked objectives are proved as one cost, in which each is scaled to outweigh all the later ones."""
    (shadows, exceptions), tables = claimed, costs.objectives()
    totals = [int((exceptions & rows).sum()) for rows in costs.counted_exceptions()]
    totals += [
        table.total(np.where(exceptions, statement.observed, shadows)) for table in tables[len(totals) :]
    ]
    scales = [1]
    for later in tables[:0:-1]:
        scales.insert(0, scales[0] * (1 + later.size))
    if certificate["version"] >= 3 and entry_of(certificate, "local", bool):
        if not all(map(Table.is_convex, tables)):
            raise CertificateError("The proof is local, which is not enough for costs that are not convex.")
        allowed = np.maximum(allowed[0], shadows - 1), np.minimum(allowed[1], shadows + 1)
    combined, flow = weighted_sum(list(zip(scales, tables, strict=True))), certificate.get("flow")
    total = sum(scale * each for scale, each in zip(scales, totals, strict=True))
    if bound_by_flow(statement, order, allowed, combined, flow) != total:
        raise CertificateError(
            "The flow proves a bound below the cost of the labels, so they may not be optimal."
        )
    count = len(certificate["flow"])
    return f"No such labels are cheaper, by a flow of {count:,} {'entry' if count == 1 else 'entries'}."


def _check_trees(
    statement: Statement,
    order: PlainOrder,
    costs: PlainCosts,
    allowed: Range,
    shadows: Ints,
    certificate: dict[str, Any],
) -> tuple[int | float, bool, str]:
    """There is a tree for each objective in turn. Once one is proved, its total is a rule for the next."""
    trees, tables, rules = entry_of(certificate, "trees", list), costs.objectives(), costs.inequalities()
    if not 0 < len(trees) <= len(tables):
        raise CertificateError("The certificate is damaged: it has no proper 'trees'.")
    bounds, leaves, totals = [], 0, [table.total(shadows) for table in tables]
    for tree, table, total in zip(trees, tables, totals, strict=False):
        if isinstance(tree, dict):
            parts = entry_of(tree, "thresholds", list)
            bounds.append(bound_by_thresholds(statement, order, allowed, table, costs.sizes(), parts))
        else:
            parts = [tree]
            bounds.append(bound_by_tree(statement, order, allowed, table, rules, tree))
        leaves += sum(len(part) // 2 + 1 for part in parts)
        rules.append(Inequality(table, total))
    bound = statement.in_loss_units(int(bounds[0]))
    means = f"by prices on the constraints and a flow, in {plural(leaves, 'case')}"
    if bounds == totals:
        return bound, True, f"No such labels are cheaper, {means}."
    if bounds[0] < totals[0]:
        return (
            bound,
            False,
            f"No such labels cost less than {bound:,}, {means}. These are not proved optimal.",
        )
    rest = "They are not proved best under the objectives that rank after the loss."
    return bound, False, f"No such labels have a lower loss, {means}. {rest}"
