"""When kernels are compiled, and when they are not."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.shared_data import ROOT


def run(script, folder):
    settings = {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(folder / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_change_to_a_callees_file_recompiles_its_callers(tmp_path):
    package = shutil.copytree(
        ROOT / "monoopt", tmp_path / "monoopt", ignore=shutil.ignore_patterns("__pycache__")
    )
    head = "from monoopt.compiling.jit import kernel, step\n"
    (package / "caller.py").write_text(
        f"{head}from monoopt.callee import one\n@kernel\ndef f(): return one()"
    )
    script = "from monoopt.caller import f; print(f(), len(f.stats.cache_hits))"
    outputs = []
    for value in (1, 1, 2):
        (package / "callee.py").write_text(f"{head}@step\ndef one(): return {value}{' ' * value}")
        outputs.append(run(script, tmp_path))
    assert outputs == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_the_example_gets_all_its_outputs_without_compiling_anything(tmp_path):
    script = f"""
import sys; sys.path.insert(0, {str(ROOT)!r})
import monoopt, monoopt.compiling.interpreting as interpreting
interpreting.seconds_left = float("inf")
problem = monoopt.open_model({str(ROOT / "models/loans.toml")!r})
problem.write("out.csv", changes="changes.csv", certificate="proof.json", report="report.html")
print(problem.solve().loss)
"""
    assert run(script, tmp_path) == ["146"]
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_of_the_cache_is_compiled_again(tmp_path, suffix):
    (tmp_path / "own.py").write_text("from monoopt.compiling.jit import kernel\n@kernel\ndef f(): return 1")
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
    script += "from own import f; print(f(), len(f.stats.cache_hits))"
    run(script, tmp_path)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert [run(script, tmp_path) for _ in range(2)] == [["1", "0"], ["1", "1"]]


def test_a_compiler_that_is_switched_off_is_named():
    command = [sys.executable, "-m", "monoopt", "relabel", ROOT / "models/loans.toml"]
    done = subprocess.run(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n"), "NUMBA_DISABLE_JIT" in done.stderr) == (2, 1, True)


def test_lightgbm_without_openmp_is_named(tmp_path, monoopt, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    outcome = monoopt("fit", ROOT / "models/loans.toml")
    assert (outcome.status, "It needs OpenMP" in outcome.err) == (2, True)
