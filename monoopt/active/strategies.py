"""The three replaceable parts of SMAL+. Each is a function of one `State`.

* ``condition(state) -> bool``: is it time for a repair question?
* ``repair(state) -> row or None``: the repair question. None leaves the choice to the score.
* ``score(state) -> one number for each row``: the first askable row with the highest one is asked.
"""

import math
import pkgutil
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from monoopt.active.gains import ROUNDING
from monoopt.active.state import State
from monoopt.arrays import Array, Bools, Floats
from monoopt.errors import MonooptError

Part = Callable[[State], Any]
Weight = Callable[[float], float]


def unique_optimum(state: State) -> bool:
    """At least two rows have an answer, and only one relabeling of them is optimal."""
    return len(set(state.rows.tolist())) >= 2 and np.array_equal(*state.extremes)


def decided_many(state: State, share: float = 0.1) -> bool:
    """The latest answer decided at least this share of the rows, so a mistake in it would cost much."""
    if not state.answers:
        return False
    (lowest, highest), (was_lowest, was_highest) = state.intervals, state.before.intervals
    newly_decided = (lowest == highest) & ((was_lowest != lowest) | (was_highest != highest))
    return bool(newly_decided.mean() >= share)


def random_row(state: State) -> int | None:
    return _draw(state, state.askable)


def random_boundary(state: State) -> int | None:
    below, above = state.boundary
    return _draw(state, below | above)


def conservative(state: State) -> int | None:
    """The boundary row with the most rows beyond it."""
    below, above = state.boundary
    down, up = state.count(among=np.ones(state.n_rows, dtype=bool), at=below | above)
    return best_row(np.maximum(down * below, up * above), below | above)


def midway(state: State) -> int | None:
    """The row that best halves its own side of the boundary."""
    below, above = state.boundary
    halves = [np.minimum(*state.count(among=side, at=side)) for side in (below, above)]
    return best_row(np.maximum(*halves), below | above)


def minmax(state: State) -> Floats:
    """The gain under the lowest optimum plus that under the highest."""
    return state.gains(state.extremes)


def optrel(state: State) -> Floats:
    """The mean gain over all optima."""
    lowest, highest = state.extremes
    functions = lowest[None] if np.array_equal(lowest, highest) else state.functions()[0]
    return state.gains(functions, leaders_only=True) / len(functions)


def reciprocal(excess: float) -> float:
    return 1 / (1 + excess)


def wrel(state: State, within: int = 1, weight: Weight = reciprocal) -> Floats:
    """The gains under all near-optimal functions, each weighted by how far its loss exceeds the optimum."""
    functions, excess = state.functions(within)
    distinct, place = np.unique(excess, return_inverse=True)
    weights = np.array([_weight_at(each, weight) for each in distinct.tolist()])
    return state.gains(functions, weights[place], leaders_only=True)


def _weight_at(excess: float, weight: Weight) -> float:
    try:
        found = weight(excess)
    except ZeroDivisionError:
        found = math.inf
    if not isinstance(found, Real | np.bool_) or not 0 <= float(found) < math.inf:
        raise MonooptError(
            f"The weight for an excess of {excess:g} is {found!r}. Return a finite number, 0 or more."
        )
    return float(found)


CONDITIONS: dict[str, Part] = {"unique-optimum": unique_optimum, "decided-many": decided_many}
REPAIRS: dict[str, Part] = {
    "random": random_row,
    "conservative": conservative,
    "midway": midway,
    "boundary": random_boundary,
}
SCORES: dict[str, Part] = {"minmax": minmax, "optrel": optrel, "wrel": wrel}
WEIGHTS: dict[str, Weight] = {"reciprocal": reciprocal}


def best_row(scores: Array, among: Bools) -> int | None:
    """The first row of ``among`` with the highest score. Scores that differ only by rounding are tied."""
    rows = among.nonzero()[0]
    if not len(rows):
        return None
    scores = scores[rows]
    top = float(scores.max())
    return int(rows[(scores >= top * (1 - math.copysign(ROUNDING, top))).argmax()])


def _draw(state: State, among: Bools) -> int | None:
    rows = np.flatnonzero(among)
    return int(rows[state.rng.integers(len(rows))]) if len(rows) else None


def find_function(choice: Any, option: str, built_in: Mapping[str, Any]) -> Any:
    """A function given as itself, by a built-in name, or as ``module:function``."""
    if isinstance(choice, str) and choice in built_in:
        return built_in[choice]
    found = choice
    if isinstance(choice, str) and ":" in choice:
        try:
            found = pkgutil.resolve_name(choice)
        except (ImportError, AttributeError, ValueError) as error:
            raise MonooptError(
                f"The {option} {choice!r} cannot be imported: {error}. Check both names."
            ) from error
    if not callable(found):
        advice = f"Choose from {', '.join(built_in)}, or give" if built_in else "Give"
        raise MonooptError(
            f"There is no {option} {choice!r}. {advice} a function of your own, as itself or as "
            "'module:function'."
        )
    return found
