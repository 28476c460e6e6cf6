"""The journal: a header line, then one JSON line for each event, synced to disk before it takes effect."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from filelock import lock_descriptor
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import listing

FORMAT: Final = "monoopt-journal"
VERSION: Final = 1

Row = Annotated[int, Field(ge=0)]


class _Line(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Header(_Line):
    format: str = FORMAT
    version: int = VERSION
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
_OPENING = json.dumps({"format": FORMAT}).removesuffix("}").encode()


class JournalError(MonooptError):
    """The journal could not be written. The event that was being added did not happen."""


class Journal:
    """An open, locked journal. ``past`` holds the events that it held when opened, by line number."""

    def __init__(self, path: Path, file: FileIO, header: Header) -> None:
        self.path, self._file = path, file
        file.seek(0)
        content = file.readall()
        self.past, self._size = _read(path, content, header)
        if self._size == 0:
            self._write(header.model_dump())
            _sync_folder(path.resolve().parent)
        elif not content[: self._size].endswith(b"\n"):
            self._extend(b"\n")

    def append(self, event: Event, **notes: str) -> None:
        """Return once the event is on disk. The ``notes`` are for people who read the file."""
        self._write(event.model_dump() | notes | {"time": datetime.now(UTC).isoformat(timespec="seconds")})

    def _write(self, record: dict[str, Any]) -> None:
        self._extend(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def _extend(self, data: bytes) -> None:
        try:
            if not os.path.samestat(os.fstat(self._file.fileno()), self.path.stat()):
                raise OSError("another file has taken its place; restart the command")
            self._file.truncate(self._size)  # drops a torn line
            written = 0
            while written < len(data):
                written += self._file.write(data[written:])
            os.fsync(self._file.fileno())
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._size)
            raise JournalError(f"Cannot write the journal {self.path}: {error.strerror or error}.") from error
        self._size += len(data)


@contextmanager
def open_journal(path: Path, header: Header) -> Iterator[Journal]:
    """Create or resume the journal of the data that ``header`` describes, and keep other processes out."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(FileIO(path, "a+"))
            is_ours = lock_descriptor(file.fileno(), blocking=False)  # ends with the process, however it ends
        except OSError as error:
            raise MonooptError(
                f"Cannot open the journal {path}: {error.strerror}. Name another place with --journal."
            ) from error
        if not is_ours:
            raise MonooptError(
                f"The journal {path} is in use by another `monoopt label`. Go on in its page or stop it, or "
                "name another journal with --journal."
            )
        yield Journal(path, file, header)


def _read(path: Path, content: bytes, header: Header) -> tuple[dict[int, Event], int]:
    """The events, and the length of the part of the file that stays."""
    lines = content.splitlines(keepends=True)
    records = {number: _parse(line) for number, line in enumerate(lines, 1) if line.strip()}
    if not records or (len(lines) == 1 and records[1] is None and _is_torn_header(content)):
        return {}, 0
    _check_header(path, records.pop(min(records)), header)
    size = len(content)
    if records and records[last := max(records)] is None:
        del records[last]
        size = sum(map(len, lines[: last - 1]))
        message = f"Line {last} of {path.name} was cut off while it was being written, and is left out."
        warnings.warn(message, MonooptWarning, stacklevel=2)
    events = {}
    for number, record in records.items():
        try:
            events[number] = _EVENT.validate_python(record)
        except ValidationError:
            raise damaged(path, number, "It is not an event.") from None
    return events, size


def damaged(path: Path, line: int, cause: str) -> MonooptError:
    return MonooptError(
        f"Line {line} of the journal {path} is damaged. {cause} "
        "Repair or delete that line, or restore a copy."
    )


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _is_torn_header(content: bytes) -> bool:
    return _OPENING.startswith(content[: len(_OPENING)])


def _check_header(path: Path, record: Any, header: Header) -> None:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise MonooptError(f"{path} is not a monoopt journal. Name another file with --journal.")
    if record.get("version") != VERSION:
        raise MonooptError(
            f"The journal {path} has version {record.get('version')!r}; this monoopt reads version "
            f"{VERSION}. Upgrade monoopt, or name a new journal with --journal."
        )
    try:
        found = Header.model_validate(record)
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


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder is synced too."""
    with suppress(OSError):  # Windows and some network drives cannot do this
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
