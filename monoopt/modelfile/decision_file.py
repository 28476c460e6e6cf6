"""Read a list of changes that people have filled in. `change_list` writes it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.model.decisions import DecisionTable
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.earlier_runs.matching import as_ids, is_same_value, require_ids
from monoopt.tables.levels import positions_of
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, NoRowsError, Table, trimmed
from monoopt.tables.writing import undefused

VERSION_COLUMN, VERSION = "list_version", 1
PROBABILITY, SUGGESTED = "probability_wrong", "suggested_label"  # the estimates in a list of suspects
NO_CHANGE = "no change"

# Each run writes these anew. All other columns are the criteria's, or people's own.
_DESCRIBING = ("line", "row", "kind", "lowest", "highest", "conflicts", "reason", "agenda", "pairs_left")
COMPUTED = ("id", "old", "new", *_DESCRIBING, "conflicts_with", PROBABILITY, SUGGESTED, VERSION_COLUMN)
CARRIED = ("decision", "note", "earlier")


def value_columns(data: Dataset) -> dict[str, Column]:
    """The criteria and the segments, by their names in a list."""
    columns = [*(criterion.column for criterion in data.criteria), *data.segments]
    taken = (*COMPUTED, *CARRIED)
    return {f"{each.name} (criterion)" if fold(each.name) in taken else each.name: each for each in columns}


def read_decision_file(path: Path, data: Dataset) -> DecisionTable:
    require_ids(data, "decisions")
    return as_decisions(columns_of(read_list(path), data), data, path.name)


def read_list(path: Path) -> Table:
    """A list may have no lines yet. Its reasons are full of apostrophes, which quote no cell."""
    try:
        return read_table(path, Reading(header=True, quote="double"))
    except NoRowsError:
        names = read_table(path, Reading(header=False, quote="double"))
        return names.with_columns(lambda each: Column(each.text(-1), each.cells[:0], each.lines[:0]))


def columns_of(table: Table, data: Dataset) -> dict[str, Column]:
    """By the names that monoopt gives them, in whatever letter case they were typed."""
    known = {fold(name): name for name in (*value_columns(data), *COMPUTED, *CARRIED)}
    if not any(table.matching(name) for name in (VERSION_COLUMN, "conflicts_with")):
        # People made this table themselves, so its `reason` is theirs, and must not be written over.
        known |= {name: f"{name} (own)" for name in _DESCRIBING if name != fold(data.names.heading)}
    found: dict[str, Column] = {}
    for column in table.columns:
        name = known.get(fold(column.name.removeprefix("'")), column.name)
        if name in found:
            raise MonooptError(f"{table.path.name} has two columns named {quote(name)}. Rename one.")
        found[name] = replace(column, cells=undefused(column.cells))
    if "id" not in found:
        for name in [name for name in found if fold(name) == fold(data.names.heading)][:1]:
            found["id"] = found.pop(name)
    return found


def as_decisions(found: Mapping[str, Column], data: Dataset, file_name: str) -> DecisionTable:
    for needed in ("id", "decision"):
        if needed not in found:
            raise MonooptError(
                f"{file_name} has no column {quote(needed)}, only {listing(map(quote, found))}. A list of "
                "decisions needs the columns id, decision and new; `relabel --changes` writes one."
            )
    _check_version(file_name, found)
    columns = {name: trimmed(column.cells).to_pylist() for name, column in found.items()}
    columns["id"] = as_ids(found["id"], data.names.keys())
    for name in {"old", "new", SUGGESTED} & found.keys():
        columns[name] = _as_levels(found[name], data)
    values = {name: column for name, column in value_columns(data).items() if name in found}
    ids = found["id"]

    @cache
    def changes(line: int, row: int) -> list[str]:
        pairs = ((column.name, columns[name][line], column.text(row)) for name, column in values.items())
        return [
            f"{name} was {then or 'blank'} and is {now or 'blank'}"
            for name, then, now in pairs
            if then != now and not is_same_value(then, now)
        ]

    return DecisionTable(
        columns,
        lambda line: f"{ids.noun.capitalize()} {ids.lines[line]} of {file_name}",
        lambda line, row: list(changes(line, row)),
    )


def with_line(table: DecisionTable, data: Dataset, row: int, cells: Mapping[str, Any]) -> DecisionTable:
    """The table with these cells on the row's line, which then describes the row as it is today."""
    ids, known_as, rank = table.columns["id"], _id_of(row, data), data.label.ranks[row]
    size = len(ids)
    line = ids.index(known_as) if known_as in ids else size
    today = {name: column.text(row) for name, column in value_columns(data).items()}
    today |= {"id": known_as, "old": data.label.levels[rank] if rank >= 0 else "", "kind": NO_CHANGE}
    cells = {name: value for name, value in today.items() if name in table.columns} | dict(cells)
    columns = {name: list(table.columns.get(name, [""] * size)) for name in {**table.columns, **cells}}
    for name, column in columns.items():
        column += [""] * (line == size)
        column[line] = cells.get(name, column[line])
    return DecisionTable(
        columns,
        lambda at: f"The line of {data.names[row]}" if at == line else table.place(at),
        lambda at, its_row: table.changes(at, its_row) if table.changes and at != line else [],
    )


def _id_of(row: int, data: Dataset) -> str:
    return str(trimmed(data.names.column.cells[row : row + 1])[0].as_py())


def _check_version(file_name: str, found: Mapping[str, Column]) -> None:
    for text in found[VERSION_COLUMN].distinct[0] if VERSION_COLUMN in found else ():
        if text.strip() and not is_same_value(text, str(VERSION)):
            raise MonooptError(
                f"{file_name} has {VERSION_COLUMN} {quote(text)}; this monoopt reads {VERSION}. Correct the "
                "cell, or upgrade monoopt."
            )


def _as_levels(column: Column, data: Dataset) -> list[Any]:
    """Each cell as the level that it names, or else as it was typed."""
    label, texts = data.label, trimmed(column.cells).to_pylist()
    by_spelling, by_level = (
        positions_of(texts, names, column.decimal) for names in (label.spellings, label.levels)
    )
    ranks = [max(pair) for pair in zip(by_spelling.tolist(), by_level.tolist(), strict=True)]
    return [label.levels[rank] if rank >= 0 else text for rank, text in zip(ranks, texts, strict=True)]
