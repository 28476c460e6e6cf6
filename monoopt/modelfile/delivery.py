"""The files of a repair: the table with its new columns, the list of changes, the certificate, the report."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.arrays import Ints
from monoopt.decisions.standing import ExceptionSource, Standing, State
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.modelfile.change_list import explained_list, list_kind, listed_table, write_list
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.earlier_runs.previous import Previous
from monoopt.problem import Problem
from monoopt.proof import certificate_format
from monoopt.storage.atomic import together, write_text
from monoopt.storage.kinds import CERTIFICATE, REPORT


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
        data.check_outputs(self.output, self.keys + _review_keys(data), others)


def write_files(
    problem: Problem, data: Dataset, previous: Previous | None, result: Result, request: Request
) -> dict[str, Any]:
    """Write all the files that were asked for, or none. Return what that found out, for the summary."""
    standing, proof, found = Standing(problem.statement, result), None, dict[str, Any]()
    ranks = [standing.partial if request.decided_only else result.ranks]
    with together():
        if request.intervals:
            ranks += _intervals(problem, request, found)
            found["rows_with_a_choice"] = int((ranks[1] != ranks[2]).sum())
        if request.decided_only:
            found["violating_pairs"] = _partial_violations(problem, standing)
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
        data.write(request.output, labels | _review_columns(data, previous, standing))
    return found


def _intervals(problem: Problem, request: Request, found: dict[str, Any]) -> list[Any]:
    """The lowest and the highest ranks. They stay blank for a row that a limit leaves unsettled."""
    if not problem.constraints:
        return [problem.scale.ranks(end) for end in problem.intervals(solver=request.solver)]
    from monoopt.optima.intervals import extremes_of

    sets = problem.label_sets(request.solver, request.time_limit)
    found["unsettled_rows"] = int(sets.unsettled.sum())
    return list(extremes_of(sets.found & ~sets.unsettled[:, None]))


def _review_keys(data: Dataset) -> list[str]:
    """The further columns that the output table can get, before anything is solved."""
    spec = data.spec
    may_exempt = spec.exempt or spec.decisions or spec.exceptions == "fewest"
    wanted = {"previous": spec.previous, "exception": may_exempt, "decision": spec.decisions}
    return [key for key, is_wanted in wanted.items() if is_wanted]


def _review_columns(data: Dataset, previous: Previous | None, standing: Standing) -> dict[str, Any]:
    """By the ending of their names."""
    columns = {}
    if previous:
        columns["previous"] = data.label.cells(previous.ranks)
    if has_exemptions(data, standing.result):
        columns["exception"] = _named(standing.exception_sources, ExceptionSource)
    if standing.decisions:
        columns["decision"] = _named(standing.states, State)
    return columns


def _partial_violations(problem: Problem, standing: Standing) -> int:
    """The violating pairs that are left when only the accepted changes are made."""
    from monoopt.review.conflicts import count_pairs

    is_exempt = np.isin(standing.exception_sources, (ExceptionSource.DECLARED, ExceptionSource.DECIDED))
    return count_pairs(problem.order, np.where(is_exempt, -1, standing.partial))


def has_exemptions(data: Dataset, result: Result) -> bool:
    return bool(data.spec.exempt or data.spec.exceptions == "fewest" or np.any(result.exceptions))


def _named(codes: Ints, kind: type[IntEnum]) -> Any:
    words = pa.array([each.name.lower() for each in kind if each >= 0])
    return words.take(pa.array(codes, mask=codes < 0))
