"""The sections of an experiment's spec: pools, experts, learners, comparisons and plots."""

import re
from os import PathLike
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic import model_validator as validator

from monoopt.problem import Problem
from monoopt.storage.schema import Keyword, OneOrMore, Section


def _plain_name(name: str) -> str:
    # Names end up in spreadsheets, where a leading = + - or @ would start a formula.
    if not re.match(r"[^\W_]", name):
        raise ValueError("a name must begin with a letter or a digit")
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
Measure = Literal["Q", "recall", "precision", "wrong", "held_out_wrong"]
Plotted = Literal[Measure, "calibration"]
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
            kind, keys = "a table", ["levels", "label", "criteria", "decreasing", "missing", "missing_codes"]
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
    measure: Literal["wrong", "held_out_wrong"] = "wrong"


class Plots(StrictSection):
    formats: Annotated[list[Annotated[PlotFormat, Keyword]], OneOrMore] = ["png"]
    measures: Annotated[list[Plotted], OneOrMore] = list(get_args(Plotted))  # those that there are
    learners: Annotated[Names, Field(min_length=1)] | None = None
    pools: Annotated[Names, Field(min_length=1)] | None = None
