"""Monotone ramps over the points, from which additive scores are built."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder

RAMPS = 3  # for each criterion, at most
STAND_INS = 8  # criteria made up for a graph

normal_quantile = np.vectorize(NormalDist().inv_cdf, otypes=[np.float64])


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
        sizes = np.geomspace(order.n_points, min(8, order.n_points), STAND_INS).round()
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
