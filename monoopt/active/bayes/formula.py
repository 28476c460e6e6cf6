"""The labels may follow a formula exactly: a weighted sum of the criteria's values, cut at thresholds.

The additive prior keeps room for bends and noise long after the answers have shown none, and so expects far
too many wrong labels of such a table. This prior has no such room, so the answers soon confirm or refute it.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from monoopt.active.bayes.experts import AnswerTable, ErrorRates, Panel
from monoopt.active.bayes.sampling import LABEL, MEMBERS, Resampling
from monoopt.active.bayes.uniform import Sample
from monoopt.arrays import Array, Floats, Ints
from monoopt.order.criteria import CriteriaOrder

CAREFUL_SLIPS = 0.002  # the share of slips of an expert who works the formula out
MOVES = 16  # after an unsurprising answer


@dataclass(frozen=True)
class Formulas:
    """``parameters`` has a column for each particle: the weights, and then the rising thresholds.

    Before any answer all of them are standard normal, with the weights folded to be positive.
    """

    parameters: Array
    log_likelihoods: Floats
    log_marginal: float = 0.0


class FormulaPrior:
    def __init__(self, order: CriteriaOrder, n_levels: int) -> None:
        self._rows, self._n_levels = order.rows_per_point, n_levels
        columns = [_standardised(each.values[order.row_of_point], self._rows) for each in order.columns]
        values = np.column_stack(columns) * [-1 if each.decreasing else 1 for each in order.columns]
        deviation = np.sqrt(np.average(values.sum(axis=1) ** 2, weights=self._rows))
        self._values = (values / max(deviation, 1)).astype(np.float32)

    @staticmethod
    def suits(order: CriteriaOrder) -> bool:
        """With segments or blanks, one sum cannot rate all rows. With one criterion, any sum does."""
        if order.segment_columns or len(order.columns) < 2:
            return False
        return all(
            each.blank is None and np.abs(each.values.astype(float)).max() < 1e100 for each in order.columns
        )

    def start(self, rng: np.random.Generator) -> Formulas:
        weights = np.abs(rng.standard_normal((self._values.shape[1], MEMBERS), np.float32))
        thresholds = np.sort(rng.standard_normal((self._n_levels - 1, MEMBERS), np.float32), axis=0)
        return Formulas(np.vstack([weights, thresholds]), np.zeros(MEMBERS))

    def update(self, old: Formulas, answers: AnswerTable, rng: np.random.Generator) -> Formulas:
        """Weigh the particles by the new answers, resample them, and move them by differential evolution."""
        experts = [answers]
        if answers.panel.learned:  # the expert is as likely to be careful as to err at the usual rate
            experts.append(replace(answers, panel=Panel(ErrorRates(self._n_levels, CAREFUL_SLIPS))))
        top = answers.log_likelihoods.max(axis=1, keepdims=True)
        tables = np.array([(each.log_likelihoods - top).ravel() for each in experts])
        starts = self._n_levels * np.arange(len(top))[:, None]

        def log_likelihoods(parameters: Array) -> Floats:
            logs = tables.take(starts + self._labels(parameters, answers.answered), axis=1).sum(axis=1)
            return np.logaddexp.reduce(logs) - np.log(len(experts))

        fit = log_likelihoods(old.parameters)
        draw = Resampling.of(fit - old.log_likelihoods, rng)
        parameters, fit, n_weights = old.parameters[:, draw.kept], fit[draw.kept], self._values.shape[1]
        for _ in range(MOVES * draw.effort):
            # The difference of two other particles has the shape of the posterior, whatever its width.
            one, other = parameters[:, rng.permutation(MEMBERS)], parameters[:, rng.permutation(MEMBERS)]
            steps = one - other + 0.01 * rng.standard_normal(parameters.shape, np.float32)
            moved = parameters + steps * (rng.random(MEMBERS, np.float32) * (1.5 * len(parameters) ** -0.5))
            new_fit = log_likelihoods(moved)
            gain = new_fit - fit + (parameters**2 - moved**2).sum(axis=0) / 2
            taken = (moved[:n_weights] > 0).all(axis=0) & (np.diff(moved[n_weights:], axis=0) > 0).all(axis=0)
            taken &= gain > -rng.standard_exponential(MEMBERS)
            parameters, fit = np.where(taken, moved, parameters), np.where(taken, new_fit, fit)
        return Formulas(parameters, fit, old.log_marginal + draw.log_mean_weight)

    def belief(self, fit: Formulas, answers: AnswerTable) -> Sample:
        return Sample(partial(self._labels, fit.parameters), answers.next_expert, self._rows)

    def _labels(self, parameters: Array, points: Ints) -> Array:
        """``[point, particle]``."""
        weights, thresholds = np.split(parameters, [self._values.shape[1]])
        scores = self._values[points] @ weights
        labels = np.zeros(scores.shape, LABEL)
        for threshold in thresholds:
            labels += scores > threshold
        return labels


def _standardised(values: Array, rows: Ints) -> Floats:
    centred = values.astype(float) - np.average(values.astype(float), weights=rows)
    return centred / (np.sqrt(np.average(centred**2, weights=rows)) or 1)
