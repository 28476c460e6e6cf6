"""Markov chains on monotone labelings. Random numbers are a function of a counter, so runs can repeat."""

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel, step

Lists = tuple[Ints, Ints]  # list i is ``items[first[i] : first[i + 1]]``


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
