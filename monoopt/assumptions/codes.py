"""Numbers such as -999 and 99, which stand for "unknown" in many tables."""

import re

import numpy as np

from monoopt.arrays import Array
from monoopt.messages import listing, plural

_CODE = re.compile(r"-?(9+[789]|8{2,}|7{2,}|9{2,}\.9+)|-[1789]")
_SAMPLE = 5_000
_MANY_ROWS = 30


def likely_codes(values: Array) -> list[int | float]:
    """The values that look like codes and lie apart from all the others.

    >>> likely_codes(np.array([610, 640, -999, 700])), likely_codes(np.array([-1, 0, 1, 97, 98, 99, 90]))
    ([-999], [])
    """
    if values.dtype.kind not in "iuf" or not len(values):
        return []
    codes: list[int | float] = []
    for extreme in (np.min, np.max):
        rest, found = values[~np.isin(values, codes)] if codes else values, []
        while len(rest) and _CODE.fullmatch(spelt(end := extreme(rest).item())):
            found.append(end)
            rest = rest[rest != end]
            if len(rest) and _lies_apart(end, rest):
                codes += found
                break
    return codes


def may_hold_codes(values: Array) -> bool:
    """A quick test, of the two extremes alone."""
    return values.dtype.kind in "iuf" and any(
        _CODE.fullmatch(spelt(end.item())) for end in (values.min(), values.max())
    )


def plain_codes(values: Array, *, judged: bool = True) -> list[int | float]:
    """The likely codes, if chance cannot explain them. One age of 99 beside 30, 40 and 50 may be an age.

    Unless its label is ``judged`` too, so may any single 99.

    >>> [plain_codes(np.array(each)) for each in ([30, 40, 50, 55, 99], [1, 2, 3, 99], [600, 700, -999])]
    [[], [99], [-999]]
    """
    if not (codes := likely_codes(values)):
        return []
    rest, size = values[~np.isin(values, codes)], max(map(abs, codes))
    if size >= 9997 or min(codes) <= -997 or (-99 in codes and rest.min() >= 0):
        return codes
    repeats = max(int((values == code).sum()) for code in codes)
    is_repeated = repeats >= (2 if size > 99 or len(values) >= _MANY_ROWS else 3)
    is_remote = size >= 5 * max(np.abs(rest).max(), 4) and (judged or size > 99)
    return codes if is_repeated or is_remote else []


def spelt(code: float) -> str:
    return str(code).removesuffix(".0")


def about_codes(subject: str, codes: list[int | float], values: Array) -> str:
    count = int(np.isin(values, codes).sum())
    return (
        f"{subject} holds {listing(map(spelt, codes))} in {plural(count, 'row')}, "
        "apart from its other values. That is a likely code for a missing value. If it is one, say "
        f"{' '.join(f'--missing-code={spelt(code)}' for code in codes)} (missing_codes in a model file; in "
        "Python, make those cells blank)."
    )


def _lies_apart(code: float, rest: Array) -> bool:
    others = np.unique(rest[:: len(rest) // _SAMPLE + 1]).astype(float)
    others = others[np.isfinite(others)]
    # A code at the other end must not count towards the range.
    while len(others) > 2 and _CODE.fullmatch(f"{others[far := -1 if code < others[0] else 0]:.15g}"):
        others = np.delete(others, far)
    lowest = float(rest.min())
    if len(others) < 2 or (-10 < code < 0 and lowest < 0):
        return False
    if code > 0 and len(others) > 2 and (others % 10 == 9).mean() > 0.7:  # prices, as in 19, 49 and 99
        return False
    # Among amounts that are never negative, the sign sets a code apart, however wide their range.
    if lowest >= 0 and (code <= -97 or (code <= -7 and len(rest) >= _MANY_ROWS)):
        return True
    step = np.median(np.diff(others))
    is_scale_from_one = lowest == step == 1 and len(others) > 2
    if code == -1 and (lowest > 2 * step + 1 or is_scale_from_one) and len(rest) >= _MANY_ROWS:
        return True
    gap = max(lowest - code, code - float(rest.max()))
    return bool(gap > np.ptp(others) / 3 and gap > 3 * step)
