"""From checked rows and rules to a checked table: which method runs, and what it proves."""

from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from typing import TYPE_CHECKING

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.errors import InfeasibleError, LimitError, MonooptError
from monoopt.messages import plural
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria, Graph, StatedOrder
from monoopt.order.base import Order
from monoopt.order.build import build_order
from monoopt.regression import optimality
from monoopt.regression.bounded import fit_bounded, refuse_unreachable_total
from monoopt.regression.extension import extend
from monoopt.regression.grade_limits import refuse_too_few
from monoopt.regression.grades import MEETS_BOUND, fit_grades
from monoopt.regression.least_squares import fit_least_squares
from monoopt.regression.losses import MeanLoss
from monoopt.regression.measurements import below_one
from monoopt.regression.quantile import fit_quantile
from monoopt.regression.rules import Box, Rules, implied_box

if TYPE_CHECKING:
    import pandas as pd

MAX_SIZE = 1e100  # of y under a total or grades, whose squares and sums must neither overflow nor vanish

_OPPOSITE = {"as-lowest-label": "as-highest-label", "as-highest-label": "as-lowest-label"}


@dataclass(frozen=True, eq=False)
class Solution:
    """All arrays are by row. ``precedents`` are the rows with which a prediction must be monotone."""

    order: Order
    rules: Rules
    y: Floats
    weights: Floats
    fitted: Floats
    precedents: Ints
    loss: float
    bound: float

    @property
    def status(self) -> str:
        return "feasible" if self.bound < self.loss else "optimal"

    @property
    def shown_bound(self) -> str:
        """Rounded down, so that it is still a bound."""
        return f"{float(Context(6, ROUND_FLOOR).create_decimal(self.bound)):.6g}"

    def table(self, rows: Ints | slice = slice(None)) -> "pd.DataFrame":
        import pandas as pd

        values, grades, counts = np.unique(self.fitted[rows], return_inverse=True, return_counts=True)
        weights = np.bincount(grades, self.weights[rows])
        with np.errstate(invalid="ignore"):
            shares = self.weights[rows] / weights[grades]
        observed = np.bincount(grades, shares * np.nan_to_num(self.y[rows]))
        return pd.DataFrame({"value": values, "rows": counts, "weight": weights, "observed": observed})

    def binding(self) -> dict[str, Bools]:
        """For each bound, by its name, the rows whose value lies on it."""
        return {b.name: (self.fitted == b.lows) | (self.fitted == b.highs) for b in self.rules.bounds}

    def describe(self, rows: Ints | slice = slice(None)) -> dict[str, str]:
        """What was fitted and what was proved, by heading. Only ``rows`` count among the values."""
        rules, values = self.rules, np.unique(self.fitted[rows])
        facts = {"Fit": rules.method}
        if demands := rules.in_words():
            facts["Rules"] = "; ".join(demands)
        facts[rules.loss_name] = f"{self.loss:.10g}"
        if self.status == "optimal":
            facts["Status"] = "optimal: monotone, and checked against the conditions of an optimum"
        else:
            facts["Status"] = (
                f"feasible: it obeys every rule. No table that does has a loss under {self.shown_bound}, "
                f"which leaves a gap of {100 * (1 - self.bound / self.loss):.3g}%"
            )
        if rules.bounds:
            held = (
                f"{plural(int(on.sum()), 'row')} ({name})" for name, on in self.binding().items() if on.any()
            )
            facts["At a bound"] = "; ".join(held) or "no row"
            totals = (self.weights @ each for each in (self.fitted, np.nan_to_num(self.y)))
            facts["Weighted total"] = "{:.10g}, against {:.10g} observed".format(*totals)
        return facts | {"Distinct values": f"{len(values):,}, from {values[0]:.8g} to {values[-1]:.8g}"}


