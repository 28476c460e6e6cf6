"""The files with which a review ends: the table, the report and the certificate."""

from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from monoopt.errors import MonooptError
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.outcome import Outcome

# Writes the files together. They go by `relabel`'s options: output, report, certificate, changes.
Writer = Callable[[Outcome, Mapping[str, Path]], None]


def free_path(wanted: Path) -> Path:
    paths = (wanted.with_stem(wanted.stem + f"-{number}" * (number > 1)) for number in count(1))
    return next(path for path in paths if not path.exists())


class Outputs:
    """``named`` holds the paths that the user gave. The other files get free names in ``folder``.

    ``obstacles`` says why a file cannot be had, and ``written`` lists those that were made.
    """

    def __init__(
        self,
        data: Dataset,
        folder: Path,
        named: Mapping[str, Path],
        obstacles: Mapping[str, str],
        write: Writer,
    ) -> None:
        self.named, self.obstacles, self.write = named, dict(obstacles), write
        self.written: list[Path] = []
        stem, suffix = data.table.path.stem, data.table.path.suffix.lower()
        endings = {
            "output": f"reviewed{suffix if suffix in (*data.table.suffixes, '.parquet') else '.csv'}",
            "report": "report.html",
            "certificate": "certificate.json",
        }
        self._defaults = {kind: folder / f"{stem}-{ending}" for kind, ending in endings.items()}

    def paths(self) -> dict[str, Path]:
        free = {kind: free_path(path) for kind, path in self._defaults.items() if kind not in self.obstacles}
        return free | dict(self.named)

    def finish(self, outcome: Outcome) -> None:
        unnamed = {kind: path for kind, path in self.paths().items() if kind not in self.named}
        self._write(outcome, self.named)
        for kind, path in unnamed.items():
            try:
                self._write(outcome, {kind: path})
            except MonooptError as error:  # a file that nobody asked for must not stand in the way
                self.obstacles[kind] = str(error)

    def interrupt(self, outcome: Outcome, has_acted: bool) -> None:
        """Ctrl-C may mean "wrong command", so it replaces files only after a decision."""
        if has_acted or not any(path.exists() for path in self.named.values()):
            self._write(outcome, self.named)

    def _write(self, outcome: Outcome, paths: Mapping[str, Path]) -> None:
        self.write(outcome, paths)
        self.written += paths.values()
