"""The optima under constraints across rows. They form no lattice, so each question is a further search.

The flow's prices first fix most rows, and each search covers only the box that they leave.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError
from monoopt.progress import checkpoint, step
from monoopt.solvers.base import Solver
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box, halves
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.narrowing import settle_in_box
from monoopt.solvers.integer.program import Program
from monoopt.solvers.integer.search import Search
from monoopt.solvers.integer.stages import best_of, box_up_to, rules_up_to, search_or_explain
from monoopt.solvers.results import check_labels

# The default limit of effort. It counts work and not time, so that a result does not depend on the machine.
# A search counts as the square of its variables, which is about how HiGHS's time grows.
MAX_EFFORT, MAX_BRANCHINGS = 10**8, 1000


def find_optimal_ranks(
    instance: Instance, solver: Solver, rows: Ints, found: Bools, possible: Bools, is_limited: bool
) -> None:
    """Mark each point's ranks that some optimum gives it, and clear those that none can.

    Both tables hold whenever a limit stops the work. At the end they are equal at the points of these rows.
    Each search asks for the optimum that shows the most ranks not yet seen.
    """
    order, ranks, points = instance.order, np.arange(instance.n_levels), np.arange(instance.order.n_points)
    last = _optimum(instance, instance.objectives, solver)
    rules, best = rules_up_to(last, int(last.cost)), best_of([last])
    found[points, best] = True
    lows, highs = box = box_up_to(last, last.cost)
    possible &= (lows[:, None] <= ranks) & (ranks <= highs[:, None])
    if instance.exempt is not None:  # such a row shows its own label at any rank
        rows = rows[~instance.exempt[rows]]
    asked = np.isin(points, order.point_of_row[rows])[:, None]
    is_own, labelled = np.zeros_like(found), rows[instance.observed[rows] >= 0]
    is_own[order.point_of_row[labelled], instance.observed[labelled]] = True
    program, total = Program(order, last.costs, box), int((possible & asked).sum())
    inequalities = program.inequalities(rules)
    for searches in count(1):
        _mark_swaps(program.nodes, inequalities, best, found)
        if not (unseen := possible & asked & ~found).any():
            return
        if is_limited and searches * len(program.nodes) ** 2 > MAX_EFFORT:
            raise LimitError("The searches reached their default limit of effort.")
        if is_limited and (unseen & is_own).any():  # whether a change is forced matters most
            unseen &= is_own
        rewards = Costs(-unseen.astype(np.int64), order.point_of_row, np.zeros(order.n_rows, dtype=np.int64))
        rewards.weights[order.row_of_point] = 1
        search = Search(order, rewards, box, rules)
        search.offer(best)
        search.most_branchings = MAX_BRANCHINGS if is_limited else None
        try:
            with step("Finding the optimal labels", total - int(unseen.sum()), total):
                settle_in_box(search, solver)
        except LimitError:
            if search.cost == 0:
                raise
        finally:
            check_labels(instance, best := best_of([search]), solver.name)
            found[points, best] = True
        if search.cost == 0:
            possible &= ~unseen


def _mark_swaps(nodes: Nodes, inequalities: list[tuple[Ints, int]], ranks: Ints, found: Bools) -> None:
    """Mark the ranks in the optima that differ from this one by a step at one point, or at each of two.

    Where rows can trade places, a search would find only one such pair at a time.
    """
    is_true, (tails, heads) = ranks[nodes.points] > nodes.thresholds, nodes.arcs.T
    is_free = np.ones(len(nodes), dtype=bool)
    is_free[heads[is_true[tails]]] = is_free[tails[~is_true[heads]]] = False
    lines, new = np.array([line for line, _ in inequalities]), nodes.thresholds + ~is_true
    room = np.array([most for _, most in inequalities]) - lines @ is_true
    free = np.flatnonzero(is_free)
    effects, kinds = np.unique((lines * np.where(is_true, -1, 1)).T[free], axis=0, return_inverse=True)
    # A move rules out itself as a partner, and the moves at the other ends of its arcs.
    links = nodes.arcs[is_free[tails] & is_free[heads]]
    links = np.concatenate([links, links[:, ::-1], np.column_stack([free, free])])
    for kind in np.unique(kinds[~found[nodes.points[free], new[free]]]):
        checkpoint("Finding the optimal labels", 0, 0)
        moves = free[kinds == kind]
        if (effects[kind] > room).any():
            fits = np.zeros(len(nodes), dtype=bool)
            fits[free] = np.all(effects + effects[kind] <= room, axis=1)[kinds]
            moves = moves[np.bincount(links[:, 0], fits[links[:, 1]], len(nodes))[moves] < fits.sum()]
        found[nodes.points[moves], new[moves]] = True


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
