"""Time the commands as whole processes: python scripts/benchmark_cli.py [PART ...]

Each figure is the best wall time of a few runs, which take turns with those of its yardstick, so that both
meet the same noise. It needs the extra `dev`.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pandas as pd
from measuring import in_turns, make_rows, report, run_parts

import monoopt

LOANS = Path(__file__).parents[1] / "models" / "loans.toml"


def write_data(n_rows):
    X, y = make_rows(n_rows)
    pd.DataFrame(X, columns=list("abcd")).assign(y=y).to_csv("t.csv", index_label="id")


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)


def relabel(*source, **environment):
    python("-m", "monoopt", "relabel", *source, "-o", "out.csv", **environment)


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


def csv_to_csv():
    def with_pandas():
        table = pd.read_csv("t.csv")
        table["y_monotone"] = monoopt.relabel(table[list("abcd")], table["y"]).labels
        table.to_csv("out.csv", index=False)

    write_data(1_000)
    took, imports = in_turns(
        lambda: relabel("t.csv", "--id", "id"), lambda: python("-c", "import numba, pandas")
    )
    report("`relabel`, 1,000 rows", took, took / imports, "times importing numba and pandas")
    write_data(1_000_000)
    took, by_hand = in_turns(lambda: relabel("t.csv", "--id", "id"), with_pandas, runs=2)
    report("`relabel`, 1,000,000 rows", took, took / by_hand, "times the same with pandas")


def first_run():
    def first_question(**environment):
        with page("label", "t.csv", "--levels", "C,B,A", "--id", "id", **environment) as client:
            client.get("").raise_for_status()

    cold, warm = in_turns(lambda: relabel(LOANS, **empty_cache()), lambda: relabel(LOANS), runs=3)
    report("`relabel`, 400 loans, nothing compiled", cold, cold / warm, "warm runs")
    pd.DataFrame(make_rows(400)[0], columns=list("abcd")).to_csv("t.csv", index_label="id")
    cold, warm = in_turns(lambda: first_question(**empty_cache()), first_question, runs=2)
    report("the first question of `label`, 400 rows, nothing compiled", cold, cold / warm, "warm starts")


def review_page():
    """The longest waits over the first ten lines."""
    write_data(10_000)
    waits = {"preview": [], "decide": []}
    with page("review", "t.csv", "--id", "id", "--decisions", "d.csv") as client:
        state = client.post("show", json={}).json()
        for _ in range(10):
            choice = {"row": state["first"], "decision": "keep", "reopen": True}
            asked = {"revision": state["revision"], "choice": choice}
            for step, times in waits.items():
                started = time.perf_counter()
                state = client.post(step, json=asked).raise_for_status().json()
                times.append(time.perf_counter() - started)
    for step, times in waits.items():
        report(f"`review`, 10,000 rows, {step}", max(times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run_parts(__doc__, [csv_to_csv, first_run, review_page])
