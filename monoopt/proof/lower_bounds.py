"""The lower bounds that a flow, and a tree of flows, prove.

A flow. Call (row, t) a *node*, true when the row's rank is above t. Making it true saves
``gain = cost[row][t] - cost[row][t + 1]``. So a labeling costs what the least allowed ranks cost, less the
gains of its true nodes. Each entry of the flow moves an amount of gain from one node to another that must be
true whenever the first is. That never lowers what a monotone labeling gains. After all the moves, no labeling
can gain more than the positive gains that are left. Hence

    every monotone labeling costs at least: the cost of the least ranks - the positive gains left.

Equal rows count as one, with their costs added.

A tree. A labeling that meets the inequalities ``sum <= most`` can only get cheaper if each ``sum - most`` is
added to its cost, at a price of 0 or more. That is one more cost table, which a flow bounds. A branch splits
the labelings by whether one row is above one threshold. Each leaf bounds its own labelings with its own
prices, so the least of the leaves' bounds holds for all.

Trees by threshold. A labeling's cost is the sum of what it pays to cross each threshold, and class sizes
bound how many rows cross each. So the thresholds can be bounded one by one, and their bounds added. Where the
number that cross is fixed, rows can only trade places. All totals then differ by multiples of one number, and
the bound rounds up to the next of them.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import CertificateError
from monoopt.model.statement import Statement
from monoopt.progress import checkpoint
from monoopt.proof.certificate_format import Branch, read_flow, read_node
from monoopt.proof.plain_costs import Inequality, Sizes, Table, weighted_sum
from monoopt.proof.plain_order import PlainOrder

Range = tuple[Ints, Ints]  # each row's least and greatest rank; both are monotone


def bound_by_flow(statement: Statement, order: PlainOrder, allowed: Range, costs: Table, entries: Any) -> int:
    (lows, highs), (flow, amounts) = allowed, read_flow(statement, entries)
    lower, upper = order.group[flow[:, 0]], order.group[flow[:, 2]]
    implied = order.are_pairs(lower, upper) & (flow[:, 1] >= flow[:, 3])
    if not implied.all():
        entry = int(implied.argmin())
        first, second = statement.rows.name(flow[entry, 0]), statement.rows.name(flow[entry, 2])
        raise CertificateError(f"Flow entry {entry} is a false dominance: it leads from {first} to {second}.")
    for rows, thresholds in (flow[:, :2].T, flow[:, 2:].T):
        if not ((lows[rows] <= thresholds) & (thresholds < highs[rows])).all():
            raise CertificateError(
                "The flow passes through a threshold that is already decided, so the labels may not be "
                "optimal."
            )

    # A group's nodes are counted from its least rank.
    least = before = costs.at(lows)
    gains = np.zeros((int((highs - lows).max()), order.n_groups), dtype=least.dtype)
    for step, line in enumerate(gains, start=1):
        after = costs.at(np.minimum(lows + step, highs))
        np.add.at(line, order.group, before - after)
        before = after
    left = gains.astype(np.result_type(gains, amounts))
    amounts = amounts.astype(left.dtype)
    np.subtract.at(left, (flow[:, 1] - lows[flow[:, 0]], lower), amounts)
    np.add.at(left, (flow[:, 3] - lows[flow[:, 2]], upper), amounts)
    in_credit = np.where(gains > 0, (left >= 0) & (left <= gains), (gains <= left) & (left <= 0))
    require(np.all(in_credit, axis=0)[order.group], statement, "The flow overdraws {}.")
    # One step's gains fit in 64 bits, but under costs that go up and down those of all steps need not.
    return int(least.sum()) - sum(np.maximum(left, 0).sum(axis=1).tolist())


def bound_by_tree(
    statement: Statement,
    order: PlainOrder,
    allowed: Range,
    costs: Table,
    rules: list[Inequality],
    tree: Any,
) -> float:
    """The tree is a list in which each branch is followed by its lower side, and then by its upper side."""
    if not isinstance(tree, list):
        raise CertificateError("The certificate is damaged: it has no proper 'trees'.")
    pending, bound = [allowed], math.inf
    for at, entry in enumerate(tree):
        checkpoint("Checking the proof", at, len(tree))
        if not pending:
            raise CertificateError("The certificate is damaged: its tree has a part that no branch leads to.")
        (lows, highs), node = pending.pop(), read_node(statement, entry, len(rules))
        if isinstance(node, Branch):
            if not lows[node.row] <= node.threshold < highs[node.row]:
                raise CertificateError("The tree branches at a threshold that is already decided.")
            floors, ceilings = np.zeros_like(lows), np.full_like(highs, statement.n_levels)
            floors[node.row], ceilings[node.row] = node.threshold + 1, node.threshold
            pending.append((np.maximum(lows, order.greatest_below(floors)), highs))
            pending.append((lows, np.minimum(highs, order.least_above(ceilings))))
            continue
        priced = list(zip(node.prices, rules, strict=True))
        table = weighted_sum([(node.denominator, costs), *((price, rule.table) for price, rule in priced)])
        least = bound_by_flow(statement, order, (lows, highs), table, node.flow)
        least -= sum(price * rule.most for price, rule in priced)
        if node.denominator:
            bound = min(bound, -(-least // node.denominator))  # costs are whole, so it rounds up
        elif least <= 0:  # else every labeling here breaks an inequality
            raise CertificateError("A leaf of the tree claims to hold no labeling, and does not prove it.")
    if pending:
        raise CertificateError("The tree lacks a side of a branch, so it does not cover every labeling.")
    return bound


def bound_by_thresholds(
    statement: Statement,
    order: PlainOrder,
    allowed: Range,
    costs: Table,
    sizes: Sizes,
    trees: list[Any],
) -> float:
    if len(trees) != statement.n_levels - 1:
        raise CertificateError("The proof by thresholds lacks a tree for some threshold.")
    counted, n_rows, columns = sizes.counted, int(sizes.counted.sum()), costs.columns()
    bound: float = int((below := next(columns)).sum())
    for at, (tree, above) in enumerate(zip(trees, columns, strict=True)):
        steps, below = above - below, above
        fewest = max(sum(sizes.least[at + 1 :]), n_rows - sum(sizes.most[: at + 1]))
        most = min(sum(sizes.most[at + 1 :]), n_rows - sum(sizes.least[: at + 1]))
        crossing, more, fewer = (
            Table(partial(_above, at, each), costs.shape) for each in (steps, counted, -counted)
        )
        rules = [Inequality(more, most), Inequality(fewer, -fewest)]
        part = allowed[0].clip(at, at + 1), allowed[1].clip(at, at + 1)
        least = bound_by_tree(statement, order, part, crossing, rules, tree)
        if fewest == most:
            one = int(steps[counted.argmax()])
            least += (one * most - least) % (int(np.gcd.reduce(steps - one * counted)) or 1)
        bound += least
    return bound


def _above(threshold: int, values: Ints, ranks: Ints) -> Ints:
    return values * (ranks > threshold)


def require(holds: Bools, statement: Statement, message: str) -> None:
    if not holds.all():
        raise CertificateError(message.format(statement.rows.name(int(holds.argmin()))))
