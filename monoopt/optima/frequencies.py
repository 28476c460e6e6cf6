"""How many near-optimal labelings there are, and how often each row gets each label among them."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from monoopt.arrays import Array, Floats
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import check_table
from monoopt.model.values import exact, whole_number
from monoopt.optima.counting import Counter
from monoopt.optima.enumeration import near_optima
from monoopt.optima.sampling import sample
from monoopt.order.base import Order
from monoopt.solvers.choice import named
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.near_optima.neighbourhood import Neighbourhood

_WEIGHT_SLICES = 1024


@dataclass(frozen=True, eq=False)
class Frequencies:
    """How often each row gets each level.

    Attributes
    ----------
    shares : array
        Rows by levels.
    exact : bool
        If false, the shares are estimates from a seeded sample.
    total : int, Fraction or None
        The weight of all the labelings, if the shares are exact.
    counts : array or None
        The shares times the total, as exact numbers.
    """

    shares: Floats
    exact: bool
    total: int | Fraction | None
    counts: Array | None


def count(instance: Instance, within: Any, solver_name: str) -> int:
    return sum(Counter(near_optima(instance, within, solver_name, "count").near).by_excess.values())


def frequencies(
    instance: Instance,
    within: Any,
    weight: Callable[[Any], Any] | None,
    samples: int,
    seed: int,
    solver_name: str,
) -> Frequencies:
    samples, seed = whole_number(samples, "samples", least=1), whole_number(seed, "seed")
    if weight is not None and not callable(weight):
        raise MonooptError(f"weight must be a function of the loss above the optimum, not {weight!r}.")
    check_table(instance.order.n_rows, instance.n_levels, "frequencies")

    @cache
    def weigh(excess: int) -> int | Fraction:
        value = (
            Fraction(1)
            if weight is None
            else exact(weight(instance.statement.in_loss_units(excess)), "A weight")
        )
        if value < 0:
            raise MonooptError(f"The weight of a labeling must be 0 or more, not {float(value)}.")
        return int(value) if value.denominator == 1 else value

    optima = near_optima(instance, within, solver_name, "frequencies")
    near = optima.near
    try:
        total, where_true = _counted(near, weigh)
    except LimitError:
        total, where_true = _sampled(near, weigh, samples, seed)
    if total == 0:
        raise MonooptError("Every labeling has the weight 0. Give some a positive weight.")
    counts = np.zeros((instance.order.n_rows, instance.n_levels), dtype=where_true.dtype)
    counts[optima.rows] = _by_label(near, instance.n_levels, total, where_true)
    if (exempt := instance.exempt) is not None:
        counts[exempt] = (instance.observed[exempt, None] == np.arange(instance.n_levels)).astype(
            counts.dtype
        ) * total
    shares = (counts / total).astype(np.float64)
    return (
        Frequencies(shares, True, total, counts)
        if counts.dtype == object
        else Frequencies(shares, False, None, None)
    )


def lower_sets(order: Order) -> tuple[int, list[int]]:
    """A lower set is the rows at the lower level of a monotone labeling with two levels."""
    free = Costs.of_table(np.zeros((order.n_rows, 2), dtype=np.int64))
    box = np.zeros(order.n_points, dtype=np.int32), np.ones(order.n_points, dtype=np.int32)
    near = Neighbourhood(order, free, box, 0, named("flow"))
    total, where_true = _counted(near, lambda excess: 1)
    return total, _by_label(near, 2, total, where_true)[:, 0].tolist()


def _counted(near: Neighbourhood, weigh: Callable[[int], Any]) -> tuple[Any, Array]:
    counter = Counter(near)
    return sum(ways * weigh(excess) for excess, ways in counter.by_excess.items()), counter.weight_where_true(
        weigh
    )


def _sampled(
    near: Neighbourhood, weigh: Callable[[int], Any], samples: int, seed: int
) -> tuple[float, Array]:
    """The chain follows a table of the weights, and each sample is corrected for what that leaves out."""
    slices = min(near.budget + 1, _WEIGHT_SLICES)
    width = near.budget // slices + 1
    table = np.array([float(weigh(min(at * width, near.budget))) for at in range(slices)])
    table = np.where(table > 0, table, table[table > 0].min() if table.any() else 1.0)
    total, where_true = 0.0, np.zeros(len(near.points))
    for bits, excess in sample(near, samples, seed, table):
        near.check(bits, excess)
        corrections = np.array([float(weigh(each)) for each in excess.tolist()]) / table[excess // width]
        total, where_true = total + corrections.sum(), where_true + corrections @ bits
    return total, where_true


def _by_label(near: Neighbourhood, n_levels: int, total: Any, where_true: Array) -> Array:
    at_least = np.zeros((near.order.n_points, n_levels + 1), dtype=where_true.dtype)
    at_least[np.arange(n_levels + 1) <= near.lows[:, None]] = total
    at_least[near.points, near.thresholds + 1] = where_true
    return np.maximum(at_least[:, :-1] - at_least[:, 1:], 0)[near.order.point_of_row]
