"""A repair's changes as arrays: how sure each is, and what speaks for it. `reasons` puts them into words."""

from dataclasses import dataclass
from enum import IntEnum
from weakref import WeakKeyDictionary

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.optima.intervals import extremes_of, label_sets
from monoopt.order.base import Order
from monoopt.review.conflicts import conflicts_of
from monoopt.solvers.choice import choose
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.results import point_ranks_of

_NAMED = 3  # conflicting rows for each change


class Kind(IntEnum):
    EXCEPTION = 0  # the solver lets the row keep its label
    FORCED = 1  # no optimum keeps the old label
    TIE_BREAK = 2  # some optimum does
    DECIDED = 3  # a person accepted the new label
    UNSETTLED = 4  # the optima are not known

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True, eq=False)
class Changes:
    """A line for each of the solver's exceptions, then for each change, the surest first. -1 stands for none.

    A row *supports* a move up if it is no better and has the new label or a higher one, and a move down
    likewise. A row *holds* a change if its own rules leave the changed row no way back.
    """

    result: Result
    rows: Ints
    kinds: Ints  # of Kind
    forced: Bools  # also an exception or a decided change can be
    settled: Bools  # whether ``forced`` is known
    lowest: Ints  # the extreme optimal ranks
    highest: Ints
    conflicts: Ints  # how many rows the old label conflicts with
    partners: Ints  # lines by _NAMED: some of those rows, the supporters first
    supporters: Ints  # lines by _NAMED
    holders: Ints  # for an exception, a row that it cannot fit

    @property
    def support(self) -> Ints:
        """The row that each reason cites first."""
        return np.where(self.supporters[:, 0] >= 0, self.supporters[:, 0], self.holders)


# The list, the agenda and the report of one run ask for the same changes.
_latest: WeakKeyDictionary[Instance, Changes] = WeakKeyDictionary()


def changes_of(
    instance: Instance, result: Result, solver_name: str = "auto", time_limit: float | None = None
) -> Changes:
    solver = choose(solver_name, instance)
    known = _latest.get(instance)
    if known and known.result is result and known.settled.all():
        return known
    point_ranks_of(instance, result)
    observed = instance.binding
    excused = np.asarray(result.exceptions) & (observed >= 0)
    rows = np.flatnonzero(np.asarray(result.changed) | excused)
    forced, settled, *_ = certainty = _certainty(instance, solver.name, result, rows, time_limit)
    conflicts, excused, accepted = conflicts_of(instance, rows), excused[rows], _accepted(instance)[rows]
    cases = {Kind.EXCEPTION: excused, Kind.DECIDED: accepted, Kind.FORCED: forced, Kind.TIE_BREAK: settled}
    kinds = np.select(list(cases.values()), list(cases), Kind.UNSETTLED)
    supporters, holders = _causes(instance, result, rows, conflicts)
    partners = _partners(instance, result, rows, supporters, conflicts)
    surest_first = np.lexsort((-np.abs(result.ranks[rows] - observed[rows]), -conflicts, ~forced, ~excused))
    columns: list[Array] = [rows, kinds, *certainty, conflicts, partners, supporters, holders]
    _latest[instance] = Changes(result, *(each[surest_first] for each in columns))
    return _latest[instance]


def firm_rows(instance: Instance) -> dict[str, Bools]:
    """The rows that must keep their label, by the word for why."""
    rules, kept = instance.statement.rules, np.zeros(instance.order.n_rows, dtype=bool)
    if rules.decisions:
        kept[rules.decisions.kept] = True
    return {"kept": kept, "pinned": np.zeros_like(kept) if rules.pins is None else rules.pins}


def _accepted(instance: Instance) -> Bools:
    accepted = np.zeros(instance.order.n_rows, dtype=bool)
    if decided := instance.statement.rules.decisions:
        accepted[decided.accepted] = True
    return accepted


