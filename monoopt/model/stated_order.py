"""The order as the caller gave it: criteria with their directions, or the edges of a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.model.columns import Column, read_columns
from monoopt.model.values import frozen, is_a, listed


@dataclass(frozen=True, eq=False)
class Criteria:
    """A row is below another if it is so on every column, and the two agree on every segment."""

    columns: tuple[Column, ...]
    segments: tuple[Column, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    def with_cells(self, cells: Mapping[str, Any]) -> "Criteria":
        """These criteria, shown as the columns of the same names in a file show them."""
        groups = self.columns, self.segments
        return Criteria(*(tuple(replace(each, cells=cells[each.name]) for each in group) for group in groups))

    def take(self, rows: Ints) -> "Criteria":
        return Criteria(
            *(tuple(each.take(rows) for each in group) for group in (self.columns, self.segments))
        )


@dataclass(frozen=True, eq=False)
class Graph:
    """A row is below another if a path leads from it to the other. Edges run from tail to head."""

    n_rows: int
    tails: Ints
    heads: Ints


StatedOrder = Criteria | Graph


def state_order(
    X: Any, decreasing: Any = (), segments: Any = (), ids: Any = None, missing: Any = None
) -> StatedOrder:
    """``X`` is a table, a graph, a stated order, or a compiled order that holds one as ``stated``."""
    stated = getattr(X, "stated", None) if hasattr(type(X), "has_criteria") else X
    if not isinstance(stated, StatedOrder) and not is_a(X, "networkx", "Graph"):
        return Criteria(*map(tuple, read_columns(X, decreasing, segments, ids, missing)))
    if listed(decreasing) or listed(segments) or missing not in (None, "refuse"):
        raise MonooptError(
            "A graph has no criteria, so decreasing, segments and missing do not apply. Change its edges."
        )
    return stated if isinstance(stated, StatedOrder) else _read_graph(X)


def _read_graph(graph: Any) -> Graph:
    if not graph.is_directed():
        raise MonooptError("The graph has no directions. Give a networkx.DiGraph, where a -> b means a <= b.")
    if not len(graph):
        raise MonooptError("The graph has no nodes. Give at least one.")
    check_size(len(graph))
    position = {node: row for row, node in enumerate(graph)}
    successors = [targets for _, targets in graph.adjacency()]
    tails = np.repeat(np.arange(len(graph), dtype=np.int32), list(map(len, successors)))
    heads = np.fromiter(map(position.__getitem__, chain.from_iterable(successors)), np.int32, len(tails))
    return Graph(len(graph), frozen(tails), frozen(heads))
