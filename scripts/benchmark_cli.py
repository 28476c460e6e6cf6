"""Time the commands as whole processes: python scripts/benchmark_cli.py [PART ...]

Each figure is the best wall time of a few runs, which take turns with those of its yardstick, so that both
meet the same noise. It needs the extra `dev`. If MONOOPT_BASELINE names a checkout of another version, with
its kernels compiled, each `relabel` and `check` is timed there too.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measuring import in_turns, make_rows, report, run_parts

ROOT = Path(__file__).parents[1]
LOANS = ROOT / "models" / "loans.toml"
WINE = ROOT.parent / "shared" / "data" / "clean" / "wine_white.csv"
BASELINE = os.environ.get("MONOOPT_BASELINE")
TABLE = "t.csv --id id"
ALL_OUTPUTS = "-o out.csv --changes changes.csv --report report.html --certificate proof.json"
COPY_WITH_PYARROW = "import pyarrow.csv as csv; csv.write_csv(csv.read_csv('t.csv'), 'copy.csv')"


def write_data(n_rows, k=5):
    X, y = make_rows(n_rows, k=k)
    columns = {"id": range(n_rows), **dict(zip("abcd", X.T, strict=True)), "y": y}
    pyarrow.csv.write_csv(pa.table(columns), "t.csv")


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode > 1 or "Traceback" in done.stderr:  # `check` exits with 1
        raise SystemExit(done.stderr)


def command(words, cold=False, **environment):
    for output in ALL_OUTPUTS.split()[1::2]:
        if output in words:
            Path(output).unlink(missing_ok=True)
    python("-m", "monoopt", *words.split(), **environment, **(empty_cache() if cold else {}))


def compare(what, words, yardstick, unit, runs=3, cold=False):
    calls = [partial(command, words, cold), yardstick]
    if BASELINE:  # first, so that the files left are this version's
        calls.insert(0, partial(command, words.replace(" --as-is all", ""), cold, PYTHONPATH=BASELINE))
    *before, took, measure = in_turns(*calls, runs=runs)
    report(
        what, took, took / measure, unit + "".join(f"; the baseline takes {each:.3g} s" for each in before)
    )


def empty_cache():
    return {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=".")}


@contextmanager
def page(*arguments, **environment):
    """Start a command that serves a page, and yield a client for it."""
    command = [sys.executable, "-m", "monoopt", *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            root, query = address.split("?")
            with httpx.Client(base_url=root, params=query, trust_env=False, timeout=300) as client:
                yield client
        finally:
            server.kill()


def large_tables():
    plain = f"relabel {TABLE} -o out.csv"
    write_data(1_000)
    compare(
        "`relabel`, 1,000 rows", plain, partial(python, "-c", "import numba, pandas"), "times the imports"
    )
    write_data(1_000_000)
    compare("`relabel`, 1,000,000 rows", plain, partial(python, "-c", COPY_WITH_PYARROW), "times pyarrow")
    compare("`check`, 1,000,000 rows", f"check {TABLE}", partial(command, plain), "plain commands", runs=2)
    write_data(200_000)
    words = f"relabel {TABLE} {ALL_OUTPUTS}"
    compare("`relabel`, 200,000 rows, all four outputs", words, partial(command, plain), "plain commands", 2)
    write_data(3_000, k=1000)
    plain += " --levels 0..999"
    words = f"{plain} --certificate proof.json"
    compare("a certificate, 3,000 rows, 1,000 levels", words, partial(command, plain), "runs without", 1)


def first_run():
    def first_question(**environment):
        with page("label", "t.csv", "--levels", "C,B,A", "--id", "id", **environment) as client:
            client.get("").raise_for_status()

    write_data(5_000)
    steps = {
        "`check`, 400 loans": f"check {LOANS}",
        "`relabel`, 400 loans, all four outputs": f"relabel {LOANS} {ALL_OUTPUTS}",
        "`relabel`, 5,000 rows": f"relabel {TABLE} -o out.csv",
        "`relabel`, 4,898 wines with 11 criteria": f"relabel {WINE} --as-is all",
    }
    for what, words in steps.items():
        compare(f"{what}, nothing compiled", words, partial(command, words), "warm runs", 2, cold=True)
    pd.DataFrame(make_rows(400)[0], columns=list("abcd")).to_csv("t.csv", index_label="id")
    cold, warm = in_turns(lambda: first_question(**empty_cache()), first_question, runs=2)
    report("the first question of `label`, 400 rows, nothing compiled", cold, cold / warm, "warm starts")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run_parts(__doc__, [large_tables, first_run])
