"""Whether a new list may replace a file: only a list of ours, and only if nobody's writing is lost."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from monoopt.arrays import Bools
from monoopt.decisions.keys import ListedTable, read_key
from monoopt.decisions.lines import KEY, OUR_COLUMNS, Decision
from monoopt.decisions.reading import columns_of, is_bare, read_file
from monoopt.decisions.respelling import are_same_numbers
from monoopt.errors import MonooptError
from monoopt.messages import fold, plural, quote
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Cells, Table, as_cells, is_blank, mask, to_cells

_NOT_OURS = "is not a list of changes that monoopt wrote"


def would_lose(target: Path, table: ListedTable, columns: Mapping[str, Any]) -> str | None:
    """Completes "it ...", unless these ``columns`` may replace the file."""
    try:
        return _objection(read_file(target, table), table, columns)
    except MonooptError:
        return _NOT_OURS


def would_surely_lose(target: Path, table: ListedTable, carries_forward: bool) -> str | None:
    """A quick look before the work. A list that ``carries_forward`` may yet keep what people wrote."""
    with suppress(MonooptError):
        top = read_table(target, Reading(header=True, quote="double"), top_only=True)
        if carries_forward:
            return _NOT_OURS if is_bare(top) else None
        return _objection(top, table, {})
    return None


def _objection(file: Table, table: ListedTable, columns: Mapping[str, Any]) -> str | None:
    found = {name: column.cells for name, column in columns_of(file, table).items()}
    names = list(found)
    # An earlier run may have had other criteria. They stand before the decisions.
    leading = names[: names.index("decision")] if "decision" in found else []
    supplied = {*OUR_COLUMNS, *table.columns, *filter(table.table.matching, leading)}
    own = [name for name in names if name not in supplied]
    if "decision" in found and (there := _writings(found, own)):
        here = _writings(columns, own) if columns else {}
        if lost := sum(not _is_carried(cells, here.get(line, {})) for line, cells in there.items()):
            return f"holds decisions or notes on {plural(lost, 'line')} that the new list would lose"
    if is_bare(file):
        return _NOT_OURS
    if dropped := [name for name in own if name not in columns]:
        return f"has a column {quote(dropped[0])} that would be lost"
    if len(file.sheets) > 1:
        return "has further sheets that would be lost"
    return "has text outside the table that would be lost" if file.notes else None


def _writings(columns: Mapping[str, Any], own: Sequence[str]) -> dict[str, dict[str, str]]:
    """By the id of each line, what people wrote on it."""
    names = [name for name in ("decision", "note", "earlier", *own) if name in columns]
    blanks = as_cells([""] * len(columns["decision"]))
    ids = next((columns[name] for name in ("id", "line", "row") if name in columns), blanks)
    cells = [to_cells(each) for each in (ids, columns.get(KEY, blanks), columns.get("new", blanks))]
    is_marked = np.logical_or.reduce([~is_blank(to_cells(columns[name])) for name in names])
    lines = np.flatnonzero(is_marked | _differs_from_key(cells[2], cells[1]))
    cells += [to_cells(columns[name]) for name in names]
    found: dict[str, dict[str, str]] = {}
    for known_as, key_text, new, *written in zip(
        *(each.take(lines).to_pylist() for each in cells), strict=True
    ):
        key, texts = (
            read_key(key_text),
            {name: text for name, text in zip(names, written, strict=True) if text},
        )
        if fold(texts.get("decision", "")) == Decision.ACCEPT:
            texts["decision"] = f"accept {new}"
        elif key and new and fold(new) != fold(key.offered) and not are_same_numbers([new], [key.offered])[0]:
            texts["new"] = new
        if texts:
            found[(key.id if key else known_as) or str(texts)] = texts
    return found


def _differs_from_key(new: Cells, keys: Cells) -> Bools:
    levels = new.dictionary_encode()
    offered = as_cells([level.encode().hex() for level in levels.dictionary.to_pylist()]).take(levels.indices)
    return mask(pc.not_equal(offered, pc.replace_substring_regex(keys, "^[^-]*-|-[^-]*$", "")))


def _is_carried(there: Mapping[str, str], here: Mapping[str, str]) -> bool:
    history = fold(here.get("earlier", ""))
    return all(
        fold(text) == fold(here.get(name, "")) or fold(text) in history for name, text in there.items()
    )
