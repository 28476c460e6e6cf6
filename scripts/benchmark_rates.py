"""Time rate tables beside their peers, and measure their loss on held-out data.

python scripts/benchmark_rates.py [PART ...] [--peer PYTHON] [--side 300]

PYTHON is an interpreter that has cvxpy and optbinning. The parts `loans`, `tariff` and `smoothing` read the
public data in ../shared.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_regression import measured_rows
from measuring import alone, in_turns, report, seconds, start_table
from scipy.special import kl_div

import monoopt

MIXED = Path(__file__).resolve().parents[2] / "shared/data/mixed"
CELLS, ORDER = ["Kilometres", "Zone", "Bonus"], {"decreasing": "Bonus", "segments": "Zone"}

# optbinning brings OR-Tools, which cannot share a process with HiGHS.
CVXPY = """
import cvxpy as cp
side = round(len(y) ** 0.5)
started, f = time.perf_counter(), cp.Variable(len(y))
grid = cp.reshape(f, (side, side), order="C")
rules = [grid[1:] >= grid[:-1], grid[:, 1:] >= grid[:, :-1], f >= lower, f <= upper]
rules.append(weights @ f == weights @ y)
cp.Problem(cp.Minimize(weights @ cp.square(f - y)), rules).solve(solver="CLARABEL")
took, answer = time.perf_counter() - started, f.value
"""
OPTBINNING = """
from optbinning import OptimalBinning2D
binning = OptimalBinning2D(
    max_n_prebins_x=10, max_n_prebins_y=10, max_n_bins=8, min_bin_size=0.02,
    monotonic_trend_x="ascending", monotonic_trend_y="descending",
)
started = time.perf_counter()
binning.fit(*X.T, y)
took, answer = time.perf_counter() - started, binning.transform(*new.T, metric="event_rate")
"""


def by_peer(python, program, **arrays):
    """The peer's seconds and its answer."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "arrays.npz"), **arrays)
        start = "import sys, time, numpy as np\nglobals().update(np.load(sys.argv[1]))"
        end = "np.savez(sys.argv[1], took=took, answer=answer)"
        subprocess.run(
            [python, "-I", "-c", f"{start}\n{program}\n{end}", path], check=True, capture_output=True
        )
        found = np.load(path)
        return float(found["took"]), found["answer"]


def square(side):
    """Normal noise, weights from 1 to 49, and bounds of 10% round the true mean."""
    rng, X = np.random.default_rng(0), np.indices((side, side)).reshape(2, -1).T
    mean = 1 + X.sum(axis=1) / side
    arrays = {"y": rng.normal(mean, 0.5), "weights": rng.integers(1, 50, len(X))}
    return X, arrays | {"lower": 0.9 * mean, "upper": 1.1 * mean}


def grid(options):
    X, arrays = square(options.side)
    took = seconds(lambda: monoopt.regress(X, **arrays, keep_total=True))
    report(f"bounds and a total, {len(X):,} cells", took)
    if options.peer:
        theirs, fitted = by_peer(options.peer, CVXPY, **arrays)
        report("the same by cvxpy and Clarabel", theirs, theirs / took, "times as long")
        ours = monoopt.regress(X, **arrays, keep_total=True).loss
        excess = arrays["weights"] @ (arrays["y"] - fitted) ** 2 / ours - 1
        report("its loss over ours, less 1", theirs, excess * 1e9, "billionths")


def time_square(side):
    X, arrays = square(side)
    started = time.perf_counter()
    monoopt.regress(X, **arrays, keep_total=True)
    return time.perf_counter() - started


def million(_):
    report("bounds and a total, a million cells", *alone(time_square, 1000), "GB")


