"""Write a list of changes for people to fill in, carrying forward what they wrote in the list before it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, plural
from monoopt.model.decisions import Decisions
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import (
    CARRIED,
    COMPUTED,
    VERSION,
    VERSION_COLUMN,
    read_columns,
    value_columns,
)
from monoopt.tables.table import Column, as_cells, to_cells, trimmed
from monoopt.tables.writing import typed, write_columns

Columns = list[tuple[str, Any]]


def compose_list(
    data: Dataset, rows: Ints, new: Ints, computed: Mapping[str, Any], decisions: Decisions | None = None
) -> Columns:
    """A line for each of the ``rows``, with its ``new`` rank and its values in the ``computed`` columns.

    Further lines follow: first the other rows about which people wrote something, then those that have gone.
    """
    values, earlier = value_columns(data), _Earlier(data, decisions)
    others = earlier.rows_beyond(rows)
    listed = np.concatenate([rows, others]).astype(np.int64)
    lines = [earlier.line_of_row.get(row) for row in listed.tolist()] + list(earlier.gone)
    old = data.label.ranks[listed]
    new = np.concatenate([new, old[len(rows) :]])
    kinds = [earlier.standing(row) for row in others.tolist()] + ["row gone"] * len(earlier.gone)

    def with_gone(name: str, cells: Any) -> Any:
        return (
            pa.concat_arrays([to_cells(cells), earlier.cells(name, earlier.gone)]) if earlier.gone else cells
        )

    def padded(cells: Any) -> Any:
        array = cells if isinstance(cells, pa.Array) else pa.array(cells, from_pandas=True)
        return pa.concat_arrays([array, pa.nulls(len(lines) - len(array), array.type)])

    def as_typed(name: str, column: Column) -> Any:
        cells = with_gone(name, trimmed(column.cells.take(listed)))
        return typed(Column(name, cells, np.arange(len(cells)))) if column.decimal != "," else cells

    place, carried = data.names.column, {name: earlier.cells(name, lines) for name in earlier.own_columns}
    columns = {
        **({"id": with_gone("id", place.cells.take(listed))} if data.names.has_ids else {}),
        place.noun: padded(place.lines[listed]),
        "old": with_gone("old", data.label.cells(old)),
        "new": with_gone("new", data.label.cells(new)),
        **{name: padded(cells) for name, cells in computed.items()},
        **{name: as_typed(name, column) for name, column in values.items()},
        **{name: carried.pop(name, as_cells([""] * len(lines))) for name in ("decision", "note")},
        **carried,
        VERSION_COLUMN: np.full(len(lines), VERSION),
    }
    if "kind" in computed:
        columns["kind"] = as_cells([*computed["kind"], *kinds])
    if reopened := decisions and decisions.reopened:
        before = [reopened.get(row) for row in listed.tolist()] + [None] * len(earlier.gone)
        texts = zip(
            before, columns["decision"].to_pylist(), earlier.cells("earlier", lines).to_pylist(), strict=True
        )
        columns["decision"], columns["earlier"] = (
            as_cells(each) for each in zip(*(("", why) if why else rest for why, *rest in texts), strict=True)
        )
    return list(columns.items())


def write_list(target: Path, data: Dataset, columns: Columns) -> None:
    _refuse_to_lose_decisions(target, data, dict(columns))
    write_columns(target, columns, data.table.delimiter, data.table.decimal_mark)


class _Earlier:
    """The list that was read as decisions, if any."""

    def __init__(self, data: Dataset, decisions: Decisions | None) -> None:
        self._decisions, self._observed = decisions, data.label.ranks
        self.line_of_row = decisions.line_of_row if decisions else {}
        names = decisions.table.columns if decisions else ()
        self.own_columns = [name for name in names if name not in (*COMPUTED, *value_columns(data))]
        self.gone = [line for line in decisions.set_aside if self._is_filled(line)] if decisions else []
        self._kinds = decisions.by_row() if decisions else {}

    def rows_beyond(self, rows: Ints) -> Ints:
        rest = self.line_of_row.keys() - set(rows.tolist())
        return np.array(sorted(row for row in rest if self._is_filled(self.line_of_row[row])), dtype=np.int64)

    def standing(self, row: int) -> str:
        """Why a row that does not change has a line."""
        return {"accept": "done", "keep": "kept", "exempt": "exempt"}.get(
            self._kinds.get(row, ""), "no change"
        )

    def cells(self, name: str, lines: Any) -> Any:
        found = (
            self._decisions.table.cell(name, line) if self._decisions and line is not None else None
            for line in lines
        )
        return as_cells(["" if value is None else str(value) for value in found])

    def _is_filled(self, line: int) -> bool:
        assert self._decisions is not None
        return any(self._decisions.table.cell(name, line) is not None for name in self.own_columns)


def _refuse_to_lose_decisions(target: Path, data: Dataset, columns: dict[str, Any]) -> None:
    try:
        there = read_columns(target, data) if target.is_file() else {}
    except MonooptError:  # it is no list
        return

    def entries(table: Mapping[str, Any], name: str) -> set[tuple[str, str]]:
        keys = table.get("id", table.get(data.names.column.noun))
        if keys is None or name not in table:
            return set()
        pairs = zip(to_cells(keys).to_pylist(), table[name].to_pylist(), strict=True)
        return {(fold(key).lstrip("0"), fold(text)) for key, text in pairs if text.strip()}

    theirs = {name: column.cells for name, column in there.items()}
    if lost := {key for name in CARRIED[:2] for key, _ in entries(theirs, name) - entries(columns, name)}:
        raise MonooptError(
            f"{target} holds decisions or notes on {plural(len(lost), 'line')} that the new list would lose. "
            "Pass it as --decisions and give the new list another name, or delete it."
        )
