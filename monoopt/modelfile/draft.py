"""Draft a model file: the directions and orders that a table suggests, each marked as a suggestion."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from monoopt.arrays import Array
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import fold, plural, quote
from monoopt.modelfile.criteria import kind_of, levels_of, read_criterion
from monoopt.modelfile.known_scales import order_by_wording, order_of_grades
from monoopt.modelfile.roles import roles_of
from monoopt.modelfile.settings import read_spec
from monoopt.modelfile.source import Source
from monoopt.modelfile.spec import CriterionSpec, ModelSpec, Overrides
from monoopt.review.effects import MOST_STEPS, AdditiveFit, sample_rows, standard_ranks
from monoopt.tables.identifiers import why_an_id
from monoopt.tables.levels import Level, is_missing, names_in, read_ranks
from monoopt.tables.numbers import NumberReader
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table

_SAMPLE = 60_000
_MOST_CLASSES = 20
_CLASSES = 5
_NEARLY_THE_SAME = 0.97
_LABEL_NAMES = ("label", "class", "target", "rating", "grade", "decision", "outcome", "score", "price")

_NO_EFFECT = "little or no effect, given the other criteria; consider deleting it"
_UNORDERED = "if these levels have no natural order, delete it or list it in segments"
_INTRODUCTION = """\
# Drafted by `monoopt init`. What is marked "suggested" was read from the data, which may itself be wrong:
# check it against what you know. Delete the section of any column that should not be a criterion.
"""


@dataclass
class Entry:
    """What the draft says about the label or one criterion."""

    column: Column
    values: Array = field(default_factory=lambda: np.empty(0))
    levels: Sequence[Level] | None = None
    basis: str = ""  # where the levels' order comes from; empty if the user gave it
    is_ordered: bool = True  # False until the data has suggested an order
    direction: str = "up"
    reason: str = ""


@dataclass(frozen=True)
class Draft:
    text: str
    label: Entry
    criteria: list[Entry]
    left_out: dict[str, str]


def draft_model(source: Source, target: Path) -> Draft:
    if source.is_model:
        raise MonooptError(f"{source.path.name} is a model file already. Give `init` the table.")
    spec, overrides = read_spec(source)
    table = read_table(source.path, spec)
    label_column = table.column(spec.label.column, "the label") if spec.label.column else _likely_label(table)
    columns, left_out = _candidates(table, spec, overrides, label_column)
    check_size(table.n_rows, len(columns), 0)
    orders = {table.column(name).name: levels for name, levels in overrides.order.items()}
    gaps = [is_missing(column, orders.get(column.name)) for column in columns]
    complete = np.flatnonzero(~np.any([*gaps, is_missing(label_column, spec.label.levels)], axis=0))
    if not columns or not len(complete):
        raise MonooptError(
            f"{table.path.name} has no criterion with values beside the label {quote(label_column.name)}. "
            "Check --label and --criteria."
        )
    sample, numbers = sample_rows(len(complete), _SAMPLE), NumberReader(spec.decimal)

    def entry(column: Column, declared: Sequence[Level] | None) -> Entry:
        found = _with_levels(column, declared)
        if found.levels:
            return replace(found, values=read_ranks(column.take(complete), found.levels, "list it")[sample])
        values = read_criterion(column.take(complete), CriterionSpec(), spec).rising()
        return replace(found, values=values[sample])

    cuts = spec.label.cut_points
    label = entry(label_column, None if cuts else spec.label.levels)
    criteria = [entry(column, orders.get(column.name)) for column in columns]
    _suggest(label, criteria)
    if overrides.decreasing is not None:
        down = [table.column(name).name for name in overrides.decreasing]
        for each in criteria:
            if each.column.name in down:
                each.direction, each.reason = "down", ""
    data = Path(os.path.relpath(table.path.resolve(), target.resolve().parent)).as_posix()
    sections = [
        _INTRODUCTION + _top(spec, data, left_out, table.n_rows - len(complete)),
        _label_section(label, spec, numbers.read(label_column.take(complete)) if not label.levels else None),
        *map(_criterion_section, criteria),
        '[loss]\nname = "l1"  # steps moved; or "zero-one" for the fewest changes, "squared", or a matrix\n',
    ]
    return Draft("\n".join(sections), label, criteria, left_out)


def _likely_label(table: Table) -> Column:
    """The last column, unless it is a measurement and another is named like a label."""
    last = table.columns[-1]
    named = [column for name in _LABEL_NAMES for column in table.columns if fold(column.name) == name]
    return named[0] if named and len(last.distinct[0]) > _MOST_CLASSES else last


def _candidates(
    table: Table, spec: ModelSpec, overrides: Overrides, label: Column
) -> tuple[list[Column], dict[str, str]]:
    roles = roles_of(table, spec, label, [])
    if overrides.criteria:
        listed = [table.column(name, "a criterion") for name in overrides.criteria]
        return [column for column in listed if column is not label], {}
    columns, left_out = [], {}
    for column in (table.column(name) for name in table.names if name not in roles):
        kind, missing = kind_of(column), is_missing(column)
        if missing.mean() > 0.5:
            left_out[column.name] = "it is mostly empty"
        elif kind != "date" and (sign := why_an_id(column, alone=len(table.columns) == 2)):
            left_out[column.name] = f"it looks like an id: {sign}"
        elif kind == "text" and len(column.distinct[0]) > MOST_STEPS:
            left_out[column.name] = f"it holds {len(column.distinct[0]):,} different texts"
        else:
            columns.append(column)
    return columns, left_out


def _with_levels(column: Column, declared: Sequence[Level] | None) -> Entry:
    listed = levels_of(column, declared)
    if declared or column.levels_are_ordered:
        return Entry(column, levels=listed, basis="" if declared else "as the file orders them")
    if kind_of(column) != "text":
        return Entry(column)
    names = list(map(str, listed or names_in(column.take(np.flatnonzero(~is_missing(column))))[0]))
    if len(names) > MOST_STEPS and not listed:
        raise MonooptError(
            f"Column {quote(column.name)} holds {len(names):,} different texts, too many to suggest an "
            "order. Check --label and --criteria, or list its levels."
        )
    if ordered := order_by_wording(names):
        return Entry(column, levels=ordered, basis="by their wording")
    return Entry(column, levels=names, basis="as the file lists them", is_ordered=bool(listed))


def _suggest(label: Entry, criteria: list[Entry]) -> None:
    twins = _twins(criteria)
    free = [each for position, each in enumerate(criteria) if position not in twins]
    fit = AdditiveFit([each.values for each in free], [bool(each.levels) for each in free])
    names = list(map(str, label.levels or ()))
    if not label.is_ordered and (grades := order_of_grades(names)):
        _reorder(label, [names.index(grade) for grade in grades], "as grades of which A is best")
    elif not label.is_ordered:
        _order_the_label(label, free, fit)
    fit.fit(label.values)
    for position, each in enumerate(free):
        trend = fit.trend(position)
        if not each.is_ordered or (each.basis and fit.is_misordered(position)):
            _reorder(each, fit.best_order(position), "by the data")
            each.reason = _UNORDERED if fit.reach(position).sureness > 3 else _NO_EFFECT
            continue
        is_clear = abs(trend.sureness) > 2 and abs(trend.size) > 0.01
        slope = trend.size if is_clear else standard_ranks(each.values) @ standard_ranks(label.values)
        each.direction = "down" if slope < 0 else "up"
        each.reason = (
            f"the label {'falls' if slope < 0 else 'rises'} with it, given the other criteria"
            if is_clear
            else _NO_EFFECT
        )
    for position, (twin, correlation) in twins.items():
        copy, original = criteria[position], criteria[twin]
        copy.direction = "up" if (original.direction == "up") == (correlation > 0) else "down"
        copy.reason = f"it nearly repeats {quote(original.column.name)}; consider deleting it"


def _twins(criteria: list[Entry]) -> dict[int, tuple[int, float]]:
    """A column that nearly repeats an earlier one would share its effect, and could flip its sign."""
    ranks = np.column_stack([standard_ranks(each.values) * each.is_ordered for each in criteria])
    correlations = ranks.T @ ranks / len(ranks)
    twins: dict[int, tuple[int, float]] = {}
    for later, earlier in np.argwhere(np.tril(np.abs(correlations) > _NEARLY_THE_SAME, -1)).tolist():
        if earlier not in twins:
            twins.setdefault(later, (earlier, correlations[later, earlier]))
    return twins


def _order_the_label(label: Entry, criteria: list[Entry], fit: AdditiveFit) -> None:
    """Score the classes so that the criteria predict the scores best, and so that most criteria rise."""
    present, codes, counts = np.unique(label.values, return_inverse=True, return_counts=True)
    members = np.eye(len(present))[codes] / np.sqrt(counts)
    scores = np.linalg.eigh(members.T @ fit.predict(members))[1][:, -1] / np.sqrt(counts)
    fit.fit(scores[codes])
    lean = sum(fit.trend(position).size for position, each in enumerate(criteria) if each.is_ordered)
    order = present[np.argsort(scores if lean >= 0 else -scores)].tolist()
    _reorder(label, order, "by the data, which cannot tell which end is high")


def _reorder(entry: Entry, order: list[int], basis: str) -> None:
    levels = entry.levels or ()
    order = order + [rank for rank in range(len(levels)) if rank not in order]
    entry.levels, entry.values = [levels[rank] for rank in order], np.argsort(order)[entry.values]
    entry.basis = basis


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _top(spec: ModelSpec, data: str, left_out: dict[str, str], incomplete: int) -> str:
    given = spec.model_dump(
        exclude_unset=True, exclude_defaults=True, exclude={"label", "caps", "max_changes"}
    ) | {"data": data}
    lines = [
        f"{key} = {_toml(given[key])}"
        for key in sorted(given, key=lambda key: (key != "format", key != "data"))
    ]
    ids = [name for name, why in left_out.items() if "an id" in why]
    if ids and "id" not in given:
        lines.append(f"id = {_toml(ids[0])}  # suggested")
    if incomplete and "missing" not in given:
        lines.append(f'missing = "skip"  # suggested: a value is missing in {plural(incomplete, "row")}')
    lines += [f"# {quote(name)} is no criterion, since {why}." for name, why in left_out.items()]
    return "\n".join(lines) + "\n"


def _levels_line(entry: Entry) -> str:
    basis = f"  # suggested, low to high, {entry.basis}" if entry.basis else ""
    return f"levels = {_toml(entry.levels)}{basis}\n" if entry.levels else ""


def _label_section(label: Entry, spec: ModelSpec, values: Array | None) -> str:
    text = f"[label]\ncolumn = {_toml(label.column.name)}"
    text += "\n" if spec.label.column else "  # suggested; for another, draft again with --label\n"
    if spec.label.cut_points:
        names = f"levels = {_toml(spec.label.levels)}\n" if spec.label.levels else ""
        return f"{text}cut_points = {_toml(spec.label.cut_points)}\n{names}"
    if values is None:
        return text + _levels_line(label)
    if len(scale := np.unique(values)) <= _MOST_CLASSES:
        return f"{text}levels = {_toml(scale.tolist())}  # suggested: the values that occur, low to high\n"
    quantiles = np.unique(np.quantile(values, np.arange(1, _CLASSES) / _CLASSES))
    cuts = sorted({float(f"{cut:.12g}") for cut in quantiles})
    return f"{text}cut_points = {_toml(cuts)}  # suggested: classes of about equal size\n"


def _criterion_section(entry: Entry) -> str:
    name = entry.column.name
    key = name if re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII) else _toml(name)
    reason = f"  # suggested: {entry.reason}" if entry.reason else ""
    return f'[criteria.{key}]\n{_levels_line(entry)}direction = "{entry.direction}"{reason}\n'
