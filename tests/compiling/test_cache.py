"""When kernels are compiled, and when they are not."""

import os
import shutil
import subprocess
import sys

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


def test_the_example_is_relabeled_without_compiling_anything(tmp_path):
    script = f"""
import sys; sys.path.insert(0, {str(ROOT)!r})
import monoopt, monoopt.compiling.interpreting as interpreting
interpreting.seconds_left = float("inf")
print(monoopt.open_model({str(ROOT / "models/loans.toml")!r}).solve().loss)
"""
    assert run(script, tmp_path) == ["146"]
    assert not list(tmp_path.rglob("*.nbi"))
