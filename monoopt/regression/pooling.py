"""Least squares on blocks in which few pairs violate, by pooling along those pairs and with no cut.

The violating pairs alone give the same fit as the whole order. Each pool is a tree of pairs, whose flows
balance its residuals. A pair that still violates gets more and more flow, which draws its two pools together
until they meet and join. Where that uses up the flow on a pair inside a pool, the pool comes apart there.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.model.stated_order import Criteria
from monoopt.order.base import Order
from monoopt.order.criteria import index
from monoopt.order.traversal import group_by
from monoopt.order.tree import Tree, next_above
from monoopt.regression.blocks import Blocks
from monoopt.regression.rules import Box
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.cuts.wide_cut import Flow

_TIE = 2.0**-47  # of a block's greatest mean in size. Nearer values may differ by rounding alone
_MARGIN = 1e-9  # of the range of the means. The cuts' rounding moves a value by less
_LEAST_POINTS = 5000  # on fewer, pooling saves less than compiling it costs
_PAIRS_A_POINT = 48  # the most that are listed
_SAMPLE = 16  # one point in so many is tried first
_WORK_A_POINT = 1500  # visits, past which the pools are so large that cuts are quicker
_MOST_UNEVEN = 2.0**16  # a pool's weight over that of its lightest point, for flows in floats to be precise


class Pools(NamedTuple):
    """An *end* is 2 * pair at the pair's lower point, and 2 * pair + 1 at its upper point."""

    sums: Floats
    weights: Floats
    values: Floats
    first: Ints  # of each point's ends in its pool, or -1
    ends: Ints  # for each end: its point, and the next end there
    flows: Floats  # by pair, or -1 for a place that is free
    free: Ints  # a stack of those places, whose height comes last
    visits: Ints  # for each point of the two pools in hand: itself, its parent's place, and the end to that
    beyond: Floats  # for each of those: the weight and the sum of its subtree


