"""A posterior as the learner sees it, and the way to it from a prior and a list of answers.

A question's gain is the expected fall in the summed variance of all rows' class indicators (the Brier score).
With two labels that is twice the sum over z of cov(z, answer)^2 / var(answer).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.state import State
from monoopt.arrays import Array, Floats, Ints
from monoopt.progress import checkpoint

SHORTLIST = 1024  # (point, label) pairs; in a larger pool both questions and their effects are sampled

ONE_BY_ONE = 64  # later answers are taken in growing groups, so that a long history is replayed quickly
KEPT = 8  # recent fits, for a quick undo

Fit = TypeVar("Fit")


class Belief(ABC):
    @property
    def for_questions(self) -> "Belief":
        """The belief by which questions are chosen."""
        return self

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

    def __init__(self, expert: ErrorRates, rows_per_point: Ints) -> None:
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
    asking: Belief | None = None  # a part that chooses the questions alone, which puts the others to the test

    @property
    def for_questions(self) -> Belief:
        return self.asking or self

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


class Prior(ABC, Generic[Fit]):
    """A *fit* is whatever the prior carries from one answer to the next. It is never changed in place.

    Its ``log_marginal`` is the log of the prior mean of the likelihoods of `AnswerTable.likelihoods`.
    """

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Fit: ...

    @abstractmethod
    def update(self, fit: Fit, answers: AnswerTable, rng: np.random.Generator) -> Fit:
        """The fit to all the answers, from the fit to its beginning."""

    @abstractmethod
    def estimate_rates(self, fit: Fit, answers: AnswerTable) -> Panel:
        """The experts, with their rates of slips estimated anew."""

    @abstractmethod
    def belief(self, fit: Fit, answers: AnswerTable, state: State, rng: np.random.Generator) -> Belief: ...


class Posterior(Generic[Fit]):
    """Reaches any list of answers through the same stops, with the same random numbers at each.

    At each stop the experts' rates of slips are estimated anew, and the next stop takes them as given.
    """

    def __init__(self, prior: Prior[Fit], seed: int) -> None:
        self._prior, self._seed = prior, seed
        self._fits: dict[int, tuple[Fit, Panel]] = {}  # by the number of answers
        self._answers: AnswerTable | None = None

    def given(self, answers: AnswerTable, state: State) -> Belief:
        shared = 0 if self._answers is None else answers.shared_with(self._answers)
        self._answers = answers
        self._fits = {count: fit for count, fit in self._fits.items() if count <= shared}
        if not self._fits:
            self._fits[0] = self._prior.start(self._rng(0)), answers.panel
        count = max(self._fits)
        fit, panel = self._fits[count]
        while count < len(answers):
            checkpoint("Weighing the answers", count, len(answers))
            stop = count + (1 if count < ONE_BY_ONE else count // 8)
            count = min(stop, len(answers))
            so_far = answers.first(count, panel)
            fit = self._prior.update(fit, so_far, self._rng(count))
            if panel.learned:
                panel = self._prior.estimate_rates(fit, so_far)
            if count == stop:
                self._fits[count] = fit, panel
                if len(self._fits) > KEPT + 1:
                    del self._fits[sorted(self._fits)[1]]
        return self._prior.belief(fit, answers.first(count, panel), state, self._rng(count, stream=2))

    def _rng(self, count: int, stream: int = 1) -> np.random.Generator:
        return np.random.default_rng([self._seed, count, stream])
