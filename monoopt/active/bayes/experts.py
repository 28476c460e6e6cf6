"""How experts err, and how their answers show it.

An answer is of one of three kinds. An *exact* one is the true label. A *slip* is any other label, the
likelier the closer, by one over the distance. A *rough* one is read off the row's score with noise, so it is
mostly right inside a class and often wrong near a boundary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np

from monoopt.active.events import Answer
from monoopt.arrays import Floats, Ints

NO_EXPERT = -1  # stands for the expert of a certain answer

# Trusted answers can still contradict each other, so no labeling may get weight 0.
LEAST_SLIPS = 1e-12
MOST_SLIPS = 0.45
SHRINKAGE = 10  # an expert is taken to be like the others, with the weight of this many answers
_TINY = 1e-9


class Kind(IntEnum):
    EXACT = 0
    SLIP = 1
    ROUGH = 2


@lru_cache(4)
def slip_chances(n_levels: int) -> Floats:
    """``[truth, answer]``, given that the answer is a slip."""
    distance = np.abs(np.subtract.outer(np.arange(n_levels), np.arange(n_levels)))
    closeness = 1 / np.maximum(distance, 1) - (distance == 0)
    return closeness / closeness.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class ErrorRates:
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

    usual: ErrorRates
    learned: bool = False
    prior_answers: float = 80  # the usual rates count as much as this many answers
    tallies: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # [expert, kind]: expected answers

    def rates(self, experts: Ints) -> Floats:
        """``[answer, kind]``, for answers by these experts."""
        slips, rough = self.usual.slips, self.usual.rough
        usual = np.array([1 - slips - rough, slips, rough])
        pooled = self.tallies.sum(axis=0)
        rates = np.tile(self.prior_answers * usual + pooled, (len(experts), 1))
        # Each expert departs from the common rates as far as their answers depart from everyone's.
        seen = (experts != NO_EXPERT) & (experts < len(self.tallies))
        mean = (pooled + _TINY) / (pooled.sum() + _TINY)
        rates[seen] *= SHRINKAGE + self.tallies[experts[seen]] / mean
        rates /= rates.sum(axis=1, keepdims=True)
        rates[:, Kind.SLIP] = rates[:, Kind.SLIP].clip(LEAST_SLIPS, max(slips, MOST_SLIPS))
        rates[:, Kind.EXACT] = 1 - rates[:, Kind.SLIP] - rates[:, Kind.ROUGH]
        rates[experts == NO_EXPERT] = 1, LEAST_SLIPS**2, 0
        return rates

    def after(self, experts: Ints, kinds: Floats) -> "Panel":
        """As judged from ``kinds[answer, kind]``, the probability that an answer is of each kind."""
        tallies = np.zeros((experts.max(initial=NO_EXPERT) + 1, 3))
        np.add.at(tallies, experts[experts != NO_EXPERT], kinds[experts != NO_EXPERT])
        return replace(self, tallies=tallies)


@dataclass(frozen=True)
class AnswerTable:
    """Answers, oldest first, and the experts as they are judged so far."""

    points: Ints
    allowed: Floats  # [answer, rank]: 1 for the ranks that the answer allows
    experts: Ints
    if_rough: Floats  # [answer, truth]: its chance, were it a rough one
    panel: Panel

    @classmethod
    def of(cls, answers: Sequence[Answer], point_of_row: Ints, panel: Panel) -> "AnswerTable":
        numbers: dict[str | None, int] = {}
        table = [
            (
                each.row,
                *each.ranks,
                NO_EXPERT if each.certain else numbers.setdefault(each.expert, len(numbers)),
            )
            for each in answers
        ]
        rows, lows, highs, experts = np.array(table, dtype=np.int64).reshape(-1, 4).T
        ranks = np.arange(panel.usual.n_levels)
        allowed = (lows[:, None] <= ranks) & (ranks <= highs[:, None])
        return cls(point_of_row[rows], allowed.astype(np.float64), experts, np.zeros(allowed.shape), panel)

    def __len__(self) -> int:
        return len(self.points)

    def first(self, count: int, panel: Panel) -> "AnswerTable":
        part = slice(count)
        return AnswerTable(
            self.points[part], self.allowed[part], self.experts[part], self.if_rough[part], panel
        )

    def shared_with(self, other: "AnswerTable") -> int:
        """How many answers the two begin with in common."""
        size = min(len(self), len(other))
        a, b = self.first(size, self.panel), other.first(size, self.panel)
        differs = (a.points != b.points) | (a.experts != b.experts) | (a.allowed != b.allowed).any(axis=1)
        return int(differs.argmax()) if differs.any() else size

    @cached_property
    def answered(self) -> Ints:
        """The answered points, rising."""
        return np.unique(self.points)

    @cached_property
    def places(self) -> Ints:
        """Of each answer's point among the answered ones."""
        return self.answered.searchsorted(self.points)

    @cached_property
    def _by_kind(self) -> Floats:
        """``[kind, answer, truth]``: the chance that the answer is of this kind and is what was said."""
        if_slip = self.allowed @ slip_chances(self.allowed.shape[1]).T
        given_kind = np.stack([self.allowed, if_slip, self.if_rough])
        return given_kind * self.panel.rates(self.experts).T[:, :, None]

    @cached_property
    def log_likelihoods(self) -> Floats:
        """``[answered point, truth]``: the log chance of the answers about each."""
        logs = np.zeros((len(self.answered), self.allowed.shape[1]))
        np.add.at(logs, self.places, np.log(self._by_kind.sum(axis=0)))
        return logs

    @cached_property
    def likelihoods(self) -> Floats:
        """The same without the logarithm, with a maximum of 1 for each point."""
        logs = self.log_likelihoods
        # Past e^-40 more answers change nothing, and products along the order stay in range.
        return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -40))

    @cached_property
    def apart(self) -> "AnswerTable":
        """As if each answer were about a point of its own."""
        return replace(self, points=np.arange(len(self)))

    def table(self, n_points: int) -> Floats:
        """The `likelihoods`, for all points."""
        table = np.ones((n_points, self.allowed.shape[1]))
        table[self.answered] = self.likelihoods
        return table

    def reestimated(self, shares: Floats) -> "AnswerTable":
        """With the experts judged anew by the posterior ``shares[answered point, truth]``: one step of EM."""
        if not self.panel.learned:
            return self
        kinds = np.einsum("kat,at->ak", self._by_kind, shares[self.places] / self._by_kind.sum(axis=0))
        return replace(self, panel=self.panel.after(self.experts, kinds))

    @property
    def next_expert(self) -> ErrorRates:
        """Whoever gave the latest answer that could be wrong is expected to give the next one."""
        latest = self.experts[self.experts != NO_EXPERT][-1:]
        if not len(latest):
            return self.panel.usual
        _, slips, rough = self.panel.rates(latest)[0].tolist()
        return ErrorRates(self.allowed.shape[1], slips, rough)
