"""Check the study of Kolkman (2015) against every reference cell that a correct program can be held to.

    monoopt experiment models/kolkman-2015.toml -o out/kolkman-2015
    python scripts/check_thesis.py out/kolkman-2015             # exit status 1 if a cell is off
    python scripts/check_thesis.py out/kolkman-2015 --markdown  # our means beside the printed ones

The references are in ../shared/reference: the printed tables, and the means of an independent program.
docs/thesis.md explains the tests.
"""

import argparse
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
FALSE_ALARMS = 0.01  # the chance that a correct program fails, shared equally among all tests
LEAST_RUNS = 100  # fewer would pass for lack of evidence
ROUNDING = 0.0005  # the references have three decimals
CELL = ["pool", "error_rate", "learner", "questions"]
CHECKPOINTS = [5, 10, 20, 50]
STRATEGIES = ["smal", "smal+ conservative", "smal+ midway", "smal+ boundary"]
PRINTED_RUNS, INDEPENDENT_RUNS = 100, 1000
# The rows printed "rbound" behave like the conservative strategy, and "cons" like random boundary.
PRINTED_ROWS = dict(zip(["none", "rbound", "mid", "cons"], STRATEGIES, strict=True))
ROWS_AS_NAMED = dict(zip(["none", "cons", "mid", "rbound"], STRATEGIES, strict=True))


def printed_cells(reference, rows=PRINTED_ROWS):
    table = pd.read_csv(reference / "kolkman-2015-tables.csv")
    strategy, score = (table["learner"].str.split("-").str[part] for part in (0, 1))
    table["learner"] = strategy.map(rows) + " " + score.replace("SMAL", "minmax")
    table = table.rename(columns={"poset": "pool", "budget_percent": "questions"})
    return table[[*CELL, "mean", "sd"]].assign(runs=PRINTED_RUNS)


def reproducible(printed):
    """The printed cells that follow from the method as described, but for wrel, whose reading is open."""
    pool, learner, questions = printed["pool"], printed["learner"], printed["questions"]
    later = (questions == 10) | (questions == 20) & pool.isin(["High", "Chain"]) | (pool == "Chain")
    held = learner.str.startswith("smal+") & (questions == 5) | learner.str.contains("conservative") & later
    return printed[held & ~learner.str.endswith("wrel")]


def independent_cells(reference):
    text = (reference / "learners.md").read_text(encoding="utf-8")
    cells = [
        (pool, float(error_rate), f"{strategy} minmax", questions, int(mean) / 1000)
        for error_rate, pool, columns in re.findall(r"(?m)^\| (0\.\d) \| (\w+) \|([\d |]+)\|$", text)
        for strategy, means in zip(STRATEGIES, columns.split("|"), strict=True)
        for questions, mean in zip(CHECKPOINTS, means.split(), strict=True)
    ]
    return pd.DataFrame(cells, columns=[*CELL, "mean"]).assign(
        sd=0.0, runs=INDEPENDENT_RUNS
    )  # no sd is given


def likeliest_with_mean(values, mean, bounds):
    """Of all distributions within the bounds that have this mean, the one that makes the values likeliest.

    Returns twice the log likelihood that the mean costs, and the variance. The distribution may put mass on
    a bound where no value lies: so rare bad runs, which a sample can lack, are allowed for.
    """
    offsets, down, up = values - mean, mean - bounds[0], bounds[1] - mean
    multiplier = optimize.minimize_scalar(
        lambda multiplier: -np.log1p(multiplier * offsets).sum(),
        bounds=(-1 / up, 1 / down),
        options={"xatol": 1e-8},
    ).x
    masses = 1 / (1 + multiplier * offsets) / len(values)
    variance = masses @ offsets**2 + max(1 - masses.sum(), 0) * (down if multiplier > 0 else up) ** 2
    return 2 * np.log1p(multiplier * offsets).sum(), variance


def p_value(gaps, bounds, reference_runs, reference_sd=0.0):
    """An empirical likelihood ratio test that our runs and the reference's have the same mean.

    ``gaps`` are independent scores minus the reference's mean, and ``bounds`` say what they could be at most.
    """
    ours = gaps.mean()
    theirs = np.clip(ours, -ROUNDING, ROUNDING)
    if ours == theirs:
        return 1.0

    def deviance(common):
        cost, variance = likeliest_with_mean(gaps, common, bounds)
        return cost + reference_runs * (theirs - common) ** 2 / max(variance, reference_sd**2)

    least = optimize.minimize_scalar(deviance, bounds=sorted((ours, theirs)), options={"xatol": 1e-6}).fun
    return stats.chi2.sf(least, df=1)


