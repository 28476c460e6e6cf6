"""Time `regress`, `distributions` and `audit`, and measure how well a fit predicts held-out rows.

python scripts/benchmark_regression.py speed [--rows 100000 1000000]
python scripts/benchmark_regression.py distributions --peer PYTHON    # an interpreter that has isodistrreg
python scripts/benchmark_regression.py held-out
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measuring import alone, make_rows, report, seconds, start_table

import monoopt

NOISE = 0.5
BOOSTING = {"monotone_constraints_method": "advanced", "n_jobs": 1, "verbose": -1}

# isodistrreg is under the GPL and needs a newer Python, so it runs in a process of its own.
PEER = """
import sys, time
import isodistrreg, numpy as np
rows = np.load(sys.argv[1])
started = time.perf_counter()
model = isodistrreg.IDR(rows["y"].astype(float), rows["X"])
print(time.perf_counter() - started)
np.save(sys.argv[2], model.cdf(rows["X"]))
"""


def measured_rows(n, d=4):
    """The criteria of `make_rows`, and their sum plus normal noise."""
    X, _ = make_rows(n, d)
    return X, X.sum(axis=1) + np.random.default_rng(1).normal(0, NOISE, n)


def time_fits(n):
    (X, y), (_, labels) = measured_rows(n), make_rows(n)
    calls = {
        "a plain solve": lambda: monoopt.relabel(X, labels),
        "least squares": lambda: monoopt.regress(X, y),
    }
    if n <= 100_000:
        calls |= {
            "a median": lambda: monoopt.regress(X, y, quantile=0.5),
            "an audit": lambda: monoopt.audit(X, y),
        }
    return {what: seconds(call) for what, call in calls.items()}


def speed(sizes):
    from sklearn.isotonic import IsotonicRegression

    start_table()
    for n in sizes:
        times, memory = alone(time_fits, n)
        for what, took in times.items():
            report(f"{what}, {n:,} rows", took, took / times["a plain solve"], "plain solves")
        report(f"peak memory, {n:,} rows", times["least squares"], memory, "GB")
    X, y = measured_rows(max(sizes), 1)
    took, theirs = seconds(lambda: monoopt.regress(X, y)), seconds(lambda: IsotonicRegression().fit(X, y))
    report(f"one criterion, {len(y):,} rows", took, took / theirs, "times scikit-learn's time")


def distributions(peer):
    X, y = measured_rows(3000)
    labels = np.searchsorted(np.quantile(y, [0.2, 0.4, 0.6, 0.8]), y)
    took = seconds(lambda: monoopt.Problem(X, labels).distributions())
    with tempfile.TemporaryDirectory() as folder:
        rows, answer = Path(folder, "rows.npz"), Path(folder, "answer.npy")
        np.savez(rows, X=X, y=labels)
        theirs = float(subprocess.check_output([peer, "-I", "-c", PEER, rows, answer]))
        cumulative = np.load(answer).astype(float)
    ours = monoopt.Problem(X, labels).distributions().cumsum(axis=1)
    start_table()
    report("isodistrreg, 3,000 rows and 5 levels", theirs)
    report("distributions", took, theirs / took, "times faster")
    print(f"\nThe cumulative probabilities differ by {np.abs(ours - cumulative).max():.2g} at most.")
    for name, fitted in (("isodistrreg", cumulative), ("distributions", ours)):
        print(f"Squared error of {name}: {((fitted - (labels[:, None] <= np.arange(5))) ** 2).sum():.6f}")


def held_out():
    """The root of the mean squared distance from the true mean, on 5,000 new rows."""
    from lightgbm import LGBMRegressor

    truths = {"sum": lambda X: X.sum(axis=1), "step": lambda X: 2.0 * (X.mean(axis=1) > 0.5)}
    print("| true mean | criteria | rows | `regress` | monotone boosting | a constant |")
    print("|---|---|---|---|---|---|")
    for name, truth in truths.items():
        for d in (1, 2, 4, 8):
            for n in (1000, 30_000):
                rng = np.random.default_rng(0)
                X, new = rng.random((n, d)), rng.random((5000, d))
                y = truth(X) + rng.normal(0, NOISE, n)
                boosting = LGBMRegressor(monotone_constraints=[1] * d, **BOOSTING).fit(X, y)
                predictions = monoopt.regress(X, y).predict(new), boosting.predict(new), y.mean()
                errors = (f"{np.sqrt(np.mean((each - truth(new)) ** 2)):.3f}" for each in predictions)
                print(f"| {name} | {d} | {n:,} | {' | '.join(errors)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("speed").add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parts.add_parser("distributions").add_argument("--peer", required=True)
    parts.add_parser("held-out")
    arguments = parser.parse_args()
    if arguments.part == "speed":
        speed(arguments.rows)
    elif arguments.part == "distributions":
        distributions(arguments.peer)
    else:
        held_out()
