"""A seeded Markov chain sample of the labelings within a budget. It is approximate, unlike a count."""

from collections.abc import Iterator

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.optima.markov_chains import Lists, walk
from monoopt.order.traversal import group_by
from monoopt.progress import checkpoint
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood
from monoopt.solvers.near_optima.reduced_costs import list_followers

_WARM_UP_SAMPLES = 100
_SWEEPS_A_SAMPLE = 2
_MOST_FOLLOWERS = 64
_SLICE_STEPS = 1 << 24


def lists(keys: Ints, items: Ints, n_keys: int) -> Lists:
    first, order = group_by(keys.astype(np.int32), n_keys)
    return first, items[order].astype(np.int32)


def sample(
    near: Neighbourhood, size: int, seed: int, weights: Floats | None = None
) -> Iterator[tuple[Ints, Ints]]:
    """Batches of the nodes' values and the excesses. ``weights`` is as in the kernel `walk`."""
    rng, n = np.random.default_rng(seed), len(near.points)
    tails, heads = near.network.arcs.T
    moves = _moves(near, rng)
    chain = moves, lists(heads, tails, n), lists(tails, heads, n), near.gains, near.budget
    weights = np.ones(1) if weights is None else weights
    steps = _SWEEPS_A_SAMPLE * (len(moves[0]) - 1)
    bits, excess, batch = near.lowest.astype(np.int8), 0, _SLICE_STEPS // (steps + 1) + 1
    for start in range(-_WARM_UP_SAMPLES, size, batch):
        checkpoint("Sampling labelings", max(start, 0), size)
        count = min(batch, size - start)
        samples, excesses = np.empty((count, n), dtype=np.int8), np.empty(count, dtype=np.int64)
        walk(*chain, weights, bits, excess, int(rng.integers(2**63)), steps, samples, excesses)
        excess = int(excesses[-1])
        yield samples[max(-start, 0) :], excesses[max(-start, 0) :]


def _moves(near: Neighbourhood, rng: np.random.Generator) -> Lists:
    """Single nodes; the classes that only move as one; and each costly node with all that follows it."""
    network, n = near.network, len(near.points)
    tags = rng.integers(2**40, size=n)
    sums, followers = list_followers(
        network.links, network.state(), network.prices, near.budget, tags, _MOST_FOLLOWERS
    )
    _, classes, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    in_class = np.flatnonzero(sizes[classes] > 1)
    names = np.concatenate([np.arange(n), n + classes[in_class], 2 * n + followers[:, 0]])
    distinct, moves = np.unique(names, return_inverse=True)
    return lists(moves, np.concatenate([np.arange(n), in_class, followers[:, 1]]), len(distinct))
