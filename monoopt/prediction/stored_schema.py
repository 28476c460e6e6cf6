"""The keys and types of a saved predictor, version 1."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from monoopt.prediction.fields import Kind

Scalar = bool | int | float | str
Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class _Column(_Part):
    name: Scalar
    kind: Kind
    levels: list[Scalar]
    decreasing: bool
    missing: Literal["as-lowest-label", "as-highest-label", "apart"] | None
    typical: float
    band_starts: list[float]


class _Pair(_Part):
    inputs: Annotated[list[Count], Field(min_length=2, max_length=2)]
    places: list[list[float]]
    lesser: bool


class _Logit(_Part):
    knots: list[list[float]]
    heights: list[list[float]]
    pairs: list[_Pair]
    cuts: list[float]
    slips: Annotated[float, Field(ge=0, le=1)]


class StoredTrees(_Part):
    columns: list[list[Count]]
    splits: list[list[float]]
    leaves: list[list[float]]


class _Rows(_Part):
    values: list[list[float | None]]
    ranks: list[Count]
    counts: list[Count]
    ids: list[Scalar]


class StoredPredictor(_Part):
    label: str
    levels: list[Scalar]
    columns: list[_Column]
    reading: dict[str, Any] | None
    loss: list[list[Annotated[int, Field(ge=0, lt=2**63)]]] | None
    logit: _Logit
    ensembles: list[StoredTrees]
    ensemble_of: list[Count]
    rows: _Rows
