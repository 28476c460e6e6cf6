"""Numbers cut into classes: the bands of a criterion, and the cut points of a label."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from monoopt.arrays import Array, Ints


def cut(values: Array, cuts: Sequence[float], closed: str) -> Ints:
    """
    >>> [cut(np.array([1, 2, 3]), [2], closed).tolist() for closed in ("right", "left")]
    [[0, 0, 1], [0, 1, 1]]
    """
    return np.searchsorted(cuts, values, side="left" if closed == "right" else "right")


def band_names(cuts: Sequence[float], closed: str) -> list[str]:
    """
    >>> band_names([1, 2.5], "right"), band_names([1, 2.5], "left")
    (['up to 1', 'over 1 to 2.5', 'over 2.5'], ['under 1', '1 to under 2.5', '2.5 or more'])
    """
    ends = [str(each).removesuffix(".0") for each in cuts]
    if closed == "right":
        return [f"up to {ends[0]}", *(f"over {a} to {b}" for a, b in pairwise(ends)), f"over {ends[-1]}"]
    return [f"under {ends[0]}", *(f"{a} to under {b}" for a, b in pairwise(ends)), f"{ends[-1]} or more"]
