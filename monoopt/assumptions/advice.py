"""Warnings about a problem that is valid but probably not what its author meant. Nothing is ever changed.

Python and the command line share each text, so it names the way out for both.
"""

import warnings
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from monoopt.arrays import Array
from monoopt.assumptions.codes import likely_codes
from monoopt.assumptions.comparability import estimate_comparability
from monoopt.assumptions.directions import about_directions
from monoopt.errors import MonooptWarning
from monoopt.messages import chain_of, listing, plural, quote
from monoopt.model.scale import Scale
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.statement import Statement

MOST_CLASSES = 20  # a label with more values than this may be a measurement

_examined: WeakKeyDictionary[Statement, list[str]] = WeakKeyDictionary()


def warn_quickly(statement: Statement) -> None:
    """The warnings that cost no time. A problem without labels of its own, as learners pose, gets none."""
    if statement.cost_table is None:
        warn([*_about_the_scale(statement), *_about_codes(statement.order)])


def warn_fully(statement: Statement) -> None:
    """All warnings. They are worked out once for each problem."""
    if statement not in _examined:
        labelled = statement.observed >= 0
        labelled &= True if statement.rules.exempt is None else ~statement.rules.exempt
        found = about_the_order(statement.order, statement.observed, labelled, statement.scale)
        _examined[statement] = [*_about_the_scale(statement), *found]
    warn(_examined[statement])


def warn(advice: Iterable[str]) -> None:
    for text in advice:
        warnings.warn(text, MonooptWarning, stacklevel=4)


def about_the_order(order: StatedOrder, labels: Array, labelled: Array, scale: Scale | None) -> Iterator[str]:
    yield from _about_codes(order)
    if isinstance(order, Criteria):
        yield from about_directions(order, labels, np.flatnonzero(labelled), scale)
        yield from _about_comparability(order)
    elif order.n_rows > 1 and (order.tails == order.heads).all():
        yield "Hardly any rows are comparable: the graph has no edges, so any labels pass as monotone."


def has_uneven_steps(levels: Array) -> bool:
    steps = np.diff(levels.astype(float))
    return bool(len(steps) > 1 and not np.allclose(steps, steps[0], atol=0))


def _about_the_scale(statement: Statement) -> Iterator[str]:
    scale = statement.scale
    if not scale.is_inferred or len(scale) < 2:
        return
    values = scale.array.astype(float)
    if not np.isfinite(values).all():
        return
    if statement.votes is None and (codes := likely_codes(scale.array)):
        yield about_code(
            "The label", codes, int(np.isin(values, codes)[statement.observed[statement.observed >= 0]].sum())
        )
    is_uneven, chain = has_uneven_steps(values), chain_of(scale.levels)
    counts_steps = any("l1" in loss.name or "squared" in loss.name for loss in statement.losses)
    if len(scale) > max(MOST_CLASSES, statement.n_rows / 4):
        yield (
            f"The label has {len(scale)} values in {statement.n_rows} rows, and a loss counts ranks on that "
            "scale, not values. If it is a measurement, fit it with `monoopt regress` (monoopt.regress in "
            "Python), or cut it into classes with --cut-points."
        )
    elif is_uneven and counts_steps:
        yield (
            f"The scale {chain} has uneven gaps, and the loss counts ranks, not values: each of these steps "
            "counts as one. Declare the levels, with any that no row has. If the label is a measurement, fit "
            "it with `monoopt regress` (monoopt.regress in Python)."
        )
    has_gaps = is_uneven or ((values % 1 == 0).all() and np.diff(values).max() > 1)
    if has_gaps and any(statement.rules.caps.values()):
        at = int(np.diff(values).argmax())
        yield (
            f"The scale {chain} has gaps, and a cap counts steps on it: from {scale.levels[at + 1]} to "
            f"{scale.levels[at]} is one step. Declare the levels, with any that no row has."
        )


def _about_codes(order: StatedOrder) -> Iterator[str]:
    for column in order.columns if isinstance(order, Criteria) else ():
        values = column.values if column.blank is None else column.values[~column.blank]
        if column.levels is None and (codes := likely_codes(values)):
            yield about_code(f"Criterion {quote(column.name)}", codes, int(np.isin(values, codes).sum()))


def about_code(subject: str, codes: list[int | float], count: int) -> str:
    shown = [str(code).removesuffix(".0") for code in codes]
    return (
        f"{subject} holds {listing(shown)} in {plural(count, 'row')}, far outside its other values. That is "
        f"a likely code for a missing value, but it was read as a number. If it is one, say "
        f"--missing-code={shown[0]} (missing_codes in a model file; in Python, make those cells blank)."
    )


def _about_comparability(order: Criteria) -> Iterator[str]:
    if order.n_rows < 2 or (len(order.columns) < 2 and not order.segments):
        return
    if estimate_comparability(order, 5_000).share > 0.03:  # so far above the bar that few pairs tell
        return
    found = estimate_comparability(order)
    if found.share < 0.01 and found.share * found.partners < 10:
        extent = f"about {found.share:.2%} of pairs, on {len(order.columns)} criteria"
        extent = extent if found.partners else "each is alone in its segment"
        yield (
            f"Hardly any rows are comparable ({extent}), "
            "so almost any labels pass as monotone. Check the directions, and keep only the criteria and "
            "segments that matter. `monoopt suspects` (Problem.suspects in Python) finds likely wrong labels "
            "even where few rows compare."
        )
