"""Near-optimal labelings, by rising loss and then by the points' ranks. No solver's choices show in that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.limits import check_table
from monoopt.model.result import Result
from monoopt.model.values import whole_number
from monoopt.optima.sampling import sample
from monoopt.progress import checkpoint
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import choose, choose_for_query
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood
from monoopt.solvers.near_optima.reduced_costs import list_assignments
from monoopt.solvers.results import checked_result
from monoopt.solvers.solve import solve

Batch = tuple[Ints, Ints]  # the nodes' values in each labeling, and its excess

_BATCH_CELLS = 1 << 22
_SORTING_CELLS = 1 << 27


@dataclass(frozen=True, eq=False)
class Functions:
    """Optimal or near-optimal labelings, as one table.

    Attributes
    ----------
    ranks : array of int
        A line for each labeling, and a column for each row.
    excess : array
        The loss of each labeling, less the optimum.
    complete : bool
        If false, the labelings are a seeded sample, and may repeat.
    """

    ranks: Ints
    excess: Array
    complete: bool


class NearOptima:
    """The labelings within a budget of the optimum. Exempt rows are left out, or each would count k times."""

    def __init__(self, instance: Instance, budget: int, solver: Solver) -> None:
        order, costs, (lows, highs) = instance.order, instance.losses[0], instance.box
        self._instance = instance
        self.rows: Ints | slice = slice(None)
        if instance.exempt is not None:
            nobody = instance.exempt.all()  # then one row, fixed, stands in for the empty order
            self.rows = np.flatnonzero(~instance.exempt) if not nobody else np.zeros(1, dtype=np.int64)
            order, costs = order.take(self.rows), costs.take(self.rows)
            points = instance.order.point_of_row[self.rows][order.row_of_point]
            lows, highs = lows[points], (lows if nobody else highs)[points]
        self.near = Neighbourhood(order, costs, (lows, highs), budget, solver)

    def point_ranks(self, bits: Ints) -> Ints:
        """One labeling of the whole order. Exempt rows take the lowest shadow that fits."""
        ranks, order = self.near.ranks(bits[None])[0], self._instance.order
        if self._instance.exempt is None:
            return ranks
        floors = self._instance.box[0].copy()
        floors[order.point_of_row[self.rows]] = ranks[self.near.order.point_of_row]
        return order.max_below(floors)

    def row_ranks(self, bits: Ints) -> Ints:
        """For each line of bits, the ranks that users see."""
        ranks = np.zeros((len(bits), self._instance.order.n_rows), dtype=np.int64)
        ranks[:, self.rows] = self.near.ranks(bits)[:, self.near.order.point_of_row]
        exempt = self._instance.exempt
        return ranks if exempt is None else np.where(exempt, self._instance.observed, ranks)


def near_optima(instance: Instance, within: Any, solver_name: str, query: str) -> NearOptima:
    instance.refuse(query, "previous", "exceptions='fewest'")
    return NearOptima(
        instance, instance.in_cost_units(within), choose_for_query(solver_name, instance, query)
    )


def results(instance: Instance, within: Any, solver_name: str) -> Iterator[Result]:
    instance.refuse("enumerate", "previous", "exceptions='fewest'")
    solver, budget = choose(solver_name, instance), instance.in_cost_units(within)
    best = solve(instance, solver.name, "lowest", None)
    optimum = instance.losses[0].total(best.ranks)

    def generate() -> Iterator[Result]:
        for ranks in _labelings(instance, solver, budget):
            result = checked_result(instance, ranks, solver.name, optimum)
            is_optimal = result.losses == best.losses and best.status == "optimal"
            yield result if is_optimal else replace(result, status="feasible")

    return generate()


def _labelings(instance: Instance, solver: Solver, budget: int) -> Iterator[Ints]:
    if instance.side_rules:
        from monoopt.optima.constrained import by_rising_loss

        yield from by_rising_loss(instance, solver, budget)
        return
    # The optima need only the few rows that can move for free, and are often all that is asked for.
    for least, most in [(0, 0), (1, budget)] if budget else [(0, 0)]:
        optima = NearOptima(instance, most, solver)
        for bits, _ in _by_rising_loss(optima.near, least):
            yield from map(optima.point_ranks, bits)


def functions(instance: Instance, within: Any, limit: int, seed: int, solver_name: str) -> Functions:
    limit, seed = whole_number(limit, "limit", least=1), whole_number(seed, "seed")
    check_table(limit, instance.order.n_rows, "Listing so many labelings")
    optima = near_optima(instance, within, solver_name, "functions")
    near = optima.near
    found = _collect(near, 0, near.budget, limit, first_batch=limit + 1)
    bits, excess = found or map(np.concatenate, zip(*sample(near, limit, seed), strict=True))
    near.check(bits, excess)
    unit = instance.statement.weights.unit
    return Functions(
        optima.row_ranks(bits), excess if unit == 1 else excess * float(unit), complete=found is not None
    )


def _by_rising_loss(near: Neighbourhood, least: int) -> Iterator[Batch]:
    """One loss at a time is streamed. Where losses are sparse, a band of them is collected and sorted."""
    width, given = 1, 0
    greatest = min(near.budget, int(np.abs(near.gains).sum()))
    while least <= greatest:
        most = min(least + width - 1, greatest)
        room = min(max(256, given), _SORTING_CELLS // (len(near.points) + 1))
        if least < most and (band := _collect(near, least, most, room)) is None:
            width //= 2
            continue
        for batch in _search(near, least, most) if least == most or band is None else [band]:
            given += len(batch[0])
            yield batch
        least, width = most + 1, 2 * width


def _collect(near: Neighbourhood, least: int, most: int, room: int, first_batch: int = 64) -> Batch | None:
    """The labelings with an excess in this band, sorted, or None if they are more than there is room for."""
    batches = []
    for batch in _search(near, least, most, first_batch):
        batches.append(batch)
        if (room := room - len(batch[0])) < 0:
            return None
    bits, excess = map(np.concatenate, zip(*batches, strict=True))
    rising = np.argsort(excess, kind="stable")
    return bits[rising], excess[rising]


def _search(near: Neighbourhood, least: int, most: int, size: int = 16) -> Iterator[Batch]:
    """The labelings with an excess in this band, in lexicographic order."""
    variables = np.lexsort((near.thresholds, near.points))
    columns, after = np.argsort(variables), np.empty(0, dtype=np.int8)
    while True:
        checkpoint("Listing labelings", 0, 0)
        size = min(size, _BATCH_CELLS // (len(variables) + 1) + 2)
        bits, excess = np.empty((size, len(variables)), dtype=np.int8), np.empty(size, dtype=np.int64)
        found = list_assignments(
            near.network.links, near.network.state(), variables, most, after, bits, excess
        )
        wanted = np.flatnonzero(excess[:found] >= least)
        yield np.ascontiguousarray(bits[wanted][:, columns]), excess[wanted]
        if found < size:
            return
        after, size = bits[-1], min(2 * size, 4096)
