"""The estimates on a list that `monoopt suspects` wrote, for the rows that they still describe."""

import math
from typing import NamedTuple

from monoopt.model.decisions import Decisions
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import PROBABILITY, SUGGESTED


class Suspect(NamedTuple):
    probability: float
    suggested: int  # a rank, or -1


def suspects_in(decisions: Decisions, data: Dataset) -> dict[int, Suspect]:
    table, decided, found = decisions.table, decisions.by_row(), {}
    if PROBABILITY not in table.columns:
        return {}
    rank_of = {level: rank for rank, level in enumerate(data.label.levels)}
    # An open line whose row has changed since is not among the proposed.
    for row in (*decided, *decisions.proposed.tolist()):
        line = decisions.line_of_row[row]
        if not math.isnan(probability := _as_probability(str(table.cell(PROBABILITY, line)))):
            # At first the suggestion stands in `new`, which people edit when they accept.
            is_in_new = SUGGESTED not in table.columns and decided.get(row) != "accept"
            found[row] = Suspect(
                probability, rank_of.get(table.cell("new" if is_in_new else SUGGESTED, line), -1)
            )
    return found


def _as_probability(text: str) -> float:
    """
    >>> _as_probability("0,25"), _as_probability("25 %"), _as_probability("high")
    (0.25, 0.25, nan)
    """
    try:
        value = float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
    return value if 0 <= value <= 1 else math.nan
