"""Does a decision table hold every combination of its criteria's levels?"""

import math
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from monoopt.errors import LimitError, MonooptError
from monoopt.modelfile.dataset import Dataset
from monoopt.tables.levels import names_in

MAX_LISTED = 1_000_000


@dataclass(frozen=True)
class Coverage:
    columns: list[str]
    axes: list[list[str]]  # the levels of each column
    held: set[tuple[int, ...]]

    @property
    def combinations(self) -> int:
        return math.prod(map(len, self.axes))

    @property
    def missing(self) -> int:
        return self.combinations - len(self.held)

    def examples(self, most: int) -> list[list[str]]:
        """The first of the missing combinations."""
        if (count := min(most, self.missing)) > MAX_LISTED:
            raise LimitError(
                f"{self.missing:,} combinations are missing, and at most {MAX_LISTED:,} can be listed. Group "
                "the values of a criterion with bands = [...], or use fewer criteria."
            )
        absent = (each for each in product(*map(range, map(len, self.axes))) if each not in self.held)
        return [list(map(list.__getitem__, self.axes, each)) for each in islice(absent, count)]


def coverage(data: Dataset) -> Coverage:
    """A criterion without declared levels has the values that occur. A row with a blank covers nothing."""
    if not data.criteria:
        raise MonooptError("--complete needs criteria, and this model orders its rows by a graph. Drop it.")
    axes, covers = [names_in(column) for column in data.segments], data.label.ranks >= 0
    for criterion in data.criteria:
        filled = np.ones(data.n_rows, bool) if criterion.blank is None else ~criterion.blank
        covers &= filled
        if criterion.levels:
            axes.append((list(map(str, criterion.levels)), criterion.values))
        else:
            values, first = np.unique(criterion.values[filled], return_index=True)
            cells = criterion.column.cells.take(np.flatnonzero(filled)[first]).to_pylist()
            axes.append(([text.strip() for text in cells], np.searchsorted(values, criterion.values)))
    held = set(zip(*(codes[covers].tolist() for _, codes in axes), strict=True))
    columns = [column.name for column in data.segments] + [criterion.name for criterion in data.criteria]
    return Coverage(columns, [names for names, _ in axes], held)
