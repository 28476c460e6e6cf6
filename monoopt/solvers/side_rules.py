"""Side constraints as integers: each bounds the total of a cost table from above."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.messages import plural
from monoopt.model.constraints import ClassCount, Constraint, Linear, MaxChanges
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, exact
from monoopt.solvers.costs import Costs

# HiGHS meets a row to within a tolerance, which must stay well below one unit.
_MAX_COEFFICIENT = 10**12


@dataclass(frozen=True)
class SideRule:
    """``costs.total(ranks) <= most``. ``shortfall`` words the least total that can be reached."""

    costs: Costs
    most: int
    text: str = ""
    shortfall: Callable[[int], str] = str


def side_rules(constraint: Constraint, rows: Rows, scale: Scale, observed: Ints) -> Iterator[SideRule]:
    if isinstance(constraint, Linear):
        yield from _linear(constraint, rows, scale)
        return
    chosen = rows.select(constraint.rows, f"rows of {type(constraint).__name__}").astype(np.int64)
    group = "" if constraint.rows is None else f" among {plural(int(chosen.sum()), 'chosen row')}"
    group += "" if constraint.name is None else f" ({constraint.name})"
    if isinstance(constraint, MaxChanges):
        most = int(constraint.at_most)
        yield SideRule(
            Costs.of_labels(1 - np.eye(len(scale), dtype=np.int64), observed, chosen),
            most,
            f"at most {plural(most, 'change')}{group}",
            lambda least: (
                f"at least {plural(least, 'change')} {_are(least)} needed{group}; "
                f"{most:,} {_are(most)} allowed"
            ),
        )
        return
    rank = scale.rank(constraint.level)
    table = (np.arange(len(scale)) == rank).astype(np.int64)[None]
    costs = Costs(table, np.zeros(rows.count, dtype=np.int32), chosen)
    yield from _sides(constraint, costs, Fraction(1), f"the number of rows at {scale.levels[rank]!r}{group}")


def _linear(constraint: Linear, rows: Rows, scale: Scale) -> Iterator[SideRule]:
    what, n_levels = "The coefficients of Linear", len(scale)
    dimensions = 2 if as_array(constraint.coefficients).ndim == 2 else 1
    values = rows.read(scale.arranged(constraint.coefficients, "Linear"), what, dimensions)
    if dimensions == 2 and values.shape[1] != n_levels:
        raise MonooptError(
            f"{what} have {values.shape[1]} columns. Give one for each of the {n_levels} levels."
        )
    fractions = {value: exact(value, "A coefficient of Linear") for value in set(values.flat)}
    denominator = math.lcm(*(each.denominator for each in fractions.values()))
    unit = Fraction(math.gcd(*(int(each * denominator) for each in fractions.values())) or 1, denominator)
    units = {value: int(each / unit) for value, each in fractions.items()}
    if max(map(abs, units.values())) > _MAX_COEFFICIENT:
        raise LimitError(f"{what} need more than 12 digits each. Round them.")
    table = np.array([units[value] for value in values.flat], dtype=np.int64).reshape(values.shape)
    costs = Costs.of_table(table if dimensions == 2 else np.outer(table, np.arange(n_levels)))
    yield from _sides(constraint, costs, unit, constraint.name or "the linear sum")


def _sides(constraint: ClassCount | Linear, costs: Costs, unit: Fraction, subject: str) -> Iterator[SideRule]:
    def side(limit: Any, sign: int, demand: str, reach: str, verdict: str) -> SideRule:
        return SideRule(
            replace(costs, table=sign * costs.table),
            math.floor(sign * exact(limit, "A limit") / unit),
            f"{subject} is {demand} {limit}",
            lambda least: (
                f"{subject} can only be {reach} {_shown(sign * least * unit)}; {demand} {limit} {verdict}"
            ),
        )

    if constraint.at_least is not None:
        yield side(constraint.at_least, -1, "at least", "at most", "is demanded")
    if constraint.at_most is not None:
        yield side(constraint.at_most, 1, "at most", "at least", "is allowed")


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def _shown(value: Fraction) -> str:
    return str(value.numerator if value.denominator == 1 else float(value))
