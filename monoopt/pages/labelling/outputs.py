"""The files that an interview leaves, and when they are written."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from monoopt.errors import MonooptError
from monoopt.pages.labelling.cases import Cases
from monoopt.pages.labelling.export import write_labels
from monoopt.pages.labelling.interview import Interview
from monoopt.problem import Problem


class Outputs:
    """``table`` and ``predictor`` are as the user named them. ``written`` lists the files that were made."""

    def __init__(
        self, interview: Interview, table: Path | None = None, predictor: Path | None = None
    ) -> None:
        self._interview, self._table, self._predictor = interview, table, predictor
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
        self.written = []
        # The table comes first and alone, so that a predictor that fails does not cost it.
        predictor = self._predictor if self._interview.learner.answers else None
        for path, write in (table, write_labels), (predictor, _write_predictor):
            if path and (not path.exists() or replaces(path)):
                write(self._interview, path)
                self.written.append(path)

    def _free_path(self) -> Path:
        folder = self._interview.journal.path.parent
        paths = (folder / self.file_name(f"-{number}" * (number > 1)) for number in count(1))
        return next(path for path in paths if not path.exists())


def check_predictor(cases: Cases) -> None:
    """Refuse now, and not after the expert's work, what could not become a predictor."""
    from monoopt.prediction.boosting import require_lightgbm

    if not cases.order.has_criteria:
        raise MonooptError("A graph gives new rows no place, so it has no predictor. Leave out --predictor.")
    require_lightgbm()


def _write_predictor(interview: Interview, target: Path) -> None:
    from monoopt.modelfile.predictor_file import save_predictor

    # The learner's own predictor would name the rows by position.
    learner, data = interview.learner, interview.cases.data
    problem = Problem(
        learner.order, learner.predict(), levels=learner.levels, ids=data.order_options()["ids"]
    )
    save_predictor(problem.fit(learner.seed), data, target)
