"""A posterior over additive scores with thresholds, kept as particles by sequential Monte Carlo.

Every parameter is a function of standard normal coordinates. A Crank-Nicolson step leaves their prior as it
is, so a move is accepted on the likelihood alone.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from monoopt.active.bayes.experts import AnswerTable
from monoopt.active.bayes.logistic import log_likelihoods
from monoopt.active.bayes.sampling import LOG_ODDS_LIMIT, MEMBERS, LogisticLaws, Resampling
from monoopt.arrays import Array, Floats, Ints
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder

RAMPS = 3  # for each criterion, at most
GRAPH_CRITERIA = 8  # criteria made up for a graph

normal_quantile = np.vectorize(NormalDist().inv_cdf, otypes=[np.float64])

ROUNDS = 5  # of moves after an unsurprising answer
MOST_POINTS = 512  # answered points that the scores are fitted to; more would hardly move them

# The prior. Scores have variance 1 over the pool, and each spread is the deviation of a logarithm.
WEIGHT_SPREAD = 0.8  # between criteria
SLOPE_SPREAD = 0.6  # between the ramps of one criterion
SPREAD_SPREAD = 0.4  # of those two spreads themselves
BEND = 0.4  # shared by all criteria: concave, the worst criterion decides; convex, the best
WIDTH, WIDTH_SPREAD = 1.3, 0.35  # of all thresholds, against those that give classes of equal size
GAP_SPREAD = 0.5  # between the widths of the classes
SHIFT = 0.7  # deviation of the thresholds' centre
MISFIT, MISFIT_SPREAD = 0.25, 1.0  # logistic scale of what the score leaves unexplained

_LOGISTIC_VARIANCE = np.pi**2 / 3
_SHARED = 3  # leading coordinates of the slopes: the two spreads and the bend


@dataclass(frozen=True)
class Ramps:
    """``values[point, ramp]``, centred. The ramps of one criterion add up to a column of variance 1."""

    values: Array
    covariance: Array
    criterion: Ints  # of each ramp
    place: Array  # of each ramp along its criterion, with the middle at 0

    @classmethod
    def of(cls, order: Order, rng: np.random.Generator) -> "Ramps":
        shares = order.rows_per_point / order.n_rows
        blocks = [_ramps(_standardised(column, shares)) for column in _criteria(order, rng)]
        values = np.hstack([ramps - (shares @ ramps).astype(np.float32) for ramps, _ in blocks])
        covariance = values.T @ (values * shares[:, None].astype(np.float32))
        criterion = np.repeat(np.arange(len(blocks)), [len(places) for _, places in blocks])
        return cls(values, covariance, criterion, np.concatenate([places for _, places in blocks]))


def _criteria(order: Order, rng: np.random.Generator) -> list[Array]:
    """The criteria. A graph has none, so it gets counts of landmarks below a point less those above it."""
    if isinstance(order, CriteriaOrder):
        columns = list(order.coordinates.T)
    else:
        sizes = np.geomspace(order.n_points, min(8, order.n_points), GRAPH_CRITERIA).round()
        landmarks = [(rng.permutation(order.n_points) < size).astype(np.int64) for size in sizes]
        columns = [order.sum_below(marks) - order.sum_above(marks) for marks in landmarks]
    return [column for column in columns if np.ptp(column) > 0] or [np.zeros(order.n_points)]


def _standardised(column: Array, shares: Floats) -> Floats:
    """Halfway between percentiles and normal scores. Only ranks count, so units and outliers do not."""
    _, rank = np.unique(column, return_inverse=True)
    mass = np.bincount(rank, shares)
    percentile = (mass.cumsum() - mass / 2).clip(1e-9, 1 - 1e-9)
    scores = normal_quantile(percentile) + percentile * np.sqrt(12)
    scores -= mass @ scores
    return scores[rank] / np.sqrt(mass @ scores**2 + 1e-12)


def _ramps(scores: Floats) -> tuple[Array, Array]:
    knots = np.unique(scores)
    if not 2 <= len(knots) <= RAMPS + 1:
        knots = np.linspace(knots[0], knots[-1], RAMPS + 1)
    middles = (knots[:-1] + knots[1:]) / 2
    ramps = scores[:, None].clip(knots[:-1], knots[1:])
    return ramps.astype(np.float32), (middles - middles.mean()).astype(np.float32)


class Likelihood:
    """Of the answers about the answered points at the places ``fitted``, which rise.

    Noise in the true label is shared by all answers about a point. An expert's noise is drawn apart for each
    answer. The two differ only where a point has several answers, and each is given half the weight.
    """

    def __init__(self, answers: AnswerTable, fitted: Ints) -> None:
        self._shared = np.arange(len(fitted)), answers.likelihoods[fitted], np.ones(len(fitted), np.int64)
        self._apart: tuple[Ints, Floats, Ints] | None = None
        used = np.flatnonzero(np.isin(answers.places, fitted))
        if answers.panel.learned and len(used) > len(fitted):
            places, apart = fitted.searchsorted(answers.places[used]), answers.apart
            table = apart.likelihoods[used]
            _, distinct, counts = np.unique(np.column_stack([places, table]), True, False, True, axis=0)
            self._apart = places[distinct], table[distinct], counts
            # Both are put on the scale of `AnswerTable.likelihoods`.
            self._offset = apart.log_likelihoods[used].max(axis=1).sum()
            self._offset -= answers.log_likelihoods[fitted].max(axis=1).sum()

    def logs(self, logistic: LogisticLaws) -> Floats:
        """For each particle, from its logistic at the fitted points."""
        if self._apart is None:
            return log_likelihoods(*self._shared, *logistic)
        return np.logaddexp(*self._both(logistic)) - np.log(2)

    def favours_apart(self, logistic: LogisticLaws) -> bool:
        return self._apart is not None and bool(np.less(*self._both(logistic)).mean() > 0.5)

    def _both(self, logistic: LogisticLaws) -> tuple[Floats, Floats]:
        assert self._apart is not None
        return log_likelihoods(*self._shared, *logistic), log_likelihoods(
            *self._apart, *logistic
        ) + self._offset


@dataclass(frozen=True)
class Particles:
    """``slopes`` and ``cuts`` hold the normal coordinates, a column for each particle."""

    slopes: Array
    cuts: Array
    log_likelihoods: Floats
    log_marginal: float = 0.0
    steps: tuple[float, ...] = (0.7, 0.7, 0.7, 0.7)  # of each kind of move
    apart: bool = False  # do the answers about one point seem to have noise of their own?


class ScoreModel:
    def __init__(self, ramps: Ramps, n_levels: int, rng: np.random.Generator) -> None:
        self._ramps = ramps
        self._first_shape = _SHARED + int(ramps.criterion[-1]) + 1
        self._gaps = np.diff(normal_quantile(np.arange(1, n_levels) / n_levels)).astype(np.float32)[:, None]
        self._priority = rng.permutation(len(ramps.values))

    def prior(self, rng: np.random.Generator) -> Particles:
        slopes = rng.standard_normal((self._first_shape + len(self._ramps.criterion), MEMBERS), np.float32)
        cuts = rng.standard_normal((3 + len(self._gaps), MEMBERS), np.float32)
        return Particles(slopes, cuts, np.zeros(MEMBERS))

    def logistic(
        self, particles: Particles, points: Ints, scale: float | Array = 1.0, slack: float | Array = 0.0
    ) -> LogisticLaws:
        """The misfit is multiplied by ``scale`` and widened by ``slack``: of all particles, or of each."""
        thresholds, misfit = self._cuts(particles.cuts)
        scores = self._ramps.values[points] @ self._slopes(particles.slopes)
        return _logistic(scores, thresholds, misfit * scale + slack)

    def relative_misfits(self, particles: Particles) -> Array:
        """Of each particle, against the usual misfit."""
        return self._cuts(particles.cuts)[1] / MISFIT

    def update(self, old: Particles, answers: AnswerTable, rng: np.random.Generator) -> Particles:
        """Weigh the particles by what is new in the answers, resample them, and move them apart."""
        fitted = np.sort(np.argsort(self._priority[answers.answered])[:MOST_POINTS])
        values, likelihood = self._ramps.values[answers.answered[fitted]], Likelihood(answers, fitted)
        scores = values @ self._slopes(old.slopes)
        fit = likelihood.logs(_logistic(scores, *self._cuts(old.cuts)))
        draw = Resampling.of(fit - old.log_likelihoods, rng)
        slopes, cuts, scores, fit = (each.take(draw.kept, -1) for each in (old.slopes, old.cuts, scores, fit))

        # The weights, the shapes, the thresholds and the misfit move in turn.
        blocks = [slopes[: self._first_shape], slopes[self._first_shape :], cuts[1:], cuts[:1]]
        steps = list(old.steps)
        for _ in range(ROUNDS * draw.effort):
            for kind, block in enumerate(blocks):
                before = block.copy()
                block *= np.float32(np.sqrt(1 - steps[kind] ** 2))
                block += steps[kind] * rng.standard_normal(block.shape, np.float32)
                moves_scores = block.base is slopes
                new_scores = values @ self._slopes(slopes) if moves_scores else scores
                new_fit = likelihood.logs(_logistic(new_scores, *self._cuts(cuts)))
                refused = new_fit - fit < -rng.standard_exponential(MEMBERS)
                block[:] = np.where(refused, before, block)
                scores = np.where(refused, scores, new_scores) if moves_scores else scores
                fit = np.where(refused, fit, new_fit)
                # Steer towards a third of the moves accepted.
                steps[kind] = min(
                    1.0, steps[kind] * float(np.exp(2 / 3 - np.count_nonzero(refused) / MEMBERS))
                )
        apart = likelihood.favours_apart(_logistic(scores, *self._cuts(cuts)))
        return Particles(slopes, cuts, fit, old.log_marginal + draw.log_mean_weight, tuple(steps), apart)

    def _slopes(self, normal: Array) -> Array:
        """``[ramp, particle]``: positive slopes that give the score variance 1."""
        weight_spread, slope_spread = np.exp(SPREAD_SPREAD * normal[:2])
        bend, weights, shapes = normal[2], normal[_SHARED : self._first_shape], normal[self._first_shape :]
        logs = (weights * (WEIGHT_SPREAD * weight_spread))[self._ramps.criterion]
        logs += shapes * (SLOPE_SPREAD * slope_spread)
        logs += self._ramps.place[:, None] * (BEND * bend)
        slopes = np.exp(logs)
        variance = (slopes * (self._ramps.covariance @ slopes)).sum(axis=0)
        return slopes / np.sqrt(np.maximum(variance, 1e-6))

    def _cuts(self, normal: Array) -> tuple[Array, Array]:
        """The rising ``thresholds[t, particle]``, and each particle's misfit."""
        misfit, shift, width, gaps = normal[0], normal[1], normal[2], normal[3:]
        thresholds = np.zeros((len(gaps) + 1, len(shift)), np.float32)
        np.cumsum(
            WIDTH * self._gaps * np.exp(WIDTH_SPREAD * width + GAP_SPREAD * gaps), 0, out=thresholds[1:]
        )
        thresholds += SHIFT * shift - thresholds[-1] / 2
        misfit = MISFIT * np.exp(MISFIT_SPREAD * misfit)
        # The thresholds cut the score with its noise, so they lie further apart when there is more of it.
        return thresholds * np.sqrt(1 + _LOGISTIC_VARIANCE * misfit**2), misfit


def _logistic(scores: Array, thresholds: Array, misfit: Array) -> LogisticLaws:
    # Past this sharpness the odds would leave the range of float32.
    sharpness = np.minimum(1 / misfit, LOG_ODDS_LIMIT / np.abs(thresholds).max(axis=0, initial=1e-3))
    return LogisticLaws.of(scores * sharpness, thresholds * sharpness)
