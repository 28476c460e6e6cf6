"""The two losses of a mean. The same monotone fit minimises both, until a total or grades come in."""

from bisect import bisect_left
from enum import StrEnum

import numpy as np

from monoopt.arrays import Array, Floats

_TINY = 1e-300  # stands in for 0 under a logarithm


class MeanLoss(StrEnum):
    SQUARED = "squared"
    POISSON = "poisson"

    def of(self, y: Array, fitted: Array, weights: Array) -> float:
        """The weighted squared error, or the Poisson deviance."""
        y, fitted, weights = (each[weights > 0] for each in (y, fitted, weights))
        with np.errstate(over="ignore"):
            if self is MeanLoss.SQUARED:  # in this order, light rows keep a huge error from overflowing
                return float((weights * (y - fitted) * (y - fitted)).sum())
            return float(weights @ self.each(y, fitted))

    def each(self, y: Array, fitted: Array) -> Floats:
        if self is MeanLoss.SQUARED:
            return (y - fitted) ** 2
        with np.errstate(divide="ignore", invalid="ignore"):
            return 2 * (np.where(y > 0, y * np.log(y / fitted), 0) - (y - fitted)).clip(min=0)

    def terms(self, values: Array) -> tuple[Floats, Floats]:
        """(a, b) for each value, such that a row at that value costs a - b * y and a constant."""
        if self is MeanLoss.SQUARED:
            return values * values, 2 * values
        return 2 * values, 2 * np.log(values.clip(min=_TINY))

    def between(self, values: Floats) -> Floats:
        """For each two neighbours among rising values, the y at which they cost the same."""
        low, high = values[:-1], values[1:]
        if self is MeanLoss.SQUARED:
            middle = low / 2 + high / 2
        else:
            with np.errstate(divide="ignore"):
                middle = (high - low) / np.log1p((high - low) / low)
        return middle.clip(low, np.nextafter(high, low))

    @property
    def no_shift(self) -> float:
        return 0.0 if self is MeanLoss.SQUARED else 1.0

    def shifted(self, y: Array, shift: float) -> Floats:
        """The best fit with a given total is the best fit of y + shift, or for Poisson of y * shift."""
        return y + shift if self is MeanLoss.SQUARED else y * shift

    def shift_for(self, total: float, means: Floats, weights: Floats, lows: Floats, highs: Floats) -> float:
        """The shift at which the means, held in their bounds, have this total or come nearest to it."""
        ones = np.ones(len(means))
        starts, slopes = (means, ones) if self is MeanLoss.SQUARED else (0 * ones, means)

        def total_at(shift: float) -> float:
            return float(weights @ (starts + slopes * shift).clip(lows, highs))

        with np.errstate(all="ignore"):
            enters, leaves = (lows - starts) / slopes, (highs - starts) / slopes
            bends = np.concatenate([enters, leaves, [self.no_shift]])
            bends = np.unique(bends[np.isfinite(bends)])
            at = bisect_left(bends, total, key=total_at)
            before, after = np.concatenate([[-np.inf], bends, [np.inf]])[at : at + 2]
            near = min(before, after, key=lambda bend: abs(bend - self.no_shift))
            slope = (weights * slopes)[(enters <= before) & (after <= leaves)].sum()
            return float(near + (total - total_at(near)) / slope if slope > 0 else near)