def _certainty(
    instance: Instance, solver_name: str, result: Result, rows: Ints, time_limit: float | None
) -> tuple[Bools, Bools, Ints, Ints]:
    """Whether every optimum changes or excuses each row, whether that is known, and its extreme ranks."""
    if instance.side_rules and result.status != "optimal":
        unknown = np.zeros(len(rows), dtype=bool)
        return unknown, unknown, np.full(len(rows), -1), np.full(len(rows), -1)
    sets = label_sets(instance, solver_name, time_limit, rows)
    lines, old = np.arange(len(rows)), instance.observed[rows]
    found, possible = sets.found[rows], sets.possible[rows]
    if not possible[lines, result.ranks[rows]].all():
        raise MonooptError("This result is not an optimum, so its changes are neither forced nor tie-breaks.")
    forced, excused = ~possible[lines, old], np.asarray(result.exceptions)[rows]
    if (outside := instance.exceptional_ranks()) is not None:
        forced[excused] = ~(sets.shadows & ~outside)[rows[excused]].any(axis=1)
    is_whole = np.all(found == possible, axis=1, keepdims=True)
    return forced, forced | found[lines, old], *extremes_of(found & is_whole)


def _causes(instance: Instance, result: Result, rows: Ints, conflicts: Ints) -> tuple[Ints, Ints]:
    """The supporters of each change, and a row that holds it.

    Rows that must keep their label come first, then those that do keep it. A row that changes itself is
    cited last, and never where a decision is the cause.
    """
    order, observed, accepted = instance.order, instance.binding, _accepted(instance)
    final = np.where(result.exceptions, -1, result.ranks)
    rises, new = final[rows] > observed[rows], final[rows]

    def reaching(lines: Bools, floors: Ints, ceilings: Ints, count: int = _NAMED) -> Ints:
        """For a row that rises, rows below it whose floor is at least its new rank; likewise if it falls."""
        found = np.full((len(rows), count), -1, dtype=np.int32)
        up, down = lines & rises, lines & ~rises & (new >= 0)
        found[up] = _find(order, rows[up], new[up] - 1, floors, True, count)
        found[down] = _find(order, rows[down], new[down] + 1, ceilings, False, count)
        return found

    def among(lines: Bools, candidates: Bools, ranks: Ints, count: int = _NAMED) -> Ints:
        ranks = np.where(candidates, ranks, -1)
        return reaching(lines, ranks, ranks, count)

    stays, every = (final == observed) & (final >= 0), np.ones(len(rows), dtype=bool)
    is_firm = np.logical_or.reduce(list(firm_rows(instance).values()))
    supporters = _merged(among(every, stays & is_firm, observed), among(every, stays, observed))
    unexplained = (supporters[:, 0] < 0) & ~accepted[rows]
    holders = among(unexplained, accepted, final, 1)[:, 0]
    undecided = ~accepted[rows] & (holders < 0)
    supporters = _merged(supporters, among(undecided & _lacking(supporters, conflicts), final >= 0, observed))
    if instance.bounds:
        lows, highs = instance.bounds.of_rows()
        floors, ceilings = (np.where(final < 0, -1, each) for each in (lows, highs))
        is_own = np.where(rises, lows[rows], highs[rows]) == new
        holders = np.maximum(holders, reaching(unexplained & undecided & ~is_own, floors, ceilings, 1)[:, 0])
        excused = rows[new < 0]
        above = _find(order, excused, lows[excused], final, False, 1)
        holders[new < 0] = np.maximum(above, _find(order, excused, highs[excused], final, True, 1))[:, 0]
    return supporters, holders


def _partners(instance: Instance, result: Result, rows: Ints, supporters: Ints, conflicts: Ints) -> Ints:
    observed, partners = instance.binding, supporters
    stays = (result.ranks == observed) & ~np.asarray(result.exceptions)
    for labels in (np.where(stays, observed, -1), observed):
        for downwards in (False, True):
            more, short = np.full_like(partners, -1), _lacking(partners, conflicts)
            more[short] = _find(instance.order, rows[short], observed[rows[short]], labels, downwards, _NAMED)
            partners = _merged(partners, more)
    return partners


def _find(order: Order, rows: Ints, ranks: Ints, others: Ints, downwards: bool, count: int) -> Ints:
    if not len(rows) or others.max() < 0:
        return np.full((len(rows), count), -1, dtype=np.int32)
    return order.find_conflicts(rows, ranks, others, downwards, count)


def _lacking(found: Ints, conflicts: Ints) -> Bools:
    return (found >= 0).sum(axis=1) < np.minimum(conflicts, _NAMED)


def _merged(first: Ints, second: Ints) -> Ints:
    """For each line, its first few rows, without repeats."""
    is_repeated = (second[:, :, None] == first[:, None, :]).any(axis=2)
    both = np.hstack([first, np.where(is_repeated, -1, second)])
    return np.take_along_axis(both, np.argsort(both < 0, axis=1, kind="stable")[:, :_NAMED], axis=1)
