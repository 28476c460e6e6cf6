"""The schema of an experiment's spec."""

import itertools
import re
import tomllib
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic import model_validator as validator

from monoopt.errors import MonooptError

FORMAT = 1
MAX_QUESTIONS = 1_000_000
MAX_RUNS = 1_000_000


def _plain_name(name: str) -> str:
    # Names end up in spreadsheets, where a leading = + - or @ would start a formula.
    if not re.match(r"[^\W_]", name):
        raise ValueError("a name must begin with a letter or a digit")
    return name


def _rising(values: list[Any]) -> list[Any]:
    return sorted(set(values))


_OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Name = Annotated[str, AfterValidator(_plain_name)]
Names = Annotated[list[str], _OneOrMore]
Questions = Annotated[int, Field(ge=0, le=MAX_QUESTIONS)]
Ratio = Annotated[float, Field(gt=0)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class PoolSection(_Section):
    generator: str | None = None
    rows: Annotated[int, Field(ge=1)] | None = None
    levels: Any = None  # for a generator their number, for a table their names
    table: str | None = None
    label: str | None = None
    criteria: Names | None = None
    decreasing: Names | None = None
    missing: Literal["refuse", "skip"] | None = None

    @validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.generator is None) == (self.table is None):
            raise ValueError("give either generator or table")
        kind, foreign = (
            ("generator", {"label", "criteria", "decreasing", "missing"})
            if self.table is None
            else ("table", {"rows"})
        )
        if misplaced := sorted(foreign & self.model_fields_set):
            raise ValueError(f"{misplaced[0]} does not go with a {kind}: remove it")
        if self.table is not None and not isinstance(self.levels, list | None):
            raise ValueError("levels must list the table's labels, from low to high")
        return self


class Recipe(_Section):
    """A learner's name and, as further keys, its options."""

    model_config = ConfigDict(extra="allow")

    learner: str

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class LearnerSection(Recipe):
    predict_with: Recipe | None = None
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}

    @validator(mode="after")
    def _leaves_the_run_alone(self) -> Self:
        keys = {*self.options, *self.vary, *(self.predict_with.options if self.predict_with else ())}
        if taken := sorted(keys & {"X", "levels", "seed", "decreasing", "segments"}):
            raise ValueError(f"{taken[0]} comes from the pool and the run: remove it here")
        if twice := sorted(self.options.keys() & self.vary.keys()):
            raise ValueError(f"{twice[0]} is both set and varied: keep one")
        if fixed := sorted(self.vary.keys() & LearnerSection.model_fields.keys()):
            raise ValueError(f"only options can vary: give each {fixed[0]} a section of its own")
        return self


class Comparison(_Section):
    learner: str
    against: str
    pools: Annotated[Names, Field(min_length=1)] | None = None
    per: Literal["setting", "pool"] = "setting"
    at_most: Ratio | None = None
    each_at_most: Ratio | None = None


class Spec(_Section):
    format: Literal[1]
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 100
    seed: Annotated[int, Field(ge=0)] = 0
    error_rates: Annotated[
        list[Annotated[float, Field(ge=0, le=1)]], _OneOrMore, Field(min_length=1), AfterValidator(_rising)
    ]
    checkpoints: Annotated[list[Questions], _OneOrMore, Field(min_length=1), AfterValidator(_rising)]
    questions: Questions | None = None
    measure_every: Annotated[int, Field(ge=1)] | None = None
    pools: Annotated[dict[Name, PoolSection], Field(min_length=1)]
    learners: Annotated[dict[Name, LearnerSection], Field(min_length=1)]
    compare: Annotated[list[Comparison], _OneOrMore] = []

    @validator(mode="before")
    @classmethod
    def _name_learners_after_their_sections(cls, settings: Any) -> Any:
        if not isinstance(sections := settings.get("learners"), dict):
            return settings
        named = {
            name: {"learner": name} | keys if isinstance(keys, dict) else keys
            for name, keys in sections.items()
        }
        return settings | {"learners": named}

    @validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.questions is not None and self.questions < self.checkpoints[-1]:
            raise ValueError(f"the checkpoint {self.checkpoints[-1]} lies past questions = {self.questions}")
        contestants = self.contestants
        for comparison in self.compare:
            for names, known in (
                ((comparison.learner, comparison.against), contestants),
                (comparison.pools, self.pools),
            ):
                if unknown := [name for name in names or () if name not in known]:
                    raise ValueError(
                        f"compare names {unknown[0]!r}; choose from {', '.join(map(repr, known))}"
                    )
        return self

    @cached_property
    def steps(self) -> list[int]:
        """The numbers of questions after which the learners are measured."""
        last = self.checkpoints[-1] if self.questions is None else self.questions
        regular = range(self.measure_every, last, self.measure_every) if self.measure_every else ()
        return sorted({*self.checkpoints, *regular, last})

    @cached_property
    def contestants(self) -> dict[str, LearnerSection]:
        """The learners, with one for each combination of the values in a ``vary``."""
        found: dict[str, LearnerSection] = {}
        for name, section in self.learners.items():
            fixed = section.model_dump(exclude={"vary"})
            for values in itertools.product(*section.vary.values()):
                full_name = " ".join([name, *map(str, values)])
                if full_name in found:
                    raise ValueError(f"two learners are named {full_name!r}: rename or remove one")
                found[full_name] = LearnerSection(**fixed, **dict(zip(section.vary, values, strict=True)))
        return found


def parse_spec(text: str, origin: str, **overrides: Any) -> Spec:
    """The spec in this TOML text. ``origin`` names it in messages."""
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        quotes = 'A name with a plus or a blank needs quotes: [learners."smal+"].'
        advice = quotes if re.match(r"Expected '[]=]'", str(error)) else "Correct that line."
        raise MonooptError(f"{origin} is not valid TOML: {error}. {advice}") from error
    if settings.get("format") != FORMAT:
        raise MonooptError(
            f"{origin} must begin with `format = {FORMAT}`, the only one that this version reads."
        )
    try:
        return Spec.model_validate(settings | overrides)
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise MonooptError(f"{origin}: {_in_words(faults[0])}.") from error


def _in_words(fault: Any) -> str:
    place = fault["loc"]
    key = ".".join(str(part) for part in place if isinstance(part, str) and part != "[key]")
    match fault["type"]:
        case "extra_forbidden":
            section: Any = Spec if len(place) == 1 else PoolSection if place[0] == "pools" else Comparison
            return f"unknown key {key!r}. The keys there are {', '.join(section.model_fields)}"
        case "missing":
            return f"{key} is missing"
        case "value_error":
            return ": ".join(filter(None, [key, str(fault["ctx"]["error"])]))
        case "model_type" | "dict_type":
            return f"{key} must be a section such as [{key}], with its keys below it"
    return f"{key} {fault['msg'].removeprefix('Input ').lower()}; got {fault['input']!r}"
