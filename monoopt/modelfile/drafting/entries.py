"""What a draft says about one column, as far as its cells alone tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from monoopt.arrays import Array, Bools, Floats
from monoopt.assumptions.codes import likely_codes, spelt
from monoopt.assumptions.effects import MOST_STEPS, standard_ranks
from monoopt.assumptions.identifiers import words_of
from monoopt.errors import MonooptError
from monoopt.limits import MAX_LEVELS
from monoopt.messages import fold, quote
from monoopt.model.columns import Column as StatedColumn
from monoopt.modelfile.columns.criteria import kind_of, read_criterion
from monoopt.modelfile.drafting.known_scales import (
    NO_LEVEL,
    order_by_numbering,
    order_by_wording,
    order_of_grades,
    plain_grade,
)
from monoopt.modelfile.drafting.questions import Questions
from monoopt.modelfile.settings.spec import CriterionSpec
from monoopt.tables.levels import Level, is_missing, names_in, own_levels
from monoopt.tables.numbers import is_number, readings
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, matches

_NO_ORDER = re.compile(
    r"(.* )?(sector|industry|region|country|state|province|county|city|town|district|area code|zip( ?code)?"
    r"|post(al)? ?code|branch|department|agency|name|ticker|symbol|cik|sic( code)?|currency|brand|make|vendor"
    r"|gender|sex|race|ethnicity|religion|nationality|language|marital( status)?|occupation|job|purpose"
    r"|type|channel|segment|species|origin|store|shop|site|zone|territory|team|method|batch|fold"
    r"|annotator|rater|reviewer|labell?er|judge|analyst|assessor|coder|grader|expert|worker)"
    r"( no| nr| number| code)?"
)
_MOST_WORDS_AMONG_AMOUNTS = 3
_UNREAD = StatedColumn(None, np.empty(0))


@dataclass(eq=False)
class Entry:
    column: Column  # with the missing codes and aliases that the draft suggests
    codes: list[str] = field(default_factory=list)
    levels: Sequence[Level] | None = None
    basis: str = ""  # where the levels' order comes from; empty if the user gave it
    is_known: bool = True  # False if the data may overrule the order
    is_ordered: bool = True  # False until the data has suggested an order
    is_doubtful: bool = False  # the order rests on less than the wording of the levels
    direction: str = "up"
    stated_direction: str | None = None
    reason: str = ""
    is_weak: bool = False  # the data barely support the direction
    has_effect: bool = True
    stated: StatedColumn = _UNREAD  # its values. A blank holds a typical one

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def blank(self) -> Bools:
        return is_missing(self.column, self.levels)

    @property
    def ranks(self) -> Floats:
        return standard_ranks(self.stated.values)

    def reorder(self, order: list[int], basis: str) -> None:
        """``order`` holds positions among the levels. Those that it lacks come last."""
        levels = self.levels or ()
        order = order + [rank for rank in range(len(levels)) if rank not in order]
        self.levels = [levels[rank] for rank in order]
        self.stated = replace(self.stated, values=np.argsort(order)[self.stated.values])
        self.basis, self.is_doubtful = basis, True

    def confirm_order(self, ask: Questions, subject: str) -> None:
        order = ask.order(f"{subject}, from lowest to highest, {self.basis}:", self.levels or ())
        if order != sorted(order):
            self.reorder(order, "")
            self.reason = "you gave its order"


def is_named_like_a_category(column: Column) -> bool:
    return bool(_NO_ORDER.fullmatch(words_of(column.name)))


def codes_in(columns: Sequence[Column]) -> dict[str, list[str]]:
    """Words such as "not rated" are no levels, and -999 is no value. One column's code is sought in all."""
    words = {each.name: _coded_words(each) for each in columns}
    numbers = {each.name: _numbers(each, words[each.name]) for each in columns}
    own = {name: likely_codes(values) for name, values in numbers.items()}
    shared = sorted({code for codes in own.values() for code in codes})
    return {
        name: words[name] + list(map(spelt, dict.fromkeys(own[name] + _outside(shared, values))))
        for name, values in numbers.items()
    }


def _coded_words(column: Column) -> list[str]:
    if column.plain_numbers is not None:
        return []
    filled = ~is_missing(column)
    is_coded = matches(column.cells, NO_LEVEL) & filled
    words = names_in(column.take(np.flatnonzero(is_coded)))[0]
    if "-" in words and matches(column.cells, r"^\s*\+\s*$").any():  # beside a plus, a minus is a level
        return []
    rest, has_digit = filled & ~is_coded, matches(column.cells, r"\d")
    odd = column.take(np.flatnonzero(rest & ~has_digit))
    if not 0 < len(odd.distinct[0]) <= _MOST_WORDS_AMONG_AMOUNTS or column.levels_are_ordered:
        return words
    # A few words among numbers or intervals, unless the words have their place, as in 2, 4, more.
    amounts, odd_names = column.take(np.flatnonzero(rest & has_digit)), names_in(odd)[0]
    if len(amounts.distinct[0]) > MAX_LEVELS:
        return words + odd_names if is_number(amounts).all() else words
    names = names_in(amounts)[0]
    is_mixed = (
        len(names) > len(odd_names) and order_by_wording(names) and not order_by_wording(names + odd_names)
    )
    return words + odd_names if is_mixed else words


