"""Read a list of changes that people have filled in, in any version, or a bare table of decisions."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.decisions.keys import Key, ListedTable, read_key, restore_deleted, without_stale_writing
from monoopt.decisions.lines import (
    EXPLAINING,
    KEY,
    OUR_COLUMNS,
    SUGGESTED,
    VERSION_COLUMN,
    FilledList,
    Line,
    LineKind,
    filled_list,
)
from monoopt.decisions.respelling import are_same_numbers, as_ids, is_same_date, may_become, require_ids
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.tables.levels import positions_of
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_list, read_table
from monoopt.tables.table import Column, Table, as_cells, trimmed
from monoopt.tables.writing import refuse_garbled, undefused

VERSION = 2


def read_file(path: Path, table: ListedTable) -> Table:
    """A spreadsheet may have saved the list in a code page. That is the table's, if it has a stated one."""
    file, stated = read_list(path), table.table.reading.encoding
    if not file.assumed_encoding:
        return file
    if stated and not stated.lower().startswith("utf"):
        return read_table(path, Reading(header=True, quote="double", encoding=stated))
    ours = {*OUR_COLUMNS, *table.columns} - {"note", "earlier"}
    try:
        refuse_garbled(file, [column for name, column in columns_of(file, table).items() if name not in ours])
    except MonooptError:
        raise MonooptError(
            f"{path.name} is not in Unicode, and what people wrote in it would be garbled. Save it as "
            "CSV UTF-8, or as xlsx."
        ) from None
    return file


def is_bare(file: Table) -> bool:
    """Whether people made this table themselves."""
    return not any(file.matching(name) for name in (VERSION_COLUMN, KEY, "conflicts_with"))


def columns_of(file: Table, table: ListedTable) -> dict[str, Column]:
    """By the names that monoopt gives them, in whatever letter case they were typed."""
    known, id_heading = (
        {fold(name): name for name in (*table.columns, *OUR_COLUMNS)},
        fold(table.names.heading),
    )
    if is_bare(file):  # then its `reason` is people's own, and must not be written over
        known |= {name: f"{name} (own)" for name in ("line", "row", "kind", *EXPLAINING)}
    if table.names.has_ids and not file.matching("id"):
        known[id_heading] = "id"
    found: dict[str, Column] = {}
    for column in file.columns:
        name = known.get(fold(column.name.removeprefix("'")), column.name)
        if name in found:
            raise MonooptError(f"{file.path.name} has two columns named {quote(name)}. Rename one.")
        found[name] = column if name == "reason" else replace(column, cells=trimmed(undefused(column.cells)))
    return found


def read_decisions(file: Table, table: ListedTable) -> FilledList:
    require_ids(table.names, "decisions")
    found, name = columns_of(file, table), file.path.name
    for needed in ("id", "decision"):
        if needed not in found:
            raise MonooptError(
                f"{name} has no column {quote(needed)}, only {listing(map(quote, found))}. A list of "
                "decisions needs the columns id, decision and new; `relabel --changes` writes one."
            )
    ids, row_of_id = found["id"], {each: row for row, each in enumerate(table.names.keys())}
    keys = [read_key(text) for text in found[KEY].cells.to_pylist()] if KEY in found else [None] * file.n_rows
    columns = {each: column.cells.to_pylist() for each, column in found.items() if each not in EXPLAINING}
    columns["id"] = _ids(ids, keys, row_of_id)
    restore_deleted(columns, keys)
    if VERSION_COLUMN in found:
        columns[VERSION_COLUMN] = _versions(found[VERSION_COLUMN], name)
    for each in {"old", "new", SUGGESTED} & found.keys():
        columns[each] = _levels(found[each], table)
    filled = filled_list(
        columns, table.columns, lambda at: f"{ids.noun.capitalize()} {ids.lines[at]} of {name}"
    )

    ends = [_levels(found[end], table) for end in ("lowest", "highest") if end in found]
    ranges = zip(*ends, strict=True) if ends else [()] * file.n_rows
    offers = _levels(replace(ids, cells=as_cells([key.offered if key else "" for key in keys])), table)
    lines = []
    for line, key, offer, optimal in zip(filled.lines, keys, offers, ranges, strict=True):
        if _is_typed(line, offer if key else None, set(optimal)):
            line = replace(line, is_typed=True)
        lines.append(without_stale_writing(line, key, offer))
    rows = np.array([row_of_id.get(each, -1) if each else -1 for each in columns["id"]], dtype=np.int64)
    return replace(filled, lines=lines, differences=_differences(columns, keys, rows, table))


