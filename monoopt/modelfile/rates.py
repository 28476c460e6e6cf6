"""A table with a measured label and its rules, as `monoopt regress` reads, fits and describes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from monoopt.arrays import Bools, Floats, Ints
from monoopt.assumptions.refusals import check_assumptions
from monoopt.errors import MonooptError
from monoopt.messages import fold, plural, quote
from monoopt.model.rows import Rows
from monoopt.model.stated_order import StatedOrder, state_order
from monoopt.model.summary import describe_order
from monoopt.modelfile.checking import warn_about
from monoopt.modelfile.columns.labels import is_outcome
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.earlier_runs.previous import match_ids
from monoopt.modelfile.new_cases import read_new_cases, reading_of, record_columns, with_bands
from monoopt.modelfile.settings.syntax import parse_number
from monoopt.modelfile.to_problem import read_weights
from monoopt.order.build import build_order
from monoopt.regression.losses import MeanLoss
from monoopt.regression.measurements import read_weights as check_weights
from monoopt.regression.rate_table import Lookup
from monoopt.regression.rules import Bound, read_rules
from monoopt.regression.solving import Solution, reverse, solve
from monoopt.storage.text import read_bytes
from monoopt.tables.kinds import find_output
from monoopt.tables.levels import is_missing, read_flags
from monoopt.tables.table import Column, Table


@dataclass(frozen=True, eq=False)
class TableFit:
    """An exempt row stays in the solution with no weight and no bounds, and is reported at its own value."""

    data: Dataset
    order: StatedOrder  # as the user stated it, whichever way the label runs
    solution: Solution
    exempt: Bools
    previous: Floats | None  # NaN for a row that the earlier table lacks

    @cached_property
    def fitted(self) -> Floats:
        return np.where(self.exempt, self.solution.y, self.solution.fitted)

    @cached_property
    def rows(self) -> Ints:
        """Those that are not exempt."""
        return np.flatnonzero(~self.exempt)

    def columns(self) -> dict[str, Any]:
        """What the output table gains, by the endings of the names."""
        grades = np.unique(self.fitted[self.rows]).searchsorted(self.fitted) + 1
        columns = {"monotone": self.fitted, "grade": pa.array(grades, mask=self.exempt)}
        return {ending: columns[ending] for ending in added_columns(self.data)}

    def save(self, path: Path) -> int:
        """Write the fit with the way in which its table was read. Return the number of rows that it holds."""
        data = self.data
        lookup = Lookup.of(self.solution, list(data.X.columns), data.label.name, data.as_is)
        precedents = replace(lookup.precedents, schema=with_bands(lookup.precedents.schema, data))
        return replace(lookup, precedents=precedents, reading=reading_of(data)).write(path)

    def report(self, warnings: Sequence[str]) -> str:
        from monoopt.report.rates import report_on_rates

        title = f"Monotone values of {self.data.label.name} in {self.data.table.path.name}"
        return report_on_rates(
            title,
            self.solution,
            self.rows,
            self.data.names,
            self.describe(),
            self.previous,
            warnings,
        )

    def describe(self) -> dict[str, str]:
        """What was read and what was asked, by heading."""
        data, spec, blank = self.data, self.data.spec, np.isnan(self.solution.y)
        facts = data.describe() | describe_order(self.order)
        if spec.label.levels and is_outcome(spec.label):
            facts["Label"] += f", as the share of {quote(spec.label.levels[1])}"
        if spec.per:
            facts["Label"] += f" per {data.table.column(spec.per).name}, which is also the weight"
        if spec.label.direction == "down":
            facts["Label"] += "; it falls as the criteria rise"
        if self.exempt.any():
            facts["Exemptions"] = f"{plural(self.exempt.sum(), 'row')} declared exempt"
        if blank.any():
            filling = "the lowest value that fits" if spec.unlabelled == "infer" else "an estimate"
            facts["Empty cells" if spec.per else "Unlabelled"] = (
                f"{plural(blank.sum(), 'row')}, given {filling}"
            )
        if self.previous is not None:
            new = int(np.isnan(self.previous).sum())
            facts["Previous"] = (
                f"{Path(spec.previous or '').name} has a value for {plural(data.n_rows - new, 'row')}"
            )
            if spec.max_move is None:
                facts["Previous"] += ". Without --max-move, it limits no move"
            elif new:
                facts["Previous"] += f". It lacks {new:,}, which may move freely"
        return facts


def added_columns(data: Dataset) -> list[str]:
    return ["monotone", "grade"] if data.spec.grades is not None or data.spec.min_weight else ["monotone"]


def fit_table(data: Dataset) -> TableFit:
    spec, (y, weights) = data.spec, read_rates(data)
    exempt = (
        read_flags(data.column(spec.exempt)) & ~np.isnan(y) if spec.exempt else np.zeros(data.n_rows, bool)
    )
    if not (weights := np.where(exempt, 0, weights)).any():
        raise MonooptError(
            "No row has both a label and a weight above 0, and is not exempt. Give at least one."
        )
    previous = _read_previous(data.path_of(spec.previous), data) if spec.previous else None
    bounds = [
        Bound(name, np.where(exempt, np.nan, lows), np.where(exempt, np.nan, highs))
        for name, lows, highs in _bounds(data, y, previous)
    ]
    rules = read_rules(
        data.n_rows, bounds, spec.quantile, _loss(data), spec.keep_total, spec.grades, spec.min_weight
    )
    stated, falls = state_order(**data.order_options()), spec.label.direction == "down"
    check_assumptions(stated, data.as_is, -y if falls else y, weights)
    warn_about(replace(data, label=replace(data.label, measurements=y, ranks=-np.isnan(y).astype(np.int32))))
    rows, order = Rows(None, data.n_rows, ids=data.names), build_order(reverse(stated) if falls else stated)
    solution = solve(
        order, rows, y, check_weights(weights, rows), rules, mirrored=falls, infer=spec.unlabelled == "infer"
    )
    return TableFit(data, stated, solution, exempt, previous)


def read_rates(data: Dataset) -> tuple[Floats, Floats]:
    """Each row's y and weight. A row without a label, or with neither a count nor exposure, has NaN and 0."""
    spec, y = data.spec, data.label.measurements
    assert y is not None
    label = data.column(data.label.name)
    if spec.per or _loss(data) == MeanLoss.POISSON:
        _refuse(label, y < 0, "is negative, which a count or a rate cannot be. Correct it")
    if spec.per is None:
        weights = read_weights(data)
        return y, np.where(np.isnan(y), 0.0, 1 if weights is None else weights)
    column = data.column(spec.per)
    exposure = np.nan_to_num(_numbers(column, data))
    _refuse(column, exposure < 0, "is a negative exposure. Correct it")
    _refuse(
        label, (y > 0) & (exposure == 0), f"has no exposure in {quote(column.name)}. Correct one of the two"
    )
    with np.errstate(invalid="ignore"):
        return y / exposure, np.where(np.isnan(y), 0, exposure)


