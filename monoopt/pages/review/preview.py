"""What a decision would do, found by solving the table under it."""

from typing import Any

import numpy as np

from monoopt.errors import InfeasibleError, TimeLimitError
from monoopt.pages.review.review import Choice, Review

_NAMED = 5


def preview(review: Review, choice: Choice) -> dict[str, Any]:
    now, names = review.now.outcome, review.repair.data.names
    try:
        after = review.repair.outcome(review.table_after(choice), preview=True)
    except TimeLimitError:
        return {"status": "unknown"}
    except InfeasibleError as error:
        if not now and error.clashes and not any(choice.row in each.rows for each in error.clashes):
            return {"status": "others clash", "count": len(error.clashes)}
        reopens = len(review.clashing_decisions(error, choice.row))
        return {"status": "clash", "reopens": reopens, **describe_clash(review, error, choice.row)}
    found = {"status": after.result.status, "open": len(after.open_rows), "loss": after.result.loss}
    if not now:
        return found
    differs = after.result.ranks != now.result.ranks
    excused = (after.exception_sources == 2) & (now.exception_sources != 2)
    differs[choice.row] = excused[choice.row] = False
    moved = np.flatnonzero(differs)
    return found | {
        "moved": len(moved),
        "returned": int((after.result.ranks == after.data.label.ranks)[moved].sum()),
        "excused": int(excused.sum()),
        "moves": [
            [names[row], int(now.result.ranks[row]), int(after.result.ranks[row])] for row in moved[:_NAMED]
        ],
    }


def describe_clash(review: Review, error: InfeasibleError, row: int | None = None) -> dict[str, Any]:
    """The first few clashes, those of ``row`` before the others. Each text ends with its ways out."""
    names, clashes = review.repair.data.names, sorted(error.clashes, key=lambda each: row not in each.rows)
    listed = [
        {
            "text": each.text,
            "rows": [[other, names[other]] for other in dict.fromkeys(each.rows) if other != row],
        }
        for each in clashes[:_NAMED]
    ]
    return {"clashes": listed or [{"text": str(error), "rows": []}], "count": len(clashes) or 1}
