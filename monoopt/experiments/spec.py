"""The schema of an experiment's spec."""

import itertools
import re
from functools import cached_property
from os import PathLike
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic import model_validator as validator

from monoopt.problem import Problem
from monoopt.storage.schema import Keyword, OneOrMore, Section

FORMAT = 1
MAX_QUESTIONS = 1_000_000
MAX_RUNS = 1_000_000

MEASURE_NAME = re.compile(r"[^\W_][\w -]{0,59}")  # it also names the files of its plot
HELD_OUT = "held_out_"  # before a measure's name, for the same on the held-out rows
_COLUMNS = (  # of the tables
    "pool error_rate learner run runs questions asked q recall precision wrong sampled restarts brier "
    "expected_wrong calibration"
)

Questions = Annotated[int, Field(ge=0, le=MAX_QUESTIONS)]


def in_words(measure: str, wrong: str = "wrong labels") -> str:
    name = measure.removeprefix(HELD_OUT)
    words = wrong if name == "wrong" else name
    return words if name == measure else f"{words} on held-out rows"


def _plain_name(name: str) -> str:
    # Names end up in spreadsheets, where a leading = + - or @ would start a formula.
    if not re.match(r"[^\W_]", name):
        raise ValueError("a name must begin with a letter or a digit")
    return name


def _measure_name(name: str) -> str:
    if not MEASURE_NAME.fullmatch(name):
        raise ValueError("name a measure with up to 60 letters, digits, spaces, - or _")
    if name.lower() in _COLUMNS.split() or name.lower().startswith(HELD_OUT):
        raise ValueError(f"the results use the name {name!r} themselves: choose another")
    return name


def _array_as_list(value: Any) -> Any:
    return np.asarray(value).tolist() if isinstance(value, range | np.ndarray) else value


def _name_or_function(value: Any) -> Any:
    if not isinstance(value, str) and not callable(value):
        raise ValueError(f"give a name in quotes or a function, not {value!r}")
    return value


def _path_or_problem(value: Any) -> Any:
    if not isinstance(value, str | PathLike | Problem):
        raise ValueError("give the path of a file in quotes or, from Python, a monoopt.Problem(X, y)")
    return value


OrArray = BeforeValidator(_array_as_list)
Choice = Annotated[Any, AfterValidator(_name_or_function)]
PlotFormat = Literal["png", "pdf", "svg"]
Name = Annotated[str, AfterValidator(_plain_name)]
Names = Annotated[list[str], OneOrMore]
Ratio = Annotated[float, Field(gt=0)]


class StrictSection(Section):
    model_config = ConfigDict(strict=True)


class _WithOptions(StrictSection):
    """Further keys are the options of what the section names."""

    model_config = ConfigDict(extra="allow")

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class ExpertSection(_WithOptions):
    kind: Choice = "thesis"

    @validator(mode="before")
    @classmethod
    def _may_be_only_the_kind(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"kind": value}


class PoolSection(StrictSection):
    generator: Choice | None = None
    rows: Annotated[int, Field(ge=1)] | None = None
    levels: Any = None  # for a generator their number, for a table their names
    dimensions: int | None = None
    correlation: float | None = None
    truth: str | None = None
    options: dict[str, Any] | None = None
    table: Annotated[Any, AfterValidator(_path_or_problem)] | None = None
    label: str | None = None
    criteria: Names | None = None
    decreasing: Names | None = None
    missing: str | None = None
    missing_codes: Names | None = None
    as_is: Literal[True] | Names | None = None
    expert: ExpertSection | None = None

    @property
    def has_own_generator(self) -> bool:
        return callable(self.generator) or ":" in (self.generator or "")

    @validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.generator is None) == (self.table is None):
            raise ValueError("give either generator or table")
        if isinstance(self.table, Problem):
            kind, keys = "a Problem", []
        elif self.table is not None:
            kind, keys = (
                "a table",
                ["levels", "label", "criteria", "decreasing", "missing", "missing_codes", "as_is"],
            )
        elif self.has_own_generator:
            kind, keys = "a generator of your own", ["rows", "levels", "options"]
        else:
            kind, keys = "a generator", ["rows", "levels", "dimensions", "correlation", "truth"]
        if misplaced := sorted(self.model_fields_set - {"generator", "table", "expert", *keys}):
            takes = ", ".join([*keys, "expert"])
            raise ValueError(f"{misplaced[0]} does not go with {kind}, which takes {takes}: remove it")
        if self.table is not None and not isinstance(self.levels, list | None):
            raise ValueError("levels must list the table's labels, from lowest to highest")
        return self


class LearnerChoice(_WithOptions):
    learner: Choice


