"""The labelings within a budget of the optimum, as a network on only the nodes that can move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import SolverError
from monoopt.order.base import Order
from monoopt.order.criteria import index
from monoopt.order.dominance import have_more_above
from monoopt.order.traversal import group_by
from monoopt.progress import checkpoint
from monoopt.solvers.base import Solver
from monoopt.solvers.cuts import node_gains
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.cuts.optimal_face import Face
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.near_optima import reduced_costs

# Up to this many points, writing out the whole order costs less than first finding those that can move.
_FEW_POINTS = 200
_OF_A_KIND, _MOST_FOLLOWERS = 3, 256
_SLICE = 2048  # nodes between two looks at the clock


@dataclass(frozen=True)
class Network:
    """Nodes with the arcs between them, and an optimal flow."""

    members: Ints  # what the nodes are called outside
    arcs: Ints
    flows: Ints
    excess: Ints
    prices: Ints  # +p if making the node false costs p, -p if making it true does, 0 if either is free

    @cached_property
    def links(self) -> reduced_costs.Links:
        ends = self.arcs.reshape(-1)
        return ends, *group_by(ends, len(self.members))

    def state(self) -> Ints:
        return np.concatenate([self.flows, self.excess, np.full(len(self.members), reduced_costs.OPEN)])

    def narrowed(self, budget: int, pivot: int = -1, value: int = 0) -> tuple[int, Ints, "Network"]:
        """Force the pivot, if any. Return its cost, each node's value, and the nodes that can still move."""
        state = self.state()
        cost, prices = reduced_costs.find_optimal_values(self.links, state, pivot, value, budget)
        turns = 2 * len(prices)
        for start in range(0, turns, _SLICE):
            if start:
                checkpoint("Finding the rows that can move", start, turns)
            reduced_costs.price(self.links, state, prices, budget - cost, start, min(start + _SLICE, turns))
        kept, arcs, flows, excess = reduced_costs.open_remainder(self.links, state)
        values = state[len(state) - len(self.members) :]
        return cost, values, Network(self.members[kept], arcs, flows, excess, prices[kept])


