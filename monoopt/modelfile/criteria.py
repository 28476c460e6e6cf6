"""Choose the criteria among a table's columns, and read their values."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from monoopt.arrays import Array
from monoopt.errors import MonooptError
from monoopt.messages import listing, quote
from monoopt.modelfile.spec import CriterionSpec, ModelSpec, Overrides
from monoopt.tables.dates import is_date, read_dates
from monoopt.tables.identifiers import why_an_id
from monoopt.tables.levels import Level, is_missing, names_in, own_levels, read_ranks
from monoopt.tables.numbers import NumberReader, is_number
from monoopt.tables.table import Column, Table


@dataclass(frozen=True)
class Criterion:
    column: Column
    decreasing: bool
    levels: Sequence[Level] | None
    values: Array  # numbers, dates, or positions among the levels; the direction is not applied

    @property
    def name(self) -> str:
        return self.column.name

    def rising(self) -> Array:
        """Numbers that rise as the row gets better."""
        values = self.values.view(np.int64) if self.values.dtype.kind == "M" else self.values
        return -values if self.decreasing else values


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
    criteria = {}
    for name in names:
        settings = declared.get(name, CriterionSpec())
        direction = settings.direction if decreasing is None else "down" if name in decreasing else "up"
        criteria[name] = CriterionSpec(direction=direction, levels=orders.get(name, settings.levels))
        if not listed and name not in [*orders, *(decreasing or ())]:
            _refuse_id(table.column(name), alone=len(names) == 1)
    return criteria


def _refuse_id(column: Column, alone: bool) -> None:
    if (sign := why_an_id(column, alone=alone)) and kind_of(column) != "date":
        raise MonooptError(
            f"Column {quote(column.name)} looks like an id or a row number: {sign}. As a criterion it would "
            f"hide real violations. Say --id {shlex.quote(column.name)}, or list the criteria with "
            "--criteria (with this column, if it is one)."
        )


def kind_of(column: Column) -> str:
    """Whether most cells hold a "number", a "date" or "text"."""
    if column.plain_numbers is not None:
        return "number"
    sample = column.take(np.flatnonzero(~is_missing(column))[:500])
    if column.levels is not None:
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
    levels = own_levels(column)
    return levels if levels and (column.levels_are_ordered or kind_of(column) == "text") else None


def read_criterion(
    column: Column, spec: CriterionSpec, numbers: NumberReader, dates: str | None
) -> Criterion:
    criterion = Criterion(column, spec.direction == "down", levels_of(column, spec.levels), np.empty(0))
    if criterion.levels is not None:
        return replace(
            criterion, values=read_ranks(column, criterion.levels, "add it to the column's levels")
        )
    if (kind := kind_of(column)) == "text":
        option = shlex.quote(f"{column.name}=LOW,...,HIGH")
        raise undeclared_order(column, f"--order {option}, or leave it out with --criteria")
    values = read_dates(column, dates) if kind == "date" else numbers.read(column, order_only=True)
    return replace(criterion, values=values)


def undeclared_order(column: Column, option: str) -> MonooptError:
    row = int(np.argmin(is_number(column) | is_missing(column)))
    return MonooptError(
        f"Column {quote(column.name)} holds text with no declared order ({quote(column.text(row))} on "
        f"{column.noun} {column.lines[row]}; its values are {listing(names_in(column)[0], most=8)}). List "
        f"its levels from low to high with {option}. In a model file that is levels = [...], and `monoopt "
        "init` drafts one."
    )
