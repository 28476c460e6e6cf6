"""The lines of a list of changes, and how the cells of a table become lines."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from monoopt.errors import MonooptError
from monoopt.messages import fold, quote, suggestion
from monoopt.model.values import is_blank, plain

VERSION_COLUMN, KEY, IN_BULK = "list_version", "row_key", "decided_in_bulk"
PROBABILITY, SUGGESTED = "probability_wrong", "suggested_label"  # the estimates in a list of suspects
EXPLAINING = ("lowest", "highest", "conflicts", "conflicts_with", "reason", "agenda", "pairs_left")
# All other columns of a list are the criteria's, or people's own.
OUR_COLUMNS = (
    *("id", "line", "row", "old", "new", "kind", *EXPLAINING, PROBABILITY, SUGGESTED),
    *("decision", "note", "earlier", IN_BULK, VERSION_COLUMN, KEY),
)


class Decision(StrEnum):
    ACCEPT = "accept"
    KEEP = "keep"
    EXEMPT = "exempt"
    DISMISS = "dismiss"  # binds nothing: it acknowledges that an earlier decision no longer applies


class LineKind(StrEnum):
    """Why a line is on the list."""

    CHANGE = "change"  # the list has a finer word once the change is explained, such as "forced"
    EXCEPTION = "exception"
    DONE = "done"
    KEPT = "kept"
    EXEMPT = "exempt"
    REOPENED = "reopened"
    SUSPECT = "suspect"
    ADDED = "added"  # by people
    NO_CHANGE = "no change"
    GONE = "row gone"


@dataclass(frozen=True, slots=True)
class Line:
    """``old``, ``new`` and ``suggested`` are levels, or None. What names no level stays as it was typed."""

    id: Any
    kind: LineKind = LineKind.NO_CHANGE
    old: Any = None
    new: Any = None
    is_typed: bool = False  # a person chose ``new``, and has not decided yet
    decision: Decision | None = None
    in_bulk: bool = False
    note: str = ""
    own: Mapping[str, str] = field(default_factory=dict)  # the filled cells of people's own columns
    earlier: str = ""  # decisions that no longer apply, each with what was written beside it
    values: Mapping[str, Any] = field(default_factory=dict)  # the criteria, as the list has them
    probability: float | None = None
    suggested: Any = None

    @property
    def binds(self) -> bool:
        return self.decision not in (None, Decision.DISMISS)

    @property
    def is_reopened(self) -> bool:
        """An earlier decision no longer applies, and nobody has dealt with that yet."""
        return bool(self.earlier) and self.decision is None

    @property
    def is_written_on(self) -> bool:
        return bool(self.decision or self.note or self.own or self.earlier or self.is_typed)

    @property
    def beside(self) -> str:
        """What people wrote on the line, in brackets, as it goes on record in ``earlier``."""
        texts = [f"{name}: {text}" for name, text in {"note": self.note, **self.own}.items() if text]
        return f" ({'; '.join(texts)})" if texts else ""

    def remarks(self) -> list[str]:
        """What people wrote on the line, and its history, as texts to show."""
        texts = [self.note, *(f"{name}: {text}" for name, text in self.own.items())]
        if self.earlier:
            opening = "Reopened. The decision was" if self.is_reopened else "Decided earlier"
            texts.append(f"{opening}: {self.earlier}.")
        return [text for text in texts if text]

    def decided(self, decision: Decision | None, new: Any = None, *, in_bulk: bool = False) -> "Line":
        """What was written beside another decision does not pass to this one."""
        is_other = self.decision != decision or (decision == Decision.ACCEPT and self.new != new)
        line = self
        if self.decision and is_other and (self.note or self.own):
            line = self.reopened("replaced" if decision else "cleared")
        new = new if decision == Decision.ACCEPT else self.new
        return replace(line, decision=decision, new=new, is_typed=False, in_bulk=in_bulk)

    def reopened(self, why: str) -> "Line":
        """The line without its decision, which moves to ``earlier`` with all that was written beside it.

        >>> Line("a", decision=Decision.KEEP, own={"approved by": "M"}).reopened("replaced").earlier
        'keep (approved by: M); replaced'
        """
        record = f"accept {self.new}" if self.decision == Decision.ACCEPT else f"{self.decision}"
        if self.in_bulk:
            record += " in bulk"
        record += f"{self.beside}; {why}"
        if self.earlier:
            record += f". Before that: {self.earlier}"
        return replace(self, decision=None, in_bulk=False, note="", own={}, earlier=record)


def _numbered(line: int) -> str:
    return f"Line {line + 1} of the decisions"


@dataclass(frozen=True, eq=False)
class FilledList:
    """A list as it was given, before its lines are matched to rows. ``place`` names a line in messages.

    ``differences`` says, by line, how its row's values have changed since.
    """

    lines: Sequence[Line] = ()
    own_columns: tuple[str, ...] = ()
    place: Callable[[int], str] = _numbered
    differences: Mapping[int, list[str]] = field(default_factory=dict)


def filled_list(
    columns: Mapping[Any, Sequence[Any]], criteria: Collection[Any], place: Callable[[int], str] = _numbered
) -> FilledList:
    own = tuple(name for name in columns if name not in OUR_COLUMNS and name not in criteria)
    lines, accepts_all = [], all(fold(str(each)) == Decision.ACCEPT for each in columns["decision"])
    for at, found in enumerate(zip(*columns.values(), strict=True)):
        cells = {name: plain(cell) for name, cell in zip(columns, found, strict=True) if not is_empty(cell)}
        values = {name: cells.get(name) for name in criteria if name in columns}
        try:
            lines.append(_line(cells, values, own, accepts_all))
        except MonooptError as error:
            raise MonooptError(f"{place(at)}: {error}") from None
    return FilledList(lines, own, place)


def is_empty(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_blank(cell)


_KINDS = {None: LineKind.ADDED} | {kind.value: kind for kind in LineKind}


def _line(cells: Mapping[str, Any], values: Mapping[str, Any], own: Sequence[str], accepts_all: bool) -> Line:
    kind = _KINDS.get(cells.get("kind"), LineKind.CHANGE)
    old, new, decision = cells.get("old"), cells.get("new"), _decision(cells.get("decision"))
    if decision and "id" not in cells:
        raise MonooptError("the decision has no id. Fill it in.")
    is_version_1 = cells.get(VERSION_COLUMN) == 1
    # "accept" agrees to what the line says, and not every line proposes a level. In version 1 it always bound
    # the level, and certificates rest on that. But accepting every line, with an exception, never signed off.
    if decision == Decision.ACCEPT and (accepts_all or not is_version_1):
        if kind in (LineKind.EXCEPTION, LineKind.EXEMPT) and new == old:
            decision = Decision.EXEMPT
        elif "earlier" in cells and (kind == LineKind.GONE or (kind == LineKind.REOPENED and new is None)):
            decision = Decision.DISMISS
    probability = _probability(str(cells[PROBABILITY])) if PROBABILITY in cells else None
    # At first the suggestion stands in `new`, which people edit when they accept.
    suggested = cells.get(SUGGESTED, None if decision == Decision.ACCEPT else new)
    line = Line(
        cells.get("id"),
        kind,
        old,
        new,
        decision=decision,
        in_bulk=decision is not None and IN_BULK in cells,
        note=str(cells.get("note", "")),
        own={name: str(cells[name]) for name in own if name in cells},
        earlier=str(cells.get("earlier", "")),
        values=values,
        probability=probability,
        suggested=None if probability is None else suggested,
    )
    if is_version_1 and line.is_reopened:  # that version left an approval beside the blank decision
        return replace(line, note="", own={}, earlier=line.earlier + line.beside)
    return line


def _decision(text: Any) -> Decision | None:
    if text is None or (word := fold(str(text))) == "open":
        return None
    if word in ("reject", "rejected"):
        raise MonooptError(
            f"{quote(text)} can mean two things. Write keep if the row keeps its label and the other rows "
            "must fit it. Write exempt if it keeps its label and the others ignore it."
        )
    try:
        return Decision(word)
    except ValueError:
        raise MonooptError(
            f"{quote(text)} is not a decision.{suggestion(word, list(Decision))} Write accept, keep, exempt "
            "or dismiss, or leave it blank."
        ) from None


def _probability(text: str) -> float | None:
    """
    >>> _probability("0,25"), _probability("25 %"), _probability("high")
    (0.25, 0.25, None)
    """
    try:
        value = float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    return value if 0 <= value <= 1 else None