class Pooling:
    """Pools what it can of one fit. ``known`` holds each point's value, and narrows as blocks are cut."""

    def __init__(self, order: Order, means: Floats, sums: Floats, weights: Floats, known: Box) -> None:
        self._order, self._means, self._sums, self._weights = order, means, sums, weights
        self._known = Box(*map(np.array, known))
        self._margin = _MARGIN * (np.nanmax(means) - np.nanmin(means))
        is_even = weights.max() <= _MOST_UNEVEN / 16 * weights.min()
        # On two criteria the pools are large, and cuts are as quick.
        is_wide = isinstance(order.stated, Criteria) and len(order.stated.columns) > 2
        self._pays = is_wide and order.n_points >= _LEAST_POINTS and is_even

    def narrow(self, blocks: Blocks, upper: Bools) -> None:
        """Take note of a cut at the blocks' means."""
        if self._pays:
            sums, weights = (
                blocks.reduce(np.add, each[blocks.points]) for each in (self._sums, self._weights)
            )
            means = blocks.repeat(sums / weights)
            self._known.lows[blocks.points[upper]] = means[upper]
            self._known.highs[blocks.points[~upper]] = means[~upper]

    def pool(self, blocks: Blocks) -> tuple[list[tuple[Blocks, Flow]], Blocks]:
        """Levels with the flows in floats that prove them, and the blocks that are left to be cut."""
        if not self._pays or len(blocks) < 2:
            return [], blocks
        found = blocks.in_batches(self._order, lambda batch, _: (len(batch), self._pooled(batch)))
        is_left = np.concatenate([np.full(count, pooled is None) for count, pooled in found])
        return [pooled for _, pooled in found if pooled], blocks.select(is_left)

    def _pooled(self, blocks: Blocks) -> tuple[Blocks, Flow] | None:
        n, means, most = len(blocks.points), self._means[blocks.points], _PAIRS_A_POINT * len(blocks.points)
        nodes = blocks.nodes(self._order, means)
        if not self._pays or self._pairs(nodes, _SAMPLE, most * 3 // 4 // _SAMPLE**2) is None:
            return None
        if (pairs := self._pairs(nodes, 1, most)) is None:
            return None
        pools = Pools(
            self._sums[blocks.points],
            self._weights[blocks.points],
            values=means.copy(),
            first=np.full(n, -1, np.int32),
            ends=np.empty((2 * n, 2), np.int32),
            flows=np.full(n, -1.0),
            free=np.append(np.arange(n), n).astype(np.int32),
            visits=np.empty((n, 3), np.int32),
            beyond=np.empty((n, 2)),
        )
        ties = blocks.repeat(_TIE * blocks.reduce(np.maximum, np.abs(means)))
        if not _pool(pools, pairs, ties / 4, _WORK_A_POINT * n):
            self._pays = False
            return None
        violates, used = np.zeros(n, bool), pools.flows > 0
        violates[pairs] = True
        arcs = blocks.points[pools.ends[:, 0].reshape(n, 2)[used]]
        return _levels(blocks, pools.values, ties, violates), Flow(arcs, pools.flows[used])

    def _pairs(self, nodes: Nodes, stride: int, most: int) -> Ints | None:
        """The violating pairs among one node in ``stride``, or None if there are more than ``most``."""
        points = nodes.points[::stride]
        means = self._means[points]
        falling = np.unique(-means, return_inverse=True)[1].astype(np.int32)
        places = np.column_stack([nodes.places(slice(None, None, stride)), falling])
        # A pair carries flow only from a mean above its fitted value to a mean below it.
        lower = np.flatnonzero(means >= self._known.lows[points] - self._margin)
        upper = np.flatnonzero(means <= self._known.highs[points] + self._margin)
        tree, pairs = index(places[upper]), np.empty((most, 2), np.int32)
        places[:, -1] += 1
        count = _list_pairs(tree, places, lower, upper, upper.searchsorted(lower), pairs)
        return None if count < 0 else pairs[:count]


def _levels(blocks: Blocks, values: Floats, ties: Floats, violates: Bools) -> Blocks:
    """Split the blocks by value. Values that all but tie stay together, unless they are points' own."""
    falling = np.lexsort((-values, blocks.repeat(np.arange(len(blocks), dtype=np.int32))))
    gaps = -np.diff(values[falling], prepend=np.inf)
    gaps[blocks.starts] = np.inf
    runs = np.cumsum(gaps > ties)
    is_first = gaps > np.where(np.bincount(runs, violates[falling])[runs] > 0, ties, 0)
    level_of_point, starts = np.empty(len(values), np.int32), np.flatnonzero(is_first)
    level_of_point[falling] = np.cumsum(is_first) - 1
    first, listed = group_by(level_of_point, len(starts))
    places = starts + blocks.repeat(blocks.places - blocks.starts)[starts]
    return Blocks(blocks.points[listed], np.diff(first).astype(np.int64), places)


@kernel
def _list_pairs(tree: Tree, places: Ints, lower: Ints, upper: Ints, starts: Ints, pairs: Ints) -> int:
    """Fill in the pairs and return their number, or -1 if they do not fit. ``tree`` indexes ``upper``."""
    count = 0
    for at in range(len(lower)):
        found = next_above(tree, places, lower[at], starts[at])
        while found >= 0:
            if count == len(pairs):
                return -1
            pairs[count, 0], pairs[count, 1] = lower[at], upper[found]
            count += 1
            found = next_above(tree, places, lower[at], found + 1)
    return count


@step
def _visit(pools: Pools, root: int, start: int) -> int:
    """List the root's pool from ``start`` on, parents first, and return where it stops."""
    visits, beyond, at, stop = pools.visits, pools.beyond, start, start + 1
    visits[start, 0], visits[start, 2] = root, -1
    while at < stop:
        point = visits[at, 0]
        beyond[at, 0], beyond[at, 1] = pools.weights[point], pools.sums[point]
        end = pools.first[point]
        while end >= 0:
            if end != visits[at, 2]:
                visits[stop, 0], visits[stop, 1], visits[stop, 2] = pools.ends[end ^ 1, 0], at, end ^ 1
                stop += 1
            end = pools.ends[end, 1]
        at += 1
    for at in range(stop - 1, start, -1):
        beyond[visits[at, 1], 0] += beyond[at, 0]
        beyond[visits[at, 1], 1] += beyond[at, 1]
    return stop


@step
def _unlink(pools: Pools, pair: int) -> None:
    for end in range(2 * pair, 2 * pair + 2):
        point, following = pools.ends[end, 0], pools.ends[end, 1]
        before = pools.first[point]
        if before == end:
            pools.first[point] = following
        else:
            while pools.ends[before, 1] != end:
                before = pools.ends[before, 1]
            pools.ends[before, 1] = following
    pools.flows[pair], pools.free[pools.free[-1]] = -1.0, pair
    pools.free[-1] += 1


@step
def _link(pools: Pools, lower: int, upper: int, flow: float) -> None:
    pools.free[-1] -= 1
    pair = pools.free[pools.free[-1]]
    pools.flows[pair] = flow
    for end in range(2 * pair, 2 * pair + 2):
        point = upper if end & 1 else lower
        pools.ends[end, 0], pools.ends[end, 1] = point, pools.first[point]
        pools.first[point] = end


@step
def _join(pools: Pools, lower: int, upper: int) -> int:
    """Raise the pair's flow until its pools meet. Return the visits, or -1 if the weights are too uneven."""
    visits, beyond, flows, flow, work = pools.visits, pools.beyond, pools.flows, 0.0, 0
    while True:
        middle = _visit(pools, lower, 0)
        stop = _visit(pools, upper, middle)
        work, weight = work + stop, beyond[0, 0] + beyond[middle, 0]
        value = (beyond[0, 1] + beyond[middle, 1]) / weight
        rise, spent = max(beyond[0, 1] - value * beyond[0, 0] - flow, 0.0), -1
        # Flow runs towards the lower point and away from the upper one, in proportion to the subtrees.
        for side in range(2):
            root = middle * side
            for at in range(root + 1, stop if side else middle):
                left = flows[visits[at, 2] >> 1] * beyond[root, 0]
                if (visits[at, 2] & 1 != side) & (left < rise * beyond[at, 0]):
                    rise, spent = left / beyond[at, 0], at
        for side in range(2):
            root = middle * side
            share = rise / beyond[root, 0]
            for at in range(root + 1, stop if side else middle):
                change = share * beyond[at, 0] * (1 - 2 * ((visits[at, 2] ^ side) & 1))
                flows[visits[at, 2] >> 1] = max(flows[visits[at, 2] >> 1] + change, 0.0)
        flow += rise
        if spent < 0:
            _link(pools, lower, upper, flow)
            lightest = weight
            for at in range(stop):
                pools.values[visits[at, 0]], lightest = value, min(lightest, pools.weights[visits[at, 0]])
            return work if weight <= _MOST_UNEVEN * lightest else -1
        _unlink(pools, visits[spent, 2] >> 1)
        value = beyond[spent, 1] / beyond[spent, 0]
        for at in range(_visit(pools, visits[spent, 0], 0)):
            pools.values[visits[at, 0]] = value


@kernel
def _pool(pools: Pools, pairs: Ints, ties: Floats, work: int) -> bool:
    """Sweep the lower points, and join each along its worst pair, until none violates by more than a tie."""
    values, has_joined = pools.values, True
    while has_joined:
        has_joined, at = False, 0
        while at < len(pairs):
            lower = upper = pairs[at, 0]
            least = values[lower] - ties[lower]
            while at < len(pairs) and pairs[at, 0] == lower:
                if values[pairs[at, 1]] < least:
                    upper, least = pairs[at, 1], values[pairs[at, 1]]
                at += 1
            if upper != lower:
                visits, has_joined = _join(pools, lower, upper), True
                work -= visits
                if visits < 0 or work < 0:
                    return False
        work -= len(pairs) // 16
    return True
