"""Every key of a model file and every shared flag, each declared once. See `monoopt.options`."""

from decimal import Decimal
from itertools import pairwise
from math import isnan
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, model_validator

from monoopt.modelfile.settings.syntax import (
    parse_grades,
    parse_levels,
    parse_loss,
    parse_number,
    parse_orders,
    split_names,
)
from monoopt.options import EVERY_COMMAND, LABELLED, REPAIRS, Option, declared_in
from monoopt.storage.schema import Keyword, OneOrMore, Section
from monoopt.tables.options import Name, Reading

FORMAT = 1

_RATES = frozenset({"regress"})
_FITS = REPAIRS | _RATES
_OR_NUMBER = "regress also takes a number."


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


def _rising(cuts: list[float]) -> list[float]:
    if any(low >= high for low, high in pairwise(cuts)):
        raise ValueError("the values must rise, each above the one before")
    return cuts


def _not_for_all(value: Any) -> Any:
    if value in ("skip", "refuse"):
        raise ValueError(
            f'missing = "{value}" holds for all columns, so it belongs above the first [section]'
        )
    return value


def _all_or_some(value: Any) -> Any:
    if isinstance(value, bool):
        return ["all"] if value else []
    return value


def _as_number(value: Any) -> Any:
    if isinstance(value, str) and isnan(value := parse_number(value)):
        raise ValueError("give a number, with a point for decimals, such as 0.1 or 10%")
    return value


def _as_share(value: Any) -> Any:
    if isinstance(share := _as_number(value), int | float) and (share > 1 or value == "1"):
        raise ValueError("give a share of at most 100%, with a percent sign as in 10%, or as in 0.1")
    return share


def _as_grades(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_number, value))
    if type(value) is not int or value < 1:
        raise ValueError("give the number of grades, which is at least 1, or a list of the allowed values")
    return value


Share = Annotated[float, BeforeValidator(_as_share), Field(ge=0, allow_inf_nan=False)]
NameOrNumber = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is float else value)]
Names = Annotated[list[Name], OneOrMore]
Level = Annotated[str | int | float, BeforeValidator(_as_level)]
Values = Annotated[list[Level], OneOrMore]
Levels = Annotated[list[Level], Field(min_length=1), AfterValidator(_without_repeats)]
Cuts = Annotated[list[float], Field(min_length=1), AfterValidator(_rising)]
Direction = Annotated[Literal["up", "down"], Keyword]
Treatment = Literal["as-lowest-label", "as-highest-label", "apart"]
Count = Annotated[StrictInt, Field(ge=0)]
Where = dict[str, Values]


class ColumnSpec(Section):
    """What can be declared of the label and of a criterion alike."""

    levels: Levels | None = None
    direction: Direction = "up"
    aliases: dict[str, Level] = {}
    missing_codes: Values = []
    closed: Annotated[Literal["right", "left"], Keyword] = "right"
    confirmed: bool = True
    as_is: bool = False

    def _check_cuts(self, key: str, cuts: list[float] | None) -> None:
        if cuts and self.aliases:
            raise ValueError(f"aliases are spellings of levels, and {key} needs numbers: drop one of the two")
        if cuts and self.levels and len(self.levels) != len(cuts) + 1:
            raise ValueError(
                f"{len(cuts)} {key.replace('_', ' ')} make {len(cuts) + 1} classes, but levels names "
                f"{len(self.levels)}"
            )


class LabelSpec(ColumnSpec):
    column: Name | None = None
    cut_points: Cuts | None = None
    votes: Names | None = None
    raters: Names | None = None
    costs: Names | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(sources := self.given("column", "votes", "raters")) > 1:
            raise ValueError(f"{' and '.join(sources)} exclude each other: keep one")
        if len(tables := self.given("costs", "votes", "raters")) > 1:
            raise ValueError(f"{' and '.join(tables)} exclude each other: keep one")
        if self.cut_points and tables:
            raise ValueError(f"cut_points cannot go with {tables[0]}: give levels")
        self._check_cuts("cut_points", self.cut_points)
        if (columns := self.votes or self.costs) and self.levels and len(columns) != len(self.levels):
            raise ValueError(f"{tables[0]} needs one column for each of the {len(self.levels)} levels")
        return self


class CriterionSpec(ColumnSpec):
    bands: Cuts | None = None
    missing: Annotated[Treatment, BeforeValidator(_not_for_all), Keyword] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self._check_cuts("bands", self.bands)
        return self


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


class _Named(Section):
    name: str | None = None


