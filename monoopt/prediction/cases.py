"""What each row stands for. Counts and votes are many cases, and the copies of a row are one.

docs/prediction.md says how they are told apart.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.model.statement import Statement

_FEW_POINTS = 12
_LITERAL_CASES = 2_000  # on few points, whole weights are taken as counts up to this total
_DENSE = 25  # points that fill one cell in so many of their grid are cells, which new rows fall into again


@dataclass(frozen=True, eq=False)
class Cases:
    """Entries of a row and a rank. ``weights`` count cases, and ``units`` are what a repair weighs.

    Entries of one ``group`` share a fold. Without groups, the cases of an entry are dealt out one by one.
    """

    rows: Ints
    ranks: Ints
    weights: Floats
    units: Ints
    groups: Ints | None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, at: Ints | Bools) -> "Cases":
        groups = None if self.groups is None else self.groups[at]
        return Cases(self.rows[at], self.ranks[at], self.weights[at], self.units[at], groups)

    def folds(self, count: int, seed: int) -> list[tuple["Cases", "Cases"]]:
        """Training cases and held-out cases. Each case is held out once."""
        rng = np.random.default_rng(seed)
        if self.groups is None:
            counts = np.rint(self.weights).clip(1, 2**40).astype(np.int64)
            dealt = rng.multinomial(counts, np.full(count, 1 / count)).T
            pairs = [(self._counting(counts - held), self._counting(held)) for held in dealt]
        else:
            distinct, groups = np.unique(self.groups, return_inverse=True)
            fold = (rng.permutation(len(distinct)) % count)[groups]
            pairs = [(self.take(fold != each), self.take(fold == each)) for each in range(count)]
        return [(training, held_out) for training, held_out in pairs if len(training) and len(held_out)]

    def _counting(self, counts: Ints) -> "Cases":
        return replace(self, weights=counts.astype(np.float64), units=counts).take(counts > 0)


def find_cases(
    statement: Statement, rows: Ints, labels: Ints, points: Ints, lines: Floats
) -> tuple[Cases, Ints]:
    """The cases of these rows, and for each row the one that stands for it: itself, unless it is a copy.

    ``labels``, ``points`` and the columns' ``lines`` are given for these rows. Equal rows share a point.
    """
    units, points = statement.weights.units[rows], pd.factorize(points)[0]
    n_points = int(points.max()) + 1
    weights = units / units.mean(dtype=np.float64)
    if statement.votes is None and _FEW_POINTS < n_points == len(rows):
        return Cases(rows, labels, weights, units, rows), rows
    codes = [pd.factorize(line)[0] for line in lines]
    cells = math.prod(int(each.max()) + 1 for each in codes)
    groups = None if cells <= _DENSE * n_points else points
    if statement.votes is not None:
        at, ranks = np.nonzero(votes := statement.votes[rows])
        votes, groups = votes[at, ranks], None if groups is None else groups[at]
        return Cases(rows[at], ranks, weights[at] * votes, units[at] * votes, groups), rows

    is_coarse = n_points <= _FEW_POINTS and cells <= 4 * n_points
    firsts = np.arange(len(rows)) if is_coarse else _first_copies(points, labels, codes)
    own = firsts == np.arange(len(rows))
    cases = Cases(rows, labels, units / units[own].mean(dtype=np.float64), units, rows).take(own)
    total = float(len(cases))
    if _is_tally(points[own], cases.ranks):
        total = cases.weights.sum() / cases.weights.min()
    if is_coarse and statement.weights.whole:
        total = max(total, min(int(units.sum()) * statement.weights.unit.numerator, _LITERAL_CASES))
    if total >= 2 * len(cases):
        weights, groups = cases.weights * total / len(cases), None if groups is None else groups[own]
        cases = replace(cases, weights=weights, groups=groups)
    return cases, rows[firsts]


def _is_tally(points: Ints, labels: Ints) -> bool:
    """A table of counts lists many points with several labels, and hardly any twice with the same."""
    n_distinct = len(np.unique(points * (int(labels.max()) + 1) + labels))
    return bool(n_distinct >= 0.95 * len(points) and (np.bincount(points)[points] > 1).mean() >= 1 / 4)


def _first_copies(points: Ints, labels: Ints, codes: list[Ints]) -> Ints:
    """For each row, the first of its copies. Rows that are equal by nature are no copies."""
    keys = points * (int(labels.max()) + 1) + labels
    _, firsts, group_of, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    times = int(np.gcd.reduce(sizes))  # how often the whole table is repeated
    alike = sizes // times
    at_point = np.bincount(points[firsts], alike)[points[firsts]]
    copies = np.full(len(sizes), times)
    # A few profiles that recur again and again, from a few values on each column, are a design.
    n_points, n_values = int(points.max()) + 1, max(int(each.max()) + 1 for each in codes)
    is_design = alike.sum() >= 4 * n_points and 2 * n_values <= n_points
    repeated = at_point > 1
    if repeated.any() and not is_design and not _disagree_often(alike[repeated], at_point[repeated], labels):
        # How many equal rows each would have by chance, if the columns were independent.
        others = len(points) // times - 1
        shares = [(np.bincount(each)[each[firsts]] // times - 1) / others for each in codes]
        is_copied = (alike == at_point) & (others * np.prod(shares, axis=0) < (alike - 1) / 20)
        copies[is_copied] = sizes[is_copied]
    by_group = np.argsort(group_of, kind="stable")
    within = np.arange(len(points)) - np.repeat(sizes.cumsum() - sizes, sizes)
    found = np.empty(len(points), dtype=np.int64)
    found[by_group] = by_group[np.arange(len(points)) - within % np.repeat(copies, sizes)]
    return found


def _disagree_often(alike: Ints, at_point: Array, labels: Ints) -> bool:
    """Copies agree. So equal rows were labelled apart if they disagree a tenth as often as any two rows."""
    among_equals = np.average((at_point - alike) / (at_point - 1), weights=alike)
    among_all = 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()
    return bool(among_equals > among_all / 10)
