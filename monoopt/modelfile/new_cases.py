"""Record how a table's criteria were read, and read a table of new cases in the same way."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pydantic import Field

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, plural, quote
from monoopt.model.columns import MISSING
from monoopt.model.scale import Scale
from monoopt.modelfile.columns.criteria import Criterion, as_frame, band_names, kind_of, read_criterion
from monoopt.modelfile.columns.declarations import declare
from monoopt.modelfile.columns.gaps import complete_rows, criterion_gaps, refuse_uncomputed, segment_gaps
from monoopt.modelfile.columns.roles import taken_as_is
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.spec import CriterionSpec, ModelSpec, Names, Values
from monoopt.prediction.rating.predictor import Predictor
from monoopt.schema.columns import FittedColumn
from monoopt.schema.stored import with_codes
from monoopt.schema.table import Schema
from monoopt.storage.schema import Section, validated
from monoopt.tables.identifiers import RowNames
from monoopt.tables.numbers import unit_of
from monoopt.tables.options import Name, Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table
from monoopt.tables.totals import with_totals

_DIGITS_OF_A_SECOND = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_KINDS = {"number": "number", "date": "date", "level": "text"}


class RecordedCriterion(CriterionSpec):
    kind: Literal["number", "date", "text"]
    unit: str | None = None
    time_unit: Literal["s", "ms", "us", "ns", "none"] | None = None  # None in a file that did not record it


class RecordedColumns(Section):
    criteria: Annotated[dict[str, RecordedCriterion], Field(min_length=1)]
    segments: Names = []
    id: Name | None = None
    missing: str = "refuse"
    missing_codes: Values = []
    reading: Reading = Field(default_factory=Reading)

    def levels(self) -> list[Any]:
        return [level for each in self.criteria.values() for level in each.levels or ()]


@dataclass(frozen=True)
class NewCases:
    """``rows`` gives the positions in the table of the rows in ``X``; the others were skipped."""

    table: Table
    rows: Ints
    criteria: tuple[Criterion, ...]
    X: pd.DataFrame
    names: RowNames
    values: Floats = field(default_factory=lambda: np.empty(0))  # as a fit's schema reads X


def with_reading(predictor: Predictor, data: Dataset) -> Predictor:
    """A predictor that was fitted on ``data.X``, with the bands and the label's levels, rank for rank."""
    return replace(
        predictor,
        scale=Scale(data.label.levels),
        precedents=replace(predictor.precedents, schema=with_bands(predictor.precedents.schema, data)),
        label=data.label.name,
        reading=reading_of(data) | {"spellings": list(data.label.spellings)},
        inputs=data.inputs,
    )


def with_bands(schema: Schema, data: Dataset) -> Schema:
    """So that `predict` in Python takes the numbers themselves, and their codes for blanks."""
    starts = {
        each.name: np.nextafter(cuts, np.inf) if each.spec.closed == "right" else np.array(cuts, dtype=float)
        for each in data.criteria
        if (cuts := each.spec.bands)
    }
    columns = (
        replace(each, band_starts=starts[each.name].tolist()) if each.name in starts else each
        for each in schema.columns
    )
    return with_codes(replace(schema, columns=tuple(columns)), reading_of(data))


def reading_of(data: Dataset) -> dict[str, Any]:
    """What a saved fit keeps, so that `read_cases` reads a new table as this one was read."""
    return {"columns": record_columns(data)}


def record_columns(data: Dataset) -> dict[str, Any]:
    """JSON values for `read_new_cases`. Refuses data of which only the order is beyond doubt."""
    criteria = {}
    for each in data.criteria:
        settings = each.spec.model_dump(exclude_defaults=True)
        if each.levels and not each.spec.bands:
            settings |= {"kind": "text", "levels": list(each.levels)}
        else:
            settings["kind"] = "date" if each.values.dtype.kind == "M" else "number"
            read_criterion(each.column, each.spec, data.spec, settings["kind"])
        settings["time_unit"] = each.column.time_unit or "none"
        criteria[each.name] = settings | ({} if (unit := _unit(each)) is None else {"unit": unit})
    return {
        "criteria": criteria,
        "segments": [column.name for column in data.segments],
        **data.spec.model_dump(include={"id", "missing", "missing_codes"}, exclude_defaults=True),
        "reading": data.spec.model_dump(include={"header", "dates", "latest_year"}, exclude_defaults=True),
    }


def read_cases(
    schema: Schema, reading: dict[str, Any] | None, path: Path, options: dict[str, Any]
) -> NewCases:
    """A fit that was made in Python has no ``reading``, and its schema says what to read."""
    if reading is not None:
        cases = read_new_cases(path, reading.get("columns", {}), options)
    else:
        headings = (
            _headings(path, options, schema.names) if schema.is_unnamed else list(map(str, schema.names))
        )
        named = list(zip(headings, schema.columns, strict=True))
        recorded = {
            "criteria": {name: _recorded(each) for name, each in named if each.kind != "segment"},
            "segments": [name for name, each in named if each.kind == "segment"],
        }
        cases = read_new_cases(path, recorded, options)
    stated = set(map(fold, _taken_as_is(cases.table, options)))
    as_is = [
        name for name, heading in zip(schema.names, cases.X.columns, strict=True) if fold(heading) in stated
    ]
    X = cases.X if reading is not None else cases.X.set_axis(schema.names, axis="columns")
    return replace(cases, values=schema.read(X, cases.names, as_is)[0])


