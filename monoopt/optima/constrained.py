"""The optima under constraints across rows. They form no lattice, so each question is a further search.

The flow's prices first fix most rows, and each search covers only the box that they leave.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError
from monoopt.progress import step
from monoopt.solvers.base import Solver
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box, halves
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.narrowing import settle_in_box
from monoopt.solvers.integer.search import Search
from monoopt.solvers.integer.stages import best_of, box_up_to, search_or_explain
from monoopt.solvers.results import check_labels


def find_optimal_ranks(instance: Instance, solver: Solver, found: Bools, possible: Bools) -> None:
    """Mark each point's ranks that some optimum gives it, and clear those that none can.

    Both tables hold whenever a limit stops the work. At the end they are equal.
    """
    order, ranks = instance.order, np.arange(instance.n_levels)
    last = _optimum(instance, instance.objectives, solver)
    rules, best = [*last.rules, SideRule(last.costs, int(last.cost))], best_of([last])
    # A row that is exempt shows its own label at any rank, so one rank will do for it.
    is_shown = np.ones(order.n_rows, dtype=bool) if instance.exempt is None else ~instance.exempt
    matters = order.gather(np.maximum, is_shown.astype(np.int32))[:, None] > 0
    found[np.arange(order.n_points), best] = True
    lows, highs = box = box_up_to(last, last.cost)
    possible &= found | matters & (lows[:, None] <= ranks) & (ranks <= highs[:, None])
    total = int(possible.sum())
    while (unseen := possible & ~found).any():
        rewards = Costs(-unseen.astype(np.int64), order.point_of_row, np.zeros(order.n_rows, dtype=np.int64))
        rewards.weights[order.row_of_point] = 1
        search = Search(order, rewards, box, rules)
        search.offer(best)
        try:
            with step("Finding the optimal labels", total - int(unseen.sum()), total):
                settle_in_box(search, solver)
        except LimitError:
            if search.cost == 0:
                raise
        finally:
            check_labels(instance, best := best_of([search]), solver.name)
            found[np.arange(order.n_points), best] = True
        if search.cost == 0:
            possible &= found


def by_rising_loss(instance: Instance, solver: Solver, budget: int) -> Iterator[Ints]:
    """The points' ranks in each labeling within the budget of the optimum (Hamacher and Queyranne, 1985).

    The labelings are divided into boxes, each with one that has been given out. The next is the cheapest
    other one of any box, and that box is then split between the two.
    """
    first = _optimum(instance, instance.losses[:1], solver)
    order, most, numbers = instance.order, int(first.cost) + budget, count()
    yield (best := best_of([first]))
    # An entry is a bound, a box, its labeling that was given out, and the next one if that is known.
    waiting: list[tuple[float, bool, int, Box, Ints, Ints | None]]
    waiting = [(first.cost, True, next(numbers), box_up_to(first, most), best, None)]
    while waiting:
        bound, _, _, box, given, other = heapq.heappop(waiting)
        shown = instance.reported(given[order.point_of_row])
        if other is None:
            distance = instance.distance("zero-one", shown.astype(np.int32))
            differs = SideRule(Costs(-distance.table, distance.kinds, distance.weights), -1)
            search = Search(order, first.costs, box, [*first.rules, differs])
            search.cost, search.bound = most + 1, bound
            settle_in_box(search, solver)
            if search.ranks is not None:
                heapq.heappush(waiting, (search.cost, False, next(numbers), box, given, search.ranks))
            continue
        yield other
        point = order.point_of_row[(instance.reported(other[order.point_of_row]) != shown).argmax()]
        low, high = sorted((given, other), key=lambda ranks: ranks[point])
        for half, known in zip(halves(order, box, point, low[point]), (low, high), strict=True):
            heapq.heappush(waiting, (bound, True, next(numbers), half, known, None))


def _optimum(instance: Instance, objectives: Sequence[Costs], solver: Solver) -> Search:
    """The settled search for the last of the objectives."""
    last = search_or_explain(instance, objectives, solver, [])[-1]
    if last.stopped_by and not last.settled:
        raise last.stopped_by
    return last
