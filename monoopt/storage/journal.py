"""A journal on disk: a header line, then one line of JSON for each record. Lines are only ever added."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

from filelock import lock_descriptor

from monoopt.errors import MonooptError, MonooptWarning
from monoopt.storage.atomic import sync_folder
from monoopt.storage.guard import restrict


@dataclass(frozen=True)
class JournalFormat:
    """One kind of journal, with the words that its messages use."""

    name: str  # the header's `format`
    version: int  # of a new file; every version from 1 up to this one is read
    description: str  # completes "FILE is not ..."
    way_out: str  # completes "Upgrade monoopt, or ..."
    repair: str  # a sentence on what to do about a damaged line
    compact: bool = False  # without spaces, and in ASCII

    def encode(self, record: Mapping[str, Any]) -> bytes:
        separators = (",", ":") if self.compact else None
        return json.dumps(record, separators=separators, ensure_ascii=self.compact).encode() + b"\n"


class JournalError(MonooptError):
    """The journal could not be written. The record that was being added is not in it."""


class JournalFile:
    """An open, locked journal. A file that exists is left as it is until the first `append`.

    ``header`` is its first line, and ``records`` holds the lines that followed when it was opened, by
    line number. ``version`` is that of the header, unless a later line of the same form has raised it.
    """

    def __init__(self, path: Path, file: FileIO, kind: JournalFormat, header: Mapping[str, Any]) -> None:
        self.path, self._file, self._kind = path, file, kind
        self.records: dict[int, dict[str, Any]] = {}
        self._size, self._lacks_newline = 0, False
        file.seek(0)
        content = file.readall()
        if content.strip() and not self._is_torn_header(content):
            self._read(content.splitlines(keepends=True))
            return
        self.header, self.version = {"format": kind.name, "version": kind.version, **header}, kind.version
        self._extend(kind.encode(self.header))
        sync_folder(path.resolve().parent)

    def append(self, record: Mapping[str, Any]) -> None:
        """Return once the record is on disk."""
        self._extend(self._kind.encode(record))

    def damaged(self, line: int, cause: str = "") -> MonooptError:
        """The error to raise for a record that makes no sense."""
        sentences = f"Line {line} of {self.path} is damaged.", cause, self._kind.repair
        return MonooptError(" ".join(filter(None, sentences)))

    def _is_torn_header(self, content: bytes) -> bool:
        opening = self._kind.encode({"format": self._kind.name}).removesuffix(b"}\n")
        is_cut_off = len(content.splitlines()) == 1 and _parse(content) is None
        return is_cut_off and opening.startswith(content[: len(opening)])

    def _read(self, lines: list[bytes]) -> None:
        records = {number: _parse(line) for number, line in enumerate(lines, 1) if line.strip()}
        self.header = records.pop(min(records))
        if not self._is_header(self.header):
            raise MonooptError(
                f"{self.path} is not {self._kind.description}. Move it, or {self._kind.way_out}."
            )
        self.version = self._version_of(self.header)
        if records and records[last := max(records)] is None:
            del records[last], lines[last - 1 :]
            message = (
                f"Line {last} of {self.path.name} was cut off while it was being written, and is left out."
            )
            warnings.warn(message, MonooptWarning, stacklevel=2)
        for number, record in records.items():
            if self._is_header(record):
                self.version = max(self.version, self._version_of(record))
            elif isinstance(record, dict):
                self.records[number] = record
            else:
                raise self.damaged(number)
        self._size, self._lacks_newline = sum(map(len, lines)), not lines[-1].endswith(b"\n")

    def _is_header(self, record: object) -> bool:
        return isinstance(record, dict) and record.get("format") == self._kind.name

    def _version_of(self, header: Mapping[str, Any]) -> int:
        if (version := header.get("version")) not in range(1, self._kind.version + 1):
            raise MonooptError(
                f"{self.path} has format version {version!r}; this monoopt reads up to version "
                f"{self._kind.version}. Upgrade monoopt, or {self._kind.way_out}."
            )
        return int(header["version"])

    def _extend(self, data: bytes) -> None:
        if self._lacks_newline:
            data = b"\n" + data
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
        self._size, self._lacks_newline = self._size + len(data), False


@contextmanager
def open_journal_file(
    path: Path, kind: JournalFormat, header: Mapping[str, Any] | None = None
) -> Iterator[JournalFile]:
    """Create or resume a journal, and keep other processes out. A new one begins with ``header``."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(FileIO(path, "a+"))
            is_ours = lock_descriptor(file.fileno(), blocking=False)  # ends with the process, however it ends
        except OSError as error:
            raise MonooptError(
                f"Cannot open the journal {path}: {error.strerror}. Check the path, or {kind.way_out}."
            ) from error
        if not is_ours:
            raise MonooptError(
                f"The journal {path} is in use by another monoopt that is still running. Let that one "
                f"finish, or {kind.way_out}."
            )
        journal = JournalFile(path, file, kind, header or {})  # refuses another file, which keeps its mode
        restrict(path, path)
        yield journal


def peek(path: Path) -> list[dict[str, Any]]:
    """The header and the records that can be read, without the lock. A missing file has none."""
    with suppress(OSError), path.open("rb") as file:
        return [record for record in map(_parse, file) if isinstance(record, dict)]
    return []


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
