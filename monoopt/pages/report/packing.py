"""The rows as data for the page's scripts, packed small enough for a page that opens at once.

A row's *place* is its position among the rows that the page holds. A column is a list over all places, or a
mapping from the few places that have a value.
"""

from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.modelfile.columns.gaps import criterion_gaps, other_gaps
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.outcome import Outcome
from monoopt.pages.report.lists import Lists
from monoopt.pages.report.sign_off import SignOff
from monoopt.tables.identifiers import RowNames

MAX_HELD = 200_000  # of a longer table, the page holds only the rows that it lists or cites

_BLANKS = {
    "as-lowest-label": "missing, which goes with the lowest label",
    "as-highest-label": "missing, which goes with the highest label",
    "apart": "missing",
}

Column = list[Any] | dict[int, Any]


def pack(outcome: Outcome, lists: Lists, sign_off: SignOff | None) -> dict[str, Any]:
    data, explained = outcome.data, lists.explained
    cited = np.unique(explained[["row", "support"]].to_numpy(dtype=np.int64))
    cited = cited[cited >= 0]
    is_complete = data.table.n_rows <= MAX_HELD
    listed = np.concatenate([cited, *(each.rows.ravel() for each in lists.by_name.values())])
    held = np.arange(data.table.n_rows) if is_complete else data.rows[np.unique(listed)]
    places = np.full(data.table.n_rows, -1)
    places[held] = np.arange(len(held))
    packer = _Packer(places[data.rows], len(held))
    lines = data.table.column(data.spec.id).take(held) if data.spec.id else data.table.columns[0].take(held)
    cells = _cells(data, cited)
    columns = {
        "name": list(map(RowNames(lines, True).__getitem__, range(len(held)))) if data.spec.id else {},
        "skipped": _skipped(data) if is_complete and data.skipped else {},
        "cells": packer.sparse(cited, [[each[at] for each in cells.values()] for at in range(len(cited))]),
        **_labels_and_rules(outcome, packer),
        **_reasons(outcome, lists, packer),
        "notes": packer.sparse(np.array([*sign_off.notes], int), [*sign_off.notes.values()])
        if sign_off
        else {},
    }
    return {
        "levels": [str(level) for level in outcome.problem.levels],
        "criteria": list(cells),
        "isGraph": not outcome.problem.order.has_criteria,
        "isComplete": is_complete,
        "hasIds": data.names.has_ids,
        "predicts": outcome.problem.statement.unlabelled == "predict",
        "noun": lines.noun,
        "lineSteps": np.diff(lines.lines, prepend=0).tolist(),
        "columns": columns,
        "lists": {name: packer.place_of_row[each.rows].tolist() for name, each in lists.by_name.items()},
    }


class _Packer:
    """Turns values by row of the problem into columns. A row that the page does not hold has the place -1."""

    def __init__(self, place_of_row: Ints, size: int) -> None:
        self.place_of_row, self._size = place_of_row, size

    def dense(self, values: Any, filler: Any = -1) -> Column:
        column, is_held = np.full(self._size, filler, dtype=object), self.place_of_row >= 0
        column[self.place_of_row[is_held]] = np.asarray(values)[is_held]
        return column.tolist()

    def sparse(self, rows: Ints, values: list[Any]) -> Column:
        pairs = zip(self.place_of_row[rows].tolist(), values, strict=True)
        return {place: value for place, value in pairs if place >= 0}


def _labels_and_rules(outcome: Outcome, packer: _Packer) -> dict[str, Column]:
    rules, words = outcome.problem.statement.rules, outcome.columns()
    by_row = {
        "old": outcome.problem.observed,
        "rank": outcome.result.ranks,
        "previous": outcome.previous.ranks if outcome.previous else None,
        "lower": rules.lower,
        "upper": rules.upper,
    }
    columns = {name: packer.dense(values) for name, values in by_row.items() if values is not None}
    if rules.pins is not None:
        columns["pinned"] = packer.dense(rules.pins.astype(int), 0)
    if outcome.data.spec.weight:
        columns["weight"] = packer.dense(outcome.result.weights, 0)
    for name in words.keys() & {"exception", "decision"}:
        rows = np.flatnonzero(words[name].is_valid())
        columns[name] = packer.sparse(rows, words[name].take(rows).to_pylist())
    return columns


def _reasons(outcome: Outcome, lists: Lists, packer: _Packer) -> dict[str, Column]:
    explained, old, new = lists.explained, outcome.problem.observed, outcome.result.ranks
    rows, support, conflicts = (
        explained[name].to_numpy(np.int64) for name in ("row", "support", "conflicts")
    )
    facts = [np.where(support < 0, -1, packer.place_of_row[support]), conflicts]
    if lists.forced is not None:
        ends = (outcome.problem.scale.ranks(explained[end]) for end in ("lowest", "highest"))
        facts += [explained["forced"].to_numpy(np.int64), *ends]
    # Most reasons are the label of the supporting row. The page words those itself, from the values as typed.
    way = np.sign(new[rows] - old[rows])
    is_by_label = (support >= 0) & (old[support] >= 0) & (way != 0) & (way * (old[support] - new[rows]) >= 0)
    causes = [text.partition(": ")[2] for text in explained["reason"][~is_by_label]]
    return {
        "explained": packer.sparse(rows, np.column_stack(facts).tolist()),
        "reason": packer.sparse(rows[~is_by_label], causes),
    }


def _cells(data: Dataset, rows: Ints) -> dict[str, list[Any]]:
    """By column, each value as it was typed. One that counts as something else is paired with that."""
    cells: dict[str, list[Any]] = {str(name): each.tolist() for name, each in data.cells().iloc[rows].items()}
    for each in data.criteria:
        typed = cells[each.name]
        for at, row in enumerate(rows.tolist()):
            if each.blank is not None and each.blank[row]:
                typed[at] = typed[at], _BLANKS[str(each.spec.missing)]
            elif each.levels and typed[at] != (level := str(each.levels[each.values[row]])):
                typed[at] = typed[at], level
    return cells


def _skipped(data: Dataset) -> Column:
    """For each skipped row, the columns in which it lacks a value."""
    table, label = data.table, data.spec.label
    others = [table.column(name) for name in label.votes or label.raters or label.costs or ()]
    own = None if others and label.column is None else table.column(data.label.name)
    gaps = criterion_gaps(table, {each.name: each.spec for each in data.criteria}, data.spec.missing)
    lacking: dict[int, list[str]] = {}
    for gap in gaps + other_gaps(table, data.spec, own, others, labelled=True):
        for row in np.flatnonzero(gap.rows).tolist():
            lacking.setdefault(row, []).append(gap.column.name)
    return lacking
