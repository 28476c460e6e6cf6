"""What rows are called."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.tables.table import Column, trimmed


@dataclass(frozen=True)
class RowNames:
    """Rows go by the user's ids, or else by their lines. Names are made on demand: few are ever shown."""

    column: Column
    has_ids: bool

    @property
    def heading(self) -> str:
        return self.column.name if self.has_ids else self.column.noun

    @cached_property
    def _is_repeated(self) -> Bools:
        codes = self.column.distinct[1]
        return np.bincount(codes)[codes] > 1

    def keys(self) -> list[str]:
        """Each row's id as plain text. Rows without an id column go by their lines."""
        if self.has_ids:
            return trimmed(self.column.cells).to_pylist()
        return self.at(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.column.lines)

    def __getitem__(self, row: int) -> str:
        return self._name(self.column.text(row) if self.has_ids else "", row)

    def at(self, rows: Ints) -> list[str]:
        """Many names, far faster than one by one."""
        texts = self.column.cells.take(rows).to_pylist() if self.has_ids else [""] * len(rows)
        return list(map(self._name, map(str.strip, texts), rows.tolist()))

    def _name(self, text: str, row: int) -> str:
        if text and not self._is_repeated[row]:
            return text
        line = f"{self.column.noun} {self.column.lines[row]}"
        return f"{text} ({line})" if text else line