def refuse_other_rules(data: Dataset) -> None:
    spec = data.spec
    levels, rules = spec.label.levels or [], spec.beyond("regress")
    if _loss(data) not in list(MeanLoss):
        rules.append("loss")
    if not (spec.label.cut_points or is_outcome(spec.label)) and (
        any(isinstance(each, str) for each in levels) or levels != sorted(levels)
    ):
        rules.append("levels that are not rising numbers")
    if rules:
        losses = (
            " Its losses are squared and poisson; for a median, say --quantile 0.5."
            if "loss" in rules
            else ""
        )
        raise MonooptError(
            f"regress fits the label's own numbers, and cannot honour {', '.join(rules)}.{losses} Leave that "
            "out, or use `monoopt relabel`."
        )
    if spec.per and spec.weight:
        raise MonooptError("The column of --per is also the weight. Drop --weight (weight in a model file).")
    if spec.max_move is not None and not spec.previous:
        raise MonooptError("--max-move limits the moves from an earlier table. Name that with --previous.")


def _loss(data: Dataset) -> str | None:
    """`init` writes out the loss l1, which is the default of the other commands."""
    name = data.spec.loss.name if data.spec.loss else "l1"
    if name == "l1" and "loss" not in data.source.options:
        return MeanLoss.SQUARED
    return name and name.strip().lower()


