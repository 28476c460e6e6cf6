"""The chance of the answers under a score with noise, whoever's noise it is."""

import numpy as np

from monoopt.active.bayes.evidence import Evidence
from monoopt.active.bayes.logistic import log_likelihoods
from monoopt.active.bayes.sampling import Leaning
from monoopt.arrays import Floats, Ints


class Likelihood:
    """Of the answers about the answered points at the places ``fitted``, which rise.

    Noise in the true label is shared by all answers about a point. An expert's noise is drawn apart for each
    answer. The two differ only where a point has several answers, and each is given half the weight.
    """

    def __init__(self, evidence: Evidence, fitted: Ints) -> None:
        self._shared = np.arange(len(fitted)), evidence.likelihoods[fitted], np.ones(len(fitted), np.int64)
        self._apart: tuple[Ints, Floats, Ints] | None = None
        answers = np.flatnonzero(np.isin(evidence.places, fitted))
        if evidence.panel.learned and len(answers) > len(fitted):
            places, apart = fitted.searchsorted(evidence.places[answers]), evidence.apart
            table = apart.likelihoods[answers]
            _, distinct, counts = np.unique(np.column_stack([places, table]), True, False, True, axis=0)
            self._apart = places[distinct], table[distinct], counts
            # Both are put on the scale of `Evidence.likelihoods`.
            self._offset = apart.log_likelihoods[answers].max(axis=1).sum()
            self._offset -= evidence.log_likelihoods[fitted].max(axis=1).sum()

    def logs(self, leaning: Leaning) -> Floats:
        """For each particle, from its leaning at the fitted points."""
        if self._apart is None:
            return log_likelihoods(*self._shared, *leaning)
        return np.logaddexp(*self._both(leaning)) - np.log(2)

    def favours_apart(self, leaning: Leaning) -> bool:
        return self._apart is not None and bool(np.less(*self._both(leaning)).mean() > 0.5)

    def _both(self, leaning: Leaning) -> tuple[Floats, Floats]:
        assert self._apart is not None
        return log_likelihoods(*self._shared, *leaning), log_likelihoods(
            *self._apart, *leaning
        ) + self._offset
