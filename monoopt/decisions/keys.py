"""The key of a line, which says what the line is about in a form that no spreadsheet respells.

A key is "k", the id, the level that the list offered, and a checksum of the row's values, with hyphens
between the three. The id and the level are UTF-8 in hexadecimal. Where people wrote beside a decision, that
decision and a checksum of each of their cells follow, each after a full stop.
"""

import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.decisions.lines import Decision, Line
from monoopt.messages import fold
from monoopt.tables.identifiers import RowNames
from monoopt.tables.table import Column, Table, trimmed

_KEY = re.compile(
    r"k([0-9a-f]*)-([0-9a-f]*)-([0-9a-f]{8}|)(?:\.(accept|keep|exempt|dismiss)((?:\.[0-9a-f]{8})+))?"
)


class Key(NamedTuple):
    id: str
    offered: str
    checksum: str
    decision: Decision | None = None
    beside: str = ""  # the checksums of what was written beside it

    def __str__(self) -> str:
        return f"k{self.id.encode().hex()}-{self.offered.encode().hex()}-{self.checksum}"


def read_key(text: str) -> Key | None:
    """None for a blank or a damaged key.

    >>> read_key(str(Key("3-12", "B", "0a1b2c3d")))
    Key(id='3-12', offered='B', checksum='0a1b2c3d', decision=None, beside='')
    """
    if not (found := _KEY.fullmatch(text.strip().lower())):
        return None
    try:
        known_as, offered = bytes.fromhex(found[1]).decode(), bytes.fromhex(found[2]).decode()
    except ValueError:
        return None
    return Key(known_as, offered, found[3], Decision(found[4]) if found[4] else None, found[5] or "")


def key_ending(line: Line) -> str:
    """By which a later run can tell that the decision was changed, and the writing beside it was not."""
    checksums = "".join(text_checksum(text) for text in (line.note, *line.own.values()) if text)
    return f".{line.decision}{checksums}" if line.decision and checksums else ""


def text_checksum(text: str) -> str:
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
        if new := [row for row in rows.tolist() if row not in self._key_parts]:
            ids = trimmed(self.names.column.cells.take(new)).to_pylist()
            parts = zip([each.encode().hex() for each in ids], self.checksums(np.array(new)), strict=True)
            self._key_parts.update(zip(new, parts, strict=True))
        pairs = zip(map(self._key_parts.__getitem__, rows.tolist()), offered.tolist(), strict=True)
        return [f"k{known_as}-{levels[rank]}-{checksum}" for (known_as, checksum), rank in pairs]

    @cached_property
    def _key_parts(self) -> dict[int, tuple[str, str]]:
        """By row, those that were worked out: a review saves the same lines at every step."""
        return {}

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
