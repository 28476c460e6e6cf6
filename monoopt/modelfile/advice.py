"""Warnings about a model that is valid but probably not what its author meant. Nothing is ever changed."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptWarning
from monoopt.messages import chain_of, quote
from monoopt.modelfile.criteria import Criterion
from monoopt.modelfile.dataset import Dataset
from monoopt.review.effects import MISPLACED, MOST_STEPS, AdditiveFit, Estimate, sample_rows
from monoopt.tables.levels import Level, names_in

_SAMPLE = 20_000
_PAIRS = 200_000


def warn_about(data: Dataset) -> None:
    for examine in (_about_the_label, _about_directions, _about_comparability):
        for advice in examine(data):
            warnings.warn(advice, MonooptWarning, stacklevel=2)


def _about_the_label(data: Dataset) -> Iterator[str]:
    count = len(data.label.levels)
    if data.spec.label.levels is None and not data.spec.label.cut_points and count > max(20, data.n_rows / 4):
        yield (
            f"The label {quote(data.label.name)} has {count} values in {data.n_rows} rows, and a loss counts "
            "steps on that scale, not amounts. If it is a measurement, consider --cut-points."
        )


def _about_directions(data: Dataset) -> Iterator[str]:
    if data.label.measurements is not None:
        return
    rows = np.flatnonzero(data.label.ranks >= 0)
    rows = rows[sample_rows(len(rows), _SAMPLE)]
    if not data.criteria or len(rows) < 3:
        return
    ranks = data.label.ranks[rows]
    columns = [criterion.rising()[rows] for criterion in data.criteria]
    stepped = [0 < len(each.levels or ()) <= min(MOST_STEPS, len(rows) / 4) for each in data.criteria]
    groups = [names_in(column)[1][rows] for column in data.segments]
    # Segments may differ in their general level, which must not be put down to a criterion.
    groups = [codes for codes in groups if len(np.unique(codes)) <= 3 * MOST_STEPS]
    fit = AdditiveFit(columns + groups, stepped + [True] * len(groups)).fit(ranks)

    against = [fit.runs_against(position) for position in range(len(columns))]
    if sum(against) > 1 and all(fit.trend(position).sureness < 2 for position in range(len(columns))):
        yield (
            f"No criterion rises with the label {quote(data.label.name)}, so its scale, "
            f"{chain_of(data.label.levels)}, may be upside down. Reverse --levels, or set its direction."
        )
    for position, criterion in enumerate(data.criteria):
        if stepped[position] and fit.is_misordered(position):
            sign = -1 if criterion.decreasing else 1
            order = [sign * value for value in fit.best_order(position)[::sign]]
            yield _misplaced(criterion.name, criterion.levels or (), order, "Given the other criteria")
        elif against[position]:
            yield _against(criterion)
    is_named = any(isinstance(level, str) for level in data.label.levels)
    if (data.spec.label.levels or is_named) and not data.spec.label.cut_points:
        yield from _about_the_scale(data, ranks, fit.fitted)


def _against(criterion: Criterion) -> str:
    better, way_out = (
        ("increasing", 'drop it from --decreasing (direction = "up" in a model file)')
        if criterion.decreasing
        else ("decreasing", 'add it to --decreasing (direction = "down" in a model file)')
    )
    order = f" (levels {chain_of(criterion.levels)})" if criterion.levels else ""
    return (
        f"Criterion {quote(criterion.name)}{order} runs against its direction: given the other criteria, it "
        f"fits better as {better}. Nothing was flipped. If you agree, {way_out}."
    )


def _misplaced(name: str, levels: Sequence[Level], order: Sequence[int], basis: str) -> str:
    return (
        f"The declared order of the levels of {quote(name)} looks wrong: {chain_of(levels)}. {basis}, the "
        f"data suggests {chain_of([levels[rank] for rank in order])}. Nothing was reordered."
    )


def _about_the_scale(data: Dataset, ranks: Ints, fitted: Floats) -> Iterator[str]:
    """Rows of a higher class should look better on the criteria."""
    counts = np.bincount(ranks)
    present = np.flatnonzero(counts >= 5)
    if len(present) < 3:
        return
    means = np.bincount(ranks, fitted) / np.maximum(counts, 1)
    spread = (fitted - means[ranks]).std() + 1e-9
    for low, high in pairwise(present):
        rise = means[high] - means[low]
        if Estimate(rise, rise / spread / np.sqrt(1 / counts[low] + 1 / counts[high])).is_below(MISPLACED):
            order = present[np.argsort(means[present])].tolist()
            yield _misplaced(data.label.name, data.label.levels, order, "Judged by the criteria")
            return


def _about_comparability(data: Dataset) -> Iterator[str]:
    if len(data.criteria) < 2:
        return
    first, second, partners = _pairs_within_segments(data)
    if not len(first):
        return
    drawn = len(first)
    below = above = np.ones(drawn, bool)
    for criterion in data.criteria:
        one, other = criterion.values[first], criterion.values[second]
        one, other = (other, one) if criterion.decreasing else (one, other)
        below, above = below & (one <= other), above & (one >= other)
        kept = below | above
        first, second, below, above = first[kept], second[kept], below[kept], above[kept]
    share = len(first) / drawn
    if share < 0.01 and share * partners < 10:
        yield (
            f"Hardly any rows are comparable (about {share:.2%} of pairs, on {len(data.criteria)} "
            "criteria), so almost any labels pass as monotone. Check the directions, and keep only the "
            "criteria that matter."
        )


def _pairs_within_segments(data: Dataset) -> tuple[Ints, Ints, float]:
    """Random pairs of different rows, and how many others a row has in its segment on average."""
    segment = np.zeros(data.n_rows, np.int64)
    for column in data.segments:
        names, codes = names_in(column)
        segment = np.unique(segment * len(names) + codes, return_inverse=True)[1]
    by_segment, sizes = np.argsort(segment, kind="stable"), np.bincount(segment)
    starts = np.cumsum(sizes) - sizes
    random = np.random.default_rng(0)
    first = random.integers(data.n_rows, size=min(_PAIRS, 40 * data.n_rows + 2000))
    second = by_segment[starts[segment[first]] + random.integers(sizes[segment[first]])]
    differ = first != second
    return first[differ], second[differ], float(sizes[segment[first]].mean() - 1)