def _bounds(data: Dataset, y: Floats, previous: Floats | None) -> Iterator[Bound]:
    spec = data.spec
    if spec.pin:
        pinned = read_flags(column := data.column(spec.pin))
        _refuse(column, pinned & np.isnan(y), "pins a row that has no value. Give it bounds instead")
        yield Bound(f"the pin in {quote(column.name)}", *[np.where(pinned, y, np.nan)] * 2)
    for key, text in (("lower", spec.lower), ("upper", spec.upper)):
        if text is None:
            continue
        name, ends = f"the {key} bound {text}", np.array(parse_number(text))
        if data.table.matching(text):
            column = data.column(text)
            name, ends = f"the {key} bounds in {quote(column.name)}", _numbers(column, data, infinite=True)
            is_void = ends == (np.inf if key == "lower" else -np.inf)
            _refuse(column, is_void, "leaves no value. Give a number, or a blank")
        yield Bound(name, lows=ends) if key == "lower" else Bound(name, highs=ends)
    if previous is not None and spec.max_move is not None:
        reach = spec.max_move * np.abs(previous)
        yield Bound(
            f"within {100 * spec.max_move:g}% of the previous table",
            *map(_rounded, (previous - reach, previous + reach)),
        )


def _rounded(values: Floats) -> Floats:
    """To 15 digits, so that 10% above 0.02 is the 0.022 that a user types as a floor."""
    return np.array([float(f"{each:.15g}") for each in values.tolist()])


def _numbers(column: Column, data: Dataset, infinite: bool = False) -> Floats:
    """NaN for a blank."""
    values = np.full(len(column.lines), np.nan)
    if len(filled := np.flatnonzero(~is_missing(column))):
        values[filled] = data.numbers.read(column.take(filled), infinite=infinite)
    return values


def _refuse(column: Column, bad: Bools, fault: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise MonooptError(f"{column.place(row)}: {quote(column.text(row))} {fault}.")


def _read_previous(path: Path, data: Dataset) -> Floats:
    """By id if both tables have one, and else by the criteria and segments."""
    names = [f"{data.label.name}_{ending}" for ending in ("monotone", "predicted")]
    try:
        if not path.is_dir():
            read_bytes(path)  # which says why a file cannot be read
        table = find_output(path, data.table, lambda each: any(map(each.matching, names)))
        if table is None:
            raise MonooptError(
                f"it has no column {quote(names[0])}. Give a table that `monoopt regress -o` wrote."
            )
        column = next(table.column(name) for name in names if table.matching(name))
        values = _numbers(column, data)
        if data.names.has_ids and (table.matching(data.names.heading) or data.spec.graph):
            rows = match_ids(table.column(data.names.heading, "the id"), data)[1]
            previous = np.full(data.n_rows, np.nan)
            previous[rows[rows >= 0]] = values[rows >= 0]
        else:
            previous = _by_cell(table, column, values, data)
        if np.isnan(previous).all():
            raise MonooptError("none of its rows matches a row of this table. Check --previous and --id.")
    except MonooptError as error:
        raise MonooptError(f"The previous table {path.name}: {error}") from error
    return previous


def _by_cell(table: Table, column: Column, values: Floats, data: Dataset) -> Floats:
    options = table.reading.model_dump(exclude_defaults=True) | (
        {"sheet": table.sheet} if table.sheet else {}
    )
    earlier = read_new_cases(table.path, record_columns(data) | {"id": None}, options)
    both = pd.concat([earlier.X, data.X], ignore_index=True)
    for segment in data.segments:
        both[segment.name] = both[segment.name].map(
            lambda name: fold(name) if isinstance(name, str) else name
        )
    cells = both.groupby(list(both.columns), dropna=False, observed=True, sort=False).ngroup().to_numpy()
    has_value = ~np.isnan(values[earlier.rows])
    lines, then, now = (
        earlier.rows[has_value],
        cells[: len(earlier.rows)][has_value],
        cells[len(earlier.rows) :],
    )
    by_cell = np.full(len(both), np.nan)
    by_cell[then[::-1]] = values[lines[::-1]]
    differs = np.zeros(len(values), bool)
    differs[lines] = by_cell[then] != values[lines]
    _refuse(column, differs, "differs from an earlier line with the same criteria. Match rows by --id")
    return by_cell[now]
