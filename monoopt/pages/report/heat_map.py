"""Old against new labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from monoopt.arrays import Ints

_MOST_BANDS = 24


@dataclass(frozen=True)
class Cell:
    count: int
    move: str  # "up", "down" or "none"
    heat: float  # from 0 to 1, among the cells off the diagonal


@dataclass(frozen=True)
class HeatMap:
    names: list[str]
    lines: list[tuple[str, list[Cell]]]  # one for each old label
    totals: list[int]  # of the new labels
    levels_per_band: int


def draw_heat_map(levels: Sequence[Any], old: Ints, new: Ints) -> HeatMap:
    """A long scale is drawn in bands of neighbouring levels. Rows without a label get a line of their own."""
    width = -(-len(levels) // _MOST_BANDS)
    bands = [levels[start : start + width] for start in range(0, len(levels), width)]
    names = [str(band[0]) if len(band) == 1 else f"{band[0]} to {band[-1]}" for band in bands]
    size = len(names)
    old_band = np.where(old < 0, size, old.astype(np.int64) // width)
    counts = np.bincount(old_band * size + new // width, minlength=(size + 1) * size).reshape(-1, size)
    hottest = counts[:size][~np.eye(size, dtype=bool)].max(initial=1)

    def cell(before: int, after: int) -> Cell:
        count = int(counts[before, after])
        if before in (after, size):
            return Cell(count, "none", 0)
        return Cell(count, "up" if after > before else "down", round(float(count / hottest) ** 0.5, 2))

    old_names = [*names, "no label"] if counts[size].any() else names
    lines = [(name, [cell(before, after) for after in range(size)]) for before, name in enumerate(old_names)]
    return HeatMap(names, lines, counts.sum(axis=0).tolist(), width)
