"""Which column is likely to be the label, and whether it is a count beside its exposure."""

import re
from collections.abc import Collection

import numpy as np

from monoopt.arrays import Array
from monoopt.assumptions.advice import MOST_CLASSES
from monoopt.assumptions.effects import MOST_STEPS, sample_rows, standard_ranks
from monoopt.assumptions.identifiers import words_of
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing
from monoopt.modelfile.columns.criteria import kind_of
from monoopt.modelfile.columns.guesses import label_likeness, why_an_id
from monoopt.modelfile.drafting.entries import is_named_like_a_category
from monoopt.tables.levels import is_missing
from monoopt.tables.numbers import NumberReader
from monoopt.tables.table import Column, Table

_SAMPLE = 2_000
_VERDICT = re.compile(
    r"bad|good|pass(ed)?|fail(ed)?|(un)?accept(ed)?|reject(ed)?|approved?|den(y|ied)|declined?|refer|review"
    r"|(non?[- ]?)?(default|fraud|churn)(ed)?|(fully )?paid|charged off|benign|malignant|positive|negative"
)
_RATING = re.compile(r"(aaa?|bbb?|ccc?|baa?|caa|[a-d])[-+123]?|nr")
_COUNT = re.compile(
    r"(.* )?(claims|defaults|events|deaths|accidents|incidents|failures|cases|bads|defects|count"
    r"|claim ?(nb|no|n)|(n|nb|num|number of) ?(claim|default|event|death|bad)s?"
    r"|claim|default|event|bad)"
)
_EXPOSURE = re.compile(
    r"(.* )?(expo(sure)?s?|insured|at risk|(policy|person|car|vehicle|life) ?years|population|policies"
    r"|holders|loans|obligors|accounts|trials|units|duration|n|total)( years)?"
)


def likely_label(table: Table, taken: Collection[str]) -> tuple[Column, str]:
    """The column whose name, values and place speak most for it, and what speaks for it."""
    rows = sample_rows(table.n_rows, _SAMPLE)
    samples = [each.take(rows) for each in table.columns if each.name not in taken] or [table.columns[-1]]
    kinds = [
        {fold(text) for text in each.take(np.flatnonzero(~is_missing(each))).distinct[0]} for each in samples
    ]
    found: list[tuple[float, int, list[str]]] = []
    for sample, values in zip(samples, kinds, strict=True):
        signs, is_many = {"its name": float(label_likeness(sample.name))}, len(values) > MOST_CLASSES
        if len(values) > 1 and all(map(_VERDICT.fullmatch, values)):
            signs[f"its values ({listing(sorted(values))})"] = 2.5
        elif all(map(_RATING.fullmatch, values)) and any(re.match("[a-c]{2}", each) for each in values):
            signs["its values (ratings)"] = 2.5
        if _COUNT.fullmatch(words_of(sample.name)) and likely_exposure(
            table, table.column(sample.name), taken
        ):
            signs["its name"] = 2.75
        if sample.name == table.names[-1]:
            # The last of several yes/no columns is just one more of them.
            is_plain = is_many or (kind_of(sample) == "text" and kinds.count(values) > 2)
            signs["its place as the last column"] = 0.5 if is_plain else 1.5
        elif sample.name == table.names[0]:
            signs["its place as the first column"] = 0.25
        elif fold(sample.name) == "y":
            del signs["its name"]  # a coordinate
        score = sum(signs.values())
        if len(values) < 2 or why_an_id(sample) or _has_no_order(sample, len(values)):
            score -= 9
        elif is_named_like_a_category(sample):
            score -= 1.25
        found.append((score, len(found), [sign for sign, worth in signs.items() if worth > 0]))
    _, at, reasons = max(found)
    return table.column(samples[at].name), " and ".join(reasons) or "the lack of a likelier column"


def _has_no_order(column: Column, count: int) -> bool:
    return (kind := kind_of(column)) == "date" or (kind == "text" and count > MOST_STEPS)


def likely_exposure(table: Table, count: Column, taken: Collection[str]) -> Column | None:
    """The column with which a count grows, if the names of the two say what they are."""
    rows = sample_rows(table.n_rows, _SAMPLE)
    counts = _amounts(count.take(rows))
    if not _COUNT.fullmatch(name := words_of(count.name)) or counts is None or (counts % 1).any():
        return None
    if name in ("default", "event", "bad") and counts.max() < 2:  # a yes/no outcome
        return None
    found = []
    for column in table.columns:
        if (
            column.name == count.name
            or column.name in taken
            or (amounts := _amounts(column.take(rows))) is None
        ):
            continue
        likeness = standard_ranks(amounts) @ standard_ranks(counts) / len(rows)
        is_named = bool(_EXPOSURE.fullmatch(words_of(column.name)))
        is_like_one = likeness > 0.7 and len(np.unique(amounts)) > MOST_CLASSES and amounts.min() > 0
        if (is_named and likeness > 0) or is_like_one:
            found.append((is_named, likeness, column.name))
    return table.column(max(found)[2]) if found else None


def follows_from(count: Column, column: Column) -> bool:
    """Like the cost of the claims, it is 0 just where the count is."""
    rows = sample_rows(len(count.lines), _SAMPLE)
    counts, amounts = _amounts(count.take(rows)), _amounts(column.take(rows))
    if counts is None or amounts is None or (counts == 0).sum() < 3:
        return False
    return bool(((counts == 0) == (amounts == 0)).all())


def _amounts(column: Column) -> Array | None:
    """Numbers of 0 or more, with 0 for a blank. None for any other column."""
    values, filled = np.zeros(len(column.lines)), np.flatnonzero(~is_missing(column))
    try:
        values[filled] = NumberReader().read(column.take(filled))
    except MonooptError:
        return None
    return values if values.min() >= 0 and values.any() else None
