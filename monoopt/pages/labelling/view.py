"""What the page shows, as plain data. The learner's own guess is left out, lest it sway the expert."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from monoopt.pages.labelling.cases import Cases, Range
from monoopt.pages.labelling.interview import Interview
from monoopt.pages.labelling.journal import Answer, Keep

_NEIGHBOURS = 2  # on each side
_CONTRADICTED = 4


def describe_table(cases: Cases) -> dict[str, Any]:
    """The part that never changes."""
    data = cases.data
    return {
        "table": data.table.path.name,
        "label": data.label.name,
        "levels": cases.levels,
        "rows": cases.order.n_rows,
        "known": len(cases.known),
        "criteria": [
            *({"name": each.name, "kind": "down" if each.decreasing else "up"} for each in data.criteria),
            *({"name": each.name, "kind": "segment"} for each in data.segments),
        ],
    }


def describe_state(interview: Interview) -> dict[str, Any]:
    question = interview.ask()
    cases, learner, answers = interview.cases, interview.learner, interview.answers
    if contradiction := interview.contradiction():
        row, against = contradiction
        focus = _compare(cases, answers, row, against, _CONTRADICTED)
        stage = "contradiction"
    elif question is not None:
        focus, stage = describe_case(interview, question), "question"
    else:
        focus, stage = None, "spent" if interview.out_of_budget else "exhausted"
    expected = float(learner.expected_errors())
    return {
        "revision": interview.revision,
        "stage": stage,
        "focus": focus,
        "spent": interview.spent,
        "budget": interview.budget,
        "settled": int(np.sum(learner.settled())),
        "expectedWrong": expected,
        "trend": [ask.expected_wrong for ask in interview.asked] + [expected] * (question is None),
        "answers": [
            {"row": row, "name": cases.data.names[row], "answer": answers[row]}
            for row in interview.answered_here
        ],
        "last": _last_step(interview),
    }


def describe_case(interview: Interview, row: int) -> dict[str, Any]:
    """A row beside the nearest answered rows above and below it."""
    answers = interview.answers
    return _compare(interview.cases, answers, row, answers, _NEIGHBOURS)


def _compare(
    cases: Cases, answers: Mapping[int, Range], row: int, candidates: Iterable[int], most: int
) -> dict[str, Any]:
    others = np.array([other for other in candidates if other != row], dtype=np.int64)
    others = others[np.argsort(np.abs(cases.heights[others] - cases.heights[row]), kind="stable")]
    point, points = cases.order.point_of_row[row], cases.order.point_of_row[others]
    below, above = cases.order.below(point)[points], cases.order.above(point)[points]
    sides = {"below": others[below & ~above], "equal": others[below & above], "above": others[above & ~below]}

    def card(shown: int) -> dict[str, Any]:
        return {
            "row": shown,
            "name": cases.data.names[shown],
            "cells": [column.text(shown) for column in cases.shown],
            "places": cases.places[shown].tolist(),
            "answer": answers.get(shown),
        }

    return {
        "case": card(row),
        "details": [(column.name, column.text(row)) for column in cases.other_columns],
        "hidden": sum(len(rows[most:]) for rows in sides.values()),
        **{side: [card(other) for other in rows[:most].tolist()] for side, rows in sides.items()},
    }


def _last_step(interview: Interview) -> str | None:
    if not interview.steps:
        return None
    action = interview.steps[-1].action
    if isinstance(action, Keep):
        return "Kept the answers as they are."
    name = interview.cases.data.names[action.row]
    if isinstance(action, Answer):
        return f"Saved: {name} is {interview.cases.wording(interview.answers[action.row])}."
    return f"Skipped {name}."
