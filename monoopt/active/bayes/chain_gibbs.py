"""Gibbs sampling of many monotone functions side by side, a whole chain of the order at a time.

Redrawing one point at a time moves a class boundary along a chain by a random walk. Redrawing a chain from
its exact conditional law puts the boundary anywhere in one step. The last axis of every array runs over the
functions, so that each inner loop becomes vector instructions.

A graph is ``(below_start, below, above_start, above)``: each point's neighbours, in compressed rows, with the
points numbered along a linear extension. Function j gives a point the weight ``table[point, label]`` times
the chance of that label under its logistic law, given by ``odds`` and ``cuts`` as in `logistic`. That
chance is raised by ``floor``, which must exceed its rounding error.
"""

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.compiling.jit import kernel, step

Graph = tuple[Ints, Ints, Ints, Ints]

# No allowed label may reach weight 0 by rounding, or a chain could be left without any labeling.
_LEAST_WEIGHT = 1e-200


@step
def _raise_to(bound: Array, labels: Array, points: Ints) -> None:
    for point in points:
        for j in range(len(bound)):
            bound[j] = max(bound[j], labels[point, j])


@step
def _lower_to(bound: Array, labels: Array, points: Ints) -> None:
    for point in points:
        for j in range(len(bound)):
            bound[j] = min(bound[j], labels[point, j])


@kernel
def split_into_chains(graph: Graph, chances: Floats) -> tuple[Ints, Ints]:
    """Cover the points by random upward paths. Returns the points, path after path, and the paths' starts."""
    _, _, above_start, above = graph
    left = np.ones(len(chances), np.bool_)
    points, starts = np.empty(len(left), np.int64), np.zeros(len(left) + 1, np.int64)
    n_points = n_chains = 0
    for first in range(len(left)):
        if not left[first]:
            continue
        point = first
        while point >= 0:
            left[point] = False
            points[n_points] = point
            n_points += 1
            point = _any_left(above[above_start[point] : above_start[point + 1]], left, chances[point])
        n_chains += 1
        starts[n_chains] = n_points
    return points, starts[: n_chains + 1]


@step
def _any_left(points: Ints, left: Bools, chance: float) -> int:
    offset = int(chance * len(points))
    for i in range(len(points)):
        point = points[(offset + i) % len(points)]
        if left[point]:
            return point
    return -1


@step
def _bound_chain(graph: Graph, chain: Ints, labels: Array, top: int, lowest: Array, highest: Array) -> None:
    """Find what the points off the chain allow. The chain's own labels are first moved out of the way."""
    below_start, below, above_start, above = graph
    for point in chain:
        labels[point, :] = 0
    for i, point in enumerate(chain):
        lowest[i, :] = 0
        _raise_to(lowest[i], labels, below[below_start[point] : below_start[point + 1]])
    for point in chain:
        labels[point, :] = top
    for i in range(len(chain) - 1, -1, -1):
        point = chain[i]
        # Stored as the label, the bound also reaches the next point down the chain.
        _lower_to(labels[point], labels, above[above_start[point] : above_start[point + 1]])
        for j in range(labels.shape[1]):
            highest[i, j] = labels[point, j]


@step
def _extend(
    before: Floats,
    table: Floats,
    law: tuple[Array, Array, float],
    lowest: Array,
    highest: Array,
    after: Floats,
) -> None:
    """From the weight of "the previous point is at most l", for each l, to the same for this point."""
    odds, cuts, floor = law
    top, size = len(table) - 1, len(odds)
    for label in range(top + 1):
        for j in range(size):
            upto = cuts[label + 1, j] / (cuts[label + 1, j] + odds[j])
            chance = upto - cuts[label, j] / (cuts[label, j] + odds[j]) + floor
            weight = before[label, j] * table[label] * chance + _LEAST_WEIGHT
            allowed = (lowest[j] <= label) & (label <= highest[j]) & (before[label, j] > 0)
            after[label, j] = weight if allowed else 0.0
    for label in range(1, top + 1):
        for j in range(size):
            after[label, j] += after[label - 1, j]
    for label in range(top):
        for j in range(size):
            after[label, j] /= after[top, j]
    after[top, :] = 1.0


@step
def _draw(at_most: Floats, ceiling: Array, chances: Array, target: Floats, drawn: Array) -> None:
    """Draw each function's label from its cumulative weights, cut off at the next point's label."""
    for j in range(len(drawn)):
        target[j] = at_most[ceiling[j], j] * chances[j]
        drawn[j] = 0
    for label in range(len(at_most) - 1):
        for j in range(len(drawn)):
            drawn[j] += at_most[label, j] <= target[j]


@kernel
def redraw_chains(
    graph: Graph,
    points: Ints,
    starts: Ints,
    table: Floats,
    odds: Array,
    cuts: Array,
    floor: float,
    chances: Array,
    labels: Array,
) -> None:
    """Redraw each chain in turn, given all other labels."""
    n_levels, size = table.shape[1], labels.shape[1]
    longest = np.diff(starts).max()
    lowest, highest = np.empty((longest, size), labels.dtype), np.empty((longest, size), labels.dtype)
    at_most = np.ones((longest + 1, n_levels, size))
    target, top = np.empty(size), np.full(size, n_levels - 1, labels.dtype)
    for c in range(len(starts) - 1):
        chain = points[starts[c] : starts[c + 1]]
        _bound_chain(graph, chain, labels, n_levels - 1, lowest, highest)
        for i, point in enumerate(chain):
            law = (odds[point], cuts, floor)
            _extend(at_most[i], table[point], law, lowest[i], highest[i], at_most[i + 1])
        for i in range(len(chain) - 1, -1, -1):
            ceiling = labels[chain[i + 1]] if i + 1 < len(chain) else top
            _draw(at_most[i + 1], ceiling, chances[chain[i]], target, labels[chain[i]])


@kernel
def neighbour_bounds(graph: Graph, points: Ints, labels: Array, lowest: Array, highest: Array) -> None:
    """Tighten the bounds of these points by the labels of their neighbours."""
    below_start, below, above_start, above = graph
    for i, point in enumerate(points):
        _raise_to(lowest[i], labels, below[below_start[point] : below_start[point + 1]])
        _lower_to(highest[i], labels, above[above_start[point] : above_start[point + 1]])


@kernel
def add_counts(labels: Array, counts: Floats) -> None:
    """Count, for each point, the functions that give it each label."""
    for point in range(len(labels)):
        for label in range(counts.shape[1]):
            found = 0
            for j in range(labels.shape[1]):
                found += labels[point, j] == label
            counts[point, label] += found