def _numbers(column: Column, words: list[str]) -> Array:
    column = replace(column, missing_codes=(*column.missing_codes, *words)) if words else column
    filled = column.take(np.flatnonzero(~is_missing(column)))
    if filled.plain_numbers is not None and filled.decimal != ",":
        return filled.plain_numbers
    if kind_of(column) != "number":
        return np.empty(0)
    values = readings(filled.distinct[0], column.decimal)[0][filled.distinct[1]]
    return values[values == values]


def _outside(codes: list[int | float], values: Array) -> list[int | float]:
    """Those that the column holds: below values that are never negative, or well beyond all others."""
    if not codes or not len(rest := np.unique(values[~np.isin(values, codes)])):
        return []
    margin = 3 * np.median(np.diff(rest)) if len(rest) > 1 else 0
    return [
        code
        for code in codes
        if code in values and (code < 0 <= rest[0] or code < rest[0] - margin or code > rest[-1] + margin)
    ]


def read_entry(
    column: Column,
    codes: list[str],
    declared: Sequence[Level] | None,
    reading: Reading,
    *,
    is_label: bool = False,
) -> Entry:
    codes = [code for code in codes if fold(code) not in {fold(str(level)) for level in declared or ()}]
    entry = Entry(replace(column, missing_codes=(*column.missing_codes, *codes)) if codes else column, codes)
    entry = replace(entry, levels=declared) if declared else _with_levels(entry, is_label)
    read = read_criterion(
        entry.column, CriterionSpec(levels=list(entry.levels or ()) or None, missing="apart"), reading
    )
    values = read.values
    if read.blank is not None and not read.blank.all():
        filled = values[~read.blank]
        values = np.where(read.blank, np.partition(filled, len(filled) // 2)[len(filled) // 2], values)
    entry.stated = StatedColumn(entry.name, values, missing="apart", blank=read.blank)
    return entry


def _with_levels(entry: Entry, is_label: bool) -> Entry:
    column, listed = entry.column, own_levels(entry.column)
    if column.levels_are_ordered and listed:
        return replace(entry, levels=listed, basis="as the file orders them")
    filled, kind = column.take(np.flatnonzero(~is_missing(column))), kind_of(column)
    if kind == "number" and column.levels_are_ordered:
        by_size = sorted(filled.distinct[0], key=float)
        return replace(entry, levels=by_size, basis="by size: the file lost their order", is_doubtful=True)
    is_few = (
        len(filled.cells[:20_000].unique()) <= MAX_LEVELS
        if kind != "number" or filled.plain_numbers is None
        else False
    )
    if kind == "date" or (kind == "number" and (not is_few or is_number(filled).all())):
        return replace(entry, column=replace(column, levels_are_ordered=False))
    names = list(map(str, listed or names_in(filled)[0])) if is_few else []
    if names and (ordered := order_by_wording(names)):
        return replace(entry, levels=ordered, basis="by their wording")
    if kind == "number":
        return entry
    grades = {name: plain_grade(name) for name in names}
    if ordered := order_of_grades(set(grades.values())):
        aliases = {name: grade for name, grade in grades.items() if fold(name) != fold(grade)}
        spellings = {grade: name for name, grade in grades.items() if name not in aliases}
        levels = [spellings.get(grade, grade) for grade in ordered]
        # Single letters may as well name groups.
        is_sure = is_label or max(map(len, ordered)) > 1
        if is_sure or not listed:
            column = replace(column, aliases=aliases)
            basis = "as grades, of which A is the highest"
            return replace(entry, column=column, levels=levels, basis=basis, is_doubtful=not is_sure)
    if not is_few or (len(names) > MOST_STEPS and not listed):
        raise MonooptError(
            f"Column {quote(column.name)} holds {len(filled.distinct[0]):,} different texts, too many to "
            "suggest an order. Check --label and --criteria, or list its levels."
        )
    if not listed and (ordered := order_by_numbering(names)):
        return replace(entry, levels=ordered, basis="by the numbers in their names", is_doubtful=True)
    return replace(
        entry, levels=names, basis="as the file lists them", is_known=False, is_ordered=bool(listed)
    )
