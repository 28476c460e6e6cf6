"""The files that an interview leaves, and when they are written."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from monoopt.pages.labelling.export import write_labels
from monoopt.pages.labelling.interview import Interview
from monoopt.storage.atomic import together


class Outputs:
    """``table`` is the path that the user named, if any. ``written`` lists the files that were made."""

    def __init__(self, interview: Interview, table: Path | None = None) -> None:
        self._interview, self._table = interview, table
        self._first_revision, self._journal_time = interview.revision, interview.journal.path.stat().st_mtime
        self.written: list[Path] = []

    def file_name(self, ending: str = "") -> str:
        """For a labelled table that the user has not named."""
        table = self._interview.cases.data.table
        suffix = (self._table or table.path).suffix.lower()
        if not self._table and suffix not in table.suffixes:
            suffix = ".csv"
        return f"{table.path.stem}-labelled{ending}{suffix}"

    def export(self) -> None:
        self._write(self._table, replaces=lambda _: True)

    def finish(self) -> None:
        """Always leaves a table, but labels that rest on no answer replace nothing."""
        self._write(self._table or self._free_path(), lambda _: bool(self._interview.learner.answers))

    def interrupt(self) -> None:
        """Ctrl-C may mean "wrong command", so it replaces only a file that lacks some of the answers."""
        has_acted = self._interview.revision > self._first_revision
        if self._interview.n_answers:
            self._write(self._table, lambda path: has_acted or path.stat().st_mtime < self._journal_time)

    def _write(self, table: Path | None, replaces: Callable[[Path], bool]) -> None:
        writers = {path: write for path, write in [(table, write_labels)] if path}
        paths = [path for path in writers if not path.exists() or replaces(path)]
        with together():
            for path in paths:
                writers[path](self._interview, path)
        self.written = paths

    def _free_path(self) -> Path:
        folder = self._interview.journal.path.parent
        paths = (folder / self.file_name(f"-{number}" * (number > 1)) for number in count(1))
        return next(path for path in paths if not path.exists())
