"""Seeded samples of monotone labelings, by Markov chains.

A sample of near-optimal labelings is approximate. A sample of all labelings is exactly uniform, by coupling
from the past (Propp and Wilson, 1996). Random numbers are a function of a counter, so a run can be repeated.
"""

from collections.abc import Iterator

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.limits import check_size, check_table
from monoopt.model.values import whole_number
from monoopt.order.base import Order
from monoopt.order.traversal import group_by
from monoopt.progress import checkpoint
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood
from monoopt.solvers.near_optima.reduced_costs import list_followers

_WARM_UP_SAMPLES = 100
_SWEEPS_A_SAMPLE = 2
_MOST_FOLLOWERS = 64
_SLICE_STEPS = 1 << 24
Lists = tuple[Ints, Ints]  # list i is ``items[first[i] : first[i + 1]]``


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
    alone = np.arange(n) if near.budget else np.flatnonzero(sizes[classes] == 1)  # optima never split a class
    names = np.concatenate([alone, n + classes[in_class], 2 * n + followers[:, 0]])
    distinct, moves = np.unique(names, return_inverse=True)
    return lists(moves, np.concatenate([alone, in_class, followers[:, 1]]), len(distinct))


def sample_uniformly(order: Order, n_levels: int, size: int, seed: int) -> Ints:
    top, size = whole_number(n_levels, "n_levels", least=1) - 1, whole_number(size, "size")
    check_size(levels=n_levels)
    check_table(size, order.n_rows, "So large a sample")
    lower, upper = order.cover_pairs()
    below, above = lists(upper, lower, order.n_points), lists(lower, upper, order.n_points)
    sweeps_a_slice = _SLICE_STEPS // (order.n_points + len(lower)) + 1
    keys = np.random.default_rng(whole_number(seed, "seed")).integers(2**63, size=size).tolist()
    samples = np.empty((size, order.n_rows), dtype=np.int64)
    chains = np.empty((2, order.n_points), dtype=np.int32)
    past = 8
    for done, key in enumerate(keys):
        # Any start far enough back gives the same labeling, so the last one's distance is a good first try.
        past = max(past // 4, 8)
        while True:
            chains[0], chains[1] = 0, top
            for start in range(past, 0, -sweeps_a_slice):
                checkpoint("Sampling labelings", done, size)
                sweep_coupled(below, above, top, chains, key, start, max(start - sweeps_a_slice, 0))
            if np.array_equal(*chains):
                break
            past *= 2
        samples[done] = chains[0, order.point_of_row]
    return samples


@step
def _uniform(key: int, counter: int) -> float:
    """The SplitMix64 generator, read at one position."""
    mixed = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def sweep_coupled(
    below: Lists, above: Lists, top: int, chains: Ints, key: int, start: int, stop: int
) -> None:
    """Run both ``chains`` through the sweeps from ``start`` down to ``stop`` before the present.

    Each point draws a rank between its neighbours'. One random number serves both chains, so they keep order.
    """
    n = chains.shape[1]
    for past in range(start, stop, -1):
        for point in range(n):
            draw = _uniform(key, past * n + point)
            for chain in range(2):
                least, greatest = 0, top
                for slot in range(below[0][point], below[0][point + 1]):
                    least = max(least, chains[chain, below[1][slot]])
                for slot in range(above[0][point], above[0][point + 1]):
                    greatest = min(greatest, chains[chain, above[1][slot]])
                chains[chain, point] = least + int(draw * (greatest - least + 1))


@step
def _is_closed(members: Lists, move: int, neighbours: Lists, bits: Ints, value: int) -> bool:
    for at in range(members[0][move], members[0][move + 1]):
        node = members[1][at]
        for slot in range(neighbours[0][node], neighbours[0][node + 1]):
            if bits[neighbours[1][slot]] != value:
                return False
    return True


@kernel
def walk(
    moves: Lists,
    below: Lists,
    above: Lists,
    gains: Ints,
    budget: int,
    weights: Floats,
    bits: Ints,
    excess: int,
    key: int,
    steps: int,
    samples: Ints,
    excesses: Ints,
) -> None:
    """Metropolis steps that each flip a set of nodes, with a sample after every ``steps``.

    ``weights`` has one entry for each of its equal slices of the excesses from 0 to ``budget``.
    """
    first, members = moves
    width = budget // len(weights) + 1
    for sample in range(len(samples)):
        for counter in range(sample * steps, (sample + 1) * steps):
            choice = int(_uniform(key, 2 * counter) * 2 * (len(first) - 1))
            move, value, proposed, uniform = choice >> 1, choice & 1, excess, True
            for at in range(first[move], first[move + 1]):
                uniform = bits[members[at]] != value
                if not uniform:
                    break
                proposed -= gains[members[at]] * (2 * value - 1)
            if not uniform or not 0 <= proposed <= budget:
                continue
            if _uniform(key, 2 * counter + 1) * weights[excess // width] >= weights[proposed // width]:
                continue
            for at in range(first[move], first[move + 1]):
                bits[members[at]] = value
            if _is_closed(moves, move, above if value else below, bits, value):
                excess = proposed
            else:
                for at in range(first[move], first[move + 1]):
                    bits[members[at]] = 1 - value
        for node in range(len(bits)):
            samples[sample, node] = bits[node]
        excesses[sample] = excess
