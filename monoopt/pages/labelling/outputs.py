"""The files that an interview leaves: the labelled table and the predictor."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.active.events import Answer
from monoopt.errors import MonooptError
from monoopt.messages import listing
from monoopt.pages.labelling.cases import Cases
from monoopt.pages.labelling.findings import Findings
from monoopt.pages.labelling.interview import Interview
from monoopt.storage.atomic import free_path, together

_ENDINGS = ("monotone", "lowest", "highest", "probability", "source", "answer")
_EXPERT_ENDINGS = ("experts", "disagreement")


class Outputs:
    """``table`` and ``predictor`` are as the user named them. ``written`` lists the files that were made."""

    def __init__(
        self,
        interview: Interview,
        table: Path | None = None,
        predictor: Path | None = None,
        *,
        with_ids: bool = False,
    ) -> None:
        self._interview, self._table, self._predictor = interview, table, predictor
        self._first_revision, self._journal_time = interview.revision, interview.journal.path.stat().st_mtime
        self._write_predictor = partial(_write_predictor, with_ids=with_ids)
        self.written: list[Path] = []

    def file_name(self) -> str:
        """For a labelled table that the user has not named."""
        table = self._interview.cases.data.table
        suffix = (self._table or table.path).suffix.lower()
        if not self._table and suffix not in table.suffixes:
            suffix = ".csv"
        return f"{table.path.stem}-labelled{suffix}"

    def export(self) -> None:
        self._write(self._table, replaces=lambda _: True)

    def finish(self) -> None:
        """Always leaves a table, but labels that rest on no answer replace nothing."""
        table = self._table or free_path(self._interview.journal.path.with_name(self.file_name()))
        self._write(table, lambda _: bool(self._interview.learner.answers))

    def interrupt(self) -> None:
        """Ctrl-C may mean "wrong command", so it replaces only a file that lacks some of the answers."""
        has_acted = self._interview.revision > self._first_revision
        if self._interview.n_answers:
            self._write(self._table, lambda path: has_acted or path.stat().st_mtime < self._journal_time)

    def _write(self, table: Path | None, replaces: Callable[[Path], bool]) -> None:
        predictor = self._predictor if self._interview.learner.answers else None
        written = []
        with together():
            for path, write in (table, write_labels), (predictor, self._write_predictor):
                if path and (not path.exists() or replaces(path)):
                    write(self._interview, path)
                    written.append(path)
        self.written = written


def check_predictor(cases: Cases) -> None:
    """Refuse now, and not after the expert's work, what could not become a predictor."""
    from monoopt.prediction.forecasting.boosting import require_lightgbm

    if not cases.order.has_criteria:
        raise MonooptError("A graph gives new rows no place, so it has no predictor. Leave out --predictor.")
    require_lightgbm()


def _write_predictor(interview: Interview, target: Path, with_ids: bool) -> None:
    from monoopt.modelfile.new_cases import with_reading

    # The learner's own predictor would name the rows by position.
    learner, data = interview.learner, interview.cases.data
    problem = learner.labelled(data.order_options()["ids"])
    with_reading(problem.fit(learner.seed), data).save(target, with_ids=with_ids)


def added_columns(named_experts: bool) -> tuple[str, ...]:
    """The endings of their names."""
    return _ENDINGS + _EXPERT_ENDINGS if named_experts else _ENDINGS


def write_labels(interview: Interview, target: Path) -> None:
    cases, learner, findings = interview.cases, interview.learner, Findings(interview)
    ranks = findings.ranks
    by_row: defaultdict[int, list[Answer]] = defaultdict(list)
    for answer in findings.answers:
        by_row[answer.row].append(answer)

    def texts(cells: Mapping[int, str], default: str | None = None) -> Any:
        return pa.array([cells.get(row, default) for row in range(len(ranks))], pa.string())

    def wordings(answers: list[Answer]) -> str:
        return "; ".join(map(cases.wording, sorted({answer.ranks for answer in answers})))

    def attributed(answer: Answer) -> str:
        fate = " (insisted)" if answer.certain else " (overruled)" if findings.is_overruled(answer) else ""
        return f"{findings.author(answer)}: {cases.wording(answer.ranks)}{fate}"

    columns = [
        *(cases.data.label.cells(each) for each in (ranks, *learner.intervals())),
        learner.probabilities()[np.arange(len(ranks)), ranks].round(3),
        texts({row: _source(findings, answers) for row, answers in by_row.items()}, "inferred"),
        texts({row: wordings(answers) for row, answers in by_row.items()}),
    ]
    if findings.has_named_experts:
        columns.append(texts({row: "; ".join(map(attributed, answers)) for row, answers in by_row.items()}))
        columns.append(texts(_disagreements(findings)))
    cases.data.write(target, dict(zip(added_columns(findings.has_named_experts), columns, strict=True)))


def _source(findings: Findings, answers: list[Answer]) -> str:
    if any(answer.certain for answer in answers):
        return "insisted"
    return "overruled" if all(map(findings.is_overruled, answers)) else "answered"


def _disagreements(findings: Findings) -> dict[int, str]:
    opposed: defaultdict[int, list[str]] = defaultdict(list)
    for one, other in findings.disagreements:
        opposed[one.row].append(findings.statement(other))
        opposed[other.row].append(findings.statement(one))
    return {row: f"against {listing(dict.fromkeys(each), most=5)}" for row, each in opposed.items()}
