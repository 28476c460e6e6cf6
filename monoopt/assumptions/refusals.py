"""The one rule: where the data plainly speak against an assumption, and the result would differ, stop."""

from typing import Any

from monoopt.arrays import Array
from monoopt.model.as_is import read_as_is
from monoopt.model.stated_order import StatedOrder
from monoopt.model.statement import Statement


def check_assumptions(
    order: StatedOrder,
    as_is: Any,
    labels: Array | None = None,
    weights: Array | None = None,
    *,
    X: Any = None,
    y: Any = None,
) -> None:
    """Refuse what is assumed of the criteria, and plainly wrong.

    ``labels`` are ranks or measurements that should rise, with NaN where a row has none. ``X`` and ``y`` are
    the caller's own, to which the names and positions in ``as_is`` refer.
    """
    read_as_is(as_is, order, X, y)


def check_statement(statement: Statement) -> None:
    """`check_assumptions` for a `Problem`, which also has a scale."""
    check_assumptions(statement.order, statement.as_is)
