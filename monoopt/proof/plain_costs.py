"""What each row may get and what it then pays, worked out from the statement alone, in plain NumPy."""

from fractions import Fraction

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import LimitError
from monoopt.model.stated_constraints import StatedConstraint
from monoopt.model.statement import Statement


class PlainCosts:
    """Tables have a line for each row and a column for each rank.

    ``lows`` and ``highs`` are the ranks that a row's rules allow. An ``exempt`` row has no rules, and an
    ``excusable`` one may leave them as an exception. Either keeps its own label, and binds no other row.
    """

    def __init__(self, statement: Statement) -> None:
        self._statement, rules, own = statement, statement.rules, statement.observed
        self._ranks = np.arange(statement.n_levels)
        self.lows, self.highs = stated_bounds(statement)
        self.exempt = (own < 0) & (statement.unlabelled == "skip")
        self.exempt |= False if rules.exempt is None else rules.exempt
        decided = np.zeros(statement.n_rows, dtype=bool)
        if decisions := rules.decisions:
            for rows, ranks in (
                (decisions.accepted, decisions.accepted_ranks),
                (decisions.kept, own[decisions.kept]),
            ):
                self.lows[rows] = np.maximum(self.lows[rows], ranks)
                self.highs[rows] = np.minimum(self.highs[rows], ranks)
                decided[rows], self.exempt[rows] = True, False
            self.exempt[decisions.exempt] = True
        self.lows[self.exempt], self.highs[self.exempt] = 0, statement.n_levels - 1
        self.excusable = (self.lows <= own) & (own <= self.highs) & ~decided & ~self.exempt
        self.excusable &= rules.fewest_exceptions

    def hard_bounds(self) -> tuple[Ints, Ints]:
        top = self._statement.n_levels - 1
        return np.where(self.excusable, 0, self.lows), np.where(self.excusable, top, self.highs)

    def losses(self) -> list[Ints]:
        """The loss and those of ``then``, in units of the weights' common divisor."""
        statement = self._statement
        tables = [] if statement.cost_table is None else [statement.cost_table]
        for loss in statement.losses:
            if statement.votes is None:
                tables.append(loss.matrix[statement.observed] * (statement.observed >= 0)[:, None])
            else:
                tables.append(statement.votes @ loss.matrix)
        weights = statement.weights.units * ~self.exempt
        if any(np.abs(table).max(axis=1).astype(np.float64) @ weights >= 2**61 for table in tables):
            raise LimitError("The costs add up past 2**60, the limit for exact sums. Scale them down.")
        return [table * weights[:, None] for table in tables]

    def objectives(self) -> list[Ints]:
        """In their ranking. A rank that makes a row an exception is priced as the row's own label."""
        tables = self.losses()
        if self._statement.previous is not None:
            tables.append(self.differences(self._statement.previous))
        tables = list(map(self.as_reported, tables))
        if self.excusable.any():
            tables.insert(0, (self._outside() & self.excusable[:, None]).astype(np.int64))
        return tables

    def differences(self, labels: Ints) -> Ints:
        return (self.steps(labels) > 0).astype(np.int64)

    def steps(self, labels: Ints) -> Ints:
        return np.abs(self._ranks - labels[:, None]) * (labels >= 0)[:, None]

    def as_reported(self, table: Ints) -> Ints:
        if not (self.exempt | self.excusable).any():
            return table
        return np.where(self._outside(), at(table, self._statement.observed)[:, None], table)

    def _outside(self) -> Bools:
        outside = (self._ranks < self.lows[:, None]) | (self._ranks > self.highs[:, None])
        return outside & self.excusable[:, None] | self.exempt[:, None]


def stated_bounds(statement: Statement) -> tuple[Ints, Ints]:
    """Each row's least and greatest rank under its pin, its bounds and the caps."""
    rules, own, top = statement.rules, statement.observed.astype(np.int64), statement.n_levels - 1
    up, down = (top if cap is None else min(cap, top) for cap in (rules.max_up, rules.max_down))
    moves = 1 if rules.pins is None else ~rules.pins
    lows = np.where(own < 0, 0, np.maximum(own - down * moves, 0))
    highs = np.where(own < 0, top, np.minimum(own + up * moves, top))
    if rules.lower is not None:
        lows = np.maximum(lows, rules.lower)
    if rules.upper is not None:
        highs = np.minimum(highs, np.where(rules.upper < 0, top, rules.upper))
    return lows, highs


def at(table: Array, ranks: Ints) -> Array:
    """Each row's entry at its rank, or 0 where it has none."""
    return table[np.arange(len(ranks)), ranks] * (ranks >= 0)


def constrained_sum(constraint: StatedConstraint, observed: Ints, ranks: Ints) -> Fraction:
    if constraint.kind == "MaxChanges":
        terms = constraint.coefficients * ((ranks != observed) & (observed >= 0))
    elif constraint.kind == "ClassCount":
        terms = constraint.coefficients * (ranks == constraint.rank)
    elif constraint.coefficients.ndim == 1:
        terms = constraint.coefficients * ranks.clip(0)
    else:
        terms = at(constraint.coefficients, ranks)
    return sum(terms.tolist()) * constraint.unit
