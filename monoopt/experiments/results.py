"""What an experiment returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from monoopt.errors import MonooptError
from monoopt.experiments.spec import Spec
from monoopt.messages import plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The tables of an experiment, as `run` returns them. Each has the columns of the CSV file of its name.

    Attributes
    ----------
    runs : DataFrame
        The measures of each run and learner at each checkpoint.
    summary : DataFrame
        Their statistics, for each pool, error rate, learner and checkpoint.
    curves : DataFrame
        The same statistics at every number of questions at which the learners were measured.
    comparisons : DataFrame
        A line for each comparison in the spec.
    calibration : DataFrame
        For learners with probabilities, how often a label with a given probability was right.
    resumed : int
        How many runs the folder already held in full.
    """

    runs: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame
    comparisons: pd.DataFrame
    calibration: pd.DataFrame
    resumed: int
    _spec: Spec

    def __repr__(self) -> str:
        counts = {"pool": len(self._spec.pools), "learner": len(self._spec.variants), "run": self._spec.runs}
        return f"<Results of {', '.join(plural(count, noun) for noun, count in counts.items())}>"

    def measures(self, learners: Iterable[str] | None = None) -> list[str]:
        """List what `plot` can draw.

        Parameters
        ----------
        learners : iterable of str, optional
            Only for these learners. By default, for any.

        Returns
        -------
        list of str
            The measures, and "calibration" if one of the learners has probabilities.
        """
        has_probabilities = "learner" in self.calibration and len(self._only(self.calibration, learners))
        return [name for name in self._spec.plottable if name != "calibration" or has_probabilities]

    def plot(
        self,
        measure: str = "wrong",
        learners: Iterable[str] | None = None,
        pools: Iterable[str] | None = None,
    ) -> "Figure":
        """Draw learning curves: the mean of a measure with a band of one standard error.

        Parameters
        ----------
        measure : str
            "wrong", "held_out_wrong", "Q", "recall", "precision" or one of the spec's ``measures``; or
            "calibration" for a reliability diagram.
        learners : iterable of str, optional
            The learners that get a curve. By default all.
        pools : iterable of str, optional
            The pools that get panels. By default all.

        Returns
        -------
        matplotlib.figure.Figure
            Its ``savefig`` writes PNG, PDF or SVG.

        Raises
        ------
        MonooptError
            If the experiment has no such measure, learner or pool.
        """
        from monoopt.experiments import plots

        chosen = self._only(self.curves, learners)["learner"].unique()
        if measure not in (known := self.measures(chosen)):
            raise MonooptError(f"These results have no {measure!r}. Choose from: {', '.join(known)}.")
        table = self.calibration if measure == "calibration" else self.curves
        table = self._only(self._only(table, chosen), pools, "pool")
        if measure == "calibration":
            return plots.plot_calibration(self._spec, table)
        return plots.plot_curves(self._spec, table, measure)

    def _only(
        self, table: pd.DataFrame, names: Iterable[str] | None, column: str = "learner"
    ) -> pd.DataFrame:
        if names is None:
            return table
        wanted, known = [names] if isinstance(names, str) else list(names), self.curves[column].unique()
        if not wanted or not set(wanted) <= set(known):
            raise MonooptError(f"Cannot plot {wanted}. The {column}s are {', '.join(map(repr, known))}.")
        return table[table[column].isin(wanted)]
