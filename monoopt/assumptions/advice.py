"""Warnings about a problem that is probably not what its author meant, but not plainly enough to refuse it.

Python and the command line share each text, so it names the way out for both.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.assumptions.codes import about_codes, likely_codes
from monoopt.assumptions.directions import SAMPLE, fit_criteria
from monoopt.assumptions.effects import MOST_STEPS, AdditiveFit, Estimate, standard_ranks
from monoopt.assumptions.pairs import estimate_comparability, sample_with_partners
from monoopt.assumptions.steps import has_uneven_steps, places_on_full_scale
from monoopt.errors import MonooptWarning
from monoopt.messages import chain_of, quote
from monoopt.model.as_is import AsIs
from monoopt.model.columns import Column
from monoopt.model.scale import Scale
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.statement import Statement

MOST_CLASSES = 20  # a label with more values than this may be a measurement

_found: WeakKeyDictionary[Statement, list[str]] = WeakKeyDictionary()


def quick_advice(statement: Statement) -> list[str]:
    """The part that costs no time. A problem without labels of its own, as learners state, gets none."""
    if statement.cost_table is not None:
        return []
    return [*_about_the_scale(statement), *_about_codes(statement.order, statement.as_is)]


def full_advice(statement: Statement) -> list[str]:
    """All of it. It is worked out once for each problem."""
    if statement not in _found:
        counts = (statement.observed >= 0) & (statement.weights.units > 0)
        if statement.rules.exempt is not None:
            counts &= ~statement.rules.exempt
        found = about_the_order(statement.order, statement.as_is, statement.observed, counts, statement.scale)
        _found[statement] = [*_about_the_scale(statement), *found]
    return _found[statement]


def warn_quickly(statement: Statement) -> None:
    warn(quick_advice(statement))


def warn_fully(statement: Statement) -> None:
    warn(full_advice(statement))


def warn(advice: Iterable[str]) -> None:
    for text in advice:
        warnings.warn(text, MonooptWarning, stacklevel=4)


def about_the_order(
    order: StatedOrder, as_is: AsIs, labels: Array, counts: Bools, scale: Scale | None
) -> Iterator[str]:
    """``labels`` are ranks on the scale or, without one, measurements. ``counts`` marks the rows with one."""
    yield from _about_codes(order, as_is)
    if isinstance(order, Criteria):
        if len(rows := sample_with_partners(order, np.flatnonzero(counts), SAMPLE)) > 2:
            yield from _about_directions(order.take(rows), labels[rows], scale)
        yield from about_comparability(order)
    elif order.n_rows > 1 and (order.tails == order.heads).all():
        yield "Hardly any rows are comparable: the graph has no edges, so any labels pass as monotone."


def _about_the_scale(statement: Statement) -> Iterator[str]:
    scale = statement.scale
    if not scale.is_inferred or len(scale) < 2:
        return
    values = scale.array.astype(float)
    if not np.isfinite(values).all():
        return
    if statement.votes is None and not statement.as_is.label and (codes := likely_codes(scale.array)):
        yield about_codes("The label", codes, values[statement.observed[statement.observed >= 0]])
    counts_steps = any("l1" in loss.name or "squared" in loss.name for loss in statement.losses)
    if len(scale) > max(MOST_CLASSES, statement.n_rows / 4):
        yield (
            f"The label has {len(scale)} values in {statement.n_rows} rows, and a loss counts ranks on that "
            "scale, not values. If it is a measurement, fit it with `monoopt regress` (monoopt.regress in "
            "Python), or cut it into classes with --cut-points."
        )
    elif counts_steps and has_uneven_steps(values):
        yield (
            f"The scale {chain_of(scale.levels)} has uneven gaps, and the loss counts ranks, not values: "
            "each of these steps counts as one. Declare the levels, with any that no row has. If the label "
            "is a measurement, fit it with `monoopt regress` (monoopt.regress in Python)."
        )
    if any(statement.rules.caps.values()) and places_on_full_scale(values) is not None:
        at = int(np.diff(values).argmax())
        yield (
            f"The scale {chain_of(scale.levels)} has gaps, and a cap counts steps on it: from "
            f"{scale.levels[at + 1]} to {scale.levels[at]} is one step. Declare the levels, with any that no "
            "row has."
        )


def _about_codes(order: StatedOrder, as_is: AsIs) -> Iterator[str]:
    for column in order.columns if isinstance(order, Criteria) else ():
        values = column.values if column.blank is None else column.values[~column.blank]
        if column.levels is None and column.name not in as_is.columns and (codes := likely_codes(values)):
            yield about_codes(f"Criterion {quote(column.name)}", codes, values)


class Misorder(NamedTuple):
    """Levels whose order the data clearly contradict."""

    criterion: Any  # its name, or None for the label
    levels: Sequence[Any]
    better: Sequence[Any]


def misorders(order: Criteria, labels: Array, counts: Bools, scale: Scale | None) -> list[Misorder]:
    rows = sample_with_partners(order, np.flatnonzero(counts), SAMPLE)
    order, labels = order.take(rows), labels[rows]
    return list(_misorders(order, labels, scale, _fit(order, labels)))


def _are_stepped(order: Criteria) -> list[bool]:
    return [0 < len(each.named_levels) <= min(MOST_STEPS, order.n_rows / 4) for each in order.columns]


def _fit(order: Criteria, labels: Array) -> AdditiveFit:
    return fit_criteria(order, _are_stepped(order)).fit(standard_ranks(labels))


def _about_directions(order: Criteria, labels: Array, scale: Scale | None) -> Iterator[str]:
    fit = _fit(order, labels)
    trends = [fit.trend(at) for at in range(len(order.columns))]
    if scale and sum(each.is_negative for each in trends) > 1 and all(each.z < 2 for each in trends):
        yield (
            f"No criterion rises with the label, so its scale, {chain_of(scale.levels)}, may be upside down. "
            "The levels must run from lowest to highest: reverse them, or set the label's direction."
        )
    found = {each.criterion: each for each in _misorders(order, labels, scale, fit)}
    for name, levels, better in found.values():
        yield (
            f"The declared order of the levels of {'the label' if name is None else quote(name)} looks "
            f"wrong: {chain_of(levels)}. The data suggests {chain_of(better)}. Nothing was reordered."
        )
    for column, trend in zip(order.columns, trends, strict=True):
        if trend.is_negative and column.name not in found:
            yield _against(column)


def _against(column: Column) -> str:
    better, way_out, key = (
        ("increasing", "drop it from", "up") if column.decreasing else ("decreasing", "add it to", "down")
    )
    order = f" (levels {chain_of(column.named_levels)})" if column.named_levels else ""
    return (
        f"Criterion {quote(column.name)}{order} runs against its direction: given the other criteria, it "
        f"fits better as {better}. Nothing was flipped. If you agree, {way_out} --decreasing (decreasing= in "
        f'Python, direction = "{key}" in a model file).'
    )


def _misorders(order: Criteria, labels: Array, scale: Scale | None, fit: AdditiveFit) -> Iterator[Misorder]:
    for at, (column, is_stepped) in enumerate(zip(order.columns, _are_stepped(order), strict=True)):
        if is_stepped and fit.is_misordered(at):
            best = [~value for value in fit.best_order(at)[::-1]] if column.decreasing else fit.best_order(at)
            yield Misorder(column.name, column.named_levels, [column.named_levels[rank] for rank in best])
    if scale and not scale.is_inferred:
        yield from _misordered_scale(scale, labels, fit.fitted)


def _misordered_scale(scale: Scale, ranks: Ints, fitted: Floats) -> Iterator[Misorder]:
    """Rows of a higher class should stand higher on the criteria. Plain ranks are in no doubt."""
    counts = np.bincount(ranks)
    present = np.flatnonzero(counts >= 5)
    if len(present) < 3 or scale.levels == tuple(range(len(scale))):
        return
    means = np.bincount(ranks, fitted) / np.maximum(counts, 1)
    spread = (fitted - means[ranks]).std() + 1e-9
    for low, high in pairwise(present):
        if Estimate(
            means[high] - means[low], spread * np.sqrt(1 / counts[low] + 1 / counts[high])
        ).is_step_down:
            yield Misorder(
                None, scale.levels, [scale.levels[at] for at in present[np.argsort(means[present])]]
            )
            return


def about_comparability(order: StatedOrder) -> Iterator[str]:
    if not isinstance(order, Criteria) or order.n_rows < 2 or (len(order.columns) < 2 and not order.segments):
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
