"""Arcs on demand: the pairs that a set of true nodes breaks, found without listing the order."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.order.criteria import index
from monoopt.order.dominance import find_spread_above
from monoopt.solvers.cuts.nodes import NO_ARCS, Nodes


def broken_pairs(nodes: Nodes, true: Bools, rng: np.random.Generator) -> Ints:
    """For each true node under a false one, and each false node over a true one, one such pair."""
    tails, heads = np.flatnonzero(true), np.flatnonzero(~true)
    if not len(tails) or not len(heads):
        return NO_ARCS
    upwards = _partners(nodes, tails, heads, np.searchsorted(heads, tails), rng, mirrored=False)
    passed = len(tails) - np.searchsorted(tails, heads)
    downwards = _partners(nodes, heads, tails[::-1], passed, rng, mirrored=True)
    return np.concatenate([upwards, downwards[:, ::-1]], dtype=np.int32)


def _partners(
    nodes: Nodes, own: Ints, others: Ints, passed: Ints, rng: np.random.Generator, mirrored: bool
) -> Ints:
    # Searches start at random, so that partners differ; and mostly nearby, since short arcs imply long ones.
    starts = passed + ((len(others) - passed) * rng.random(len(own)) ** 3).astype(np.int64)
    found = find_spread_above(index(nodes.places(others, mirrored)), nodes.places(own, mirrored), starts)
    return np.column_stack([own[found >= 0], others[found[found >= 0]]])
