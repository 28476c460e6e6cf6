"""A review as the page shows it. Levels go by rank, and -1 is a blank."""

import unicodedata
from collections import Counter
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from monoopt.arrays import Ints
from monoopt.decisions.standing import ExceptionSource
from monoopt.errors import InfeasibleError, TimeLimitError
from monoopt.messages import fold
from monoopt.modelfile.dataset import Dataset
from monoopt.pages.review.review import LONGEST_NOTE, Attempt, Choice, Review
from monoopt.review.changes import Kind
from monoopt.review.reasons import causes

Content = dict[str, Any]

_PAGE = 100
_NAMED = 3
_MOST_SEGMENTS = 500  # in a menu; the search finds the lines of any other


class Filter(BaseModel):
    """Which lines are shown. ``segment`` is a segment column's place, and the code of one of its values."""

    text: str = ""
    shown: Literal["all", "waiting", "decided"] = "all"
    kind: str | None = None
    direction: Literal["up", "down"] | None = None
    steps: int | None = None
    segment: tuple[int, int] | None = None


def describe_table(data: Dataset) -> Content:
    criteria = [[each.name, "less ranks higher" if each.decreasing else ""] for each in data.criteria]
    return {
        "name": data.table.path.name,
        "label": data.label.name,
        "levels": list(data.label.spellings),
        "columns": criteria + [[column.name, "segment"] for column in data.segments],
        "segments": [[column.name, column.distinct[0][:_MOST_SEGMENTS]] for column in data.segments],
        "longest_note": LONGEST_NOTE,
    }


def describe_state(review: Review) -> Content:
    standing, decisions = review.now.standing, review.now.decisions
    return {
        "revision": review.revision,
        "undo": review.last_step,
        "file": review.stored.path.name,
        "file_notice": review.stored.notice,
        "lacks_explanations": review.lacks_explanations,
        "clash": review.now.clash and _describe_clash(review, review.now.clash),
        "loss": standing and standing.result.loss,
        "status": standing and standing.result.status,
        "open": standing.n_open if standing else 0,
        "open_changes": standing.open_changes if standing else 0,
        "open_exceptions": standing.open_exceptions if standing else 0,
        "reopened": standing.open_earlier if standing else 0,
        "suspects": len(review.waiting) - standing.n_open if standing else 0,
        "decided": sum(bool(line.decision) for line in (*decisions.lines.values(), *decisions.gone)),
        "in_bulk": decisions.n_bulk,
        "first": review.waiting[0] if review.waiting else None,
    }


def describe_line(review: Review, row: int) -> Content:
    line, rows = review.line(row), review.rows
    place = rows.index(row) if row in rows else None
    standing, pins = review.now.standing, review.now.problem.statement.rules.pins
    return _entry(review, row) | {
        "earlier": line.earlier,
        "can_dismiss": line.is_reopened and review.agreement(row) == "dismiss",
        "typed": str(line.new) if line.is_typed else None,
        "repaired": int(standing.result.ranks[row]) if standing and row >= 0 else None,
        "pinned": bool(row >= 0 and pins is not None and pins[row]),
        "suggested": review.now.decisions.rank_of.get(line.suggested, -1),
        "written": list(line.own.items()),
        "place": place,
        "lines": len(rows),
        "before": rows[place - 1] if place else None,
        "after": rows[place + 1] if place is not None and place + 1 < len(rows) else None,
    }


def explain_line(review: Review, row: int) -> tuple[Content, list[int]]:
    """The kind and the reason of a line, and the rows that the reason rests on."""
    changes = review.changes
    if changes is None or not len(at := np.flatnonzero(changes.rows == row)):
        return {"kind": "", "reason": ""}, []
    cited = dict.fromkeys([int(changes.support[at[0]]), *changes.partners[at[0]].tolist()])
    reason = causes(review.now.problem.instance, changes, at)[0]
    return {"kind": Kind(changes.kinds[at[0]]).word, "reason": reason}, [each for each in cited if each >= 0]


def next_row(waiting: list[int], waited: list[int], decided: int) -> int | None:
    """The first line that waits. Those that ``waited`` before the one just decided were passed over."""
    passed = {decided, *waited[: waited.index(decided)]} if decided in waited else {decided}
    return min(waiting, key=passed.__contains__, default=None)


# The list


def shown_rows(review: Review, wanted: Filter) -> list[int]:
    """With a search, lines whose id or note holds the text, and then rows of the table that have no line."""
    rows = review.waiting if wanted.shown == "waiting" else review.rows
    if wanted.shown == "decided":
        rows = [row for row in rows if review.line(row).decision]
    if text := _plain(wanted.text):
        noted = {row for row in rows if text in _plain(review.line(row).note)}
        rows = [row for row in rows if row in noted or text in _plain(review.name(row))]
        if wanted.shown == "all":
            rows += sorted({row for row, each in enumerate(review.ids) if text in _plain(each)} - set(rows))
        rows.sort(key=lambda row: _plain(review.name(row)) != text)
    if wanted.kind:
        kinds = _kinds(review)
        rows = [row for row in rows if wanted.kind in kinds.get(row, ())]
    if wanted.direction or wanted.steps or wanted.segment:
        rows = [row for row in rows if row >= 0 and _has_move(review, row, wanted)]
    return rows


