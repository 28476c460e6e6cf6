"""What the answers say about each point's label, given how often the expert errs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Floats, Ints

# Trusted answers can still contradict each other, so no labeling may get weight 0.
LEAST_ERROR_RATE = 1e-12
GUESS_WEIGHT = 20  # a guessed error rate counts as much as this many answers


@dataclass(frozen=True)
class Expert:
    """Errs at ``error_rate``. A wrong answer is the likelier the closer it is, by one over the distance."""

    n_levels: int
    error_rate: float
    rate_is_guess: bool = False

    def after(self, wrong: float, answers: int) -> "Expert":
        """The expert as judged from this many wrong answers."""
        if not self.rate_is_guess:
            return self
        rate = (GUESS_WEIGHT * self.error_rate + wrong) / (GUESS_WEIGHT + answers)
        return Expert(self.n_levels, min(rate, 0.45))

    @cached_property
    def chances(self) -> Floats:
        """``[truth, answer]``."""
        rate = max(self.error_rate, LEAST_ERROR_RATE)
        distance = np.abs(np.subtract.outer(np.arange(self.n_levels), np.arange(self.n_levels)))
        wrong = 1 / np.maximum(distance, 1) - (distance == 0)
        return np.where(distance > 0, rate * wrong / wrong.sum(axis=1, keepdims=True), 1 - rate)


@dataclass(frozen=True)
class Evidence:
    """Answers, oldest first: for each its point, and ``[answer, rank]``, 1 for the ranks that it allows."""

    points: Ints
    allowed: Floats

    @classmethod
    def of(cls, points: Ints, lows: Ints, highs: Ints, n_levels: int) -> "Evidence":
        ranks = np.arange(n_levels)
        return cls(points, ((lows[:, None] <= ranks) & (ranks <= highs[:, None])).astype(np.float64))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, part: slice) -> "Evidence":
        return Evidence(self.points[part], self.allowed[part])

    def shared_with(self, other: "Evidence") -> int:
        """How many answers the two begin with in common."""
        size = min(len(self), len(other))
        a, b = self[:size], other[:size]
        differs = (a.points != b.points) | (a.allowed != b.allowed).any(axis=1)
        return int(differs.argmax()) if differs.any() else size

    def log_likelihoods(self, expert: Expert) -> tuple[Ints, Floats]:
        """The answered points, rising, and ``[point, truth]``: the log chance of the answers about each."""
        answered, position = np.unique(self.points, return_inverse=True)
        logs = np.zeros((len(answered), expert.n_levels))
        np.add.at(logs, position, np.log(self.allowed @ expert.chances.T))
        return answered, logs

    def by_point(self, expert: Expert) -> tuple[Ints, Floats]:
        """The same as likelihoods, with a maximum of 1 for each point."""
        answered, logs = self.log_likelihoods(expert)
        # Past e^-40 more answers change nothing, and products along the order stay in range.
        return answered, np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -40))

    def table(self, expert: Expert, n_points: int) -> Floats:
        """The likelihoods of `by_point`, for all points."""
        answered, likelihoods = self.by_point(expert)
        table = np.ones((n_points, expert.n_levels))
        table[answered] = likelihoods
        return table
