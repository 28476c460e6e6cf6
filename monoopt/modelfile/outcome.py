"""What a review adds to the output table and to the summary."""

from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.arrays import Ints
from monoopt.decisions.standing import ExceptionSource, Standing, State
from monoopt.messages import listing, plural
from monoopt.model.result import Result
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.opening import ModelProblem

_MOST_NAMED = 8


def review_keys(data: Dataset) -> list[str]:
    """The further columns that the output table can get, before anything is solved."""
    spec = data.spec
    has_exemptions = spec.exempt or spec.decisions or spec.exceptions == "fewest"
    wanted = {"previous": spec.previous, "exception": has_exemptions, "decision": spec.decisions}
    return [key for key, is_wanted in wanted.items() if is_wanted]


def review_columns(problem: ModelProblem, result: Result) -> dict[str, Any]:
    """By the ending of their names."""
    standing, columns = Standing(problem.statement, result), {}
    if problem.previous:
        columns["previous"] = problem.data.label.cells(problem.previous.ranks)
    if _has_exemptions(problem, result):
        columns["exception"] = _named(standing.exception_sources, ExceptionSource)
    if standing.decisions:
        columns["decision"] = _named(standing.states, State)
    return columns


def review_counts(problem: ModelProblem, result: Result) -> dict[str, int]:
    standing, counts = Standing(problem.statement, result), {}
    if _has_exemptions(problem, result):
        counts["exceptions"] = int(np.sum(result.exceptions))
    if before := problem.previous:
        counts |= {"added": before.added, "removed": before.removed, "ignored": before.ignored}
        counts["moved"] = int(standing.moved.sum())
    if decided := standing.decisions:
        counts |= {"open": standing.n_open, "reopened": len(decided.reopened)}
        counts |= {"set_aside": len(decided.set_aside), "in_bulk": decided.n_bulk}
    return counts


def review_facts(problem: ModelProblem, result: Result) -> dict[str, str]:
    standing, facts = Standing(problem.statement, result), {}
    if _has_exemptions(problem, result):
        sizes = np.bincount(standing.exception_sources + 1, minlength=len(ExceptionSource))[1:].tolist()
        sources = zip(sizes, ("declared", "decided", "by the solver"), strict=True)
        facts["Exceptions"] = plural(sum(sizes), "row")
        if parts := [f"{size:,} {source}" for size, source in sources if size]:
            facts["Exceptions"] += f" ({', '.join(parts)})"
    if problem.previous:
        facts |= _since_previous(problem, standing)
    if not (decided := standing.decisions):
        return facts
    facts["Open lines"] = (
        "none: the table is signed off" if standing.is_signed_off else f"{standing.n_open:,}"
    )
    if decided.n_bulk:
        facts["In bulk"] = plural(decided.n_bulk, "decision")
    if decided.reopened:
        facts["Reopened"] = (
            f"{plural(len(decided.reopened), 'decision')}, open until decided again or dismissed"
        )
    if decided.set_aside:
        facts["Set aside"] = f"{plural(len(decided.set_aside), 'decision')}, whose row has gone"
        if problem.data.skipped:
            facts["Set aside"] += " or been skipped"
        if waiting := sum(line.is_reopened for line in decided.gone):
            facts["Set aside"] += f"; {waiting:,} open until dismissed"
    return facts


def partial_violations(problem: ModelProblem, result: Result) -> int:
    """The violating pairs that are left when only the accepted changes are made."""
    from monoopt.review.conflicts import count_pairs

    standing = Standing(problem.statement, result)
    is_exempt = np.isin(standing.exception_sources, (ExceptionSource.DECLARED, ExceptionSource.DECIDED))
    return count_pairs(problem.order, np.where(is_exempt, -1, standing.partial))


def _since_previous(problem: ModelProblem, standing: Standing) -> dict[str, str]:
    before, rows, levels = problem.previous, np.flatnonzero(standing.moved), problem.levels
    assert before is not None
    text = f"{plural(before.added, 'row')} added, {before.removed - before.skipped:,} removed"
    if before.skipped:
        text += f", {before.skipped:,} skipped"
    text += f", {len(rows):,} moved"
    if before.ignored:
        text += f"; {before.ignored:,} ignored, as their input label has changed"
    facts = {"Since the previous": text}
    if len(rows):
        facts["Moved"] = listing(
            f"{problem.data.names[row]} ({levels[before.ranks[row]]} to {levels[standing.result.ranks[row]]})"
            for row in rows[:_MOST_NAMED]
        )
    if len(rows) > _MOST_NAMED:
        facts["Moved"] += f" and {len(rows) - _MOST_NAMED:,} more"
    return facts


def _has_exemptions(problem: ModelProblem, result: Result) -> bool:
    spec = problem.data.spec
    return bool(spec.exempt or spec.exceptions == "fewest" or np.any(result.exceptions))


def _named(codes: Ints, kind: type[IntEnum]) -> Any:
    words = pa.array([each.name.lower() for each in kind if each >= 0])
    return words.take(pa.array(codes, mask=codes < 0))