def search(review: Review, wanted: Filter, pages: int, around: int | None) -> Content:
    rows = shown_rows(review, wanted)
    # A long list is shown from a little above the line in view.
    start = max(0, rows.index(around) - pages * _PAGE // 2) if not wanted.text and around in rows else 0
    return {
        "count": len(rows),
        "waiting": len(set(rows).intersection(review.waiting)),
        "lines": [_entry(review, row) for row in rows[start : start + pages * _PAGE]],
    }


def _has_move(review: Review, row: int, wanted: Filter) -> bool:
    move, segments = review.proposal(row) - int(review.data.label.ranks[row]), review.data.segments
    if wanted.direction and (move <= 0 if wanted.direction == "up" else move >= 0):
        return False
    if wanted.steps and min(abs(move), 3) != wanted.steps:
        return False
    column, code = wanted.segment or (0, None)
    return code is None or (0 <= column < len(segments) and segments[column].distinct[1][row] == code)


def _kinds(review: Review) -> dict[int, set[str]]:
    """A line can be of several kinds, such as a forced change that was reopened."""
    kinds: dict[int, set[str]] = {row: {"gone"} if row < 0 else set() for row in review.rows}
    if changes := review.changes:
        for row, kind in zip(changes.rows.tolist(), changes.kinds.tolist(), strict=True):
            kinds[row].add(Kind(kind).word)
    for row, line in review.now.decisions.lines.items():
        marks = {"reopened": line.is_reopened, "suspect": line.probability is not None, "bulk": line.in_bulk}
        kinds[row].update(mark for mark, applies in marks.items() if applies)
    return kinds


def _entry(review: Review, row: int) -> Content:
    line = review.line(row)
    return {
        "row": row,
        "name": review.name(row),
        "gone": row < 0,
        "old": int(review.data.label.ranks[row]) if row >= 0 else -1,
        "new": review.proposal(row) if row >= 0 else -1,
        "decision": line.decision,
        "in_bulk": line.in_bulk,
        "open": review.is_open(row),
        "reopened": line.is_reopened,
        "probability": line.probability,
        "note": line.note,
    }


def _plain(text: str) -> str:
    """
    >>> _plain(" Crédit ") == _plain("credit")
    True
    """
    if text.isascii():
        return " ".join(text.lower().split())
    return "".join(
        each for each in unicodedata.normalize("NFD", fold(text)) if not unicodedata.combining(each)
    )


# What a step would do, which is found by solving the table under it


def preview(review: Review, choice: Choice) -> Content:
    try:
        after = review.attempt(choice, is_preview=True)
        if not (clash := after.clash):
            return _effect(review, after, [choice.row])
        if review.now.clash and clash.clashes and not any(choice.row in each.rows for each in clash.clashes):
            return {"status": "others clash", "count": len(clash.clashes)}
        cleared, reopens = review.making_way(after, choice.row, is_preview=True)
    except TimeLimitError:
        return {"status": "unknown"}
    if cleared.clash and not review.now.clash:  # then reopening is no way out, and this is what stands in it
        clash, reopens = cleared.clash, 0
    return {"status": "clash", "reopens": reopens, **_describe_clash(review, clash, choice.row)}


def preview_all(review: Review, rows: list[int]) -> Content:
    decisions = {row: review.agreement(row) for row in rows}
    old = review.data.label.ranks
    moves = Counter((int(old[row]), review.proposal(row)) for row in rows if decisions[row] == "accept")
    found = {
        "lines": len(rows),
        "decisions": Counter(decisions.values()),
        "accepted": [[*move, count] for move, count in moves.most_common()],
        "estimates": sum(not review.is_open(row) for row in rows),
    }
    try:
        after = review.attempt_all(rows, is_preview=True)
    except TimeLimitError:
        return found | {"status": "unknown"}
    if after.clash:
        return found | {"status": "clash", **_describe_clash(review, after.clash)}
    return found | _effect(review, after, rows)


def _effect(review: Review, attempt: Attempt, decided: list[int]) -> Content:
    now, after = review.now.standing, attempt.standing
    assert after is not None
    found = {"status": after.result.status, "open": after.n_open, "loss": after.result.loss}
    if not now:
        return found
    rows = [row for row in decided if row >= 0]
    differs = after.result.ranks != now.result.ranks
    excused = (after.exception_sources == ExceptionSource.SOLVER) & (
        now.exception_sources != ExceptionSource.SOLVER
    )
    differs[rows] = excused[rows] = False
    moved: Ints = np.flatnonzero(differs)
    return found | {
        "moved": len(moved),
        "returned": int((after.result.ranks == review.data.label.ranks)[moved].sum()),
        "excused": int(excused.sum()),
        "moves": [
            [review.name(row), int(now.result.ranks[row]), int(after.result.ranks[row])]
            for row in moved[:_NAMED]
        ],
    }


def _describe_clash(review: Review, error: InfeasibleError, row: int | None = None) -> Content:
    """The first few clashes, those of ``row`` before the others. Each text ends with its ways out."""
    clashes = sorted(error.clashes, key=lambda each: row not in each.rows)
    listed: list[Content] = [
        {
            "text": each.text,
            "rows": [[other, review.name(other)] for other in dict.fromkeys(each.rows) if other != row],
        }
        for each in clashes[:_NAMED]
    ]
    if not listed:
        text = (
            f"No labels meet all of these: {'; '.join(error.rules)}. Decide otherwise, or relax a "
            "constraint in the model and run the command again."
        )
        listed = [{"text": text if error.rules else str(error), "rows": []}]
    return {"clashes": listed, "count": len(clashes) or 1}
