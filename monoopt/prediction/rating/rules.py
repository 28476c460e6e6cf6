"""Decision rules that reproduce the repaired labels, as data and in words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from monoopt.errors import LimitError
from monoopt.model.scale import Scale
from monoopt.model.types import Level
from monoopt.prediction.rating.covering import cover
from monoopt.schema.columns import FittedColumn
from monoopt.schema.precedents import Precedents
from monoopt.schema.table import Schema

MAX_CELLS = 2_000_000
_QUICK_WORK = 5_000_000_000  # rules times cells: a few seconds


@dataclass(frozen=True)
class Rule:
    """A case that is at least as good as every threshold gets at least this level. `str` says it in words.

    Attributes
    ----------
    level : Level
        The least label of the cases that meet the rule.
    conditions : dict
        The threshold on each criterion: the least value allowed, or the greatest on a decreasing criterion.
        None stands for a blank that counts as highest. A blank that is kept apart meets no threshold.
    segment : dict
        What must be equal: the value of each segment column, and None for a criterion that must be blank.
    rows : int
        How many repaired rows meet the rule.
    """

    level: Level
    conditions: dict[Hashable, Any]
    segment: dict[Hashable, Any]
    rows: int
    premise: str = field(repr=False)

    def __str__(self) -> str:
        return (
            f"if {self.premise}, then at least {self.level}"
            if self.premise
            else f"always at least {self.level}"
        )


class Premise(NamedTuple):
    """A rule in the schema's terms: pairs of a column's position and a value, which is None for a blank."""

    rank: int
    rows: int
    equal: Sequence[Sequence[Any]]
    least: Sequence[Sequence[Any]]


def check_size(n_distinct_rows: int, n_columns: int) -> None:
    if (cells := n_distinct_rows * n_columns) > MAX_CELLS:
        raise LimitError(
            f"Rules are found for up to {MAX_CELLS:,} cells of distinct rows, and there are {cells:,}. Put "
            "the criteria in bands, which also gives fewer rules."
        )


def are_quick_to_find(precedents: Precedents) -> bool:
    """There is at most one rule for each row that sets a lower bound, and each is tried on its segment."""
    size, columns = precedents.values.size, precedents.schema.columns
    segments = [len(each.seen) for each in columns if each.kind == "segment"]
    work = size // max(segments, default=1)
    return size <= MAX_CELLS and int(precedents.sets_lower_bound.sum()) * work <= _QUICK_WORK


def find_premises(precedents: Precedents) -> list[Premise]:
    """The highest rank first, and within a rank the rule that covers the most rows first."""
    columns, values = precedents.schema.columns, precedents.values
    check_size(len(precedents), len(columns))
    n_criteria = sum(each.kind != "segment" for each in columns)
    apart = [at for at, each in enumerate(columns) if each.missing == "apart"]
    # "This criterion is blank" is one more line that a rule may test.
    lines = np.vstack([values[:n_criteria], np.isinf(values[apart])])
    distinct, cells = zip(*(np.unique(line, return_inverse=True) for line in lines), strict=True)
    codes, segments = values[n_criteria:].astype(np.int64), np.zeros(len(precedents), dtype=np.int64)
    for line in codes:
        segments = np.unique(segments * (line.max(initial=0) + 1) + line, return_inverse=True)[1]
    rows = np.lexsort((precedents.ranks, segments))
    table = np.array(cells, dtype=np.int32).T[rows].copy()
    seeds, thresholds, sizes = cover(table, segments[rows], precedents.ranks[rows], precedents.counts[rows])
    ranks, codes = precedents.ranks[rows[seeds]], codes[:, rows[seeds]].T
    numbers = [np.where(np.isinf(each), np.array(None), each).tolist() for each in distinct[:n_criteria]]

    def premise(rank: int, size: int, segment: list[int], tests: list[int]) -> Premise:
        blank = [(at, None) for at, test in zip(apart, tests[n_criteria:], strict=True) if test >= 0]
        least = [(at, numbers[at][test]) for at, test in enumerate(tests[:n_criteria]) if test >= 0]
        return Premise(rank, size, [*enumerate(segment, n_criteria), *blank], least)

    order = np.lexsort((-sizes, -ranks))
    return list(map(premise, *(each[order].tolist() for each in (ranks, sizes, codes, thresholds))))


def rules_of(premises: list[Premise], schema: Schema, scale: Scale) -> list[Rule]:
    called = [f"column {name}" if isinstance(name, int) else str(name) for name in schema.names]

    @cache
    def condition(at: int, value: float | None, is_equal: bool) -> tuple[Hashable, Any, str]:
        column = schema.columns[at]
        cell = None if value is None else column.decode(value)
        return (
            column.name,
            cell,
            f"{called[at]} is {cell if is_equal and value is not None else _test(column, cell)}",
        )

    def rule(premise: Premise) -> Rule:
        equal = [condition(at, value, True) for at, value in premise.equal]
        least = [condition(at, value, False) for at, value in premise.least]
        conditions, segment = ({name: cell for name, cell, _ in each} for each in (least, equal))
        words = " and ".join(words for *_, words in (*equal, *least))
        return Rule(scale.levels[premise.rank], conditions, segment, premise.rows, words)

    return list(map(rule, premises))


def _test(criterion: FittedColumn, threshold: Any) -> str:
    if threshold is None:
        return "blank"
    if criterion.levels and threshold == criterion.levels[-1 if criterion.decreasing else 0]:
        return "not blank"  # every level meets it, so it is there to keep the blanks out
    if criterion.band_starts:  # "at most over 5" would say nothing
        words = f"in the band '{threshold}' or {'below' if criterion.decreasing else 'above'}"
    else:
        words = f"at {'most' if criterion.decreasing else 'least'} {threshold}".removesuffix(" 00:00:00")
    return f"{words} (or blank)" if criterion.missing == "as-highest-label" else words
