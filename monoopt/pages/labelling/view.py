"""What the page shows, as plain data. A question comes without the learner's guess, lest that sway."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from monoopt.active.events import Answer as StandingAnswer
from monoopt.modelfile.columns.criteria import Criterion
from monoopt.pages.labelling.cases import Cases, Range
from monoopt.pages.labelling.findings import Findings
from monoopt.pages.labelling.interview import Interview
from monoopt.pages.labelling.journal import Answer, Keep, Skip

_NEIGHBOURS = 2  # on each side
_CONTRADICTED = 4
_DISAGREEMENTS = 200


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
            *({"name": each.name, "note": _note(each)} for each in data.criteria),
            *({"name": each.name, "note": "compared only within"} for each in data.segments),
        ],
    }


def _note(criterion: Criterion) -> str:
    notes = {"less ranks higher": criterion.decreasing, "compared in bands": criterion.unbanded is not None}
    return ", ".join(note for note, applies in notes.items() if applies)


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
    expected, trend = float(learner.expected_errors()), [ask.expected_wrong for ask in interview.asked]
    if question is None:
        trend.append(expected)
    return {
        "revision": interview.revision,
        "stage": stage,
        "focus": focus,
        "spent": interview.spent,
        "budget": interview.budget,
        "settled": int(np.sum(learner.settled())),
        "expectedWrong": expected,
        "expectedRange": learner.expected_error_range(),
        "overruled": len(Findings(interview, own_only=True).overruled),
        "trend": trend,
        "answers": [
            {"row": row, "name": cases.data.names[row], "answer": answers[row]}
            for row in interview.answered_by(interview.expert)
        ],
        "last": _last_step(interview),
        "canUndo": interview.can_undo,
    }


def describe_findings(interview: Interview, *, own_only: bool = False) -> dict[str, Any]:
    """What became of the answers. Until an expert is finishing, the others' answers could sway them."""
    cases, visible = interview.cases, interview.visible_answers()
    findings = Findings(interview, own_only=own_only)
    probabilities = interview.learner.probabilities()

    def entry(answer: StandingAnswer) -> dict[str, Any]:
        return {
            "row": answer.row,
            "name": cases.data.names[answer.row],
            "cells": [column.shown(answer.row) for column in cases.shown],
            "answer": answer.ranks,
            "author": findings.author(answer),
            "canInsist": visible.get(answer.row) == answer,
            "label": int(findings.ranks[answer.row]),
        }

    def overruled(answer: StandingAnswer) -> dict[str, Any]:
        chance = probabilities[answer.row, answer.ranks[0] : answer.ranks[1] + 1].sum()
        return entry(answer) | {"probability": float(chance), "reason": findings.reason(answer)}

    return {
        "isWhole": len(findings.answers) == len(interview.learner.answers),
        "overruled": [overruled(answer) for answer in findings.overruled],
        "insisted": [entry(answer) for answer in findings.answers if answer.certain],
        "disagreements": [list(map(entry, pair)) for pair in findings.disagreements[:_DISAGREEMENTS]],
        "disagreementCount": len(findings.disagreements),
        "experts": findings.error_rates() if findings.has_named_experts else [],
    }


def describe_case(interview: Interview, row: int) -> dict[str, Any]:
    """A row beside the nearest answered rows above and below it. An overruled answer would be a bad guide."""
    findings = Findings(interview, own_only=True)
    upheld = [answer.row for answer in findings.answers if not findings.is_overruled(answer)]
    return _compare(interview.cases, interview.answers, row, upheld, _NEIGHBOURS)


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
            "cells": [column.shown(shown) for column in cases.shown],
            "places": [
                None if each.blank is not None and each.blank[shown] else place
                for each, place in zip(cases.data.criteria, cases.places[shown].tolist(), strict=True)
            ],
            "answer": answers.get(shown),
        }

    return {
        "case": card(row),
        "details": [(column.name, column.shown(row)) for column in cases.other_columns],
        "hidden": sum(len(rows[most:]) for rows in sides.values()),
        **{side: [card(other) for other in rows[:most].tolist()] for side, rows in sides.items()},
    }


def _last_step(interview: Interview) -> str | None:
    names, undone = interview.cases.data.names, interview.undone
    if undone and undone.action.expert == interview.expert:
        action = undone.action
        if isinstance(action, Keep):
            return "Undid keeping the answers as they are."
        if isinstance(action, Skip):
            return f"Undid skipping {names[action.row]}."
        what = "insisting on" if action.certain else "the answer"
        text = f"Undid {what} {_wording(interview.cases, action)} for {names[action.row]}."
        restored = None if action.certain else interview.answers.get(action.row)
        return f"{text} It is {interview.cases.wording(restored)} again." if restored else text
    if not interview.can_undo:
        return None
    action = interview.steps[-1].action
    if isinstance(action, Keep):
        return "Kept the answers as they are."
    if isinstance(action, Skip):
        return f"Skipped {names[action.row]}."
    verb = "Insisted" if action.certain else "Saved"
    return f"{verb}: {names[action.row]} is {_wording(interview.cases, action)}."


def _wording(cases: Cases, answer: Answer) -> str:
    return cases.wording(cases.ranks(answer.lowest, answer.highest))
