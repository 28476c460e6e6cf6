"""A posterior as the learner sees it: each label's probability, and what each question would teach.

A question's gain is the expected fall in the summed variance of all rows' class indicators (the Brier score).
With two labels that is twice the sum over z of cov(z, answer)^2 / var(answer).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.active.bayes.experts import Expert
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

    @abstractmethod
    def error_variance(self, ranks: Ints, rng: np.random.Generator) -> float:
        """Of the number of rows whose label is not their point's rank."""


class Ensemble(Belief):
    """A posterior held as equally likely members, each with a law for every point's label."""

    def __init__(self, expert: Expert, rows_per_point: Ints) -> None:
        self.expert, self._rows = expert, rows_per_point

    @abstractmethod
    def laws(self, points: Ints) -> Array:
        """``[point, rank, member]``, as float32."""

    def rough_laws(self, points: Ints) -> Array:
        """The same for a rough answer about each point."""
        return self.laws(points)

    def gains(self, candidates: Ints, pending: Ints, rng: np.random.Generator) -> Floats:
        similarity = self._similarity(rng)
        if len(pending):
            left = self._unexplained(pending)
            similarity = left @ similarity @ left
        chances, signal, between, total = self._answers(candidates)
        squares = ((signal.reshape(-1, len(similarity)) @ similarity).reshape(signal.shape) * signal).sum(2)
        # An answer also settles some of what the members' laws leave open at the point itself.
        squares = squares + self._rows[candidates, None] * (total**2 - between**2).sum(axis=1)
        return (squares / (chances + 1e-9)).sum(axis=1)

    def error_variance(self, ranks: Ints, rng: np.random.Generator) -> float:
        points, inclusion = shortlist(self.shares, self._rows, rng)
        right, rows = self.laws(points)[np.arange(len(points)), ranks[points]], self._rows[points]
        return float(
            ((rows / inclusion) @ right).var() + (rows**2 / inclusion) @ (right * (1 - right)).mean(1)
        )

    def _answers(self, points: Ints) -> tuple[Floats, Array, Array, Floats]:
        """For an answer about each point: its chances ``[point, answer]``, and their spread over the members.

        Then its covariance with the label, ``[point, rank, answer]``: between the members, and in all.
        """
        confusion, laws = self.expert.chances, self.laws(points)
        answers = confusion.T.astype(np.float32) @ laws
        shares = laws.mean(axis=2, dtype=np.float64)[:, :, None]
        joint = shares * confusion
        if self.expert.rough:
            rough = self.rough_laws(points) * np.float32(self.expert.rough)
            answers += rough
            joint += laws @ rough.transpose(0, 2, 1) / laws.shape[2]
        chances, signal = joint.sum(axis=1), _spread(answers)
        return chances, signal, _spread(laws) @ signal.transpose(0, 2, 1), joint - shares * chances[:, None]

    def _similarity(self, rng: np.random.Generator) -> Array:
        """Inner products of the members over all rows."""
        points, inclusion = shortlist(self.shares, self._rows, rng)
        spread = _spread(self.laws(points))
        spread *= np.sqrt(self._rows[points] / inclusion, dtype=np.float32)[:, None, None]
        spread = spread.reshape(-1, spread.shape[2])
        return spread.T @ spread

    def _unexplained(self, pending: Ints) -> Array:
        """The part of the members' spread that a linear prediction from the pending answers leaves."""
        chances, signal, _, _ = self._answers(pending)
        noise = (chances + 1e-3)[:, None] * np.eye(self.expert.n_levels)
        noise -= signal @ signal.transpose(0, 2, 1)
        size = signal.shape[2]
        precision = signal.reshape(-1, size).T @ np.linalg.solve(noise, signal).reshape(-1, size)
        return np.linalg.inv(np.eye(size) + precision).astype(np.float32)


@dataclass(frozen=True)
class Mixture(Belief):
    parts: Sequence[tuple[float, Belief]]
    rows: Ints  # of each point

    @cached_property
    def shares(self) -> Floats:
        return np.sum([weight * part.shares for weight, part in self.parts], axis=0)

    def gains(self, candidates: Ints, pending: Ints, rng: np.random.Generator) -> Floats:
        return np.sum([weight * part.gains(candidates, pending, rng) for weight, part in self.parts], axis=0)

    def error_variance(self, ranks: Ints, rng: np.random.Generator) -> float:
        at = np.arange(len(ranks)), ranks
        return sum(
            weight
            * (part.error_variance(ranks, rng) + float(self.rows @ (part.shares - self.shares)[at]) ** 2)
            for weight, part in self.parts
        )


def _spread(laws: Array) -> Array:
    """Centred and scaled, so that inner products over the members are covariances."""
    return (laws - laws.mean(axis=2, keepdims=True)) * np.float32(laws.shape[2] ** -0.5)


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
