"""From a table or a model file to criteria, labels and names of rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import listing, plural, quote
from monoopt.modelfile.criteria import Criterion, choose_criteria, read_criterion
from monoopt.modelfile.labels import Label, read_label
from monoopt.modelfile.settings import read_spec
from monoopt.modelfile.source import Source
from monoopt.modelfile.spec import ModelSpec, Overrides
from monoopt.progress import checkpoint
from monoopt.tables.identifiers import RowNames
from monoopt.tables.levels import Level, is_missing, names_in
from monoopt.tables.numbers import NumberReader
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table, trimmed


@dataclass(frozen=True)
class Dataset:
    """The rows in use. ``rows`` gives their positions in the table; the others were skipped."""

    source: Source
    spec: ModelSpec
    table: Table
    numbers: NumberReader
    rows: Ints
    criteria: tuple[Criterion, ...]
    label: Label
    unused: tuple[str, ...]

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def skipped(self) -> int:
        return self.table.n_rows - self.n_rows

    @property
    def inputs(self) -> list[Path]:
        edges = self.spec.graph.file if self.spec.graph else None
        return [self.source.path, self.table.path, *([self.source.path.parent / edges] if edges else [])]

    @property
    def decreasing(self) -> list[str]:
        return [criterion.name for criterion in self.criteria if criterion.decreasing]

    @cached_property
    def segments(self) -> list[Column]:
        return [self.column(name) for name in self.spec.segments]

    @cached_property
    def names(self) -> RowNames:
        column = self.table.column(self.spec.id) if self.spec.id else self.table.columns[0]
        return RowNames(column.take(self.rows), bool(self.spec.id))

    @cached_property
    def X(self) -> Any:
        """The criteria and the segment columns as a DataFrame, or else the graph's order."""
        if self.spec.graph:
            from monoopt.modelfile.graph import read_order

            ids = self.table.column(self.spec.id or "")
            return read_order(self.spec.graph, self.source.path.parent, ids, self.rows)
        columns = {
            each.name: categories(each.values, each.levels) if each.levels else each.values
            for each in self.criteria
        }
        for column in self.segments:
            names, codes = names_in(column)
            columns[column.name] = categories(codes, names)
        return pd.DataFrame(columns, copy=False)

    def column(self, name: str, role: str = "") -> Column:
        return self.table.column(name, role).take(self.rows)

    def cells(self) -> pd.DataFrame:
        """The criteria and segments as the user typed them, one line for each row in use."""
        columns = [*(criterion.column for criterion in self.criteria), *self.segments]
        return pd.DataFrame({c.name: trimmed(c.cells).to_pandas() for c in columns}, index=range(self.n_rows))

    def describe(self) -> dict[str, str]:
        """What was read and what was left out, by heading."""
        notes = [f"{self.table.path.name}, {plural(self.n_rows, 'row')}", *self.table.notes]
        if self.table.assumed_encoding:
            notes.append(f"read as {self.table.assumed_encoding}")
        lines = {"Data": "; ".join(notes)}
        if self.skipped:
            left_out = np.delete(self.table.lines, self.rows)
            where = f"{self.table.columns[0].noun}{'s' * (self.skipped > 1)} {listing(left_out[:6])}"
            more = " and others" if self.skipped > 6 else ""
            lines["Skipped"] = f"{plural(self.skipped, 'row')} with a missing value ({where}{more})"
        if self.unused:
            lines["Unused columns"] = listing(self.unused, most=30)
        lines["Label"] = self.label.name
        if cuts := self.spec.label.cut_points:
            lines["Label"] += f", cut into classes at {listing(f'{cut:.15g}' for cut in cuts)}"
        if self.spec.weight:
            lines["Weights"] = self.table.column(self.spec.weight).name
        return lines


def categories(ranks: Ints, levels: Sequence[Level]) -> Any:
    return pd.Categorical.from_codes(ranks, categories=pd.Index(list(levels)), ordered=True)


def load(source: Source, *, labelled: bool = True) -> Dataset:
    """Read and check the data. Unless ``labelled``, the label has no default column and may have blanks."""
    checkpoint("reading", 0, 0)
    spec, overrides = read_spec(source)
    table = read_table(source.path.parent / spec.data, spec)
    try:
        return _interpret(source, spec, overrides, table, labelled)
    except MonooptError as error:
        if table.assumed_encoding and not str(error).isascii():
            hint = f"The file was read as {table.assumed_encoding}; if that garbles it, say --encoding."
            error.args = (f"{error} {hint}",)
        raise


