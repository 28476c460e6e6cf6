"""The schema of an experiment's spec."""

import itertools
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field
from pydantic import model_validator as validator

from monoopt.experiments.sections import (
    Comparison,
    ExpertSection,
    LearnerSection,
    Name,
    OrArray,
    Plots,
    PoolSection,
    StrictSection,
)
from monoopt.storage.schema import OneOrMore

FORMAT = 1
MAX_QUESTIONS = 1_000_000
MAX_RUNS = 1_000_000

Questions = Annotated[int, Field(ge=0, le=MAX_QUESTIONS)]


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
        plotted = self.plots.measures if "measures" in self.plots.model_fields_set else ()
        self._check_names("plots", self.plots.learners, self.plots.pools, plotted)
        for each in self.compare:
            self._check_names("compare", [each.learner, each.against], each.pools, [each.measure])
        return self

    def _check_names(self, section: str, learners: Any, pools: Any, measures: Any) -> None:
        for names, known in (learners, self.variants), (pools, self.pools):
            if unknown := [name for name in names or () if name not in known]:
                raise ValueError(f"{section} names {unknown[0]!r}; choose from {', '.join(map(repr, known))}")
        if "held_out_wrong" in (measures or ()) and not self.held_out:
            raise ValueError(f"{section} names held_out_wrong, which needs a share such as held_out = 0.2")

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
