"""What only a real process shows: imports, Ctrl-C and the notice of compilation."""

import signal
import subprocess
import sys

import pytest

from monoopt.cli import watch
from monoopt.cli.watch import working
from monoopt.progress import checkpoint
from monoopt.solvers.integer import narrowing
from tests.shared_data import ROOT

STUCK = """
import sys, time
from pathlib import Path
from monoopt.cli.watch import working
from monoopt.storage.atomic import atomic_path
from monoopt.storage.guard import OWNED

with working(compiles=False), atomic_path(Path("out.csv"), OWNED) as draft:
    draft.write_text("half")
    while True:
        try:
            print("working", flush=True)
            time.sleep(600)
        except KeyboardInterrupt:
            if sys.argv[1] == "obeys":
                raise
"""


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "monoopt", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "relabel" in done.stdout
    assert not loaded & {"numba", "numpy", "pandas", "pyarrow", "pydantic", "highspy", "pulp", "networkx"}


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("work", ["obeys", "swallows the interrupt"])
@pytest.mark.parametrize(("number", "word"), [(signal.SIGINT, "Interrupted"), (signal.SIGTERM, "Terminated")])
def test_a_signal_stops_the_work_and_leaves_no_file(tmp_path, work, number, word):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    # A test run in the background inherits an ignored SIGINT.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + STUCK
    with subprocess.Popen([sys.executable, "-c", script, work], **pipes) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(number)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors, list(tmp_path.iterdir())) == (128 + number, f"{word}.\n", [])


@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and ulimit")
def test_a_full_disk_gives_an_error_and_keeps_the_old_file(tmp_path):
    (tmp_path / "model.lp").write_text("old")
    for script in (
        'ulimit -f 0; "$@" -o model.lp',
        '"$@" -o other.lp >/dev/full; s=$?; rm other.lp; exit $s',
    ):
        command = [
            "sh",
            "-c",
            script,
            "sh",
            sys.executable,
            "-m",
            "monoopt",
            "export",
            ROOT / "models/loans.toml",
        ]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert (done.returncode, done.stderr.splitlines()[-1][:6], "Traceback" in done.stderr) == (
            2,
            "Error:",
            False,
        )
        assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"model.lp": "old"}


def test_verify_needs_no_solver_and_no_compiler():
    script = """
import sys
sys.modules.update(dict.fromkeys(["numba", "highspy", "pulp", "monoopt.solvers", "monoopt.order"]))
from monoopt.cli import run
for name in ("pins", "pay-grades"):
    assert run(["verify", f"{name}.toml", f"{name}.certificate.json", "-o", f"{name}.out.csv"]) == 0
"""
    folder = ROOT / "tests/released/e2a6116"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=folder)
    assert done.stdout.count("Verified") == 2, done.stderr


def test_an_interrupted_search_shows_and_saves_its_best_labels(monoopt, monkeypatch, tmp_path):
    def interrupt(*_):
        checkpoint("Pricing", 0, 0)
        raise KeyboardInterrupt

    tasks = []
    (tmp_path / "t.csv").write_text("x,y\n1,1\n2,0\n3,0\n4,0\n")
    (tmp_path / "m.toml").write_text('format = 1\ndata = "t.csv"\n[[class_count]]\nlevel = 1\nat_least = 1\n')
    monkeypatch.setattr(narrowing, "relax", interrupt)
    monkeypatch.setattr(watch.Watcher, "note_progress", lambda _, task, *__: tasks.append(task))
    done = monoopt("relabel m.toml -o out.csv")
    assert (done.status, "feasible; no loss is below 1" in done.err) == (130, True)
    assert "Pricing; best loss 2; bound 1" in tasks
    assert (tmp_path / "out.feasible.csv").read_text().splitlines()[1:] == [
        "1,1,0",
        "2,0,0",
        "3,0,0",
        "4,0,1",
    ]
    assert not (tmp_path / "out.csv").exists()


def test_compiling_is_announced_once(capsys):
    import numba

    with working():
        assert numba.njit(lambda x: x + 1)(1) + numba.njit(lambda x: x + 2)(1) == 5
    assert capsys.readouterr().err.count("Compiling") == 1


def test_long_work_shows_progress_in_a_log(monkeypatch):
    told = []
    monkeypatch.setattr(watch, "_LOG_EVERY", 0)
    monkeypatch.setattr(watch, "tell", told.append)
    with working(compiles=False):
        checkpoint("cutting", 1, 4)
        while not any("cutting" in line for line in told):
            watch.time.sleep(0.01)
    assert told[-1].endswith("cutting, 25%")
