"""What a draft says about one column, as far as its cells alone tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.assumptions.codes import likely_codes
from monoopt.assumptions.effects import MOST_STEPS
from monoopt.errors import MonooptError
from monoopt.messages import fold, quote
from monoopt.modelfile.columns.criteria import kind_of, read_criterion
from monoopt.modelfile.drafting.known_scales import (
    NO_LEVEL,
    order_by_numbering,
    order_by_wording,
    order_of_grades,
    plain_grade,
)
from monoopt.modelfile.settings.spec import CriterionSpec
from monoopt.tables.levels import Level, is_missing, names_in, own_levels, read_ranks
from monoopt.tables.numbers import readings
from monoopt.tables.options import Reading
from monoopt.tables.table import Column, matches

_NO_ORDER = re.compile(
    r"(.* )?(sector|industry|region|country|state|province|county|city|town|district|area code|zip( ?code)?"
    r"|post(al)? ?code|branch|department|agency|name|ticker|symbol|cik|sic( code)?|currency|brand|make|vendor"
    r"|gender|sex|race|ethnicity|religion|nationality|language|marital( status)?|occupation|job|purpose"
    r"|type|channel|segment|species|origin)"
)


@dataclass
class Entry:
    column: Column  # with the missing codes and aliases that the draft suggests
    codes: list[str] = field(default_factory=list)
    levels: Sequence[Level] | None = None
    basis: str = ""  # where the levels' order comes from; empty if the user gave it
    is_known: bool = True  # False if the data may overrule the order
    is_ordered: bool = True  # False until the data has suggested an order
    confirmed: bool = True
    direction: str = "up"
    reason: str = ""
    is_weak: bool = False  # the data barely support the direction
    has_effect: bool = True
    values: Array = field(default_factory=lambda: np.empty(0))

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def blank(self) -> Bools:
        return is_missing(self.column, self.levels)

    def read(self, rows: Ints, reading: Reading) -> Array:
        if self.levels:
            return read_ranks(self.column.take(rows), self.levels, "list it")
        return read_criterion(self.column.take(rows), CriterionSpec(), reading).rising()


def is_named_like_a_category(column: Column) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower())
    return bool(_NO_ORDER.fullmatch(" ".join(words)))


def with_codes(column: Column) -> Entry:
    """Words such as "not rated" are no levels, and a number such as -999 is no value."""
    if column.plain_numbers is not None:
        numbers, words = column.plain_numbers[~is_missing(column)], []
    else:
        cells = column.take(np.flatnonzero(matches(column.cells, NO_LEVEL) & ~is_missing(column)))
        words = names_in(cells)[0]
        # Beside a plus, a minus is a level.
        words = [] if "-" in words and matches(column.cells, r"^\s*\+\s*$").any() else words
        is_numeric = kind_of(replace(column, missing_codes=(*column.missing_codes, *words))) == "number"
        filled = column.take(np.flatnonzero(~is_missing(column)))
        numbers = readings(filled.distinct[0] if is_numeric else [], column.decimal)[0]
    codes = words + [str(code).removesuffix(".0") for code in likely_codes(numbers[numbers == numbers])]
    return Entry(replace(column, missing_codes=(*column.missing_codes, *codes)) if codes else column, codes)


def with_levels(entry: Entry, *, is_label: bool = False) -> Entry:
    column, listed = entry.column, own_levels(entry.column)
    if column.levels_are_ordered and listed:
        return replace(entry, levels=listed, basis="as the file orders them")
    filled = column.take(np.flatnonzero(~is_missing(column)))
    if (kind := kind_of(column)) == "number" and column.levels_are_ordered:
        by_size = sorted(filled.distinct[0], key=float)
        return replace(entry, levels=by_size, basis="by size: the file lost their order", confirmed=False)
    if kind != "text":
        return replace(entry, column=replace(column, levels_are_ordered=False))
    names = list(map(str, listed or names_in(filled)[0]))
    if ordered := order_by_wording(names):
        return replace(entry, levels=ordered, basis="by their wording")
    grades = {name: plain_grade(name) for name in names}
    if ordered := order_of_grades(set(grades.values())):
        aliases = {name: grade for name, grade in grades.items() if fold(name) != fold(grade)}
        spelt = {grade: name for name, grade in grades.items() if name not in aliases}
        levels = [spelt.get(grade, grade) for grade in ordered]
        # Single letters may as well name groups.
        is_sure = is_label or max(map(len, ordered)) > 1
        if is_sure or not listed:
            column = replace(column, aliases=aliases)
            basis = "as grades, of which A is the highest"
            return replace(entry, column=column, levels=levels, basis=basis, confirmed=is_sure)
    if not listed and (ordered := order_by_numbering(names)):
        return replace(entry, levels=ordered, basis="by the numbers in their names", confirmed=False)
    if len(names) > MOST_STEPS and not listed:
        raise MonooptError(
            f"Column {quote(column.name)} holds {len(names):,} different texts, too many to suggest an "
            "order. Check --label and --criteria, or list its levels."
        )
    return replace(
        entry, levels=names, basis="as the file lists them", is_known=False, is_ordered=bool(listed)
    )
