"""The schema of a model file. Options on the command line fill the same schema."""

from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    model_validator,
)

from monoopt.messages import fold

FORMAT = 1


def _as_name(value: Any) -> Any:
    """Columns of a table without a header go by their numbers."""
    return str(value) if type(value) is int else value


def _as_level(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float) or not str(value).strip():
        raise ValueError("a level is a word or a number, and cannot be blank")
    return value.strip() if isinstance(value, str) else value


def _without_repeats(levels: list[Any]) -> list[Any]:
    seen = set()
    for level in map(str, levels):
        if level in seen:
            raise ValueError(f"the level {level!r} is listed twice")
        seen.add(level)
    return levels


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


_Keyword = BeforeValidator(lambda value: fold(value) if isinstance(value, str) else value)
Name = Annotated[str, BeforeValidator(_as_name), Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
Level = Annotated[str | int | float, BeforeValidator(_as_level)]
Levels = Annotated[list[Level], Field(min_length=1), AfterValidator(_without_repeats)]
Direction = Annotated[Literal["up", "down"], _Keyword]
Count = Annotated[StrictInt, Field(ge=0)]
Where = dict[str, Annotated[list[Level], BeforeValidator(_as_list)]]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]


class Reading(Section):
    """How to read a table. None leaves it to the reader, which stops where the file is ambiguous."""

    header: bool | None = None
    header_line: Annotated[int, Field(ge=1)] | None = None
    sheet: Name | None = None
    delimiter: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Annotated[Literal["day-first", "month-first"], _Keyword] | None = None


class LabelSpec(Section):
    column: Name | None = None
    levels: Levels | None = None
    cut_points: Annotated[list[float], Field(min_length=1)] | None = None
    direction: Direction = "up"
    votes: Names | None = None
    raters: Names | None = None
    costs: Names | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(sources := self.given("column", "votes", "raters")) > 1:
            raise ValueError(f"{' and '.join(sources)} exclude each other: keep one")
        if len(tables := self.given("costs", "votes", "raters")) > 1:
            raise ValueError(f"{' and '.join(tables)} exclude each other: keep one")
        if self.cut_points:
            if tables:
                raise ValueError(f"cut_points cannot go with {tables[0]}: give levels")
            if any(low >= high for low, high in pairwise(self.cut_points)):
                raise ValueError("cut_points must rise, each above the one before")
            if self.levels and len(self.levels) != len(self.cut_points) + 1:
                raise ValueError(
                    f"{len(self.cut_points)} cut points make {len(self.cut_points) + 1} classes, but levels "
                    f"names {len(self.levels)}"
                )
        if (columns := self.votes or self.costs) and self.levels and len(columns) != len(self.levels):
            raise ValueError(f"{tables[0]} needs one column for each of the {len(self.levels)} levels")
        return self


class CriterionSpec(Section):
    direction: Direction = "up"
    levels: Levels | None = None


class GraphSpec(Section):
    """Pairs of ids (lower, higher): listed, or in the first two columns of a table."""

    edges: list[tuple[Level, Level]] | None = None
    file: Name | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if len(self.given("edges", "file")) != 1:
            raise ValueError("give either edges or file")
        return self


class Loss(Section):
    name: str | None = None
    matrix: list[list[StrictInt]] | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if len(self.given("name", "matrix")) != 1:
            raise ValueError("give either name or matrix")
        return self


class Caps(Section):
    up: Count | None = None
    down: Count | None = None


class MaxChangesSpec(Section):
    at_most: Count
    where: Where | None = None


class _Bounded(Section):
    where: Where | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if not self.given("at_least", "at_most"):
            raise ValueError("give at_least, at_most or both")
        return self


class ClassCountSpec(_Bounded):
    level: Level
    at_least: Count | None = None
    at_most: Count | None = None


class LinearSpec(_Bounded):
    """Bounds the sum over rows of ``column`` (default 1) times ``per_level`` (default: the rank)."""

    name: str | None = None
    column: Name | None = None
    per_level: list[Decimal] | None = None
    at_least: Decimal | None = None
    at_most: Decimal | None = None


class ModelSpec(Reading):
    format: Literal[1]
    data: Name
    id: Name | None = None
    weight: Name | None = None
    pin: Name | None = None
    lower: Name | None = None
    upper: Name | None = None
    segments: Names = []
    missing: Annotated[Literal["refuse", "skip"], _Keyword] = "refuse"
    unlabelled: Annotated[Literal["refuse", "infer"], _Keyword] = "refuse"
    time_limit: Annotated[float, Field(gt=0)] | None = None
    label: LabelSpec = Field(default_factory=LabelSpec)
    criteria: Annotated[dict[str, CriterionSpec], Field(min_length=1)] | None = None
    graph: GraphSpec | None = None
    loss: Loss | None = None
    then: Annotated[list[Loss], BeforeValidator(_as_list)] = []
    caps: Caps = Field(default_factory=Caps)
    max_changes: Annotated[list[MaxChangesSpec], BeforeValidator(_as_list)] = []
    class_count: Annotated[list[ClassCountSpec], BeforeValidator(_as_list)] = []
    linear: Annotated[list[LinearSpec], BeforeValidator(_as_list)] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.graph and (self.criteria or self.segments):
            raise ValueError("[graph] is the whole order: drop either it, or the criteria and segments")
        if self.graph and not self.id:
            raise ValueError("[graph] names rows by their ids: say which column holds them with id = ...")
        if self.label.costs and self.loss:
            raise ValueError("the cost columns take the place of a loss: drop one of the two")
        return self

    def rule_columns(self) -> list[str]:
        groups = [rule.where for rule in self.max_changes] + [
            r.where for r in (*self.class_count, *self.linear)
        ]
        summed = [rule.column for rule in self.linear if rule.column]
        return summed + [name for group in groups for name in group or ()]


class Overrides(Section):
    """The options that are not top-level keys of a model file, but reach into its sections."""

    label: Name | None = None
    levels: Levels | None = None
    cut_points: list[float] | None = None
    criteria: Annotated[Names, Field(min_length=1)] | None = None
    decreasing: Names | None = None
    order: dict[str, Levels] = {}
    max_up: Count | None = None
    max_down: Count | None = None
    max_changes: Count | None = None
