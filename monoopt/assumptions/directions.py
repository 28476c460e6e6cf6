"""Do the labels bear out the declared directions, and the declared orders of levels?"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from monoopt.arrays import Array, Floats, Ints
from monoopt.assumptions.effects import MISPLACED, MOST_STEPS, AdditiveFit, Estimate, sample_rows
from monoopt.messages import chain_of, quote
from monoopt.model.columns import Column
from monoopt.model.scale import Scale
from monoopt.model.stated_order import Criteria

_SAMPLE = 20_000


def about_directions(order: Criteria, labels: Array, rows: Ints, scale: Scale | None) -> Iterator[str]:
    """``labels`` are ranks on the scale or, without one, measurements. Only ``rows`` have one."""
    rows = rows[sample_rows(len(rows), _SAMPLE)]
    if len(rows) < 3:
        return
    order, labels = order.take(rows), labels[rows]
    stepped = [0 < len(_levels(each)) <= min(MOST_STEPS, len(rows) / 4) for each in order.columns]
    # Segments and blanks may differ in their general level, which must not be put down to a criterion.
    groups = [each.values for each in order.segments if len(np.unique(each.values)) <= 3 * MOST_STEPS]
    groups += [each.blank.astype(np.int8) for each in order.columns if each.blank is not None]
    fit = AdditiveFit([*map(_rising, order.columns), *groups], stepped + [True] * len(groups)).fit(labels)

    positions = range(len(order.columns))
    against = [fit.runs_against(position) for position in positions]
    if scale and sum(against) > 1 and all(fit.trend(position).sureness < 2 for position in positions):
        yield (
            f"No criterion rises with the label, so its scale, {chain_of(scale.levels)}, may be upside down. "
            "The levels must run from lowest to highest: reverse them, or set the label's direction."
        )
    for position, column in enumerate(order.columns):
        if stepped[position] and fit.is_misordered(position):
            best = [~value for value in fit.best_order(position)[::-1]] if column.decreasing else None
            best = best or fit.best_order(position)
            yield _misplaced(quote(column.name), _levels(column), best, "Given the other criteria")
        elif against[position]:
            yield _against(column)
    if scale and not scale.is_inferred:
        yield from _about_the_scale(scale, labels, fit.fitted)


def _levels(column: Column) -> list[Any]:
    """Those that were declared. An array holds values that order themselves."""
    return [] if column.levels is None or isinstance(column.levels, np.ndarray) else list(column.levels)


def _rising(column: Column) -> Array:
    values = column.values.view(np.int64) if column.values.dtype.kind in "mM" else column.values
    if column.decreasing:
        return -values if values.dtype.kind == "f" else ~values  # which cannot overflow
    return values


def _against(column: Column) -> str:
    better, way_out, key = (
        ("increasing", "drop it from", "up") if column.decreasing else ("decreasing", "add it to", "down")
    )
    order = f" (levels {chain_of(levels)})" if (levels := _levels(column)) else ""
    return (
        f"Criterion {quote(column.name)}{order} runs against its direction: given the other criteria, it "
        f"fits better as {better}. Nothing was flipped. If you agree, {way_out} --decreasing (decreasing= in "
        f'Python, direction = "{key}" in a model file).'
    )


def _misplaced(name: str, levels: Sequence[Any], order: Sequence[int], basis: str) -> str:
    return (
        f"The declared order of the levels of {name} looks wrong: {chain_of(levels)}. {basis}, the data "
        f"suggests {chain_of([levels[rank] for rank in order])}. Nothing was reordered."
    )


def _about_the_scale(scale: Scale, ranks: Ints, fitted: Floats) -> Iterator[str]:
    """Rows of a higher class should look better on the criteria. Plain ranks are in no doubt."""
    counts = np.bincount(ranks)
    present = np.flatnonzero(counts >= 5)
    if len(present) < 3 or scale.levels == tuple(range(len(scale))):
        return
    means = np.bincount(ranks, fitted) / np.maximum(counts, 1)
    spread = (fitted - means[ranks]).std() + 1e-9
    for low, high in pairwise(present):
        rise = means[high] - means[low]
        if Estimate(rise, rise / spread / np.sqrt(1 / counts[low] + 1 / counts[high])).is_below(MISPLACED):
            order = present[np.argsort(means[present])].tolist()
            yield _misplaced("the label", scale.levels, order, "Judged by the criteria")
            return
