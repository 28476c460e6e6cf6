"""A monotone model that rates new cases, and never contradicts a repaired row."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_table
from monoopt.model.scale import Scale
from monoopt.model.types import ColumnNames, Labels, Level, Table
from monoopt.prediction.forecasting.forecast import Forecast
from monoopt.prediction.forecasting.sample import inputs_of, level_shares
from monoopt.prediction.rating import stored
from monoopt.prediction.rating.rules import Premise, Rule, are_quick_to_find, find_premises, rules_of
from monoopt.progress import in_slices
from monoopt.regression import rate_table
from monoopt.schema.precedents import SLICE, Precedents
from monoopt.schema.stored import read_envelope
from monoopt.storage.atomic import write_text
from monoopt.storage.guard import guarded
from monoopt.storage.kinds import PREDICTOR


@dataclass(eq=False, repr=False)
class Predictor:
    """Rates new cases. `Problem.fit` makes one, and `monoopt.load` reads a saved one.

    A case that is at least as good as another on every criterion never gets a lower label. Each *repaired
    row* (one with a label and a positive weight that is not exempt) gets the label that the repair gave it.
    Between those rows the label is an estimate, from an ordinal logit and monotone boosted trees.

    Every method takes `X` with the columns that the problem had. A DataFrame is read by name and may have
    further columns. An array is read by position. An unknown level or segment raises a `MonooptError`.

    Attributes
    ----------
    label : str
        The name of the label, after which `monoopt predict` names its columns.
    reading : dict or None
        How the training table was read, if the command line fitted this predictor.

    Examples
    --------
    >>> import monoopt
    >>> predictor = monoopt.Problem([1, 2, 6, 7], ["C", "C", "A", "A"], levels=["C", "B", "A"]).fit()
    >>> predictor.predict([0, 6.5]).tolist()
    ['C', 'A']
    >>> [labels.tolist() for labels in predictor.intervals([4])]
    [['C'], ['A']]
    """

    scale: Scale
    precedents: Precedents
    forecast: Forecast
    loss: Ints | None
    label: str = "label"
    reading: dict[str, Any] | None = None
    premises: list[Premise] | None = None  # those of the rules, once they are found
    inputs: list[Path] = field(default_factory=list)  # the saved file is as private as these

    def __post_init__(self) -> None:
        if self.loss is not None and not _decides_monotonely(self.loss):
            self.loss = None

    @property
    def levels(self) -> tuple[Level, ...]:
        """The scale, from the lowest level to the highest."""
        return self.scale.levels

    def __repr__(self) -> str:
        names, rows = self.precedents.schema.names, self.precedents.counts.sum()
        return f"Predictor(columns={names}, levels={list(self.levels)}, rows={rows})"

    def _repr_html_(self) -> str:
        from monoopt.display import as_html

        columns, scale = ", ".join(map(str, self.precedents.schema.names)), " < ".join(map(str, self.levels))
        facts = {"Columns": columns, "Scale": scale, "Rows": f"{self.precedents.counts.sum():,}"}
        return as_html("Predictor", facts)

    def predict(self, X: Table, *, as_is: ColumnNames = ()) -> Labels:
        """Give each row a label, which lies inside its interval and does not depend on the other rows.

        Parameters
        ----------
        X : Table
            The new cases.
        as_is : ColumnNames or True
            The columns in which a value such as -999 is meant, though the fit saw none like it.

        Returns
        -------
        Labels
            The level of least expected loss, held inside the interval. Under the default loss, and under
            any that would not give monotone labels, that is the median of `probabilities`.
        """
        values, rows = self.precedents.schema.read(X, as_is=as_is)
        return rows.wrap(self.scale.values(self.rate(values)))

    def intervals(self, X: Table, *, as_is: ColumnNames = ()) -> tuple[Labels, Labels]:
        """Find the labels that contradict no repaired row. This is not a confidence interval.

        Parameters
        ----------
        X : Table
            The new cases.
        as_is : ColumnNames or True
            As for `predict`.

        Returns
        -------
        lowest : Labels
            The greatest label of a repaired row that is nowhere better than the case.
        highest : Labels
            The least label of a repaired row that is nowhere worse.
        """
        values, rows = self.precedents.schema.read(X, as_is=as_is)
        lowest, _, highest, _ = self.precedents.intervals(values)
        return rows.wrap(self.scale.values(lowest)), rows.wrap(self.scale.values(highest))

    def probabilities(self, X: Table, *, as_is: ColumnNames = ()) -> Floats:
        """Forecast the label that the raters would give, their noise included.

        Parameters
        ----------
        X : Table
            The new cases.
        as_is : ColumnNames or True
            As for `predict`.

        Returns
        -------
        array of float
            A row for each case and a column for each of `levels`. The chance of reaching any level never
            falls as a case gets better. It is not confined to the interval.
        """
        values = self.precedents.schema.read(X, as_is=as_is)[0]
        check_table(values.shape[1], len(self.scale), "Giving probabilities")
        return np.concatenate(self._in_slices(values, lambda above, _: level_shares(above)))

    def explain(self, X: Table, *, as_is: ColumnNames = ()) -> pd.DataFrame:
        """Name the repaired rows that set the ends of each interval.

        Parameters
        ----------
        X : Table
            The new cases.
        as_is : ColumnNames or True
            As for `predict`.

        Returns
        -------
        DataFrame
            A line for each case. `at_least` and `at_most` are the ends of its interval, and `at_least_id`
            and `at_most_id` name a repaired row with that label below it and above it. An id is None where
            the end is that of the scale, and if the predictor was saved without ids.
        """
        values, rows = self.precedents.schema.read(X, as_is=as_is)
        lowest, below, highest, above = self.precedents.intervals(values)
        ids = np.fromiter([*(self.precedents.ids or [None] * len(self.precedents)), None], dtype=object)
        columns = {
            "at_least": pd.Series(self.scale.values(lowest)),
            "at_least_id": pd.Series(ids[below], dtype=object),
            "at_most": pd.Series(self.scale.values(highest)),
            "at_most_id": pd.Series(ids[above], dtype=object),
        }
        table = pd.DataFrame(columns)
        return table if rows.index is None else table.set_axis(rows.index)

    def rules(self) -> list[Rule]:
        """State the repaired labels as rules, none of which, and no condition of which, can be dropped.

        A repaired row has the highest level of the rules that it meets, or the lowest level if it meets
        none. On other cases the rules and `predict` may differ.

        Returns
        -------
        list of Rule
            The highest level first, and within a level the rule that covers the most rows first.

        Raises
        ------
        LimitError
            If the distinct repaired rows have more than two million cells.
        """
        if self.premises is None:
            self.premises = find_premises(self.precedents)
        return rules_of(self.premises, self.precedents.schema, self.scale)

    def save(self, path: str | PathLike[str], *, with_ids: bool = False, force: bool = False) -> None:
        """Write the predictor as versioned JSON, with the criteria and labels of the rows that set a bound.

        Parameters
        ----------
        path : str or path
            The file, which is replaced whole or not at all.
        with_ids : bool
            Keep all repaired rows and their ids, so that `explain` can name them.
        force : bool
            Replace the file even if it is not an earlier predictor.
        """
        held = self.precedents if with_ids else self.precedents.bounding()
        if self.premises is None and len(held) < len(self.precedents) and are_quick_to_find(self.precedents):
            self.premises = find_premises(self.precedents)
        is_whole = len(held) == len(self.precedents) and self.precedents.ids is not None
        with guarded(force, self.inputs):
            saved = vars(self) | {"precedents": held, "premises": None if is_whole else self.premises}
            write_text(Path(path), stored.as_text(saved), PREDICTOR)

    def rate(self, values: Floats) -> Ints:
        """Internal: the ranks of rows that the schema has read."""
        estimates = np.concatenate(self._in_slices(values, lambda above, _: self._best_ranks(above)))
        return self.precedents.clamp(values, estimates)

    def rate_within(self, values: Floats, lowest: Ints, highest: Ints) -> tuple[Ints, Floats]:
        """Internal: what `rate` gives if these are the intervals, and the probability of each rank given."""

        def rate_slice(above: Floats, rows: slice) -> tuple[Ints, Floats]:
            ranks = self._best_ranks(above).clip(lowest[rows], highest[rows])
            return ranks, level_shares(above)[np.arange(len(ranks)), ranks]

        ranks, shares = zip(*self._in_slices(values, rate_slice), strict=True)
        return np.concatenate(ranks), np.concatenate(shares)

    def _in_slices(self, values: Floats, use: Callable[[Floats, slice], Any]) -> list[Any]:
        """``use`` gets the chances of lying above each threshold, for one slice of the rows at a time."""

        def work(start: int, stop: int) -> Any:
            inputs = inputs_of(self.precedents.schema, values[:, start:stop])
            return use(self.forecast.above(inputs), slice(start, stop))

        return in_slices("Predicting", values.shape[1], work, SLICE) or [work(0, 0)]

    def _best_ranks(self, above: Floats) -> Ints:
        """The median, or under a loss that allows it the rank of least expected loss."""
        if self.loss is None:
            return (above > 0.5).sum(axis=1)
        steps = np.diff(self.loss, axis=1).astype(np.float64)
        change = np.tile(steps[0], (len(above), 1))
        for chance, relief in zip(above.T, np.diff(steps, axis=0), strict=True):
            change += chance[:, None] * relief
        return (change < 0).sum(axis=1)


def _decides_monotonely(loss: Ints) -> bool:
    """A convex loss under which a step up never gets dearer as the true level rises. L1 needs no table."""
    if np.array_equal(loss, abs(np.subtract.outer(*[np.arange(len(loss))] * 2))):
        return False
    steps = np.diff(loss, axis=1)
    return bool((np.diff(steps, axis=1) >= 0).all() and (np.diff(steps, axis=0) <= 0).all())


def load(path: str | PathLike[str]) -> Predictor | rate_table.RateTable:
    """Read a predictor that `Predictor.save` or `monoopt fit` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path
        The JSON file.

    Returns
    -------
    Predictor or RateTable
        A file from `Regression.save` or `monoopt regress --save` gives a `RateTable`.
        It gives the same results as the one that was saved, and needs neither LightGBM nor scikit-learn.

    Raises
    ------
    MonooptError
        If the file is damaged, is no predictor, or was written by a later version.
    """
    file = read_envelope(path := Path(path))
    if file.get("format") == rate_table.FORMAT:
        return rate_table.read_table(file, path.name)
    if file.get("format") != stored.FORMAT:
        raise MonooptError(
            f"{path.name} is not a predictor. Name a file that `monoopt fit` or Predictor.save wrote."
        )
    return Predictor(**stored.read_parts(file, path.name))
