"""The user's table with a label for every row, how sure each is, and what became of each answer."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.active.events import Answer
from monoopt.messages import listing
from monoopt.pages.labelling.cases import Cases
from monoopt.pages.labelling.findings import Findings
from monoopt.pages.labelling.interview import Interview
from monoopt.tables.writing import check_format, check_new_names, write_table

_ENDINGS = ("monotone", "lowest", "highest", "probability", "source", "answer")
_EXPERT_ENDINGS = ("experts", "disagreement")


def check_export(cases: Cases, target: Path | None, *, named_experts: bool) -> None:
    """Refuse now, and not after the expert's work, what `write_labels` could not write."""
    check_format(target, cases.data.table)
    check_new_names(cases.data.table, _names(cases, named_experts))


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
        fate = " (overruled)" * findings.is_overruled(answer) + " (insisted)" * answer.certain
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
    added = dict(zip(_names(cases, findings.has_named_experts), columns, strict=True))
    write_table(cases.data.table, target, added, cases.data.rows)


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


def _names(cases: Cases, named_experts: bool) -> list[str]:
    return [f"{cases.data.label.name}_{ending}" for ending in _ENDINGS + _EXPERT_ENDINGS * named_experts]
