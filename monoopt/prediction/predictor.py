"""A monotone model that rates new cases, and never contradicts a repaired row."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats
from monoopt.model.scale import Scale
from monoopt.model.types import Labels, Level, Table
from monoopt.prediction.rater import Rater
from monoopt.prediction.rules import Rule, find_rules
from monoopt.prediction.sample import level_shares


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

    def __init__(self, scale: Scale, rater: Rater) -> None:
        self.scale, self.rater = scale, rater
        self.label = "label"
        self.reading: dict[str, Any] | None = None

    @property
    def levels(self) -> tuple[Level, ...]:
        """The scale, from the lowest level to the highest."""
        return self.scale.levels

    def __repr__(self) -> str:
        names = [each.name for each in self.rater.encoding.fields]
        rows = self.rater.precedents.counts.sum()
        return f"Predictor(columns={names}, levels={list(self.levels)}, rows={rows})"

    def predict(self, X: Table) -> Labels:
        """Give each row a label, which lies inside its interval and does not depend on the other rows.

        Parameters
        ----------
        X : Table
            The new cases.

        Returns
        -------
        Labels
            The level of least expected loss, held inside the interval. Under the default loss, and under
            any that would not give monotone labels, that is the median of `probabilities`.
        """
        values, rows = self.rater.encoding.read(X)
        return rows.wrap(self.scale.values(self.rater.rate(values)))

    def intervals(self, X: Table) -> tuple[Labels, Labels]:
        """Find the labels that contradict no repaired row. This is not a confidence interval.

        Parameters
        ----------
        X : Table
            The new cases.

        Returns
        -------
        lowest : Labels
            The greatest label of a repaired row that is nowhere better than the case.
        highest : Labels
            The least label of a repaired row that is nowhere worse.
        """
        values, rows = self.rater.encoding.read(X)
        lowest, _, highest, _ = self.rater.bound(values)
        return rows.wrap(self.scale.values(lowest)), rows.wrap(self.scale.values(highest))

    def probabilities(self, X: Table) -> Floats:
        """Forecast the label that the raters would give, their noise included.

        Parameters
        ----------
        X : Table
            The new cases.

        Returns
        -------
        array of float
            A row for each case and a column for each of `levels`. The chance of reaching any level never
            falls as a case gets better. It is not confined to the interval.
        """
        return level_shares(self.rater.above(self.rater.encoding.read(X)[0]))

    def explain(self, X: Table) -> pd.DataFrame:
        """Name the repaired rows that set the ends of each interval.

        Parameters
        ----------
        X : Table
            The new cases.

        Returns
        -------
        DataFrame
            A line for each case. `at_least` and `at_most` are the ends of its interval, and `at_least_id`
            and `at_most_id` name a repaired row with that label below it and above it. An id is None where
            the end is that of the scale.
        """
        values, rows = self.rater.encoding.read(X)
        lowest, below, highest, above = self.rater.bound(values)
        ids = np.fromiter([*self.rater.precedents.ids, None], dtype=object)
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
        return find_rules(self.rater.precedents, self.scale)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the predictor as versioned JSON. The file holds the repaired rows, with their ids.

        Parameters
        ----------
        path : str or path
            The file, which is replaced whole or not at all.
        """
        from monoopt.prediction.stored import write_predictor

        write_predictor(self, Path(path))


def load(path: str | PathLike[str]) -> Predictor:
    """Read a predictor that `Predictor.save` or `monoopt fit` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path
        The JSON file.

    Returns
    -------
    Predictor
        It gives the same results as the one that was saved, and needs neither LightGBM nor scikit-learn.

    Raises
    ------
    MonooptError
        If the file is damaged, is no predictor, or was written by a later version.
    """
    from monoopt.prediction.stored import read_predictor

    return read_predictor(Path(path), Predictor)
