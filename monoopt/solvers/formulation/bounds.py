"""The range of ranks that pins, bounds, caps and decisions leave each row, and why."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.model.statement import Statement
from monoopt.model.summary import forbidden_move

EVERY_ROW = -1
Rule = tuple[str, int]  # a kind, and its row or EVERY_ROW

_DEMANDS = {
    "lower": "must be at least",
    "upper": "must be at most",
    "accept": "is accepted at",
    "keep": "is kept at",
}


class Bounds:
    """``ranges[kind]`` holds the least and the greatest rank that one kind of rule allows each row.

    The rows in ``exempt`` have no rules. Those in ``excusable`` may leave their range, as exceptions.
    """

    def __init__(self, statement: Statement) -> None:
        self._statement, rules, observed = statement, statement.rules, statement.observed
        self._top, self.caps = statement.n_levels - 1, rules.caps
        self.ranges: dict[str, tuple[Ints, Ints]] = {}
        self.exempt = _exempt_rows(statement)
        if decided := rules.decisions:
            kept = observed[decided.kept]
            for kind, rows, ranks in (
                ("accept", decided.accepted, decided.accepted_ranks),
                ("keep", decided.kept, kept),
            ):
                fixed = np.full(statement.n_rows, -1, dtype=np.int32)
                fixed[rows] = ranks
                self._add(kind, fixed, fixed)
        if rules.pins is not None:
            self._add("pin", *[np.where(rules.pins, observed, -1)] * 2)
        if rules.lower is not None or rules.upper is not None:
            least, greatest = (-1 if each is None else each for each in (rules.lower, rules.upper))
            same = least == greatest
            self._add("fixed", *[np.where(same, least, -1)] * 2)
            self._add("lower", np.where(same, -1, least), -1)
            self._add("upper", -1, np.where(same, -1, greatest))
        for kind, steps in self.caps.items():
            reach = observed + min(steps, self._top) * (1 if kind == "max_up" else -1)
            limit = np.where(observed < 0, -1, reach.clip(0, self._top))
            self._add(kind, *((-1, limit) if kind == "max_up" else (limit, -1)))
        self.excusable = self._excusable_rows() if rules.fewest_exceptions and self else None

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
        lows = np.zeros(self._statement.n_rows, dtype=np.int32)
        highs = np.full(self._statement.n_rows, self._top, dtype=np.int32)
        for kind, (least, greatest) in self.ranges.items():
            rows: Any = [EVERY_ROW] if only is None else [row for each, row in only if each == kind]
            rows = slice(None) if rows == [EVERY_ROW] else rows
            lows[rows], highs[rows] = (
                np.maximum(lows[rows], least[rows]),
                np.minimum(highs[rows], greatest[rows]),
            )
        return lows, highs

    def hard(self, only: Iterable[Rule] | None = None) -> tuple[Ints, Ints]:
        """As `of_rows`, without the ranges that a row may leave as an exception."""
        lows, highs = self.of_rows(only)
        if self.excusable is not None:
            lows[self.excusable], highs[self.excusable] = 0, self._top
        return lows, highs

    def tightest(self, row: int, side: int) -> Rule:
        """The rule that sets the row's least (side 0) or greatest (side 1) rank."""
        return (min if side else max)(self.ranges, key=lambda kind: self.ranges[kind][side][row]), row

    def describe(self, rule: Rule) -> str:
        (kind, row), statement = rule, self._statement
        if kind in self.caps:
            move = forbidden_move(kind, self.caps[kind])
            if row == EVERY_ROW:
                return f"no row may move {move}"
            label = statement.scale.levels[statement.observed[row]]
            return f"{statement.rows.name(row)} is {label!r} and may not move {move}"
        level = statement.scale.levels[self.ranges[kind][kind == "upper"][row]]
        return f"{statement.rows.name(row)} {_DEMANDS.get(kind, 'is pinned to')} {level!r}"

    def _add(self, kind: str, least: Any, greatest: Any) -> None:
        """-1 stands for no limit."""
        least, greatest = np.broadcast_arrays(least, greatest)
        if self.exempt is not None:
            least, greatest = np.where(self.exempt, -1, least), np.where(self.exempt, -1, greatest)
        if (least > 0).any() or ((greatest >= 0) & (greatest < self._top)).any():
            self.ranges[kind] = np.maximum(least, 0), np.where(greatest < 0, self._top, greatest)

    def _excusable_rows(self) -> Bools:
        """Those that could be exempt: they have a label to keep, and nobody has decided them."""
        excusable = self._statement.observed >= 0
        if decided := self._statement.rules.decisions:
            excusable[decided.accepted] = excusable[decided.kept] = False
        return excusable


def _exempt_rows(statement: Statement) -> Bools | None:
    """The rows that keep their label, or their blank, and bind no other. None if there are none."""
    rules, skips = statement.rules, statement.unlabelled == "skip"
    exempt = statement.observed < 0 if skips else np.zeros(statement.n_rows, dtype=bool)
    if rules.exempt is not None:
        exempt |= rules.exempt
    if decided := rules.decisions:
        # A decision on a row is later, and more particular, than a column of exemptions.
        exempt[decided.accepted] = exempt[decided.kept] = False
        exempt[decided.exempt] = True
    return exempt if exempt.any() else None
