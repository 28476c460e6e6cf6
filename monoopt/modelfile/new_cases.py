"""Record how a table's criteria were read, and read a table of new cases in the same way."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.model.columns import MISSING
from monoopt.modelfile.columns.bands import band_names
from monoopt.modelfile.columns.criteria import Criterion, kind_of, read_criterion
from monoopt.modelfile.columns.declarations import declare
from monoopt.modelfile.columns.frames import as_frame
from monoopt.modelfile.columns.gaps import complete_rows, criterion_gaps, refuse_uncomputed, segment_gaps
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.spec import CriterionSpec, Names, Values
from monoopt.storage.schema import Section, validated
from monoopt.tables.identifiers import RowNames
from monoopt.tables.numbers import unit_of
from monoopt.tables.options import Name, Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table


class RecordedCriterion(CriterionSpec):
    kind: Literal["number", "date", "text"]
    unit: str | None = None


class RecordedColumns(Section):
    criteria: Annotated[dict[str, RecordedCriterion], Field(min_length=1)]
    segments: Names = []
    id: Name | None = None
    missing: str = "refuse"
    missing_codes: Values = []
    reading: Reading = Field(default_factory=Reading)


@dataclass(frozen=True)
class NewCases:
    """``rows`` gives the positions in the table of the rows in ``X``; the others were skipped."""

    table: Table
    rows: Ints
    criteria: tuple[Criterion, ...]
    X: pd.DataFrame
    names: RowNames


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
        criteria[each.name] = settings | ({} if (unit := _unit(each)) is None else {"unit": unit})
    return {
        "criteria": criteria,
        "segments": [column.name for column in data.segments],
        **data.spec.model_dump(include={"id", "missing", "missing_codes"}, exclude_defaults=True),
        "reading": data.spec.model_dump(include={"header", "dates", "latest_year"}, exclude_defaults=True),
    }


def read_new_cases(path: Path, recorded: dict[str, Any], options: dict[str, Any] | None = None) -> NewCases:
    """``options`` are flags, which win: those for reading a file, and id, missing and missing_code."""
    options, columns = options or {}, validated(RecordedColumns, recorded, "The recorded columns")
    given = {key: value for key, value in options.items() if key in Reading.model_fields}
    reading = validated(Reading, columns.reading.model_dump() | given, as_flags=True)
    table = read_table(path, reading)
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


def _read(column: Column, spec: RecordedCriterion, reading: Reading) -> Criterion:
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
