"""Populations of monotone functions: moving them by Gibbs sweeps, and thinning them by weight."""

from typing import NamedTuple

import numpy as np

from monoopt.active.bayes import chain_gibbs
from monoopt.arrays import Array, Floats, Ints

LABEL = np.int16
MEMBERS = 256  # of each population
LEAST_FLOOR = 1e-6  # above the rounding error of a chance
LOG_ODDS_LIMIT = 65  # for thresholds; scores may lie a little further out


class LogisticLaws(NamedTuple):
    """An ordinal logistic law for each point and function, as the kernels in `logistic` take it."""

    odds: Array
    cuts: Array

    @classmethod
    def of(cls, scores: Array, thresholds: Array) -> "LogisticLaws":
        """From ``scores[point, function]`` and ``thresholds[t, function]``, in units of the law's scale."""
        cuts = np.empty((len(thresholds) + 2, thresholds.shape[1]), np.float32)
        cuts[0], cuts[1:-1], cuts[-1] = 0, np.exp(thresholds), 1e37
        return cls(np.exp(scores.clip(-LOG_ODDS_LIMIT - 10, LOG_ODDS_LIMIT + 10), dtype=np.float32), cuts)

    @classmethod
    def none(cls, n_points: int, n_levels: int, size: int) -> "LogisticLaws":
        """Every label equally likely."""
        below = np.arange(1, n_levels)
        thresholds = np.log(below / (n_levels - below))
        return cls.of(np.zeros((n_points, size), np.float32), np.tile(thresholds[:, None], size))

    def thinned(self, cells: int) -> "LogisticLaws":
        """A quarter of the functions, for a rough mean; fewer if each is needed for very many ``cells``."""
        step = min(max(cells // 2**15, 4), 32)
        return LogisticLaws(self.odds[:, ::step], self.cuts[:, ::step])

    def laws(self, points: Ints | slice = slice(None)) -> Array:
        """``[point, rank, function]``."""
        return np.diff(self.cuts / (self.cuts + self.odds[points, None]), axis=1).clip(0)

    def medians(self) -> Array:
        """The middle label of each law. These are monotone functions when the scores are."""
        labels = np.zeros(self.odds.shape, LABEL)
        for cut in self.cuts[1:-1]:
            labels += self.odds > cut
        return labels

    def widest_bounds(self, n_points: int) -> tuple[Array, Array]:
        lowest = np.zeros((n_points, self.cuts.shape[1]), LABEL)
        return lowest, np.full_like(lowest, len(self.cuts) - 2)


class Sampler:
    """Draws monotone functions, held as ``labels[point, function]``, on the order with these pairs."""

    def __init__(self, n_points: int, lower: Ints, upper: Ints) -> None:
        self._graph = (*_neighbours(n_points, upper, lower), *_neighbours(n_points, lower, upper))

    def sweep(
        self,
        labels: Array,
        table: Floats,
        logistic: LogisticLaws,
        rng: np.random.Generator,
        floor: float = LEAST_FLOOR,
    ) -> None:
        """Redraw every label once, in place. ``floor`` is added to the chance that the law gives a label."""
        points, starts = chain_gibbs.split_into_chains(self._graph, rng.random(len(labels)))
        chances = rng.random(labels.shape, np.float32)
        chain_gibbs.redraw_chains(self._graph, points, starts, table, *logistic, floor, chances, labels)

    def laws_given_others(self, points: Ints, labels: Array, logistic: LogisticLaws, floor: float) -> Array:
        """``[point, rank, function]``: each point's law, cut off at the labels of its neighbours."""
        lowest, highest = logistic.widest_bounds(len(points))
        chain_gibbs.neighbour_bounds(self._graph, points, labels, lowest, highest)
        ranks = np.arange(len(logistic.cuts) - 1, dtype=LABEL)[:, None]
        laws = logistic.laws(points) + floor
        laws *= (lowest[:, None] <= ranks) & (ranks <= highest[:, None])
        return laws / laws.sum(axis=1, keepdims=True)


def _neighbours(n_points: int, source: Ints, target: Ints) -> tuple[Ints, Ints]:
    starts = np.concatenate([[0], np.bincount(source, minlength=n_points).cumsum()])
    return starts, target[np.argsort(source, kind="stable")].astype(np.int32)


def shares_of(labels: Array, n_levels: int) -> Floats:
    """``[point, rank]``: the share of the functions that give the point this label."""
    counts = np.zeros((len(labels), n_levels))
    chain_gibbs.add_counts(labels, counts)
    return counts / labels.shape[1]


class Resampling(NamedTuple):
    """``kept`` lists each member about as many times as its weight says."""

    kept: Ints
    log_mean_weight: float

    @classmethod
    def of(cls, log_weights: Floats, rng: np.random.Generator) -> "Resampling":
        log_total = np.logaddexp.reduce(log_weights)
        total = np.exp(log_weights - log_total).cumsum()
        kept = np.searchsorted(total / total[-1], (rng.random() + np.arange(MEMBERS)) / MEMBERS)
        return cls(kept, float(log_total - np.log(len(total))))

    @property
    def effort(self) -> int:
        """How hard to move the copies apart: 1, and 1 more each time the distinct members have halved."""
        return (len(self.kept) // len(np.unique(self.kept))).bit_length()
