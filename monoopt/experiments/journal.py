"""The finished runs of an experiment, one line of JSON each, synced as they arrive."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from monoopt.errors import MonooptError
from monoopt.experiments.trial import Outcome, Plan, Trial

NAME = "journal.jsonl"
HEADER = {"format": "monoopt-experiment", "version": 1}


class Journal:
    """Each line holds digests of the definitions behind it, so that unlike results are never mixed."""

    def __init__(self, path: Path, stream: BinaryIO, plan: Plan) -> None:
        self._path, self._stream, spec = path, stream, plan.spec
        self._setup = _digest([spec.seed, spec.checkpoints, spec.steps])
        self._pools = {name: _digest(pool.definition) for name, pool in plan.pools.items()}
        self._learners = {name: _digest(section.model_dump()) for name, section in spec.contestants.items()}
        self.outcomes: dict[Trial, dict[str, Outcome]] = {}
        self._replay()

    def add(self, trial: Trial, outcomes: dict[str, Outcome]) -> None:
        digests = {"setup": self._setup, "pool": self._pools[trial.pool]}
        marked = {name: outcome | {"digest": self._learners[name]} for name, outcome in outcomes.items()}
        self._append(trial._asdict() | {"digests": digests, "learners": marked})
        self.outcomes.setdefault(trial, {}).update(outcomes)

    def _append(self, entry: dict[str, Any]) -> None:
        self._stream.write(_line(entry))
        self._stream.flush()
        os.fsync(self._stream.fileno())

    def _replay(self) -> None:
        self._stream.seek(0)
        header = self._stream.readline()
        if not header.endswith(b"\n") and _line(HEADER).startswith(header):
            self._stream.truncate(0)
            self._append(HEADER)
            return
        self._check_header(header)
        intact = len(header)
        for number, line in enumerate(self._stream, start=2):
            if not line.endswith(b"\n"):  # torn by a kill: that run is done again
                break
            try:
                self._admit(json.loads(line))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise MonooptError(
                    f"Line {number} of {self._path} is damaged. Delete that line, and its run is done again."
                ) from error
            intact += len(line)
        self._stream.truncate(intact)

    def _check_header(self, line: bytes) -> None:
        try:
            kind, version = (json.loads(line)[key] for key in HEADER)
        except (ValueError, KeyError, TypeError):
            kind = version = None
        if kind != HEADER["format"]:
            raise MonooptError(f"{self._path} is not the journal of an experiment. Choose another folder.")
        if version != HEADER["version"]:
            raise MonooptError(
                f"{self._path} has format version {version!r}; this monoopt reads {HEADER['version']}. "
                "Upgrade monoopt, or choose another folder."
            )

    def _admit(self, entry: dict[str, Any]) -> None:
        trial, digests = Trial(*(entry[field] for field in Trial._fields)), entry["digests"]
        self._expect(self._setup, digests["setup"], "another seed, or other checkpoints or questions")
        self._expect(self._pools.get(trial.pool), digests["pool"], f"another pool named {trial.pool!r}")
        for name, outcome in entry["learners"].items():
            self._expect(self._learners.get(name), outcome.pop("digest"), f"another learner named {name!r}")
        self.outcomes.setdefault(trial, {}).update(entry["learners"])

    def _expect(self, wanted: str | None, found: str, difference: str) -> None:
        if wanted not in (None, found):
            raise MonooptError(
                f"{self._path.parent} holds results made with {difference}. "
                "Choose another folder, or restore the spec."
            )


@contextmanager
def open_journal(directory: Path, plan: Plan) -> Iterator[Journal]:
    """The journal in this folder, which no other process can open meanwhile."""
    path = directory / NAME
    try:
        with FileLock(directory / ".lock", timeout=0), path.open("a+b") as stream:
            yield Journal(path, stream, plan)
    except Timeout as error:
        raise MonooptError(
            f"Another experiment is running in {directory}. Wait, or choose another folder."
        ) from error


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"


def _digest(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True, default=str).encode()).hexdigest()[:12]
