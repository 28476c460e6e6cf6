"""A made-up motor tariff: smooth the raw claim rates first, or not, and then apply the rules.

python models/tariff.py          # compare both ways on held-out years
python models/tariff.py write    # write tariff.csv and tariff-last-year.csv anew
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import kl_div
from sklearn.linear_model import PoissonRegressor

import monoopt

COLUMNS = ["zone", "mileage", "bonus"]
ORDER = {"decreasing": "bonus", "segments": "zone"}
ZONES = {"city": 1.35, "suburb": 1.1, "town": 0.95, "country": 0.75}
LIMITS = {"lower": 0.03, "upper": 0.2}


def make_cells(seed=0):
    """One year of 140 cells. A new driver's risk also grows faster with mileage, which main effects miss."""
    cells = pd.DataFrame(product(ZONES, range(1, 6), range(7)), columns=COLUMNS)
    sizes = np.random.default_rng(0).lognormal(7, 1, len(cells))
    cells["years"] = (sizes * 0.55 ** (cells.mileage - 1) * np.where(cells.bonus == 6, 6, 1)).round(1)
    cells.loc[(cells.zone == "country") & (cells.mileage == 5) & (cells.bonus < 2), "years"] = 0
    risk = (
        0.09 * cells.zone.map(ZONES) * 0.85**cells.bonus * (1.06 + 0.12 * (cells.bonus < 2)) ** cells.mileage
    )
    return cells.assign(claims=np.random.default_rng(seed).poisson(risk * cells.years))


def smoothed(cells, credibility=200):
    """Each cell's rate, drawn towards a main-effects Poisson model as if that had so many claims there."""
    factors, known = pd.get_dummies(cells[COLUMNS].astype(str)), cells.years > 0
    model = PoissonRegressor(alpha=1e-8, solver="newton-cholesky")
    model.fit(factors[known], (cells.claims / cells.years)[known], cells.years[known])
    rates = (cells.claims + credibility) / (cells.years + credibility / model.predict(factors))
    return rates * cells.claims.sum() / (rates @ cells.years)


def fit(cells, rates, **rules):
    return monoopt.regress(cells[COLUMNS], rates, cells.years, loss="poisson", **ORDER, **rules).fitted


def deviance(cells, rates):
    return 2 * kl_div(cells.claims, rates * cells.years).sum()


def held_out(trials=20):
    """The mean Poisson deviance of each way's table on the claims of another year. Less is better."""
    lines = []
    for trial in range(trials):
        cells, other = make_cells(10 + 2 * trial), make_cells(11 + 2 * trial)
        ways = {"raw rates": cells.claims / cells.years, "smoothed first": smoothed(cells)}
        for way, rates in ways.items():
            bounded = fit(cells, rates, keep_total=True, **LIMITS)
            graded = fit(cells, rates, keep_total=True, **LIMITS, grades=12, min_weight=0.005)
            lines.append((way, deviance(other, bounded), deviance(other, graded)))
    return pd.DataFrame(lines, columns=["way", "bounded", "in 12 grades"]).groupby("way").mean()


def write(folder):
    last = make_cells(1)
    last["claims_monotone"] = fit(last, smoothed(last), **LIMITS).round(4)
    last.to_csv(folder / "tariff-last-year.csv", index=False)
    make_cells(2).to_csv(folder / "tariff.csv", index=False)


if __name__ == "__main__":
    if sys.argv[1:] == ["write"]:
        write(Path(__file__).parent)
    else:
        print(held_out().round(1))