class Neighbourhood:
    """``lows`` and ``highs`` are each point's extreme ranks within the budget, whichever solver is used.

    The network's members count from 0, and ``points``, ``thresholds`` and ``gains`` describe them.
    """

    def __init__(self, order: Order, costs: Costs, box: Box, budget: int, solver: Solver) -> None:
        self.order, self.budget = order, budget
        if order.n_points > _FEW_POINTS:
            box = (
                _within_reach(order, costs, box, budget, solver)
                if budget
                else solver.extremes(order, [costs], box)
            )
        nodes = Nodes.all_between(order, costs.by_point(order), *box)
        nodes.written_out = True
        _, values, rest = _optimal_network(nodes, solver).narrowed(budget)
        self.lows, self.highs = box[0].copy(), box[1].copy()
        node_gains.tighten(nodes.points, nodes.thresholds, values == 1, values == 0, self.lows, self.highs)
        self.points, self.thresholds = nodes.points[rest.members], nodes.thresholds[rest.members]
        self.gains = nodes.gains[rest.members]
        self.network = Network(np.arange(len(self.points)), rest.arcs, rest.flows, rest.excess, rest.prices)
        self.lowest = rest.prices > 0  # the nodes that are true in the lowest optimum
        self._best_gain = int(self.gains @ self.lowest)
        if rest.excess.clip(0).sum() != self._best_gain:
            raise SolverError(f"The dual from {solver.name!r} does not prove its answer optimal.")

    def ranks(self, bits: Ints) -> Ints:
        """The points' ranks, for each line of values of the nodes."""
        return node_gains.add_up_bits(bits, self.points, self.lows)

    def face(self, movable: Bools | None = None) -> Face:
        """A face round these labelings. Nodes that are not ``movable`` stay as they are in the optima."""
        lows, highs, network = self.lows.copy(), self.highs.copy(), self.network
        ties = network.arcs[network.flows > self.budget]  # to part the two ends costs the flow
        if movable is not None:
            true, false = ~movable & (network.prices > 0), ~movable & (network.prices < 0)
            node_gains.tighten(self.points, self.thresholds, true, false, lows, highs)
            lows, highs = self.order.max_below(lows), self.order.min_above(highs)
            is_open = (lows[self.points] <= self.thresholds) & (self.thresholds < highs[self.points])
            ties = ties[is_open[ties].all(axis=1)]
        return Face(lows, highs, self.points[ties], self.thresholds[ties])

    def few_of_each_kind(self, tables: list[Costs]) -> Bools:
        """Some nodes of each kind, with all that must move with them.

        Nodes are of a kind if moving them has one price, and one effect on each table's total.
        """
        network, rng = self.network, np.random.default_rng(0)
        tags = np.zeros(len(self.points), dtype=np.int64)
        for costs in tables:
            nodes = Nodes.all_between(self.order, costs.by_point(self.order), self.lows, self.highs)
            tags += nodes.gains[nodes.find(self.points, self.thresholds)] * rng.integers(2**30)
        effects, followers = reduced_costs.list_followers(
            network.links, network.state(), network.prices, self.budget, tags, _MOST_FOLLOWERS
        )
        kinds = np.unique(np.column_stack([network.prices, effects]), axis=0, return_inverse=True)[1]
        by_kind = np.argsort(kinds, kind="stable")
        chosen = np.zeros(len(kinds), dtype=bool)
        chosen[by_kind] = np.arange(len(kinds)) - np.searchsorted(kinds[by_kind], kinds[by_kind]) < _OF_A_KIND
        chosen[followers[chosen[followers[:, 0]], 1]] = True
        return chosen

    def check(self, bits: Ints, excess: Ints) -> None:
        if not node_gains.are_upper_sets(bits, self.network.arcs, self.gains, self._best_gain - excess):
            raise SolverError("A listed labeling is not monotone, or its loss is not the one claimed.")


def _within_reach(order: Order, costs: Costs, box: Box, budget: int, solver: Solver) -> Box:
    """A box round the labelings within the budget, by reduced costs, without writing the order out.

    A labeling pays the excess of each false node, the room of each true one, and the flow on each arc whose
    ends differ. A false node makes all below it false, so it pays their excess too.
    """
    nodes = Nodes.all_between(order, costs.by_point(order), *box)
    if not len(nodes) or not nodes.implicit:
        return box
    dual = solver.cut(nodes)
    excess, tied = nodes.excess(dual), dual.arcs[dual.amounts > budget]
    fixed = []
    for downwards, prices in (False, excess.clip(0)), (True, (-excess).clip(0)):
        places, payers = nodes.places(mirrored=not downwards), np.flatnonzero(prices)
        dear = have_more_above(index(places[payers]), prices[payers], places, budget)
        fixed.append(nodes.implied(dear, tied, downwards))
    lows, highs = box[0].copy(), box[1].copy()
    node_gains.tighten(nodes.points, nodes.thresholds, fixed[0], fixed[1], lows, highs)
    return lows, highs


def _optimal_network(nodes: Nodes, solver: Solver) -> Network:
    flows, excess = np.zeros(len(nodes.arcs), dtype=np.int64), nodes.gains
    if nodes.gains.any():
        dual = solver.cut(nodes)
        keys, used = (np.ascontiguousarray(arcs).view(np.int64)[:, 0] for arcs in (nodes.arcs, dual.arcs))
        rising = np.argsort(keys)
        flows[rising[np.searchsorted(keys[rising], used)]] = dual.amounts
        excess = nodes.excess(dual)
    return Network(np.arange(len(nodes)), nodes.arcs, flows, excess, np.zeros(len(nodes), dtype=np.int64))
