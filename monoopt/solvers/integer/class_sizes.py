"""Class sizes, one threshold at a time.

Class sizes bound how many rows lie above each threshold. Without the demand that those sets nest, the
thresholds are separate problems with one rule each, and far easier than their product. The sum of their
optima is a bound, which under a convex loss is often the optimum.
"""

from collections.abc import Callable

import numpy as np

from monoopt.arrays import Ints
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.relaxation import cheapest
from monoopt.solvers.integer.search import Search


def search_by_threshold(search: Search, settle: Callable[[Search], object]) -> None:
    if not (sizes := _sizes(search)):
        return
    (counted, least, most), order, costs = sizes, search.order, search.costs
    plain = cheapest(search, costs)
    search.raise_bound(search.offer(plain)[0])
    rows = order.gather(np.add, counted)
    above = rows @ (plain[:, None] > np.arange(len(least)))
    _offer_cuts(search, plain, rows, above.clip(least, most))
    if search.settled or not costs.is_convex or np.count_nonzero((above < least) | (above > most)) < 2:
        return
    parts, ranks = threshold_searches(search), np.zeros_like(plain)
    for part in parts:
        settle(part)
        if part.ranks is None:
            search.raise_bound(part.bound)
            return
        ranks = ranks + part.ranks
    search.parts = parts
    search.raise_bound(sum_of_bounds(search, parts))
    search.offer(ranks)  # a sum of upper sets is monotone, whether or not they nest
    search.starts = [*search.starts, ranks]


def threshold_searches(search: Search) -> list[Search]:
    """A search with two levels for each threshold, or none if no class size is bounded.

    Its costs are those of the step across the threshold. Its rules are the most, and then the fewest, rows
    that may lie above it.
    """
    if not (sizes := _sizes(search)):
        return []
    (counted, least, most), costs, (lows, highs) = sizes, search.costs, search.box
    kinds, parts = np.zeros(len(counted), dtype=np.int32), []
    for threshold in range(len(least)):
        steps = costs.table[:, threshold : threshold + 2] - costs.table[:, threshold, None]
        rules = [
            SideRule(Costs(np.array([[0, sign]]), kinds, counted), sign * int(limit[threshold]))
            for sign, limit in ((1, most), (-1, least))
        ]
        box = (lows > threshold).astype(np.int32), (highs > threshold).astype(np.int32)
        parts.append(part := Search(search.order, Costs(steps, costs.kinds, costs.weights), box, rules))
        if least[threshold] == most[threshold]:
            # Rows can only trade places, so all totals differ by multiples of the differences of their steps.
            by_row = steps[costs.kinds, 1] * costs.weights
            one = int(by_row[counted.argmax()])
            part.grid = one * int(most[threshold]), int(np.gcd.reduce(by_row - one * counted)) or 1
    return parts


def sum_of_bounds(search: Search, parts: list[Search]) -> float:
    return search.costs.total(np.zeros(search.order.n_rows, dtype=np.int32)) + sum(
        each.bound for each in parts
    )


def _sizes(search: Search) -> tuple[Ints, Ints, Ints] | None:
    """The widest set of rows whose classes are counted, and how few and how many may cross each threshold.

    An exempt row has the same cost at every rank. It is left out, and taken off the limits.
    """
    counts = []
    for rule in search.rules:
        if rule.constraint and rule.constraint.kind == "ClassCount":
            table, kinds, weights = rule.costs.table, rule.costs.kinds, rule.costs.weights
            counted = weights * (np.ptp(table, axis=1) > 0)[kinds]
            limit = rule.most - int(table[kinds, 0] @ (weights - counted))
            counts.append((counted, rule.constraint.rank, rule.side, limit))
    widest = max((each[0] for each in counts), key=np.sum, default=np.zeros(1, dtype=np.int64))
    if not (n_rows := int(widest.sum())):
        return None
    n_levels = search.costs.table.shape[1]
    least, most = np.zeros(n_levels, dtype=np.int64), np.full(n_levels, n_rows)
    for counted, rank, side, limit in counts:
        if np.array_equal(counted, widest) and side == "at most":
            most[rank] = min(most[rank], limit)
        elif np.array_equal(counted, widest):
            least[rank] = max(least[rank], min(-limit, n_rows + 1))
    least_up_to, most_up_to = least.cumsum()[:-1], most.cumsum()[:-1]
    return (
        widest,
        np.maximum(least.sum() - least_up_to, n_rows - most_up_to),
        np.minimum(most.sum() - most_up_to, n_rows - least_up_to),
    )


def _offer_cuts(search: Search, plain: Ints, rows: Ints, wanted: Ints) -> None:
    """A first labeling, in case time runs out: line the points up by their plain optimum, and cut."""
    line = np.argsort(plain, kind="stable")[::-1]
    ranks = np.empty_like(plain)
    ranks[line] = (rows[line].cumsum()[:, None] <= wanted).sum(axis=1)
    search.offer(ranks.clip(*search.box))
