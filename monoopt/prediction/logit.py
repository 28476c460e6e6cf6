"""An ordinal logit whose score is a sum of piecewise linear curves, and whose labels may slip at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from monoopt.arrays import Floats
from monoopt.prediction.sample import sigmoid


@dataclass(frozen=True)
class Pair:
    """The lesser of two rising inputs (both are needed), or the greater (either will do).

    So that they compare, each is first mapped from its knots to their ``places`` between 0 and 1.
    """

    inputs: Sequence[int]
    places: Sequence[Floats]
    lesser: bool

    def values(self, inputs: Floats, knots: list[Floats]) -> Floats:
        first, second = (
            np.interp(inputs[at], knots[at], to) for at, to in zip(self.inputs, self.places, strict=True)
        )
        return np.minimum(first, second) if self.lesser else np.maximum(first, second)


@dataclass(frozen=True)
class Logit:
    """Each input, and then each pair, adds the height of its curve to the score.

    A share ``slips`` of the labels ignores the score.
    """

    knots: list[Floats]
    heights: list[Floats]
    pairs: list[Pair]
    cuts: Floats
    slips: float

    def scores(self, inputs: Floats) -> Floats:
        total = np.zeros(inputs.shape[1])
        lines = chain(inputs, (each.values(inputs, self.knots) for each in self.pairs))
        for values, knots, heights in zip(lines, self.knots, self.heights, strict=True):
            total += np.interp(values, knots, heights)
        return total

    def logits(self, inputs: Floats) -> Floats:
        """For each row and threshold, the log odds that a label that did not slip lies above it."""
        return self.scores(inputs)[:, None] - self.cuts

    def with_slips(self, logits: Floats) -> Floats:
        """For each row and threshold, the probability that the label lies above it, slips included."""
        by_chance = np.arange(len(self.cuts), 0, -1) / (len(self.cuts) + 1)
        return (1 - self.slips) * sigmoid(logits) + self.slips * by_chance
