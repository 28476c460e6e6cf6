"""How lists, scales and losses are typed on the command line."""

import csv
import json
import math
import re
from decimal import Decimal
from typing import Any

from monoopt.errors import MonooptError
from monoopt.limits import check_size


def split_names(texts: list[str]) -> list[str]:
    """Lists are comma-separated, with double quotes around an item that holds a comma."""
    records = csv.reader((" ".join(text.splitlines()) for text in texts), skipinitialspace=True)
    return [item.strip() for record in records for item in record if item.strip()]


def parse_levels(text: str) -> list[Any]:
    """
    >>> parse_levels("1..4"), parse_levels("2, 4, more"), parse_levels("01,02")
    ([1, 2, 3, 4], ['2', '4', 'more'], ['01', '02'])
    """
    if span := re.fullmatch(r"(-?\d{1,300})\.\.(-?\d{1,300})", text.strip()):
        first, last = int(span[1]), int(span[2])
        check_size(levels=abs(last - first) + 1)
        return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))
    items = split_names([text])
    are_numbers = all(re.fullmatch(r"-?(0|[1-9]\d{0,15})(\.\d+)?", item) for item in items)
    return [json.loads(item) for item in items] if are_numbers else items


def parse_orders(texts: list[str]) -> dict[str, list[Any]]:
    for text in texts:
        if "=" not in text:
            raise MonooptError(f"--order takes a column and its levels, as in size=small,big; got {text!r}.")
    return {name.strip(): parse_levels(levels) for name, levels in (text.split("=", 1) for text in texts)}


def parse_number(text: str) -> float:
    """NaN if the text is no finite number.

    >>> parse_number("0.5%"), parse_number(" 1e-3"), parse_number("floor")
    (0.005, 0.001, nan)
    """
    number, percent = text.strip().removesuffix("%"), text.strip().endswith("%")
    try:
        value = float(Decimal(number).scaleb(-2 if percent else 0))
    except (ArithmeticError, ValueError):
        return math.nan
    return value if math.isfinite(value) else math.nan


def parse_grades(text: str) -> int | list[str]:
    """A count, or a list of values."""
    if count := re.fullmatch(r"(\d{1,18})(\.0*)?", text.strip()):
        return int(count[1])
    items = split_names([text])
    if items.count("0") > 1 or any(re.match(r"0\d", item) for item in items):
        raise MonooptError(f"--grades takes decimal points, as in 0.02,0.05; got {text!r}.")
    return items


def parse_loss(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("["):
        return {"name": text}
    try:
        return {"matrix": json.loads(text)}
    except ValueError as error:
        raise MonooptError(f"A loss matrix is written as in [[0,2],[1,0]]; got {text!r}.") from error
