"""The package as users get it: installed into a clean environment, and run far from the checkout.

Each environment compiles the kernels afresh, which is most of the time here. So there are only two: one for
the wheel, and one for the install from git, which is also the read-only one.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import monoopt
from tests.shared_data import ROOT, require

LOCK = ROOT / "requirements.lock"
HEAVY = {"numba", "pandas", "highspy", "pulp", "networkx"}


def call(*command, cwd, status=0, **variables):
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(("PYTHON", "NUMBA"))}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=inherited | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


class Environment:
    def __init__(self, folder, with_pip=False):
        self.folder = folder
        venv.create(folder / "env", with_pip=with_pip, symlinks=os.name != "nt")
        self.programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def install(self, *what):
        """By uv, which takes the locked versions from its cache in a moment."""
        command = ("-m", "uv", "pip", "install", "--python", "env", "--constraints", LOCK, *what)
        call(sys.executable, *command, cwd=self.folder)

    def run(self, program, *arguments, **options):
        return call(self.programs / program, *arguments, cwd=self.folder, **options)

    def relabel_the_example(self, **variables):
        self.run("monoopt", "example", **variables)
        done = self.run("monoopt", "relabel", "loans.toml", "-o", "out.csv", "--json", **variables)
        summary = json.loads(done.stdout)
        assert (summary["rows"], summary["loss"], summary["status"]) == (400, 146, "optimal")
        lines = (self.folder / "out.csv").read_text(encoding="utf-8").splitlines()
        assert (len(lines), lines[0].split(",")[-1]) == (401, "rating_monotone")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "monoopt", folder / "monoopt", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the source distribution, so that both are tested."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("wheel"))
    environment.install(wheel)
    return environment


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel, source):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {f"monoopt/{name}" for name in files_in(source / "monoopt")}
    assert "monoopt/py.typed" in names
    assert wheel.name.startswith(f"monoopt-{monoopt.__version__}-")


def test_the_wheel_relabels_its_example(installed):
    installed.relabel_the_example()


@pytest.mark.parametrize("arguments", [("-c", "import monoopt"), ("-m", "monoopt", "--help")])
def test_starting_loads_nothing_heavy(installed, arguments):
    log = installed.run("python", "-X", "importtime", *arguments).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert loaded & {"monoopt", *HEAVY} == {"monoopt"}


def test_a_missing_extra_is_named(installed):
    assert "pip install starlette" in installed.run("monoopt", "label", "any.csv", status=2).stderr
    assert (
        "pip install scikit-learn" in installed.run("python", "-c", "import monoopt.sklearn", status=1).stderr
    )


def test_an_install_from_git_runs_though_neither_it_nor_the_home_can_be_written(source, tmp_path):
    require(shutil.which("git"), "git is not on PATH")
    repository = shutil.copytree(source, tmp_path / "repository")
    settings = ("-c", "user.name=monoopt", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for command in ("init",), ("add", "."), ("commit", "--message", "Snapshot"):
        call("git", *settings, *command, cwd=repository)
    environment = Environment(tmp_path, with_pip=True)
    environment.install("--requirements", repository / "pyproject.toml")
    environment.run("python", "-m", "pip", "install", "--no-compile", f"git+{repository.as_uri()}")

    package = next((tmp_path / "env").glob("**/site-packages/monoopt"))
    folders = [package, *(path for path in package.rglob("*") if path.is_dir())]
    home = tmp_path / "home"
    # Root ignores permissions, but not a file that stands where a folder would have to be.
    for path in (home, *(folder / "__pycache__" for folder in folders)):
        path.touch()
    before = files_in(package)
    try:
        for folder in folders:
            folder.chmod(0o555)
        environment.relabel_the_example(HOME=str(home), XDG_CACHE_HOME=str(home))
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert files_in(package) == before


def applies(requirement):
    return not requirement.marker or requirement.marker.evaluate()


def test_the_lock_pins_what_the_project_asks_for_and_names_no_address():
    text = LOCK.read_text(encoding="utf-8")
    assert "/" not in text
    pins = [Requirement(line) for line in text.splitlines() if not line.startswith("#")]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins if applies(pin)}
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    extras = settings["project"]["optional-dependencies"]
    wanted = settings["build-system"]["requires"] + settings["project"]["dependencies"]
    wanted += [line for extra, lines in extras.items() if extra != "benchmark" for line in lines]
    for requirement in map(Requirement, wanted):
        if (name := canonicalize_name(requirement.name)) != "monoopt" and applies(requirement):
            stale = f"{requirement} is not locked: run the command at the top of requirements.lock"
            assert name in versions, stale
            assert versions[name] in requirement.specifier, stale
