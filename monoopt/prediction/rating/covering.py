"""Cover the rows of each rank with thresholds that admit no row of a lower rank.

A rule grows from one row that no rule covers yet. It takes that row's conditions until it covers no row with
a lower label, sheds those that it can spare, and is loosened as far as the lower rows allow. Rules whose rows
all have another rule are then dropped. Rules of this form are those of Kotłowski and Słowiński (2009).
"""

import numpy as np

from monoopt.arrays import Ints
from monoopt.compiling.jit import kernel, step
from monoopt.progress import checkpoint

_WORK_IN_A_SLICE = 20_000_000


def cover(cells: Ints, segments: Ints, ranks: Ints, counts: Ints) -> tuple[Ints, Ints, Ints]:
    """For each rule: the row that it grew from, its thresholds (-1 for none), and the count of its rows.

    ``cells`` has a line of whole numbers from 0 for each row. The rows are sorted by segment and then rank.
    """
    groups = segments * (int(ranks.max(initial=0)) + 1) + ranks
    # For each row, where its segment starts, where its rank starts and ends, and where its segment ends.
    ends = [(segments, "left"), (groups, "left"), (groups, "right"), (segments, "right")]
    spans = np.column_stack([np.searchsorted(each, each, side) for each, side in ends])  # type: ignore[call-overload]
    heights = np.zeros(len(ranks))
    for line in cells.T:
        distinct, positions = np.unique(spans[:, 1] * len(ranks) + line, return_inverse=True)
        first, stop = (np.searchsorted(distinct, spans[:, end] * len(ranks)) for end in (1, 2))
        heights += (positions - first) / (stop - first)
    seeds = np.lexsort((heights, groups))
    seeds = seeds[ranks[seeds] > 0]

    size = _WORK_IN_A_SLICE // (int((spans[:, 3] - spans[:, 0]).max(initial=1)) * cells.shape[1]) + 1
    thresholds, covers, sizes = np.full_like(cells, -1), *np.zeros((2, len(ranks)), dtype=np.int64)
    for start in range(0, len(seeds), size):
        checkpoint("Finding rules", start, len(seeds))
        _grow_rules(cells, spans, seeds[start : start + size], thresholds, covers, sizes)
    seeds = seeds[sizes[seeds] > 0]
    seeds = seeds[np.lexsort((sizes[seeds], groups[seeds]))]
    for start in range(0, len(seeds), size):
        checkpoint("Dropping spare rules", start, len(seeds))
        _drop_spare_rules(cells, spans, seeds[start : start + size], thresholds, covers, counts, sizes)
    seeds = seeds[sizes[seeds] > 0]
    return seeds, thresholds[seeds], sizes[seeds]


@kernel
def _grow_rules(cells: Ints, spans: Ints, seeds: Ints, thresholds: Ints, covers: Ints, sizes: Ints) -> None:
    """``covers`` counts the rules of each row, and ``sizes`` the rows of its own rank that a rule covers."""
    for seed in seeds:
        if covers[seed] > 0:
            continue
        first, start, stop = spans[seed, 0], spans[seed, 1], spans[seed, 2]
        chosen = _choose_conditions(cells, seed, first, start, stop, covers)
        _shed_and_loosen(cells, seed, first, start, stop, chosen, thresholds)
        for row in range(start, stop):
            if _meets(cells, row, thresholds, seed):
                covers[row] += 1
                sizes[seed] += 1


@kernel
def _choose_conditions(cells: Ints, seed: int, first: int, start: int, stop: int, covers: Ints) -> Ints:
    """Each condition in turn leaves the greatest share of wanted rows among those that pass."""
    width = cells.shape[1]
    passing, chosen = np.empty(stop - first, np.int64), np.empty(width, np.int64)
    passes = np.empty((2, width), np.int64)  # on each column, of the lower rows and of the wanted ones
    n_passing, n_lower, n_chosen = 0, start - first, 0
    for row in range(first, stop):
        if row < start or covers[row] == 0:
            passing[n_passing] = row
            n_passing += 1
    while n_lower > 0:
        passes.fill(0)
        for item in range(n_passing):
            row, kind = passing[item], int(item >= n_lower)
            for at in range(width):
                passes[kind, at] += cells[row, at] >= cells[seed, at]
        best, best_share = 0, -1.0
        for at in range(width):
            share = passes[1, at] / (passes[0, at] + passes[1, at])
            is_better = share > best_share or (share == best_share and passes[1, at] >= passes[1, best])
            if passes[0, at] < n_lower and is_better:
                best, best_share = at, share
        if best_share < 0:  # only in a file that was edited, whose rows are not monotone
            break
        chosen[n_chosen] = best
        kept = 0
        for item in range(n_passing):
            passing[kept] = passing[item]
            kept += int(cells[passing[item], best] >= cells[seed, best])
        n_passing, n_lower, n_chosen = kept, passes[0, best], n_chosen + 1
    return chosen[:n_chosen]


@kernel
def _shed_and_loosen(
    cells: Ints, seed: int, first: int, start: int, stop: int, chosen: Ints, thresholds: Ints
) -> None:
    failures = np.empty(start - first, np.int32)  # how many conditions keep each lower row out
    failures.fill(0)
    for at in chosen:
        thresholds[seed, at] = cells[seed, at]
        for row in range(first, start):
            failures[row - first] += cells[row, at] < cells[seed, at]
    # Shedding comes first: a condition that is needed stays so, however the others are loosened.
    for turn in range(2 * len(chosen)):
        at = chosen[turn % len(chosen)]
        old, blocking = thresholds[seed, at], -1
        for row in range(first, start):
            if failures[row - first] == 1 and cells[row, at] < old:
                blocking = max(blocking, cells[row, at])
        new = -1 if blocking < 0 else old
        if turn >= len(chosen):
            for row in range(start, stop):
                if blocking < cells[row, at] < new:
                    new = cells[row, at]
        if new < old:
            thresholds[seed, at] = new
            for row in range(first, start):
                failures[row - first] -= new <= cells[row, at] < old


@kernel
def _drop_spare_rules(
    cells: Ints, spans: Ints, seeds: Ints, thresholds: Ints, covers: Ints, counts: Ints, sizes: Ints
) -> None:
    """``sizes`` becomes 0 for a rule that is dropped, and else the count of all the rows that meet it."""
    for seed in seeds:
        is_needed = False
        for row in range(spans[seed, 1], spans[seed, 2]):
            is_needed = is_needed or (covers[row] == 1 and _meets(cells, row, thresholds, seed))
        sizes[seed] = 0
        for row in range(spans[seed, 1], spans[seed, 3] if is_needed else spans[seed, 2]):
            if _meets(cells, row, thresholds, seed):
                sizes[seed] += counts[row] if is_needed else 0
                covers[row] -= 0 if is_needed else 1


@step
def _meets(cells: Ints, row: int, thresholds: Ints, rule: int) -> bool:
    met = True
    for at in range(cells.shape[1]):
        met &= cells[row, at] >= thresholds[rule, at]
    return met
