"""The rules of a rate table, as checked arguments, and the range that they leave each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from monoopt.arrays import Floats
from monoopt.errors import Clash, InfeasibleError, MonooptError
from monoopt.messages import listing, plural
from monoopt.model.rows import Rows
from monoopt.model.values import as_array, blanks, exact, is_blank, is_number, plain, whole_number
from monoopt.order.base import Order
from monoopt.regression.losses import MeanLoss
from monoopt.regression.measurements import as_floats

ROUNDING = 1e-12  # sums of floats count as equal within this share of their size

_SIMPLE_DENOMINATOR = 10**6
_MOST_CLASHES, _SHOWN_CLASHES = 50, 5


class Box(NamedTuple):
    """The least and the greatest value of each row, or of each point. An open end is infinite."""

    lows: Floats
    highs: Floats

    def snapped(self, values: Floats) -> "Box":
        """The least and the greatest of these rising values in each range. Without any, they cross."""
        padded = np.concatenate([values, [np.inf, -np.inf]])
        return Box(
            padded[values.searchsorted(self.lows)], padded[values.searchsorted(self.highs, "right") - 1]
        )


class Bound(NamedTuple):
    """One rule on the rows' values. Messages call it by its ``name``."""

    name: str
    lows: Floats | float = -np.inf
    highs: Floats | float = np.inf


@dataclass(frozen=True, eq=False)
class Rules:
    n_rows: int
    loss: MeanLoss = MeanLoss.SQUARED
    quantile: Fraction | None = None
    bounds: Sequence[Bound] = ()
    keep_total: bool = False
    grades: int | None = None
    allowed: Floats | None = None  # rising
    min_weight: float = 0.0

    @cached_property
    def own(self) -> Box:
        """What the bounds demand of each row by itself."""
        lows, highs = np.full(self.n_rows, -np.inf), np.full(self.n_rows, np.inf)
        for each in self.bounds:
            lows, highs = np.fmax(lows, each.lows), np.fmin(highs, each.highs)
        return Box(lows, highs)

    @property
    def most_values(self) -> int | None:
        """A least weight limits the number of grades too."""
        by_weight = int(min((1 + ROUNDING) / self.min_weight, self.n_rows)) if self.min_weight else None
        return min(filter(None, [self.grades, by_weight]), default=None)

    @property
    def method(self) -> str:
        if self.quantile is not None:
            return f"the {float(self.quantile)} quantile"
        return "least squares" if self.loss is MeanLoss.SQUARED else "least Poisson deviance"

    @property
    def loss_name(self) -> str:
        if self.quantile is not None:
            return "Pinball loss"
        return "Squared error" if self.loss is MeanLoss.SQUARED else "Deviance"

    def in_words(self) -> list[str]:
        words = [each.name for each in self.bounds]
        if self.keep_total:
            words.append("the total is kept")
        if self.grades:
            words.append(f"at most {plural(self.grades, 'grade')}")
        if self.allowed is not None:
            words.append(f"only the values {listing(f'{each:.15g}' for each in self.allowed)}")
        if self.min_weight:
            words.append(f"each grade holds at least {100 * self.min_weight:g}% of the weight")
        return words

    def demand(self, row: int, is_upper: bool, name: str) -> str:
        """The tightest rule on one side of a row, in words."""
        value = self.own[is_upper][row]
        for each in self.bounds:
            low, high = (np.broadcast_to(end, self.n_rows)[row] for end in (each.lows, each.highs))
            if np.isfinite(value) and value == (high if is_upper else low):
                verb = "is fixed at" if low == high else "must be at most" if is_upper else "must be at least"
                return f"{name} {verb} {value:.15g} ({each.name})"
        is_poisson = self.loss is MeanLoss.POISSON and not is_upper
        return f"{name} must be at least 0 (the Poisson loss)" if is_poisson else "the list of grades"


def read_rules(
    n_rows: int,
    bounds: Sequence[Bound],
    quantile: Any,
    loss: Any,
    keep_total: Any,
    grades: Any,
    min_weight: Any,
) -> Rules:
    if not isinstance(loss, str) or loss not in list(MeanLoss):
        raise MonooptError(f"The loss of a regression is 'squared' or 'poisson', not {loss!r}.")
    if not isinstance(keep_total, bool | np.bool_):
        raise MonooptError(f"keep_total must be True or False, not {plain(keep_total)!r}.")
    if not 0 <= (share := float(exact(min_weight, "min_weight"))) <= 1:
        raise MonooptError(
            f"min_weight is a share from 0 to 1, such as 0.02 for 2%; it is {plain(min_weight)}."
        )
    is_list = grades is not None and not isinstance(grades, str) and hasattr(grades, "__len__")
    given = {"keep_total": keep_total, "min_weight": share}
    if is_list and any(given.values()):
        raise MonooptError(
            f"A list of grades cannot go with {' or '.join(filter(given.get, given))}. Drop that, or give "
            "the number of grades."
        )
    given |= {"grades": grades is not None, "the loss 'poisson'": loss == MeanLoss.POISSON}
    if quantile is not None and any(given.values()):
        raise MonooptError(
            f"A quantile cannot go with {' or '.join(filter(given.get, given))}. Drop that, or fit the mean."
        )
    return Rules(
        n_rows,
        MeanLoss(loss),
        None if quantile is None else _read_quantile(quantile),
        bounds,
        bool(keep_total),
        None if grades is None or is_list else whole_number(grades, "grades", 1),
        _read_allowed(grades, MeanLoss(loss)) if is_list else None,
        share,
    )


