"""The project's own virtual environment, .venv, filled at the versions in requirements.lock."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOCK = ROOT / "requirements.lock"
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def run(program, *arguments):
    """Run a program of the environment from the project's root, and return its exit status."""
    print("$", program, *arguments, flush=True)
    return subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT).returncode


def set_up(extras=""):
    """Install monoopt in place, with extras such as "[dev]". A second call takes a moment."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"monoopt needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    if not any(PROGRAMS.glob("uv*")):
        venv.create(PROGRAMS.parent, with_pip=True, symlinks=os.name != "nt")
        _install("python", "-m", "pip", "install", "--quiet", "--constraint", LOCK.name, "uv")
    pinned = ("--constraints", LOCK.name, "--build-constraints", LOCK.name)
    _install("uv", "pip", "install", "--quiet", "--python", ".venv", *pinned, "--editable", f".{extras}")


def _install(*command):
    if run(*command):
        sys.exit("The installation failed; see the message above. To start afresh, delete the folder .venv.")
