"""Choose the criteria among a table's columns, read their values, and hand them to `Problem`."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Bools, Ints
from monoopt.assumptions.identifiers import id_refusal
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.model.columns import MISSING
from monoopt.modelfile.columns.guesses import why_an_id
from monoopt.modelfile.columns.roles import taken_as_is
from monoopt.modelfile.drafting.known_scales import order_by_numbering, order_by_wording, order_of_grades
from monoopt.modelfile.settings.spec import CriterionSpec, ModelSpec, Overrides
from monoopt.tables.dates import is_date, read_dates
from monoopt.tables.levels import Level, is_missing, names_in, own_levels, read_ranks
from monoopt.tables.numbers import NumberReader, is_number
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, Table

_STATE_THE_ORDER = "List them from lowest to highest with --levels or --order, or as levels in a model file."


@dataclass(frozen=True)
class Criterion:
    column: Column
    spec: CriterionSpec
    levels: Sequence[Level] | None  # of a banded criterion: the names of its bands
    values: Array  # numbers, dates, or positions among the levels; the direction is not applied
    blank: Bools | None = None  # None if no cell is. A blank's value is a filler
    unbanded: Array | None = None

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def decreasing(self) -> bool:
        return self.spec.direction == "down"

    def rising(self) -> Array:
        """Numbers that rise as the row gets better. A blank that is kept apart comes first."""
        values = self.values.view(np.int64) if self.values.dtype.kind == "M" else self.values
        values = -values if self.decreasing else values
        if self.blank is None:
            return values
        end = len(values) if self.spec.missing == "as-highest-label" else -1
        return np.where(self.blank, end, np.unique(values, return_inverse=True)[1])


def choose_criteria(
    table: Table, spec: ModelSpec, overrides: Overrides, taken: Collection[str]
) -> dict[str, CriterionSpec]:
    """The criteria by their names in the table. Without a list, they are all columns not ``taken``."""

    def named(name: str) -> str:
        return table.column(name, "a criterion").name

    declared = {named(name): settings for name, settings in (spec.criteria or {}).items()}
    if len(declared) < len(spec.criteria or {}):
        raise MonooptError("Two [criteria] sections name the same column. Keep one.")
    listed = [named(name) for name in overrides.criteria or declared]
    names = listed or [named(name) for name in table.names if name not in taken]
    if not names:
        raise MonooptError(
            f"{table.path.name} has no column left to be a criterion; it has only "
            f"{listing(map(quote, table.names))}. If its cells were not split, name the separator with "
            "--delimiter."
        )
    orders = {named(name): levels for name, levels in overrides.order.items()}
    decreasing = None if overrides.decreasing is None else [named(name) for name in overrides.decreasing]
    for name in [*orders, *(decreasing or ())]:
        if name not in names:
            raise MonooptError(
                f"{quote(name)} is given a direction or an order, but the criteria are "
                f"{listing(map(quote, names))}. Add it with --criteria. The label's order is --levels."
            )
    criteria, as_is = {}, taken_as_is(table, spec)
    for name in names:
        settings = declared.get(name, CriterionSpec())
        missing = settings.missing or (spec.missing if spec.missing in MISSING else None)
        changes: dict[str, Any] = {"missing": missing, "as_is": settings.as_is or name in as_is}
        if decreasing is not None and (name in decreasing or settings.direction == "down"):
            changes["direction"] = "down" if name in decreasing else "up"
        ordered = {"levels": orders[name], "bands": None, "confirmed": True} if name in orders else {}
        criteria[name] = settings.model_copy(update=changes | ordered)
        if not listed and name not in [*orders, *(decreasing or ()), *as_is]:
            _refuse_id(table.column(name), alone=len(names) == 1)
    return criteria


def _refuse_id(column: Column, alone: bool) -> None:
    if (sign := why_an_id(column, alone=alone)) and kind_of(column) != "date":
        raise id_refusal(column.name, sign)


def kind_of(column: Column) -> str:
    """Whether most cells hold a "number", a "date" or "text"."""
    if column.date_format:
        return "date"
    if column.plain_numbers is not None:
        return "number"
    sample = column.take(np.flatnonzero(~is_missing(column))[:500])
    if column.levels is not None or not len(sample.lines):
        return "number" if is_number(sample).all() else "text"
    numbers, half = is_number(sample), len(sample.lines) / 2
    # A word that recurs among few numbers is a level, as in 2, 4, more. A rare one is a slip.
    if numbers.sum() > half and (
        numbers.mean() > 0.9 or len(sample.distinct[0]) > 12 or (~numbers).sum() < 3
    ):
        return "number"
    return "date" if is_date(sample).sum() > half else "text"


def levels_of(column: Column, declared: Sequence[Level] | None) -> Sequence[Level] | None:
    """Numbers keep their natural order, in whatever order an ARFF header happens to list them."""
    if declared is not None:
        return declared
    if column.levels_are_ordered and column.levels is None:
        _refuse_lost_order(column)
    if not (levels := own_levels(column)) or column.levels_are_ordered:
        return levels or None
    if kind_of(column) != "text":
        return None
    _refuse_mere_list(column, list(map(str, levels)))
    return levels


def with_lists_as_orders(table: Table) -> Table:
    """For `verify`: a certificate records the orders that its run used, and is checked against them."""
    columns = tuple(
        replace(each, levels_are_ordered=True) if each.levels and kind_of(each) == "text" else each
        for each in table.columns
    )
    return replace(table, columns=columns)


def _refuse_lost_order(column: Column) -> None:
    if len(names := names_in(column.take(np.flatnonzero(~is_missing(column))))[0]) > 1:
        raise MonooptError(
            f"Column {quote(column.name)} was saved as an ordered category, but this Parquet file does not "
            f"keep the order of its values, {listing(names, most=8)}. {_STATE_THE_ORDER}"
        )


def _refuse_mere_list(column: Column, names: list[str]) -> None:
    """ARFF lists a column's values in some order, and programs list them alphabetically or as they occur."""
    is_alphabetical = names in (sorted(names), sorted(names, key=fold))
    if worded := order_by_wording(names):
        is_scale = names == worded or (names == worded[::-1] and not is_alphabetical)
    elif coded := order_by_numbering(names) or order_of_grades(names):
        is_scale = names in (coded, coded[::-1])
    else:
        is_scale = len(names) < 3 or not is_alphabetical
    if not is_scale:
        raise MonooptError(
            f"The file lists the values of {quote(column.name)} as {listing(names, most=8)}, which does not "
            f"look like their order on a scale. {_STATE_THE_ORDER}"
        )


