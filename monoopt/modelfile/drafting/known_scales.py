"""Orders that the names of levels suggest. They serve drafts only: a run never assumes one."""

import re
from collections.abc import Collection, Sequence
from math import inf
from typing import Any

from monoopt.messages import fold
from monoopt.tables.numbers import readings

NO_LEVEL = (
    r"(?i)^\s*(n[./]?r\.?|wr|wd|(not|un|non)[-_ ]?rated|no rating|withdrawn|unknown|missing|n\.a\.?|any|\*"
    r"|not[_ ](available|applicable|known|reported)|[-\x{2013}\x{2014}\x{2212}]+)\s*$"
)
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
    "minor mild slight|moderate|major severe serious|critical extreme",
    "very_weak|weak|average moderate adequate satisfactory|strong|very_strong",
    "very_dissatisfied|dissatisfied|neutral|satisfied|very_satisfied",
    "beginner basic novice|intermediate|advanced|expert",
    "junior|mid medior|senior|lead principal",
    "none|primary|secondary high_school|bachelor bachelors tertiary|master masters|phd doctorate",
]
_NUMBER = r"(?:(?<![\d.a-z%])[-+])?(?:inf(?:inity)?\b|∞|\d+(?:[.,]\d+)*(?:e[-+]\d+)?(?:k\b)?)"
_NOTHING = ("none", "never", "zero", "nil")
_UP_TO = r"\b(under|below|less|fewer|lower|up ?to|at most|max|younger)\b|<|≤"
_FROM = r"\b(over|above|greater|higher|at least|min|older|plus|up)\b|more|>|≥|\+"
_FILLERS = r"\b(than|or|and|to|from|between|x|st|nd|rd|th)\b|[-=.,;:()\[\]\s'\\$€£]|s\b"
# Outlooks, watches and marks of the kind of rating.
_ORNAMENT = (
    r"(?i)^\(p\)|\s*/?\*[-+]?$|\s*\(?(?<![a-z]{4})(sf|u|pi|exp|prelim)\)?$"
    r"|[\s/(]+(cw|watch|outlook)?[ -]?(stable|sta|pos(itive)?|neg(ative)?|dev(eloping)?)"
    r"( outlook| watch)?\)?$"
)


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
    for keys in (*candidates, _amounts(names)):
        if None not in keys and len(set(keys)) == len(keys):
            return [name for _, name in sorted(zip(keys, names, strict=True))]
    return None


def plain_grade(name: str) -> str:
    """
    >>> [plain_grade(name) for name in ("A *-", "BBB (high)", "(P)Baa1", "bb+", "AA-u", "B/Stable")]
    ['A', 'BBB+', 'Baa1', 'BB+', 'AA-', 'B']
    """
    name = re.sub(r"\s*\((high|h)\)", "+", re.sub(r"\s*\((low|l)\)", "-", name))
    name = re.sub("[\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}]", "-", name)
    name = re.sub(_ORNAMENT, "", re.sub(_ORNAMENT, "", name)).replace(" ", "") or name
    return name.capitalize() if re.fullmatch(r"(?i)[bc]a+\d?|a+\d", name) else name.upper()


def order_of_grades(names: Collection[str]) -> list[str] | None:
    """School grades and credit ratings, where A is the highest.

    >>> order_of_grades(["A", "BBB-", "AA", "BB+", "BBB"]), order_of_grades(["Baa1", "AAA", "Baa2"])
    (['BB+', 'BBB-', 'BBB', 'A', 'AA'], ['Baa2', 'Baa1', 'AAA'])
    """
    letters = "".join(sorted(names))
    if len(letters) == len(names) > 2 and letters in "ABCDEFGHIJKLMNOPQRSTUVWXYZ":
        return list(letters[::-1])
    keys = {}
    for name in names:
        # A selective or restricted default stands just above a default.
        if not (grade := re.fullmatch(r"(([A-G])(?:\2|a){0,2})([-+1-5]?)", re.sub("^[SR]D$", "D+", name))):
            return None
        keys[name] = (
            -ord(grade[2]),
            len(grade[1]),
            ["5", "4", "3", "-", "2", "", "1", "+"].index(grade[3]),
            name,
        )
    return sorted(names, key=keys.__getitem__) or None


def _amounts(names: Sequence[str]) -> list[tuple[float, float] | None]:
    """The two ends of each name, if all count in one unit: 6 months is less than 2 years."""
    texts = [fold(name) for name in names]
    if all(numbered := [re.match(r"(\d+) ?[-.:)=] ?[^\W\d]", text) for text in texts]):
        return [(float(each[1]), 0) for each in numbered if each]
    if all(re.fullmatch(r"[a-z]+ ?\d+", text) for text in texts) and order_by_numbering(texts):
        return [None] * len(texts)  # S1, S2 and S3 are names
    words = [re.sub(f"{_UP_TO}|{_FROM}|{_FILLERS}", "", re.sub(_NUMBER, " # ", text)) for text in texts]
    words = ["" if each in _NOTHING else each for each in words]
    units = {each.replace("#", "") for each in words} - {""}
    are_amounts = len(units) <= 1 and all(each[:1] in "#" for each in words)
    return [_ends(text) if are_amounts else None for text in texts]


def order_by_numbering(names: Sequence[str]) -> list[str] | None:
    """
    >>> order_by_numbering(["stage 10", "Stage 2"]), order_by_numbering(["stage 1", "tier 2"])
    (['Stage 2', 'stage 10'], None)
    """
    parts = [re.split(r"(\d{1,18})", fold(name)) for name in names]
    if any(len(each) != 3 or each[::2] != parts[0][::2] for each in parts):
        return None
    return [name for _, name in sorted(zip((int(each[1]) for each in parts), names, strict=True))]


def _ends(text: str) -> tuple[float, float] | None:
    """
    >>> [_ends(text) for text in ("[-inf,28)", "(100,200]", "-5 to -1", "1,000-2,000", "under 10k", "65+")]
    [(-inf, 28.0), (100.0, 200.0), (-5.0, -1.0), (1000.0, 2000.0), (-inf, 10000.0), (65.0, inf)]
    """
    if text == "more":
        return inf, inf
    if text in _NOTHING:
        return -inf, -inf
    if re.search(r"\d ?: ?\d", text):  # a ratio
        return None
    if re.fullmatch(r"[\[(\]][^,]*,[^,]*[\])\[]", text):
        text = text.replace(",", " ")
    found = re.findall(_NUMBER, re.sub(r"(?<=inf)-", " ", text))
    ends = readings([each.replace("k", "e3") for each in found], ".")[0].tolist()
    if len(ends) not in (1, 2) or any(end != end for end in ends):
        return None
    rest = re.sub(_NUMBER, " ", text)
    if len(ends) == 1 and re.search(_UP_TO, rest):
        return (ends[0], inf) if re.match(_NUMBER + " ?[<≤]", text) else (-inf, ends[0])
    return min(ends), inf if len(ends) == 1 and re.search(_FROM, rest) else max(ends)
