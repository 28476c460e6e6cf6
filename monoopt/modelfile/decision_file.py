"""Read a list of changes that people have filled in. `change_list` writes it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.model.decisions import DecisionTable
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.matching import as_ids, is_same_value, require_ids
from monoopt.tables.levels import positions_of
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, NoRowsError, trimmed
from monoopt.tables.writing import undefused

VERSION_COLUMN, VERSION = "list_version", 1

# Each run writes these anew. All other columns are the criteria's, or people's own.
COMPUTED = (
    *("id", "line", "row", "old", "new", "kind", "lowest", "highest", "conflicts", "conflicts_with"),
    *("reason", "agenda", "pairs_left", "probability_wrong", VERSION_COLUMN),
)
CARRIED = ("decision", "note", "earlier")


def value_columns(data: Dataset) -> dict[str, Column]:
    """The criteria and the segments, by their names in a list."""
    columns = [*(criterion.column for criterion in data.criteria), *data.segments]
    taken = (*COMPUTED, *CARRIED)
    return {f"{each.name} (criterion)" if fold(each.name) in taken else each.name: each for each in columns}


def read_decision_file(path: Path, data: Dataset) -> DecisionTable:
    require_ids(data, "decisions")
    if not (found := read_columns(path, data)):
        return DecisionTable({"id": [], "decision": []})
    for needed in ("id", "decision"):
        if needed not in found:
            raise MonooptError(
                f"{path.name} has no column {quote(needed)}, only {listing(map(quote, found))}. A list of "
                "decisions needs the columns id, decision and new; `relabel --changes` writes one."
            )
    _check_version(path, found)
    columns = {name: trimmed(column.cells).to_pylist() for name, column in found.items()}
    columns["id"] = as_ids(found["id"], data.names.keys())
    for name in {"old", "new"} & found.keys():
        columns[name] = _as_levels(found[name], data)
    values = {name: column for name, column in value_columns(data).items() if name in found}
    typed = {name: list(columns[name]) for name in values}
    ids = found["id"]

    def changes(line: int, row: int) -> list[str]:
        pairs = ((column.name, typed[name][line], column.text(row)) for name, column in values.items())
        return [
            f"{name} was {then or 'blank'} and is {now or 'blank'}"
            for name, then, now in pairs
            if not is_same_value(then, now)
        ]

    return DecisionTable(
        columns, lambda line: f"{ids.noun.capitalize()} {ids.lines[line]} of {path.name}", changes
    )


def read_columns(path: Path, data: Dataset) -> dict[str, Column]:
    """By the names that monoopt gives them, in whatever letter case they were typed."""
    try:
        table = read_table(path, Reading(header=True))
    except NoRowsError:
        return {}
    known = {fold(name): name for name in (*value_columns(data), *COMPUTED, *CARRIED)}
    found: dict[str, Column] = {}
    for column in table.columns:
        name = known.get(fold(column.name.removeprefix("'")), column.name)
        if name in found:
            raise MonooptError(f"{path.name} has two columns named {quote(name)}. Rename one.")
        found[name] = replace(column, cells=undefused(column.cells))
    if "id" not in found and data.names.heading in found:
        found["id"] = found.pop(data.names.heading)
    return found


def _check_version(path: Path, found: Mapping[str, Column]) -> None:
    for text in found[VERSION_COLUMN].distinct[0] if VERSION_COLUMN in found else ():
        if text.strip() and not is_same_value(text, str(VERSION)):
            raise MonooptError(
                f"{path.name} has {VERSION_COLUMN} {quote(text)}; this monoopt reads {VERSION}. Correct the "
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
