"""Boosted trees as plain arrays, so that predicting needs no boosting library."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.compiling.jit import kernel

_BLOCK = 256


@dataclass(frozen=True)
class Trees:
    """A line for each tree. All are complete and equally deep, and node i has the children 2i+1 and 2i+2.

    A row goes to the second child if its input ``columns[tree, node]`` exceeds ``splits[tree, node]``.
    """

    columns: Ints
    splits: Floats
    leaves: Floats

    def total(self, inputs: Floats) -> Floats:
        """For each row, the sum of the leaves that it reaches."""
        return _sum_leaves(self.columns, self.splits, self.leaves, np.ascontiguousarray(inputs))


@kernel
def _sum_leaves(columns: Ints, splits: Floats, leaves: Floats, inputs: Floats) -> Floats:
    """A block of rows goes down one tree in step, without a branch for the processor to guess."""
    totals, nodes = np.zeros(inputs.shape[1]), np.empty(_BLOCK, np.uint32)
    for start in range(0, len(totals), _BLOCK):
        block, sums = inputs[:, start : start + _BLOCK], totals[start : start + _BLOCK]
        for tree in range(len(leaves)):
            for row in range(len(sums)):
                nodes[row] = 0
            width = 1
            while width < leaves.shape[1]:
                for row in range(len(sums)):
                    node = nodes[row]
                    nodes[row] = 2 * node + 1 + (block[columns[tree, node], row] > splits[tree, node])
                width *= 2
            for row in range(len(sums)):
                sums[row] += leaves[tree, nodes[row] - splits.shape[1]]
    return totals
