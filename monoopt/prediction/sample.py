"""Labelled rows as the statistical models take them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from monoopt.arrays import Bools, Floats, Ints

Role = Literal["rising", "free", "category"]

HUGE = 1e300  # values from here on stand for an infinite number or a blank


@dataclass(frozen=True)
class Sample:
    """``inputs`` has one line for each column, and ``roles`` says how the label may depend on that column."""

    inputs: Floats
    roles: tuple[Role, ...]
    ranks: Ints
    weights: Floats
    n_levels: int

    def __len__(self) -> int:
        return len(self.ranks)

    def take(self, rows: Ints | Bools) -> "Sample":
        return replace(self, inputs=self.inputs[:, rows], ranks=self.ranks[rows], weights=self.weights[rows])

    def at_most(self, count: int, seed: int) -> "Sample":
        if len(self) <= count:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), count, replace=False)))

    @property
    def unit_weights(self) -> Floats:
        """The weights with a mean of 1, so that their unit does not matter."""
        return self.weights / self.weights.mean()

    def finite_inputs(self) -> Floats:
        """Infinite values and blanks are moved to the nearest end of their column."""
        inputs = np.zeros(self.inputs.shape)
        for source, target in zip(self.inputs, inputs, strict=True):
            if len(finite := source[np.abs(source) < HUGE]):
                source.clip(finite.min(), finite.max(), out=target)
        return inputs


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-60, 60)))


def level_shares(above: Floats) -> Floats:
    """From the probability of lying above each threshold to that of each level."""
    return -np.diff(above, prepend=1, append=0, axis=-1) + 0.0
