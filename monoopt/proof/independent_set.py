"""The reference solver: a heaviest independent set of (row, label) copies, from the statement alone.

Copy (a, l) conflicts with copy (b, m) when a <= b and l > m. A copy weighs a large constant less its cost, so
the heaviest set without a conflict holds one copy of each row, and is the cheapest monotone labeling
(Rademaker, De Baets and De Meyer, 2009). No threshold is used, and the ranked objectives are folded into one
of Python's endless integers.
"""

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.model.statement import Statement
from monoopt.proof.antichain import heaviest_antichain
from monoopt.proof.plain_costs import PlainCosts
from monoopt.proof.plain_order import plain_order


def optimal_ranks(statement: Statement, pick: str, keep_proposals: bool = True) -> Ints | None:
    """Each row's rank in the optimum that ``pick`` names, or None if the rules clash."""
    order, costs = plain_order(statement.order), PlainCosts(statement)
    lows, highs = costs.hard_bounds()
    lows, highs = order.greatest_below(lows), order.least_above(highs)
    if (lows > highs).any():
        return None
    preferences = []
    if keep_proposals and (decided := statement.rules.decisions):
        proposed = np.full(statement.n_rows, -1)
        proposed[decided.proposed] = decided.proposed_ranks
        preferences.append(costs.differences(proposed))
    if pick == "closest":
        preferences.append(costs.steps(statement.observed))
    heights = np.indices((statement.n_rows, statement.n_levels))[1] * (-1 if pick == "highest" else 1)
    folded = _fold([*costs.objectives(), *map(costs.as_reported, preferences), heights])

    by_group = np.zeros((order.n_groups, statement.n_levels), dtype=object)
    np.add.at(by_group, order.group, folded)
    ceiling = 1 + by_group.max()
    weights = {
        (group, label): ceiling - by_group[group, label]
        for group, low, high in zip(order.group.tolist(), lows.tolist(), highs.tolist(), strict=True)
        for label in range(low, high + 1)
    }
    labels = dict(heaviest_antichain(weights, order.up_sets()))
    return np.array([labels[group] for group in order.group.tolist()], dtype=np.int32)


def _fold(tables: list[Ints]) -> Array:
    """One table in which each outweighs all after it."""
    folded = np.zeros(tables[0].shape, dtype=object)
    for table in tables:
        table = (table - table.min(axis=1, keepdims=True)).astype(object)
        folded = folded * (1 + table.max(axis=1).sum()) + table
    return folded
