"""A row beside the rows that speak against its label, or else beside those that are most like it."""

from functools import cached_property
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.modelfile.dataset import Dataset
from monoopt.pages.review.review import Attempt

_SHOWN = 3
_STANDINGS = ("does not compare", "at least as good", "no better", "equal")


class Evidence:
    def __init__(self, data: Dataset) -> None:
        self._data = data

    def of(self, now: Attempt, row: int, cited: list[int]) -> dict[str, Any]:
        data, order, pins = self._data, now.problem.order, now.problem.statement.rules.pins
        compared = [*(each.column for each in data.criteria), *data.segments]
        conflicts = now.problem.conflicts(row)
        clashing = [each.rows for each in now.clash.clashes if row in each.rows] if now.clash else []
        cited = [other for pair in clashing for other in pair if other != row] or cited
        others = list(cited or conflicts[:_SHOWN])[:_SHOWN]
        are_similar, others = not others, others or self._most_similar(row).tolist()
        above, below = (side(order.point_of_row[row]) for side in (order.above, order.below))

        def card(each: int) -> dict[str, Any]:
            point = order.point_of_row[each]
            return {
                "row": int(each),
                "name": data.names[each],
                "standing": _STANDINGS[int(above[point]) + 2 * int(below[point])],
                "cells": [column.shown(each) for column in compared],
                "better": [int(np.sign(places[each] - places[row])) for places in self._places],
                "old": int(data.label.ranks[each]),
                "new": int(now.standing.result.ranks[each]) if now.standing else None,
                "decision": line.decision if (line := now.decisions.lines.get(each)) and line.binds else None,
                "pinned": pins is not None and bool(pins[each]),
            }

        shown = {data.label.name, data.names.heading, *(column.name for column in compared)}
        rest = [column for column in data.table.columns if column.name not in shown]
        return {
            "cards": [card(each) for each in (row, *others)],
            "similar": are_similar,
            "conflicts": len(conflicts),
            "details": [[column.name, column.shown(int(data.rows[row]))] for column in rest],
        }

    @cached_property
    def _places(self) -> list[Array]:
        """For each criterion, the share of the rows that each row beats."""
        rising = (criterion.rising() for criterion in self._data.criteria)
        return [np.searchsorted(np.sort(values), values) / len(values) for values in rising]

    def _most_similar(self, row: int) -> Ints:
        candidates = self._data.label.ranks >= 0 if self._places else np.zeros(self._data.n_rows, bool)
        for column in self._data.segments:
            candidates &= column.distinct[1] == column.distinct[1][row]
        candidates[row] = False
        rows = np.flatnonzero(candidates)
        distances = sum((np.abs(places[rows] - places[row]) for places in self._places), np.zeros(len(rows)))
        return rows[np.argsort(distances, kind="stable")[:_SHOWN]]
