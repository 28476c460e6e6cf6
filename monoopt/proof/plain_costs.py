"""What each row may get and what it then pays, worked out from the statement alone, in plain NumPy."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import LimitError
from monoopt.model.stated_constraints import StatedConstraint
from monoopt.model.statement import Statement


class Table:
    """A cost for each row and rank, which is never written out whole.

    ``at`` takes a rank for each row, and gives each row's cost.
    """

    def __init__(self, at: Callable[[Ints], Array], shape: tuple[int, int]) -> None:
        self.at, self.shape = at, shape

    def columns(self) -> Iterator[Array]:
        return (self.at(np.full(self.shape[0], rank)) for rank in range(self.shape[1]))

    def total(self, ranks: Ints) -> int:
        return int(self.at(ranks).sum())

    @cached_property
    def size(self) -> int:
        """The sum over the rows of their greatest cost, whatever its sign."""
        greatest = np.zeros(self.shape[0], dtype=np.int64)
        for column in self.columns():
            greatest = np.maximum(greatest, np.abs(column))
        return sum(greatest.tolist())

    def is_convex(self) -> bool:
        columns = self.columns()
        last, last_step = next(columns), None
        for column in columns:
            step = column - last
            if last_step is not None and (step < last_step).any():
                return False
            last, last_step = column, step
        return True


def weighted_sum(terms: list[tuple[int, Table]]) -> Table:
    """Each table times its factor. Where 64 bits could overflow, the costs are Python's own integers."""
    shape, used = terms[0][1].shape, [(factor, table) for factor, table in terms if factor]
    if used == [(1, terms[0][1])]:
        return used[0][1]
    reach = 2 * shape[1] * sum(factor * (1 + table.size) for factor, table in used)
    zeros = np.zeros(shape[0], dtype=np.int64 if reach < 2**60 else object)
    return Table(
        lambda ranks: sum((factor * table.at(ranks).astype(zeros.dtype) for factor, table in used), zeros),
        shape,
    )


class Inequality(NamedTuple):
    """``table.total(ranks) <= most``."""

    table: Table
    most: int
    text: str = ""


class Sizes(NamedTuple):
    """How few and how many of the rows ``counted``, which are marked 1, may end at each rank."""

    counted: Ints
    least: list[int]
    most: list[int]


