"""A posterior over additive scores with thresholds, kept as particles by sequential Monte Carlo.

Every parameter is a function of standard normal coordinates. A Crank-Nicolson step leaves their prior as it
is, so a move is accepted on the likelihood alone.
"""

from dataclasses import dataclass

import numpy as np

from monoopt.active.bayes.evidence import Evidence
from monoopt.active.bayes.features import Ramps, normal_quantile
from monoopt.active.bayes.likelihood import Likelihood
from monoopt.active.bayes.sampling import LOG_ODDS_LIMIT, MEMBERS, Leaning, Resampling
from monoopt.arrays import Array, Floats, Ints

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
class Particles:
    """``slopes`` and ``cuts`` hold the normal coordinates, a column for each particle."""

    slopes: Array
    cuts: Array
    log_likelihoods: Floats
    log_evidence: float = 0.0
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

    def leaning(
        self, particles: Particles, points: Ints, scale: float | Array = 1.0, slack: float | Array = 0.0
    ) -> Leaning:
        """The misfit is multiplied by ``scale`` and widened by ``slack``: of all particles, or of each."""
        thresholds, misfit = self._cuts(particles.cuts)
        scores = self._ramps.values[points] @ self._slopes(particles.slopes)
        return _leaning(scores, thresholds, misfit * scale + slack)

    def relative_misfits(self, particles: Particles) -> Array:
        """Of each particle, against the usual misfit."""
        return self._cuts(particles.cuts)[1] / MISFIT

    def update(self, old: Particles, evidence: Evidence, rng: np.random.Generator) -> Particles:
        """Weigh the particles by what is new in the evidence, resample them, and move them apart."""
        fitted = np.sort(np.argsort(self._priority[evidence.answered])[:MOST_POINTS])
        values, likelihood = self._ramps.values[evidence.answered[fitted]], Likelihood(evidence, fitted)
        scores = values @ self._slopes(old.slopes)
        fit = likelihood.logs(_leaning(scores, *self._cuts(old.cuts)))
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
                new_fit = likelihood.logs(_leaning(new_scores, *self._cuts(cuts)))
                refused = new_fit - fit < -rng.standard_exponential(MEMBERS)
                block[:] = np.where(refused, before, block)
                scores = np.where(refused, scores, new_scores) if moves_scores else scores
                fit = np.where(refused, fit, new_fit)
                # Steer towards a third of the moves accepted.
                steps[kind] = min(
                    1.0, steps[kind] * float(np.exp(2 / 3 - np.count_nonzero(refused) / MEMBERS))
                )
        apart = likelihood.favours_apart(_leaning(scores, *self._cuts(cuts)))
        return Particles(slopes, cuts, fit, old.log_evidence + draw.log_mean_weight, tuple(steps), apart)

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


def _leaning(scores: Array, thresholds: Array, misfit: Array) -> Leaning:
    # Past this sharpness the odds would leave the range of float32.
    sharpness = np.minimum(1 / misfit, LOG_ODDS_LIMIT / np.abs(thresholds).max(axis=0, initial=1e-3))
    return Leaning.of(scores * sharpness, thresholds * sharpness)
