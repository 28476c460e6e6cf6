"""The order for whatever the caller passed as X."""

from typing import Any

from monoopt.compiling import interpreting
from monoopt.model.stated_order import Criteria, StatedOrder, state_order
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder
from monoopt.order.graph import GraphOrder


def make_order(
    X: Any, decreasing: Any = (), segments: Any = (), ids: Any = None, missing: Any = None
) -> Order:
    stated = state_order(X, decreasing, segments, ids, missing)
    return X if isinstance(X, Order) else build_order(stated)


def build_order(stated: StatedOrder) -> Order:
    if stated.n_rows > interpreting.MOST_ROWS:
        interpreting.stop_interpreting()
    return CriteriaOrder.of(stated) if isinstance(stated, Criteria) else GraphOrder(stated)
