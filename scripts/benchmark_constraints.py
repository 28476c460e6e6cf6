"""Time proofs, and queries under constraints: python scripts/benchmark_constraints.py [PART ...]

The part `proofs` needs the public data in ../shared.
"""

import contextlib
import csv
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmark_queries import SHARED, fee, load
from measuring import alone, in_turns, make_rows, report, run_parts, seconds

import monoopt
from monoopt.proof import certificate_format


def once(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def prove(row):
    budget = re.search(r"\d+", row["constraint"])
    rule = monoopt.MaxChanges(int(budget[0])) if budget else monoopt.ClassSizes()
    (X, y), loss = load(row["data"]), fee if row["loss"] == "fee" else row["loss"]

    def problem():
        return monoopt.Problem(X, y, loss, constraints=rule, as_is=True)

    what, solved = f"{row['data']}, {row['constraint']}", problem()
    solve, result = seconds(lambda: problem().solve()), solved.solve()
    proof, took = (
        monoopt.verify(solved, solved.certificate(result)),
        seconds(lambda: solved.certificate(result)),
    )
    report(f"{what}: a certificate of the bound {proof.bound} on {proof.loss}", took, took / solve, "solves")
    took = (seconds if budget else once)(lambda: problem().optimal_labels())
    report(f"{what}: the label sets", took, took / solve, "solves")


def proofs():
    with (SHARED / "reference" / "constrained.csv").open() as file:
        for row in csv.DictReader(file):
            if row["optimum"] != "infeasible":
                prove(row)


def quarter():
    def in_plain_solves(seed):
        X, y = make_rows(50_000, seed=seed)
        took = once(lambda: monoopt.relabel(X, y, constraints=monoopt.ClassCount(4, at_least=12_500)))
        return took / min(in_turns(lambda: monoopt.relabel(X, y))), took

    ratio, took = max(map(in_plain_solves, range(10, 20)))
    report("a quarter of 50,000 rows at the top level, the worst of ten seeds", took, ratio, "plain solves")


def write_certificate(n_rows, n_levels):
    problem = monoopt.Problem(*make_rows(n_rows, k=n_levels))
    result = problem.solve()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "proof.json")
        return once(lambda: certificate_format.write(problem.packed_certificate(result, "auto"), path))


def certificates():
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "t.csv")
        rows = np.column_stack(make_rows(3000, k=1000))
        np.savetxt(table, rows, "%.6g", ",", header="a,b,c,d,y", comments="")
        command = [sys.executable, "-m", "monoopt", "relabel", table, "--label", "y", "--levels", "0..999"]
        plain, took = in_turns(
            lambda: subprocess.run(command, check=True, capture_output=True),
            lambda: subprocess.run(
                [*command, "--certificate", "c.json"], check=True, capture_output=True, cwd=folder
            ),
            runs=2,
        )
    report("`relabel --certificate`, 3,000 rows on 1,000 levels", took, took / plain, "runs without one")
    took, memory = alone(write_certificate, 1_000_000, 49)
    report("a certificate for a million rows on 49 levels", took, memory, "GB, with the solve")


def counting():
    for k in (100, 1000):
        problem = monoopt.Problem(*make_rows(3000, k=k), levels=range(k))
        report(f"`frequencies`, 3,000 rows on {k:,} levels", seconds(problem.frequencies))

    def refused():
        with contextlib.suppress(monoopt.LimitError):
            monoopt.Problem(*make_rows(60_000)).count(within=1)

    report("`count(within=1)`, 60,000 rows, until it is refused", seconds(refused))


if __name__ == "__main__":
    run_parts(__doc__, [proofs, quarter, certificates, counting])
