"""The events of an interview, and the journal that keeps each before it takes effect."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.storage.journal import JournalFile, JournalFormat, open_journal_file, peek

FORMAT = JournalFormat(
    name="monoopt-journal",
    version=2,
    description="a monoopt journal",
    way_out="name another journal with --journal",
    repair="Repair or delete that line, or restore a copy.",
)

Row = Annotated[int, Field(ge=0)]


class _Line(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Header(_Line):
    table: str  # for the reader only: a table may be renamed
    rows: int
    levels: list[str]
    criteria: list[str]
    fingerprint: str
    label: str | None = None  # the column that is being labelled; version 1 does not say


class _Event(_Line):
    expert: Annotated[str, Field(pattern=r"\S")] | None = None


class Ask(_Event):
    event: Literal["ask"] = "ask"
    row: Row
    expected_wrong: float


class Answer(_Event):
    """Takes the place of the same expert's earlier answer about the row."""

    event: Literal["answer"] = "answer"
    row: Row
    lowest: str
    highest: str
    certain: bool = False  # the expert insists


class Skip(_Event):
    event: Literal["skip"] = "skip"
    row: Row


class Keep(_Event):
    """The expert saw a contradiction and lets the answers stand."""

    event: Literal["keep"] = "keep"


class Undo(_Event):
    event: Literal["undo"] = "undo"


Action = Answer | Skip | Keep | Undo
Event = Ask | Action

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


class Journal:
    """``past`` holds the events that the file held when it was opened, by line number."""

    def __init__(self, file: JournalFile, label: str | None) -> None:
        self.file, self.path = file, file.path
        self.names_its_column = _column_of([file.header, *file.records.values()]) is not None
        # A header of version 1 cannot be changed, so there the events name the column.
        self._claim = {} if "label" in file.header else {"label": label}
        self.past: dict[int, Event] = {}
        for line, record in file.records.items():
            try:
                self.past[line] = _EVENT.validate_python(record)
            except ValidationError:
                raise file.damaged(line, "It is not an event.") from None

    def append(self, event: Event, **notes: str) -> None:
        """Return once the event is on disk. The ``notes`` are for people who read the file."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        fields = {"event": event.event} | event.model_dump(exclude_defaults=True)
        self.file.append(fields | notes | self._claim | {"time": time})


@contextmanager
def open_journal(path: Path, header: Header) -> Iterator[Journal]:
    """Create or resume the journal of the data that ``header`` describes."""
    with open_journal_file(path, FORMAT, header.model_dump()) as file:
        _check_header(file, header)
        yield Journal(file, header.label)


def default_journal(source: Path, label: str | None = None) -> Path:
    """The first column to be labelled gets the plain name, and each further one a journal of its own."""
    plain = source.parent / f"{source.stem}.journal.jsonl"
    if label is None:
        return plain
    name = re.sub(r"\W+", "-", fold(label))[:60]
    own = source.with_name(f"{source.stem}.{name}.journal.jsonl")
    return own if own.exists() or fold(_column_of(peek(plain)) or label) != fold(label) else plain


def header_of(path: Path) -> Header | None:
    """What a journal was begun with, if there is one."""
    with suppress(ValidationError, IndexError):
        return Header.model_validate(peek(path)[0])
    return None


def _column_of(records: Iterable[dict[str, Any]]) -> str | None:
    return next((str(record["label"]) for record in records if record.get("label")), None)


def _check_header(file: JournalFile, header: Header) -> None:
    path = file.path
    try:
        found = Header.model_validate(file.header)
    except ValidationError:
        raise MonooptError(f"The first line of the journal {path} is damaged. Restore a copy.") from None
    column = _column_of([file.header, *file.records.values()])
    if column and header.label and fold(column) != fold(header.label):
        raise MonooptError(
            f"The journal {path} holds answers about the column {quote(column)}, not {quote(header.label)}. "
            "Name another journal with --journal. If the column was renamed, rename it in the journal too."
        )
    if found.rows != header.rows:
        difference = f"{found.rows:,} rows, not {header.rows:,}"
    elif found.levels != header.levels:
        difference = f"the scale {listing(found.levels)}, not {listing(header.levels)}"
    elif sorted(found.criteria) != sorted(header.criteria):
        difference = f"the criteria {listing(found.criteria)}, not {listing(header.criteria)}"
    elif found.fingerprint != header.fingerprint:
        difference = "other values, or its rows in another order"
    else:
        return
    raise MonooptError(
        f"The journal {path} belongs to other data: {found.table} had {difference}. Give the table and "
        "options that it was begun with, or name a new journal with --journal."
    )
