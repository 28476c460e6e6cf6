"""Gaps in a scale that nobody declared. Does the repair depend on the levels that may be missing there?"""

from dataclasses import replace
from functools import reduce
from math import gcd
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import InfeasibleError, MonooptError
from monoopt.limits import MAX_LEVELS
from monoopt.messages import chain_of
from monoopt.model.loss import make_loss
from monoopt.model.scale import Scale
from monoopt.model.statement import Statement


def has_uneven_steps(levels: Array) -> bool:
    steps = np.diff(levels.astype(float))
    return bool(len(steps) > 1 and not np.allclose(steps, steps[0], atol=0))


def places_on_full_scale(levels: Array) -> Ints | None:
    """The rank that each level would have if none were missing between them. None if there is no gap.

    >>> [places_on_full_scale(np.array(each)) for each in ([1, 5], [0.5, 1, 2], [10, 20, 30], [-1, 1])]
    [array([0, 4]), array([0, 1, 3]), None, None]
    """
    values = levels.astype(float)
    if len(values) < 2 or not np.isfinite(values).all() or values.tolist() == [-1, 1]:
        return None
    offsets = values - values[0]
    if (values % 1).any():
        if not has_uneven_steps(values):
            return None
        step = np.diff(values).min()
    else:
        common = reduce(gcd, map(int, values))
        step = common if common % 10 == 0 or (common % 5 == 0 and len(values) > 2) else 1
    # A scale that would be too long keeps its proportions.
    step = max(step, offsets[-1] / max(MAX_LEVELS - len(values), 1))
    places = np.append(0, np.cumsum(np.maximum(np.rint(np.diff(offsets) / step), 1))).astype(int)
    return places if len(values) <= places[-1] < MAX_LEVELS else None


def refuse_gaps(statement: Statement) -> None:
    """Under l1 or zero-one alone, and without caps, the same labels are optimal whatever the gaps."""
    scale, names = statement.scale, {loss.name for loss in statement.losses}
    if (
        not scale.is_inferred
        or statement.as_is.label
        or statement.cost_table is not None
        or "custom" in names
    ):
        return
    has_caps = any(statement.rules.caps.values())
    if not has_caps and (names == {"l1"} or names == {"zero-one"}):
        return
    if statement.votes is not None or (places := places_on_full_scale(scale.array)) is None:
        return
    plain = replace(statement, constraints=(), previous=None)
    ours, other = _repair(plain), _repair(_spread(plain, places))
    if ours is None or (other is not None and np.array_equal(_moved(ours, places), other)):
        return
    at = int(np.diff(places).argmax())
    raise MonooptError(
        f"No scale was declared, and the labels that occur, {chain_of(scale.levels)}, have gaps. "
        f"{'The caps count' if has_caps else 'The loss counts'} steps, so the repair depends on whether it "
        f"is one step from {scale.levels[at]} to {scale.levels[at + 1]}. List the whole scale with --levels "
        "(levels= in Python). If the label is a measurement, fit it with `monoopt regress`."
    )


def _repair(statement: Statement) -> Ints | None:
    from monoopt.solvers.formulation.instance import Instance
    from monoopt.solvers.solve import solve

    try:
        return np.asarray(solve(Instance(statement), "auto", "closest", None).ranks)
    except InfeasibleError:
        return None


def _moved(ranks: Any, places: Ints) -> Any:
    return None if ranks is None else np.where(ranks < 0, -1, places[ranks]).astype(np.int32)


def _spread(statement: Statement, places: Ints) -> Statement:
    """The same problem, with its levels at these places on a longer scale."""
    scale, rules = Scale(range(places[-1] + 1)), statement.rules
    decided = rules.decisions and replace(
        rules.decisions,
        accepted_ranks=_moved(rules.decisions.accepted_ranks, places),
        proposed_ranks=_moved(rules.decisions.proposed_ranks, places),
    )
    return replace(
        statement,
        scale=scale,
        observed=_moved(statement.observed, places),
        losses=tuple(make_loss(loss.name, scale) for loss in statement.losses),
        rules=replace(
            rules, lower=_moved(rules.lower, places), upper=_moved(rules.upper, places), decisions=decided
        ),
    )
