"""The smooth monotone model of the labels: an ordinal logit, averaged with trees that correct it."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.prediction.forecasting.boosting import boost, choose_thresholds
from monoopt.prediction.forecasting.logit import Logit, fit_logit
from monoopt.prediction.forecasting.sample import Sample, sigmoid
from monoopt.prediction.forecasting.trees import Trees

MOST_ROWS = 200_000


@dataclass(frozen=True)
class Forecast:
    """Threshold t is corrected by ``ensembles[ensemble_of[t]]``. With one level seen there are none."""

    logit: Logit
    ensembles: list[Trees]
    ensemble_of: Ints

    def above(self, inputs: Floats) -> Floats:
        """For each row and threshold, the probability of a label above it. No rising input lowers it."""
        logits = self.logit.logits(inputs)
        return (self.logit.with_slips(logits) + self.boosted(inputs, logits)) / 2

    def boosted(self, inputs: Floats, logits: Floats) -> Floats:
        if not self.ensembles:
            return sigmoid(logits)
        corrections = np.column_stack([each.total(inputs) for each in self.ensembles])
        # The thresholds were boosted apart and may cross. Sorting mends that, and keeps each monotone.
        return -np.sort(-sigmoid(_starts(logits) + corrections[:, self.ensemble_of]), axis=1)


def fit_forecast(sample: Sample, seed: int) -> Forecast:
    sample = sample.at_most(MOST_ROWS, seed)
    return boost_logit(fit_logit(sample, seed), sample, seed)


def boost_logit(logit: Logit, sample: Sample, seed: int) -> Forecast:
    thresholds, ensemble_of = choose_thresholds(sample)
    targets = (sample.ranks[:, None] > thresholds).astype(np.float64)
    starts = _starts(logit.scores(sample.inputs)[:, None] - logit.cuts[thresholds])
    return Forecast(logit, boost(sample, targets, starts, seed), ensemble_of)


def _starts(logits: Floats) -> Floats:
    """Monotone trees can only steepen what they start from, so they start from a flatter logit."""
    return logits.clip(-12, 12) / 2
