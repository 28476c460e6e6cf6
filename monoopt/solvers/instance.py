"""A problem with all its inputs checked and turned into integers."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_COST
from monoopt.model.constraints import Constraint, MaxChanges
from monoopt.model.loss import Loss, make_loss
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, as_number, exact, is_a, listed
from monoopt.model.weights import Weights, make_weights
from monoopt.order.base import Order
from monoopt.solvers.bounds import Bounds
from monoopt.solvers.costs import Costs, integer_table
from monoopt.solvers.side_rules import side_rules


class Instance:
    """``objectives`` are ranked cost tables, in units of ``weights.unit``. ``observed`` is -1 for none."""

    def __init__(
        self,
        order: Order,
        rows: Rows,
        *,
        y: Any,
        levels: Any,
        unlabelled: str,
        loss: Any,
        then: Any,
        costs: Any,
        votes: Any,
        weights: Any,
        bounds: dict[str, Any],
        constraints: Any,
    ) -> None:
        _check_sources(y, loss, costs, votes, unlabelled)
        self.order, self.rows = order, rows
        self.scale = self._read_scale(y, levels, *((costs, "costs") if votes is None else (votes, "votes")))
        self.cost_table = None if costs is None else integer_table(costs, rows, self.scale, "costs")
        self.votes = None if votes is None else integer_table(votes, rows, self.scale, "votes")
        self.observed = self._read_labels(y, unlabelled)
        self.losses = [make_loss(each, self.scale) for each in [loss] * (costs is None) + _several(then)]
        self.constraints = tuple(listed(constraints))
        for constraint in self.constraints:
            if not isinstance(constraint, Constraint):
                raise MonooptError(
                    f"{constraint!r} is not a constraint. Use MaxChanges, ClassCount or Linear."
                )
        if y is None and votes is None:
            self._refuse_what_needs_labels(bounds)
        tables = [] if self.cost_table is None else [Costs.of_table(self.cost_table)]
        tables += [self._costs_of(each) for each in self.losses]
        self.weights = Weights.ones(rows.count)
        if weights is not None:
            greatest = max(math.ceil(each.reach.max()) for each in tables)
            self.weights = make_weights(rows.read(weights, "weights"), rows, greatest)
        self.objectives = [Costs(each.table, each.kinds, self.weights.units) for each in tables]
        if any(each.reaches(MAX_COST) for each in self.objectives):
            raise LimitError("The costs add up past 2**60, the limit for exact sums. Scale them down.")
        self.bounds = Bounds(rows, self.scale, self.observed, bounds)
        self.side_rules = [
            rule for each in self.constraints for rule in side_rules(each, rows, self.scale, self.observed)
        ]

    @property
    def n_levels(self) -> int:
        return len(self.scale)

    @cached_property
    def box(self) -> tuple[Ints, Ints]:
        """Each point's least and greatest rank."""
        return self.bounds.of_points(self.order)

    def distance(self, name: str = "l1") -> Costs:
        """The unweighted loss of this name, from the observed labels."""
        return Costs.of_labels(make_loss(name, self.scale).matrix, self.observed)

    def in_loss_units(self, units: int | Fraction) -> int | float:
        return as_number(units * self.weights.unit, self.weights.whole)

    def slack(self, within: Any) -> int:
        """``within``, in whole units of cost."""
        amount = exact(within, "within")
        if amount < 0:
            raise MonooptError(f"within must be 0 or more, not {within!r}.")
        return min(math.floor(amount / self.weights.unit), MAX_COST)

    def _read_scale(self, y: Any, levels: Any, table: Any, what: str) -> Scale:
        if levels is not None:
            return Scale(levels)
        if getattr(getattr(y, "dtype", None), "ordered", False):
            return Scale(y.dtype.categories)
        if is_a(table, "pandas", "DataFrame"):
            names = table.columns
            return Scale(names.categories) if getattr(names, "ordered", False) else Scale.of(as_array(names))
        if table is not None:
            return Scale(range(self.rows.read(table, what, dimensions=2).shape[1]))
        return Scale.of(self.rows.read(y, "y"))

    def _read_labels(self, y: Any, unlabelled: str) -> Ints:
        if self.votes is not None:
            for row in np.flatnonzero((self.votes < 0).any(axis=1))[:1]:
                raise MonooptError(
                    f"votes has a negative count for {self.rows.name(row)}. Counts start at 0."
                )
            return np.where(self.votes.any(axis=1), self.votes.argmax(axis=1), -1).astype(np.int32)
        if y is None:
            return np.full(self.rows.count, -1, dtype=np.int32)
        observed = self.rows.read_ranks(y, self.scale, "y")
        if unlabelled == "refuse" and observed.min() < 0:
            raise MonooptError(
                f"There is no label for {self.rows.name(int(observed.argmin()))}. Fill it in, drop the row, "
                "or pass unlabelled='infer' to give it a label from the others."
            )
        return observed

    def _costs_of(self, loss: Loss) -> Costs:
        if self.votes is None:
            return Costs.of_labels(loss.matrix, self.observed)
        if self.votes.sum(axis=1, dtype=np.float64).max() * int(loss.matrix.max()) >= MAX_COST:
            raise LimitError("The votes times the loss add up past 2**60, the limit for exact sums.")
        return Costs.of_table(self.votes @ loss.matrix)

    def _refuse_what_needs_labels(self, bounds: dict[str, Any]) -> None:
        needy = [name for name in ("pins", "max_up", "max_down") if bounds[name] is not None]
        needy += ["then"] * bool(self.losses)
        needy += ["MaxChanges" for each in self.constraints if isinstance(each, MaxChanges)]
        if needy:
            raise MonooptError(f"{needy[0]} counts from the observed labels, and there are none. Give y too.")


def _check_sources(y: Any, loss: Any, costs: Any, votes: Any, unlabelled: str) -> None:
    if y is None and costs is None and votes is None:
        raise MonooptError("There are no labels. Give y, votes or costs.")
    if votes is not None and (y is not None or costs is not None):
        raise MonooptError("votes take the place of y and of costs. Give only one of them.")
    if costs is not None and not (isinstance(loss, str) and loss == "l1"):
        raise MonooptError("costs take the place of a loss. Give only one of the two.")
    if unlabelled not in ("refuse", "infer"):
        raise MonooptError(f"unlabelled must be 'refuse' or 'infer', not {unlabelled!r}.")


def _several(losses: Any) -> list[Any]:
    """One loss or a list of them. A list of lists of numbers is one matrix."""
    if is_a(losses, "pandas", "DataFrame"):
        return [losses]
    each = listed(losses)
    is_matrix = bool(each) and not isinstance(each[0], str) and np.ndim(np.array(each[0], dtype=object)) == 1
    return [losses] if is_matrix else each