class MaxChangesSpec(_Named):
    at_most: Count
    where: Where | None = None


class ClassSizesSpec(_Named):
    within: Count = 0


class ParitySpec(_Named):
    column: Name
    level: Level
    at_most: Share


class _Bounded(_Named):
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

    column: Name | None = None
    per_level: list[Decimal] | None = None
    at_least: Decimal | None = None
    at_most: Decimal | None = None


class ModelSpec(Reading):
    format: Literal[1]
    data: Annotated[
        Name,
        Option(EVERY_COMMAND, "TABLE", "Run a model file on this table, in place of the one that it names."),
    ]
    id: Annotated[
        Name | None, Option(EVERY_COMMAND, "COL", "The column that names the rows.", role="the id")
    ] = None
    weight: Annotated[
        Name | None, Option(_FITS, "COL", "The column of the rows' weights.", role="the weight")
    ] = None
    pin: Annotated[
        Name | None,
        Option(
            _FITS,
            "COL",
            "A yes/no column: rows that keep their label.",
            role="the pins",
            holds="marks",
            argument="pins",
        ),
    ] = None
    lower: Annotated[
        NameOrNumber | None,
        Option(
            _FITS,
            "X",
            f"The column of the rows' lower bounds. {_OR_NUMBER}",
            role="the lower bound",
            holds="levels",
        ),
    ] = None
    upper: Annotated[
        NameOrNumber | None,
        Option(
            _FITS,
            "X",
            f"The column of the rows' upper bounds. {_OR_NUMBER}",
            role="the upper bound",
            holds="levels",
        ),
    ] = None
    per: Annotated[
        Name | None,
        Option(
            _RATES | {"init"},
            "COL",
            "The label is a count: divide it by this exposure, which is also the weight.",
            role="the exposure",
        ),
    ] = None
    quantile: Annotated[
        float | None, Option(_RATES, "Q", "Fit this quantile, such as 0.5 for the median. Default: the mean.")
    ] = None
    max_move: Annotated[
        Share | None,
        Option(_RATES, "10%", "No value moves by more than this share of its --previous one.", str),
    ] = None
    keep_total: Annotated[bool, Option(_RATES, None, "Keep the weighted total of the label.")] = False
    grades: Annotated[
        Annotated[int | list[float], BeforeValidator(_as_grades)] | None,
        Option(
            _RATES, "N|A,B", "At most N distinct values, or only these. OUT gets LABEL_grade.", parse_grades
        ),
    ] = None
    min_weight: Annotated[
        Share, Option(_RATES, "0.5%", "Each grade holds at least this share of the weight.", str)
    ] = 0
    segments: Annotated[
        Names, Option(LABELLED, "A,B", "Columns within which alone rows compare.", split_names, repeats=True)
    ] = []
    exempt: Annotated[
        Name | None,
        Option(
            _FITS,
            "COL",
            "A yes/no column: rows that keep their label and bind no other row.",
            role="the exemptions",
            holds="marks",
        ),
    ] = None
    exceptions: Annotated[
        Literal["none", "fewest"],
        Keyword,
        Option(
            REPAIRS, None, "With fewest, exempt as few rows as it takes to meet the pins, bounds and caps."
        ),
    ] = "none"
    previous: Annotated[
        Name | None,
        Option(
            _FITS, "OUT", "An earlier -o table. A repair stays closest to it, and regress within --max-move."
        ),
    ] = None
    decisions: Annotated[
        Name | None, Option(REPAIRS, "D.csv", "A list of changes with its column `decision` filled in.")
    ] = None
    missing: Annotated[
        Literal["refuse", "skip", Treatment],
        Keyword,
        Option(
            EVERY_COMMAND,
            "HOW",
            "A blank, ? or NA: refuse it (default) or skip the row. A blank criterion can also count "
            "as-lowest-label or as-highest-label, or stay apart.",
        ),
    ] = "refuse"
    missing_codes: Values = []
    as_is: Annotated[
        Names,
        BeforeValidator(_all_or_some),
        Option(
            EVERY_COMMAND,
            "A,B",
            "Columns that are what they seem: they rise, and hold no id, code or total. Or: all.",
            split_names,
            repeats=True,
        ),
    ] = []
    unlabelled: Annotated[
        Literal["refuse", "infer", "predict", "skip"],
        Keyword,
        Option(
            _FITS,
            "HOW",
            "Rows without a label: refuse, skip, predict a likely label, or infer the lowest that fits. "
            "Default: skip under --missing skip, else refuse.",
        ),
    ] = "refuse"
    time_limit: Annotated[float, Field(gt=0)] | None = None
    label: LabelSpec = Field(default_factory=LabelSpec)
    criteria: Annotated[dict[str, CriterionSpec], Field(min_length=1)] | None = None
    graph: GraphSpec | None = None
    loss: Annotated[
        Loss | None,
        Option(
            _FITS,
            "LOSS",
            "l1 (default), zero-one, squared, a sum such as 'zero-one + 2*l1', or a matrix. For regress: "
            "squared (default) or poisson.",
            parse_loss,
        ),
    ] = None
    then: Annotated[
        list[Loss],
        OneOrMore,
        Option(
            REPAIRS,
            "LOSS",
            "A further loss, to choose among the optima of those before it.",
            lambda texts: list(map(parse_loss, texts)),
            repeats=True,
        ),
    ] = []
    caps: Annotated[Caps, Option(REPAIRS)] = Field(default_factory=Caps)
    max_changes: Annotated[list[MaxChangesSpec], OneOrMore, Option(REPAIRS)] = []
    class_count: Annotated[list[ClassCountSpec], OneOrMore, Option(REPAIRS)] = []
    class_sizes: Annotated[ClassSizesSpec | None, Option(REPAIRS)] = None
    parity: Annotated[list[ParitySpec], OneOrMore, Option(REPAIRS)] = []
    linear: Annotated[list[LinearSpec], OneOrMore, Option(REPAIRS)] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.graph and (self.criteria or self.segments):
            raise ValueError("[graph] is the whole order: drop either it, or the criteria and segments")
        if self.graph and not self.id:
            raise ValueError("[graph] names rows by their ids: say which column holds them with id = ...")
        if self.label.costs and self.loss:
            raise ValueError("the cost columns take the place of a loss: drop one of the two")
        return self

    def beyond(self, command: str) -> list[str]:
        """The keys that are set, and that this command cannot honour."""
        stated = self.model_dump(exclude_defaults=True)
        if stated.get("loss") == {"name": "l1"}:  # the default, which `init` writes out
            del stated["loss"]
        stated["class_sizes"] = self.class_sizes  # an empty section is a rule too
        options = declared_in(ModelSpec).items()
        return [key for key, option in options if stated.get(key) and command not in option.commands]

    def rule_columns(self) -> list[str]:
        groups = [rule.where for rule in self.max_changes] + [
            r.where for r in (*self.class_count, *self.linear)
        ]
        summed = [rule.column for rule in self.linear if rule.column] + [rule.column for rule in self.parity]
        return summed + [name for group in groups for name in group or ()]


