"""Check the study of Kolkman (2015) against every reference cell that a correct program can be held to.

    monoopt experiment models/kolkman-2015.toml -o out/kolkman-2015
    python scripts/check_thesis.py out/kolkman-2015             # exit status 1 if a cell is off
    python scripts/check_thesis.py out/kolkman-2015 --markdown  # the tables of docs/thesis.md

The references are in ../shared/reference: the printed tables, and the means of an independent program.
"""

import argparse
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
TOLERANCE = 4  # combined standard errors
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
    return table.rename(columns={"poset": "pool", "budget_percent": "questions"})[[*CELL, "mean", "sd"]]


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
    return pd.DataFrame(cells, columns=[*CELL, "mean"])


def gaps(summary, cells):
    """Our mean Q minus the reference's, also in combined standard errors, for the cells that both have."""
    both = cells.merge(summary, on=CELL)
    # The independent means come without an sd, so ours stands in.
    theirs = both["sd"] ** 2 / PRINTED_RUNS if "sd" in both else both["Q_sd"] ** 2 / INDEPENDENT_RUNS
    both["gap"] = both["Q_mean"] - both["mean"]
    both["errors"] = both["gap"] / np.sqrt(theirs + both["Q_se"] ** 2)
    return both[[*CELL, "Q_mean", "mean", "gap", "errors"]]


def report(title, summary, cells):
    found = gaps(summary, cells)
    off = found[~(found["errors"].abs() <= TOLERANCE)]
    print(
        f"{title}: {len(found) - len(off)} of {len(cells)} cells within {TOLERANCE} standard errors; largest "
        f"{found['errors'].abs().max():.1f}; root mean square gap {np.sqrt((found['gap'] ** 2).mean()):.3f}"
    )
    return off, len(found) == len(cells)


def print_findings(runs, summary, printed):
    """What docs/thesis.md says about the learners, at the printed pools and checkpoints."""
    above = gaps(summary, printed.query("learner == 'smal minmax'"))["gap"]
    print(
        f"SMAL is above its printed mean in {(above > 0).sum()} of {len(above)} settings, "
        f"by {above.min():.3f} to {above.max():.3f}"
    )
    setting = ["pool", "error_rate", "questions"]
    q = runs[runs["pool"].isin(printed["pool"])].pivot(index=[*setting, "run"], columns="learner", values="Q")
    others = [name for name in q if name != "smal minmax" and name.endswith("minmax")]
    for name in [*others, "smal optrel", "smal wrel"]:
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
        summary = pd.read_csv(options.results / "summary.csv")
        printed, independent = printed_cells(options.reference), independent_cells(options.reference)
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. Run the experiment to its end, and see --reference.")
    if options.markdown:
        print_markdown(summary, printed)
        return 0
    passed = True
    for title, cells in (
        ("Independent means", independent),
        ("Reproducible printed cells", reproducible(printed)),
    ):
        off, complete = report(title, summary, cells)
        passed &= complete and off.empty
        if not off.empty:
            print(off.round(3).to_string(index=False))
    print("\nFor information:")
    report("All printed cells, cons and rbound exchanged", summary, printed)
    report("All printed cells, rows as named", summary, printed_cells(options.reference, ROWS_AS_NAMED))
    print_findings(pd.read_csv(options.results / "runs.csv"), summary, printed)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
