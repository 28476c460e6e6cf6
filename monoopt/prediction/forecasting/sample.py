"""Labelled rows as the statistical models take them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.schema.table import Schema

Role = Literal["rising", "free", "category"]

# The models take all values past these as equal, since the slopes between them would overflow.
_HUGE, _TINY = 1e300, 1e-280


@dataclass(frozen=True)
class Sample:
    """``inputs`` has one line for each column, and ``roles`` says how the label may depend on that column.

    ``weights`` say how many cases each row stands for.
    """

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

    def finite_inputs(self) -> Floats:
        """Infinite values and blanks are moved to the nearest end of their column."""
        inputs = np.zeros(self.inputs.shape)
        for source, target in zip(self.inputs, inputs, strict=True):
            if len(finite := source[np.abs(source) < _HUGE]):
                source.clip(finite.min(), finite.max(), out=target)
        return inputs


def roles_of(schema: Schema) -> tuple[Role, ...]:
    """The role of each line of `inputs_of`."""
    roles: list[Role] = ["category" if each.kind == "segment" else "rising" for each in schema.columns]
    roles += ["free" if each.missing == "apart" else "rising" for each in schema.columns if each.missing]
    return tuple(roles)


def inputs_of(schema: Schema, values: Floats) -> Floats:
    """What the models read: the values, then a step at the blanks of each column that may have any."""
    gapped = [at for at, each in enumerate(schema.columns) if each.missing]
    inputs = np.vstack([values, np.where(np.isinf(values[gapped]), np.sign(values[gapped]), 0)])
    for at in gapped:
        if schema.columns[at].missing == "apart":
            inputs[at, np.isinf(values[at])] = schema.columns[at].typical
    return without_tiny(inputs)


def without_tiny(inputs: Floats) -> Floats:
    return np.where(abs(inputs) < _TINY, 0, inputs)


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-60, 60)))


def level_shares(above: Floats) -> Floats:
    """From the probability of lying above each threshold to that of each level."""
    return -np.diff(above, prepend=1, append=0, axis=-1) + 0.0