class LearnerSection(LearnerChoice):
    """Its fields go into the journal's digests, so a new one would shut out all stored results."""

    predict_with: LearnerChoice | None = None
    vary: dict[str, Annotated[list[Any], OneOrMore, OrArray, Field(min_length=1)]] = {}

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


class Comparison(StrictSection):
    learner: str
    against: str
    pools: Annotated[Names, Field(min_length=1)] | None = None
    per: Literal["setting", "pool"] = "setting"
    at_most: Ratio | None = None
    each_at_most: Ratio | None = None
    measure: str = "wrong"


class Plots(StrictSection):
    formats: Annotated[list[Annotated[PlotFormat, Keyword]], OneOrMore] = ["png"]
    measures: Names | None = None
    learners: Annotated[Names, Field(min_length=1)] | None = None
    pools: Annotated[Names, Field(min_length=1)] | None = None


def _rising(values: list[Any]) -> list[Any]:
    return sorted(set(values))


class Spec(StrictSection):
    format: Literal[1]
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 100
    seed: Annotated[int, Field(ge=0)] = 0
    error_rates: Annotated[
        list[Annotated[float, Field(ge=0, le=1)]], OneOrMore, OrArray, AfterValidator(_rising)
    ] = []
    checkpoints: Annotated[list[Questions], OneOrMore, OrArray, Field(min_length=1), AfterValidator(_rising)]
    questions: Questions | None = None
    measure_every: Annotated[int, Field(ge=1)] | None = None
    held_out: Annotated[float, Field(ge=0, lt=1)] = 0
    measures: dict[Annotated[str, AfterValidator(_measure_name)], Choice] = {}
    expert: ExpertSection = ExpertSection()
    pools: Annotated[dict[Name, PoolSection], Field(min_length=1)]
    learners: Annotated[dict[Name, LearnerSection], Field(min_length=1)]
    compare: Annotated[list[Comparison], OneOrMore] = []
    plots: Plots = Plots()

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
        simulated = [name for name in self.pools if self.expert_of(name).kind != "recorded"]
        if simulated and not self.error_rates:
            raise ValueError(f"error_rates is missing, and the expert of the pool {simulated[0]!r} needs it")
        if self.error_rates and not simulated:
            raise ValueError("recorded labels have their own error rate: remove error_rates")
        if len({name.lower() for name in self.measures}) < len(self.measures):
            raise ValueError("the names of two measures differ only in letter case: rename one")
        self._check_names("plots", self.plots.learners, self.plots.pools, self.plots.measures, self.plottable)
        for each in self.compare:
            self._check_names(
                "compare", [each.learner, each.against], each.pools, [each.measure], self.losses
            )
        return self

    def _check_names(
        self, section: str, learners: Any, pools: Any, measures: Any, allowed: list[str]
    ) -> None:
        for name in measures or ():
            if name.startswith(HELD_OUT) and not self.held_out:
                raise ValueError(f"{section} names {name}, which needs a share such as held_out = 0.2")
        for names, known in (learners, self.variants), (pools, self.pools), (measures, allowed):
            if unknown := [name for name in names or () if name not in known]:
                raise ValueError(f"{section} names {unknown[0]!r}; choose from {', '.join(map(repr, known))}")

    @property
    def losses(self) -> list[str]:
        """The measures by which learners are ranked and compared. Lower is better."""
        names = ["wrong", *self.measures]
        return names + [HELD_OUT + name for name in names] if self.held_out else names

    @property
    def plottable(self) -> list[str]:
        return ["Q", "recall", "precision", *self.losses, "calibration"]

    def expert_of(self, pool: str) -> ExpertSection:
        return self.pools[pool].expert or self.expert

    @cached_property
    def steps(self) -> list[int]:
        """The numbers of questions after which the learners are measured."""
        last = self.checkpoints[-1] if self.questions is None else self.questions
        regular = range(self.measure_every, last, self.measure_every) if self.measure_every else ()
        return sorted({*self.checkpoints, *regular, last})

    @cached_property
    def variants(self) -> dict[str, LearnerSection]:
        """The learners, with one for each combination of the values in a ``vary``."""
        found: dict[str, LearnerSection] = {}
        for name, section in self.learners.items():
            fixed = {key: value for key, value in section if key != "vary"}
            for values in itertools.product(*section.vary.values()):
                full_name = " ".join([name, *(str(getattr(value, "__name__", value)) for value in values)])
                if full_name in found:
                    raise ValueError(f"two learners are named {full_name!r}: rename or remove one")
                found[full_name] = LearnerSection(**fixed, **dict(zip(section.vary, values, strict=True)))
        return found
