"""The stated size limits, checked before any memory is taken."""

from monoopt.errors import LimitError

MAX_ROWS = 50_000_000
MAX_CRITERIA = 256
MAX_LEVELS = 1024
MAX_CELLS = 400_000_000  # rows times criteria, or rows times levels where a table is asked for
MAX_NODES = 100_000_000  # pairs of a distinct row and a threshold, in one cut
MAX_COVER_POINTS = 50_000  # listing cover pairs takes one bit for each pair of points
MAX_COST = 2**60  # leaves room in 64 bits for a tie's endless flow


def check_size(rows: int = 0, criteria: int = 0, levels: int = 0) -> None:
    for count, limit, what, way_out in (
        (rows, MAX_ROWS, "rows", "Split the table into segments and solve each."),
        (criteria, MAX_CRITERIA, "criteria", "Name the columns that are criteria."),
        (levels, MAX_LEVELS, "levels", "Group them into classes, or for a measurement use regress or audit."),
        (rows * criteria, MAX_CELLS, "cells of criteria", "Use fewer rows or criteria."),
    ):
        if count > limit:
            raise LimitError(f"There are {count:,} {what}; the limit is {limit:,}. {way_out}")


def check_table(lines: int, columns: int, purpose: str) -> None:
    if lines * columns > MAX_CELLS:
        raise LimitError(
            f"{purpose} needs a table of {lines:,} by {columns:,}; the limit is {MAX_CELLS:,} cells. "
            "Ask for less."
        )
