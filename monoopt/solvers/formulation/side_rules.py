"""Constraints across rows as integers: each side rule bounds the total of a cost table from above."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import permutations

import numpy as np

from monoopt.arrays import Ints
from monoopt.messages import plural
from monoopt.model.stated_constraints import StatedConstraint, shown
from monoopt.solvers.formulation.costs import Costs


@dataclass(frozen=True)
class SideRule:
    """``costs.total(ranks) <= most``. It stands for one ``side`` of a constraint, if the user gave it.

    ClassSizes stands here as a ClassCount for each level, and Parity as itself for each pair of groups.
    """

    costs: Costs
    most: int
    constraint: StatedConstraint | None = None
    side: str = "at most"

    @property
    def text(self) -> str:
        return self.constraint.demand(self.side) if self.constraint else ""

    def slack(self, ranks: Ints) -> Fraction:
        """How far the rows' ranks stay from the stated limit, in its own unit."""
        assert self.constraint is not None
        limit = self.constraint.limits()[self.side]
        return (limit if self.side == "at most" else -limit) - self.costs.total(ranks) * self.constraint.unit

    def shortfall(self, least: int) -> str:
        """Why the rule fails, given the least total that can be reached."""
        stated = self.constraint
        assert stated is not None
        if stated.kind == "MaxChanges":
            needed = f"at least {plural(least, 'change')} {_are(least)} needed{stated.subject}"
            return f"{needed}; {self.most:,} {_are(self.most)} allowed"
        sign, reach, verdict = (
            (1, "at least", "allowed") if self.side == "at most" else (-1, "at most", "demanded")
        )
        return (
            f"{stated.subject} can only be {reach} {shown(sign * least * stated.unit)}; "
            f"{self.side} {shown(stated.limits()[self.side])} is {verdict}"
        )


def side_rules(
    constraint: StatedConstraint,
    observed: Ints,
    levels: tuple[object, ...],
    as_reported: Callable[[Costs], Costs],
) -> Iterator[SideRule]:
    """In the order in which a certificate prices them."""
    for part, costs in _sums(constraint, observed, levels):
        costs = as_reported(costs)
        for side, limit in part.limits().items():
            sign = 1 if side == "at most" else -1
            most = math.floor(sign * limit / part.unit)
            yield SideRule(replace(costs, table=sign * costs.table), most, part, side)


def _sums(
    constraint: StatedConstraint, observed: Ints, levels: tuple[object, ...]
) -> Iterator[tuple[StatedConstraint, Costs]]:
    ranks, coefficients = np.arange(len(levels)), constraint.coefficients.copy()
    if constraint.kind == "MaxChanges":
        yield constraint, Costs.of_labels(1 - np.eye(len(levels), dtype=np.int64), observed, coefficients)
    elif constraint.kind == "ClassCount":
        table = (ranks == constraint.rank).astype(np.int64)[None]
        yield constraint, Costs(table, np.zeros(len(observed), dtype=np.int32), coefficients)
    elif constraint.kind == "Linear":
        table = coefficients if coefficients.ndim == 2 else np.outer(coefficients, ranks)
        yield constraint, Costs.of_table(table)
    elif constraint.kind == "ClassSizes":
        within = constraint.limits()["at most"]
        for rank, size in enumerate(np.bincount(observed[observed >= 0], minlength=len(levels)).tolist()):
            subject = f"the number of rows at {levels[rank]!r} ({constraint.name})"
            count = replace(constraint, kind="ClassCount", subject=subject, rank=rank)
            yield from _sums(replace(count, at_least=size - within, at_most=size + within), observed, levels)
    else:
        yield from _gaps(constraint, levels)


def _gaps(parity: StatedConstraint, levels: tuple[object, ...]) -> Iterator[tuple[StatedConstraint, Costs]]:
    """For each ordered pair of groups, the first one's share less the second one's."""
    kinds, ones = parity.coefficients.astype(np.int32) + 1, np.ones(len(parity.coefficients), dtype=np.int64)
    sizes, reaches = np.bincount(kinds).tolist(), np.arange(len(levels)) >= parity.rank
    for (first, one), (second, other) in permutations(enumerate(parity.groups, start=1), 2):
        scale = math.lcm(sizes[first], sizes[second])
        table = np.zeros((len(sizes), len(levels)), dtype=np.int64)
        table[first], table[second] = reaches * (scale // sizes[first]), reaches * -(scale // sizes[second])
        subject = f"the lead of {one!r} over {other!r} in the share at {levels[parity.rank]!r} or above"
        gap = replace(parity, subject=f"{subject} ({parity.name})", unit=Fraction(1, scale))
        yield gap, Costs(table, kinds, ones)


def _are(count: int) -> str:
    return "is" if count == 1 else "are"