def loans(options):
    table = pd.read_csv(MIXED / "lending_club.csv").sample(frac=1, random_state=0)
    X = np.column_stack([pd.qcut(table[name], 10, labels=False) for name in ("int_rate", "annual_inc")])
    (X, new), (y, outcomes) = np.split(X, [7000]), np.split((table.Class == "bad").to_numpy(int), [7000])

    def fit():
        return monoopt.regress(X, y, decreasing=1, grades=8, min_weight=0.02)

    def log_loss(chances):
        """A grade without a default would make it infinite, so both get a floor."""
        return -np.log(np.where(outcomes, chances.clip(min=1e-3), 1 - chances)).mean()

    took, ours = seconds(fit), log_loss(fit().predict(new))
    report("eight grades of 7,000 loans", took, 100 * ours, "hundredths of held-out log loss")
    if options.peer:
        theirs, chances = by_peer(options.peer, OPTBINNING, X=X.astype(float), y=y, new=new.astype(float))
        report("the same by optbinning", theirs, theirs / took, "times as long")
        report("its held-out log loss", theirs, 100 * log_loss(chances), "hundredths")


def grades(_):
    X, y = measured_rows(100_000)
    free, graded = in_turns(lambda: monoopt.regress(X, y), lambda: monoopt.regress(X, y, grades=20), runs=3)
    report("20 grades on 100,000 rows of four criteria", graded, graded / free, "fits without grades")


def two_years(seed):
    """Swedish motor insurance in 245 cells, with each cell's claims split at random."""
    cells = (
        pd.read_csv(MIXED / "swedish_motor.csv").groupby(CELLS, as_index=False)[["Insured", "Claims"]].sum()
    )
    first = np.random.default_rng(seed).binomial(cells.Claims, 0.5)
    return [cells.assign(Insured=cells.Insured / 2, Claims=each) for each in (first, cells.Claims - first)]


def main_effects(cells):
    from sklearn.linear_model import PoissonRegressor

    factors, model = (
        pd.get_dummies(cells[CELLS].astype(str)),
        PoissonRegressor(alpha=1e-8, solver="newton-cholesky"),
    )
    return model.fit(factors, cells.Claims / cells.Insured, cells.Insured).predict(factors)


def monotone(cells, rates, **rules):
    return monoopt.regress(cells[CELLS], rates, cells.Insured, **ORDER, **rules).fitted


def tariff(_):
    last, cells = two_years(0)
    last["Claims_monotone"] = monotone(last, main_effects(last), lower=0.025, upper=0.2)
    words = (
        "regress t.csv --label Claims --per Insured --segments Zone --decreasing Bonus --lower 0.025 "
        "--upper 0.2 --previous last.csv --max-move 10% --keep-total --loss poisson --grades 16 "
        "--min-weight 0.5% -o out.csv --save fit.json --report page.html --json"
    )
    with tempfile.TemporaryDirectory() as folder:
        last.to_csv(Path(folder, "last.csv"), index=False)
        cells.to_csv(Path(folder, "t.csv"), index=False)

        def run():
            return json.loads(
                subprocess.check_output([sys.executable, "-m", "monoopt", *words.split()], cwd=folder)
            )

        took, found = seconds(run), run()
    report(
        "the tariff, as a whole command",
        took,
        100 * (1 - found["bound"] / found["loss"]),
        "% gap to the bound",
    )


def smoothing(_):
    deviances, started = [], time.perf_counter()
    for cells, other in map(two_years, range(10)):
        model = main_effects(cells)
        shrunk = (cells.Claims + 200) / (cells.Insured + 200 / model)
        ways = {"the main effects": model, "regress": monotone(cells, cells.Claims / cells.Insured)}
        ways["regress on shrunk rates"] = monotone(cells, shrunk)
        # A rate of 0 would make the deviance infinite.
        deviances.append(
            {
                way: 2 * kl_div(other.Claims, np.maximum(rates, 1e-3) * other.Insured).sum()
                for way, rates in ways.items()
            }
        )
    for way, deviance in pd.DataFrame(deviances).mean().items():
        report(f"held-out claims by {way}", time.perf_counter() - started, deviance, "of deviance")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (grid, million, loans, grades, tariff, smoothing)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--side", type=int, default=300, help="of the square in the part `grid`")
    arguments = parser.parse_args()
    start_table()
    for name in arguments.parts or parts:
        parts[name](arguments)
