"""What a solve returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.messages import listing, quote
from monoopt.model.types import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALLEST_CLASS = 20  # rows; the loss of a smaller class tells little


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A monotone labeling, with its loss and what is proved about it.

    Attributes
    ----------
    labels : Labels
        The new label of each row.
    ranks : array of int
        The places of those labels on the scale, from 0. A row that `unlabelled="skip"` left out has -1.
    changed : Labels
        For each row, whether it had a label and now has another.
    loss : int or float
        The total loss. It is an int if the weights are whole.
    losses : tuple
        The loss, followed by the total of each loss in `then`.
    status : {"optimal", "feasible"}
        It is "optimal" only if that is proved.
    bound : int or float
        No labeling that meets the rules has a lower loss.
    solver : str
        The name of the solver.
    weights : array
        The weights as used. They differ from those given only after a warning.
    exceptions : Labels
        For each row, whether it is exempt: by `exempt`, by a decision, or by `exceptions="fewest"`. Such a
        row keeps its label, and the other rows need not fit it.
    slack : dict
        For each constraint's name, its distance from the nearest of its bounds. For `Parity` that is a
        difference of shares.
    observed : array of int
        The places of the old labels on the scale. A row without a label has -1.
    levels : tuple
        The scale, from lowest to highest.
    pick : str
        Which of the optima was asked for.
    """

    labels: Labels
    ranks: Ints
    changed: Labels
    loss: int | float
    losses: tuple[int | float, ...]
    status: Literal["optimal", "feasible"]
    bound: int | float
    solver: str
    weights: Array
    exceptions: Labels
    slack: dict[str, int | float]
    observed: Ints
    levels: tuple[Any, ...]
    pick: str = "closest"

    def __repr__(self) -> str:
        facts = [f"loss={self.loss!r}", f"status={self.status!r}", f"bound={self.bound!r}"]
        facts += [f"solver={self.solver!r}", f"rows={len(self.ranks)}"]
        facts += [f"changed={np.count_nonzero(self.changed)}"]
        if exceptions := np.count_nonzero(self.exceptions):
            facts.append(f"exceptions={exceptions}")
        return f"Result({', '.join(facts)})"

    def _repr_html_(self) -> str:
        from monoopt.display import as_html
        from monoopt.display.moves import Moves

        moves = Moves.between(self.levels, self.observed, self.ranks)
        proof = "proved optimal" if self.status == "optimal" else f"feasible; no loss is below {self.bound:,}"
        facts = {
            "Loss": f"{', then '.join(f'{loss:,}' for loss in self.losses)} ({proof}; solver {self.solver})",
            "Changed": f"{moves.raised + moves.lowered:,} of {len(self.ranks):,} rows "
            f"({moves.raised:,} up, {moves.lowered:,} down)",
        }
        if exceptions := np.count_nonzero(self.exceptions):
            facts["Exceptions"] = f"{exceptions:,}"
        if self.slack:
            facts["Slack"] = "; ".join(f"{name}: {slack:,.10g}" for name, slack in self.slack.items())
        if warning := self.lost_class():
            facts = {"Warning": warning} | facts
        return as_html("Result", facts, {"The commonest changes": moves.commonest()})

    def lost_class(self) -> str | None:
        """Internal: a warning if the repair takes away over half of a class."""
        labelled = self.observed >= 0
        before, after = (
            np.bincount(each[labelled], minlength=len(self.levels)) for each in (self.observed, self.ranks)
        )
        lost = np.flatnonzero((before >= _SMALLEST_CLASS) & (2 * after < before))
        if not len(lost):
            return None
        sizes = [f"{quote(self.levels[at])} from {before[at]:,} rows to {after[at]:,}" for at in lost]
        return (
            f"The repair shrinks the class {listing(sizes, most=3)}. That happens when the criteria only "
            "make a label more likely, as with an outcome. A model trained on such a repair may be much "
            "worse. To keep the sizes of the classes, say --keep-sizes (ClassSizes in Python). To get a "
            "monotone rate or mean for each row, use regress."
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the number of rows for each old and new label, as a heat map.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib Axes
        """
        from monoopt.display.moves import Moves

        return Moves.between(self.levels, self.observed, self.ranks).plot(ax)
