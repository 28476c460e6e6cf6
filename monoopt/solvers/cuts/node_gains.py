"""From costs on rows to gains on nodes. A node (point, threshold) says: this point's rank is above it."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.jit import kernel, step

# (first entry of each point, each entry's row of the table, each entry's weight, the table)
PointCosts = tuple[Ints, Ints, Ints, Ints]


@step
def _gain(costs: PointCosts, point: int, threshold: int) -> int:
    first, kinds, weights, table = costs
    gain = 0
    for entry in range(first[point], first[point + 1]):
        gain += weights[entry] * (table[kinds[entry], threshold] - table[kinds[entry], threshold + 1])
    return gain


@kernel
def count_nodes(costs: PointCosts, points: Ints, lows: Ints, highs: Ints, kept: Bools) -> Ints:
    """For each threshold, the nodes between the bounds that have a gain or whose point is ``kept``."""
    counts = np.zeros(costs[3].shape[1], np.int64)
    for at in range(len(points)):
        for threshold in range(lows[at], highs[at]):
            counts[threshold] += kept[at] or _gain(costs, points[at], threshold) != 0
    return counts


@kernel
def list_nodes(
    costs: PointCosts, points: Ints, lows: Ints, highs: Ints, kept: Bools, counts: Ints
) -> tuple[Ints, Ints, Ints]:
    """Points, thresholds and gains, by falling threshold and then by point: an order from the bottom up."""
    slot, total = counts.copy(), 0
    for threshold in range(len(counts) - 1, -1, -1):
        slot[threshold] = total
        total += counts[threshold]
    nodes, thresholds, gains = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.int64)
    for at in range(len(points)):
        for threshold in range(lows[at], highs[at]):
            gain = _gain(costs, points[at], threshold)
            if kept[at] or gain != 0:
                node = slot[threshold]
                nodes[node], thresholds[node], gains[node] = points[at], threshold, gain
                slot[threshold] += 1
    return nodes, thresholds, gains


@kernel
def link_nodes(points: Ints, thresholds: Ints, lower: Ints, upper: Ints, n_points: int) -> Ints:
    """Arcs (tail, head) along the pairs of points, and from each node to its point's next lower threshold.

    Each point's thresholds must run without a gap.
    """
    first, least = np.zeros(n_points + 1, np.int32), np.zeros(n_points, np.int32)
    for node in range(len(points)):
        first[points[node] + 1] += 1
        least[points[node]] = thresholds[node]
    for point in range(n_points):
        first[point + 1] += first[point]
    node_at = np.empty(len(points), np.int32)
    for node in range(len(points)):
        node_at[first[points[node]] + thresholds[node] - least[points[node]]] = node
    size = len(points)
    for point in lower:
        size += first[point + 1] - first[point]
    arcs, size = np.empty((size, 2), np.int32), 0
    for point in range(n_points):
        for at in range(first[point] + 1, first[point + 1]):
            arcs[size, 0], arcs[size, 1] = node_at[at], node_at[at - 1]
            size += 1
    for pair in range(len(lower)):
        a, b = lower[pair], upper[pair]
        for at in range(first[a], first[a + 1]):
            other = first[b] + least[a] + at - first[a] - least[b]
            if first[b] <= other < first[b + 1]:
                arcs[size, 0], arcs[size, 1] = node_at[at], node_at[other]
                size += 1
    return arcs[:size]


@kernel
def tighten(points: Ints, thresholds: Ints, inside: Bools, outside: Bools, lows: Ints, highs: Ints) -> None:
    """Move the points' bounds past the nodes that are known to be true or false."""
    for node in range(len(points)):
        if inside[node]:
            lows[points[node]] = max(lows[points[node]], thresholds[node] + 1)
        if outside[node]:
            highs[points[node]] = min(highs[points[node]], thresholds[node])


@kernel
def open_points(points: Ints, lows: Ints, highs: Ints, start: int, stop: int) -> Ints:
    """The points that have an open node at a threshold from ``start`` up to ``stop``."""
    found, size = np.empty(len(points), np.int32), 0
    for point in points:
        found[size] = point
        size += max(lows[point], start) < min(highs[point], stop)
    return found[:size]


@kernel
def clip_bounds(points: Ints, lows: Ints, highs: Ints, start: int, stop: int) -> tuple[Ints, Ints]:
    firsts, ends = np.empty(len(points), np.int32), np.empty(len(points), np.int32)
    for at in range(len(points)):
        firsts[at], ends[at] = max(lows[points[at]], start), min(highs[points[at]], stop)
    return firsts, ends


@kernel
def leftover(gains: Ints, arcs: Ints, amounts: Ints) -> Ints:
    """Each node's gain, less what it sends, plus what it takes."""
    excess = gains.copy()
    for arc in range(len(arcs)):
        excess[arcs[arc, 0]] -= amounts[arc]
        excess[arcs[arc, 1]] += amounts[arc]
    return excess


@kernel
def duality_gap(gains: Ints, excess: Ints, inside: Bools) -> int:
    gap = 0
    for node in range(len(gains)):
        gap += max(excess[node], 0) - gains[node] * inside[node]
    return gap


@kernel
def add_up_bits(bits: Ints, points: Ints, lows: Ints) -> Ints:
    """For each line of values of the nodes, the points' ranks."""
    ranks = np.empty((len(bits), len(lows)), np.int32)
    for line in range(len(bits)):
        for point in range(len(lows)):
            ranks[line, point] = lows[point]
        for node in range(len(points)):
            ranks[line, points[node]] += bits[line, node]
    return ranks


@kernel
def are_upper_sets(bits: Ints, arcs: Ints, gains: Ints, claimed: Ints) -> bool:
    """Is each line closed along the arcs, and does it gain what is claimed?"""
    sound = True
    for line in range(len(bits)):
        gain = 0
        for node in range(len(gains)):
            gain += gains[node] * bits[line, node]
        for arc in range(len(arcs)):
            sound &= bits[line, arcs[arc, 0]] <= bits[line, arcs[arc, 1]]
        sound &= gain == claimed[line]
    return sound