def refuse_other_rows_key(text: str, key: Key, known: Container[str], place: str) -> None:
    if text and text != key.id and text in known and not may_become(key.id, text):
        raise MonooptError(
            f"{place}: the id is {quote(text)}, but the line's {KEY} is that of {quote(key.id)}. If the line "
            f"was copied for another row, clear its {KEY}. If only some columns were sorted, undo that."
        )


def _ids(column: Column, keys: Sequence[Key | None], known: Mapping[str, int]) -> list[str]:
    """A line's key says which row is meant. Only a line without one goes by its id."""
    texts = column.cells.to_pylist()
    for at, (text, key) in enumerate(zip(texts, keys, strict=True)):
        if key and text != key.id:
            refuse_other_rows_key(text, key, known, column.place(at))
    unkeyed = as_cells(["" if key else text for text, key in zip(texts, keys, strict=True)])
    matched = as_ids(replace(column, cells=unkeyed), known, [key.id for key in keys if key])
    return [key.id if key else each for each, key in zip(matched, keys, strict=True)]


def _versions(column: Column, file_name: str) -> list[int | None]:
    texts, codes = column.distinct
    versions = (positions_of(texts, range(1, VERSION + 1), column.decimal) + 1).tolist()
    for text, version in zip(texts, versions, strict=True):
        if text and not version:
            raise MonooptError(
                f"{file_name} has {VERSION_COLUMN} {quote(text)}; this monoopt reads up to {VERSION}. "
                "Correct the cell, or upgrade monoopt."
            )
    return [versions[code] or None for code in codes]


def _levels(column: Column, table: ListedTable) -> list[Any]:
    """Each cell as the level that it names, or else as it was typed."""
    texts, codes = column.distinct
    ranks = np.maximum(
        *(positions_of(texts, each, column.decimal) for each in (table.spellings, table.levels))
    )
    levels = [table.levels[rank] if rank >= 0 else text for rank, text in zip(ranks, texts, strict=True)]
    return [levels[code] for code in codes.tolist()]


def _is_typed(line: Line, offered: Any, optimal_ends: set[Any]) -> bool:
    """Whether a person put the level into `new`. Without a key, that shows only where no run would have."""
    if line.decision or line.new is None:
        return False
    if offered is not None:
        return bool(line.new != offered)
    if line.kind == LineKind.CHANGE:
        return len(optimal_ends) == 1 and not optimal_ends & {line.new, ""}
    return line.new != line.old and line.probability is None and line.kind != LineKind.GONE


def _differences(
    columns: Mapping[str, list[str]], keys: Sequence[Key | None], rows: Ints, table: ListedTable
) -> dict[int, list[str]]:
    """By line, how its row's values have changed. A checksum that still fits overrules respelt cells."""
    listed = [name for name in table.columns if name in columns]
    stored = np.array([key.checksum if key else "" for key in keys], dtype=str)
    # A line that somebody added with just an id and a decision says nothing of the values.
    is_described = np.array(
        [any(cells) for cells in zip(stored, *(columns[n] for n in listed), strict=True)], bool
    )
    lines = np.flatnonzero((rows >= 0) & is_described)
    for names in (table.columns, listed):  # the model may have gained a criterion
        lines = lines[stored[lines] != np.array(table.checksums(rows[lines], names), dtype=str)]
    found: dict[int, list[str]] = {}
    for name in listed if len(lines) else ():
        column, amounts = table.columns[name], table.amounts.get(name)
        before = [columns[name][at] for at in lines]
        today = trimmed(column.cells.take(rows[lines])).to_pylist()
        is_dated = amounts is not None and amounts.dtype.kind == "M"
        same = np.zeros(len(lines), bool) if is_dated else are_same_numbers(before, today)
        for at, then, now, is_same in zip(lines.tolist(), before, today, same, strict=True):
            if is_same or fold(then) == fold(now):
                continue
            # A spreadsheet may swap day and month, so a date cannot vouch against a checksum.
            if amounts is not None and is_dated and not stored[at]:
                is_same = is_same_date(then, now, amounts[rows[at]], table.table.reading)
            if not is_same:
                found.setdefault(at, []).append(
                    f"{column.name} was {then or 'blank'} and is {now or 'blank'}"
                )
    if len(listed) < len(table.columns):
        for at in lines[stored[lines] != ""].tolist():
            found.setdefault(at, ["its values have changed"])
    return found
