"""Calibrate two risk scores into one monotone probability of default. The loans are made up.

python models/calibrate_scores.py [PLOT.png]
"""

import sys

import numpy as np
import pandas as pd

import monoopt

SCORES = ["bureau", "behaviour"]  # on both, a higher score means a safer borrower


def make_loans(count=20_000, seed=0):
    """Two correlated scores, and whether the loan defaulted. The weaker score counts the most."""
    rng = np.random.default_rng(seed)
    bureau, behaviour = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], count, method="cholesky").T
    risk = 1 / (1 + np.exp(3.2 + 0.9 * np.minimum(bureau, behaviour) + 0.3 * (bureau + behaviour)))
    return pd.DataFrame(
        {
            "bureau": np.rint(650 + 60 * bureau).clip(450, 849),
            "behaviour": np.rint(50 + 15 * behaviour).clip(0, 99),
            "default": rng.random(count) < risk,
        }
    )


def cell_rates(loans):
    """The usual table, with the share of defaults in each cell of 10 by 10 bands, as a function of scores."""

    def cells(rows):
        return (rows.bureau - 450) // 40 * 10 + rows.behaviour // 10

    rates = loans.default.groupby(cells(loans)).mean()
    return lambda rows: cells(rows).map(rates)


def plot(models, path):
    from matplotlib import colormaps
    from matplotlib.colors import BoundaryNorm
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    bureau, behaviour = np.meshgrid(np.arange(450, 850, 2), np.arange(100))
    grid = pd.DataFrame({"bureau": bureau.ravel(), "behaviour": behaviour.ravel()})
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    colours = colormaps["YlOrRd"].with_extremes(bad="lightgrey")
    bands = BoundaryNorm([0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1], colours.N)
    panels = figure.subplots(1, 2, sharey=True)
    for panel, (title, model) in zip(panels, models.items(), strict=True):
        rates = model(grid).to_numpy().reshape(bureau.shape)
        mesh = panel.pcolormesh(bureau, behaviour, rates, cmap=colours, norm=bands)
        panel.set(title=title, xlabel="bureau score")
    panels[0].set_ylabel("behaviour score")
    figure.colorbar(mesh, ax=panels, label="probability of default", format=PercentFormatter(1, decimals=1))
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    loans = make_loans()
    fit = monoopt.regress(loans[SCORES], loans.default, decreasing=SCORES)
    models = {"Default rate by cell": cell_rates(loans), "Monotone fit": fit.predict}
    for title, model in models.items():
        print(title, monoopt.audit(loans[SCORES], model(loans), decreasing=SCORES))
    if len(sys.argv) > 1:
        plot(models, sys.argv[1])
