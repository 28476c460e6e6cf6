"""The worst-case gain of a question: the fewest labels that any answer to it excludes.

Under a labelling of the answered points, each threshold leaves a set of rows undecided. An answer below the
threshold decides the undecided rows below the point, and any other answer those above it.
"""

import numpy as np

from monoopt.active import bitsets as kernels
from monoopt.active.pool import Pool
from monoopt.arrays import Floats, Ints

ROUNDING = 1e-12  # relative; solvers list functions in different orders, which must not break a tie
_WORTH_BOUNDS = 1024  # candidates


class Gains:
    """Worst-case gains, summed with ``weights`` over functions that bound the ``answered`` points."""

    def __init__(
        self, pool: Pool, answered: Ints, lows: Ints, highs: Ints, weights: Floats, n_levels: int
    ) -> None:
        self._pool, self._weights = pool, weights
        thresholds = np.arange(n_levels - 1)[:, None]
        sides = (lows[:, None] > thresholds).view(np.int8) - (highs[:, None] <= thresholds).view(np.int8)
        sides, sets_of = _distinct_rows(sides.reshape(len(weights) * len(thresholds), len(answered)))
        self._sets_of = sets_of.reshape(len(weights), len(thresholds))
        self._open_sets = np.full((len(sides), pool.words), -1, dtype=np.int64)
        for part, down, up in pool.chunks(answered):
            kernels.close_decided(np.ascontiguousarray(sides[:, part]), down, up, self._open_sets)

    def of(self, points: Ints, pending: Ints) -> Floats:
        """The gain of each point, leaving out what the same answer about a ``pending`` point would decide."""
        return self._weigh(self._open_sets, self._sets_of, self._weights, points, pending)

    def of_leaders(self, points: Ints, pending: Ints) -> Floats:
        """Like `of`, but a point that is proved not to have the highest gain may get 0."""
        if len(points) <= _WORTH_BOUNDS or len(self._sets_of) <= 2:
            return self.of(points, pending)
        bounds = self._upper_bounds(points, pending)
        falling = np.argsort(-bounds)
        gains = np.zeros(len(points))
        for start in range(0, len(points), 256):
            batch = falling[start : start + 256]
            if bounds[batch[0]] * (1 + 2 * ROUNDING) < gains.max() or bounds[batch[0]] == 0:
                break
            gains[batch] = self.of(points[batch], pending)
        return gains

    def _upper_bounds(self, points: Ints, pending: Ints) -> Floats:
        """The gains as if a row were undecided wherever some function leaves it so."""
        unions = np.array([np.bitwise_or.reduce(self._open_sets[np.unique(at)]) for at in self._sets_of.T])
        sets_of = np.arange(len(unions))[None]
        return self._weigh(unions, sets_of, self._weights.sum(keepdims=True), points, pending)

    def _weigh(self, open_sets: Ints, sets_of: Ints, weights: Floats, points: Ints, pending: Ints) -> Floats:
        first_bit = self._pool.first_bit
        gains = np.empty(len(points))
        for part, down, up in self._pool.chunks(points, pending):
            gains[part] = kernels.weigh_worst_cases(
                open_sets, sets_of, weights, first_bit, points[part], down, up
            )
        return gains


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The distinct rows, and for each row its place among them. On small tables np.unique is far slower."""
    places: dict[bytes, int] = {}
    place_of = np.array([places.setdefault(row.tobytes(), len(places)) for row in table], dtype=np.int64)
    distinct = np.empty((len(places), table.shape[1]), dtype=table.dtype)
    distinct[place_of] = table
    return distinct, place_of
