"""Set up, then run every check: python3 scripts/check.py. Further arguments go to pytest."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from environment import run, set_up

CHECKS = {
    "lint": ("ruff", "check"),
    "format": ("ruff", "format", "--check"),
    "types": ("mypy",),
    "import directions": ("lint-imports",),
}
# One more than the cores, since many tests wait for a browser or for the disk.
WORKERS = min((os.cpu_count() or 1) + 1, 4)
TESTS = ("pytest", "-q", "-ra", "-n", str(WORKERS), "--dist=loadfile")

if __name__ == "__main__":
    set_up("[dev]")
    # The tests already fill the cores, and start many processes that would each recompile every import.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with ThreadPoolExecutor(1) as beside:
        # Otherwise every process of the tests would compile the same kernels.
        compiling = beside.submit(run, "python", "-m", "monoopt.compile")
        failed = [name for name, command in CHECKS.items() if run(*command)]
        if compiling.result():
            failed.append("compiling")
    if run(*TESTS, *sys.argv[1:]):
        failed.append("tests")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")
    print("All checks passed.")
