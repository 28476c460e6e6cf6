"""From a table or a model file to criteria, labels and names of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import listing, plural, quote
from monoopt.model.as_is import AsIs
from monoopt.modelfile.columns.criteria import (
    Criterion,
    as_frame,
    choose_criteria,
    read_criterion,
    with_lists_as_orders,
)
from monoopt.modelfile.columns.declarations import (
    declare,
    describe_declarations,
    stated_in,
)
from monoopt.modelfile.columns.gaps import Gap, complete_rows, criterion_gaps, other_gaps, refuse_uncomputed
from monoopt.modelfile.columns.guesses import refuse_doubtful_label, refuse_listed_orders, refuse_unconfirmed
from monoopt.modelfile.columns.labels import Label, ManyValuesError, read_label, read_measurements
from monoopt.modelfile.columns.roles import (
    earlier_results,
    label_column,
    roles_of,
    taken_as_is,
    with_file_roles,
    without_numbers,
)
from monoopt.modelfile.settings.overlay import read_model, read_spec
from monoopt.modelfile.settings.spec import ModelSpec, Overrides
from monoopt.options import Source
from monoopt.progress import checkpoint
from monoopt.storage.guard import Targets, check_targets
from monoopt.storage.kinds import REPORT
from monoopt.tables.identifiers import RowNames
from monoopt.tables.kinds import SUFFIXES, extended_kind
from monoopt.tables.numbers import NumberReader
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table, trimmed
from monoopt.tables.totals import are_named_totals, with_totals, without_totals
from monoopt.tables.writing import check_format, check_new_names, refuse_garbled, write_table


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
    used: tuple[Column, ...]  # whole, with the skipped rows
    gaps: Sequence[Gap]  # the missing values for which rows were skipped

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def skipped(self) -> int:
        return self.table.n_rows - self.n_rows

    @property
    def inputs(self) -> list[Path]:
        named = [self.spec.graph and self.spec.graph.file, self.spec.previous, self.spec.decisions]
        if self.source.is_model and "data" in self.source.options:  # the model's own table is one too
            named.append(read_model(self.source.path).get("data"))
        paths = [self.source.path, self.table.path, *(self.path_of(name) for name in named if name)]
        return [*paths, *(part for path in paths if path.is_dir() for part in path.rglob("*"))]

    def path_of(self, name: str) -> Path:
        """Where a path of the settings leads, such as ``spec.decisions``."""
        return self.source.path.parent / name

    @property
    def decreasing(self) -> list[str]:
        return [criterion.name for criterion in self.criteria if criterion.decreasing]

    @cached_property
    def as_is(self) -> AsIs:
        """What the settings state about the columns, for the argument of that name."""
        return stated_in(self)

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
            from monoopt.modelfile.columns.graph import read_order

            ids = self.table.column(self.spec.id or "")
            return read_order(self.spec.graph, self.source.path.parent, ids, self.rows)
        return as_frame(self.criteria, self.segments)

    def order_options(self) -> dict[str, Any]:
        """The arguments that state the order, for `Problem` and `make_order`."""
        missing = {each.name: each.spec.missing for each in self.criteria if each.spec.missing}
        return {
            "X": self.X,
            "decreasing": self.decreasing,
            "segments": [column.name for column in self.segments],
            "ids": self.names,
            "missing": missing or None,
        }

    def column(self, name: str, role: str = "") -> Column:
        return self.table.column(name, role).take(self.rows)

    def cells(self) -> pd.DataFrame:
        """The criteria and segments as the user typed them, one line for each row in use."""
        columns = [*(criterion.column for criterion in self.criteria), *self.segments]
        return pd.DataFrame({c.name: trimmed(c.cells).to_pandas() for c in columns}, index=range(self.n_rows))

    def counts(self) -> dict[str, int]:
        return {"rows": self.n_rows, "skipped": self.skipped}

    def check_outputs(self, output: Path | None, added: Sequence[str] = (), others: Targets = ()) -> None:
        """Fail at once if ``output`` with its ``added`` columns, or ``others``, cannot be written."""
        table = [(output, extended_kind(self.table, self.label.name, added))] if output else []
        check_targets([*table, *others], self.inputs)
        if any(path and path.suffix.lower() in (*SUFFIXES, *REPORT.suffixes) for path, _ in others):
            refuse_garbled(self.table, self.used)
        if output is not None:
            check_format(output, self.table)
            check_new_names(self.table, [f"{self.label.name}_{key}" for key in added])

    def write(self, output: Path | None, added: Mapping[str, Any]) -> None:
        """Write the user's table with a column LABEL_key for each key of ``added``."""
        if output is not None:
            checkpoint("writing", 0, 0)
            named = {f"{self.label.name}_{key}": values for key, values in added.items()}
            kind = extended_kind(self.table, self.label.name, list(added))
            write_table(self.table, output, named, self.rows, kind)

    def describe(self) -> dict[str, str]:
        """What was read and what was left out, by heading."""
        notes = [f"{self.table.path.name}, {plural(self.n_rows, 'row')}", *self.table.notes]
        if self.table.assumed_encoding:
            notes.append(f"read as {self.table.assumed_encoding}")
        lines = {"Data": "; ".join(notes)}
        if len(left_out := np.delete(self.table.lines, np.append(self.rows, self.table.totals))):
            where = (
                f"{self.table.columns[0].noun}{'s' if len(left_out) > 1 else ''} {listing(left_out, most=6)}"
            )
            lines["Skipped"] = f"{plural(len(left_out), 'row')} with a missing value ({where})"
        if self.unused:
            lines["Unused columns"] = listing(self.unused, most=30)
        lines["Label"] = self.label.name
        if (cuts := self.spec.label.cut_points) and self.label.measurements is None:
            lines["Label"] += f", cut into classes at {listing(f'{cut:.15g}' for cut in cuts)}"
            if self.spec.label.closed == "left":
                lines["Label"] += "; a value at a cut goes above it"
        if self.spec.weight:
            lines["Weights"] = self.table.column(self.spec.weight).name
        return lines | describe_declarations(self)


