"""Many ordinal logistic laws side by side. The last axis of every array runs over the laws.

Under law j, ``P(label < t) = cuts[t, j] / (cuts[t, j] + odds[point, j])``, for t from 0 to k.
"""

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.compiling.jit import kernel, step

_LEAST_WEIGHT = 1e-6


@kernel
def log_likelihoods(points: Ints, table: Floats, counts: Ints, odds: Array, cuts: Array) -> Floats:
    """For each law, the sum of ``counts[i]`` times the log of the mean ``table[i]`` at ``points[i]``."""
    size = odds.shape[1]
    total, product, weight = np.zeros(size), np.ones(size), np.empty(size, np.float32)
    for i, point in enumerate(points):
        weight[:] = table[i, -1]
        for label in range(1, table.shape[1]):
            rise = np.float32(table[i, label - 1] - table[i, label])
            for j in range(size):
                weight[j] += rise * cuts[label, j] / (cuts[label, j] + odds[point, j])
        if counts[i] > 1:
            for j in range(size):
                total[j] += counts[i] * np.log(max(weight[j], _LEAST_WEIGHT))
        else:
            for j in range(size):
                product[j] *= max(weight[j], _LEAST_WEIGHT)
        if i % 32 == 31 or i == len(points) - 1:  # logarithms are slow, and 32 factors cannot underflow
            for j in range(size):
                total[j] += np.log(product[j])
                product[j] = 1.0
    return total


@kernel
def pass_bounds(down: Ints, up: Ints, labels: Array, bits: Ints, lowest: Array, highest: Array) -> None:
    """Tighten the bounds of the points at ``bits`` by the labels of those with these down- and up-sets."""
    for point, bit in enumerate(bits):
        for source in range(len(labels)):
            if up[source, bit >> 6] >> (bit & 63) & 1:
                for j in range(labels.shape[1]):
                    lowest[point, j] = max(lowest[point, j], labels[source, j])
            if down[source, bit >> 6] >> (bit & 63) & 1:
                for j in range(labels.shape[1]):
                    highest[point, j] = min(highest[point, j], labels[source, j])


@step
def _cut_off(odds: Array, cuts: Array, lowest: Array, highest: Array, ends: Array, laws: Array) -> None:
    """One point's laws, given that its label is within the bounds."""
    size, one, zero = len(odds), np.float32(1), np.float32(0)
    floor, ceiling, before = ends[0], ends[1], ends[2]
    for j in range(size):
        floor[j], ceiling[j], before[j] = zero, zero, zero
    for label in range(len(laws)):
        for j in range(size):
            floor[j] = cuts[label, j] if lowest[j] == label else floor[j]
        for j in range(size):
            ceiling[j] = cuts[label + 1, j] if highest[j] == label else ceiling[j]
    for label in range(len(laws)):
        for j in range(size):
            # In this form no two nearly equal probabilities are subtracted, however far out the score is.
            cut = min(max(cuts[label + 1, j], floor[j]), ceiling[j])
            # The products need double precision for their range.
            part = np.float64(cut - floor[j]) * np.float64(ceiling[j] + odds[j])
            upto = np.float32(part / (np.float64(ceiling[j] - floor[j]) * np.float64(cut + odds[j])))
            upto = one if label >= highest[j] else upto if label >= lowest[j] and upto > zero else zero
            upto = min(max(upto, before[j]), one)
            laws[label, j] = upto - before[j]
            before[j] = upto


@kernel
def bounded_laws(odds: Array, cuts: Array, lowest: Array, highest: Array) -> Array:
    """``[point, label, law]``: each label's chance, given that it is within the bounds."""
    laws = np.empty((len(odds), len(cuts) - 1, odds.shape[1]), np.float32)
    ends = np.empty((3, odds.shape[1]), np.float32)
    for point in range(len(odds)):
        _cut_off(odds[point], cuts, lowest[point], highest[point], ends, laws[point])
    return laws
