"""Every combination of the criteria's values: the rows of a complete decision table."""

import math
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats
from monoopt.errors import LimitError
from monoopt.messages import quote
from monoopt.prediction.fields import Field
from monoopt.prediction.precedents import Precedents

MAX_COMBINATIONS = 1_000_000


def combinations(precedents: Precedents) -> tuple[Floats, dict[str, Any]]:
    """The encoded values, and the same as columns to write. The last column changes fastest."""
    fields = precedents.fields
    choices = [_choices(field, line) for field, line in zip(fields, precedents.values, strict=True)]
    sizes = [len(each) for each in choices]
    if math.prod(sizes) > MAX_COMBINATIONS:
        raise LimitError(
            f"There are {math.prod(sizes):,} combinations; the limit is {MAX_COMBINATIONS:,}. Column "
            f"{quote(fields[np.argmax(sizes)].name)} alone has {max(sizes):,} values. Put such criteria in "
            "bands, and fit again."
        )
    picks = np.empty((len(sizes), math.prod(sizes)), dtype=np.int32)
    for at, size in enumerate(sizes):
        picks[at] = np.arange(picks.shape[1]) // math.prod(sizes[at + 1 :]) % size
    columns = {}
    for field, values, picked in zip(fields, choices, picks, strict=True):
        cells = [field.decode(each) for each in values]
        if any(isinstance(each, str) for each in cells):
            cells = [None if each is None else str(each) for each in cells]
        columns[str(field.name)] = pd.Series(pd.array(cells)).take(picked)
    return np.array([values[picked] for values, picked in zip(choices, picks, strict=True)]), columns


def _choices(field: Field, seen: Floats) -> Floats:
    """All levels, or the numbers that the repaired rows have; and a blank if one of them has that."""
    numbers = np.r_[np.arange(len(field.levels)), field.numbers_of(seen)]
    return field.encode(np.unique(numbers))
