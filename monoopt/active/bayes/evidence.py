"""What the answers say about each point's label, given how the experts err."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monoopt.active.bayes.experts import NO_EXPERT, Expert, Panel, slip_chances
from monoopt.active.events import Answer
from monoopt.arrays import Floats, Ints


@dataclass(frozen=True)
class Evidence:
    """Answers, oldest first, and the experts as they are judged so far."""

    points: Ints
    allowed: Floats  # [answer, rank]: 1 for the ranks that the answer allows
    experts: Ints
    if_rough: Floats  # [answer, truth]: its chance, were it a rough one
    panel: Panel

    @classmethod
    def of(cls, answers: Sequence[Answer], point_of_row: Ints, panel: Panel) -> "Evidence":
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

    def first(self, count: int, panel: Panel) -> "Evidence":
        part = slice(count)
        return Evidence(self.points[part], self.allowed[part], self.experts[part], self.if_rough[part], panel)

    def shared_with(self, other: "Evidence") -> int:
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
    def apart(self) -> "Evidence":
        """As if each answer were about a point of its own."""
        return replace(self, points=np.arange(len(self)))

    def table(self, n_points: int) -> Floats:
        """The `likelihoods`, for all points."""
        table = np.ones((n_points, self.allowed.shape[1]))
        table[self.answered] = self.likelihoods
        return table

    def judged(self, shares: Floats) -> "Evidence":
        """With the experts judged anew by the posterior ``shares[answered point, truth]``: one step of EM."""
        if not self.panel.learned:
            return self
        kinds = np.einsum("kat,at->ak", self._by_kind, shares[self.places] / self._by_kind.sum(axis=0))
        return replace(self, panel=self.panel.after(self.experts, kinds))

    @property
    def next_expert(self) -> Expert:
        """Whoever gave the latest answer that could be wrong is expected to give the next one."""
        latest = self.experts[self.experts != NO_EXPERT][-1:]
        if not len(latest):
            return self.panel.usual
        _, slips, rough = self.panel.rates(latest)[0].tolist()
        return Expert(self.allowed.shape[1], slips, rough)