def read_criterion(
    column: Column, spec: CriterionSpec, reading: Reading, kind: str | None = None
) -> Criterion:
    """Given its ``kind``, the values are to be compared with another table's, so more than order counts."""
    levels = None if spec.bands or (kind and not spec.levels) else levels_of(column, spec.levels)
    if levels is not None:
        ranks = read_ranks(column, levels, "add it to the column's levels")
        return Criterion(column, spec, levels, ranks, ranks < 0 if ranks.min() < 0 else None)
    blank = is_missing(column) if spec.missing else np.zeros(len(column.lines), bool)
    filled = column.take(np.flatnonzero(~blank)) if blank.any() else column
    order_only = kind is None and not spec.bands
    kind = "number" if spec.bands else kind or kind_of(filled)
    if kind == "text" or spec.aliases:
        option = shlex.quote(f"{column.name}=LOW,...,HIGH")
        raise undeclared_order(column, f"--order {option}, or leave it out with --criteria")
    if kind == "date":
        values = read_dates(filled, reading, order_only=order_only)
    else:
        values = NumberReader(reading.decimal).read(filled, order_only=order_only, infinite=True)
    if has_blanks := filled is not column:
        values, known = np.zeros(len(blank), values.dtype), values
        values[~blank] = known
    if not spec.bands:
        return Criterion(column, spec, None, values, blank if has_blanks else None)
    names, bands = spec.levels or band_names(spec.bands, spec.closed), cut(values, spec.bands, spec.closed)
    return Criterion(column, spec, names, np.where(blank, -1, bands), blank if has_blanks else None, values)


def undeclared_order(column: Column, option: str) -> MonooptError:
    row = int(np.argmin(is_number(column) | is_missing(column)))
    return MonooptError(
        f"Column {quote(column.name)} holds text with no declared order ({quote(column.text(row))} on "
        f"{column.noun} {column.lines[row]}; its values are {listing(names_in(column)[0], most=8)}). List "
        f"its levels from lowest to highest with {option}. In a model file that is levels = [...], and "
        "`monoopt init` drafts one."
    )


def cut(values: Array, cuts: Sequence[float], closed: str) -> Ints:
    """
    >>> [cut(np.array([1, 2, 3]), [2], closed).tolist() for closed in ("right", "left")]
    [[0, 0, 1], [0, 1, 1]]
    """
    return np.searchsorted(cuts, values, side="left" if closed == "right" else "right")


def band_names(cuts: Sequence[float], closed: str) -> list[str]:
    """
    >>> band_names([1, 2.5], "right"), band_names([1, 2.5], "left")
    (['up to 1', 'over 1 to 2.5', 'over 2.5'], ['under 1', '1 to under 2.5', '2.5 or more'])
    """
    ends = [str(each).removesuffix(".0") for each in cuts]
    if closed == "right":
        return [f"up to {ends[0]}", *(f"over {a} to {b}" for a, b in pairwise(ends)), f"over {ends[-1]}"]
    return [f"under {ends[0]}", *(f"{a} to under {b}" for a, b in pairwise(ends)), f"{ends[-1]} or more"]


def categories(ranks: Ints, levels: Sequence[Level]) -> Any:
    return pd.Categorical.from_codes(ranks, categories=pd.Index(list(levels)), ordered=True)


def as_frame(criteria: Sequence[Criterion], segments: Sequence[Column]) -> pd.DataFrame:
    columns = {each.name: _values(each) for each in criteria}
    for column in segments:
        names, codes = names_in(column)
        columns[column.name] = categories(codes, names)
    return pd.DataFrame(columns, copy=False)


def _values(criterion: Criterion) -> Any:
    if criterion.levels:
        return categories(criterion.values, criterion.levels)
    if criterion.blank is None:
        return criterion.values
    if criterion.values.dtype.kind == "i":
        return pd.arrays.IntegerArray(criterion.values, criterion.blank)
    return pd.Series(criterion.values).mask(criterion.blank)
