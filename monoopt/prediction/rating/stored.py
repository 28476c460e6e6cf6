"""A predictor as a JSON file, of version 1 or 2. docs/prediction.md describes the format."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from monoopt.model.scale import Scale
from monoopt.prediction.forecasting.forecast import Forecast
from monoopt.prediction.forecasting.logit import Logit, Pair
from monoopt.prediction.forecasting.sample import roles_of
from monoopt.prediction.forecasting.trees import Trees
from monoopt.prediction.rating.rules import Premise
from monoopt.schema.columns import LARGEST
from monoopt.schema.stored import (
    Count,
    Scalar,
    Stored,
    StoredFit,
    envelope,
    require,
    scalars,
    stored_rows,
    unpacking,
)
from monoopt.schema.table import Schema

FORMAT, VERSION = "monoopt-predictor", 2

_INFINITY_OF_VERSION_1 = 1e300


class _Pair(Stored):
    inputs: Annotated[list[Count], Field(min_length=2, max_length=2)]
    places: list[list[float]]
    lesser: bool


class _Logit(Stored):
    knots: list[list[float]]
    heights: list[list[float]]
    pairs: list[_Pair]
    cuts: list[float]
    slips: Annotated[float, Field(ge=0, le=1)]


class _Trees(Stored):
    columns: list[list[Count]]
    splits: list[list[float]]
    leaves: list[list[float]]


class _Rule(Stored):
    rank: Count
    rows: Count
    equal: list[Annotated[list[Count | None], Field(min_length=2, max_length=2)]]
    least: list[Annotated[list[Count | float | None], Field(min_length=2, max_length=2)]]


class _Predictor(StoredFit):
    levels: list[Scalar]
    loss: list[list[Annotated[int, Field(ge=0, lt=2**63)]]] | None
    logit: _Logit
    ensembles: list[_Trees]
    ensemble_of: list[Count]
    rules: list[_Rule] | None = None


def as_text(parts: dict[str, Any]) -> str:
    """``parts`` are the fields of a `Predictor`."""
    forecast, premises = parts["forecast"], parts["premises"]
    content = stored_rows(parts["precedents"]) | {
        "label": parts["label"],
        "levels": scalars(parts["scale"].levels),
        "reading": parts["reading"],
        "loss": parts["loss"],
        "logit": vars(forecast.logit) | {"pairs": [vars(each) for each in forecast.logit.pairs]},
        "ensembles": [vars(each) for each in forecast.ensembles],
        "ensemble_of": forecast.ensemble_of,
        "rules": None if premises is None else [each._asdict() for each in premises],
    }
    return envelope(FORMAT, VERSION, "predictor", content)


def read_parts(file: dict[str, Any], origin: str) -> dict[str, Any]:
    """The fields of a `Predictor`."""
    with unpacking(file, "predictor", VERSION, origin) as unpacked:
        content = _Predictor.model_validate(unpacked)
        scale = Scale(content.levels)
        precedents = content.precedents(len(scale))
        if file["version"] == 1:
            for values in (precedents.values, *(each.seen for each in precedents.schema.columns)):
                is_infinite = abs(values) == _INFINITY_OF_VERSION_1
                values[is_infinite] = np.sign(values[is_infinite]) * LARGEST
        return {
            "scale": scale,
            "precedents": precedents,
            "forecast": _forecast(content, len(roles_of(precedents.schema))),
            "loss": None if content.loss is None else np.array(content.loss).reshape(len(scale), len(scale)),
            "label": content.label,
            "reading": content.reading,
            "premises": content.rules
            and [_premise(each, precedents.schema, scale) for each in content.rules],
        }


def _premise(rule: _Rule, schema: Schema, scale: Scale) -> Premise:
    require(rule.rank < len(scale), "a rule's label is not on the scale")
    tests: list[Any] = [*rule.equal, *rule.least]
    for at, value in tests:
        require(isinstance(at, int) and at < len(schema.columns), "a rule tests a column that does not exist")
        levels = schema.columns[at].levels
        require(value is None or not levels or abs(value) < len(levels), "a rule names an unknown level")
    return Premise(**vars(rule))


def _forecast(content: _Predictor, n_inputs: int) -> Forecast:
    stored, sizes = content.logit, [len(each) for each in content.logit.knots]
    require(len(sizes) == n_inputs + len(stored.pairs) and min(sizes) > 0, "an input has no curve")
    require(sizes == [len(each) for each in stored.heights], "a curve's lists differ in length")
    for each in stored.pairs:
        require(max(each.inputs) < n_inputs, "a pair reads an input that does not exist")
        require(
            [sizes[at] for at in each.inputs] == [*map(len, each.places)], "a pair does not fit its knots"
        )
    require(
        len(stored.cuts) == len(content.ensemble_of) == len(content.levels) - 1,
        "the cuts do not fit the scale",
    )
    require(max(content.ensemble_of, default=0) < max(len(content.ensembles), 1), "an ensemble is absent")
    pairs = [Pair(each.inputs, [*map(np.array, each.places)], each.lesser) for each in stored.pairs]
    knots, heights = ([np.array(each) for each in lists] for lists in (stored.knots, stored.heights))
    logit = Logit(knots, heights, pairs, np.array(stored.cuts), stored.slips)
    ensembles = [_trees(each, n_inputs) for each in content.ensembles]
    return Forecast(logit, ensembles, np.array(content.ensemble_of, dtype=np.int64))


def _trees(stored: _Trees, n_inputs: int) -> Trees:
    trees = Trees(np.array(stored.columns, dtype=np.uint32), np.array(stored.splits), np.array(stored.leaves))
    require(trees.leaves.ndim == 2 and trees.leaves.shape[1].bit_count() == 1, "a tree is not complete")
    inner = (len(trees.leaves), trees.leaves.shape[1] - 1)
    require(trees.columns.shape == trees.splits.shape == inner, "a tree is not complete")
    require((trees.columns < n_inputs).all(), "a tree reads an input that does not exist")
    return trees
