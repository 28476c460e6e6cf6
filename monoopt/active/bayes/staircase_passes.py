"""Exact label probabilities for two labels on two criteria, by dynamic programming along the first.

Points come sorted by the first criterion, and ``heights`` are their distinct ranks on the second. A monotone
labeling is a staircase. The state after a point is the least height labelled 1 so far (n while there is
none): a later point at that height or above must be 1, and a lower one may be 0 or become the new state.
"""

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel, step


@step
def _advance(states: Floats, height: int, zero: float, one: float) -> None:
    higher = 0.0
    for state in range(height + 1, len(states)):
        higher += states[state]
        states[state] *= zero
    for state in range(height):
        states[state] *= one
    states[height] = higher * one


@kernel
def staircase_passes(heights: Ints, table: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights of the points up to and after each one, by state, and the scale taken out at each point.

    The product of the two is the probability of the state.
    """
    n = len(heights)
    forward, backward, scales = np.zeros((n, n + 1)), np.ones((n, n + 1)), np.empty(n)
    states = np.zeros(n + 1)
    states[n] = 1.0
    for i in range(n):
        _advance(states, heights[i], table[i, 0], table[i, 1])
        scales[i] = states.sum()
        for state in range(n + 1):
            states[state] /= scales[i]
            forward[i, state] = states[state]
    for i in range(n - 1, 0, -1):
        height, zero, one = heights[i], table[i, 0] / scales[i], table[i, 1] / scales[i]
        for state in range(height + 1):
            backward[i - 1, state] = one * backward[i, state]
        for state in range(height + 1, n + 1):
            backward[i - 1, state] = zero * backward[i, state] + one * backward[i, height]
    return forward, backward, scales


@kernel
def both_high(heights: Ints, table: Floats, forward: Floats, backward: Floats, scales: Floats) -> Floats:
    """For each pair of points, the probability that both are labelled 1."""
    n = len(heights)
    joint = np.zeros((n, n))
    given = np.zeros((n + 1, n))  # column x: the forward weights of the labelings in which x is 1
    higher = np.empty(n)
    for i in range(n):
        height, zero, one = heights[i], table[i, 0] / scales[i], table[i, 1] / scales[i]
        higher[:] = 0.0
        for state in range(height + 1, n + 1):
            for x in range(i):
                higher[x] += given[state, x]
                given[state, x] *= zero
        given[height, :] = higher
        for state in range(height + 1):
            for x in range(i):
                given[state, x] *= one
            given[state, i] = forward[i, state]
            rest = backward[i, state]
            for x in range(i + 1):
                joint[i, x] += given[state, x] * rest
        for x in range(i):
            joint[x, i] = joint[i, x]
    return joint
