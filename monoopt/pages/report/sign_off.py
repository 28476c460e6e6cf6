"""Where the review stands: what people decided and wrote, and which lines are still open."""

from dataclasses import dataclass

import numpy as np

from monoopt.model.decisions import Decisions
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import COMPUTED, value_columns
from monoopt.modelfile.outcome import Outcome


@dataclass(frozen=True)
class SignOff:
    decisions: Decisions
    open_changes: int
    open_exceptions: int
    notes: dict[int, list[str]]  # by row
    set_aside: list[tuple[str, str, list[str]]]  # the id, decision and notes of rows that have gone

    @property
    def open_lines(self) -> int:
        return self.open_changes + self.open_exceptions


def sign_off_of(outcome: Outcome) -> SignOff | None:
    """None if the run was given no decisions."""
    if (decisions := outcome.decisions) is None:
        return None
    table, columns = decisions.table, _note_columns(outcome.data, decisions)

    def notes_on(line: int) -> list[str]:
        cells = ((name, table.cell(name, line)) for name in columns)
        return [
            f"{text}" if name == "note" else f"{name}: {text}" for name, text in cells if text is not None
        ]

    notes = {row: notes_on(line) for row, line in decisions.line_of_row.items()}
    for row, earlier in decisions.reopened.items():
        notes[row].insert(0, f"Reopened. The decision was: {earlier}.")
    exceptions = int(np.asarray(outcome.result.exceptions)[outcome.open_rows].sum())
    return SignOff(
        decisions,
        len(outcome.open_rows) - exceptions,
        exceptions,
        {row: texts for row, texts in notes.items() if texts},
        [
            (str(table.cell("id", line)), str(decision), notes_on(line))
            for line in decisions.set_aside
            if (decision := table.cell("decision", line)) is not None
        ],
    )


def _note_columns(data: Dataset, decisions: Decisions) -> list[str]:
    """The note, and any columns that people added, such as who approved."""
    ours = {*COMPUTED, *value_columns(data), "decision"}
    return [name for name in decisions.table.columns if name not in ours]
