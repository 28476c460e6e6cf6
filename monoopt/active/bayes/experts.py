"""How experts err, and how their answers show it.

An answer is of one of three kinds. An *exact* one is the true label. A *slip* is any other label, the
likelier the closer, by one over the distance. A *rough* one is read off the row's score with noise, so it is
mostly right inside a class and often wrong near a boundary.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from monoopt.arrays import Floats, Ints

EXACT, SLIP, ROUGH = range(3)
NO_EXPERT = -1  # stands for the expert of a certain answer

# Trusted answers can still contradict each other, so no labeling may get weight 0.
LEAST_SLIPS = 1e-12
MOST_SLIPS = 0.45
LIKENESS = 10  # an expert is taken to be like the others, with the weight of this many answers
_TINY = 1e-9


@lru_cache(4)
def slip_chances(n_levels: int) -> Floats:
    """``[truth, answer]``, given that the answer is a slip."""
    distance = np.abs(np.subtract.outer(np.arange(n_levels), np.arange(n_levels)))
    closeness = 1 / np.maximum(distance, 1) - (distance == 0)
    return closeness / closeness.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Expert:
    """The shares of one expert's answers that are slips, and that are rough."""

    n_levels: int
    slips: float
    rough: float = 0.0

    @property
    def chances(self) -> Floats:
        """``[truth, answer]``, without the rough answers."""
        slips = max(self.slips, LEAST_SLIPS)
        return (1 - slips - self.rough) * np.eye(self.n_levels) + slips * slip_chances(self.n_levels)


@dataclass(frozen=True)
class Panel:
    """All experts, by number. Each is taken for the ``usual`` one until their answers say otherwise."""

    usual: Expert
    learned: bool = False
    inertia: float = 80  # the usual rates count as much as this many answers
    tallies: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # [expert, kind]: expected answers

    def rates(self, experts: Ints) -> Floats:
        """``[answer, kind]``, for answers by these experts."""
        slips, rough = self.usual.slips, self.usual.rough
        usual = np.array([1 - slips - rough, slips, rough])
        pooled = self.tallies.sum(axis=0)
        rates = np.tile(self.inertia * usual + pooled, (len(experts), 1))
        # Each expert departs from the common rates as far as their answers depart from everyone's.
        seen = (experts != NO_EXPERT) & (experts < len(self.tallies))
        mean = (pooled + _TINY) / (pooled.sum() + _TINY)
        rates[seen] *= LIKENESS + self.tallies[experts[seen]] / mean
        rates /= rates.sum(axis=1, keepdims=True)
        rates[:, SLIP] = rates[:, SLIP].clip(LEAST_SLIPS, max(slips, MOST_SLIPS))
        rates[:, EXACT] = 1 - rates[:, SLIP] - rates[:, ROUGH]
        rates[experts == NO_EXPERT] = 1, LEAST_SLIPS**2, 0
        return rates

    def after(self, experts: Ints, kinds: Floats) -> "Panel":
        """As judged from ``kinds[answer, kind]``, the probability that an answer is of each kind."""
        tallies = np.zeros((experts.max(initial=NO_EXPERT) + 1, 3))
        np.add.at(tallies, experts[experts != NO_EXPERT], kinds[experts != NO_EXPERT])
        return replace(self, tallies=tallies)
