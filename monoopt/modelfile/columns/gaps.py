"""Cells without a value: which rows they cost, and when they stop the run."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.modelfile.settings.spec import CriterionSpec, ModelSpec
from monoopt.tables.levels import is_missing
from monoopt.tables.table import Column, Table, is_blank, matches
from monoopt.tables.totals import are_named_totals

_SKIP = 'Fill it in, or leave such rows out with --missing skip (missing = "skip" in a model file).'
_FOR_CRITERIA = (
    f"{_SKIP} To keep them, say how a blank compares: --missing as-lowest-label, as-highest-label or apart."
)
_FOR_LABELS = (
    "Fill it in, or leave such rows out with --unlabelled skip or --missing skip. To label them from the "
    "other rows, say --unlabelled predict or --unlabelled infer."
)


class Gap(NamedTuple):
    column: Column
    rows: Bools
    way_out: str | None  # None if such rows are to be skipped


def criterion_gaps(table: Table, criteria: Mapping[str, CriterionSpec], missing: str) -> list[Gap]:
    columns = [(table.column(name), each.levels) for name, each in criteria.items() if not each.missing]
    way_out = None if missing == "skip" else _FOR_CRITERIA
    return [Gap(column, is_missing(column, levels or column.levels), way_out) for column, levels in columns]


def segment_gaps(columns: Iterable[Column], missing: str) -> list[Gap]:
    # As the name of a segment, NA is more likely North America than a gap.
    return [Gap(each, is_missing(each, ["NA"]), None if missing == "skip" else _SKIP) for each in columns]


def other_gaps(
    table: Table, spec: ModelSpec, label: Column | None, others: list[Column], labelled: bool
) -> list[Gap]:
    """``others`` are the columns of votes, raters or costs."""
    summed = filter(None, [spec.weight, spec.per, *(rule.column for rule in spec.linear)])
    numbers = [*(table.column(name, "a rule") for name in summed), *([] if spec.label.raters else others)]
    gaps = [Gap(each, is_missing(each), None if spec.missing == "skip" else _SKIP) for each in numbers]
    groups = [*spec.segments, *(rule.column for rule in spec.parity)]
    gaps += segment_gaps(map(table.column, groups), spec.missing)
    sources = [label] if label else others if spec.label.raters else []
    if sources and labelled and spec.unlabelled in ("refuse", "skip"):
        rows = np.all([is_missing(each, spec.label.levels or each.levels) for each in sources], axis=0)
        gaps.append(Gap(sources[0], rows, None if "skip" in (spec.missing, spec.unlabelled) else _FOR_LABELS))
    if spec.per and label:  # a cell with neither a count nor an exposure is just empty
        pair = label, table.column(spec.per)
        empty = np.all(
            [is_missing(each) | matches(each.cells, r"^\s*0*[.,]?0*\s*$") for each in pair], axis=0
        )
        names = [each.name for each in pair]
        gaps = [gap._replace(rows=gap.rows & ~empty) if gap.column.name in names else gap for gap in gaps]
    return gaps


def complete_rows(table: Table, gaps: list[Gap]) -> Ints:
    skipped, refused = np.zeros((2, table.n_rows), bool)
    skipped[table.totals] = True
    for gap in gaps:
        (refused if gap.way_out else skipped)[gap.rows] = True
    if (refused := refused & ~skipped).any():
        row = int(np.argmax(refused))
        column, rows, way_out = next(gap for gap in gaps if gap.rows[row])
        count, total = int((rows & refused).sum()), int(refused.sum())
        extent = f", and {count:,} rows in all lack one" if count > 1 else ""
        if total > count:
            extent += f". With the other columns, {total:,} rows have a blank"
        if are_named_totals(table, np.array([row]))[0]:
            raise MonooptError(
                f"{column.place(row)}: the value is missing, in what looks like a row of totals. Delete the "
                "row, or say --missing skip."
            )
        raise MonooptError(
            f"{column.place(row)}: the value is missing"
            f"{f' ({quote(column.text(row))})' if column.text(row) else ''}"
            f"{extent}. {way_out}"
        )
    if skipped.all():
        emptiest = max(gaps, key=lambda gap: gap.rows.sum()).column
        raise MonooptError(
            f"Every row of {table.path.name} has a missing value, most of them in column "
            f"{quote(emptiest.name)}. Fill it in, or leave that column out."
        )
    return np.flatnonzero(~skipped)


def refuse_uncomputed(columns: Iterable[Column]) -> None:
    """A formula that was never calculated reads as a blank or as 0, and is neither."""
    for column in columns:
        if column.sheet is None or not (is_blank(column.cells) | matches(column.cells, "^0$")).any():
            continue
        formulas = column.sheet.uncomputed()
        if len(rows := np.flatnonzero(np.isin(column.lines, list(formulas)))):
            raise MonooptError(
                f"{column.place(rows[0])}: the formula {quote(formulas[column.lines[rows[0]]])} has no "
                "stored value, since it was never calculated. Open the workbook in a spreadsheet program, "
                "recalculate it (Ctrl+Shift+F9 in LibreOffice) and save it."
            )
