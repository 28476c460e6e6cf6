"""What the rows' bounds imply along the order and, where they clash, each clash with its ways out."""

from collections.abc import Iterable

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import Clash, InfeasibleError
from monoopt.model.statement import Statement
from monoopt.order.base import Order
from monoopt.solvers.formulation.bounds import Bounds, Rule

Box = tuple[Ints, Ints]  # each point's least and greatest rank

_MOST_ROWS, _MOST_PARTNERS = 1000, 50
_SHOWN_WITHOUT_DECISIONS = 5
_DECIDED = ("accept", "keep")


def propagate(statement: Statement, order: Order, bounds: Bounds, only: Iterable[Rule] | None = None) -> Box:
    top = statement.n_levels - 1
    lows: Ints = np.zeros(order.n_points, np.int32)
    highs: Ints = np.full(order.n_points, top, np.int32)
    if not bounds:
        return lows, highs
    row_lows, row_highs = bounds.hard(only)
    if row_lows.any():
        lows = order.max_below(order.gather(np.maximum, row_lows))
    if row_highs.min() < top:
        highs = order.min_above(order.gather(np.minimum, row_highs))
    if (lows > highs).any():
        raise _infeasible(statement, order, bounds, (row_lows, row_highs), (lows, highs))
    return lows, highs


def halves(order: Order, box: Box, point: int, threshold: int) -> tuple[Box, Box]:
    """The labelings in which the point is at most at the threshold, and those in which it is above."""
    floors, ceilings = box[0].copy(), box[1].copy()
    ceilings[point], floors[point] = threshold, threshold + 1
    return (box[0], order.min_above(ceilings)), (order.max_below(floors), box[1])


def _infeasible(
    statement: Statement, order: Order, bounds: Bounds, own: Box, implied: Box
) -> InfeasibleError:
    lower = np.flatnonzero(own[0] > implied[1][order.point_of_row])
    upper = np.flatnonzero(own[1] < implied[0][order.point_of_row])
    count = _MOST_PARTNERS if statement.rules.decisions else 1
    pairs = set()
    for side, rows in enumerate((lower[:_MOST_ROWS], upper[:_MOST_ROWS])):
        partners = order.find_conflicts(rows, own[side][rows], own[1 - side], bool(side), count)
        for row, others in zip(rows.tolist(), partners.tolist(), strict=True):
            pairs |= {(other, row) if side else (row, other) for other in others if other >= 0}
    clashes = [_clash(statement, order, bounds, *pair) for pair in sorted(pairs)]
    message = f"The rules clash: {clashes[0].text}"
    if len(clashes) > 1:
        shown = clashes if statement.rules.decisions else clashes[:_SHOWN_WITHOUT_DECISIONS]
        message = f"The rules clash, on {len(np.union1d(lower, upper)):,} rows:"
        message += "".join(f"\n- {clash.text}" for clash in shown)
        if len(shown) < len(clashes) or max(len(lower), len(upper)) > _MOST_ROWS:
            message += "\n- and more."
    kinds = {bounds.tightest(row, side)[0] for clash in clashes for side, row in enumerate(clash.rows)}
    if kinds - set(_DECIDED) and not statement.rules.fewest_exceptions:
        message += (
            "\nAn exempt row keeps its label and binds no other. Name such rows with exempt (--exempt COL), "
            "or have the fewest found with exceptions='fewest' (--exceptions fewest)."
        )
    return InfeasibleError(message, clashes[0].rules, clashes)


def _clash(statement: Statement, order: Order, bounds: Bounds, lower: int, upper: int) -> Clash:
    floor, ceiling = bounds.tightest(lower, 0), bounds.tightest(upper, 1)
    rules, name = (bounds.describe(floor), bounds.describe(ceiling)), statement.rows.name
    text = f"{rules[0]}, and {rules[1]}"
    if lower != upper:
        text += f", yet {name(upper)} is at least as good as {name(lower)} {order.compare(lower, upper)}"
    if floor[0] not in _DECIDED and ceiling[0] not in _DECIDED:
        ways = ["Relax one of them"] if lower == upper else ["Relax one of the two", "check the order"]
        return Clash((lower, upper), rules, f"{text}. {', or '.join(ways)}.")
    levels = statement.scale.levels
    most, least = levels[bounds.ranges[ceiling[0]][1][upper]], levels[bounds.ranges[floor[0]][0][lower]]
    ways = [
        f"accept {name(row)} at {fitting} or clear its decision"
        if kind in _DECIDED
        else f"relax the rule on {name(row)}"
        for (kind, row), fitting in ((floor, f"{most!r} or lower,"), (ceiling, f"{least!r} or higher,"))
    ]
    ways.append("exempt it" if lower == upper else "exempt either row")
    return Clash((lower, upper), rules, f"{text}. Ways out: {'; or '.join(ways)}.")
