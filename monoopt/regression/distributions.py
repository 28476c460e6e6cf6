"""Isotonic distributional regression: a least-squares fit of "the label is above t" for each threshold t."""

import numpy as np

from monoopt.arrays import Floats
from monoopt.errors import MonooptError
from monoopt.limits import check_table
from monoopt.progress import checkpoint
from monoopt.regression.extension import extend
from monoopt.regression.least_squares import fit_least_squares
from monoopt.solvers.choice import constraint_names
from monoopt.solvers.formulation.instance import Instance

_GRID = 2.0**52  # on multiples of its inverse, sums and differences of probabilities are exact


def distributions(instance: Instance) -> Floats:
    """For each row and level, its probability. A row that ``unlabelled="skip"`` leaves out has NaN."""
    _refuse_other_options(instance)
    order, observed, votes = instance.order, instance.observed, instance.statement.votes
    check_table(order.n_rows, instance.n_levels, "distributions")
    counts = (observed >= 0).astype(np.float64) if votes is None else votes.sum(axis=1, dtype=np.float64)
    weights = instance.weights * counts
    if not weights.any():
        raise MonooptError("distributions needs a row that has a label and weight, and is not exempt.")
    lows, highs = (ends[order.point_of_row] for ends in instance.box)
    infers = instance.statement.unlabelled == "infer"
    above = np.zeros((order.n_rows, instance.n_levels + 1))
    above[:, 0] = 1
    for threshold in range(instance.n_levels - 1):
        checkpoint("Fitting the thresholds", threshold, instance.n_levels - 1)
        higher = observed > threshold if votes is None else votes[:, threshold + 1 :].sum(axis=1)
        # The rules fix an upper set at 1 and a lower set at 0, and neither binds the rows between them.
        is_open = (lows <= threshold) & (threshold < highs)
        fitted = _fit(instance, higher / np.maximum(counts, 1), weights * is_open, infers)
        above[:, threshold + 1] = np.where(is_open, fitted, lows > threshold)
    # The fits of the rows with weight cannot cross, save by rounding. The medians of the others can.
    above = np.minimum.accumulate(np.rint(above * _GRID) / _GRID, axis=1)
    shares = above[:, :-1] - above[:, 1:]
    if instance.exempt is not None:
        own = observed[instance.exempt, None]
        shares[instance.exempt] = np.where(own < 0, np.nan, own == np.arange(instance.n_levels))
    return shares


def _fit(instance: Instance, shares: Floats, weights: Floats, infers: bool) -> Floats:
    order = instance.order
    if not weights.any():
        return np.zeros(order.n_rows)
    fitted = fit_least_squares(order, shares, weights)[order.point_of_row]
    if len(others := np.flatnonzero(weights == 0)):
        extension = extend(order, fitted, weights, others)
        fitted[others] = extension.lowest if infers else extension.median
    return fitted


def _refuse_other_options(instance: Instance) -> None:
    """These rank whole labelings, and distributions are not found by choosing one."""
    instance.refuse("distributions", "then", "previous", "exceptions='fewest'")
    if instance.statement.cost_table is not None:
        raise MonooptError("distributions cannot honour costs. Give labels or votes instead.")
    if instance.statement.constraints:
        raise MonooptError(
            f"distributions cannot honour the side constraints ({constraint_names(instance)}). Drop them for "
            "this query."
        )
