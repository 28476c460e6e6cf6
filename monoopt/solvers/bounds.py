"""Pins, bounds and caps: the rules that limit one row at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import InfeasibleError, MonooptError
from monoopt.messages import plural
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import blanks, plain, whole_number
from monoopt.order.base import Order

EVERY_ROW = -1
Rule = tuple[str, int]  # a kind, and its row or EVERY_ROW


class Bounds:
    """``ranges[kind]`` holds the least and the greatest rank that one kind of rule allows each row."""

    def __init__(self, rows: Rows, scale: Scale, observed: Ints, given: dict[str, Any]) -> None:
        self._rows, self._scale, self._observed = rows, scale, observed
        self._top = len(scale) - 1
        self.ranges: dict[str, tuple[Ints, Ints]] = {}
        self.caps = {
            kind: whole_number(given[kind], kind)
            for kind in ("max_down", "max_up")
            if given[kind] is not None
        }
        if given["pins"] is not None:
            self._add("pin", *[self._pinned_ranks(given["pins"])] * 2)
        if given["lower"] is not None or given["upper"] is not None:
            least, greatest = (self._read(given[side], side) for side in ("lower", "upper"))
            same = least == greatest
            self._add("fixed", *[np.where(same, least, -1)] * 2)
            self._add("lower", np.where(same, -1, least), -1)
            self._add("upper", -1, np.where(same, -1, greatest))
        for kind, steps in self.caps.items():
            reach = observed + min(steps, self._top) * (1 if kind == "max_up" else -1)
            limit = np.where(observed < 0, -1, reach.clip(0, self._top))
            self._add(kind, *((-1, limit) if kind == "max_up" else (limit, -1)))

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def rules(self) -> list[Rule]:
        return [
            (kind, int(row))
            for kind, (lows, highs) in self.ranges.items()
            for row in (
                [EVERY_ROW] if kind in self.caps else np.flatnonzero((lows > 0) | (highs < self._top))
            )
        ]

    def of_rows(self, only: Iterable[Rule] | None = None) -> tuple[Ints, Ints]:
        """Each row's least and greatest rank, under all the rules or ``only`` some."""
        lows = np.zeros(self._rows.count, dtype=np.int32)
        highs = np.full(self._rows.count, self._top, dtype=np.int32)
        for kind, (least, greatest) in self.ranges.items():
            rows: Any = [EVERY_ROW] if only is None else [row for each, row in only if each == kind]
            rows = slice(None) if rows == [EVERY_ROW] else rows
            lows[rows], highs[rows] = (
                np.maximum(lows[rows], least[rows]),
                np.minimum(highs[rows], greatest[rows]),
            )
        return lows, highs

    def of_points(self, order: Order, only: Iterable[Rule] | None = None) -> tuple[Ints, Ints]:
        """The bounds with all that follows from them along the order."""
        if not self:
            return np.zeros(order.n_points, np.int32), np.full(order.n_points, self._top, np.int32)
        row_lows, row_highs = self.of_rows(only)
        lows = order.max_below(order.gather(np.maximum, row_lows))
        highs = order.min_above(order.gather(np.minimum, row_highs))
        if (lows > highs).any():
            rows = np.flatnonzero(row_lows > highs[order.point_of_row])[:1]
            partner = order.find_conflicts(rows, row_lows[rows], row_highs, downwards=False, count=1)
            raise self._clash(order, int(rows[0]), int(partner[0, 0]))
        return lows, highs

    def tightest(self, row: int, side: int) -> Rule:
        """The rule that sets the row's least (side 0) or greatest (side 1) rank."""
        return (min if side else max)(self.ranges, key=lambda kind: self.ranges[kind][side][row]), row

    def describe(self, rule: Rule) -> str:
        kind, row = rule
        if kind in self.caps:
            way, steps = kind.removeprefix("max_"), self.caps[kind]
            move = f"more than {plural(steps, 'step')} {way}" if steps else way
            if row == EVERY_ROW:
                return f"no row may move {move}"
            label = self._scale.levels[self._observed[row]]
            return f"{self._rows.name(row)} is {label!r} and may not move {move}"
        level = self._scale.levels[self.ranges[kind][kind == "upper"][row]]
        demand = {"lower": "must be at least", "upper": "must be at most"}.get(kind, "is pinned to")
        return f"{self._rows.name(row)} {demand} {level!r}"

    def _clash(self, order: Order, lower: int, upper: int) -> InfeasibleError:
        rules = [self.describe(self.tightest(lower, 0)), self.describe(self.tightest(upper, 1))]
        if lower == upper:
            return InfeasibleError(f"The rules clash: {rules[0]}, and {rules[1]}. Relax one of them.", rules)
        return InfeasibleError(
            f"The rules clash: {rules[0]}, and {rules[1]}, yet {self._rows.name(upper)} is at least as good "
            f"as {self._rows.name(lower)} {order.compare(lower, upper)}. "
            "Relax one of the two, or check the order.",
            rules,
        )

    def _add(self, kind: str, least: Any, greatest: Any) -> None:
        least, greatest = np.broadcast_arrays(least, greatest)
        if (least > 0).any() or ((greatest >= 0) & (greatest < self._top)).any():
            self.ranges[kind] = np.maximum(least, 0), np.where(greatest < 0, self._top, greatest)

    def _read(self, levels: Any, what: str) -> Ints:
        if levels is None or np.isscalar(levels):
            return np.full(
                self._rows.count, -1 if levels is None else self._scale.rank(levels), dtype=np.int32
            )
        return self._rows.read_ranks(levels, self._scale, what)

    def _pinned_ranks(self, pins: Any) -> Ints:
        marks = self._rows.read(pins, "pins")
        marks = np.where(blanks(marks), False, marks) if marks.dtype.kind in "fO" else marks
        pinned = marks == 1
        for row in np.flatnonzero(~pinned & (marks != 0))[:1]:
            raise MonooptError(
                f"pins holds {plain(marks[row])!r} for {self._rows.name(row)}. Give True or False."
            )
        for row in np.flatnonzero(pinned & (self._observed < 0))[:1]:
            raise MonooptError(
                f"{self._rows.name(row)} is pinned but has no label. Give it one, or unpin it."
            )
        return np.where(pinned, self._observed, -1)
