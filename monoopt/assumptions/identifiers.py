"""Columns of numbers that name the rows, and do not measure them."""

import re
import shlex

import numpy as np

from monoopt.arrays import Array
from monoopt.assumptions.effects import standard_ranks
from monoopt.errors import MonooptError
from monoopt.messages import quote

ID_SAMPLE = 500  # among many more rows, numbers that were drawn at random would repeat
ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|id .*")
COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|num|number|key|code|ref|serial)|(row|line|record|case|obs|unnamed|column)( ?(names?|\d+))?"
    r"|index|idx|(row|user|customer|cust|loan|case)id|"
)
_ENTITY = re.compile(
    r"(account|acct|customer|client|policy|member|patient|employee|applicant|invoice|ticket|contract|phone)"
    r"( ?(no|nr|num|number))?"
)
_AMOUNT = re.compile(
    r"amount|amnt|amt|income|salary|wage|price|cost|value|balance|revenue|sales|turnover|assets?|debt|limit"
    r"|population|exposure|total|sum|size|date|time|year|month|day"
)


def words_of(name: str) -> str:
    """
    >>> words_of("customerID"), words_of("Unnamed: 0")
    ('customer id', 'unnamed 0')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def why_numbers_are_ids(name: str, values: Array, labels: Array | None) -> str | None:
    """The sign that these numbers, a sample with its ``labels``, name the rows."""
    if values.dtype.kind not in "iuf":
        return None
    words = words_of(name)
    if words in ("id", "uuid", "guid", "identifier"):
        return f"it is named {quote(name)}"
    if len(values) < 3 or not np.isfinite(values).all() or (values % 1).any():
        return None
    own_share = len(np.unique(values)) / len(values)
    if ID_NAME.fullmatch(words) and own_share > 0.5:
        return f"it is named {quote(name)}"
    if own_share < 0.98 or len(values) < 30 or values.min() < 0:
        return None
    if _ENTITY.fullmatch(words):
        return "nearly every row has its own whole number"
    if labels is not None and abs(standard_ranks(values) @ standard_ranks(labels)) > 4 * len(values) ** 0.5:
        return None
    if COUNTER_NAME.fullmatch(words):
        return "nearly every row has its own whole number"
    # Amounts vary in length, and tend to be round.
    digits = len(str(int(values.max())))
    is_serial = digits >= 5 and values.min() >= 10.0 ** (digits - 1) and (values % 10 == 0).mean() < 0.5
    if is_serial and labels is not None and not _AMOUNT.search(words):
        return f"nearly every row has its own number of {digits} digits, and the label does not follow it"
    return None


def id_refusal(name: str, sign: str) -> MonooptError:
    return MonooptError(
        f"Column {quote(name)} looks like an id or a row number: {sign}. As a criterion it would hide real "
        f"violations. Say --id {shlex.quote(name)}, or list the criteria with --criteria (in Python, drop it "
        f"from X). If it is a criterion, say --as-is {shlex.quote(name)} (as_is={[name]})."
    )
