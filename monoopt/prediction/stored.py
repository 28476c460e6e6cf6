"""A predictor as a JSON file. docs/prediction.md describes the format."""

import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import ValidationError

from monoopt.errors import MonooptError
from monoopt.model.scale import Scale
from monoopt.model.values import plain
from monoopt.prediction.encoding import Encoding
from monoopt.prediction.fields import Field
from monoopt.prediction.forecast import Forecast
from monoopt.prediction.logit import Logit, Pair
from monoopt.prediction.precedents import Precedents
from monoopt.prediction.rater import Rater, decides_monotonely
from monoopt.prediction.stored_schema import Scalar, StoredPredictor, StoredTrees
from monoopt.prediction.trees import Trees
from monoopt.storage.atomic import write_text
from monoopt.storage.text import read_bytes

FORMAT, VERSION = "monoopt-predictor", 1

Built = TypeVar("Built")


def write_predictor(predictor: Any, path: Path) -> None:
    forecast, precedents = predictor.rater.forecast, predictor.rater.precedents
    numbers = [each.numbers_of(line) for each, line in zip(precedents.fields, precedents.values, strict=True)]
    content = {
        "label": predictor.label,
        "levels": _scalars(predictor.levels),
        "columns": [
            vars(each) | {"name": _scalars([each.name])[0], "levels": _scalars(each.levels)}
            for each in precedents.fields
        ],
        "reading": predictor.reading,
        "loss": predictor.rater.loss,
        "logit": vars(forecast.logit) | {"pairs": [vars(each) for each in forecast.logit.pairs]},
        "ensembles": [vars(each) for each in forecast.ensembles],
        "ensemble_of": forecast.ensemble_of,
        "rows": {
            "values": [np.where(np.isnan(line), np.array(None), line) for line in numbers],
            "ranks": precedents.ranks,
            "counts": precedents.counts,
            "ids": _scalars(precedents.ids),
        },
    }
    text = _compact(content)
    head = f'"format":"{FORMAT}","version":{VERSION},"sha256":"{_digest(text)}"'
    write_text(path, f'{{{head},\n"predictor":{text}}}\n')


def read_predictor(path: Path, build: Callable[..., Built]) -> Built:
    def damaged(fault: str) -> MonooptError:
        return MonooptError(f"{path.name} is damaged: {fault}. Restore it from a copy, or fit again.")

    try:
        file = json.loads(read_bytes(path))
    except (ValueError, RecursionError):
        raise MonooptError(
            f"{path.name} is not a predictor, or is damaged: it is not complete JSON. Name a file that "
            "`monoopt fit` or Predictor.save wrote."
        ) from None
    if not isinstance(file, dict) or file.get("format") != FORMAT:
        raise MonooptError(
            f"{path.name} is not a predictor. Name a file that `monoopt fit` or Predictor.save wrote."
        )
    if file.get("version") != VERSION:
        raise MonooptError(
            f"{path.name} is a predictor of version {file.get('version')!r}, and this monoopt reads version "
            f"{VERSION}. Upgrade monoopt, or fit again."
        )
    if _digest(_compact(file.get("predictor"))) != file.get("sha256"):
        raise damaged("its content does not match its checksum")
    try:
        content = StoredPredictor.model_validate(file["predictor"])
        predictor: Any = build(*_parts(content))
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from None
    except (ValueError, MonooptError) as error:
        raise damaged(str(error).rstrip(".")) from None
    predictor.label, predictor.reading = content.label, content.reading
    return predictor


def _parts(content: StoredPredictor) -> tuple[Scale, Rater]:
    """Every size and index is checked, because the compiled code that uses them checks none."""
    scale, rows = Scale(content.levels), content.rows
    fields = tuple(Field(**vars(each)) for each in content.columns)
    encoding, segments = Encoding(fields), [each.kind == "segment" for each in fields]
    _require(False in segments and segments == sorted(segments), "the criteria do not come first")
    _require(len(rows.ids) == len(rows.counts) == len(rows.ranks) > 0, "the rows' lists differ in length")
    _require(max(rows.ranks) < len(scale), "a row's label is not on the scale")
    numbers = np.array(rows.values, dtype=np.float64).reshape(len(fields), len(rows.ranks))
    for field, line in zip(fields, numbers, strict=True):
        known = line if field.missing is None else line[~np.isnan(line)]
        fits = (
            np.isin(known, range(len(field.levels))) if field.kind in ("level", "segment") else known == known
        )
        _require(fits.all(), f"column {field.name!r} has a value that it does not allow")
    values = np.array([field.encode(line) for field, line in zip(fields, numbers, strict=True)])
    precedents = Precedents(
        fields, values, np.array(rows.ranks), np.array(rows.counts), [*rows.ids], len(scale)
    )

    loss = None if content.loss is None else np.array(content.loss).reshape(len(scale), len(scale))
    forecast = _forecast(content, len(encoding.roles))
    return scale, Rater(forecast, precedents, loss if decides_monotonely(loss) else None)


def _forecast(content: StoredPredictor, n_inputs: int) -> Forecast:
    stored, sizes = content.logit, [len(each) for each in content.logit.knots]
    _require(len(sizes) == n_inputs + len(stored.pairs) and min(sizes) > 0, "an input has no curve")
    _require(sizes == [len(each) for each in stored.heights], "a curve's lists differ in length")
    for each in stored.pairs:
        _require(max(each.inputs) < n_inputs, "a pair reads an input that does not exist")
        _require(
            [sizes[at] for at in each.inputs] == [*map(len, each.places)], "a pair does not fit its knots"
        )
    _require(
        len(stored.cuts) == len(content.ensemble_of) == len(content.levels) - 1,
        "the cuts do not fit the scale",
    )
    _require(max(content.ensemble_of, default=0) < max(len(content.ensembles), 1), "an ensemble is absent")
    pairs = [Pair(each.inputs, [*map(np.array, each.places)], each.lesser) for each in stored.pairs]
    knots, heights = ([np.array(each) for each in lists] for lists in (stored.knots, stored.heights))
    logit = Logit(knots, heights, pairs, np.array(stored.cuts), stored.slips)
    ensembles = [_trees(each, n_inputs) for each in content.ensembles]
    return Forecast(logit, ensembles, np.array(content.ensemble_of, dtype=np.int64))


def _trees(stored: StoredTrees, n_inputs: int) -> Trees:
    trees = Trees(np.array(stored.columns, dtype=np.uint32), np.array(stored.splits), np.array(stored.leaves))
    _require(trees.leaves.ndim == 2 and trees.leaves.shape[1].bit_count() == 1, "a tree is not complete")
    inner = (len(trees.leaves), trees.leaves.shape[1] - 1)
    _require(trees.columns.shape == trees.splits.shape == inner, "a tree is not complete")
    _require((trees.columns < n_inputs).all(), "a tree reads an input that does not exist")
    return trees


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _scalars(values: Any) -> list[Scalar]:
    """What JSON has no type for is stored as its text."""
    return [
        each
        if isinstance(each, int | str) or (isinstance(each, float) and math.isfinite(each))
        else str(each)
        for each in map(plain, values)
    ]


def _compact(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"), sort_keys=True, default=lambda array: array.tolist())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
