"""What `relabel` and `review` have in common: solving a table, writing its files, and summing it up."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from monoopt.cli.console import amount, say_facts, say_json, say_table, tell, written
from monoopt.decisions.standing import Standing
from monoopt.errors import MonooptError
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.modelfile.change_list import explained_list, list_kind, listed_table, write_list
from monoopt.modelfile.columns.labels import Label
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.opening import ModelProblem
from monoopt.modelfile.outcome import (
    partial_violations,
    review_columns,
    review_counts,
    review_facts,
    review_keys,
)
from monoopt.proof import certificate_format
from monoopt.storage.atomic import free_path, together, write_text
from monoopt.storage.kinds import CERTIFICATE, REPORT

_WIDEST_TABLE = 12


@dataclass(frozen=True)
class Request:
    """The options of `relabel` that are not the problem's own."""

    output: Path | None = None
    solver: str = "auto"
    pick: str = "closest"
    intervals: bool = False
    changes: Path | None = None
    certificate: Path | None = None
    report: Path | None = None
    time_limit: float | None = None
    decided_only: bool = False

    @property
    def keys(self) -> list[str]:
        return [
            "partial" if self.decided_only else "monotone",
            *(["lowest", "highest"] if self.intervals else []),
        ]

    @property
    def paths(self) -> dict[str, Path]:
        """The files that were asked for, by their option."""
        kinds = ("output", "changes", "certificate", "report")
        return {kind: path for kind in kinds if (path := getattr(self, kind))}

    def check(self, data: Dataset) -> None:
        """Refuse now what would otherwise be refused only after a long solve."""
        spec = data.spec
        if self.decided_only and self.certificate:
            raise MonooptError(
                "--decided-only leaves changes unmade, so its labels are not monotone and have no "
                "certificate. Drop one of the two."
            )
        if self.decided_only and not spec.decisions:
            raise MonooptError("--decided-only makes the accepted changes. Name their list with --decisions.")
        others = [(self.changes, list_kind(data)), (self.certificate, CERTIFICATE), (self.report, REPORT)]
        data.check_outputs(self.output, self.keys + review_keys(data), others)


def deliver(problem: ModelProblem, result: Result, request: Request) -> dict[str, Any]:
    """Write all the files that were asked for, or none. Return what that found out, for the summary."""
    data, proof = problem.data, None
    ranks, found = [Standing(problem.statement, result).partial if request.decided_only else result.ranks], {}
    with together():
        if request.intervals:
            ranks += _intervals(problem, request, found)
            found["rows_with_a_choice"] = int((ranks[1] != ranks[2]).sum())
        if request.decided_only:
            found["violating_pairs"] = partial_violations(problem, result)
        if request.changes:
            table, limit = listed_table(data), problem.time_limit(request.time_limit)
            write_list(request.changes, table, explained_list(problem, table, result, request.solver, limit))
        if request.certificate:
            proof = problem.packed_certificate(result, request.solver, request.time_limit)
            found["certificate_bound"] = proof["bound"]
            certificate_format.write(proof, request.certificate)
        if request.report:
            page = problem.report_page(result, request.solver, request.time_limit, proof)
            write_text(request.report, page, REPORT)
        labels = {key: data.label.cells(each) for key, each in zip(request.keys, ranks, strict=True)}
        data.write(request.output, labels | review_columns(problem, result))
    return found


def _intervals(problem: ModelProblem, request: Request, found: dict[str, Any]) -> list[Any]:
    """The lowest and the highest ranks. They stay blank for a row that a limit leaves unsettled."""
    if not problem.constraints:
        return [problem.scale.ranks(end) for end in problem.intervals(solver=request.solver)]
    from monoopt.optima.intervals import extremes_of

    sets = problem.label_sets(request.solver, request.time_limit)
    found["unsettled_rows"] = int(sets.unsettled.sum())
    return list(extremes_of(sets.found & ~sets.unsettled[:, None]))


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
