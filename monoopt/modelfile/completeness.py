"""Does a decision table hold every combination of its criteria's levels?"""

import math
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from monoopt.errors import MonooptError
from monoopt.modelfile.dataset import Dataset
from monoopt.tables.levels import names_in


@dataclass(frozen=True)
class Coverage:
    columns: list[str]
    combinations: int
    missing: int
    examples: list[list[str]]


def coverage(data: Dataset, most_examples: int) -> Coverage:
    """A criterion without declared levels has the values that occur. An unlabelled row covers nothing."""
    if not data.criteria:
        raise MonooptError("--complete needs criteria, and this model orders its rows by a graph. Drop it.")
    axes = [names_in(column) for column in data.segments]
    for criterion in data.criteria:
        if criterion.levels:
            axes.append((list(map(str, criterion.levels)), criterion.values))
        else:
            _, first, codes = np.unique(criterion.values, return_index=True, return_inverse=True)
            axes.append(([text.strip() for text in criterion.column.cells.take(first).to_pylist()], codes))
    held = set(zip(*(codes[data.label.ranks >= 0].tolist() for _, codes in axes), strict=True))
    every = product(*(range(len(names)) for names, _ in axes))
    examples = [
        [names[code] for (names, _), code in zip(axes, combination, strict=True)]
        for combination in islice((each for each in every if each not in held), most_examples)
    ]
    total = math.prod(len(names) for names, _ in axes)
    columns = [column.name for column in data.segments] + [criterion.name for criterion in data.criteria]
    return Coverage(columns, total, total - len(held), examples)
