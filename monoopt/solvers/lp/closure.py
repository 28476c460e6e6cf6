"""The closure LP written out in full, on the caller's own rows."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_table
from monoopt.model.weights import Weights
from monoopt.solvers.choice import constraint_names
from monoopt.solvers.formulation.instance import Instance


@dataclass(frozen=True, eq=False, repr=False)
class LinearProgram:
    """Minimise ``constant + cost @ z`` with ``lower <= z <= upper``, and ``z[a] <= z[b]`` for each arc.

    With k levels, ``z[row * (k - 1) + t]`` is 1 when the row's rank is above t. Each constraint has one +1
    and one -1, so the matrix is totally unimodular and every vertex is a labeling.

    Attributes
    ----------
    constant : int or float
        The loss if every row gets the lowest level.
    cost : array
        What each step up adds to the loss. It holds integers if the weights are whole.
    arcs : array of int
        A line (a, b) for each constraint.
    lower, upper : array of int
        0 and 1, except where a pin, a bound, a cap or a decision fixes a variable.
    """

    constant: int | float
    cost: Array
    arcs: Ints
    lower: Ints
    upper: Ints

    def __repr__(self) -> str:
        return f"LinearProgram(variables={len(self.cost)}, arcs={len(self.arcs)}, constant={self.constant})"


def closure_lp(instance: Instance) -> LinearProgram:
    instance.refuse("The LP holds one objective, so it", "then", "previous", "exceptions='fewest'")
    if instance.side_rules:
        raise MonooptError(
            f"The LP cannot honour the side constraints ({constraint_names(instance)}), which make it an "
            "integer program. Use to_pulp() or export()."
        )
    statement, width = instance.statement, instance.n_levels - 1
    pairs, thresholds = instance.order.row_arcs(), np.arange(width)
    check_table(len(pairs) + statement.n_rows, 2 * width, "The LP")
    nodes = np.arange(statement.n_rows * width).reshape(statement.n_rows, width)
    within_rows = np.column_stack([nodes[:, 1:].ravel(), nodes[:, :-1].ravel()])
    across_rows = np.column_stack([nodes[pairs[:, 0]].ravel(), nodes[pairs[:, 1]].ravel()])
    costs, (lows, highs) = instance.losses[0].written_out(), instance.bounds.of_rows()
    return LinearProgram(
        statement.in_loss_units(int(costs[:, 0].sum())),
        Weights(np.diff(costs).ravel(), statement.weights.unit).values(),
        np.concatenate([within_rows, across_rows]),
        (thresholds < lows[:, None]).ravel().astype(np.int64),
        (thresholds < highs[:, None]).ravel().astype(np.int64),
    )
