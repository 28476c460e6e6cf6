"""How far a measured column, such as a model's scores, is from monotone."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.assumptions.refusals import check_assumptions, refuse_untested
from monoopt.display import as_html
from monoopt.model.rows import Rows
from monoopt.model.types import ColumnNames, PerRow, Table
from monoopt.model.values import whole_number
from monoopt.order.base import Order
from monoopt.order.build import make_order
from monoopt.order.counting import sum_dominating
from monoopt.order.criteria import CriteriaOrder
from monoopt.order.ranking import merge_points
from monoopt.order.traversal import add_marked, sweep_bits
from monoopt.order.tree import TOP
from monoopt.progress import checkpoint
from monoopt.regression.measurements import Missing, read_measurements


class Violation(NamedTuple):
    """The row at position `upper` is at least as good as that at `lower`, yet scores `gap` less."""

    lower: int
    upper: int
    gap: float


@dataclass(frozen=True, eq=False)
class Audit:
    """What `audit` found. Equal rows compare, and they violate if their scores differ.

    Attributes
    ----------
    comparable_pairs : int
        The pairs of rows in which one is at least as good as the other on every criterion.
    violating_pairs : int
        Those of them in which the better row has the lower score.
    largest_gap : float
        The greatest such difference in score, or 0. Any monotone scores differ from these by at least half
        of it on some row.
    conflicts : array of int
        For each row, the violating pairs that hold it.
    largest : tuple of Violation
        The largest violations, the largest first. Each has the positions `lower` and `upper` of its rows,
        and the `gap` by which `upper` scores less. It is the largest violation of at least one of the two.
        No row is listed twice, so one stray score does not fill the list.
    """

    comparable_pairs: int
    violating_pairs: int
    largest_gap: float
    conflicts: Ints = field(repr=False)
    largest: tuple[Violation, ...] = field(repr=False)

    @property
    def monotone(self) -> bool:
        """Whether no pair violates."""
        return self.violating_pairs == 0

    def _repr_html_(self) -> str:
        import pandas as pd

        pairs = f"{self.violating_pairs:,} of {self.comparable_pairs:,} comparable pairs"
        largest = {"The largest violations, by the rows' positions": pd.DataFrame(list(self.largest))}
        return as_html("Audit", {"Violating": pairs, "Largest gap": self.largest_gap}, largest)


def audit(
    X: Table,
    y: PerRow,
    decreasing: ColumnNames = (),
    segments: ColumnNames = (),
    *,
    show: int = 10,
    ids: PerRow | None = None,
    missing: Missing = None,
    as_is: ColumnNames = (),
) -> Audit:
    """Count the pairs of rows whose scores go against the criteria, and find the largest violations.

    This is `Problem.check` for a measured column, which may have any number of distinct values.

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    y : PerRow
        A finite score for each row.
    decreasing, segments : ColumnNames
        As for `Problem`.
    ids : PerRow, optional
        As for `Problem`.
    missing : str or mapping, optional
        As for `Problem`.
    as_is : ColumnNames or True
        As for `Problem`.
    show : int
        How many of the largest violations to list.

    Returns
    -------
    Audit

    Raises
    ------
    MonooptError
        If a score is blank, infinite or no number. The message names the row.

    Examples
    --------
    >>> found = audit([1, 2, 3, 4], [0.5, 2.0, 0.75, 1.5])
    >>> found.violating_pairs, found.comparable_pairs, found.largest
    (2, 6, (Violation(lower=1, upper=2, gap=1.25),))
    """
    order, show = make_order(X, decreasing, segments, ids, missing), whole_number(show, "show")
    scores = read_measurements(y, Rows(X, order.n_rows, y, ids))
    check_assumptions(order.stated, as_is, scores, X=X, y=y)
    sizes = order.rows_per_point.astype(np.int64)
    pairs = int(order.sum_above(sizes) @ sizes - (sizes * (sizes + 1) // 2).sum())
    refuse_untested(pairs, order.n_rows)
    rising = np.argsort(scores, kind="stable")
    lower, upper = _worst_pairs(order, scores, rising)
    conflicts = np.zeros(order.n_rows, dtype=np.int64)
    involved = np.zeros(order.n_rows, dtype=bool)
    involved[lower] = involved[upper] = True
    if len(rows := rising[involved[rising]]):
        conflicts[rows] = _count_conflicts(order, order.point_of_row[rows], scores[rows])
    with np.errstate(over="ignore"):
        gaps = scores[lower] - scores[upper]
    largest = _largest(lower, upper, gaps, show)
    return Audit(pairs, int(conflicts.sum()) // 2, float(gaps.max(initial=0)), conflicts, largest)


def _worst_pairs(order: Order, scores: Floats, rising: Ints) -> tuple[Ints, Ints]:
    """Each row with the lowest score above it, and with the highest below it, where these violate."""
    rows, places = np.arange(order.n_rows), np.empty(order.n_rows, dtype=np.int32)
    places[rising] = rows
    above = rising[order.min_above(order.gather(np.minimum, places))[order.point_of_row]]
    below = rising[order.max_below(order.gather(np.maximum, places))[order.point_of_row]]
    lower, upper = np.concatenate([rows, below]), np.concatenate([above, rows])
    violates = scores[lower] > scores[upper]
    return lower[violates], upper[violates]


def _largest(lower: Ints, upper: Ints, gaps: Floats, count: int) -> tuple[Violation, ...]:
    found: list[Violation] = []
    listed: set[int] = set()
    for at in np.argsort(-gaps, kind="stable"):
        if len(found) == count:
            break
        if listed.isdisjoint(pair := (int(lower[at]), int(upper[at]))):
            found.append(Violation(*pair, float(gaps[at])))
            listed.update(pair)
    return tuple(found)


def _count_conflicts(order: Order, points: Ints, scores: Floats) -> Ints:
    """For rows given by rising score: how many of them lie above with less, or below with more."""
    n_less, n_up_to = (np.searchsorted(scores, scores, side) for side in ("left", "right"))
    if not isinstance(order, CriteriaOrder):
        lower, upper = order.cover_pairs()
        downwards = upper[::-1].copy(), lower[::-1].copy()
        return (
            _count_reaching(downwards, order.n_points, points, n_less)
            + _count_reaching((lower, upper), order.n_points, points[::-1], len(points) - n_up_to[::-1])[::-1]
        )
    # With the reversed score as one more coordinate, a row's conflicts are the rows that dominate it.
    reversed_scores = TOP - 1 - n_less * (TOP // len(points))
    columns = np.vstack([order.coordinates[points].T, reversed_scores], dtype=np.int32)
    places, place_of_row, _, first_row = merge_points(np.ascontiguousarray(columns), None)
    conflicts = np.zeros(len(places), dtype=np.int64)
    for others in (places, places ^ TOP):
        queries = others.copy()
        queries[:, -1] += 1
        conflicts += sum_dominating(others, np.diff(first_row).astype(np.int64), queries)
    return conflicts[place_of_row]


def _count_reaching(arcs: tuple[Ints, Ints], n_points: int, points: Ints, counts: Ints) -> Ints:
    """For each of the points, how many of the first ``counts`` of them lead to it along the arcs."""
    reaching = np.zeros(len(points), dtype=np.int64)
    masks = np.array([2**count - 1 for count in range(64)] + [-1], dtype=np.int64)
    for start in range(0, len(points), 64):
        checkpoint("Counting pairs", start, len(points))
        bits = sweep_bits(*arcs, n_points, points[start : start + 64].copy())[points[start:]]
        bits &= masks[(counts[start:] - start).clip(0, 64)]
        add_marked(bits, np.ones(64, dtype=np.int64), reaching[start:])
    return reaching