def judge(runs, cells, keys=CELL):
    """A test for each group of the cells that were run. Large groups show a fault that costs little in each.

    Within a pool, a run has the same rows in all cells, so its scores are averaged and count once.
    """
    lines = []
    for group, found in runs.merge(cells, on=CELL).groupby(keys):
        q, reference = found.groupby(["pool", "run"])[["Q", "mean"]].mean().to_numpy().T
        bounds, reference_runs = (-reference.max(), 1 - reference.min()), found["runs"].min()
        p = p_value(q - reference, bounds, reference_runs * found["pool"].nunique(), found["sd"].max())
        lines.append((*group, q.mean(), reference.mean(), (q - reference).mean(), p))
    return pd.DataFrame(lines, columns=[*keys, "ours", "reference", "gap", "p"])


def check(runs, reference):
    """Print the verdicts. Returns whether all cells were run and agree."""
    independent, printed = independent_cells(reference), reproducible(printed_cells(reference))
    families = [
        ("Independent means", independent, CELL),
        ("  pooled by learner and questions", independent, ["learner", "questions"]),
        ("  pooled by learner", independent, ["learner"]),
        ("Reproducible printed cells", printed, CELL),
    ]
    sizes = [cells.groupby(keys).ngroups for _, cells, keys in families]
    level, passed = FALSE_ALARMS / sum(sizes), True
    print(f"{sum(sizes)} tests, each of which fails at p < {level:.2g}")
    for (title, cells, keys), size in zip(families, sizes, strict=True):
        found = judge(runs, cells, keys)
        off = found[~(found["p"] >= level)]
        absent = f"; {size - len(found)} were not run" if len(found) < size else ""
        print(f"{title}: {len(found) - len(off)} of {size} agree{absent}; smallest p {found['p'].min():.2g}")
        if not off.empty:
            print(off.to_string(index=False, float_format="%.3g"))
        passed &= len(found) == size and off.empty
    return passed


def print_findings(runs, printed):
    """What docs/results.md says about the learners, at the printed pools and checkpoints."""
    above = judge(runs, printed.query("learner == 'smal minmax'"))["gap"]
    print(
        f"SMAL is above its printed mean in {(above > 0).sum()} of {len(above)} settings, "
        f"by {above.min():.3f} to {above.max():.3f}"
    )
    setting = ["pool", "error_rate", "questions"]
    q = runs[runs["pool"].isin(printed["pool"])].pivot(index=[*setting, "run"], columns="learner", values="Q")
    for name in [name for name in q if name.endswith("minmax") != name.startswith("smal ")]:
        paired = (q[name] - q["smal minmax"]).groupby(setting)
        lead, margin = paired.mean(), 2 * paired.sem()
        worst = q[[name, "smal minmax"]].groupby(setting).min()
        print(
            f"{name} minus SMAL: {lead.min():+.3f} to {lead.max():+.3f}; beyond 2 paired standard errors, "
            f"above in {(lead > margin).sum()} and below in {(lead < -margin).sum()}; "
            f"its worst run is better in {(worst[name] > worst['smal minmax']).sum()}"
        )


def print_markdown(summary, printed):
    cells = summary.merge(printed, on=CELL, how="left").set_index(CELL).sort_index()
    for error_rate in summary["error_rate"].unique():
        print(
            f"\n### Error rate {error_rate}\n\n| pool | learner | " + " | ".join(map(str, CHECKPOINTS)) + " |"
        )
        print("|---" * (2 + len(CHECKPOINTS)) + "|")
        for pool in summary["pool"].unique():
            for strategy in [*STRATEGIES, "smal+ random"]:
                line = cells.loc[pool, error_rate, f"{strategy} minmax"]
                texts = [
                    f"{ours:.3f}" + ("" if np.isnan(theirs) else f" ({theirs:.3f})")
                    for ours, theirs in zip(line["Q_mean"], line["mean"], strict=True)
                ]
                print(f"| {pool} | {strategy} | {' | '.join(texts)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path, help="the folder that monoopt experiment wrote")
    parser.add_argument("--reference", type=Path, default=REFERENCE)
    parser.add_argument("--markdown", action="store_true", help="print our means beside the printed ones")
    options = parser.parse_args()
    try:
        summary, runs = (pd.read_csv(options.results / name) for name in ("summary.csv", "runs.csv"))
        printed = printed_cells(options.reference)
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. Run the experiment to its end, and see --reference.")
    if options.markdown:
        print_markdown(summary, printed)
        return 0
    if runs["run"].nunique() < LEAST_RUNS:
        parser.error(f"The tests need at least {LEAST_RUNS} runs a cell. Raise --runs.")
    passed = check(runs, options.reference)
    print("\nFor information:")
    for reading, rows in ("cons and rbound exchanged", PRINTED_ROWS), ("rows as named", ROWS_AS_NAMED):
        gaps = judge(runs, printed_cells(options.reference, rows))["gap"]
        print(f"{len(gaps)} printed cells, {reading}: root mean square gap {(gaps**2).mean() ** 0.5:.3f}")
    if "smal minmax" in runs["learner"].unique():
        print_findings(runs, printed)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
