"""Remove instead of relabel. The rows that a zero-one optimum leaves alone are a heaviest monotone subset."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from monoopt.errors import MonooptError
from monoopt.model.loss import make_loss
from monoopt.optima.intervals import optimal_labels
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.costs import Costs
from monoopt.solvers.instance import Instance
from monoopt.solvers.solve import solve

_STATUSES = np.array(["unlabelled", "never kept", "sometimes kept", "always kept"], dtype=object)


@dataclass(frozen=True, eq=False)
class Subset:
    weight: int | float  # of the kept rows
    kept: Any = field(repr=False)  # one heaviest monotone subset
    core: Any = field(repr=False)  # the rows that all such subsets keep
    corona: Any = field(repr=False)  # the rows that some such subset keeps
    status: Any = field(repr=False)  # the same, in words


def monotone_subset(instance: Instance, solver_name: str) -> Subset:
    solver = choose_for_query(solver_name, instance, "monotone_subset")
    observed, weights = instance.observed, instance.weights.units
    lows, highs = instance.bounds.of_rows()
    pinned = (lows == observed) & (highs == observed) & bool(instance.bounds)
    bounded = (lows > 0) | (highs < instance.n_levels - 1)
    has_table = instance.votes is not None or instance.cost_table is not None
    if (bounded & ~pinned).any() or instance.bounds.caps or has_table:
        raise MonooptError(
            "A monotone subset keeps or removes rows as they are labelled, so it cannot honour bounds, "
            "caps, votes or a cost table. Drop them; pins may stay, and mark rows that must be kept."
        )
    removal = copy.copy(instance)
    removal.objectives = [Costs.of_labels(make_loss("zero-one", instance.scale).matrix, observed, weights)]
    kept = solve(removal, solver.name, "closest", None).ranks == observed
    optimal, labelled = optimal_labels(removal, solver.name), observed >= 0
    corona = labelled & optimal[np.arange(len(observed)), observed]
    core = corona & (optimal.sum(axis=1) == 1) & ((weights > 0) | pinned)
    status = _STATUSES[labelled.astype(np.int8) + corona + core]
    columns = {"kept": kept, "core": core, "corona": corona, "status": status}
    return Subset(
        instance.in_loss_units(int(weights @ kept)),
        **{name: instance.rows.wrap(values, name) for name, values in columns.items()},
    )