def load(
    source: Source, *, labelled: bool = True, measured: bool | None = False, features: Sequence[str] = ()
) -> Dataset:
    """Read and check the data. Unless ``labelled``, the label has no default column and may have blanks.

    If ``measured``, the label is read into ``label.measurements``. With None, it is if it has too many
    values to be a scale. ``features`` are columns that do not become criteria by default.
    """
    checkpoint("reading", 0, 0)
    spec, overrides = read_spec(source)
    if source.is_model:
        refuse_unconfirmed(spec, overrides, source.path.name)
    table = read_table(source.path.parent / spec.data, spec)
    scales = [each.levels or () for each in (spec.label, *(spec.criteria or {}).values())]
    table = with_totals(table, taken_as_is(table, spec), chain(*scales, *overrides.order.values()))
    try:
        if source.is_recalled:
            table = with_lists_as_orders(table)
        elif labelled:
            refuse_doubtful_label(without_totals(table), spec, overrides)
        data = _interpret(
            source, with_file_roles(spec, table), overrides, table, labelled, measured, features
        )
    except MonooptError as error:
        if table.assumed_encoding and not str(error).isascii():
            hint = f"The file was read as {table.assumed_encoding}; if that garbles it, say --encoding."
            error.args = (f"{error} {hint}",)
        raise
    refuse_listed_orders(data)
    return data


def _interpret(
    source: Source,
    spec: ModelSpec,
    overrides: Overrides,
    table: Table,
    labelled: bool,
    measured: bool | None,
    features: Sequence[str],
) -> Dataset:
    label = label_column(table, spec, labelled, may_lack=not labelled and overrides.label is None)
    per_level = spec.label.votes or spec.label.raters or spec.label.costs or ()
    if measured and (per_level or label is None):
        raise MonooptError("A measured label is one column of numbers. Name it with --label.")
    others = [table.column(name, "the label") for name in per_level]
    named = spec if measured is False else without_numbers(spec, table)
    roles = roles_of(table, named, label, others)
    taken = {*roles, *earlier_results(table, label), *table.roles.values()}
    taken |= {table.column(name, "a feature").name for name in features}
    chosen = {} if spec.graph else choose_criteria(table, spec, overrides, taken)
    for name in chosen:
        if roles.get(name) in ("the label", "a segment"):
            raise MonooptError(
                f"Column {quote(name)} is both {roles[name]} and a criterion. Check --label and --criteria."
            )
    check_size(table.n_rows, len(chosen), len(spec.label.levels or ()))

    on_scale = filter(
        None, [label.name if label else None, named.lower, named.upper, *(spec.label.raters or ())]
    )
    sections = {table.column(name).name: spec.label for name in on_scale} | chosen
    table = declare(table, spec.missing_codes, sections)
    label, others = label and table.column(label.name), [table.column(each.name) for each in others]
    names = {*roles, *chosen, *(table.column(name, "a rule").name for name in spec.rule_columns())}
    used = tuple(column for column in table.columns if column.name in names)
    refuse_uncomputed(used)
    gaps = criterion_gaps(table, chosen, spec.missing) + other_gaps(table, spec, label, others, labelled)
    rows = complete_rows(table, gaps)

    criteria = []
    for done, (name, settings) in enumerate(chosen.items()):
        checkpoint("reading", done, len(chosen))
        criteria.append(read_criterion(table.column(name).take(rows), settings, spec))
    numbers = NumberReader(spec.decimal)
    # A pool's scale stays that of its rows, since journals hold answers on it.
    is_whole = labelled and source.whole_scale and len(rows) < table.n_rows
    skipped = label.take(_skipped_cases(table, rows)) if label and is_whole else None
    label, others = label and label.take(rows), [each.take(rows) for each in others]
    try:
        if label and measured:
            scale = read_measurements(label, numbers, spec.label)
        else:
            scale = read_label(spec.label, label, others, numbers, len(rows), skipped)
    except ManyValuesError:
        if measured is False or label is None:
            raise
        scale = read_measurements(label, numbers)
    unused = tuple(name for name in table.names if name not in names)
    return Dataset(source, spec, table, numbers, rows, tuple(criteria), scale, unused, used, gaps)


def _skipped_cases(table: Table, rows: Ints) -> Ints:
    skipped = np.delete(np.arange(table.n_rows), np.append(rows, table.totals))
    return skipped[~are_named_totals(table, skipped)]
