"""A review in progress. A step counts once it is in the decisions file, and not before."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from monoopt.decisions.binding import DecisionList, decisions_of
from monoopt.decisions.lines import Decision, FilledList, Line
from monoopt.decisions.respelling import refuse_duplicates, require_ids
from monoopt.decisions.standing import ExceptionSource, Standing, State
from monoopt.decisions.writing import Columns
from monoopt.errors import InfeasibleError, MonooptError
from monoopt.messages import plural
from monoopt.modelfile.change_list import clashing_list, explained_list, unexplained_list
from monoopt.modelfile.opening import ModelProblem
from monoopt.pages.review.stored_list import StoredList
from monoopt.review.changes import Changes, changes_of

LONGEST_NOTE = 10_000
_UNDO_STEPS, _PREVIEWS_KEPT = 200, 6
_PATIENCE = 3.0  # seconds for a preview or an explanation under constraints, which can take much longer
_EXPLAINED_AT_ONCE = 2000  # rows; a larger table's explanations wait until they are asked for


class Choice(BaseModel):
    """A decision on one line. With ``reopen``, the decisions that clash with it are reopened."""

    model_config = ConfigDict(frozen=True)
    row: int
    decision: Literal["accept", "keep", "exempt", "dismiss", "clear"]
    rank: int | None = Field(None, ge=0)
    reopen: bool = False


class Attempt(NamedTuple):
    """The problem under one set of decisions. It has either a ``standing`` or a ``clash``."""

    problem: ModelProblem
    standing: Standing | None = None
    clash: InfeasibleError | None = None

    @property
    def decisions(self) -> DecisionList:
        decisions = decisions_of(self.problem.statement)
        assert decisions is not None
        return decisions


class _Step(NamedTuple):
    before: DecisionList
    row: int
    what: str


class Review:
    """Lines go by their row. Those whose row has gone count down from -1.

    ``revision`` grows with every step, so that a page that is behind can be told from one that is not.
    """

    def __init__(
        self, undecided: ModelProblem, stored: StoredList, solver: str, pick: str, time_limit: float | None
    ) -> None:
        self.data, self.stored, self.revision, self.has_acted = undecided.data, stored, 0, False
        self._solver, self._pick, self._time_limit = solver, pick, undecided.time_limit(time_limit)
        self._patience = self._time_limit
        if undecided.constraints:
            self._patience = min(self._time_limit or _PATIENCE, _PATIENCE)
        self.explains_at_once = self.data.n_rows <= _EXPLAINED_AT_ONCE and not undecided.constraints
        self._undecided, self._steps = undecided, deque[_Step](maxlen=_UNDO_STEPS)
        self._previews: dict[object, Attempt] = {}
        self._changes: Changes | None = None
        self.lacks_explanations = False
        require_ids(self.data.names, "decisions")
        if "" in (ids := self.data.names.keys()):
            place = self.data.names.column.place(ids.index(""))
            raise MonooptError(f"{place}: the id is blank. Give each row its own id.")
        refuse_duplicates(ids, self.data.names.column)
        self.ids = ids
        undecided.order  # noqa: B018  # built now, so that every set of decisions shares it
        self._read()
        while stored.steps_aside(self.now.decisions, self.now.standing, self.now.clash):
            self._read()
        if self.now.clash and not self.now.decisions.by_row():
            raise self.now.clash
        if stored.is_absent:
            stored.write(self.explained_list())

    # The lines

    def line(self, row: int, decisions: DecisionList | None = None) -> Line:
        decisions = decisions or self._carried
        if not -len(decisions.gone) <= row < self.data.n_rows:
            raise MonooptError("There is no such row. Reload the page.")
        return decisions.gone[-1 - row] if row < 0 else decisions.lines.get(row) or Line(self.ids[row])

    def name(self, row: int) -> str:
        return self.ids[row] if row >= 0 else str(self.line(row).id)

    def proposal(self, row: int) -> int:
        """The rank that a row's line offers to accept: the accepted or typed one, or else the repair's."""
        if (line := self.line(row)).decision == Decision.ACCEPT:
            return self.now.decisions.rank_of[line.new]
        if (offer := int(self._offers[row])) < 0 and self.now.standing:
            return int(self.now.standing.result.ranks[row])
        return offer if offer >= 0 else int(self.data.label.ranks[row])

    def is_open(self, row: int) -> bool:
        if row < 0 or not self.now.standing:
            return self.line(row).is_reopened
        return bool(self.now.standing.states[row] == State.OPEN)

    @property
    def changes(self) -> Changes | None:
        """How sure each change is, as far as that can be settled while a person waits."""
        problem, standing, _ = self.now
        if standing and not self._changes:
            self._changes = changes_of(problem.instance, standing.result, self._solver, self._patience)
        return self._changes

    def explained_list(self, attempt: Attempt | None = None) -> Columns:
        problem, standing, _ = attempt or self.now
        assert standing is not None
        return explained_list(problem, self.stored.table, standing.result, self._solver, self._patience)

    # Looking ahead

    def attempt(self, choice: Choice, *, is_preview: bool = False) -> Attempt:
        if known := self._previews.get(key := (choice.row, choice.decision, choice.rank)):
            return known
        return self._previewed(key, self._decided(choice), is_preview)

    def attempt_all(self, rows: Sequence[int], *, is_preview: bool = False) -> Attempt:
        """With each of these lines agreed to as it stands."""
        if known := self._previews.get(key := frozenset(rows)):
            return known
        levels, lines = self.data.label.levels, {}
        for row in rows:
            decision = self.agreement(row)
            new = levels[self.proposal(row)] if decision == Decision.ACCEPT else None
            lines[row] = self.line(row).decided(decision, new, in_bulk=True)
        return self._previewed(key, self._with(self._carried, lines), is_preview)

    def agreement(self, row: int) -> Decision:
        """The decision that agrees with what a line says."""
        if row < 0:
            return Decision.DISMISS
        standing, is_moved = self.now.standing, self.proposal(row) != self.data.label.ranks[row]
        if standing and not is_moved and standing.exception_sources[row] == ExceptionSource.SOLVER:
            return Decision.EXEMPT
        needs_decision = is_moved or (standing and standing.to_decide[row])
        return Decision.DISMISS if self.line(row).earlier and not needs_decision else Decision.ACCEPT

    def making_way(self, after: Attempt, row: int, *, is_preview: bool = False) -> tuple[Attempt, int]:
        """With the decisions that clash with this row's reopened, and their number."""
        reopened, why = 0, f"it clashed with a later decision on {self.name(row)}"
        while after.clash:
            clashing = {other for each in after.clash.clashes if row in each.rows for other in each.rows}
            if not (others := clashing & after.decisions.by_row().keys() - {row}):
                break
            lines = {other: self.line(other, after.decisions).reopened(why) for other in others}
            after = self._previews.get(after.problem) or self._previewed(
                after.problem, self._with(after.decisions, lines), is_preview
            )
            reopened += len(others)
        return after, reopened

    # Steps. Each returns what was done, in words.

    @property
    def last_step(self) -> str | None:
        return self._steps[-1].what if self._steps else None

    def decide(self, choice: Choice, *, note_is_new: bool = False) -> str:
        """Unless the decisions clash already, a clash is refused. A new note is about the new decision."""
        line = self.line(choice.row)
        if note_is_new and line.decision:
            after = self._solved(self._decided(choice, line.note), is_preview=False)
        else:
            after = self.attempt(choice)
        after, reopened = self.making_way(after, choice.row) if choice.reopen else (after, 0)
        name = self.name(choice.row)
        words = {
            "accept": f"accepting {self.data.label.spellings[choice.rank or 0]} for {name}",
            "keep": f"keeping the label of {name}",
            "exempt": f"exempting {name}",
            "dismiss": f"dismissing the earlier decision on {name}",
            "clear": f"clearing the decision on {name}",
        }[choice.decision]
        if reopened:
            words += f", and reopening {plural(reopened, 'other')}"
        return self._take(after, choice.row, words)

    def decide_all(self, rows: Sequence[int]) -> str:
        if not rows:
            raise MonooptError("No line that is shown needs a decision.")
        return self._take(self.attempt_all(rows), rows[0], f"accepting {plural(len(rows), 'line')} in bulk")

    def note(self, row: int, text: str) -> None:
        noted = self._with(self._carried, {row: replace(self.line(row), note=text.strip())})
        problem, standing = self._undecided.revised(decisions=noted), self.now.standing
        after = Attempt(problem, standing and Standing(problem.statement, standing.result), self.now.clash)
        is_same_note = self.last_step == (words := f"the note on {self.name(row)}")  # saved as it is typed
        self._take(after, row, None if is_same_note else words)

    def undo(self) -> tuple[int, str]:
        """Returns the row of the step that was undone, and that step."""
        if not self._steps:
            raise MonooptError("There is nothing to undo. Open a line to change or clear its decision.")
        self._save(self._solved(self._steps[-1].before, is_preview=False), self._steps[-1].row)
        step = self._steps.pop()
        return step.row, step.what

    def complete_list(self) -> None:
        """Add the explanations that the last save left out."""
        if self.lacks_explanations:
            self.stored.write(self.explained_list())
            self.lacks_explanations = False

    def follow_file(self) -> None:
        """Take over what was saved elsewhere, if anything. An undo would lose it, so none is left."""
        if not self.stored.has_changed:
            return
        try:
            self._read()
        except MonooptError as error:
            raise MonooptError(
                f"{self.stored.path.name} was changed elsewhere, and nothing is saved until it can be read "
                f"again. {error}"
            ) from error
        self._steps.clear()
        self.revision += 1

    def _decided(self, choice: Choice, note: str | None = None) -> DecisionList:
        line, levels = self.line(choice.row), self.data.label.levels
        decision = None if choice.decision == "clear" else Decision(choice.decision)
        if choice.row < 0 and decision not in (Decision.DISMISS, None):
            raise MonooptError("This row is no longer in use, so its decision can only be dismissed.")
        if decision == Decision.ACCEPT and (choice.rank is None or choice.rank >= len(levels)):
            raise MonooptError("Choose the level to accept.")
        if decision in (Decision.KEEP, Decision.EXEMPT) and self.data.label.ranks[choice.row] < 0:
            raise MonooptError("This row has no label to keep. Accept a level.")
        if decision == Decision.DISMISS and not (line.is_reopened and self.agreement(choice.row) == decision):
            raise MonooptError("This line has no earlier decision that can just be dismissed.")
        new = levels[choice.rank or 0] if decision == Decision.ACCEPT else None
        if note is not None:
            line = replace(replace(line, note="").decided(decision, new), note=note)
        elif choice.row < 0 and line.binds:  # it was set aside by a list of version 1
            line = line.reopened("its row has gone")
        return self._with(self._carried, {choice.row: line.decided(decision, new)})

    @staticmethod
    def _with(decisions: DecisionList, lines: Mapping[int, Line]) -> DecisionList:
        gone = tuple(lines.get(-1 - at, line) for at, line in enumerate(decisions.gone))
        return replace(decisions, gone=gone).with_lines(
            {row: line for row, line in lines.items() if row >= 0}
        )

    def _solved(self, decisions: DecisionList | FilledList, is_preview: bool) -> Attempt:
        problem = self._undecided.revised(decisions=decisions)
        limit = self._patience if is_preview else self._time_limit
        try:
            return Attempt(
                problem, Standing(problem.statement, problem.solve(self._solver, self._pick, limit))
            )
        except InfeasibleError as clash:
            return Attempt(problem, clash=clash)

    def _previewed(self, key: object, decisions: DecisionList, is_preview: bool) -> Attempt:
        """A decision reuses the solve of its preview, unless that was cut short."""
        attempt = self._solved(decisions, is_preview)
        if not attempt.standing or attempt.standing.result.status == "optimal":
            self._previews = dict([*self._previews.items(), (key, attempt)][-_PREVIEWS_KEPT:])
        return attempt

    def _read(self) -> None:
        with self.stored.reading() as filled:
            now = self._solved(filled, is_preview=False)
        agenda = now.problem.agenda(now.standing.result)["row"].tolist() if now.standing else []
        exceptions = now.standing.exception_sources == ExceptionSource.SOLVER if now.standing else []
        chances = {row: line.probability for row, line in now.decisions.lines.items()}
        suspects = sorted(
            (row for row in chances if chances[row] is not None), key=lambda row: -(chances[row] or 0)
        )
        first = dict.fromkeys([*suspects, *np.flatnonzero(exceptions).tolist(), *agenda])
        self._places: dict[int, tuple[int, ...]] = {row: (place,) for place, row in enumerate(first)}
        self._enter(now, self._in_order(now, (len(first),)))
        self.lacks_explanations = False

    def _take(self, after: Attempt, row: int, what: str | None) -> str:
        if after.clash and not self.now.clash:
            raise after.clash
        before = self._carried
        self._save(after, row)
        if what:
            self._steps.append(_Step(before, row, what))
        return what or ""

    def _save(self, after: Attempt, row: int) -> None:
        table, rows = self.stored.table, self._in_order(after, self._places.get(row, (-1,)))
        if not after.standing:
            columns = clashing_list(after.problem.statement, table)
        elif self.explains_at_once:
            columns = self.explained_list(after)
        else:
            columns = unexplained_list(
                after.standing, table, np.array([r for r in rows if r >= 0], dtype=int)
            )
        self.stored.write(columns)
        self._enter(after, rows)
        self.lacks_explanations = bool(after.standing) and not self.explains_at_once
        self.revision, self.has_acted = self.revision + 1, True

    def _in_order(self, attempt: Attempt, cause: tuple[int, ...]) -> list[int]:
        """The rows that have a line. A line keeps its place, and new ones follow the place of their cause."""
        decisions = attempt.decisions
        listed = set(decisions.lines)
        if attempt.standing:
            listed.update(np.flatnonzero(attempt.standing.to_decide).tolist())
        for row in sorted(listed.difference(self._places)):
            self._places[row] = (*cause, len(self._places))
        gone = [-1 - at for at, line in enumerate(decisions.gone) if line.decision or line.earlier]
        return sorted(listed, key=self._places.__getitem__) + gone

    def _enter(self, now: Attempt, rows: list[int]) -> None:
        """``waiting`` holds the lines that need a look, and ``_carried`` the list as the file now has it."""
        self.now, self.rows, self._previews, self._carried = now, rows, {}, now.decisions
        self._changes = None
        lines = now.decisions.lines
        if now.standing:
            changing = np.flatnonzero(now.standing.to_decide)
            new = now.standing.result.ranks[changing]
            self._carried = now.decisions.proposing(changing, new, self.data.label.ranks)
            waiting = set(now.standing.open_rows.tolist())
            waiting.update(
                row for row, line in lines.items() if line.probability is not None and not line.decision
            )
            waiting.update(-1 - at for at, line in enumerate(now.decisions.gone) if line.is_reopened)
            self.waiting = [row for row in rows if row in waiting]
        else:
            clashing = [row for each in now.clash.clashes for row in each.rows] if now.clash else []
            by_decision = [row for row in clashing or rows if row in lines and lines[row].binds]
            self.waiting = list(dict.fromkeys(by_decision or clashing))
        self._offers = np.full(self.data.n_rows, -1)
        self._offers[self._carried.proposed] = self._carried.proposed_ranks
