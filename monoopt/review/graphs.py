"""The order and the violating pairs as networkx graphs, whose nodes are the rows' positions."""

from typing import Any

import networkx as nx
import numpy as np

from monoopt.errors import LimitError
from monoopt.progress import checkpoint
from monoopt.review.conflicts import count_violations
from monoopt.solvers.formulation.instance import Instance

MAX_EDGES = 10_000_000  # networkx takes some 300 bytes for each


def violation_graph(instance: Instance) -> Any:
    found, labels = count_violations(instance), instance.binding
    _check_edges(
        found.violating_pairs, "check() counts the pairs, and conflicts(row) lists those of one row."
    )
    graph, rows = nx.empty_graph(len(labels), nx.DiGraph), np.flatnonzero(found.conflicts)
    neighbours = instance.order.comparer(rows)
    for at, row in enumerate(rows.tolist()):
        checkpoint("Listing the violating pairs", at, len(rows))
        above = rows[neighbours(at)[1]]
        graph.add_edges_from((row, other) for other in above[labels[above] < labels[row]].tolist())
    return graph


def order_graph(instance: Instance) -> Any:
    arcs = instance.order.row_arcs()
    _check_edges(len(arcs), "Use fewer rows.")
    graph = nx.empty_graph(instance.order.n_rows, nx.DiGraph)
    graph.add_edges_from(arcs.tolist())
    return graph


def _check_edges(count: int, way_out: str) -> None:
    if count > MAX_EDGES:
        raise LimitError(f"The graph would have {count:,} edges; the limit is {MAX_EDGES:,}. {way_out}")
