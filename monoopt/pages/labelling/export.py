"""The user's table with a label for every row, and how sure each is."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from monoopt.pages.labelling.cases import Cases
from monoopt.pages.labelling.interview import Interview
from monoopt.tables.writing import check_format, check_new_names, write_table

_ENDINGS = ("monotone", "lowest", "highest", "probability", "source", "answer")


def check_export(cases: Cases, target: Path | None) -> None:
    """Refuse now, and not after the expert's work, what `write_labels` could not write."""
    check_format(target, cases.data.table)
    check_new_names(cases.data.table, _names(cases))


def write_labels(interview: Interview, target: Path) -> None:
    cases, learner, answers = interview.cases, interview.learner, interview.answers
    ranks = learner.predict()
    rows = range(len(ranks))
    columns = (
        *(cases.data.label.cells(each) for each in (ranks, *learner.intervals())),
        learner.probabilities()[np.arange(len(ranks)), ranks].round(3),
        ["answered" if row in answers else "inferred" for row in rows],
        pa.array([cases.wording(answers[row]) if row in answers else None for row in rows], pa.string()),
    )
    write_table(cases.data.table, target, dict(zip(_names(cases), columns, strict=True)), cases.data.rows)


def _names(cases: Cases) -> list[str]:
    return [f"{cases.data.label.name}_{ending}" for ending in _ENDINGS]
