"""The decisions file while a review has it. Neither a signed list nor what others save is written over."""

import glob
import hashlib
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from monoopt.decisions.binding import DecisionList
from monoopt.decisions.lines import KEY, FilledList, Line, LineKind
from monoopt.decisions.reading import is_bare, read_decisions, read_file
from monoopt.decisions.standing import Standing
from monoopt.decisions.writing import Columns, save_list
from monoopt.errors import InfeasibleError, MonooptError
from monoopt.messages import listing
from monoopt.modelfile.change_list import listed_table
from monoopt.modelfile.dataset import Dataset
from monoopt.storage.atomic import atomic_path, free_path, together
from monoopt.storage.guard import OWNED, check_targets
from monoopt.tables.writing import check_format

_TO_DECIDE = (LineKind.CHANGE, LineKind.EXCEPTION, LineKind.SUSPECT)
# What a sheet can hold beside its values, by the XML that shows it.
_SHEET_EXTRAS = {
    "formulas": rb"<(\w+:)?f[\s>/]",
    "comments, links or charts": rb"<(\w+:)?(legacyDrawing|drawing|hyperlinks)\b",
    "formatting": rb'\ss="[1-9]|<(\w+:)?(cols|conditionalFormatting|dataValidations|tableParts)\b',
}


class StoredList(ExitStack):
    """``path`` is where the review saves. Until its first save there, the decisions may be in a signed list.

    As a context, it keeps other reviews out of that file.
    """

    def __init__(self, path: Path, data: Dataset, outputs: Iterable[Path]) -> None:
        super().__init__()
        check_format(path)
        others = data.inputs
        others.remove(path)
        check_targets([(each, OWNED) for each in (path, *outputs)], others)
        self.path, self.table, self._given = path, listed_table(data), path
        self._signed: Path | None = None
        self._seen, self._delimiter, self._file = b"", data.table.delimiter, data.table
        self._lines: Sequence[Line] = ()
        self._copy: Path | None = None
        self._why_copy, self._other_reviews = "", list[str]()
        self._lock()

    @property
    def source(self) -> Path:
        """The file that holds the decisions now."""
        return self._signed if self._signed and not _content(self.path) else self.path

    @property
    def notice(self) -> str:
        texts = []
        if self._signed:
            texts.append(
                f"Every line of {self._signed.name} was decided, so that file stays as it is. The review "
                f"goes on in {self.path.name}."
            )
        if self._other_reviews:
            texts.append(
                f"To go on with an earlier one instead, pass its file: {listing(self._other_reviews)}."
            )
        if self._copy:
            texts.append(f"{self._why_copy} The first save keeps the file as it was in {self._copy.name}.")
        return " ".join(texts)

    @property
    def is_absent(self) -> bool:
        return not _content(self.source)

    @property
    def has_changed(self) -> bool:
        """Since it was last read or written. A file that has gone holds nobody's work."""
        return _content(self.source) not in (self._seen, b"")

    @contextmanager
    def reading(self) -> Iterator[FilledList]:
        """Yield the decisions. The file counts as read, and may be replaced, only if the block succeeds."""
        if not (content := _content(self.source)):
            yield FilledList()
            return
        file = read_file(self.source, self.table)
        yield (filled := read_decisions(file, self.table))
        self._seen, self._delimiter, self._file, self._lines = content, file.delimiter, file, filled.lines
        self._copy, extras = None, _workbook_extras(content)
        if file.notes and len(file.sheets) < 2:
            extras.insert(0, "text outside the table")
        if extras and self.source == self.path:
            self._keep_copy(
                f"{self.path.name} also holds {'; '.join(extras)}, and a save writes only values."
            )

    def steps_aside(
        self, today: DecisionList, standing: Standing | None, clash: InfeasibleError | None
    ) -> bool:
        """Move on to another file if this one was signed off. Returns whether that file has to be read."""
        if self.is_absent or not self._was_signed_off(today, standing, clash):
            return False
        # The same command finds its way back to the same file, given the same signed list and table.
        names = f"{self.path.name} {self.table.table.path.name}"
        mark = hashlib.sha256(self._seen + names.encode()).hexdigest()[:6]
        self._signed, self._copy = self.path, None
        stem = re.sub("-continued-[0-9a-f]{6}$", "", self._given.stem) + "-continued-"
        self.path = self._given.with_stem(stem + mark)
        # The mark changes if the signed list is saved again, which must not hide a review that has begun.
        begun = set(self.path.parent.glob(f"{glob.escape(stem)}??????.*")) - {self._signed, self._given}
        self._other_reviews = [] if self.path in begun else sorted(each.name for each in begun)
        self._lock()
        return self.source == self.path

    def write(self, columns: Columns) -> None:
        self._refuse_if_open_elsewhere()
        with together():
            if self._copy and not self.is_absent:
                with atomic_path(free_path(self._copy), OWNED) as draft:
                    draft.write_bytes(self._seen)
            self.write_copy(self.path, columns)
            if self.has_changed:
                raise MonooptError(f"Nothing was saved: {self.path.name} has just been changed. Try again.")
        self._seen, self._copy = _content(self.path), None

    def write_copy(self, target: Path, columns: Columns) -> None:
        save_list(target, self.table, columns, delimiter=self._delimiter)

    def _was_signed_off(
        self, today: DecisionList, standing: Standing | None, clash: InfeasibleError | None
    ) -> bool:
        """For today's table or, as far as the list itself shows, for the one that it was written for."""
        lines, decided = self._lines, today.by_row()
        if standing and standing.is_signed_off and decided:
            return True
        if clash and any(all(row in decided for row in each.rows) for each in clash.clashes):
            return False
        if self._file.matching(KEY) and any(line.is_reopened for line in lines):
            return False  # in version 1, such a line did not hold up the sign-off
        if not is_bare(self._file):
            return not any(line.decision is None and line.kind in _TO_DECIDE for line in lines)
        if not lines or any(line.decision is None and line.id is not None for line in lines):
            return False
        if today.reopened or today.set_aside:
            return True
        self._keep_copy(f"{self.path.name} has no blank decision, so it may once have been signed off.")
        return False

    def _keep_copy(self, why: str) -> None:
        self._copy, self._why_copy = free_path(self.path.with_stem(f"{self.path.stem}-before-review")), why

    def _lock(self) -> None:
        """The lock is a file of its own, since every save replaces the list."""
        self.close()
        real = self.path.resolve()
        lock = FileLock(real.with_name(f".{real.name}.lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise MonooptError(
                f"{self.path.name} is in use by another `monoopt review` that is still running. Go on in "
                "that one's page, or stop it first."
            ) from None

        @self.callback
        def unlock() -> None:
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    def _refuse_if_open_elsewhere(self) -> None:
        """Excel and LibreOffice mark a file that they have open. Their next save would undo ours."""
        real = self.path.resolve()
        for mark in (f"~${real.name}", f".~lock.{real.name}#"):
            if real.with_name(mark).exists():
                raise MonooptError(
                    f"Nothing was saved: {self.path.name} is open in a spreadsheet. Close it there and try "
                    f"again. If it is not open, delete the file {mark} beside it."
                )


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise MonooptError(f"Cannot read {path}: {error.strerror}. Is it open elsewhere?") from error


def _workbook_extras(content: bytes) -> list[str]:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sheets = [book.read(name) for name in book.namelist() if re.fullmatch(r"xl/\w*sheets/[^/]+", name)]
    found = [what for what, sign in _SHEET_EXTRAS.items() if any(re.search(sign, each) for each in sheets)]
    return ["further sheets", *found] if len(sheets) > 1 else found
