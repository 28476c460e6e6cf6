"""Choose the label and the criteria of a draft, and gather what it says about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.assumptions.advice import MOST_CLASSES
from monoopt.assumptions.effects import MOST_STEPS, sample_rows
from monoopt.assumptions.pairs import estimate_comparability
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import fold, quote
from monoopt.model.columns import Column as StatedColumn
from monoopt.model.stated_order import Criteria
from monoopt.modelfile.columns.criteria import kind_of
from monoopt.modelfile.columns.declarations import declare
from monoopt.modelfile.columns.gaps import refuse_uncomputed
from monoopt.modelfile.columns.guesses import why_an_id
from monoopt.modelfile.columns.roles import earlier_results, roles_of, with_file_roles
from monoopt.modelfile.drafting.entries import Entry, is_named_like_a_category, with_codes, with_levels
from monoopt.modelfile.drafting.orders import suggest
from monoopt.modelfile.settings.overlay import read_spec
from monoopt.modelfile.settings.spec import ModelSpec, Overrides
from monoopt.options import Source
from monoopt.tables.levels import Level, is_missing, names_in
from monoopt.tables.numbers import NumberReader
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table

_SAMPLE = 60_000
_CLASSES = 5
_ENOUGH_ROWS = 60  # in fewer, even a strong effect may not show
_MOST_GUESSED_LEVELS = 10
_LABEL_NAMES = ("label", "class", "target", "rating", "grade", "decision", "outcome", "score", "price")


@dataclass
class Draft:
    spec: ModelSpec
    table: Table
    label: Entry
    criteria: list[Entry] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    ids: list[str] = field(default_factory=list)
    segments: list[str] = field(default_factory=list)  # offered, and not set
    scale: Array | None = None  # of a label that holds numbers
    cut_points: list[float] | None = None  # suggested for a measured label
    incomplete: int = 0
    comparable_share: float = 0
    costliest: dict[str, float] = field(default_factory=dict)  # the share if this criterion were left out

    def offer_as_segment(self, name: str, why: str) -> None:
        self.left_out[name] = why
        self.segments.append(name)


def draft_model(source: Source) -> Draft:
    if source.is_model:
        raise MonooptError(f"{source.path.name} is a model file already. Give `init` the table.")
    spec, overrides = read_spec(source)
    table = declare(read_table(source.path, spec), spec.missing_codes, {})
    column = table.column(spec.label.column, "the label") if spec.label.column else _likely_label(table)
    cuts = spec.label.cut_points
    draft = Draft(spec, table, _entry(with_codes(column), None if cuts else spec.label.levels, is_label=True))
    _choose_criteria(draft, overrides)
    check_size(table.n_rows, len(draft.criteria), 0)
    refuse_uncomputed([column, *(each.column for each in draft.criteria)])
    rows = _suggest(draft)
    idle = _idle(draft.criteria) if len(rows) >= _ENOUGH_ROWS and not overrides.criteria else []
    down = [table.column(name).name for name in overrides.decreasing or ()]
    if 0 < len(idle := [each for each in idle if each.name not in down]) < len(draft.criteria):
        for each in idle:
            if each.levels:
                draft.offer_as_segment(each.name, "its levels have no known order, and no clear effect")
            else:
                draft.left_out[each.name] = "it holds dates, and they have no clear effect"
        draft.criteria = [each for each in draft.criteria if each.name not in draft.left_out]
        rows = _suggest(draft)
    for each in (each for each in draft.criteria if each.name in down):
        each.direction, each.reason, each.is_weak = "down", "", False
    if not draft.label.levels and not cuts:
        _suggest_classes(draft)
    _compare(draft, rows)
    return draft


def _likely_label(table: Table) -> Column:
    """The last column, unless it is a measurement and another is named like a label."""
    last = table.columns[-1]
    named = [column for name in _LABEL_NAMES for column in table.columns if fold(column.name) == name]
    return (
        named[0]
        if named and (len(last.distinct[0]) > MOST_CLASSES or is_named_like_a_category(last))
        else last
    )


def _entry(entry: Entry, declared: Sequence[Level] | None, *, is_label: bool = False) -> Entry:
    if not declared:
        return with_levels(entry, is_label=is_label)
    codes = [code for code in entry.codes if fold(code) not in {fold(str(level)) for level in declared}]
    kept = [code for code in entry.column.missing_codes if code in codes or code not in entry.codes]
    return Entry(replace(entry.column, missing_codes=tuple(kept)), codes, declared)


def _choose_criteria(draft: Draft, overrides: Overrides) -> None:
    table, label = draft.table, draft.label.column
    taken = {*roles_of(table, with_file_roles(draft.spec, table), label, []), *earlier_results(table, label)}
    orders = {table.column(name).name: levels for name, levels in overrides.order.items()}
    wanted = {*orders, *(table.column(name).name for name in overrides.decreasing or ())}
    names = overrides.criteria or [name for name in table.names if name not in taken]
    for column in (table.column(name, "a criterion") for name in names):
        if column.name == label.name:
            continue
        entry = with_codes(column)
        if overrides.criteria or column.name in wanted:
            draft.criteria.append(_entry(entry, orders.get(column.name)))
        else:
            _consider(draft, entry)
    if not draft.criteria and draft.segments:  # so that the draft runs
        for name in draft.segments:
            draft.criteria.append(with_levels(with_codes(table.column(name))))
            del draft.left_out[name]
        draft.segments = []


def _consider(draft: Draft, entry: Entry) -> None:
    column, name = entry.column, entry.name
    kind, blank = kind_of(column), is_missing(column)
    is_category = is_named_like_a_category(column) and not column.levels_are_ordered
    filled = column.take(np.flatnonzero(~blank))
    count = len(filled.take(sample_rows(len(filled.lines), _SAMPLE)).distinct[0])
    if blank.mean() > 0.5:
        draft.left_out[name] = "it is mostly empty"
    elif count == 1 and len(draft.table.columns) > 2 and len(filled.lines) > 1:
        draft.left_out[name] = "it holds one value only"
    elif kind != "date" and (sign := why_an_id(column, alone=len(draft.table.columns) == 2)):
        draft.left_out[name] = f"it looks like an id: {sign}"
        draft.ids.append(name)
    elif is_category and count > MOST_STEPS:
        draft.left_out[name] = f"its name suggests categories without an order, and it has {count:,} of them"
    else:
        try:
            entry = with_levels(entry)
        except MonooptError:
            draft.left_out[name] = f"it holds {count:,} different texts"
            return
        if is_category and not (entry.levels and entry.is_known and entry.confirmed):
            draft.offer_as_segment(name, "its name suggests categories without an order")
        elif not entry.is_ordered and len(entry.levels or ()) > _MOST_GUESSED_LEVELS:
            draft.offer_as_segment(name, f"its {len(entry.levels or ())} levels have no known order")
        else:
            draft.criteria.append(entry)


def _idle(criteria: list[Entry]) -> list[Entry]:
    """Columns with no sign of being criteria. Levels that a column with an effect shares are a scale."""
    scales = [set(each.levels or ()) for each in criteria if each.has_effect]
    return [
        each
        for each in criteria
        if (not each.has_effect and set(each.levels or ()) not in scales)
        or (each.is_weak and not each.levels and kind_of(each.column) == "date")
    ]


def _suggest(draft: Draft) -> Ints:
    """Fit on a sample of the complete rows, and return it."""
    entries = [draft.label, *draft.criteria]
    complete = np.flatnonzero(~np.any([each.blank for each in entries], axis=0))
    if not draft.criteria or not len(complete):
        raise MonooptError(
            f"{draft.table.path.name} has no criterion with values beside the label "
            f"{quote(draft.label.name)}. Check --label and --criteria."
        )
    sample = sample_rows(len(complete), _SAMPLE)
    for each in entries:
        each.values = each.read(complete, draft.spec)[sample]
    suggest(draft.label, draft.criteria)
    draft.incomplete = draft.table.n_rows - len(complete)
    return complete[sample]


def _suggest_classes(draft: Draft) -> None:
    column = draft.label.column.take(np.flatnonzero(~draft.label.blank))
    values = NumberReader(draft.spec.decimal).read(column)
    draft.scale = np.unique(values)
    if len(draft.scale) > MOST_CLASSES:
        quantiles = np.unique(np.quantile(values, np.arange(1, _CLASSES) / _CLASSES))
        draft.cut_points = sorted({float(f"{cut:.12g}") for cut in quantiles})


def _compare(draft: Draft, rows: Ints) -> None:
    columns = [StatedColumn(each.name, each.values, each.direction == "down") for each in draft.criteria]
    segments = [
        StatedColumn(name, names_in(draft.table.column(name))[1][rows]) for name in draft.spec.segments
    ]
    found = estimate_comparability(Criteria(tuple(columns), tuple(segments)))
    shares = sorted(zip(found.share_without, (each.name for each in columns), strict=True), reverse=True)
    draft.comparable_share = found.share
    draft.costliest = {name: share for share, name in shares[:3] if share > found.share}