class PlainCosts:
    """``lows`` and ``highs`` are the ranks that a row's rules allow.

    An ``exempt`` row has no rules, and an ``excusable`` one may leave them as an exception. Either keeps its
    own label, and binds no other row. Certificates before version 3 were written under a rule that excused
    only rows whose own label meets their bounds, which ``excuses_any=False`` restores.
    """

    def __init__(self, statement: Statement, excuses_any: bool = True) -> None:
        self._statement, rules, own = statement, statement.rules, statement.observed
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
        self._breaks_bounds = (own < self.lows) | (own > self.highs)
        self.excusable = (own >= 0) & ~decided & ~self.exempt & rules.fewest_exceptions
        if not excuses_any:
            self.excusable &= ~self._breaks_bounds

    def hard_bounds(self) -> tuple[Ints, Ints]:
        top = self._statement.n_levels - 1
        return np.where(self.excusable, 0, self.lows), np.where(self.excusable, top, self.highs)

    def losses(self) -> list[Table]:
        """The loss and those of ``then``, in units of the weights' common divisor."""
        statement, rows = self._statement, np.arange(self._statement.n_rows)
        weights = statement.weights.units * ~self.exempt
        tables = [] if statement.cost_table is None else [self._loss(statement.cost_table, rows, weights)]
        for loss in statement.losses:
            if statement.votes is None:
                tables.append(
                    self._loss(loss.matrix, statement.observed, weights * (statement.observed >= 0))
                )
            else:
                tables.append(self._loss(statement.votes @ loss.matrix, rows, weights))
        return tables

    def counted_exceptions(self) -> list[Bools]:
        """The rows that each of the first objectives counts, if they are exceptions."""
        if not self.excusable.any():
            return []
        return [self.excusable, self.excusable & self._breaks_bounds]

    def objectives(self) -> list[Table]:
        """In their ranking. A rank that makes a row an exception is priced as the row's own label."""
        tables = self.losses()
        if self._statement.previous is not None:
            tables.append(self.differences(self._statement.previous))
        return [*map(self._exceptions_among, self.counted_exceptions()), *map(self.as_reported, tables)]

    def inequalities(self) -> list[Inequality]:
        """The constraints across rows in whole numbers, in the order in which a certificate prices them."""
        return [
            self._inequality(terms, 1 if side == "at most" else -1, limit, constraint.demand(named))
            for constraint in self._statement.constraints
            for terms, side, limit, named in _bounded_sums(constraint, self._statement)
        ]

    def sizes(self) -> Sizes:
        """The class sizes among the widest set of rows that has any. Exempt rows are taken off the limits."""
        own, n_levels = self._statement.observed, self._statement.n_levels
        stated = [each for each in self._statement.constraints if each.kind in ("ClassCount", "ClassSizes")]
        none = np.zeros(len(own), dtype=np.int64)
        counted = max((each.coefficients * ~self.exempt for each in stated), key=np.sum, default=none)
        sizes = Sizes(counted, [0] * n_levels, [int(counted.sum())] * n_levels)
        for each in stated:
            if not np.array_equal(each.coefficients * ~self.exempt, counted):
                continue
            for rank in range(n_levels) if each.kind == "ClassSizes" else [each.rank]:
                least, most = each.at_least, each.at_most
                if each.kind == "ClassSizes":
                    size, within = int((own == rank).sum()), each.limits()["at most"]
                    least, most = size - within, size + within
                fixed = int(each.coefficients @ (self.exempt & (own == rank)))
                if least is not None:
                    sizes.least[rank] = max(sizes.least[rank], int(least) - fixed)
                if most is not None:
                    sizes.most[rank] = min(sizes.most[rank], int(most) - fixed)
        return sizes

    def differences(self, labels: Ints) -> Table:
        return self.table(lambda ranks: ((ranks != labels) & (labels >= 0)).astype(np.int64))

    def steps(self, labels: Ints) -> Table:
        return self.table(lambda ranks: np.abs(ranks - labels) * (labels >= 0))

    def table(self, at: Callable[[Ints], Array]) -> Table:
        return Table(at, (self._statement.n_rows, self._statement.n_levels))

    def as_reported(self, table: Table) -> Table:
        if not (self.exempt | self.excusable).any():
            return table
        own_costs = table.at(own := self._statement.observed) * (own >= 0)
        return self.table(lambda ranks: np.where(self._is_exception(ranks), own_costs, table.at(ranks)))

    def _is_exception(self, ranks: Ints) -> Bools:
        return ((ranks < self.lows) | (ranks > self.highs)) & self.excusable | self.exempt

    def _exceptions_among(self, rows: Bools) -> Table:
        return self.table(lambda ranks: (self._is_exception(ranks) & rows).astype(np.int64))

    def _loss(self, matrix: Ints, lines: Ints, weights: Ints) -> Table:
        if np.abs(matrix).max(axis=1).astype(np.float64)[lines] @ weights >= 2**61:
            raise LimitError("The costs add up past 2**60, the limit for exact sums. Scale them down.")
        return self.table(lambda ranks: matrix[lines, ranks] * weights)

    def _inequality(
        self, terms: Callable[[Ints], Array], sign: int, limit: Fraction, text: str
    ) -> Inequality:
        table = self.as_reported(self.table(lambda ranks: sign * terms(ranks)))
        return Inequality(table, math.floor(sign * limit), text)


def _bounded_sums(
    constraint: StatedConstraint, statement: Statement
) -> Iterator[tuple[Callable[[Ints], Array], str, Fraction, str]]:
    """For each bound on a sum: the rows' terms, its side, its limit, and the side that the user stated."""
    own, factors, limits = statement.observed, constraint.coefficients, constraint.limits()
    if constraint.kind == "Parity":
        sizes = np.bincount(factors[factors >= 0]).tolist()
        for one, other in permutations(range(len(sizes)), 2):
            # Times this common denominator, the difference of the two shares is a whole number.
            common = math.lcm(sizes[one], sizes[other])
            steps = {one: common // sizes[one], other: -common // sizes[other]}
            yield partial(_reaching, constraint, steps), "at most", limits["at most"] * common, "at most"
    elif constraint.kind == "ClassSizes":
        for rank in range(statement.n_levels):
            size, terms = int((own == rank).sum()), partial(_ending_at, factors, rank)
            yield terms, "at least", size - limits["at most"], "at most"
            yield terms, "at most", size + limits["at most"], "at most"
    else:
        for side, limit in limits.items():
            yield partial(_terms, constraint, own), side, limit / constraint.unit, side


def _reaching(constraint: StatedConstraint, steps: dict[int, int], ranks: Ints) -> Array:
    by_row = sum(step * (constraint.coefficients == group) for group, step in steps.items())
    return by_row * (ranks >= constraint.rank)


def _ending_at(factors: Ints, rank: int, ranks: Ints) -> Array:
    return factors * (ranks == rank)


def _terms(constraint: StatedConstraint, own: Ints, ranks: Ints) -> Array:
    factors = constraint.coefficients
    if constraint.kind == "MaxChanges":
        return factors * ((ranks != own) & (own >= 0))
    if constraint.kind == "ClassCount":
        return _ending_at(factors, constraint.rank, ranks)
    return factors * ranks if factors.ndim == 1 else factors[np.arange(len(ranks)), ranks]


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
