"""Orders that the names of levels suggest. They serve drafts only: a run never assumes one."""

import re
from collections.abc import Sequence
from typing import Any

from monoopt.messages import fold

_SCALES = [
    "no n false|yes y true",
    "none|vlow very_low|low lo|med medium mid moderate|high hi|vhigh very_high|critical extreme",
    "xs tiny|s small|m med medium|l large big|xl huge",
    "very_bad very_poor|bad poor unacc unacceptable|fair acc acceptable|good|vgood very_good|excellent",
    "bad poor|average|good|excellent",
    "never|rarely seldom|sometimes|often|always",
    "strongly_disagree|disagree|neutral|agree|strongly_agree",
    "none|partial|full",
    "negative|neutral|positive",
    "fail reject rejected|refer review|pass accept accepted approve approved",
    "bronze|silver|gold|platinum",
]


def order_by_wording(names: Sequence[str]) -> list[str] | None:
    """
    >>> order_by_wording(["High", "low", "Very high"]), order_by_wording(["10-14", "more", "5-9"])
    (['low', 'High', 'Very high'], ['5-9', '10-14', 'more'])
    """
    words = [re.sub(r"[ -]", "_", fold(name)) for name in names]
    scales = [
        {word: rank for rank, step in enumerate(s.split("|")) for word in step.split()} for s in _SCALES
    ]
    candidates: list[list[Any]] = [[scale.get(word) for word in words] for scale in scales]
    for keys in (*candidates, [_amount(name) for name in names]):
        if None not in keys and len(set(keys)) == len(keys):
            return [name for _, name in sorted(zip(keys, names, strict=True))]
    return None


def order_of_grades(names: Sequence[str]) -> list[str] | None:
    """School grades and credit ratings, where A is best.

    >>> order_of_grades(["A", "BBB-", "AA", "BB+", "BBB"]), order_of_grades(["Baa1", "Aaa", "Baa2"])
    (['BB+', 'BBB-', 'BBB', 'A', 'AA'], ['Baa2', 'Baa1', 'Aaa'])
    """
    keys = {}
    for name in names:
        if not (grade := re.fullmatch(r"(([A-G])(?:\2|a){0,2})([-+123]?)", name)):
            return None
        keys[name] = -ord(grade[2]), len(grade[1]), ["3", "-", "2", "", "1", "+"].index(grade[3])
    return sorted(names, key=keys.__getitem__)


def _amount(name: str) -> tuple[float, int] | None:
    if fold(name) == "more":
        return float("inf"), 0
    found = re.match(r"(<|≤|under |below |up to )?(>|≥|over |above )?=? ?(\d+(\.\d+)?)", fold(name))
    return (float(found[3]), bool(found[2]) - bool(found[1])) if found else None
