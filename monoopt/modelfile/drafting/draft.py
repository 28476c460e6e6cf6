"""The steps of a draft: the label, the codes, the criteria and their directions. Each guess can be asked."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from string import digits

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.assumptions.advice import MOST_CLASSES
from monoopt.assumptions.directions import SAMPLE
from monoopt.assumptions.effects import sample_rows
from monoopt.assumptions.identifiers import ID_SAMPLE, why_numbers_are_ids
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import chain_of, listing, quote
from monoopt.model.columns import Column as StatedColumn
from monoopt.modelfile.columns.criteria import kind_of
from monoopt.modelfile.columns.declarations import declare
from monoopt.modelfile.columns.gaps import refuse_uncomputed
from monoopt.modelfile.columns.guesses import label_likeness, why_an_id
from monoopt.modelfile.columns.roles import earlier_results, roles_of, taken_as_is, with_file_roles
from monoopt.modelfile.drafting.entries import Entry, codes_in, is_named_like_a_category, read_entry
from monoopt.modelfile.drafting.label import Candidates, follows_from
from monoopt.modelfile.drafting.orders import ENOUGH_ROWS, Sample, order_the_label, short_list, suggest
from monoopt.modelfile.drafting.questions import Questions
from monoopt.modelfile.settings.overlay import read_spec
from monoopt.modelfile.settings.spec import ModelSpec, Overrides
from monoopt.options import Source
from monoopt.tables.levels import is_missing, names_in
from monoopt.tables.numbers import NumberReader
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table
from monoopt.tables.totals import with_totals, without_totals

_CLASSES = 5
_MOST_GUESSED_LEVELS = 10


@dataclass
class Draft:
    spec: ModelSpec
    overrides: Overrides
    table: Table
    label: Entry = field(init=False)
    label_signs: str = ""  # what speaks for the label, unless the user named it
    exposure: Column | None = None  # of a label that is a count
    criteria: list[Entry] = field(default_factory=list)
    spare: list[Entry] = field(default_factory=list)  # could be criteria, but are not on the short list
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    ids: list[str] = field(default_factory=list)
    segments: list[str] = field(default_factory=list)  # offered, and not set
    scale: Array | None = None  # of a label that holds numbers
    cut_points: list[float] | None = None  # suggested for a measured label
    comparable_share: float = 0
    costliest: dict[str, float] = field(default_factory=dict)  # the share if this criterion were left out

    @property
    def incomplete(self) -> int:
        return int(np.any([each.blank for each in (self.label, *self.criteria)], axis=0).sum())

    def offer_as_segment(self, name: str, why: str) -> None:
        self.left_out[name] = why
        self.segments.append(name)

    def names(self, typed: Iterable[str] | None) -> list[str]:
        return [self.table.column(name, "a criterion").name for name in typed or ()]


def start_draft(source: Source) -> Draft:
    if source.is_model:
        raise MonooptError(f"{source.path.name} is a model file already. Give `init` the table.")
    spec, overrides = read_spec(source)
    table = read_table(source.path, spec)
    table = without_totals(with_totals(table, taken_as_is(table, spec)))
    return Draft(spec, overrides, declare(table, spec.missing_codes, {}))


def complete_draft(draft: Draft, ask: Questions) -> Draft:
    table, spec, overrides = draft.table, draft.spec, draft.overrides
    roles = roles_of(table, with_file_roles(spec, table), None, [])
    stated = draft.names([*(overrides.criteria or ()), *(overrides.decreasing or ()), *overrides.order])
    label = _choose_label(draft, ask, {*roles, *stated})
    taken = {*roles_of(table, with_file_roles(spec, table), label, []), *earlier_results(table, label)}
    if draft.exposure:
        taken.add(draft.exposure.name)
    names = draft.names(overrides.criteria) or [
        name for name in dict.fromkeys(table.names) if name not in taken
    ]
    columns = [table.column(name) for name in names if name != label.name]
    as_is = taken_as_is(table, spec)
    codes = _choose_codes([each for each in (label, *columns) if each.name not in as_is], ask)
    declared = None if spec.label.cut_points else spec.label.levels
    draft.label = read_entry(label, codes.get(label.name, []), declared, spec, is_label=True)
    orders = dict(zip(draft.names(overrides.order), overrides.order.values(), strict=True))
    for column in columns:
        if column.name in stated or column.name in as_is:
            draft.criteria.append(
                read_entry(column, codes.get(column.name, []), orders.get(column.name), spec)
            )
            if column.name in (falling := draft.names(overrides.decreasing)) or column.name in as_is:
                draft.criteria[-1].stated_direction = "down" if column.name in falling else "up"
        else:
            _consider(draft, column, codes.get(column.name, []))
    if not draft.criteria:  # so that the draft runs
        for name in [each for each in draft.segments if len(names_in(table.column(each))[0]) <= MOST_CLASSES]:
            draft.criteria.append(read_entry(table.column(name), codes.get(name, []), None, spec))
            draft.segments.remove(name)
            del draft.left_out[name]
    refuse_uncomputed([label, *(each.column for each in draft.criteria)])
    sample = _sample(draft)
    _leave_out_ids(draft, sample, {*stated, *as_is})
    _settle_the_scale(draft, sample, ask)
    _choose_criteria(draft, sample, ask)
    _settle_directions(draft, sample, ask)
    return draft


def _choose_label(draft: Draft, ask: Questions, taken: set[str]) -> Column:
    table, spec = draft.table, draft.spec
    candidates = Candidates(table, taken)
    if spec.label.column:
        label = table.column(spec.label.column, "the label")
    else:
        guess, signs = candidates.likely_label()
        evidence = f"The columns are {listing(table.names, 40)}.\n"
        evidence += f"{quote(guess.name)} looks like the label, by {signs}."
        label = ask.column(evidence, "Which column is the label?", table, guess)
        draft.label_signs = signs if label is guess else "your answer"
    if spec.per:
        draft.exposure = table.column(spec.per)
    elif not (spec.weight or spec.label.levels or spec.label.cut_points) and (
        exposure := candidates.likely_exposure(label.name)
    ):
        evidence = f"{quote(label.name)} looks like a count, and it grows with {quote(exposure.name)}."
        if ask.agrees(evidence, f"Is the label the rate, {label.name} per {exposure.name}?"):
            draft.exposure = exposure
    return label


def _choose_codes(columns: list[Column], ask: Questions) -> dict[str, list[str]]:
    found = codes_in(columns)
    for code in dict.fromkeys(code for each in found.values() for code in each):
        holders = [name for name, each in found.items() if code in each]
        evidence = f"{quote(code)} stands apart from the other values of {listing(map(quote, holders))}."
        if not ask.agrees(evidence, "Is it a code for a missing value?"):
            found = {name: [other for other in each if other != code] for name, each in found.items()}
    return found


def _consider(draft: Draft, column: Column, codes: list[str]) -> None:
    """Make the column a candidate, or say why not."""
    name, blank, is_alone = column.name, is_missing(column), len(draft.table.columns) == 2
    filled = column.take(np.flatnonzero(~blank))
    count = len(filled.take(sample_rows(len(filled.lines), SAMPLE)).distinct[0])
    is_category = is_named_like_a_category(column) and not column.levels_are_ordered
    repeats = 2 * count <= min(len(filled.lines), SAMPLE)
    if blank.mean() > 0.5:
        draft.left_out[name] = "it is mostly empty"
    elif count == 1 and not is_alone and len(filled.lines) > 1:
        draft.left_out[name] = "it holds one value only"
    elif kind_of(column) != "date" and (sign := why_an_id(column, alone=is_alone)):
        draft.left_out[name] = f"it looks like an id: {sign}"
        if not repeats:
            draft.ids.append(name)
        else:
            draft.segments.append(name)
    elif label_likeness(name) > 1 and name.rstrip(digits) == draft.label.name.rstrip(digits):
        draft.left_out[name] = "it looks like a second label"
    elif draft.exposure and follows_from(draft.label.column, column):
        draft.left_out[name] = "it is 0 just where the count is, so it follows from the count"
    else:
        try:
            entry = read_entry(column, codes, None, draft.spec)
        except MonooptError:
            draft.left_out[name] = (
                f"its {count:,} different values are not numbers, dates or levels in an order"
            )
            if repeats and kind_of(column) == "text":
                draft.segments.append(name)
            return
        if is_category and not (entry.levels and entry.is_known and not entry.is_doubtful):
            draft.left_out[name] = "its name suggests categories without an order"
            if repeats or count <= MOST_CLASSES:
                draft.segments.append(name)
        elif not entry.is_ordered and len(entry.levels or ()) > _MOST_GUESSED_LEVELS:
            draft.offer_as_segment(name, f"its {len(entry.levels or ())} levels have no known order")
        else:
            draft.criteria.append(entry)


def _sample(draft: Draft) -> Sample:
    """Cut every entry down to the same rows, which have a label and, if it is a count, some exposure."""
    label, usable, weights = draft.label, ~draft.label.blank, None
    if draft.exposure:
        exposure = read_entry(draft.exposure, [], None, draft.spec).stated
        usable &= ~is_missing(draft.exposure) & (exposure.values > 0)
    if not draft.criteria or not usable.any():
        raise MonooptError(
            f"{draft.table.path.name} has no criterion with values beside the label {quote(label.name)}. "
            "Check --label and --criteria."
        )
    rows: Ints = np.flatnonzero(usable)[sample_rows(int(usable.sum()), SAMPLE)]
    if not label.levels and not draft.spec.label.cut_points and not draft.exposure:
        _suggest_classes(draft)
    for each in (label, *draft.criteria):
        each.stated = each.stated.take(rows)
    if draft.exposure:
        weights = exposure.values[rows].astype(float)
        label.stated = StatedColumn(label.name, label.stated.values / weights)
    segments = (
        StatedColumn(name, names_in(draft.table.column(name))[1][rows]) for name in draft.spec.segments
    )
    return Sample(label, tuple(segments), weights)


def _suggest_classes(draft: Draft) -> None:
    values = NumberReader(draft.spec.decimal).read(
        draft.label.column.take(np.flatnonzero(~draft.label.blank))
    )
    draft.scale = np.unique(values)
    if len(draft.scale) > MOST_CLASSES:
        quantiles = np.unique(np.quantile(values, np.arange(1, _CLASSES) / _CLASSES))
        draft.cut_points = sorted({float(f"{cut:.12g}") for cut in quantiles})


def _leave_out_ids(draft: Draft, sample: Sample, stated: set[str]) -> None:
    """Some serial numbers give themselves away only by having nothing to do with the label."""
    rows = sample_rows(len(sample.target), ID_SAMPLE)
    for each in [each for each in draft.criteria if not each.levels and each.name not in stated]:
        sign = why_numbers_are_ids(each.name, each.stated.values[rows], sample.target[rows])
        if sign and len(draft.criteria) > 1:
            draft.criteria.remove(each)
            draft.left_out[each.name] = f"it looks like an id: {sign}"
            draft.ids.append(each.name)


def _settle_the_scale(draft: Draft, sample: Sample, ask: Questions) -> None:
    label = draft.label
    order_the_label(sample, draft.criteria)
    if label.levels and label.basis:
        label.confirm_order(ask, "The label's scale")
    elif draft.cut_points:
        evidence = (
            "The label has so many values that it looks like a measurement. `monoopt regress` fits it as it "
            "is, and the other commands need classes."
        )
        if not ask.agrees(
            evidence, f"Cut it into classes at {listing(f'{cut:.15g}' for cut in draft.cut_points)}?"
        ):
            draft.cut_points = draft.scale = None


def _choose_criteria(draft: Draft, sample: Sample, ask: Questions) -> None:
    suggest(sample, candidates := draft.criteria)
    if not draft.overrides.criteria:
        idle = _idle(candidates) if len(sample.target) >= ENOUGH_ROWS else []
        for each in idle if len(idle) < len(candidates) else ():
            if each.levels:
                draft.offer_as_segment(each.name, "its levels have no known order, and add nothing clear")
            else:
                draft.left_out[each.name] = "it holds dates or bookkeeping, and has no clear effect"
        useful = [each for each in candidates if each.name not in draft.left_out]
        guess = short_list(sample, useful)
        evidence = (
            f"These criteria compare about {sample.comparability(guess).share:.1%} of the pairs of rows."
        )
        if others := [each.name for each in candidates if each not in guess]:
            evidence += f" Each further one leaves fewer. The other candidates are {listing(others, 40)}."
        names = ask.some_of(
            evidence,
            "Which are the criteria?",
            [each.name for each in candidates],
            [each.name for each in guess],
        )
        draft.criteria = [each for each in candidates if each.name in names]
        draft.spare = [each for each in useful if each.name not in names]
        draft.left_out = {name: why for name, why in draft.left_out.items() if name not in names}
        draft.segments = [name for name in draft.segments if name not in names]
    check_size(draft.table.n_rows, len(draft.criteria))
    if len(draft.criteria) < len(candidates) or ask.prompt:
        suggest(sample, draft.criteria)


def _idle(criteria: list[Entry]) -> list[Entry]:
    """Columns with no sign of being criteria. Levels that a column with an effect shares are a scale."""
    scales = [set(each.levels or ()) for each in criteria if each.has_effect]
    return [
        each
        for each in criteria
        if not each.stated_direction
        and (
            (not each.has_effect and set(each.levels or ()) not in scales)
            or (each.is_weak and not each.levels and _is_bookkeeping(each.column))
        )
    ]


def _is_bookkeeping(column: Column) -> bool:
    return kind_of(column) == "date" or label_likeness(column.name) < 0


def _settle_directions(draft: Draft, sample: Sample, ask: Questions) -> None:
    for each in draft.criteria:
        if each.is_doubtful:
            each.confirm_order(ask, f"The order of {quote(each.name)}")
        if not each.stated_direction:
            order = f" ({chain_of(each.levels)})" if each.levels else ""
            question = f"As {each.name} rises, does the label go up or down?"
            each.direction = ask.one_of(
                f"{each.name}{order}: {each.reason}.", question, ["up", "down"], each.direction
            )
    found = sample.comparability(draft.criteria)
    shares = sorted(
        zip(found.share_without, (each.name for each in draft.criteria), strict=True), reverse=True
    )
    draft.comparable_share = found.share
    draft.costliest = {name: share for share, name in shares[:3] if share > found.share and len(shares) > 1}
    if draft.segments and not draft.spec.segments:
        evidence = f"These columns may hold groups that are labelled apart: {listing(draft.segments, 40)}."
        chosen = ask.some_of(evidence, "Which must be equal for two rows to be compared?", draft.segments, [])
        draft.spec = draft.spec.model_copy(update={"segments": chosen})
        draft.segments = [name for name in draft.segments if name not in chosen]
        draft.left_out = {name: why for name, why in draft.left_out.items() if name not in chosen}
