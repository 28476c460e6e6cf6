"""What a solve returns. Pickled estimators name this module."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.model.types import Labels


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
    exceptions: Labels = None  # pickles of the first release lack it

    def __repr__(self) -> str:
        facts = [f"loss={self.loss!r}", f"status={self.status!r}", f"bound={self.bound!r}"]
        facts += [f"solver={self.solver!r}", f"rows={len(self.ranks)}"]
        facts += [f"changed={np.count_nonzero(self.changed)}"]
        if exceptions := np.count_nonzero(self.exceptions):
            facts.append(f"exceptions={exceptions}")
        return f"Result({', '.join(facts)})"
