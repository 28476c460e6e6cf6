"""An order given as pairs of ids, in place of criteria."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote, suggestion
from monoopt.modelfile.spec import GraphSpec, Reading
from monoopt.order.build import make_order
from monoopt.tables.levels import positions_of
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
    order = make_order(graph)
    return order if len(rows) == len(names) else order.take(rows)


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
