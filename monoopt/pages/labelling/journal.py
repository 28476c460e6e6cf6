"""The events of an interview, and the journal that keeps each before it takes effect."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from monoopt.errors import MonooptError
from monoopt.messages import listing
from monoopt.storage.journal import JournalFile, JournalFormat, open_journal_file

FORMAT = JournalFormat(
    name="monoopt-journal",
    version=1,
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


class Ask(_Line):
    event: Literal["ask"] = "ask"
    row: Row
    expected_wrong: float


class Answer(_Line):
    """Takes the place of any earlier answer about the row."""

    event: Literal["answer"] = "answer"
    row: Row
    lowest: str
    highest: str


class Skip(_Line):
    event: Literal["skip"] = "skip"
    row: Row


class Keep(_Line):
    """The expert saw a contradiction and lets the answers stand."""

    event: Literal["keep"] = "keep"


class Undo(_Line):
    event: Literal["undo"] = "undo"


Action = Answer | Skip | Keep | Undo
Event = Ask | Action

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


class Journal:
    """``past`` holds the events that the file held when it was opened, by line number."""

    def __init__(self, file: JournalFile) -> None:
        self.file, self.path = file, file.path
        self.past: dict[int, Event] = {}
        for line, record in file.records.items():
            try:
                self.past[line] = _EVENT.validate_python(record)
            except ValidationError:
                raise file.damaged(line, "It is not an event.") from None

    def append(self, event: Event, **notes: str) -> None:
        """Return once the event is on disk. The ``notes`` are for people who read the file."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        self.file.append(event.model_dump() | notes | {"time": time})


@contextmanager
def open_journal(path: Path, header: Header) -> Iterator[Journal]:
    """Create or resume the journal of the data that ``header`` describes."""
    with open_journal_file(path, FORMAT, header.model_dump()) as file:
        _check_header(file, header)
        yield Journal(file)


def _check_header(file: JournalFile, header: Header) -> None:
    path = file.path
    try:
        found = Header.model_validate(file.header)
    except ValidationError:
        raise MonooptError(f"The first line of the journal {path} is damaged. Restore a copy.") from None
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
