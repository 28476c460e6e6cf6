"""Old against new labels, counted for a heat map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.display import axes_or_new, plot_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MOST_BANDS, _COMMONEST = 24, 5


@dataclass(frozen=True, eq=False)
class Moves:
    """A long scale is counted in bands of neighbouring levels. Rows that had no label get a last line."""

    old_names: list[str]
    new_names: list[str]
    counts: Ints
    levels_per_band: int
    raised: int
    lowered: int

    @classmethod
    def between(cls, levels: Sequence[Any], old: Ints, new: Ints) -> "Moves":
        old, new = old[new >= 0].astype(np.int64), new[new >= 0]
        width = -(-len(levels) // _MOST_BANDS)
        bands = [levels[start : start + width] for start in range(0, len(levels), width)]
        names = [str(band[0]) if len(band) == 1 else f"{band[0]} to {band[-1]}" for band in bands]
        old_names = [*names, "no label"] if (old < 0).any() else names
        cells = np.where(old < 0, len(names), old // width) * len(names) + new // width
        counts = np.bincount(cells, minlength=len(old_names) * len(names)).reshape(-1, len(names))
        return cls(
            old_names, names, counts, width, int(((new > old) & (old >= 0)).sum()), int((new < old).sum())
        )

    @cached_property
    def heat(self) -> Floats:
        """For each cell, up to 1 for rows that were raised, and down to -1 for rows that were lowered."""
        old, new = np.indices(self.counts.shape)
        way = np.sign(new - old) * (old < len(self.new_names))
        return way * np.sqrt(self.counts / self.counts[way != 0].max(initial=1))

    def commonest(self) -> "pd.DataFrame":
        import pandas as pd

        old, new = self.heat.nonzero()
        names = np.array(self.new_names, dtype=object)
        moves = pd.DataFrame({"old": names[old], "new": names[new], "rows": self.counts[old, new]})
        return moves.nlargest(_COMMONEST, "rows")

    def plot(self, ax: "Axes | None") -> "Axes":
        from matplotlib.colors import LinearSegmentedColormap

        size = len(self.new_names)
        ax = axes_or_new(ax, (4.5 + size / 6, 3.8 + size / 6))
        colours = LinearSegmentedColormap.from_list("moves", ["#f0a060", "#f4f5f7", "#6fa8f5"])
        ax.imshow(self.heat, cmap=colours, vmin=-1, vmax=1, aspect="auto")
        font = "medium" if size <= 6 else "small" if size <= 12 else 5
        for old, new in zip(*self.counts.nonzero(), strict=True):
            ax.text(
                new, old, f"{self.counts[old, new]:,}", ha="center", va="center", size=font, color="black"
            )
        names = [plot_text(name) for name in self.new_names]
        is_crowded = size * max(map(len, names)) > 45
        ax.set_xticks(range(size), names, rotation=90 if is_crowded else 0)
        ax.set_yticks(range(len(self.old_names)), [plot_text(name) for name in self.old_names])
        ax.set(xlabel="new label", ylabel="old label")
        ax.set_title(f"{self.raised:,} rows raised (blue), {self.lowered:,} lowered (orange)", size="medium")
        return ax
