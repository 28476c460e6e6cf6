"""The rows that the report lists or cites, as data for the page's scripts.

A row's *place* is its position among the rows that the page holds: first those of the problem, then the
skipped ones, then those of decisions that were set aside. A column is a list from the first place on, or a
mapping from the few places that have a value.
"""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.decisions.lines import Decision
from monoopt.decisions.standing import ExceptionSource, Standing, State
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria
from monoopt.report.lists import Listing
from monoopt.report.origin import Origin
from monoopt.review.changes import Changes, Kind
from monoopt.review.reasons import causes
from monoopt.solvers.formulation.instance import Instance

_BLANKS = {
    "as-lowest-label": " (a blank goes with the lowest label)",
    "as-highest-label": " (a blank goes with the highest label)",
}


def pack(
    instance: Instance,
    changes: Changes,
    standing: Standing,
    origin: Origin,
    lists: Mapping[str, Listing],
    named: Ints,
) -> dict[str, Any]:
    """``named`` are further rows that the page names."""
    statement, order = instance.statement, instance.statement.order
    shown = np.flatnonzero(np.isin(changes.rows, np.r_[lists["changes"].rows, lists["exceptions"].rows]))
    cited = np.setdiff1d(np.r_[changes.rows[shown], changes.support[shown]], [-1])
    at_length = shown[_needs_words(changes)[shown]]
    mentioned = np.r_[changes.supporters[at_length].ravel(), changes.holders[at_length]]
    rows = [cited, named, mentioned, *(each.rows.ravel() for each in lists.values())]
    held = np.setdiff1d(np.concatenate(rows), [-1])

    def by_place(rows: Ints, values: Any) -> dict[int, Any]:
        return dict(zip(np.searchsorted(held, rows).tolist(), values, strict=True))

    has_ids = statement.rows.has_ids
    compared = [*order.columns, *order.segments] if isinstance(order, Criteria) else []
    texts = [each.all_shown(cited) for each in compared]
    columns: dict[str, Any] = {
        "id": list(map(str, statement.rows.ids_at(held))) if has_ids else [None] * len(held),
        "line": origin.lines[held].tolist(),
        "cells": by_place(cited, zip(*texts, strict=True) if texts else [()] * len(cited)),
        "explained": by_place(changes.rows[shown], _explained(changes, shown, held, compared)),
        "reason": by_place(changes.rows[at_length], causes(instance, changes, at_length)),
        **{name: values[held].tolist() for name, values in _by_row(instance, changes, standing).items()},
        "notes": {},
        "skipped": {},
    }
    places = {name: np.searchsorted(held, each.rows).tolist() for name, each in lists.items()}
    places["skipped"] = [
        _append(columns, name, line, skipped=lacking) for name, line, lacking in origin.skipped
    ]
    if decisions := standing.decisions:
        decided = lists["decisions"].rows
        lines = [decisions.lines[row] for row in decided.tolist()]
        columns["notes"] = by_place(decided, [line.remarks() for line in lines])
        columns["inBulk"] = by_place(decided, [line.in_bulk for line in lines])
        columns["dismissed"] = by_place(decided, [line.decision == Decision.DISMISS for line in lines])
        columns["gone"], places["set-aside"] = {}, []
        for line in decisions.gone:
            if line.id is not None and line.is_written_on:
                state = line.decision or ("open" if line.is_reopened else "")
                facts = {"gone": state, "notes": line.remarks(), "inBulk": line.in_bulk}
                places["set-aside"].append(_append(columns, str(line.id), None, **facts))
    return {
        "levels": [str(level) for level in statement.scale.levels],
        "criteria": [each.title for each in compared],
        "blanks": [_BLANKS.get(str(each.missing), "") if each.blank is not None else "" for each in compared],
        "kinds": [kind.word for kind in Kind],
        "states": {state: state.name.lower() for state in State if state >= 0},
        "sources": {source: source.name.lower() for source in ExceptionSource if source >= 0},
        "isGraph": not compared,
        "listsEveryChange": len(lists["changes"].rows) == lists["changes"].total,
        "hasIds": has_ids,
        "predicts": statement.unlabelled == "predict",
        "noun": origin.noun,
        "columns": columns,
        "lists": places,
    }


def _append(columns: dict[str, Any], name: str, line: int | None, **values: Any) -> int:
    """Add a row that is not in the problem, and return its place."""
    place = len(columns["id"])
    columns["id"].append(name)
    columns["line"].append(line)
    for key, value in values.items():
        columns[key][place] = value
    return place


def _needs_words(changes: Changes) -> Bools:
    """Most reasons are just the label of a supporting row, which the page's scripts put into words."""
    return (changes.supporters[:, 0] < 0) | (changes.holders >= 0) | (changes.kinds == Kind.DECIDED)


def _explained(changes: Changes, shown: Ints, held: Ints, compared: list[Column]) -> list[list[int]]:
    rows, support = changes.rows[shown], changes.support[shown]
    place = np.where(support < 0, -1, np.searchsorted(held, support))
    facts = np.column_stack([changes.conflicts, changes.kinds, changes.lowest, changes.highest])[shown]
    lines: list[list[int]] = np.column_stack([place, facts]).tolist()
    for at, column in enumerate(compared):  # each line ends with the columns in which its two rows differ
        differs = (column.identities(rows) != column.identities(support)) & (support >= 0)
        for line in compress(lines, differs.tolist()):
            line.append(at)
    return lines


def _by_row(instance: Instance, changes: Changes, standing: Standing) -> dict[str, Ints]:
    statement, result, rules = instance.statement, changes.result, instance.statement.rules
    columns = {
        "old": statement.observed,
        "rank": result.ranks,
        "previous": statement.previous,
        "lower": rules.lower,
        "upper": rules.upper,
        "pinned": None if rules.pins is None else rules.pins.astype(int),
        "weight": result.weights if (result.weights != 1).any() else None,
        "source": standing.exception_sources if np.any(result.exceptions) else None,
        "state": standing.states if standing.decisions else None,
    }
    return {name: values for name, values in columns.items() if values is not None}
