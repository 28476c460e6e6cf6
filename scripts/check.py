"""Set up, then run every check: python3 scripts/check.py. Further arguments go to pytest."""

import sys

from environment import run, set_up

CHECKS = {
    "lint": ("ruff", "check"),
    "format": ("ruff", "format", "--check"),
    "types": ("mypy",),
    "import directions": ("lint-imports",),
    "tests": ("pytest", "-q", "-ra", "-n", "auto", "--maxprocesses=4", "--dist=loadfile", *sys.argv[1:]),
}

if __name__ == "__main__":
    set_up("[dev]")
    failed = [name for name, command in CHECKS.items() if run(*command)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")
    print("All checks passed.")