def _interpret(
    source: Source, spec: ModelSpec, overrides: Overrides, table: Table, labelled: bool
) -> Dataset:
    label = _label_column(table, spec, labelled, may_lack=not labelled and overrides.label is None)
    others = [
        table.column(name, "the label")
        for name in spec.label.votes or spec.label.raters or spec.label.costs or ()
    ]
    roles = roles_of(table, spec, label, others)
    taken = {*roles, *_earlier_results(table, label)}
    chosen = {} if spec.graph else choose_criteria(table, spec, overrides, taken)
    for name in chosen:
        if roles.get(name) in ("the label", "a segment"):
            raise MonooptError(
                f"Column {quote(name)} is both {roles[name]} and a criterion. Check --label and --criteria."
            )
    check_size(table.n_rows, len(chosen), len(spec.label.levels or ()))

    gaps = [
        (table.column(name), is_missing(table.column(name), each.levels or table.column(name).levels))
        for name, each in chosen.items()
    ]
    gaps += _other_gaps(table, spec, label, others, needs_labels=labelled and spec.unlabelled == "refuse")
    rows = _complete_rows(table, gaps, spec.missing == "skip", label)

    numbers = NumberReader(table, spec.decimal)
    criteria = []
    for done, (name, settings) in enumerate(chosen.items()):
        checkpoint("reading", done, len(chosen))
        criteria.append(read_criterion(table.column(name).take(rows), settings, numbers, spec.dates))
    scale = read_label(
        spec.label, label and label.take(rows), [c.take(rows) for c in others], numbers, len(rows)
    )
    used = {*roles, *chosen, *(table.column(name, "a rule").name for name in spec.rule_columns())}
    unused = tuple(name for name in table.names if name not in used)
    return Dataset(source, spec, table, numbers, rows, tuple(criteria), scale, unused)


def _label_column(table: Table, spec: ModelSpec, labelled: bool, may_lack: bool) -> Column | None:
    if spec.label.column is not None:
        absent = may_lack and not table.matching(spec.label.column)
        return None if absent else table.column(spec.label.column, "the label")
    if not labelled or spec.label.given("votes", "raters", "costs"):
        return None
    return table.columns[-1]


def roles_of(table: Table, spec: ModelSpec, label: Column | None, others: list[Column]) -> dict[str, str]:
    """What each column is for, other than being a criterion."""
    roles = {column.name: "the label" for column in filter(None, [label, *others])}
    named = [
        *((spec.id, "the id"), (spec.weight, "the weight"), (spec.pin, "the pins")),
        *((spec.lower, "the lower bound"), (spec.upper, "the upper bound")),
        *((name, "a segment") for name in spec.segments),
    ]
    for name, role in named:
        if name is None:
            continue
        column = table.column(name, role)
        # The label as a bound says "only up" or "only down".
        if roles.setdefault(column.name, role) != role and "bound" not in role:
            raise MonooptError(
                f"Column {quote(column.name)} cannot be both {roles[column.name]} and {role}. Name the label "
                "with --label; by default it is the last column."
            )
    return roles


def _earlier_results(table: Table, label: Column | None) -> list[str]:
    """In a table that monoopt wrote, old and new labels are no criteria for one another."""
    stem = re.sub(r"_(monotone|lowest|highest)$", "", label.name) if label else ""
    family = [stem, f"{stem}_monotone", f"{stem}_lowest", f"{stem}_highest"]
    return family if {*family[:2]} <= {*table.names} else []


def _other_gaps(
    table: Table, spec: ModelSpec, label: Column | None, others: list[Column], needs_labels: bool
) -> list[tuple[Column, Bools]]:
    summed = filter(None, [spec.weight, *(rule.column for rule in spec.linear)])
    gaps = [(column, is_missing(column)) for column in (table.column(name, "a rule") for name in summed)]
    # As the name of a segment, NA is more likely North America than a gap.
    gaps += [(column, is_missing(column, ["NA"])) for column in map(table.column, spec.segments)]
    if not spec.label.raters:
        gaps += [(column, is_missing(column)) for column in others]
    elif needs_labels:
        gaps.append((others[0], np.all([is_missing(column, spec.label.levels) for column in others], axis=0)))
    if label is not None and needs_labels:
        gaps.append((label, is_missing(label, spec.label.levels or label.levels)))
    return gaps


def _complete_rows(table: Table, gaps: list[tuple[Column, Bools]], skip: bool, label: Column | None) -> Ints:
    incomplete = np.zeros(table.n_rows, bool)
    for _, gap in gaps:
        incomplete |= gap
    if incomplete.any() and not skip:
        row = int(np.argmax(incomplete))
        column = next(column for column, gap in gaps if gap[row])
        count = int(incomplete.sum())
        if table.is_totals(row):
            raise MonooptError(
                f"{column.place(row)}: the value is missing, in what looks like a row of totals. Delete the "
                "row, or say --missing skip."
            )
        raise MonooptError(
            f"{column.place(row)}: the value is missing"
            f"{f' ({quote(column.text(row))})' if column.text(row) else ''}"
            f"{f', and {count:,} rows in all lack one' if count > 1 else ''}. Fill it in, or leave such rows "
            'out with --missing skip (missing = "skip" in a model file).'
            f"{' To label them from the other rows, say --unlabelled infer.' if column is label else ''}"
        )
    if incomplete.all():
        emptiest = max(gaps, key=lambda each: each[1].sum())[0]
        raise MonooptError(
            f"Every row of {table.path.name} has a missing value, most of them in column "
            f"{quote(emptiest.name)}. Fill it in, or leave that column out."
        )
    return np.flatnonzero(~incomplete)
