"""Columns of numbers that name the rows, and do not measure them."""

import re
import shlex

import numpy as np

from monoopt.arrays import Array
from monoopt.assumptions.effects import standard_ranks
from monoopt.errors import MonooptError
from monoopt.messages import quote

ID_SAMPLE = 500  # among many more rows, numbers that were drawn at random would repeat
ID_NAME = re.compile(
    r"(?!(has|is|valid|verified|with) )(.* )?(id|uuid|guid|identifier)|id (?!score|check|verified|valid).*"
)
COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|num|number|key|code|ref|serial)|(row|line|record|case|obs|unnamed|column)( ?(names?|\d+))?"
    r"|index|idx|(row|user|customer|cust|loan|case)id|"
)
_ENTITY = re.compile(
    r"(account|acct|customer|client|policy|member|patient|employee|applicant|invoice|ticket|contract|phone)"
    r"( ?(no|nr|num|number))?"
)
AMOUNT_NAME = re.compile(
    r"amount|income|salary|price|balance|revenue|turnover|population|exposure|mileage|budget|profit|equity"
    r"|\b(amnt|amt|wage|pay|cost|value|sale|asset|debt|limit|total|sum|size|area|volume|spend|saving|worth"
    r"|capital|premium|distance|km|mile|view|usd|eur|gbp|date|time|timestamp|year|month|week|day"
    r"|rank|ranking|percentile)s?\b"
)
_FOLLOWS, _CLEARLY_FOLLOWS = 2.5, 4  # standard errors of the correlation with the label


def words_of(name: str) -> str:
    """
    >>> words_of("customerID"), words_of("IDpol"), words_of("Unnamed: 0")
    ('customer id', 'id pol', 'unnamed 0')
    """
    return " ".join(
        re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^ID)(?=[a-z])", " ", name).lower())
    )


def why_numbers_are_ids(name: str, values: Array, labels: Array | None) -> str | None:
    """The sign that these numbers, a sample with its ``labels``, name the rows."""
    if values.dtype.kind not in "iuf":
        return None
    words = words_of(name)
    if words in ("id", "uuid", "guid", "identifier"):
        return f"it is named {quote(name)}"
    if len(values) < 3 or not np.isfinite(values).all() or (values % 1).any():
        return None
    if ID_NAME.fullmatch(words):
        return f"it is named {quote(name)}"
    if len(np.unique(values)) < 0.98 * len(values) or len(values) < 30 or values.min() < 0:
        return None
    if _ENTITY.fullmatch(words):
        return "nearly every row has its own whole number"
    z = 0 if labels is None else abs(standard_ranks(values) @ standard_ranks(labels)) / len(values) ** 0.5
    if COUNTER_NAME.fullmatch(words) and z < _CLEARLY_FOLLOWS:
        return "nearly every row has its own whole number"
    # Amounts vary in length, and tend to be round.
    digits = len(str(int(values.max())))
    is_serial = digits >= 5 and values.min() >= 10.0 ** (digits - 1) and (values % 10 == 0).mean() < 0.5
    is_unrelated = labels is not None and len(values) >= 50 and z < _FOLLOWS
    if is_serial and is_unrelated and not AMOUNT_NAME.search(words):
        return f"nearly every row has its own number of {digits} digits, and the label does not follow it"
    return None


def id_refusal(name: str, sign: str) -> MonooptError:
    return MonooptError(
        f"Column {quote(name)} looks like an id or a row number: {sign}. As a criterion it would hide real "
        f"violations. Say --id {shlex.quote(name)}, or list the criteria with --criteria (in Python, drop it "
        f"from X). If it is a criterion, say --as-is {shlex.quote(name)} (as_is={[name]})."
    )
