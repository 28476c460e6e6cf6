"""The rules on single rows, as the caller gave them: pins, bounds, caps, exemptions and decisions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.model.decisions import Decisions
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import blanks, frozen, plain, whole_number


@dataclass(frozen=True, eq=False)
class RowRules:
    """``lower`` and ``upper`` hold ranks, or -1 for a row without that bound."""

    pins: Bools | None = None
    lower: Ints | None = None
    upper: Ints | None = None
    max_up: int | None = None
    max_down: int | None = None
    exempt: Bools | None = None
    fewest_exceptions: bool = False
    decisions: Decisions | None = None

    @property
    def caps(self) -> dict[str, int]:
        caps = {"max_down": self.max_down, "max_up": self.max_up}
        return {kind: steps for kind, steps in caps.items() if steps is not None}


def read_row_rules(rows: Rows, scale: Scale, observed: Ints, given: dict[str, Any]) -> RowRules:
    if given["exceptions"] not in ("none", "fewest"):
        raise MonooptError(f"exceptions must be 'none' or 'fewest', not {given['exceptions']!r}.")
    stated = {name: value for name, value in given.items() if value is not None}
    read: dict[str, Any] = {}
    for name, value in stated.items():
        if name in ("max_up", "max_down"):
            read[name] = whole_number(value, name)
        elif name in ("lower", "upper"):
            read[name] = frozen(_read_bound(rows, scale, value, name))
        elif name in ("pins", "exempt"):
            read[name] = frozen(_read_marks(rows, observed, value, name))
    return RowRules(**read, fewest_exceptions=given["exceptions"] == "fewest")


def _read_bound(rows: Rows, scale: Scale, levels: Any, what: str) -> Ints:
    if np.isscalar(levels):
        return np.full(rows.count, scale.rank(levels), dtype=np.int32)
    return rows.read_ranks(levels, scale, what)


def _read_marks(rows: Rows, observed: Ints, values: Any, what: str) -> Bools:
    marks = rows.read(values, what)
    marks = np.where(blanks(marks), False, marks) if marks.dtype.kind in "fO" else marks
    marked = marks == 1
    if (is_other := ~marked & (marks != 0)).any():
        row = int(is_other.argmax())
        raise MonooptError(f"{what} holds {plain(marks[row])!r} for {rows.name(row)}. Give True or False.")
    if (is_blank := marked & (observed < 0)).any():
        row = int(is_blank.argmax())
        state, undo = ("pinned", "unpin it") if what == "pins" else ("exempt", "drop the exemption")
        raise MonooptError(f"{rows.name(row)} is {state} but has no label. Give it one, or {undo}.")
    return marked
