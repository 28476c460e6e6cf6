"""Draw time against rows for monoopt and the baselines: python scripts/benchmark_plot.py PLOT.png"""

import sys
from functools import partial

import baselines
from matplotlib.figure import Figure
from measuring import alone, make_rows, seconds

import monoopt

SIZES = [1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000]
ENOUGH = 3.0  # a curve ends at the first size that takes this many seconds


def ours(solver, n):
    X, y = make_rows(n)
    return seconds(lambda: monoopt.relabel(X, y, solver=solver))


def theirs(cut, n):
    (_, took), _ = alone(baselines.timed, cut, n)
    return took


CURVES = {
    "networkx, all violating pairs": partial(theirs, baselines.networkx),
    "HiGHS, all violating pairs": partial(theirs, baselines.highs_all_pairs),
    "SciPy, all violating pairs": partial(theirs, baselines.scipy),
    "OR-Tools (the baseline)": partial(theirs, baselines.or_tools),
    "monoopt highs": partial(ours, "highs"),
    "monoopt flow": partial(ours, "flow"),
}

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    figure = Figure(figsize=(7, 4.4), dpi=120, layout="constrained")
    axes = figure.add_subplot(xlabel="rows (4 criteria, 5 levels, L1)", ylabel="seconds")
    for name, measure in CURVES.items():
        times = []
        while len(times) < len(SIZES) and (not times or times[-1] < ENOUGH):
            times.append(measure(SIZES[len(times)]))
        print(name, *(f"{took:.3g}" for took in times), flush=True)
        axes.loglog(SIZES[: len(times)], times, "o-" if "monoopt" in name else ".--", label=name)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(sys.argv[1])
