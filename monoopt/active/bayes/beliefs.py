"""A posterior as the learner sees it: each label's probability, and what each question would teach.

A question's gain is the expected fall in the summed variance of all rows' class indicators (the Brier score).
With two labels that is twice the sum over z of cov(z, answer)^2 / var(answer).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.active.bayes.evidence import Expert
from monoopt.arrays import Array, Floats, Ints

SHORTLIST = 1024  # (point, label) pairs; in a larger pool both questions and their effects are sampled


class Belief(ABC):
    @property
    @abstractmethod
    def shares(self) -> Floats:
        """``[point, rank]``: the probability of each label."""

    @abstractmethod
    def gains(self, candidates: Ints, pending: Ints, rng: np.random.Generator) -> Floats:
        """The gain of asking about each candidate point, once the pending points have been answered."""


class Ensemble(Belief):
    """A posterior held as equally likely members, each with a law for every point's label."""

    def __init__(self, expert: Expert, rows_per_point: Ints) -> None:
        self.expert, self._rows = expert, rows_per_point

    @abstractmethod
    def laws(self, points: Ints) -> Array:
        """``[point, rank, member]``, as float32."""

    def gains(self, candidates: Ints, pending: Ints, rng: np.random.Generator) -> Floats:
        chances = self.expert.chances
        similarity = self._similarity(rng)
        if len(pending):
            left = self._unexplained(pending)
            similarity = left @ similarity @ left
        shares, spread = self.shares[candidates], self._spread(candidates)
        across = spread.transpose(0, 2, 1)
        squares = (spread.reshape(-1, len(similarity)) @ similarity).reshape(spread.shape) @ across
        # An answer also settles what the members' laws leave open at the point itself.
        total = shares[:, None] * (np.eye(len(chances)) - shares[:, :, None])
        between = spread @ across
        squares = squares + self._rows[candidates, None, None] * (total @ total - between @ between)
        return ((squares @ chances * chances).sum(axis=1) / (shares @ chances)).sum(axis=1)

    def _spread(self, points: Ints) -> Array:
        """The laws, centred and scaled so that inner products over the members are covariances."""
        laws = self.laws(points)
        laws -= self.shares[points, :, None].astype(np.float32)
        laws *= np.float32(laws.shape[2] ** -0.5)
        return laws

    def _similarity(self, rng: np.random.Generator) -> Array:
        """Inner products of the members over all rows."""
        points, inclusion = shortlist(self.shares, self._rows, rng)
        spread = self._spread(points)
        spread *= np.sqrt(self._rows[points] / inclusion, dtype=np.float32)[:, None, None]
        spread = spread.reshape(-1, spread.shape[2])
        return spread.T @ spread

    def _unexplained(self, pending: Ints) -> Array:
        """The part of the members' spread that a linear prediction from the pending answers leaves."""
        chances = self.expert.chances
        signal = chances.T @ self._spread(pending)
        noise = (self.shares[pending] @ chances + 1e-3)[:, None] * np.eye(len(chances))
        noise -= signal @ signal.transpose(0, 2, 1)
        size = signal.shape[2]
        precision = signal.reshape(-1, size).T @ np.linalg.solve(noise, signal).reshape(-1, size)
        return np.linalg.inv(np.eye(size) + precision).astype(np.float32)


@dataclass(frozen=True)
class Mixture(Belief):
    parts: Sequence[tuple[float, Belief]]

    @cached_property
    def shares(self) -> Floats:
        return np.sum([weight * part.shares for weight, part in self.parts], axis=0)

    def gains(self, candidates: Ints, pending: Ints, rng: np.random.Generator) -> Floats:
        return np.sum([weight * part.gains(candidates, pending, rng) for weight, part in self.parts], axis=0)


def shortlist(shares: Floats, rows: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Positions drawn in proportion to the doubt about their rows, and the chance that each had."""
    size = max(SHORTLIST // shares.shape[1], 32)
    if len(shares) <= size:
        return np.arange(len(shares)), np.ones(len(shares))
    doubt = rows * (1 + 1e-6 - (shares**2).sum(axis=1))
    # Priority sampling (Duffield, Lund and Thorup): a fixed size, and unbiased sums.
    priority = doubt / (1 - rng.random(len(doubt)))
    ranked = np.argpartition(-priority, size)
    chosen = np.sort(ranked[:size])
    return chosen, np.minimum(1, doubt[chosen] / priority[ranked[size]])
