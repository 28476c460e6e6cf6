"""A predictor together with the way in which its table was read, so that new tables are read alike."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from monoopt.errors import MonooptError
from monoopt.messages import plural, quote
from monoopt.model.scale import Scale
from monoopt.modelfile.columns.criteria import Criterion
from monoopt.modelfile.columns.labels import Label
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.new_cases import NewCases, read_new_cases, record_columns
from monoopt.prediction.fields import Field
from monoopt.prediction.predictor import Predictor
from monoopt.storage.schema import validated
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table

_KINDS = {"number": "number", "date": "date", "level": "text"}


def save_predictor(predictor: Predictor, data: Dataset, path: Path) -> None:
    with_reading(predictor, data).save(path)


def with_reading(predictor: Predictor, data: Dataset) -> Predictor:
    """A predictor that was fitted on ``data.X``, with the bands and the label's levels, rank for rank."""
    known = with_bands(predictor, data)
    known.label, known.scale = data.label.name, Scale(data.label.levels)
    known.reading = {"columns": record_columns(data), "spellings": list(data.label.spellings)}
    return known


def with_bands(predictor: Predictor, data: Dataset) -> Predictor:
    known, precedents = copy(predictor), predictor.rater.precedents
    criteria = {each.name: each for each in data.criteria}
    fields = tuple(_banded(each, criteria.get(each.name)) for each in precedents.fields)
    known.rater = replace(predictor.rater, precedents=replace(precedents, fields=fields))
    return known


def _banded(field: Field, criterion: Criterion | None) -> Field:
    """So that `predict` in Python takes the numbers themselves, and not only the names of their bands."""
    if criterion is None or not (cuts := criterion.spec.bands):
        return field
    starts = np.nextafter(cuts, np.inf) if criterion.spec.closed == "right" else np.array(cuts, dtype=float)
    return replace(field, band_starts=starts.tolist())


def label_of(predictor: Predictor) -> Label:
    """The label without any rows, which spells the levels as the training table did."""
    spellings = (predictor.reading or {}).get("spellings")
    if not isinstance(spellings, list) or len(spellings) != len(predictor.levels):
        spellings = list(predictor.levels)
    levels: Any = predictor.levels
    return Label(predictor.label, levels, np.empty(0, np.int32), [str(each) for each in spellings])


def read_cases(predictor: Predictor, path: Path, options: dict[str, Any]) -> NewCases:
    if predictor.reading is not None:
        return read_new_cases(path, predictor.reading.get("columns", {}), options)
    encoding = predictor.rater.encoding
    fields = encoding.fields
    names = [each.name for each in fields]
    headings = _headings(path, options, names) if encoding.is_unnamed else list(map(str, names))
    named = list(zip(headings, fields, strict=True))
    recorded = {
        "criteria": {name: _recorded(each) for name, each in named if each.kind != "segment"},
        "segments": [name for name, each in named if each.kind == "segment"],
    }
    cases = read_new_cases(path, recorded, options)
    return replace(cases, X=cases.X.set_axis(names, axis="columns"))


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


def _recorded(field: Field) -> dict[str, Any]:
    if field.kind not in _KINDS:
        raise MonooptError(
            f"Column {quote(field.name)} holds a {field.kind}, which the command line cannot read. Predict "
            "in Python, or fit again on numbers."
        )
    levels = [str(each) if isinstance(each, bool) else each for each in field.levels]
    return {"kind": _KINDS[field.kind], "missing": field.missing} | ({"levels": levels} if levels else {})
