"""The work behind a predictor: it takes encoded values, and gives ranks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.limits import check_table
from monoopt.prediction.encoding import Encoding
from monoopt.prediction.forecast import Forecast
from monoopt.prediction.precedents import Precedents
from monoopt.prediction.sample import level_shares
from monoopt.progress import in_slices

_SLICE = 1 << 14


@dataclass(frozen=True, eq=False)
class Rater:
    """The forecast, held inside the precedents' intervals. Without a ``loss`` it takes the median."""

    forecast: Forecast
    precedents: Precedents
    loss: Ints | None

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.precedents.fields)

    def rate(self, values: Floats) -> Ints:
        precedents = self.precedents.prepared()

        def rate_slice(part: Floats) -> Ints:
            return precedents.clamp(precedents.place(part), self._decide(self._above(part)))

        return _in_slices("Predicting", rate_slice, values)

    def rate_within(self, values: Floats, lowest: Ints, highest: Ints) -> tuple[Ints, Floats]:
        """What `rate` gives if these are the intervals, and the probability of each rank given."""
        above = self.above(values)
        ranks = self._decide(above).clip(lowest, highest)
        return ranks, level_shares(above)[np.arange(len(ranks)), ranks]

    def above(self, values: Floats) -> Floats:
        check_table(values.shape[1], self.precedents.n_levels, "Giving probabilities")
        return _in_slices("Forecasting", self._above, values)

    def bound(self, values: Floats) -> Ints:
        """Four lines: the lowest rank, the precedent that sets it, the highest rank and its precedent."""
        precedents = self.precedents.prepared()

        def bound_slice(part: Floats) -> Ints:
            places = precedents.place(part)
            return np.column_stack([*precedents.lowest(places), *precedents.highest(places)])

        return _in_slices("Finding intervals", bound_slice, values).T

    def _above(self, values: Floats) -> Floats:
        return self.forecast.above(self.encoding.inputs(values))

    def _decide(self, above: Floats) -> Ints:
        """Step up as long as that lowers the expected loss."""
        if self.loss is None:
            return (above > 0.5).sum(axis=1)
        steps = np.diff(self.loss, axis=1).astype(np.float64)
        change = np.tile(steps[0], (len(above), 1))
        for chance, relief in zip(above.T, np.diff(steps, axis=0), strict=True):
            change += chance[:, None] * relief
        return (change < 0).sum(axis=1)


def decides_monotonely(loss: Ints | None) -> bool:
    """A convex loss under which a step up never gets dearer as the true level rises. L1 needs no table."""
    if loss is None or np.array_equal(loss, abs(np.subtract.outer(*[np.arange(len(loss))] * 2))):
        return False
    steps = np.diff(loss, axis=1)
    return bool((np.diff(steps, axis=1) >= 0).all() and (np.diff(steps, axis=0) <= 0).all())


def _in_slices(task: str, work: Callable[[Floats], Array], values: Floats) -> Array:
    parts = in_slices(task, values.shape[1], lambda start, stop: work(values[:, start:stop]), _SLICE)
    return np.concatenate(parts) if parts else work(values)