def solve(
    order: Order,
    rows: Rows,
    y: Floats,
    weights: Floats,
    rules: Rules,
    *,
    mirrored: bool = False,
    infer: bool = False,
) -> Solution:
    """y may be NaN where the weight is 0. With ``infer``, such a row gets the lowest value that fits.

    If ``mirrored``, the order is the reverse of the user's, so that their "lowest" is the greatest number.
    """
    observed, y = y, np.where(weights > 0, y, 0.0)
    if rules.loss is MeanLoss.POISSON and len(bad := np.flatnonzero(observed < 0)):
        raise MonooptError(
            f"y is {observed[bad[0]]:g} for {rows.name(bad[0])}, and the Poisson loss takes no negative "
            "value. Correct it, or use the loss 'squared'."
        )
    box, bound = implied_box(order, rules, rows), np.inf
    if rules.quantile is None:
        values, bound = _fit_mean(order, rows, y, weights, rules, box)
        fitted = values[order.point_of_row] + 0.0  # which turns -0.0 into 0.0
    elif mirrored:
        other = build_order(reverse(order.stated))
        ends = (-each[order.point_of_row[other.row_of_point]] for each in box[::-1])
        own = Box(-rules.own.highs, -rules.own.lows)
        fitted = (
            0.0 - fit_quantile(other, -y, weights, 1 - rules.quantile, own, Box(*ends))[other.point_of_row]
        )
    else:
        fitted = fit_quantile(order, y, weights, rules.quantile, rules.own, box)[order.point_of_row]
    if len(empty := np.flatnonzero(weights == 0)):
        usable = box.snapped(np.unique(fitted)) if rules.most_values else box
        found = extend(order, fitted, weights, empty)
        filling = found.median if not infer else found.highest if mirrored else found.lowest
        fitted[empty] = filling.clip(*(each[order.point_of_row[empty]] for each in usable))
    if rules.bounds or rules.most_values or rules.allowed is not None:
        optimality.check_rules(order, y, below_one(weights), fitted, rules)
    loss = _loss(y, fitted, weights, rules)
    precedents = np.arange(order.n_rows) if rules.bounds or infer else np.flatnonzero(weights)
    bound = bound if bound < loss * (1 - MEETS_BOUND) else loss
    return Solution(order, rules, observed, weights, fitted, precedents, loss, bound)


def reverse(stated: StatedOrder) -> StatedOrder:
    if isinstance(stated, Graph):
        return Graph(stated.n_rows, stated.heads, stated.tails)
    columns = (
        replace(each, decreasing=not each.decreasing, missing=_OPPOSITE.get(each.missing or "", each.missing))
        for each in stated.columns
    )
    return Criteria(tuple(columns), stated.segments)


def _fit_mean(
    order: Order, rows: Rows, y: Floats, weights: Floats, rules: Rules, box: Box
) -> tuple[Floats, float]:
    """A value for each point, and a bound on the loss. That is infinite if the values are proved optimal."""
    if rules.keep_total or rules.most_values:
        size = max(np.abs(y).max(), box.lows.max(), -box.highs.min())
        if size and not 1 / MAX_SIZE <= size <= MAX_SIZE:
            raise LimitError(
                f"With a total or grades, the greatest number must lie between {1 / MAX_SIZE:g} and "
                f"{MAX_SIZE:g} in size; it is {size:g}. Use another unit."
            )
    if rules.most_values:
        refuse_too_few(order, below_one(weights), rules, box, rows)
    if rules.most_values == 1:
        box = Box(np.full(order.n_points, box.lows.max()), np.full(order.n_points, box.highs.min()))
    by_row = Box(*(each[order.point_of_row] for each in box))
    if rules.loss is MeanLoss.POISSON and len(bad := np.flatnonzero((y > 0) & (by_row.highs == 0))):
        raise InfeasibleError(
            f"The rules hold {rows.name(bad[0])} at 0, yet it has the rate {y[bad[0]]:g}, so its Poisson "
            "deviance is infinite. Allow it a value above 0, or use the loss 'squared'.",
            ["upper", "loss"],
        )
    if rules.keep_total:
        refuse_unreachable_total(y, weights, rules.loss, by_row)
    unit, weights = int(np.frexp(weights.max())[1]), below_one(weights)
    if rules.bounds or rules.allowed is not None:
        own = by_row if rules.most_values == 1 else rules.own
        own = own if rules.allowed is None else own.snapped(rules.allowed)
        values, shift = fit_bounded(order, y, weights, rules, own, box)
    else:
        values, shift = fit_least_squares(order, y, weights), rules.loss.no_shift
    if rules.allowed is not None:
        # The rows above a step between two allowed values are those that the fit puts above its middle.
        return rules.allowed[rules.loss.between(rules.allowed).searchsorted(values)], np.inf
    if rules.most_values:
        values, bound = fit_grades(order, y, weights, rules, box, values, shift)
        return values, float(np.ldexp(bound, unit))
    return values, np.inf


def _loss(y: Floats, fitted: Floats, weights: Floats, rules: Rules) -> float:
    if rules.quantile is None:
        return rules.loss.of(y, fitted, weights)
    with np.errstate(over="ignore"):
        errors = np.where(weights > 0, y - fitted, 0)
        slopes = np.where(errors > 0, float(rules.quantile), float(rules.quantile - 1))
        return float((weights * errors * slopes).sum())
