"""The key of a line, which says what the line is about in a form that no spreadsheet respells.

A key is "k", the id, the level that the list offered, and a checksum of the row's values, with hyphens
between the three. The id and the level are UTF-8 in hexadecimal. Further parts follow, each after a full
stop: the words "exception" and "reopened" on such lines; and, where people wrote beside a decision, that
decision and a checksum of each of their cells.
"""

import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.decisions.lines import Decision, Line, LineKind, is_empty
from monoopt.messages import fold
from monoopt.tables.identifiers import RowNames
from monoopt.tables.table import Column, Table, trimmed

_KEY = re.compile(
    r"k([0-9a-f]*)-([0-9a-f]*)-([0-9a-f]{8}|)(\.exception)?(\.reopened)?"
    r"(?:\.(accept|keep|exempt|dismiss)((?:\.[0-9a-f]{8})+))?"
)


class Key(NamedTuple):
    id: str
    offered: str
    checksum: str  # blank if the row has gone
    is_exception: bool = False
    is_reopened: bool = False
    decision: Decision | None = None
    beside: str = ""  # the checksums of what was written beside it


def read_key(text: str) -> Key | None:
    """None for a blank or a damaged key.

    >>> read_key("k332d3132-42-0a1b2c3d.exception")[:4]
    ('3-12', 'B', '0a1b2c3d', True)
    """
    if not (found := _KEY.fullmatch(text.strip().lower())):
        return None
    try:
        known_as, offered = bytes.fromhex(found[1]).decode(), bytes.fromhex(found[2]).decode()
    except ValueError:
        return None
    decision = Decision(found[6]) if found[6] else None
    return Key(known_as, offered, found[3], bool(found[4]), bool(found[5]), decision, found[7] or "")


def key_ending(line: Line) -> str:
    """What a later run must know of the line, however its cells are edited."""
    if not line.decision:
        return ".reopened" if line.earlier else ""
    checksums = "".join(_text_checksum(text) for text in (line.note, *line.own.values()) if text)
    return f".{line.decision}{checksums}" if checksums else ""


def key_of_gone(line: Line) -> str | None:
    offered = "" if line.new is None else str(line.new)
    return line.id and f"k{line.id.encode().hex()}-{offered.encode().hex()}-{key_ending(line)}"


def restore_deleted(columns: dict[str, list[Any]], keys: Sequence[Key | None]) -> None:
    """Deleting `kind` or `earlier` must neither close a line nor change what "accept" means on it."""
    kinds, earlier = (columns.setdefault(name, [""] * len(keys)) for name in ("kind", "earlier"))
    for at, key in enumerate(keys):
        if key and is_empty(kinds[at]) and (key.is_exception or not key.checksum):
            kinds[at] = LineKind.EXCEPTION if key.is_exception else LineKind.GONE
        if is_empty(earlier[at]) and (kinds[at] == LineKind.REOPENED or (key and key.is_reopened)):
            earlier[at] = "one that has been deleted from the list"


def without_stale_writing(line: Line, key: Key | None, offered: Any) -> Line:
    """If the decision was changed in the file, the unchanged writing beside it goes with the old one."""
    if not key or not key.decision:
        return line
    if line.decision == key.decision and (line.decision != Decision.ACCEPT or line.new == offered):
        return line
    note = line.note if _text_checksum(line.note) in key.beside else ""
    own = {name: text for name, text in line.own.items() if _text_checksum(text) in key.beside}
    if not note and not own:
        return line
    old = replace(line, decision=key.decision, new=offered, note=note, own=own)
    return replace(
        line,
        note="" if note else line.note,
        own={name: text for name, text in line.own.items() if name not in own},
        earlier=old.reopened("replaced" if line.decision else "cleared").earlier,
        in_bulk=False,
    )


def _text_checksum(text: str) -> str:
    return f".{zlib.crc32(fold(text).encode()):08x}"


@dataclass(frozen=True)
class ListedTable:
    """What a list of changes needs of its table. ``columns`` are the criteria and segments, by their names in
    a list. ``amounts`` holds the numbers or dates of those that have some, with NaN or NaT for a blank.
    """

    table: Table
    names: RowNames
    levels: Sequence[Any]
    spellings: Sequence[str]
    observed: Ints
    level_cells: Callable[[Ints], Any]
    columns: Mapping[str, Column]
    amounts: Mapping[str, Array]

    def keys(self, rows: Ints, offered: Ints) -> list[str]:
        levels = [*(spelling.encode().hex() for spelling in self.spellings), ""]
        ids = trimmed(self.names.column.cells.take(rows)).to_pylist()
        parts = zip(ids, offered.tolist(), self.checksums(rows), strict=True)
        return [f"k{known_as.encode().hex()}-{levels[rank]}-{checksum}" for known_as, rank, checksum in parts]

    def checksums(self, rows: Ints, only: Collection[str] | None = None) -> list[str]:
        """Of what the cells mean, so that a table that is saved in another spelling gives the same ones."""
        names = sorted((name for name in self.columns if only is None or name in only), key=fold)
        values = np.zeros((len(rows), len(names)), dtype="<f8")
        for at, name in enumerate(names):
            values[:, at] = self._meanings[name][rows]
        content, width = values.tobytes(), 8 * len(names)
        return [f"{zlib.crc32(content[at * width : (at + 1) * width]):08x}" for at in range(len(rows))]

    @cached_property
    def _meanings(self) -> dict[str, Floats]:
        meanings = {}
        for name, column in self.columns.items():
            if (amounts := self.amounts.get(name)) is None:
                texts, codes = column.distinct
                meanings[name] = np.array([zlib.crc32(fold(text).encode()) for text in texts], float)[codes]
            elif amounts.dtype.kind == "M":
                meanings[name] = amounts.astype("datetime64[us]").view(np.int64).astype(float)
            else:
                meanings[name] = amounts + 0.0  # which also turns -0 into 0
        return meanings
