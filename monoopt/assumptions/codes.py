"""Numbers such as -999 and 99, which stand for "unknown" in many tables."""

import re

import numpy as np

from monoopt.arrays import Array

_CODE = re.compile(r"-?(9+[789]|8{2,}|7{2,}|9{2,}\.9+)|-[1789]")
_SAMPLE = 5_000


def likely_codes(values: Array) -> list[int | float]:
    """The values that look like codes and lie far outside all the others.

    >>> likely_codes(np.array([610, 640, -999, 700])), likely_codes(np.array([-1, 0, 1, 97, 98, 99, 90]))
    ([-999], [])
    """
    if values.dtype.kind not in "iuf" or not len(values):
        return []
    codes: list[int | float] = []
    for extreme in (np.min, np.max):
        rest, found = values[~np.isin(values, codes)] if codes else values, []
        while len(rest) and _CODE.fullmatch(str(end := extreme(rest).item()).removesuffix(".0")):
            found.append(end)
            rest = rest[rest != end]
            if _is_far(end, rest):
                codes += found
                break
    return codes


def _is_far(code: float, rest: Array) -> bool:
    others = np.unique(rest[:: len(rest) // _SAMPLE + 1]).astype(float)
    others = others[np.isfinite(others)]
    # A code at the other end must not count towards the range.
    while len(others) > 2 and _CODE.fullmatch(f"{others[far := -1 if code < others[0] else 0]:.15g}"):
        others = np.delete(others, far)
    if len(others) < 2 or (-10 < code < 0 and rest.min() < 0):
        return False
    gap = max(float(rest.min()) - code, code - float(rest.max()))
    return bool(gap > np.ptp(others) / 3 and gap > 3 * np.median(np.diff(others)))
