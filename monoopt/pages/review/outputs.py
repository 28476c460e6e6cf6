"""The files with which a review ends: the table, the report, and the certificate with its decisions."""

from collections.abc import Callable, Mapping
from pathlib import Path

from monoopt.errors import MonooptError
from monoopt.modelfile.earlier_runs.certificate_source import verify_command
from monoopt.pages.review.review import Review
from monoopt.storage.atomic import free_path, together

# Writes files, which go by `relabel`'s options, with --decided-only or without.
Writer = Callable[[Mapping[str, Path], bool], None]

_PARTIAL = "Changes are left unmade, so the labels need not be monotone, and there is no certificate."


class Outputs:
    """``named`` holds the paths that the user gave. The other files get free names beside the decisions.

    ``obstacles`` says why a file could not be had, and ``written`` holds those that were made.
    """

    def __init__(self, review: Review, named: Mapping[str, Path], decided_only: bool, write: Writer) -> None:
        self._review, self._named, self._write, self.decided_only = review, named, write, decided_only
        self.obstacles: dict[str, str] = {}
        self.written: dict[str, Path] = {}

    def paths(self, decided_only: bool) -> dict[str, Path]:
        table, decisions = self._review.data.table, self._review.stored.path
        suffix = table.path.suffix.lower()
        endings = {
            "output": f"reviewed{suffix if suffix in (*table.suffixes, '.parquet') else '.csv'}",
            "report": "report.html",
            "certificate": "certificate.json",
        }
        paths = {
            kind: free_path(decisions.with_name(f"{table.path.stem}-{end}")) for kind, end in endings.items()
        }
        paths |= self._named
        if decided_only:
            del paths["certificate"]
        else:  # a copy that stays as it is, so that the certificate verifies however the review goes on
            stem = paths["certificate"].stem
            paths["decisions"] = free_path(
                paths["certificate"].with_name(f"{stem}-decisions{decisions.suffix}")
            )
        return paths

    def write(self, paths: Mapping[str, Path], decided_only: bool) -> None:
        with together():
            self._write({kind: path for kind, path in paths.items() if kind != "decisions"}, decided_only)
            if "decisions" in paths:
                self._review.stored.write_copy(paths["decisions"], self._review.explained_list())

    def finish(self, decided_only: bool) -> None:
        paths = self.paths(decided_only)
        proof: list[str] = [kind for kind in ("certificate", "decisions") if kind in paths]
        asked = [kind for kind in paths if kind in self._named or (kind in proof and proof[0] in self._named)]
        self._keep(paths, asked, decided_only)
        for kinds in (["output"], ["report"], proof):
            try:
                if kinds and kinds[0] not in asked:
                    self._keep(paths, kinds, decided_only)
            except MonooptError as error:  # a file that nobody asked for must not stand in the way
                self.obstacles[kinds[0]] = str(error)
        if decided_only:
            self.obstacles["certificate"] = _PARTIAL

    def interrupt(self) -> None:
        """Ctrl-C may mean "wrong command", so it replaces files only after a decision."""
        if self._review.has_acted or not any(path.exists() for path in self._named.values()):
            self._keep(self._named, list(self._named), self.decided_only)

    def command(self, paths: Mapping[str, Path]) -> str | None:
        """The command that checks these files."""
        if "certificate" not in paths:
            return None
        options = {"decisions": str(paths.get("decisions", self._review.stored.source))}
        if "output" in paths:
            options["output"] = str(paths["output"])
        return verify_command(self._review.data.source, paths["certificate"], options)

    def _keep(self, paths: Mapping[str, Path], kinds: list[str], decided_only: bool) -> None:
        self.write(chosen := {kind: paths[kind] for kind in kinds}, decided_only)
        self.written, self.decided_only = self.written | chosen, decided_only
