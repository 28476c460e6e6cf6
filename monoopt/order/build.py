"""The order for whatever the caller passed as X."""

from typing import Any

from monoopt.errors import MonooptError
from monoopt.model.columns import read_columns
from monoopt.model.values import is_a, listed
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder
from monoopt.order.graph import GraphOrder


def make_order(X: Any, decreasing: Any = (), segments: Any = (), ids: Any = None) -> Order:
    if not isinstance(X, Order) and not is_a(X, "networkx", "Graph"):
        return CriteriaOrder.of(*read_columns(X, decreasing, segments, ids))
    if listed(decreasing) or listed(segments):
        raise MonooptError(
            "A graph has no criteria, so decreasing and segments do not apply. Change its edges."
        )
    return X if isinstance(X, Order) else GraphOrder.of(X)
