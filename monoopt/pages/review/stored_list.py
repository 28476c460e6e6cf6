"""The decisions file while a review has it. What others do to it meanwhile is never written over."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from monoopt.errors import MonooptError
from monoopt.model.decisions import DecisionTable
from monoopt.modelfile.change_list import Columns, replace_list
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import as_decisions, columns_of, read_list
from monoopt.pages.review.outputs import free_path
from monoopt.storage.atomic import atomic_path, together
from monoopt.storage.guard import OWNED, check_targets
from monoopt.tables.writing import check_format

# What a sheet can hold beside its values, by the XML that shows it.
_SHEET_EXTRAS = {
    "formulas": rb"<(\w+:)?f[\s>/]",
    "comments, links or charts": rb"<(\w+:)?(legacyDrawing|drawing|hyperlinks)\b",
    "formatting": rb'\ss="[1-9]|<(\w+:)?(cols|conditionalFormatting|dataValidations|tableParts)\b',
}


class StoredList:
    """``notice`` tells of anything in the file that a rewritten list cannot hold, and where its copy goes."""

    def __init__(self, path: Path, data: Dataset) -> None:
        self.path, self.notice, self._data = path, "", data
        self._seen, self._delimiter = b"", data.table.delimiter
        self._copy: Path | None = None

    @property
    def is_absent(self) -> bool:
        return not self._content()

    @property
    def has_changed(self) -> bool:
        """Since it was last read or written. A file that has gone holds nobody's work."""
        return self._content() not in (self._seen, b"")

    @contextmanager
    def reading(self) -> Iterator[DecisionTable]:
        """Yield the decisions. The file counts as read, and may be replaced, only if the block succeeds."""
        if not (content := self._content()):
            yield DecisionTable({"id": [], "decision": []})
            return
        table = read_list(self.path)
        yield as_decisions(columns_of(table, self._data), self._data, self.path.name)
        self._seen, self._delimiter, self._copy, self.notice = content, table.delimiter, None, ""
        extras = ["text outside the table"] * any("left aside" in note for note in table.notes)
        if extras := extras + _workbook_extras(content):
            self._copy = free_path(self.path.with_stem(f"{self.path.stem}-before-review"))
            self.notice = (
                f"{self.path.name} also holds {'; '.join(extras)}. A save writes only the list's values, so "
                f"the first one keeps the file as it was in {self._copy.name}."
            )

    def write(self, columns: Columns) -> None:
        self._refuse_if_open_elsewhere()
        if self._copy and not self.is_absent:
            with atomic_path(free_path(self._copy)) as draft:
                shutil.copyfile(self.path, draft)
            self._copy = None
        with together():
            replace_list(self.path, self._data, columns, self._delimiter)
            if self.has_changed:
                raise MonooptError(f"Nothing was saved: {self.path.name} has just been changed. Try again.")
        self._seen = self._content()

    def _content(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise MonooptError(f"Cannot read {self.path}: {error.strerror}. Is it open elsewhere?") from error

    def _refuse_if_open_elsewhere(self) -> None:
        """Excel and LibreOffice mark a file that they have open. Their next save would undo ours."""
        real = self.path.resolve()
        for mark in (f"~${real.name}", f".~lock.{real.name}#"):
            if real.with_name(mark).exists():
                raise MonooptError(
                    f"Nothing was saved: {self.path.name} is open in a spreadsheet. Close it there and try "
                    f"again. If it is not open, delete the file {mark} beside it."
                )


@contextmanager
def open_list(path: Path, data: Dataset, outputs: Iterable[Path]) -> Iterator[StoredList]:
    """Keep other reviews out. The lock is a file of its own, since every save replaces the list."""
    check_format(path)
    others = data.inputs
    others.remove(path)
    check_targets([(each, OWNED) for each in (path, *outputs)], others)
    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise MonooptError(
            f"{path.name} is in use by another `monoopt review` that is still running. Go on in that one's "
            "page, or stop it first."
        ) from None
    try:
        yield StoredList(path, data)
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def _workbook_extras(content: bytes) -> list[str]:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sheets = [book.read(name) for name in book.namelist() if re.fullmatch(r"xl/\w*sheets/[^/]+", name)]
    found = [what for what, sign in _SHEET_EXTRAS.items() if any(re.search(sign, each) for each in sheets)]
    return ["further sheets"] * (len(sheets) > 1) + found
