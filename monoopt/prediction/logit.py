"""An ordinal logit whose score is a sum of piecewise linear curves, and whose labels may slip at random."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Floats
from monoopt.prediction.sample import sigmoid


@dataclass(frozen=True)
class Logit:
    """Each input adds the height of its curve to the score. A share ``slips`` of the labels ignores it."""

    knots: list[Floats]
    heights: list[Floats]
    cuts: Floats
    slips: float

    def scores(self, inputs: Floats) -> Floats:
        total = np.zeros(inputs.shape[1])
        for values, knots, heights in zip(inputs, self.knots, self.heights, strict=True):
            total += np.interp(values, knots, heights)
        return total

    def logits(self, inputs: Floats) -> Floats:
        """For each row and threshold, the log odds that a label that did not slip lies above it."""
        return self.scores(inputs)[:, None] - self.cuts

    def with_slips(self, logits: Floats) -> Floats:
        """For each row and threshold, the probability that the label lies above it, slips included."""
        by_chance = np.arange(len(self.cuts), 0, -1) / (len(self.cuts) + 1)
        return (1 - self.slips) * sigmoid(logits) + self.slips * by_chance