class Overrides(Section):
    """The options that are not top-level keys of a model file, but reach into its sections."""

    label: Annotated[
        Name | None, Option(LABELLED, "COL", "The label's column. Default: the last; `label` has no default.")
    ] = None
    levels: Annotated[
        Levels | None,
        Option(
            LABELLED,
            "LOW,..,HIGH",
            "The label's scale, or a range such as 1..9. Default: its sorted numbers.",
            parse_levels,
        ),
    ] = None
    cut_points: Annotated[
        list[float] | None,
        Option(
            LABELLED,
            "A,B",
            "Cut a numeric label into classes at these values.",
            lambda text: split_names([text]),
        ),
    ] = None
    criteria: Annotated[
        Annotated[Names, Field(min_length=1)] | None,
        Option(LABELLED, "A,B", "Default: all other columns.", split_names, repeats=True),
    ] = None
    decreasing: Annotated[
        Names | None,
        Option(LABELLED, "A,B", "The criteria with which the label falls.", split_names, repeats=True),
    ] = None
    order: Annotated[
        dict[str, Levels],
        Option(
            LABELLED,
            "COL=LOW,..,HIGH",
            "The levels of a text criterion. Repeat it for each.",
            parse_orders,
            repeats=True,
        ),
    ] = {}
    max_up: Annotated[Count | None, Option(REPAIRS, "N", "No label rises more than N steps.")] = None
    max_down: Annotated[Count | None, Option(REPAIRS, "N", "No label falls more than N steps.")] = None
    max_changes: Annotated[Count | None, Option(REPAIRS, "N", "At most N labels change.")] = None
    keep_sizes: Annotated[bool, Option(REPAIRS, None, "Every level keeps its number of rows.")] = False
    missing_code: Annotated[
        Values,
        Option(
            EVERY_COMMAND,
            "TEXT",
            "A further spelling of a blank, such as -999. Repeat it for each.",
            repeats=True,
        ),
    ] = []
