"""What the audit of a model found."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats, Ints
from monoopt.display import as_html, axes_or_new, plot_text
from monoopt.errors import MonooptError
from monoopt.messages import listing, plural
from monoopt.model.columns import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Curve:
    """One row's score as a column takes the values of the rows ``donors``.

    The score moves furthest the wrong way between the places ``low`` and ``high``. If never, they are equal.
    """

    row: int
    column: Column
    donors: Ints
    scores: Floats
    low: int
    high: int
    level: object

    @property
    def gap(self) -> float:
        return abs(float(self.scores[self.low] - self.scores[self.high]))

    def example(self) -> tuple[Any, ...]:
        ends = [self.low, self.high]
        values = map(self.column.value, self.donors[ends])
        # Beside numbers, NumPy's dates would stay as they are, and print down to the microsecond.
        low, high = (pd.Timestamp(each) if isinstance(each, np.datetime64) else each for each in values)
        return self.row, self.column.name, low, high, *self.scores[ends]


@dataclass(frozen=True, eq=False, repr=False)
class ModelAudit:
    """What `audit_model` found.

    Attributes
    ----------
    columns : DataFrame
        A line for each directed column, with `rows_tried`, `rows_reversed` and `largest_gap`.
    examples : DataFrame
        The largest reversal of each row, for up to 100 rows of each column, the largest first. With all else
        as in the row at the position `row`, the score moves the wrong way from `score_at_low` to
        `score_at_high` as `column` rises from `low` to `high`. With over two classes, the score is the chance
        of reaching `level`.
    score : str
        What was tested, in words.
    probes : int
        How many varied rows the model scored.
    """

    columns: pd.DataFrame
    examples: pd.DataFrame
    score: str
    probes: int
    _curves: Mapping[Hashable, list[Curve]] = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether no reversal was found. That is no proof that there is none."""
        return self.examples.empty

    def __repr__(self) -> str:
        return f"ModelAudit({self.score}: {self._verdict()})"

    def _repr_html_(self) -> str:
        tables = {"By column": self.columns, "The largest reversals": self.examples.head(5)}
        return as_html("Audit of a model", {"Tested": self.score, "Found": self._verdict()}, tables)

    def plot(self, ax: "Axes | None" = None, column: Hashable | None = None) -> "Axes":
        """Draw the score against one column for up to 20 rows, and mark the largest reversal.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure is made.
        column : name or position, optional
            By default, the column with the largest gap.

        Returns
        -------
        matplotlib Axes
        """
        column = self.columns["largest_gap"].idxmax() if column is None else column
        if column not in self._curves:
            raise MonooptError(f"{column!r} was not tested. Choose from {listing(map(repr, self._curves))}.")
        ax, curves = axes_or_new(ax, (6.4, 4)), self._curves[column]
        worst, stated = curves[0], curves[0].column
        for curve in curves:
            if curve.level == worst.level:
                ax.plot(stated.values[curve.donors], curve.scores, color="#9ba6b5", linewidth=0.8)
        if worst.gap:
            values, ends = stated.values[worst.donors], [worst.low, worst.high]
            name = f"row {worst.row}: the wrong way by {worst.gap:.3g}"
            ax.plot(values, worst.scores, "-o", color="#c2570c", markevery=ends, label=name)
            ax.legend(framealpha=0.6)
        if stated.levels is not None:
            ticks = stated.values[worst.donors[:: -(-len(worst.donors) // 8)]]
            ax.set_xticks(ticks, [plot_text(stated.levels[at], 14) for at in ticks])
        elif stated.values.dtype.kind == "M":
            ax.tick_params("x", labelrotation=45)
        tried, found = (self.columns[name].to_dict()[column] for name in ("rows_tried", "rows_reversed"))
        verdict = f"Reversed in {found:,}" if found else "No reversal found in any"
        ax.set_title(f"{verdict} of the {plural(tried, 'row')} tried", size="medium")
        score = self.score if worst.level is None else f"the chance of reaching {worst.level!r}"
        ax.set(xlabel=plot_text(stated.title, 60), ylabel=plot_text(score, 50))
        return ax

    def _verdict(self) -> str:
        if self.passed:
            return f"no reversal in {plural(self.probes, 'probe')}, which is no proof"
        return f"reversals on {listing(self.columns.index[self.columns['rows_reversed'] > 0])}"
