import gc
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from monoopt.cli import run

# As in the command: with these libraries loaded, the collector would walk their objects again and again.
gc.set_threshold(200_000)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def monoopt(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder. Text is split at blanks; a path stays whole."""
    monkeypatch.chdir(tmp_path)

    def call(*parts):
        words = [word for part in parts for word in ([str(part)] if isinstance(part, Path) else part.split())]
        return Outcome(run(words), *capsys.readouterr())

    return call
