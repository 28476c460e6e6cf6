"""What a file adds to a report, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from monoopt.arrays import Ints

MAX_LISTED = 50_000  # rows in one list


class SkippedRow(NamedTuple):
    name: str
    line: int
    lacking: list[str]  # the columns in which it has no value


@dataclass(frozen=True)
class Origin:
    title: str
    noun: str  # what the rows are numbered by: "line", "row" or "index"
    lines: Ints
    skipped: Sequence[SkippedRow] = ()  # the first MAX_LISTED
    n_skipped: int = 0
    banded: Sequence[str] = ()
    values_sha256: str | None = None  # as in the certificate's "source"
    since_previous: str = ""  # which rows came and went, in sentences
