"""Decision rules that reproduce the repaired labels.

A rule grows from one row that no rule covers yet. It takes that row's conditions until it covers no row with
a lower label, sheds those that it can spare, and is loosened as far as the lower rows allow. Rules whose rows
all have another rule are then dropped. Rules of this form are those of Kotłowski and Słowiński (2009).
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.errors import LimitError
from monoopt.model.scale import Scale
from monoopt.model.types import Level
from monoopt.progress import checkpoint
from monoopt.schema.columns import FittedColumn
from monoopt.schema.precedents import Precedents
from monoopt.schema.table import Schema

MAX_CELLS = 2_000_000
_QUICK_WORK = 200_000_000  # rules times cells

Thresholds = dict[int, float]  # the least value that a rule allows on each line that it tests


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
    """There is at most one rule for each row that sets a lower bound, and each is tried on all rows."""
    size = precedents.values.size
    return size <= MAX_CELLS and int(precedents.sets_bound(below=True).sum()) * size <= _QUICK_WORK


def find_premises(precedents: Precedents) -> list[Premise]:
    """The highest rank first, and within a rank the rule that covers the most rows first."""
    columns, values = precedents.schema.columns, precedents.values
    check_size(len(precedents), len(columns))
    n_criteria = sum(each.kind != "segment" for each in columns)
    apart = [at for at, each in enumerate(columns) if each.missing == "apart"]
    # "This criterion is blank" is one more line that a rule may test.
    lines = np.vstack([values[:n_criteria], np.isinf(values[apart])])
    segments, segment_of = np.unique(values[n_criteria:], axis=1, return_inverse=True)
    found = []
    for number, codes in enumerate(segments.T):
        members = np.flatnonzero(segment_of.ravel() == number)
        own, ranks, counts = lines[:, members], precedents.ranks[members], precedents.counts[members]
        for rank in np.unique(ranks[ranks > 0]).tolist():
            for thresholds in _cover(own[:, ranks == rank], own[:, ranks < rank]):
                equal: list[Any] = list(enumerate(map(int, codes), n_criteria))
                equal += [(apart[at - n_criteria], None) for at in thresholds if at >= n_criteria]
                least = [
                    (at, None if np.isinf(value) else float(value))
                    for at, value in sorted(thresholds.items())
                    if at < n_criteria
                ]
                found.append(Premise(rank, int(counts[_meets(own, thresholds)].sum()), equal, least))
    return sorted(found, key=lambda each: (-each.rank, -each.rows))


def _meets(lines: Floats, thresholds: Thresholds) -> Bools:
    met = np.ones(lines.shape[1], dtype=bool)
    for at, least in thresholds.items():
        met &= lines[at] >= least
    return met


def _cover(wanted: Floats, lower: Floats) -> Iterator[Thresholds]:
    """Rules that between them cover the ``wanted`` rows, and none of the ``lower`` ones."""
    wanted, lower = np.ascontiguousarray(wanted), np.ascontiguousarray(lower)
    steps = [np.unique(line) for line in wanted]
    heights = sum(np.searchsorted(each, line) / len(each) for each, line in zip(steps, wanted, strict=True))
    covers = np.zeros(wanted.shape[1], dtype=np.int64)
    rules: list[tuple[Thresholds, Ints]] = []
    for row in np.argsort(heights, kind="stable").tolist():
        if not covers[row]:
            checkpoint("Finding rules", int(np.count_nonzero(covers)), len(covers))
            thresholds = _grow(wanted[:, row], wanted.compress(covers == 0, axis=1), lower, steps)
            rules.append((thresholds, np.flatnonzero(_meets(wanted, thresholds))))
            covers[rules[-1][1]] += 1
    for thresholds, rows in sorted(rules, key=lambda rule: len(rule[1])):
        if covers[rows].min() > 1:
            covers[rows] -= 1
        else:
            yield thresholds


def _grow(seed: Floats, uncovered: Floats, lower: Floats, steps: list[Floats]) -> Thresholds:
    thresholds: Thresholds = {}
    admitted, kept = lower >= seed[:, None], uncovered >= seed[:, None]
    while admitted.shape[1]:
        left, covered = np.count_nonzero(admitted, axis=1), np.count_nonzero(kept, axis=1)
        purity = np.where(left < admitted.shape[1], covered / (covered + left), -1)
        at = int(np.lexsort((covered, purity))[-1])
        thresholds[at] = seed[at]
        admitted, kept = admitted.compress(admitted[at], axis=1), kept.compress(kept[at], axis=1)
    failures = sum(
        (lower[at] < least for at, least in thresholds.items()), np.zeros(lower.shape[1], np.int16)
    )
    # Shedding comes first: a condition that is needed stays so, however the others are loosened.
    for loosening in (False, True):
        for at, least in list(thresholds.items()):
            failures -= lower[at] < least
            blocking = lower[at, failures == 0]
            if not len(blocking):
                del thresholds[at]
                continue
            if loosening:
                thresholds[at] = steps[at][np.searchsorted(steps[at], blocking.max(), "right")]
            failures += lower[at] < thresholds[at]
    return thresholds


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
