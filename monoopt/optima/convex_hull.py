"""The convex hull of loss against changes, by the flow alone. It settles most points of a trade-off."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from monoopt.arrays import Ints
from monoopt.limits import MAX_COST
from monoopt.optima.components import separate
from monoopt.progress import checkpoint
from monoopt.solvers.choice import named
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.integer.relaxation import Priced


@dataclass(frozen=True)
class _Corner:
    changes: int
    loss: int
    ranks: Ints


class Hull:
    """Found by pricing a change at the slope between two corners (Eisner and Severance, 1976)."""

    def __init__(self, instance: Instance, changes: Costs, fewest: Ints, cheapest: Ints) -> None:
        self._instance, self._loss, self._changes = instance, instance.losses[0], changes
        self._corners, pending = [self._corner(fewest)], [self._corner(cheapest)]
        self._prices: list[Priced | None] = []  # for each edge, unless its slope is too fine for exact sums
        self._mixers: dict[int, _Mixer] = {}
        while pending:
            left, right = self._corners[-1], pending[-1]
            checkpoint("Pricing the changes", left.changes, pending[0].changes)
            slope = Fraction(left.loss - right.loss, max(right.changes - left.changes, 1))
            priced = self._priced(left, slope) if right.changes > left.changes else None
            best = self._cheapest(priced.costs) if priced else left
            if best.loss + best.changes * slope >= left.loss + left.changes * slope:
                self._corners.append(pending.pop())
                self._prices.append(priced)
            elif best.changes <= left.changes:  # as few changes as the fewest, at a lower loss
                self._corners[-1] = best
            else:
                pending[len(pending) - (best.loss <= right.loss) :] = [best]

    def at(self, budget: int) -> tuple[list[Ints], Priced | None]:
        """Labelings from which to search under this budget, and the best price of a change."""
        edge = bisect_right([corner.changes for corner in self._corners], budget) - 1
        ends = [corner.ranks for corner in self._corners[edge : edge + 2]]
        if len(ends) == 1 or not (priced := self._prices[edge]):
            return ends, None
        left, right = self._corners[edge : edge + 2]
        if edge not in self._mixers:
            self._mixers[edge] = _Mixer(self._instance, self._changes, *ends)
        price = (left.loss - right.loss) * priced.scale // (right.changes - left.changes)
        leads = [self._mixers[edge].nearest(budget - left.changes), right.ranks]
        return leads, replace(priced, least=priced.least - price * budget)

    def _priced(self, corner: _Corner, slope: Fraction) -> Priced | None:
        """For a budget of 0, if no labeling lies under the line through the corner."""
        price, scale = slope.as_integer_ratio()
        if scale * self._loss.magnitude + price * self._changes.magnitude >= MAX_COST / 4:
            return None
        costs = Costs.of_table(self._loss.written_out() * scale + self._changes.written_out() * price)
        return Priced(costs, scale, corner.loss * scale + corner.changes * price)

    def _corner(self, ranks: Ints) -> _Corner:
        rows = ranks[self._instance.order.point_of_row]
        return _Corner(self._changes.total(rows), self._loss.total(rows), ranks)

    def _cheapest(self, costs: Costs) -> _Corner:
        return self._corner(
            named("flow").optimum(self._instance.order, [costs], self._instance.box, "lowest")
        )


class _Mixer:
    """Two labelings differ in independent parts. Taking any of those from the second stays on their edge."""

    def __init__(self, instance: Instance, changes: Costs, first: Ints, second: Ints) -> None:
        order, self._first, self._second = instance.order, first, second
        lows, highs = np.minimum(first, second), np.maximum(first, second)
        nodes = Nodes.all_between(order, changes.by_point(order), lows, highs)
        starts, members, *_ = separate(nodes.arcs, len(nodes))
        self._parts = np.split(nodes.points[members], starts[1:-1])
        added = np.where(second > first, -1, 1)[nodes.points] * nodes.gains
        self._sizes = np.add.reduceat(added[members], starts[:-1]).tolist()
        self._reachable = [1]  # after each part, the numbers of further changes that can be made, as bits
        for size in self._sizes:
            self._reachable.append(self._reachable[-1] | self._reachable[-1] << max(size, 0))

    def nearest(self, more: int) -> Ints:
        """The mixture with the most further changes that do not pass ``more``."""
        ranks, more = self._first.copy(), (self._reachable[-1] & (2 << more) - 1).bit_length() - 1
        for part in reversed(range(len(self._parts))):
            if not self._reachable[part] >> more & 1:
                ranks[self._parts[part]], more = self._second[self._parts[part]], more - self._sizes[part]
        return ranks
