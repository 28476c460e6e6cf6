"""Time `monoopt relabel` as a whole process against its yardsticks, and print a Markdown table.

    python scripts/benchmark_cli.py [ROWS]

The data has 4 uniform criteria and 5 classes, with a fifth of the labels drawn anew. Each figure is the best
wall time of a few runs, which take turns with those of its yardstick so that both meet the same noise.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import make_rows

import monoopt


def write_data(path, n_rows):
    X, y = make_rows(n_rows)
    pd.DataFrame(X, columns=list("abcd")).assign(y=y).to_csv(path, index=False)
    return path


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def command(source):
    python("-m", "monoopt", "relabel", source, "-o", source.with_name("out.csv"))


def with_pandas(source):
    table = pd.read_csv(source)
    table["y_monotone"] = monoopt.relabel(table[list("abcd")], table["y"]).labels
    table.to_csv(source.with_name("out.csv"), index=False)


def bare_imports(_):
    python("-c", "import numba, pandas")


def seconds(work, source):
    start = time.perf_counter()
    work(source)
    return time.perf_counter() - start


def main():
    large = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    cases = [
        (1_000, bare_imports, '`python -c "import numba, pandas"`', 5),
        (large, with_pandas, "`read_csv`, `monoopt.relabel` and `to_csv`", 2),
    ]
    print("| `monoopt relabel`, CSV to CSV | seconds | yardstick | seconds | ratio |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        with_pandas(write_data(Path(folder, "warm-up.csv"), 20_000))
        for n_rows, yardstick, name, runs in cases:
            source = write_data(Path(folder, f"{n_rows}.csv"), n_rows)
            times = [(seconds(command, source), seconds(yardstick, source)) for _ in range(runs)]
            ours, theirs = np.min(times, axis=0)
            print(f"| {n_rows:,} rows | {ours:.2f} | {name} | {theirs:.2f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