def read_bounds(lower: Any, upper: Any, rows: Rows) -> list[Bound]:
    lows, highs = _read_bound(lower, rows, "lower", -np.inf), _read_bound(upper, rows, "upper", np.inf)
    fixed = np.where(lows == highs, lows, np.nan)
    bounds = [
        Bound("equal bounds", fixed, fixed),
        Bound("the lower bound", lows),
        Bound("the upper bound", highs=highs),
    ]
    return [each for each in bounds if np.isfinite(each.lows).any() or np.isfinite(each.highs).any()]


def _read_bound(given: Any, rows: Rows, what: str, unbounded: float) -> Floats:
    cells = as_array([given]) if is_blank(given) or is_number(given) else rows.read(given, what)
    numbers = np.where(blanks(cells), unbounded, as_floats(cells))
    if len(bad := np.flatnonzero(np.isnan(numbers) | (numbers == -unbounded))):
        raise MonooptError(
            f"{what} holds {plain(cells[bad[0]])!r} for {rows.name(bad[0])}. Give a finite number, or NaN "
            "for no bound."
        )
    return numbers


def _read_quantile(quantile: Any) -> Fraction:
    """A float means a simple fraction if it is the nearest to one, such as 1 / 3, and else its decimal."""
    share = exact(quantile, "quantile")
    if not 0 < share < 1:
        raise MonooptError(
            f"quantile must be above 0 and below 1, such as 0.5 for the median; it is {plain(quantile)}."
        )
    simple = share.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if float(simple) == float(share) else share


def _read_allowed(grades: Any, loss: MeanLoss) -> Floats:
    values = np.unique(as_floats(as_array(list(grades)).ravel()))
    if not len(values) or not np.isfinite(values).all():
        raise MonooptError("grades must be a whole number, or a list of at least one finite number.")
    if loss is MeanLoss.POISSON and values[0] < 0:
        raise MonooptError(f"The Poisson loss takes no negative grade, such as {values[0]:g}. Remove it.")
    return values


def greatest_below(order: Order, values: Floats, downwards: bool = True) -> Floats:
    """For each point, the greatest of the values at or below it; or else, at or above it."""
    if values.min() == values.max():
        return values
    distinct, ranks = np.unique(values, return_inverse=True)
    ranks = ranks.astype(np.int32)
    return distinct[order.max_below(ranks) if downwards else -order.min_above(-ranks)]


def implied_box(order: Order, rules: Rules, rows: Rows) -> Box:
    """Each point's range under the bounds of all rows. Bounds that clash are refused."""
    lows, highs = (np.asarray(each, float) for each in rules.own)
    if rules.loss is MeanLoss.POISSON:
        lows = lows.clip(min=0)
    box = Box(
        greatest_below(order, order.gather(np.maximum, lows)),
        -greatest_below(order, order.gather(np.maximum, -highs), downwards=False),
    )
    usable = box if rules.allowed is None else box.snapped(rules.allowed)
    if (usable.lows > usable.highs).any():
        raise _infeasible(order, rules, rows, Box(lows, highs), box)
    return usable


def _infeasible(order: Order, rules: Rules, rows: Rows, own: Box, implied: Box) -> InfeasibleError:
    def crossing(lows: Floats, highs: Floats) -> Any:
        box = Box(lows, highs) if rules.allowed is None else Box(lows, highs).snapped(rules.allowed)
        return np.flatnonzero(box.lows > box.highs)

    points = order.point_of_row
    lows, highs = implied.lows[points], implied.highs[points]
    floors, ceilings = crossing(own.lows, highs), crossing(lows, own.highs)
    floors, ceilings = floors[np.isfinite(own.lows[floors])], ceilings[np.isfinite(own.highs[ceilings])]

    def source(row: int, is_upper: bool) -> int:
        """The row whose own bound is the one that this row inherits."""
        gives = own[is_upper] == (highs if is_upper else lows)[row]
        side = order.above if is_upper else order.below
        return int(row if gives[row] else np.argmax(gives & side(points[row])[points]))

    alone = crossing(*own)
    pairs = {(row, row) for row in alone[:_MOST_CLASHES].tolist()}
    pairs |= {(row, source(row, True)) for row in np.setdiff1d(floors, alone)[:_MOST_CLASHES].tolist()}
    pairs |= {(source(row, False), row) for row in np.setdiff1d(ceilings, alone)[:_MOST_CLASHES].tolist()}
    clashes = [_clash(order, rules, rows, own, *pair) for pair in sorted(pairs)]
    message = f"The rules clash: {clashes[0].text}"
    if len(clashes) > 1:
        lines = [each.text for each in clashes[:_SHOWN_CLASHES]]
        if len(clashes) > _SHOWN_CLASHES:
            lines.append("and more.")
        message = "\n- ".join([f"The rules clash, on {len(np.union1d(floors, ceilings)):,} rows:", *lines])
    return InfeasibleError(message, clashes[0].rules, clashes)


def _clash(order: Order, rules: Rules, rows: Rows, own: Box, lower: int, upper: int) -> Clash:
    floor, ceiling = rules.demand(lower, False, rows.name(lower)), rules.demand(upper, True, rows.name(upper))
    stated = [
        text for text, end in ((floor, own.lows[lower]), (ceiling, own.highs[upper])) if np.isfinite(end)
    ]
    text, ways = ", and ".join(dict.fromkeys(stated)), ["Relax one of these rules"]
    if lower != upper:
        text += f", yet {rows.name(upper)} ranks at least as high as {rows.name(lower)}"
        text += f" {order.compare(lower, upper)}"
        ways.append("check the order")
    if own.lows[lower] <= own.highs[upper]:
        text += ". None of the listed grades fits"
        ways.append("add a grade")
    return Clash((lower, upper), (floor, ceiling), f"{text}. {', or '.join(ways)}.")
