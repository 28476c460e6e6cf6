"""Learning curves and reliability diagrams."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from monoopt.experiments.spec import Spec, in_words

_DASHES = ("-", "--", ":", "-.")
_PLAIN_TEXT: Any = {"text.parse_math": False}  # a $ in a name is not a formula


@matplotlib.rc_context(_PLAIN_TEXT)
def plot_curves(spec: Spec, curves: pd.DataFrame, measure: str) -> Figure:
    """The mean and its standard error against the questions, in a panel for each pool and error rate."""
    panels = curves.groupby(["pool", "error_rate"], sort=False)
    across = int(curves.groupby("pool")["error_rate"].nunique().max())
    figure, grid = _panels(panels.ngroups, across * max(1, 4 // across))
    styles = _styles(spec, curves)
    for axes, ((pool, error_rate), panel) in zip(grid, panels, strict=True):
        for learner, line in panel.groupby("learner", sort=False):
            style = styles[str(learner)]
            questions, mean, error = line["questions"], line[f"{measure}_mean"], line[f"{measure}_se"]
            marker = "o" if len(line) <= 12 else ""
            axes.plot(questions, mean, label=learner, marker=marker, markersize=3, **style)
            axes.fill_between(questions, mean - error, mean + error, color=style["color"], alpha=0.12, lw=0)
        axes.set_title(f"{pool}, error rate {error_rate}", fontsize="medium")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return _finish(figure, "questions", in_words(measure, wrong="share of wrong labels"))


@matplotlib.rc_context(_PLAIN_TEXT)
def plot_calibration(spec: Spec, calibration: pd.DataFrame) -> Figure:
    """In a panel for each pool, over all error rates and checkpoints. On the diagonal is calibrated."""
    shares = ["mean_probability", "share_right"]
    totals = calibration.assign(**{name: calibration[name] * calibration["rows"] for name in shares})
    panels = totals.groupby("pool", sort=False)
    figure, grid = _panels(panels.ngroups, 4)
    styles = _styles(spec, calibration)
    for axes, (pool, panel) in zip(grid, panels, strict=True):
        axes.plot([0, 1], [0, 1], color="0.7", linewidth=0.8)
        for learner, line in panel.groupby("learner", sort=False):
            bins = line.groupby("bin_from")[[*shares, "rows"]].sum()
            claimed, right = (bins[name] / bins["rows"] for name in shares)
            axes.plot(claimed, right, label=learner, marker="o", markersize=3, **styles[str(learner)])
        axes.set_title(pool, fontsize="medium")
    return _finish(figure, "probability given to the predicted label", "share that is right")


def _styles(spec: Spec, shown: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """A colour each; where colours run out, learners that differ only in the last varied option share one."""
    colours: Any = matplotlib.colormaps["tab10"]
    names, styles, family = iter(spec.variants), {}, 0
    drawn = shown["learner"].unique()
    if len(drawn) <= colours.N:
        # A learner keeps its colour from plot to plot, if there are colours enough for that.
        coloured = names if len(spec.variants) <= colours.N else drawn
        return {name: {"color": colours(place), "lw": 1.3} for place, name in enumerate(coloured)}
    for section in spec.learners.values():
        sizes = [len(values) for values in section.vary.values()] or [1]
        siblings = sizes[-1] if sizes[-1] <= len(_DASHES) else 1
        for _ in range(math.prod(sizes) // siblings):
            for sibling in range(siblings):
                dashes = _DASHES[(sibling + family // colours.N) % len(_DASHES)]
                styles[next(names)] = {"color": colours(family % colours.N), "linestyle": dashes, "lw": 1.3}
            family += 1
    return styles


def _panels(count: int, across: int) -> tuple[Figure, Sequence[Any]]:
    across = min(across, count)
    down = math.ceil(count / across)
    figure = Figure(figsize=(3.4 * across + 2.6, max(2.7 * down + 0.6, 3.8)), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _finish(figure: Figure, across: str, up: str) -> Figure:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(across)
    figure.supylabel(up)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure
