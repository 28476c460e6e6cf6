"""Class sizes, one threshold at a time.

Sizes on all rows bound how many rows lie above each threshold. Without the demand that those sets nest, the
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
    least, most = _rows_above(search)
    order, costs, (lows, highs) = search.order, search.costs, search.box
    if not least.any() and most.min(initial=order.n_rows) == order.n_rows:
        return
    plain = cheapest(search, costs)
    search.raise_bound(search.offer(plain)[0])
    above = order.rows_per_point @ (plain[:, None] > np.arange(len(least)))
    _offer_cuts(search, plain, above.clip(least, most))
    if search.settled or not costs.is_convex or np.count_nonzero((above < least) | (above > most)) < 2:
        return
    count = Costs(
        np.array([[0, 1]]), np.zeros(order.n_rows, dtype=np.int32), np.ones(order.n_rows, dtype=np.int64)
    )
    ranks, bound = np.zeros_like(lows), costs.total(np.zeros(order.n_rows, dtype=np.int32))
    for threshold in range(len(least)):
        steps = costs.table[:, threshold : threshold + 2] - costs.table[:, threshold, None]
        rules = [
            SideRule(count, int(most[threshold])),
            SideRule(Costs(-count.table, count.kinds, count.weights), -int(least[threshold])),
        ]
        box = (lows > threshold).astype(np.int32), (highs > threshold).astype(np.int32)
        settle(part := Search(order, Costs(steps, costs.kinds, costs.weights), box, rules))
        if part.ranks is None:
            search.raise_bound(part.bound)
            return
        ranks, bound = ranks + part.ranks, bound + int(part.bound)
    search.raise_bound(bound)
    search.offer(ranks)  # a sum of upper sets is monotone, whether or not they nest
    search.starts = [*search.starts, ranks]


def _rows_above(search: Search) -> tuple[Ints, Ints]:
    """The least and the greatest number of rows above each threshold that the class sizes allow."""
    n_rows, n_levels = search.order.n_rows, search.costs.table.shape[1]
    least, most = np.zeros(n_levels, dtype=np.int64), np.full(n_levels, n_rows)
    for rule in search.rules:
        stated = rule.constraint
        if (
            stated
            and stated.kind == "ClassCount"
            and len(rule.costs.table) == 1
            and stated.coefficients.all()
        ):
            if rule.side == "at most":
                most[stated.rank] = min(most[stated.rank], rule.most)
            else:
                least[stated.rank] = max(least[stated.rank], min(-rule.most, n_rows + 1))
    least_up_to, most_up_to = least.cumsum()[:-1], most.cumsum()[:-1]
    return (
        np.maximum(least.sum() - least_up_to, n_rows - most_up_to),
        np.minimum(most.sum() - most_up_to, n_rows - least_up_to),
    )


def _offer_cuts(search: Search, plain: Ints, wanted: Ints) -> None:
    """A first labeling, in case time runs out: line the points up by their plain optimum, and cut."""
    order = search.order
    line = np.argsort(plain, kind="stable")[::-1]
    ranks = np.empty_like(plain)
    ranks[line] = (order.rows_per_point[line].cumsum()[:, None] <= wanted).sum(axis=1)
    search.offer(ranks.clip(*search.box))
