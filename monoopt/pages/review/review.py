"""A review in progress. A step counts once it is in the decisions file, and not before."""

from collections import deque
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from monoopt.errors import InfeasibleError, MonooptError
from monoopt.messages import plural
from monoopt.model.decisions import DecisionTable
from monoopt.modelfile.change_list import Columns
from monoopt.modelfile.decision_file import with_line
from monoopt.modelfile.earlier_runs.matching import require_own_ids
from monoopt.pages.review.snapshot import Repair, Snapshot
from monoopt.pages.review.stored_list import StoredList
from monoopt.tables.table import as_cells

LONGEST_NOTE = 10_000
_UNDO_STEPS = 200


class Choice(BaseModel):
    """A decision on one row. With ``reopen``, the decisions that clash with it are cleared."""

    row: int = Field(ge=0)
    decision: Literal["accept", "keep", "exempt", "clear"]
    rank: int | None = Field(None, ge=0)
    reopen: bool = False


class _Step(NamedTuple):
    before: Columns
    row: int
    what: str


class Review:
    """``revision`` grows with every step, so that a page that is behind can be told from one that is not."""

    def __init__(self, repair: Repair, stored: StoredList) -> None:
        require_own_ids(repair.data)
        self.repair, self.stored, self.revision, self.has_acted = repair, stored, 0, False
        self._steps: deque[_Step] = deque(maxlen=_UNDO_STEPS)
        with stored.reading() as table:
            self.now = repair.snapshot(table)
        if self.now.clash and not self.now.decided:
            raise self.now.clash
        if stored.is_absent:
            stored.write(self.now.columns)

    @property
    def last_step(self) -> str | None:
        return self._steps[-1].what if self._steps else None

    def follow_file(self) -> bool:
        """Take over what was saved elsewhere, if anything. An undo would lose it, so none is left."""
        if not self.stored.has_changed:
            return False
        try:
            with self.stored.reading() as table:
                self.now = self.repair.snapshot(table)
        except MonooptError as error:
            raise MonooptError(
                f"{self.stored.path.name} was changed elsewhere, and nothing is saved until it can be read "
                f"again. {error}"
            ) from error
        self._steps.clear()
        self.revision += 1
        return True

    def table_after(self, choice: Choice) -> DecisionTable:
        data, row = self.repair.data, self.checked(choice.row)
        cells: dict[str, object] = {"decision": "" if choice.decision == "clear" else choice.decision}
        if choice.decision == "accept":
            if choice.rank is None or choice.rank >= len(data.label.levels):
                raise MonooptError("Choose the level to accept.")
            cells["new"] = data.label.levels[choice.rank]
        return with_line(self.now.table, data, row, cells)

    def clashing_decisions(self, clash: InfeasibleError, row: int) -> list[int]:
        """The other rows whose decisions clash with this row's."""
        others = {other for each in clash.clashes if row in each.rows for other in each.rows}
        return sorted(others & self.now.decided.keys() - {row})

    def decide(self, choice: Choice) -> str:
        """Returns what was done, in words. Unless the decisions clash already, a clash is refused."""
        table, data, reopened = self.table_after(choice), self.repair.data, 0
        while (after := self.repair.snapshot(table)).clash:
            if not choice.reopen or not (others := self.clashing_decisions(after.clash, choice.row)):
                break
            for other in others:
                table = with_line(table, data, other, {"decision": ""})
            reopened += len(others)
        if after.clash and not self.now.clash:
            raise after.clash
        name = data.names[choice.row]
        level = data.label.spellings[choice.rank or 0] if choice.decision == "accept" else ""
        what = {"accept": f"accepting {level} for {name}", "keep": f"keeping the label of {name}"}
        what |= {"exempt": f"exempting {name}", "clear": f"clearing the decision on {name}"}
        words = what[choice.decision] + f", and reopening {plural(reopened, 'other')}" * bool(reopened)
        self._take(after, _Step(self.now.columns, choice.row, words))
        return words

    def note(self, row: int, text: str) -> None:
        table = with_line(self.now.table, self.repair.data, self.checked(row), {"note": text.strip()})
        if self.now.outcome and row in self.now.decisions.line_of_row:  # no need to solve
            columns = dict(self.now.columns) | {"note": as_cells(table.columns["note"])}
            after = self.repair.with_list(self.now, list(columns.items()))
        else:
            after = self.repair.snapshot(table)
        step = _Step(self.now.columns, row, f"the note on {self.repair.data.names[row]}")
        self._take(after, None if step.what == self.last_step else step)  # a note is saved as it is typed

    def undo(self) -> tuple[int, str]:
        """Returns the row of the step that was undone, and that step in words."""
        if not self._steps:
            raise MonooptError("There is nothing to undo. Open a line to change or clear its decision.")
        self._take(self.repair.snapshot(self.repair.table_of(self._steps[-1].before)), None)
        step = self._steps.pop()
        return step.row, step.what

    def checked(self, row: int) -> int:
        if not 0 <= row < self.repair.data.n_rows:
            raise MonooptError("There is no such row. Reload the page.")
        return row

    def _take(self, after: Snapshot, step: _Step | None) -> None:
        self.stored.write(after.columns)
        self.now, self.revision, self.has_acted = after, self.revision + 1, True
        if step:
            self._steps.append(step)
