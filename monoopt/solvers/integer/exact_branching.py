"""Branch and bound in integers, for numbers too large for HiGHS's floats. Every bound comes from the flow."""

import heapq
import math

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.integer.relaxation import relax, span
from monoopt.solvers.integer.search import Search

# A number of parts and not a time, so that the result does not depend on the machine.
_MOST_PARTS, _MOST_POINTS_IN_ALL = 3000, 3_000_000


def branch_exactly(search: Search) -> None:
    parts: list[tuple[float, int, Box, list[Ints]]] = [(search.bound, 0, search.box, search.starts)]
    allowed = min(_MOST_PARTS, _MOST_POINTS_IN_ALL // search.order.n_points)
    for number in range(1, allowed + 1):
        bound, _, box, leads = heapq.heappop(parts)
        part = Search(search.order, search.costs, box, search.rules)
        part.cost, part.bound, part.starts = search.cost, bound, [ranks.clip(*box) for ranks in leads]
        priced = relax(part)
        if not part.settled:
            for side, half in enumerate(_halves(part, priced.box_up_to(part, part.cost - 1))):
                heapq.heappush(parts, (part.bound, -2 * number - side, half, part.starts))
        if part.ranks is not None:
            search.offer(part.ranks)
        search.raise_bound(min(search.cost, parts[0][0] if parts else math.inf))
        if search.settled:
            return
    raise LimitError(
        f"The weights or coefficients are too large for HiGHS to prove it, and {allowed:,} steps of exact "
        "search were too few. Round them to fewer digits."
    )


def _halves(search: Search, box: Box) -> list[Box]:
    """Split at a point on which the labelings that tie at the best prices differ, and that weighs most."""
    order, (lows, highs) = search.order, box
    least, most = span([ranks.clip(*box) for ranks in search.starts] or [lows])
    if (least == most).all():
        least, most = lows, highs
    if not len(points := np.flatnonzero(least < most)):
        search.offer(lows)
        return []
    point = points[order.gather(np.add, search.costs.weights)[points].argmax()]
    ceilings, floors = highs.copy(), lows.copy()
    ceilings[point] = (least[point] + most[point]) // 2
    floors[point] = ceilings[point] + 1
    return [(lows, order.min_above(ceilings)), (order.max_below(floors), highs)]
