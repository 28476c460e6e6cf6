"""Questions about many points at once, answered from the dominance index."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.interpreting import in_numpy
from monoopt.compiling.jit import kernel, step
from monoopt.order.tree import TOP, Tree, first_above, next_above, switch_on

_BATCH = 8


@kernel
def place(coordinates: Ints, points: Ints, extra: Ints, mirrored: bool) -> Ints:
    """The coordinates of ``points``, with ``extra`` as one more column unless it is empty.

    Mirroring turns every question about "below" into one about "above".
    """
    dims = coordinates.shape[1]
    placed = np.empty((len(points), dims + (len(extra) > 0)), np.int32)
    flip = TOP if mirrored else 0
    for item in range(len(points)):
        for dim in range(dims):
            placed[item, dim] = coordinates[points[item], dim] ^ flip
        if len(extra) > 0:
            placed[item, dims] = extra[item] ^ flip
    return placed


@in_numpy(place)
def _place_all(coordinates: Ints, points: Ints, extra: Ints, mirrored: bool) -> Ints:
    placed = np.column_stack([coordinates[points], extra]) if len(extra) else coordinates[points]
    return placed.astype(np.int32) ^ (TOP if mirrored else 0)


@step
def _lower_corner(points: Ints, start: int, stop: int, corner: Ints) -> None:
    for dim in range(points.shape[1]):
        least = TOP
        for row in range(start, stop):
            least = min(least, points[row, dim])
        corner[0, dim] = least


@kernel
def has_any_above(tree: Tree, coordinates: Ints, points: Ints) -> bool:
    """Is one of these points, given in rising order, under a point that is switched on?"""
    batch = np.empty((_BATCH, coordinates.shape[1]), np.int32)
    corner = np.empty((1, coordinates.shape[1]), np.int32)
    for first in range(0, len(points), _BATCH):
        size = min(_BATCH, len(points) - first)
        for at in range(size):
            for dim in range(coordinates.shape[1]):
                batch[at, dim] = coordinates[points[first + at], dim]
        # Points in a row are neighbours. Nothing above their lower corner settles them all at once.
        _lower_corner(batch, 0, size, corner)
        nearest = next_above(tree, corner, 0, points[first])
        for at in range(size if nearest >= 0 else 0):
            if next_above(tree, batch, at, max(nearest, points[first + at])) >= 0:
                return True
    return False


@kernel
def join_in_turn(tree: Tree, coordinates: Ints, points: Ints) -> bool:
    """Switch the points on one by one. Stop, and return False, at one that is under a point that is on."""
    for point in points:
        if next_above(tree, coordinates, point, point) >= 0:
            return False
        switch_on(tree, coordinates, point)
    return True


@kernel
def switch_all_on(tree: Tree, coordinates: Ints, points: Ints) -> None:
    for point in points:
        switch_on(tree, coordinates, point)


@kernel
def list_above(tree: Tree, queries: Ints, found: Ints) -> None:
    """For each query, the first points above it, as far as there are any."""
    for row in range(len(queries)):
        found[row, 0] = first_above(tree, queries, row)
        for at in range(1, found.shape[1]):
            if found[row, at - 1] >= 0:
                found[row, at] = next_above(tree, queries, row, found[row, at - 1] + 1)


@kernel
def find_greatest_above(tree: Tree, points: Ints, caps: Ints, start: int, stop: int, greatest: Ints) -> None:
    """For each point, the greatest last coordinate above it. The search ends early at the point's cap."""
    probe = np.empty((1, points.shape[1]), np.int32)
    for point in range(start, stop):
        _lower_corner(points, point, point + 1, probe)
        found = point
        while found >= 0:
            greatest[point] = points[found, -1]
            probe[0, -1] = greatest[point] + 1
            found = next_above(tree, probe, 0, found) if greatest[point] < caps[point] else -1


@kernel
def find_spread_above(tree: Tree, queries: Ints, starts: Ints) -> Ints:
    """For each query, the next point above it from its own start, wrapping round; -1 if there is none."""
    found = np.empty(len(queries), np.int32)
    for row in range(len(queries)):
        found[row] = first_above(tree, queries, row)
        if 0 <= found[row] < starts[row]:
            found[row] = max(found[row], next_above(tree, queries, row, starts[row]))
    return found


@kernel
def have_more_above(tree: Tree, weights: Ints, queries: Ints, limit: int) -> Bools:
    """For each query, whether the points above it weigh more than the limit."""
    more = np.empty(len(queries), np.bool_)
    for row in range(len(queries)):
        total, found = 0, first_above(tree, queries, row)
        while found >= 0 and total <= limit:
            total += weights[found]
            found = next_above(tree, queries, row, found + 1) if total <= limit else -1
        more[row] = total > limit
    return more
