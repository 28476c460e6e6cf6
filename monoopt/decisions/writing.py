"""Write a list of changes for people to fill in, with all that they wrote in the list before it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoopt.arrays import Bools, Ints
from monoopt.decisions.binding import DecisionList
from monoopt.decisions.keys import ListedTable, key_ending, key_of_gone
from monoopt.decisions.lines import (
    IN_BULK,
    KEY,
    OUR_COLUMNS,
    PROBABILITY,
    SUGGESTED,
    VERSION_COLUMN,
    Decision,
    Line,
    LineKind,
)
from monoopt.decisions.reading import VERSION
from monoopt.storage.guard import OWNED, Kind
from monoopt.tables.table import TEXT, Column, as_cells, mask, to_cells, trimmed
from monoopt.tables.writing import typed, write_columns

Columns = dict[str, Any]  # of pyarrow arrays

_KIND_OF_DECISION = {Decision.ACCEPT: LineKind.DONE, Decision.KEEP: LineKind.KEPT}


def compose_list(
    table: ListedTable, decisions: DecisionList, rows: Ints, new: Ints, computed: Columns, exempt: Bools
) -> Columns:
    """A line for each of the ``rows``, with its ``new`` rank and its cells in the ``computed`` columns.

    The other rows about which the list says something follow, and then the lines whose row has gone. Suspects
    come first, unless ``computed`` has new estimates.
    """
    decisions = decisions.proposing(rows, new, table.observed)
    lines, gone, rank_of = decisions.lines, decisions.gone, decisions.rank_of
    keeps_suspects = PROBABILITY not in computed
    others = [
        row
        for row in np.setdiff1d(np.fromiter(lines, np.int64), rows).tolist()
        if keeps_suspects or lines[row].is_written_on or lines[row].probability is None
    ]
    kinds = [_kind_of(lines[row], exempt[row], keeps_suspects) for row in others]
    offers = [
        rank_of.get(lines[row].suggested if kind == LineKind.SUSPECT else None, table.observed[row])
        for row, kind in zip(others, kinds, strict=True)
    ]
    listed, offered = np.append(rows, others).astype(np.int64), np.append(new, offers).astype(np.int64)
    size, place = len(listed) + len(gone), np.zeros(len(table.observed), dtype=np.int64)
    place[listed] = np.arange(len(listed))
    written = {int(place[row]): lines[row] for row in {*others, *rows[np.isin(rows, list(lines))].tolist()}}
    written |= dict(enumerate(gone, len(listed)))
    for at, line in written.items():
        if at < len(listed) and line.decision == Decision.ACCEPT:
            offered[at] = rank_of[line.new]

    def of_lines(cell: Callable[[Line], Any], kind: Any = TEXT) -> Any:
        cells = [None] * size
        for at, line in written.items():
            cells[at] = cell(line)
        return pa.array(cells, kind)

    def with_gone(cells: Any, cell: Callable[[Line], Any]) -> Any:
        return (
            pa.concat_arrays([to_cells(cells), as_cells([_text(cell(line)) for line in gone])])
            if gone
            else cells
        )

    def padded(cells: Any) -> Any:
        return (
            pa.concat_arrays([cells, pa.nulls(size - len(cells), cells.type)]) if len(cells) < size else cells
        )

    ids = table.names.column
    columns = {"id": with_gone(ids.cells.take(listed), lambda line: line.id)} if table.names.has_ids else {}
    columns[ids.noun] = padded(pa.array(ids.lines[listed]))
    columns["old"] = with_gone(table.level_cells(table.observed[listed]), lambda line: line.old)
    columns["new"] = with_gone(table.level_cells(offered), lambda line: line.new)
    if any(line.is_typed for line in written.values()):
        typed_levels = of_lines(lambda line: _text(line.new) if line.is_typed else None)
        columns["new"] = pc.coalesce(typed_levels, to_cells(columns["new"]))
    columns |= {name: padded(cells) for name, cells in computed.items()}
    kinds += [LineKind.ADDED if line.id is None else LineKind.GONE for line in gone]
    columns["kind"] = pa.concat_arrays([to_cells(computed["kind"]), as_cells(kinds)])
    if has_suspects := keeps_suspects and any(line.probability is not None for line in lines.values()):
        columns[PROBABILITY] = of_lines(lambda line: line.probability, pa.float64())
        columns[SUGGESTED] = of_lines(lambda line: _text(line.suggested))
    for name, column in table.columns.items():
        cells = trimmed(column.cells.take(listed))
        columns[name] = with_gone(cells, lambda line, name=name: line.values.get(name))  # type: ignore[misc]
    columns["decision"] = of_lines(lambda line: line.decision and line.decision.value)
    columns["note"] = of_lines(lambda line: line.note)
    for name in decisions.own_columns:
        columns[name] = of_lines(lambda line, name=name: line.own.get(name))  # type: ignore[misc]
    if any(line.earlier for line in written.values()):
        columns["earlier"] = of_lines(lambda line: line.earlier)
    if decisions.n_bulk:
        columns[IN_BULK] = of_lines(lambda line: "yes" if line.in_bulk else None)
    columns[VERSION_COLUMN] = pa.array(np.full(size, VERSION))
    if table.names.has_ids:
        keys = table.keys(listed, offered)
        for at in np.flatnonzero(mask(pc.equal(columns["kind"], LineKind.EXCEPTION.value))).tolist():
            keys[at] += ".exception"
        for at, line in written.items():
            if at < len(listed):
                keys[at] += key_ending(line)
        columns[KEY] = with_gone(as_cells(keys), key_of_gone)
    if has_suspects:
        order = np.argsort(-columns[PROBABILITY].to_numpy(zero_copy_only=False), kind="stable")
        columns = {name: cells.take(order) for name, cells in columns.items()}
    return columns


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _kind_of(line: Line, is_exempt: bool, keeps_suspects: bool) -> LineKind:
    """Why a row that does not change has a line."""
    if line.decision in _KIND_OF_DECISION:
        return _KIND_OF_DECISION[line.decision]
    if is_exempt or line.decision == Decision.EXEMPT:
        return LineKind.EXEMPT
    if line.is_reopened:
        return LineKind.REOPENED
    if line.probability is not None and keeps_suspects:
        return LineKind.SUSPECT
    return LineKind.ADDED if line.kind == LineKind.ADDED and not line.earlier else LineKind.NO_CHANGE


def with_numbers(columns: Columns, table: ListedTable) -> Columns:
    """The criteria as numbers, where that loses nothing."""
    lines = np.arange(len(columns["old"]))
    return columns | {
        name: typed(Column(name, columns[name], lines, decimal=column.decimal))
        for name, column in table.columns.items()
    }


def save_list(
    target: Path, table: ListedTable, columns: Columns, kind: Kind = OWNED, delimiter: str | None = None
) -> None:
    """A CSV list begins with a byte-order mark, without which Excel does not read it as UTF-8."""
    suffix, mark = target.suffix.lower(), table.table.decimal_mark
    if suffix == ".xlsx":
        own = [name for name in columns if name not in (*OUR_COLUMNS, *table.columns)]
        columns = columns | {name: _as_sheet_values(columns[name], mark) for name in own}
    if suffix in (".xlsx", ".parquet", ".pq"):
        columns = with_numbers(columns, table)
    write_columns(
        target,
        list(columns.items()),
        delimiter or table.table.delimiter,
        mark,
        kind=kind,
        encoding="utf-8-sig",
    )


def _as_sheet_values(cells: Any, decimal_mark: str) -> Any:
    """People's own numbers, dates and truth values, each with its type. One column can hold several."""
    values = [_sheet_value(text, decimal_mark) if text else None for text in cells.to_pylist()]
    kinds = list(dict.fromkeys([str, *map(type, values)]))
    parts = [pa.array([value if type(value) is kind else None for value in values]) for kind in kinds]
    return pa.UnionArray.from_sparse(pa.array([kinds.index(type(each)) for each in values], pa.int8()), parts)


def _sheet_value(text: str, decimal_mark: str) -> Any:
    """
    >>> [_sheet_value(text, ".") for text in ("TRUE", "2024-03-01", "2.5", "007")]
    [True, datetime.date(2024, 3, 1), 2.5, '007']
    """
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    if re.fullmatch(rf"-?(0|[1-9]\d{{0,14}})([{decimal_mark}]\d*[1-9])?", text):
        return float(text.replace(",", "."))
    for kind in (date, datetime, time):
        with suppress(ValueError):
            if str(value := kind.fromisoformat(text)) == text and not getattr(value, "tzinfo", None):
                return value
    return text
