"""Try monoopt with other versions than the locked ones, each in a throwaway environment.

    python scripts/check_versions.py [platforms] [lowest] [newest] [--python PYTHON] [-- PYTEST ARGUMENTS]

platforms  The README's two commands resolve to wheels on Linux, macOS and Windows. Nothing is installed.
lowest     The tests pass on Python 3.11 with the lowest version of each library that pyproject.toml allows.
newest     They pass on a newer Python, with the newest versions and PuLP 4.

Run it from the project's environment, which has uv. It takes as long as the tests do, twice.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from environment import LOCK, ROOT

PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-apple-darwin", "x86_64-pc-windows-msvc"]
EXTRAS = ["--extra", "dask", "--extra", "label", "--extra", "sklearn"]
FOR_TESTS = ["httpx", "imbalanced-learn", "packaging", "playwright", "polars", "pytest-xdist"]
# These check the locked set itself.
NOT_TESTED = ["--ignore", "tests/test_install.py"]
# An older pandas cannot load what a newer one pickled.
NEWER_PICKLES = ["-k", "not pickled_classifier and not released_pickle"]


def uv(*arguments):
    command = [sys.executable, "-m", "uv", "--quiet", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL).returncode == 0


def resolves(platform, python):
    # liac-arff is pure Python, and has no wheel.
    wheels = ["--only-binary", ":all:", "--no-binary", "liac-arff"]
    target = ["--python-platform", platform, "--python-version", python]
    return uv("pip", "compile", "pyproject.toml", "--extra", "dev", "--constraints", LOCK, *wheels, *target)


def passes(python, resolution, further, pytest_arguments):
    with tempfile.TemporaryDirectory() as folder:
        pins, environment = Path(folder, "pins.txt"), Path(folder, "env")
        program = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        choice = ["--python", program, "--resolution", resolution]
        # The tests' own libraries must not hold back the versions under test, nor fall back to old ones.
        pinned = ["--requirements", pins, "--overrides", pins]
        is_installed = (
            uv("venv", "--python", python, environment)
            and uv("pip", "compile", "pyproject.toml", *EXTRAS, *choice, "--output-file", pins)
            and uv("pip", "install", "--python", program, *pinned, *FOR_TESTS, *further)
            and uv("pip", "install", "--python", program, "--no-deps", "--editable", ROOT)
        )
        variables = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "kernels"))}
        command = [program, "-m", "pytest", "-q", "-p", "no:cacheprovider", *NOT_TESTED, *pytest_arguments]
        return is_installed and subprocess.run(command, cwd=ROOT, env=variables).returncode == 0


def main():
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=["platforms", "lowest", "newest"])
    parser.add_argument("--python", default="3.13", help="the newer Python: a version, or a path")
    options, for_pytest = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    outcomes = {}
    for check in options.checks:
        if check == "platforms":
            for platform, python in product(PLATFORMS, ["3.11", "3.13"]):
                outcomes[f"{platform}, Python {python}"] = resolves(platform, python)
        elif check == "lowest":
            outcomes["the lowest versions"] = passes("3.11", "lowest-direct", [], NEWER_PICKLES + for_pytest)
        elif check == "newest":
            outcomes["the newest versions"] = passes(options.python, "highest", ["pulp>=4"], for_pytest)
        else:
            parser.error(f"there is no check {check!r}")
    for name, outcome in outcomes.items():
        print(f"{name}: {'passed' if outcome else 'FAILED'}")
    sys.exit(not all(outcomes.values()))


if __name__ == "__main__":
    main()
