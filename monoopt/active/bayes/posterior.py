"""From a prior and a list of answers to a posterior that depends on nothing else but the seed."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from monoopt.active.bayes.beliefs import Belief
from monoopt.active.bayes.evidence import Evidence
from monoopt.active.bayes.experts import Panel
from monoopt.active.state import State
from monoopt.progress import checkpoint

ONE_BY_ONE = 64  # later answers are taken in growing groups, so that a long history is replayed quickly
KEPT = 8  # recent fits, for a quick undo

Fit = TypeVar("Fit")


class Prior(ABC, Generic[Fit]):
    """A *fit* is whatever the prior carries from one answer to the next. It is never changed in place.

    Its ``log_evidence`` is the log of the prior mean of the likelihoods of `Evidence.likelihoods`.
    """

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Fit: ...

    @abstractmethod
    def update(self, fit: Fit, evidence: Evidence, rng: np.random.Generator) -> Fit:
        """The fit to all the evidence, from the fit to its beginning."""

    @abstractmethod
    def judge(self, fit: Fit, evidence: Evidence) -> Panel:
        """The experts, with their rates of slips estimated anew."""

    @abstractmethod
    def belief(self, fit: Fit, evidence: Evidence, state: State, rng: np.random.Generator) -> Belief: ...


class Posterior(Generic[Fit]):
    """Reaches any list of answers through the same stops, with the same random numbers at each.

    At each stop the experts' rates of slips are estimated anew, and the next stop takes them as given.
    """

    def __init__(self, prior: Prior[Fit], seed: int) -> None:
        self._prior, self._seed = prior, seed
        self._fits: dict[int, tuple[Fit, Panel]] = {}  # by the number of answers
        self._evidence: Evidence | None = None

    def given(self, evidence: Evidence, state: State) -> Belief:
        shared = 0 if self._evidence is None else evidence.shared_with(self._evidence)
        self._evidence = evidence
        self._fits = {count: fit for count, fit in self._fits.items() if count <= shared}
        if not self._fits:
            self._fits[0] = self._prior.start(self._rng(0)), evidence.panel
        count = max(self._fits)
        fit, panel = self._fits[count]
        while count < len(evidence):
            checkpoint("Weighing the answers", count, len(evidence))
            stop = count + (1 if count < ONE_BY_ONE else count // 8)
            count = min(stop, len(evidence))
            so_far = evidence.first(count, panel)
            fit = self._prior.update(fit, so_far, self._rng(count))
            if panel.learned:
                panel = self._prior.judge(fit, so_far)
            if count == stop:
                self._fits[count] = fit, panel
                if len(self._fits) > KEPT + 1:
                    del self._fits[sorted(self._fits)[1]]
        return self._prior.belief(fit, evidence.first(count, panel), state, self._rng(count, stream=2))

    def _rng(self, count: int, stream: int = 1) -> np.random.Generator:
        return np.random.default_rng([self._seed, count, stream])
