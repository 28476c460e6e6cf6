"""How the conflicts divide among the criteria. Rows with a negative rank take no part."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.order.base import Order
from monoopt.order.counting import sum_dominating
from monoopt.order.criteria import CriteriaOrder
from monoopt.progress import checkpoint


@dataclass(frozen=True)
class Contribution:
    """Counts of comparable pairs of labelled rows."""

    name: str
    differing: int  # the upper row is strictly better on this criterion
    against: int  # ... and yet has the lower label
    alone: int  # ... and is equal on all the others

    @property
    def rate(self) -> float:
        return self.against / max(self.differing, 1)


def contributions(order: CriteriaOrder, labels: Ints) -> list[Contribution]:
    """One for each criterion, the one that the labels follow least first."""
    points, ranks, sizes = _groups(order, labels)
    coordinates, falling = order.coordinates[points], ranks.max() - ranks
    with_labels = np.column_stack([coordinates, falling])
    found = []
    for dim, name in enumerate(order.names):
        checkpoint("Counting conflicts by criterion", dim, len(order.names))
        # Lines of points that differ on this criterion alone. Two opposed coordinates keep them apart.
        others = pd.DataFrame(coordinates).drop(columns=dim).assign(all=0)
        line = others.groupby(list(others.columns)).ngroup().to_numpy()
        by_line = np.lexsort((coordinates[:, dim], line))
        on_lines = np.column_stack([line, line.max() - line, coordinates[:, dim], falling])[by_line]
        found.append(
            Contribution(
                str(name),
                differing=_count_pairs(coordinates, sizes, strictly=[dim]),
                against=_count_pairs(with_labels, sizes, strictly=[dim, -1]),
                alone=_count_pairs(on_lines, sizes[by_line], strictly=[-2, -1]),
            )
        )
    return sorted(found, key=lambda contribution: -contribution.rate)


def conflicts_between_equals(order: Order, labels: Ints) -> int:
    """These belong to no criterion."""
    points, _, sizes = _groups(order, labels)
    per_point = np.bincount(points, sizes).astype(np.int64)
    return int(per_point @ per_point - sizes @ sizes) // 2


def _groups(order: Order, labels: Ints) -> tuple[Ints, Ints, Ints]:
    """The labelled rows merged by point and label: each group's point, rank and size."""
    labelled, count = labels >= 0, int(labels.max(initial=0)) + 1
    keys = order.point_of_row[labelled].astype(np.int64) * count + labels[labelled]
    keys, sizes = np.unique(keys, return_counts=True)
    return keys // count, keys % count, sizes


def _count_pairs(places: Ints, sizes: Ints, strictly: list[int]) -> int:
    """Pairs of rows in which one is at least as high in every column, and higher in those named."""
    places = np.ascontiguousarray(places, dtype=np.int32)
    queries = places.copy()
    queries[:, strictly] += 1
    return int(sum_dominating(places, sizes, queries) @ sizes)
