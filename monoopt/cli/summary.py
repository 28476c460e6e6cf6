"""What `relabel` and `review` say of a result."""

from pathlib import Path
from typing import Any

import numpy as np

from monoopt.cli.console import amount, say_facts, say_json, say_table, tell, written
from monoopt.decisions.standing import ExceptionSource, Standing
from monoopt.messages import listing, plural
from monoopt.model.result import Result
from monoopt.modelfile.columns.labels import Label
from monoopt.modelfile.delivery import Request, has_exemptions
from monoopt.modelfile.opening import ModelProblem
from monoopt.storage.atomic import free_path

_MOST_NAMED = 8
_WIDEST_TABLE = 12


def save_unproved(problem: ModelProblem, result: Result, output: Path | None) -> None:
    """Keep the best labels of an interrupted search, under a name that nobody takes for the answer."""
    loss, bound = amount(result.loss), amount(result.bound)
    found = f"The best labels found have the loss {loss} (feasible; no loss is below {bound})."
    if output:
        target = free_path(output.with_stem(f"{output.stem}.feasible"))
        problem.data.write(target, {"monotone": problem.data.label.cells(result.ranks)})
        found += f" They are in {target}."
    tell(found)


def sum_up_as_json(problem: ModelProblem, result: Result, found: dict[str, Any], warnings: list[str]) -> None:
    head = {"loss": result.loss, "changed": int(np.sum(result.changed)), "status": result.status}
    more: dict[str, Any] = {
        "solver": result.solver,
        "bound": result.bound,
        "losses": result.losses,
        "unused": problem.data.unused,
    }
    if warning := result.lost_class():
        warnings = [warning, *warnings]
    if states := problem.constraint_states(result):
        more |= {"slack": result.slack, "binding": [each.name for each in states if each.binds]}
    say_json(
        problem.data.counts() | head | more | review_counts(problem, result) | found | {"warnings": warnings}
    )


def sum_up(problem: ModelProblem, result: Result, request: Request, found: dict[str, Any]) -> None:
    old = problem.data.label.ranks
    up, down = int(((result.ranks > old) & (old >= 0)).sum()), int((result.ranks < old).sum())
    proof = "optimal" if result.status == "optimal" else f"feasible; no loss is below {amount(result.bound)}"
    facts = problem.describe() | {
        "Total loss": f"{', then '.join(map(amount, result.losses))} ({proof}; solver {result.solver})",
        "Changed": f"{up + down:,} of {len(old):,} rows ({up:,} up, {down:,} down)",
    }
    if warning := result.lost_class():
        facts = {"Warning": warning} | facts
    if states := problem.constraint_states(result):
        facts["Constraints"] = "\n".join(map(str, states))
    if inferred := int((old < 0).sum()):
        facts["Newly labelled"] = f"{inferred:,} of {len(old):,} rows"
    facts |= review_facts(problem, result)
    if request.intervals:
        facts["Intervals"] = f"{found['rows_with_a_choice']:,} rows have more than one optimal label"
        if unsettled := found.get("unsettled_rows"):
            facts["Intervals"] += f"; a limit left {unsettled:,} more unsettled, and those are blank"
    if (bound := found.get("certificate_bound", result.loss)) < result.loss:
        facts["Certificate"] = f"proves only that no loss is below {amount(bound)}"
    if request.decided_only:
        made = int((Standing(problem.statement, result).partial != old).sum())
        facts["Decided only"] = (
            f"{made:,} of those changes made; {plural(found['violating_pairs'], 'violating pair')} left"
        )
    hint = {} if request.output else {"Labels": "not written; say -o OUT.csv"}
    say_facts(facts | written(request.output, request.changes, request.certificate, request.report) | hint)
    _say_moves(problem.data.label, result.ranks)


def review_counts(problem: ModelProblem, result: Result) -> dict[str, int]:
    standing, counts = Standing(problem.statement, result), {}
    if has_exemptions(problem.data, result):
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
    if has_exemptions(problem.data, result):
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


def _say_moves(label: Label, new: Any) -> None:
    size = len(label.levels)
    names = [*label.levels, "(none)"]
    cells = np.where(label.ranks < 0, size, label.ranks).astype(np.int64) * size + new
    moves = np.bincount(cells, minlength=(size + 1) * size).reshape(-1, size)
    if size <= _WIDEST_TABLE:
        shown = range(size + moves[size].any())
        rows = [[names[old], *(f"{n:,}" if n else "." for n in moves[old])] for old in shown]
        say_table("Old labels (down) against new (across)", ["", *label.levels], rows, "<>")
        return
    np.fill_diagonal(moves, 0)
    commonest = [divmod(cell, size) for cell in np.argsort(-moves, axis=None, kind="stable")[:_WIDEST_TABLE]]
    if rows := [[names[old], names[to], f"{moves[old, to]:,}"] for old, to in commonest if moves[old, to]]:
        say_table("The commonest changes", ["old", "new", "rows"], rows, "<<>")
