"""A fit as a picture: its rows on a grid of two criteria, for heat maps, and its plot."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.display import axes_or_new, plot_text
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria
from monoopt.order.ranking import number_segments
from monoopt.regression.measurements import below_one
from monoopt.regression.solving import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BANDS, _MOST_LINES, _MOST_DOTS = 12, 10, 5000


@dataclass(frozen=True, eq=False)
class Axis:
    """A criterion's values in rising order. Many values go into bands of about equally many rows."""

    title: str
    names: list[str]
    places: Ints  # of each row

    @classmethod
    def of(cls, column: Column, most: int = _MOST_BANDS) -> "Axis":
        filled = np.arange(len(column.values)) if column.blank is None else np.flatnonzero(~column.blank)
        _, rows, ranks, counts = np.unique(column.values[filled], True, True, True)
        bands = (
            np.arange(len(rows)) if len(rows) <= most else (counts.cumsum() - counts) * most // len(filled)
        )
        _, firsts, bands = np.unique(bands, True, True)
        lasts = np.append(firsts[1:], len(rows))[: len(firsts)] - 1
        lows, highs = (_short(column, filled[rows[ends]]) for ends in (firsts, lasts))
        names = [low if low == high else f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]
        places = np.full(len(column.values), len(names))
        places[filled] = bands[ranks]
        return cls(column.title, names if column.blank is None else [*names, "blank"], places)


def _short(column: Column, rows: Ints) -> list[str]:
    values = zip(map(column.value, rows), column.all_shown(rows), strict=True)
    return [f"{value:.4g}" if isinstance(value, float) and len(text) > 8 else text for value, text in values]


@dataclass(frozen=True, eq=False)
class Grid:
    """The two criteria along which the fit varies most. A single criterion gives one line."""

    across: Axis
    down: Axis
    weights: Floats

    @classmethod
    def of(cls, order: Criteria, solution: Solution) -> "Grid":
        axes, weights = list(map(Axis.of, order.columns)), below_one(solution.weights)

        def variation(axis: Axis) -> float:
            return float(weights @ np.abs(_means(axis.places, solution.fitted, weights)[axis.places] - mean))

        mean = np.average(solution.fitted, weights=weights)
        chosen = sorted(sorted(axes, key=variation)[-2:], key=lambda axis: -len(axis.names))
        down = chosen[1] if len(chosen) > 1 else Axis("", [""], np.zeros(order.n_rows, np.int64))
        return cls(chosen[0], down, weights)

    def means(self, values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """The weighted mean in each cell, by ``down`` and ``across``, or NaN."""
        shape = len(self.down.names), len(self.across.names)
        cells = self.down.places[rows] * shape[1] + self.across.places[rows]
        return _means(cells, values[rows], self.weights[rows], shape[0] * shape[1]).reshape(shape)


def _means(groups: Ints, values: Floats, weights: Floats, count: int = 0) -> Floats:
    """Blanks take no part. In a group without weight, all rows count alike."""
    known = ~np.isnan(values)
    weights = np.where(np.bincount(groups, weights * known)[groups] > 0, weights, 1) * known
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, weights * np.nan_to_num(values), count) / np.bincount(
            groups, weights, count
        )


def heaviest_segments(order: Criteria, weights: Floats, most: int) -> tuple[dict[str, Ints], int]:
    """The rows of up to ``most`` segments, by their names; and the number of all segments."""
    if (numbers := number_segments(order.segments)) is None:
        return {"": np.arange(order.n_rows)}, 1
    _, firsts, segments = np.unique(numbers, True, True)
    chosen = np.sort(np.argsort(-np.bincount(segments, weights), kind="stable")[:most])
    return {
        ", ".join(f"{each.title} {each.shown(firsts[at])}" for each in order.segments): np.flatnonzero(
            segments == at
        )
        for at in chosen
    }, len(firsts)


def plot(solution: Solution, label: str, ax: "Axes | None") -> "Axes":
    order, ax, label = solution.order.stated, axes_or_new(ax, (7, 4.5)), plot_text(label)
    dots, points = np.flatnonzero(solution.weights), solution.order.point_of_row
    if solution.rules.quantile is None:
        # Equal rows show as their mean, since outcomes of 0 and 1 show nothing.
        solution = replace(solution, y=_means(points, solution.y, below_one(solution.weights))[points])
        dots = dots[np.unique(points[dots], return_index=True)[1]]
    dots = dots[:: len(dots) // _MOST_DOTS + 1]
    if not isinstance(order, Criteria):
        ax.scatter(solution.fitted[dots], solution.y[dots], s=12, alpha=0.4)
        ax.plot(*[[solution.fitted.min(), solution.fitted.max()]] * 2, color="grey")
        ax.set(xlabel=f"fitted {label}", ylabel=f"observed {label}")
    elif len(order.columns) == 1:
        _plot_steps(ax, order, solution, dots)
        ax.set(ylabel=label, title="Observed (dots) and fitted (steps)")
    else:
        grid = Grid.of(order, solution)
        picture = ax.imshow(grid.means(solution.fitted), origin="lower", aspect="auto", cmap="Blues")
        ax.figure.colorbar(picture, ax=ax, label=f"fitted {label}")
        names = list(map(plot_text, grid.across.names))
        is_crowded = len(names) * max(map(len, names)) > 50
        ax.set_xticks(range(len(names)), names, rotation=90 if is_crowded else 0)
        ax.set_yticks(range(len(grid.down.names)), list(map(plot_text, grid.down.names)))
        ax.set(xlabel=plot_text(grid.across.title), ylabel=plot_text(grid.down.title), facecolor="lightgrey")
        is_mean = len(order.columns) > 2 or order.segments
        ax.set_title("The fit, averaged over the other columns" if is_mean else "The fit")
    return ax


def _plot_steps(ax: "Axes", order: Criteria, solution: Solution, dots: Ints) -> None:
    column = order.columns[0]
    x: Array = column.values
    if column.levels is not None or column.blank is not None:
        axis = Axis.of(column, 2 * _MOST_BANDS)
        x = axis.places
        ax.set_xticks(range(len(axis.names)), list(map(plot_text, axis.names)), rotation=30, ha="right")
    segments, count = heaviest_segments(order, solution.weights, _MOST_LINES)
    for name, rows in segments.items():
        rising = rows[np.argsort(column.values[rows] if column.blank is None else x[rows], kind="stable")]
        (line,) = ax.step(x[rising], solution.fitted[rising], where="mid", label=f" {plot_text(name)}")
        shown = np.intersect1d(rows, dots)
        ax.scatter(x[shown], solution.y[shown], s=12, alpha=0.35, color=line.get_color())
    if count > 1:
        ax.legend(title=None if count == len(segments) else f"the {len(segments)} heaviest of {count:,}")
    ax.set_xlabel(plot_text(column.title))
