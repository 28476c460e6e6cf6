"""Write a list of changes for people to fill in, carrying forward what they wrote in the list before it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, plural
from monoopt.model.decisions import Decisions, DecisionTable
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import (
    CARRIED,
    COMPUTED,
    NO_CHANGE,
    PROBABILITY,
    SUGGESTED,
    VERSION,
    VERSION_COLUMN,
    columns_of,
    read_list,
    value_columns,
)
from monoopt.modelfile.suspect_lines import Suspect, suspects_in
from monoopt.tables.table import Column, as_cells, to_cells, trimmed
from monoopt.tables.writing import typed, write_columns

Columns = list[tuple[str, Any]]  # of pyarrow arrays

_ADDED = "added"  # the kind of a line that people put on the list, and that says nothing yet


def compose_list(
    data: Dataset, rows: Ints, new: Ints, computed: Mapping[str, Any], decisions: Decisions | None = None
) -> Columns:
    """A line for each of the ``rows``, with its ``new`` rank and its values in the ``computed`` columns.

    Further lines follow: first the other rows about which people wrote something, then those that have gone.
    If the earlier list was one of suspects, they stay on it and come first, unless there are new estimates.
    """
    values, earlier = value_columns(data), _Earlier(data, decisions)
    suspects = suspects_in(decisions, data) if decisions and PROBABILITY not in computed else {}
    others = np.array(sorted({*earlier.rows_to_carry(), *suspects} - set(rows.tolist())), dtype=np.int64)
    listed = np.concatenate([rows, others]).astype(np.int64)
    lines = [earlier.line_of_row.get(row) for row in listed.tolist()] + list(earlier.gone)
    old = data.label.ranks[listed]
    new = np.concatenate([new, old[len(rows) :]])
    kinds = [earlier.standing(row, row in suspects) for row in others.tolist()]
    for at, row in enumerate(others.tolist()):
        if kinds[at] == "suspect" and suspects[row].suggested >= 0:
            new[len(rows) + at] = suspects[row].suggested
    kinds += ["row gone" if each else _ADDED for each in earlier.cells("id", earlier.gone).to_pylist()]
    if suspects:
        estimates = [suspects.get(row, Suspect(np.nan, -1)) for row in listed.tolist()]
        chances, suggested = map(np.array, zip(*estimates, strict=True))
        computed = {**computed, PROBABILITY: chances, SUGGESTED: data.label.cells(suggested)}

    def with_gone(name: str, cells: Any) -> Any:
        return (
            pa.concat_arrays([to_cells(cells), earlier.cells(name, earlier.gone)]) if earlier.gone else cells
        )

    def padded(cells: Any) -> Any:
        array = cells if isinstance(cells, pa.Array) else pa.array(cells, from_pandas=True)
        return pa.concat_arrays([array, pa.nulls(len(lines) - len(array), array.type)])

    def as_typed(name: str, column: Column) -> Any:
        cells = with_gone(name, trimmed(column.cells.take(listed)))
        return typed(Column(name, cells, np.arange(len(cells)), decimal=column.decimal))

    place, carried = data.names.column, {name: earlier.cells(name, lines) for name in earlier.written_columns}
    columns = {
        **({"id": with_gone("id", place.cells.take(listed))} if data.names.has_ids else {}),
        place.noun: padded(place.lines[listed]),
        "old": with_gone("old", data.label.cells(old)),
        "new": with_gone("new", data.label.cells(new)),
        **{name: padded(cells) for name, cells in computed.items()},
        **{name: as_typed(name, column) for name, column in values.items()},
        **{name: carried.pop(name, as_cells([""] * len(lines))) for name in ("decision", "note")},
        **carried,
        VERSION_COLUMN: pa.array(np.full(len(lines), VERSION)),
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
    if suspects:
        order = np.argsort(-columns[PROBABILITY].to_numpy(zero_copy_only=False), kind="stable")
        columns = {name: cells.take(order) for name, cells in columns.items()}
    return list(columns.items())


def write_list(target: Path, data: Dataset, columns: Columns) -> None:
    _refuse_to_lose_decisions(target, data, dict(columns))
    replace_list(target, data, columns, data.table.delimiter)


def replace_list(target: Path, data: Dataset, columns: Columns, delimiter: str) -> None:
    if target.suffix.lower() == ".xlsx":  # people's own numbers stay numbers
        own, lines = own_columns(dict(columns), data), np.arange(len(columns[0][1]))
        columns = [
            (name, typed(Column(name, cells, lines, decimal=data.table.decimal)) if name in own else cells)
            for name, cells in columns
        ]
    write_columns(target, columns, delimiter, data.table.decimal_mark)


def own_columns(names: Iterable[str], data: Dataset) -> list[str]:
    """Those that people added to a list."""
    ours = {*COMPUTED, *CARRIED, *value_columns(data)}
    return [name for name in names if name not in ours]


class _Earlier:
    """The list that was read as decisions, if any."""

    def __init__(self, data: Dataset, decisions: Decisions | None) -> None:
        self._table = table = decisions.table if decisions else DecisionTable({"id": []})
        self.line_of_row = decisions.line_of_row if decisions else {}
        self._kinds = decisions.by_row() if decisions else {}
        self._reopened = decisions.reopened if decisions else {}
        written = {*CARRIED, *own_columns(table.columns, data)}
        self.written_columns = [name for name in table.columns if name in written]
        rowless = sorted(set(range(len(table.columns["id"]))).difference(self.line_of_row.values()))
        self.gone = [line for line in rowless if self._is_filled(line) or self._was_added(line)]

    def rows_to_carry(self) -> list[int]:
        return [row for row, at in self.line_of_row.items() if self._is_filled(at) or self._was_added(at)]

    def standing(self, row: int, is_suspect: bool) -> str:
        """Why a row that does not change has a line."""
        if row in self._kinds:
            return {"accept": "done", "keep": "kept", "exempt": "exempt"}[self._kinds[row]]
        if row in self._reopened:
            return "reopened"
        return "suspect" if is_suspect else _ADDED if self._was_added(self.line_of_row[row]) else NO_CHANGE

    def cells(self, name: str, lines: Any) -> Any:
        found = (None if line is None else self._table.cell(name, line) for line in lines)
        return as_cells(["" if value is None else str(value) for value in found])

    def _is_filled(self, line: int) -> bool:
        return any(self._table.cell(name, line) is not None for name in self.written_columns)

    def _was_added(self, line: int) -> bool:
        return self._table.cell("kind", line) in (None, _ADDED) and self._table.cell("id", line) is not None


def _refuse_to_lose_decisions(target: Path, data: Dataset, columns: dict[str, Any]) -> None:
    try:
        there = columns_of(read_list(target), data) if target.is_file() else {}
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
