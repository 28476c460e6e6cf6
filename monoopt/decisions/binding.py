"""Match the lines of a list to the rows as they are today, and reopen the decisions that no longer apply."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.decisions.lines import Decision, FilledList, Line, LineKind
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import plural, quote
from monoopt.model.decisions import Decisions
from monoopt.model.rows import Rows
from monoopt.model.statement import Statement
from monoopt.model.values import frozen


@dataclass(frozen=True, eq=False)
class DecisionList(Decisions):
    """``lines`` holds, by row, those lines that say more than a proposal. ``gone`` holds those of no row."""

    lines: Mapping[int, Line]
    gone: tuple[Line, ...]
    own_columns: tuple[str, ...]
    rank_of: Mapping[Any, int]  # of each level

    @property
    def reopened(self) -> list[int]:
        return [row for row, line in self.lines.items() if line.is_reopened]

    @property
    def set_aside(self) -> list[Line]:
        """The decisions whose row has gone, acknowledged or not."""
        return [line for line in self.gone if line.decision or line.earlier]

    @property
    def n_bulk(self) -> int:
        return sum(line.in_bulk for line in (*self.lines.values(), *self.gone))

    def with_lines(self, changed: Mapping[int, Line]) -> "DecisionList":
        lines = {row: line for row, line in {**self.lines, **changed}.items() if _says_something(line)}
        rows: dict[Decision | None, list[int]] = {each: [] for each in (*Decision, None)}
        for row, line in lines.items():
            rows[line.decision].append(row)
        accepted, kept, exempt = rows[Decision.ACCEPT], rows[Decision.KEEP], rows[Decision.EXEMPT]
        is_open = ~np.isin(self.proposed, accepted + kept + exempt)
        return replace(
            self,
            lines=lines,
            accepted=_array(accepted),
            accepted_ranks=_array([self.rank_of[lines[row].new] for row in accepted]),
            kept=_array(kept),
            exempt=_array(exempt),
            proposed=_array(self.proposed[is_open]),
            proposed_ranks=_array(self.proposed_ranks[is_open]),
        )

    def proposing(self, rows: Ints, new: Ints, observed: Ints) -> "DecisionList":
        """The list as it reads once it offers these ranks to these rows."""
        offers = np.full(len(observed), -1, dtype=np.int32)
        offers[rows], needed_again = new, {}
        for row, line in self.lines.items():
            if line.decision == Decision.DISMISS and offers[row] >= 0:
                needed_again[row] = line.reopened("since then, the row needs a decision")
            if line.binds:
                offers[row] = -1
            elif line.is_typed:
                offers[row] = self.rank_of.get(line.new, -1)
            elif offers[row] < 0:
                offers[row] = self.rank_of.get(line.suggested, observed[row])
        proposed = np.flatnonzero(offers >= 0)
        offering = replace(self, proposed=_array(proposed), proposed_ranks=_array(offers[proposed]))
        return offering.with_lines(needed_again) if needed_again else offering


def decisions_of(statement: Statement) -> DecisionList | None:
    decisions = statement.rules.decisions
    assert decisions is None or isinstance(decisions, DecisionList)
    return decisions


def with_decisions(statement: Statement, given: Any) -> Statement:
    """``given`` is a table, a `FilledList`, a `DecisionList` for these very rows, or None for no change."""
    if given is None:
        return statement
    if isinstance(given, FilledList):
        given = bind(given, statement)
    elif not isinstance(given, DecisionList):
        from monoopt.decisions.frames import read_frame

        given = bind(read_frame(given, statement), statement)
        if lapsed := [line for line in (*given.lines.values(), *given.gone) if line.is_reopened]:
            message = (
                f"{plural(len(lapsed), 'earlier decision')} will not be applied. For {quote(lapsed[0].id)} "
                f"it was: {lapsed[0].earlier}. Bring each such line up to date, or delete it."
            )
            warnings.warn(message, MonooptWarning, stacklevel=3)
    return replace(statement, rules=replace(statement.rules, decisions=given))


def bind(filled: FilledList, statement: Statement) -> DecisionList:
    rank_of = {level: rank for rank, level in enumerate(statement.scale.levels)}
    row_of_line = _match(filled, statement.rows)
    lines, gone, proposals = {}, [], {}
    for at, line in enumerate(filled.lines):
        if (row := row_of_line.get(at)) is None:
            if line.binds and line.kind != LineKind.GONE:
                line = line.reopened("since then, its row has gone or been skipped")
            if line.is_written_on or (line.kind == LineKind.ADDED and line.id is not None):
                gone.append(line)
            continue
        if line.decision == Decision.ACCEPT and line.new not in rank_of:
            raise MonooptError(
                f"{filled.place(at)}: an accepted change needs a level in the column new, out of "
                f"{statement.scale}; it holds {quote(line.new or '')}."
            )
        if changes := _changes(filled, at, statement, row):
            line = replace(line, probability=None, suggested=None)
            if line.binds:
                line = line.reopened(f"since then, {' and '.join(changes)}")
        elif line.decision in (Decision.KEEP, Decision.EXEMPT) and statement.observed[row] < 0:
            name = statement.rows.name(row)
            raise MonooptError(f"{filled.place(at)}: {name} has no label to keep. Accept a level.")
        elif line.new in rank_of:
            proposals[row] = rank_of[line.new]
        if line.kind == LineKind.GONE and line.decision == Decision.DISMISS:
            line = line.reopened("since then, its row has come back")
        lines[row] = line
    none, proposed = _array([]), (_array(list(proposals)), _array(list(proposals.values())))
    empty = DecisionList(none, none, none, none, *proposed, {}, tuple(gone), filled.own_columns, rank_of)
    return empty.with_lines(lines)


def _says_something(line: Line) -> bool:
    return line.is_written_on or line.kind == LineKind.ADDED or line.probability is not None


def _array(values: Any) -> Ints:
    return frozen(np.array(values, dtype=np.int32))


def _changes(filled: FilledList, at: int, statement: Statement, row: int) -> list[str]:
    """How the row differs from the one that the line describes."""
    line, rank = filled.lines[at], statement.observed[row]
    changes = list(filled.differences.get(at, ()))
    label = statement.scale.levels[rank] if rank >= 0 else "blank"
    is_done = line.decision == Decision.ACCEPT and line.new == label
    if line.old is not None and line.old != label and not is_done:
        changes.append(f"the label was {line.old} and is {label}")
    return changes


def _match(filled: FilledList, rows: Rows) -> dict[int, int]:
    """The row of each line that has one."""
    line_of_id: dict[Any, int] = {}
    for at, line in enumerate(filled.lines):
        if line.id is not None and (first := line_of_id.setdefault(line.id, at)) != at:
            raise MonooptError(
                f"{filled.place(at)}: the id {quote(line.id)} is a duplicate; see {filled.place(first)}. "
                "Keep one line for each row."
            )
    row_of_line: dict[int, int] = {}
    for row, known_as in enumerate(rows.all_ids() if line_of_id else ()):
        if (found := line_of_id.get(known_as)) is not None and row_of_line.setdefault(found, row) != row:
            raise MonooptError(
                f"{filled.place(found)}: several rows have the id {quote(known_as)}. Give each its own id."
            )
    expected = [each for each, at in line_of_id.items() if filled.lines[at].kind != LineKind.GONE]
    if expected and not row_of_line:
        raise MonooptError(
            f"No id of the decisions, such as {expected[0]!r}, matches a row, such as {rows.id(0)!r}. Check "
            "that they belong to this table, which column holds the ids, and that their rows were not "
            "skipped."
        )
    return row_of_line
