"""What people decided about proposed changes, matched to the rows as they are today."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, quote, suggestion
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.values import frozen, is_a, is_blank, plain

KINDS = ("accept", "keep", "exempt")


def _numbered(line: int) -> str:
    return f"Line {line + 1} of the decisions"


@dataclass(frozen=True, eq=False)
class DecisionTable:
    """A filled-in list of changes, by column. ``id`` and ``decision`` are needed, and ``new`` to accept.

    A reader of files supplies ``place``, which names a line, and ``changes``, which tells how the values on
    a line differ from those of a row.
    """

    columns: Mapping[str, Sequence[Any]]
    place: Callable[[int], str] = field(default=_numbered)
    changes: Callable[[int, int], list[str]] | None = None

    def cell(self, name: str, line: int) -> Any:
        """None for a blank, or where there is no such column."""
        value = plain(self.columns[name][line]) if name in self.columns else None
        return None if is_blank(value) or (isinstance(value, str) and not value.strip()) else value


@dataclass(frozen=True, eq=False)
class Decisions:
    """Rows are positions. Only ``accepted``, ``kept`` and ``exempt`` bind the result."""

    table: DecisionTable
    accepted: Ints
    accepted_ranks: Ints
    kept: Ints
    exempt: Ints
    proposed: Ints  # the rows of open lines, whose earlier proposal stands where an optimum allows
    proposed_ranks: Ints
    line_of_row: Mapping[int, int]
    reopened: Mapping[int, str]  # rows that have changed since: the earlier decision, and what changed
    set_aside: tuple[int, ...]  # the lines whose row has gone

    def by_row(self) -> dict[int, str]:
        groups = zip(KINDS, (self.accepted, self.kept, self.exempt), strict=True)
        return {row: kind for kind, rows in groups for row in rows.tolist()}


def read_decisions(given: Any, rows: Rows, scale: Scale, observed: Ints, order: StatedOrder) -> Decisions:
    table = given if isinstance(given, DecisionTable) else _as_table(given)
    for needed in ("id", "decision"):
        if needed not in table.columns:
            raise MonooptError(f"The decisions have no column {needed!r}. They need id, decision and new.")
    kinds = [_kind(table, line) for line in range(len(table.columns["id"]))]
    line_of_row, set_aside = _match(table, kinds, rows)
    groups: dict[str | None, list[tuple[int, int]]] = {kind: [] for kind in (*KINDS, None)}
    reopened = {}
    for row, line in line_of_row.items():
        kind, new = kinds[line], _rank(table, "new", line, scale)
        if kind == "accept" and new is None:
            raise MonooptError(
                f"{table.place(line)}: an accepted change needs a level in the column new, out of {scale}; "
                f"it holds {quote(table.cell('new', line) or '')}."
            )
        changes = table.changes(line, row) if table.changes else _changed_values(table, line, order, row)
        is_done = kind == "accept" and observed[row] == new
        if (old := table.cell("old", line)) is not None and not is_done:
            now = scale.levels[observed[row]] if observed[row] >= 0 else "blank"
            changes += [] if old == now else [f"the label was {old} and is {now}"]
        if changes and kind:
            earlier = f"accept {table.cell('new', line)}" if kind == "accept" else kind
            reopened[row] = f"{earlier}; since then, {' and '.join(changes)}"
        elif kind in ("keep", "exempt") and observed[row] < 0:
            raise MonooptError(f"{table.place(line)}: {rows.name(row)} has no label to keep. Accept a level.")
        elif kind or (new is not None and not changes):
            groups[kind].append((row, new or 0))
    accepted, kept, exempt, proposed = (
        frozen(np.array(pairs, dtype=np.int32).reshape(-1, 2).T.copy()) for pairs in groups.values()
    )
    return Decisions(
        DecisionTable(table.columns),  # without its functions, so that it can be pickled
        accepted[0],
        accepted[1],
        kept[0],
        exempt[0],
        proposed[0],
        proposed[1],
        line_of_row,
        reopened,
        set_aside,
    )


def _as_table(given: Any) -> DecisionTable:
    if is_a(given, "polars", "DataFrame"):
        return DecisionTable(given.to_dict(as_series=False))
    import pandas as pd

    try:
        frame = pd.DataFrame(given, dtype=object)
    except (ValueError, TypeError):
        raise MonooptError(
            "decisions must be a table, such as a DataFrame, with the columns id, decision and new."
        ) from None
    frame = frame.reset_index() if frame.index.name == "id" and "id" not in frame else frame
    columns = {str(name): column.tolist() for name, column in frame.items()}
    return DecisionTable(columns if len(frame) else {"id": [], "decision": []})


def _kind(table: DecisionTable, line: int) -> str | None:
    if (text := table.cell("decision", line)) is None or (kind := fold(str(text))) == "open":
        return None
    if kind in ("reject", "rejected"):
        raise MonooptError(
            f"{table.place(line)}: {quote(text)} can mean two things. Write keep if the row keeps its label "
            "and the other rows must fit it. Write exempt if it keeps its label and the others ignore it."
        )
    if kind not in KINDS:
        raise MonooptError(
            f"{table.place(line)}: {quote(text)} is not a decision.{suggestion(kind, KINDS)} Write accept, "
            "keep or exempt, or leave it blank."
        )
    return kind


def _match(
    table: DecisionTable, kinds: list[str | None], rows: Rows
) -> tuple[dict[int, int], tuple[int, ...]]:
    """The line of each row that has one, and the lines that name no row."""
    line_of_id: dict[Any, int] = {}
    for line, kind in enumerate(kinds):
        if (known_as := table.cell("id", line)) is None:
            if kind:
                raise MonooptError(f"{table.place(line)}: the decision has no id. Fill it in.")
        elif (first := line_of_id.setdefault(known_as, line)) != line:
            raise MonooptError(
                f"{table.place(line)}: the id {quote(known_as)} is a duplicate; see {table.place(first)}. "
                "Keep one line for each row."
            )
    row_of_line: dict[int, int] = {}
    for row, known_as in enumerate(rows.all_ids() if line_of_id else ()):
        if (at := line_of_id.get(known_as)) is not None and row_of_line.setdefault(at, row) != row:
            raise MonooptError(
                f"{table.place(at)}: several rows have the id {quote(known_as)}. Give each its own id."
            )
    if line_of_id and not row_of_line:
        raise MonooptError(
            f"No id of the decisions, such as {next(iter(line_of_id))!r}, matches a row, such as "
            f"{rows.id(0)!r}. Check that they belong to this table, which column holds the ids, and that "
            "their rows were not skipped."
        )
    gone = tuple(line for line in line_of_id.values() if line not in row_of_line)
    return {row: line for line, row in row_of_line.items()}, gone


def _rank(table: DecisionTable, name: str, line: int, scale: Scale) -> int | None:
    level = table.cell(name, line)
    return scale.levels.index(level) if level in scale.levels else None


def _changed_values(table: DecisionTable, line: int, order: StatedOrder, row: int) -> list[str]:
    columns = (*order.columns, *order.segments) if isinstance(order, Criteria) else ()
    return [
        f"{column.name} was {'blank' if then is None else then} and is {column.shown(row)}"
        for column in columns
        if column.name in table.columns and (then := table.cell(column.name, line)) != column.value(row)
    ]
