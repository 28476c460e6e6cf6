"""An order given as pairs of ids, in place of criteria."""

from collections.abc import Container
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote, suggestion
from monoopt.model.stated_order import Graph, state_order
from monoopt.modelfile.settings.spec import GraphSpec
from monoopt.tables.levels import positions_of
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, as_cells


def read_order(spec: GraphSpec, folder: Path, ids: Column, rows: Ints) -> Any:
    """The order on ``rows``. A skipped row still links the rows below it to those above."""
    names = [text.strip() for text in ids.cells.to_pylist()]
    seen: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name or seen.setdefault(name, row) != row:
            fault = (
                f"{quote(name)} is also on {ids.noun} {ids.lines[seen[name]]}" if name else "there is no id"
            )
            raise MonooptError(f"{ids.place(row)}: {fault}. A graph needs a different id for each row.")
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(names)))
    lower, higher = (_rows_named(end, names, ids.name) for end in _ends(spec, folder, seen))
    graph.add_edges_from(zip(lower.tolist(), higher.tolist(), strict=True))
    return state_order(graph) if len(rows) == len(names) else _among(graph, rows)


def _among(graph: Any, rows: Ints) -> Graph:
    """The order among some rows, as its cover pairs. Certificates hold a hash of exactly these edges."""
    dag = nx.condensation(graph)
    parts = [dag.graph["mapping"][row] for row in rows.tolist()]
    first = {part: row for row, part in reversed(list(enumerate(parts)))}
    edges = [pair for row, part in enumerate(parts) for pair in ((row, first[part]), (first[part], row))]
    nearest: dict[int, set[int]] = {}  # the lowest of the parts above that hold one of the rows
    beyond: dict[int, int] = {}  # all such parts, as bits
    for part in reversed(list(nx.topological_sort(dag))):
        reached = {each for up in dag.succ[part] for each in ([up] if up in first else nearest[up])}
        implied = reduce(or_, map(beyond.__getitem__, reached), 0)
        nearest[part] = {each for each in reached if not implied >> first[each] & 1}
        if part in first:
            beyond[part] = implied | sum(1 << first[each] for each in nearest[part])
            edges += [(first[part], first[each]) for each in nearest[part]]
    return Graph(len(rows), *np.array(edges, dtype=np.int32).T)


def _ends(spec: GraphSpec, folder: Path, ids: Container[str]) -> list[Column]:
    if spec.file is None:
        edges = spec.edges or []
        numbers = np.arange(1, len(edges) + 1)
        return [
            Column(name, as_cells([str(edge[end]) for edge in edges]), numbers, "edge")
            for end, name in enumerate(("lower", "higher"))
        ]
    table = read_table(folder / spec.file, Reading(header=False))
    if len(table.columns) < 2:
        raise MonooptError(f"{table.path.name} needs two columns of ids: the lower row, then the higher.")
    has_header = (
        not any(column.text(0) in ids for column in table.columns[:2]) and table.columns[0].name == "1"
    )
    return [column.take(np.arange(has_header, table.n_rows)) for column in table.columns[:2]]


def _rows_named(end: Column, names: list[str], id_column: str) -> Ints:
    texts, codes = end.distinct
    rows = positions_of(texts, names)[codes]
    if len(unknown := np.flatnonzero(rows < 0)):
        text = end.text(unknown[0])
        raise MonooptError(
            f"{end.place(unknown[0])} of the graph: {quote(text)} is not an id in column {quote(id_column)}."
            f"{suggestion(text, names[:10_000])} Correct it, or add that row."
        )
    return rows