def read_new_cases(path: Path, recorded: dict[str, Any], options: dict[str, Any] | None = None) -> NewCases:
    """``options`` are flags, which win: those for reading a file, and id, missing and missing_code."""
    options, columns = options or {}, validated(RecordedColumns, recorded, "The recorded columns")
    given = {key: value for key, value in options.items() if key in Reading.model_fields}
    reading = validated(Reading, columns.reading.model_dump() | given, as_flags=True)
    table = read_table(path, reading)
    table = with_totals(table, _taken_as_is(table, options), columns.levels())
    chosen = {table.column(name, "a criterion").name: each for name, each in columns.criteria.items()}
    table = declare(table, [*columns.missing_codes, *options.get("missing_code", ())], chosen)
    segments = [table.column(name, "a segment") for name in columns.segments]
    refuse_uncomputed([*map(table.column, chosen), *segments])
    if options.get("missing") in MISSING:
        raise MonooptError(
            f"How a blank compares is part of the predictor. Fit again with --missing {options['missing']}, "
            "or say --missing skip here."
        )
    missing = options.get("missing", columns.missing)
    rows = complete_rows(table, criterion_gaps(table, chosen, missing) + segment_gaps(segments, missing))
    criteria = tuple(_read(table.column(name).take(rows), each, reading) for name, each in chosen.items())
    X = as_frame(criteria, [column.take(rows) for column in segments])
    X.columns = pd.Index([*columns.criteria, *columns.segments])
    ids = [table.column(options["id"], "the id")] if "id" in options else table.matching(columns.id or "")
    return NewCases(table, rows, criteria, X, RowNames((ids or table.columns)[0].take(rows), bool(ids)))


def _taken_as_is(table: Table, options: dict[str, Any]) -> set[str]:
    return taken_as_is(table, ModelSpec.model_construct(as_is=options.get("as_is", [])))


def _in_time_unit(column: Column, unit: str) -> Column:
    """A file of durations holds whole numbers, and states their unit."""
    assert column.time_unit is not None
    if unit == "none":
        raise MonooptError(
            f"Column {quote(column.name)} holds durations, but the fit was made on plain numbers, whose unit "
            "it does not know. Convert the durations to such numbers."
        )
    # Appending an exponent keeps every digit, where multiplying floats would not.
    exponent = f"e{_DIGITS_OF_A_SECOND[unit] - _DIGITS_OF_A_SECOND[column.time_unit]}"
    cells = pc.replace_substring_regex(column.cells, r"^(-?\d+)$", rf"\1{exponent}")
    return replace(column, cells=cells, time_unit=unit)


def _read(column: Column, spec: RecordedCriterion, reading: Reading) -> Criterion:
    if column.time_unit and spec.time_unit not in (None, column.time_unit):
        column = _in_time_unit(column, str(spec.time_unit))
    if spec.bands and kind_of(column) == "text":  # the names of the bands, in place of numbers
        names = spec.levels or band_names(spec.bands, spec.closed)
        spec = spec.model_copy(update={"levels": names, "bands": None})
    criterion = read_criterion(column, spec, reading, spec.kind)
    then, now = spec.unit, _unit(criterion)
    # Leaving out a currency changes no number, but leaving out a percent sign does.
    if then is not None and now is not None and then != now and ((then and now) or "%" in (then, now)):
        before, here = (f"with {quote(each)}" if each else "as bare numbers" for each in (then, now))
        raise MonooptError(
            f"Column {quote(column.name)} is written {here}, but the predictor was fitted on values written "
            f"{before}. Write them in the same way."
        )
    return criterion


def _unit(criterion: Criterion) -> str | None:
    values = criterion.values if criterion.unbanded is None else criterion.unbanded
    is_numeric = (criterion.levels is None or criterion.unbanded is not None) and values.dtype.kind != "M"
    return unit_of(criterion.column, values) if is_numeric else None


def _headings(path: Path, options: dict[str, Any], positions: list[int]) -> list[str]:
    """The table's names for the columns of a predictor that was fitted on an array."""
    given = {key: value for key, value in options.items() if key in Reading.model_fields}
    table = read_table(path, validated(Reading, given, as_flags=True))
    ids = table.column(options["id"], "the id").name if "id" in options else None
    if len(names := [name for name in table.names if name != ids]) != len(positions):
        raise MonooptError(
            f"Fitted on an array, the predictor reads {plural(len(positions), 'column')} by position, "
            f"and {path.name} has {len(names)}. Keep only those, and perhaps an --id."
        )
    return [names[at] for at in positions]


def _recorded(column: FittedColumn) -> dict[str, Any]:
    if column.kind not in _KINDS:
        raise MonooptError(
            f"Column {quote(column.name)} holds a {column.kind}, which the command line cannot read. Predict "
            "in Python, or fit again on numbers."
        )
    levels = [str(each) if isinstance(each, bool) else each for each in column.levels]
    return {"kind": _KINDS[column.kind], "missing": column.missing} | ({"levels": levels} if levels else {})
