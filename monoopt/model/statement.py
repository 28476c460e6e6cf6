"""A problem as frozen plain data. The solvers and the checks each start from here, and share nothing more."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_COST
from monoopt.model.as_is import AsIs
from monoopt.model.constraints import MaxChanges
from monoopt.model.loss import Loss, make_loss, reach_of, read_cost_table, several_losses
from monoopt.model.row_rules import RowRules, read_row_rules
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.stated_constraints import StatedConstraint, state_constraints
from monoopt.model.stated_order import StatedOrder
from monoopt.model.values import as_array, as_number, frozen, is_a, listed, ordered_levels
from monoopt.model.weights import Weights, make_weights

UNLABELLED = ("refuse", "infer", "predict", "skip")


@dataclass(frozen=True, eq=False)
class Statement:
    """Labels are ranks on the scale, and -1 stands for none.

    A row pays its weight times its line of ``cost_table``, if there is one. Then it pays its weight times
    each of the ``losses`` in turn, from its observed label or from each of its ``votes``.
    """

    order: StatedOrder
    rows: Rows
    scale: Scale
    observed: Ints
    losses: tuple[Loss, ...]
    weights: Weights
    cost_table: Ints | None = None
    votes: Ints | None = None
    rules: RowRules = field(default_factory=RowRules)
    constraints: tuple[StatedConstraint, ...] = ()
    previous: Ints | None = None
    unlabelled: str = "refuse"
    as_is: AsIs = field(default_factory=AsIs)

    @property
    def n_rows(self) -> int:
        return self.rows.count

    @property
    def n_levels(self) -> int:
        return len(self.scale)

    def in_loss_units(self, units: int | Fraction) -> int | float:
        return as_number(units * self.weights.unit, self.weights.whole)


def state_problem(
    order: StatedOrder,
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
    constraints: Any,
    previous: Any,
    as_is: AsIs,
    **row_rules: Any,
) -> Statement:
    """Check the arguments of `Problem`, and turn them into integers."""
    _check_sources(y, loss, costs, votes, unlabelled)
    scale = _read_scale(rows, y, levels, *((costs, "costs") if votes is None else (votes, "votes")))
    costs = None if costs is None else frozen(read_cost_table(costs, rows, scale, "costs"))
    votes = None if votes is None else frozen(read_cost_table(votes, rows, scale, "votes"))
    observed = frozen(_read_labels(rows, scale, y, votes, unlabelled))
    losses = tuple(
        make_loss(each, scale) for each in ([loss] if costs is None else []) + several_losses(then)
    )
    if y is None and votes is None:
        _refuse_what_needs_labels(row_rules, losses, constraints)
    greatest_cost = _greatest_cost(losses, costs, votes)
    statement = Statement(
        order,
        rows,
        scale,
        observed,
        losses,
        Weights.ones(rows.count)
        if weights is None
        else make_weights(rows.read(weights, "weights"), rows, greatest_cost),
        costs,
        votes,
        read_row_rules(rows, scale, observed, row_rules),
        state_constraints(constraints, rows, scale, observed, unlabelled == "skip"),
        unlabelled=unlabelled,
        as_is=as_is,
    )
    if unlabelled == "predict" and statement.constraints:
        raise MonooptError(
            f"unlabelled='predict' cannot honour {statement.constraints[0].kind}. Use 'infer' or 'skip'."
        )
    if statement.rules.fewest_exceptions:
        _refuse_beside_fewest(statement)
    return with_previous(statement, previous)


def with_previous(statement: Statement, previous: Any) -> Statement:
    if previous is None:
        return statement
    ranks = statement.rows.read_ranks(previous, statement.scale, "previous")
    return replace(statement, previous=frozen(ranks))


def _check_sources(y: Any, loss: Any, costs: Any, votes: Any, unlabelled: str) -> None:
    if y is None and costs is None and votes is None:
        raise MonooptError("There are no labels. Give y, votes or costs.")
    if votes is not None and (y is not None or costs is not None):
        raise MonooptError("votes take the place of y and of costs. Give only one of them.")
    if costs is not None and not (isinstance(loss, str) and loss == "l1"):
        raise MonooptError("costs take the place of a loss. Give only one of the two.")
    if unlabelled not in UNLABELLED:
        raise MonooptError(
            f"unlabelled must be one of {', '.join(map(repr, UNLABELLED))}, not {unlabelled!r}."
        )


def _read_scale(rows: Rows, y: Any, levels: Any, table: Any, what: str) -> Scale:
    if levels is not None:
        return Scale(levels)
    if (ordered := ordered_levels(y)) is not None:
        return Scale(ordered)
    if is_a(table, "pandas", "DataFrame"):
        names = table.columns
        return Scale(names.categories) if getattr(names, "ordered", False) else Scale.of(as_array(names))
    if table is not None:
        return Scale(range(rows.read(table, what, dimensions=2).shape[1]))
    return Scale.of(rows.read(y, "y"))


def _read_labels(rows: Rows, scale: Scale, y: Any, votes: Ints | None, unlabelled: str) -> Ints:
    if votes is not None:
        if votes.min() < 0:
            row = int(np.argmax((votes < 0).any(axis=1)))
            raise MonooptError(f"votes has a negative count for {rows.name(row)}. Counts start at 0.")
        return np.where(votes.any(axis=1), votes.argmax(axis=1), -1).astype(np.int32)
    if y is None:
        return np.full(rows.count, -1, dtype=np.int32)
    observed = rows.read_ranks(y, scale, "y")
    if unlabelled == "refuse" and observed.min() < 0:
        raise MonooptError(
            f"There is no label for {rows.name(int(observed.argmin()))}. Fill it in, or pass "
            "unlabelled='skip' to leave the row out, 'predict' to give it a likely label, or "
            "unlabelled='infer' to give it the lowest label that fits."
        )
    return observed


def _greatest_cost(losses: tuple[Loss, ...], costs: Ints | None, votes: Ints | None) -> int:
    """The most that a row of weight 1 can cost."""
    tables = [loss.matrix for loss in losses]
    if votes is not None:
        if votes.sum(axis=1, dtype=np.float64).max() * max(int(each.max()) for each in tables) >= MAX_COST:
            raise LimitError("The votes times the loss add up past 2**60, the limit for exact sums.")
        tables = [votes @ matrix for matrix in tables]
    return max(math.ceil(reach_of(table).max()) for table in tables + ([] if costs is None else [costs]))


def _refuse_what_needs_labels(row_rules: dict[str, Any], losses: tuple[Loss, ...], constraints: Any) -> None:
    needy = [name for name in ("pins", "max_up", "max_down") if row_rules[name] is not None]
    if losses:
        needy.append("then")
    needy += ["MaxChanges" for each in listed(constraints) if isinstance(each, MaxChanges)]
    if needy:
        raise MonooptError(f"{needy[0]} counts from the observed labels, and there are none. Give y too.")


def _refuse_beside_fewest(statement: Statement) -> None:
    tables = {"votes": statement.votes, "costs": statement.cost_table}
    others = [name for name, table in tables.items() if table is not None]
    if others := others + [each.kind for each in statement.constraints]:
        raise MonooptError(
            f"exceptions='fewest' cannot be combined with {others[0]}. Drop one of the two; rows that you "
            "name in exempt may stay."
        )
