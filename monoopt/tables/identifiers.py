"""What rows are called, and how to spot a column that only names them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monoopt.arrays import Bools
from monoopt.messages import quote
from monoopt.tables.numbers import is_number
from monoopt.tables.table import Column, matches, trimmed

_SAMPLE = 5_000
_ID_NAME = r"(.* )?(id|uuid|guid|identifier)|id .*"
_COUNTER_NAME = (
    r"(.* )?(no|nr|num|number|key|code|ref|serial)|(row|line|record|case|obs|unnamed|column)( ?(names?|\d+))?"
    r"|index|idx|(row|user|customer|cust|loan|case)id|"
)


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


def why_an_id(column: Column, *, alone: bool = False) -> str | None:
    """The sign that a column names rows rather than measures them. A lone criterion hides no other."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    name = " ".join(re.findall(r"[^\W_]+", words.lower()))
    if re.fullmatch(_ID_NAME, name):
        return f"it is named {quote(column.name)}"
    top = column.take(np.arange(min(len(column.lines), _SAMPLE)))
    n_rows, n_distinct = len(top.lines), len(top.distinct[0])
    if n_distinct < 0.9 * n_rows or n_rows < 3:
        return None
    if not matches(top.cells, r"^\s*\d{1,300}(\.0)?\s*$").all():
        is_code = matches(top.cells, r"^\s*[A-Za-z#]+[-_ ]?\d+\s*$").all() or n_rows >= 30
        is_text = matches(top.cells, r"\pL\pL|^\s*\pL").all() and not is_number(top).any()
        return "nearly every row has its own text" if is_code and is_text else None
    if re.fullmatch(_COUNTER_NAME, name):
        return "nearly every row has its own whole number"
    if alone or n_rows < 8:
        return None
    values = np.array([float(text) for text in top.cells.to_pylist()])
    steps = np.diff(values)
    spread = np.ptp(column.plain_numbers) if column.plain_numbers is not None else np.inf
    if (steps == 1).mean() > 0.7 or (n_distinct == n_rows >= 20 and spread < 1.2 * len(column.lines)):
        return "it numbers the rows"
    widths = np.array([len(text.strip().removesuffix(".0")) for text in top.cells.to_pylist()])
    width = np.median(widths)
    is_padded = matches(top.cells, r"^\s*0\d").any()
    # Amounts vary in length, and tend to be round.
    is_serial = (width >= 7 or (width >= 5 and (steps > 0).mean() > 0.8)) and (values % 10 == 0).mean() < 0.5
    if (widths == width).mean() > 0.95 if is_padded else is_serial and (widths == width).mean() > 0.6:
        return f"nearly every row has its own code of about {width:.0f} digits"
    return None
