"""A review as the page shows it. Levels go by rank, and -1 is a blank."""

import unicodedata
from itertools import islice
from typing import Any

from monoopt.messages import fold
from monoopt.modelfile.change_list import own_columns
from monoopt.modelfile.dataset import Dataset
from monoopt.pages.review.preview import describe_clash
from monoopt.pages.review.review import LONGEST_NOTE, Review
from monoopt.pages.review.snapshot import Snapshot

_PAGE = 100


def describe_table(data: Dataset) -> dict[str, Any]:
    criteria = [[each.name, "less ranks higher" * each.decreasing] for each in data.criteria]
    return {
        "name": data.table.path.name,
        "label": data.label.name,
        "levels": list(data.label.spellings),
        "columns": criteria + [[column.name, "segment"] for column in data.segments],
        "longest_note": LONGEST_NOTE,
    }


def describe_state(review: Review) -> dict[str, Any]:
    now = review.now
    unchanged = [row for row in now.waiting if row not in now.open_rows] if now.outcome else []
    n_suspects = sum(row in now.suspects for row in unchanged)
    return {
        "revision": review.revision,
        "undo": review.last_step,
        "file_notice": review.stored.notice,
        "clash": now.clash and describe_clash(review, now.clash),
        "loss": now.outcome and now.outcome.result.loss,
        "status": now.outcome and now.outcome.result.status,
        "open": len(now.open_rows),
        "suspects": n_suspects,
        "reopened": len(unchanged) - n_suspects,
        "decided": len(now.decided),
        "first": now.waiting[0] if now.waiting else None,
    }


def describe_line(now: Snapshot, row: int) -> dict[str, Any]:
    place, suspect = now.rows.index(row) if row in now.decisions.line_of_row else None, now.suspects.get(row)
    # While the decisions clash, the list's explanations are those of an earlier run.
    explaining = ("kind", "reason", "agenda", "pairs_left")
    return _entry(now, row) | {
        **{name: now.text(name, row) if now.outcome else "" for name in explaining},
        "earlier": now.text("earlier", row),
        "suggested": suspect.suggested if suspect else -1,
        "written": [[name, now.text(name, row)] for name in own_columns(now.table.columns, now.data)],
        "place": place,
        "lines": len(now.rows),
        "before": now.rows[place - 1] if place else None,
        "after": now.rows[place + 1] if place is not None and place + 1 < len(now.rows) else None,
    }


def next_row(before: Snapshot, now: Snapshot, decided: int) -> int | None:
    """The first line that waits. Those that were passed over on the way to this decision come last."""
    passed = set(before.rows[: before.rows.index(decided)]) if decided in before.rows else set()
    passed = passed.intersection(before.waiting) | {decided}
    return min(now.waiting, key=passed.__contains__, default=None)


def search(now: Snapshot, text: str, shown: str, pages: int, around: int | None) -> dict[str, Any]:
    """Lines whose id or note holds the text, and then rows of the table that have no line."""
    rows = {"waiting": now.waiting, "decided": [row for row in now.rows if row in now.decided]}.get(
        shown, now.rows
    )
    if wanted := _plain(text):
        ids = [_plain(each) for each in now.data.names.keys()]  # noqa: SIM118
        rows = [row for row in rows if wanted in ids[row] or wanted in _plain(now.text("note", row))]
        if shown == "all":
            rows += [
                row for row, each in enumerate(ids) if wanted in each and row not in now.decisions.line_of_row
            ]
        rows.sort(key=lambda row: ids[row] != wanted)
    # A long list is shown from a little above the line in view.
    start = max(0, rows.index(around) - pages * _PAGE // 2) if not wanted and around in rows else 0
    return {
        "count": len(rows),
        "lines": [_entry(now, row) for row in islice(rows, start, start + pages * _PAGE)],
    }


def _entry(now: Snapshot, row: int) -> dict[str, Any]:
    suspect = now.suspects.get(row)
    return {
        "row": row,
        "name": now.data.names[row],
        "old": int(now.data.label.ranks[row]),
        "new": now.proposal(row),
        "decision": now.decided.get(row),
        "open": row in now.open_rows,
        "reopened": row not in now.decided and bool(now.text("earlier", row)),
        "probability": suspect.probability if suspect else None,
        "note": now.text("note", row),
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
