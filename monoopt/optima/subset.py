"""Remove instead of relabel. The rows that a zero-one optimum leaves alone are a heaviest monotone subset."""

from dataclasses import dataclass, field, replace

import numpy as np

from monoopt.errors import MonooptError
from monoopt.model.loss import make_loss
from monoopt.model.types import Labels
from monoopt.optima.intervals import optimal_labels
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.solve import solve

_STATUSES = np.array(["unlabelled", "never kept", "sometimes kept", "always kept"], dtype=object)


@dataclass(frozen=True, eq=False)
class Subset:
    """The rows to keep, if rows are removed and none is relabeled.

    Attributes
    ----------
    weight : int or float
        The weight of the kept rows.
    kept, core, corona : Labels
        For each row, whether this subset, every heaviest subset, or some heaviest subset keeps it.
    status : Labels
        The same, in words.
    """

    weight: int | float
    kept: Labels = field(repr=False)
    core: Labels = field(repr=False)
    corona: Labels = field(repr=False)
    status: Labels = field(repr=False)


def monotone_subset(instance: Instance, solver_name: str) -> Subset:
    solver = choose_for_query(solver_name, instance, "monotone_subset")
    observed, weights = instance.observed, instance.statement.weights.units
    lows, highs = instance.bounds.of_rows()
    pinned = (lows == observed) & (highs == observed) & bool(instance.bounds)
    bounded = (lows > 0) | (highs < instance.n_levels - 1)
    has_table = instance.statement.votes is not None or instance.statement.cost_table is not None
    if (bounded & ~pinned).any() or instance.bounds.caps or has_table:
        raise MonooptError(
            "A monotone subset keeps or removes rows as they are labelled, so it cannot honour bounds, "
            "caps, accepted changes, votes or a cost table. Drop them; pins may stay, and mark "
            "rows that must be kept."
        )
    instance.refuse("A monotone subset", "previous", "exceptions='fewest'")
    zero_one = make_loss("zero-one", instance.scale)
    removal = Instance(replace(instance.statement, losses=(zero_one,)), instance.order)
    kept = solve(removal, solver.name, "closest", None).ranks == observed
    optimal, labelled = optimal_labels(removal, solver.name), observed >= 0
    kept &= labelled
    corona = labelled & optimal[np.arange(len(observed)), observed]
    core = corona & (optimal.sum(axis=1) == 1) & ((weights > 0) | pinned | (instance.binding < 0))
    status = _STATUSES[labelled.astype(np.int8) + corona + core]
    columns = {"kept": kept, "core": core, "corona": corona, "status": status}
    return Subset(
        instance.statement.in_loss_units(int(weights @ kept)),
        **{name: instance.rows.wrap(values, name) for name, values in columns.items()},
    )
