"""What rows are called."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools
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
        return [self[row] for row in range(len(self))]

    def __len__(self) -> int:
        return len(self.column.lines)

    def __getitem__(self, row: int) -> str:
        line = f"{self.column.noun} {self.column.lines[row]}"
        if not self.has_ids or not (text := self.column.text(row)):
            return line
        return f"{text} ({line})" if self._is_repeated[row] else text
