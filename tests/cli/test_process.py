"""What only a real process shows: imports, Ctrl-C and the notice of compilation."""

import signal
import subprocess
import sys

import pytest

from monoopt.cli import watch
from monoopt.cli.watch import working
from monoopt.progress import checkpoint

STUCK = """
import sys, time
from pathlib import Path
from monoopt.cli.watch import working
from monoopt.storage.atomic import atomic_path

with working(compiles=False), atomic_path(Path("out.csv")) as draft:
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
def test_ctrl_c_stops_and_leaves_no_file(tmp_path, work):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    # A test run in the background inherits an ignored SIGINT.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + STUCK
    with subprocess.Popen([sys.executable, "-c", script, work], **pipes) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors, list(tmp_path.iterdir())) == (130, "Interrupted.\n", [])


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
