"""Which column is likely to be the label, and whether it is a count beside its exposure."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np

from monoopt.arrays import Array, Floats
from monoopt.assumptions.advice import MOST_CLASSES
from monoopt.assumptions.effects import MOST_STEPS, sample_rows, standard_ranks
from monoopt.assumptions.identifiers import AMOUNT_NAME, words_of
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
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
    r"(.* )?(claims|defaults|events|deaths|accidents|crashes|incidents|injuries|infections|failures|lapses"
    r"|cases|bads|defects|conversions|count|claim ?(nb|no|n)|(bad|defaulted) \w+s"
    r"|(n|nb|num|number of) ?(claim|default|event|death|bad)s?|claim|default|event|bad)( \d+)?"
)
_EXPOSURE = re.compile(
    r"(.* )?(expo(sure)?s?|insured|at risk|in force|(policy|person|patient|car|vehicle|life) ?(years|days)"
    r"|population|policies|holders|loans|obligors|accounts|trials|visits|units|duration|n|total)"
    r"( years| \d+)?"
)
_MOST_TERMS = 300


class Candidates:
    """A sample of the columns that have no other role."""

    def __init__(self, table: Table, taken: Collection[str]) -> None:
        rows = sample_rows(table.n_rows, _SAMPLE)
        free = [each for each in table.columns if each.name not in taken] or [table.columns[-1]]
        self._table, self._samples = table, {each.name: each.take(rows) for each in free}

    @cached_property
    def _kinds(self) -> dict[str, set[str]]:
        return {
            name: {fold(text) for text in each.take(np.flatnonzero(~is_missing(each))).distinct[0]}
            for name, each in self._samples.items()
        }

    @cached_property
    def _numbers(self) -> dict[str, Array]:
        found = {name: _numbers(each) for name, each in self._samples.items()}
        return {name: values for name, values in found.items() if values is not None}

    def likely_label(self) -> tuple[Column, str]:
        """The column whose name, values and place speak most for it, and what speaks for it."""
        usable = [name for name in self._samples if self._may_be_label(name)]
        explained = _explained({name: self._terms(name) for name in usable})
        signs = {name: self._signs(name, explained.get(name, 0)) for name in usable or self._samples}
        best = max(reversed(signs), key=lambda name: sum(signs[name].values()))
        reasons = [
            sign for sign, worth in sorted(signs[best].items(), key=lambda each: -each[1])[:2] if worth > 0.2
        ]
        return self._table.column(best), " and ".join(reasons) or "the lack of a likelier column"

    def _may_be_label(self, name: str) -> bool:
        sample, count = self._samples[name], len(self._kinds[name])
        has_no_order = (kind := kind_of(sample)) == "date" or (kind == "text" and count > MOST_STEPS)
        return count > 1 and not has_no_order and not why_an_id(sample)

    def _terms(self, name: str) -> Floats:
        if name in self._numbers:
            return standard_ranks(self._numbers[name])[:, None]
        codes = self._samples[name].distinct[1]
        return (codes[:, None] == np.argsort(-np.bincount(codes))[:MOST_STEPS]).astype(float)

    def _signs(self, name: str, explained: float) -> dict[str, float]:
        sample, values, names = self._samples[name], self._kinds[name], self._table.names
        signs, is_many = {"its name": float(label_likeness(name))}, len(values) > MOST_CLASSES
        if len(values) > 1 and all(map(_VERDICT.fullmatch, values)):
            signs[f"its values ({listing(sorted(values))})"] = 2.5
        elif all(map(_RATING.fullmatch, values)) and any(re.match("[a-c]{2}", each) for each in values):
            signs["its values (ratings)"] = 2.5
        if exposure := self.likely_exposure(name):
            signs[f"its growth with {quote(exposure.name)}"] = 2.75 - signs["its name"]
        if name == names[-1]:
            # The last of several yes/no columns is just one more of them.
            is_plain = is_many or (kind_of(sample) == "text" and [*self._kinds.values()].count(values) > 2)
            signs["its place as the last column"] = 0.5 if is_plain else 1.5
        elif name == names[0]:
            signs["its place as the first column"] = 0.25
        elif fold(name) == "y":
            del signs["its name"]  # a coordinate
        if is_named_like_a_category(sample):
            signs["its name"] -= 1.25
        # Measurements often follow from each other, so it says less of them.
        worth = min(explained, explained / 4) if is_many else explained
        signs["how well the other columns explain it"] = worth
        return signs

    def likely_exposure(self, name: str) -> Column | None:
        """The column with which a count grows: in proportion, unless the names say what they are."""
        is_named = bool(_COUNT.fullmatch(words := words_of(name)))
        if not is_named and (
            label_likeness(name) or AMOUNT_NAME.search(words) or not self._fills_cells(name)
        ):
            return None
        # A stray negative number is a mistake, which `regress` names by its line.
        counts = self._numbers.get(name)
        if counts is None or (counts < 0).mean() > 0.1 or (counts % 1).any():
            return None
        if words in ("default", "event", "bad") and counts.max() < 2:  # a yes/no outcome
            return None
        found = []
        for other, amounts in self._numbers.items():
            if other == name or (amounts < 0).mean() > 0.1:
                continue
            likeness = standard_ranks(amounts) @ standard_ranks(counts) / len(counts)
            are_named = is_named and bool(_EXPOSURE.fullmatch(words_of(other)))
            is_like_one = len(self._kinds[other]) > MOST_CLASSES and (
                (is_named and likeness > 0.7 and amounts.min() > 0) or _grows_in_proportion(counts, amounts)
            )
            if (are_named and likeness > 0) or is_like_one:
                found.append((are_named, likeness, other))
        return self._table.column(max(found)[2]) if found else None

    def _fills_cells(self, name: str) -> bool:
        """Whether it is one of a few columns with many values, in a table whose rows the rest tell apart."""
        many = [each for each, values in self._kinds.items() if len(values) > MOST_CLASSES]
        if name not in many or len(many) > min(4, len(self._samples) - 1):
            return False
        cells = np.column_stack(
            [each.distinct[1] for each in self._samples.values() if each.name not in many]
        )
        return len(np.unique(cells, axis=0)) == len(cells)


def _grows_in_proportion(counts: Array, amounts: Array) -> bool:
    """Whether the third of the rows with the least amounts has about the rate of the third with the most."""
    small, _, large = np.array_split(np.argsort(amounts), 3)
    if not 0 < 3 * amounts[small].sum() < amounts[large].sum() or counts.sum() > amounts.sum():
        return False
    low, high = (counts[rows].sum() / amounts[rows].sum() for rows in (small, large))
    return bool(low / 1.6 < high < low * 1.6)


def _explained(terms: dict[str, Floats]) -> dict[str, float]:
    """How much each column is like a label, by what the others explain of it. It is -2 if that is nothing.

    Related criteria explain each other too. So what takes several columns to explain counts most.
    """
    bases = {}
    for name, each in terms.items():
        vectors, sizes, _ = np.linalg.svd(each - each.mean(axis=0), full_matrices=False)
        if (sizes > 1e-6).any():
            bases[name] = vectors[:, sizes > 1e-6]
    if len(bases) < 3:
        return {}
    basis = np.hstack(list(bases.values()))
    n_rows, n_terms = basis.shape
    if n_terms > min(_MOST_TERMS, n_rows / 5):
        return {}
    correlations = basis.T @ basis
    owners = np.repeat(np.arange(len(bases)), [each.shape[1] for each in bases.values()])
    found = {}
    for at, name in enumerate(bases):
        # Each other column counts as much as it says alone. A full fit would also explain a criterion, from
        # the label and the other criteria.
        _, sizes, mixes = np.linalg.svd(correlations[owners == at] * (owners != at), full_matrices=False)
        share = sizes[0] ** 2 / (mixes[0] @ correlations @ mixes[0] + 1e-12)
        by_one = np.bincount(owners, (sizes[0] * mixes[0]) ** 2).max()
        by_chance = (n_terms**0.5 + len(sizes) ** 0.5 + 1) ** 2 / n_rows
        if share > by_chance:
            found[name] = share + 2 * max(share - by_one, 0)
    # Unless some column is well explained, the table may be too small or too noisy to tell.
    return dict.fromkeys(bases, -2.0) | found if max(found.values(), default=0) > 1 else found


def follows_from(count: Column, column: Column) -> bool:
    """Like the cost of the claims, it is 0 just where the count is."""
    rows = sample_rows(len(count.lines), _SAMPLE)
    counts, amounts = _numbers(count.take(rows)), _numbers(column.take(rows))
    if counts is None or amounts is None or (counts == 0).sum() < 3:
        return False
    return bool(((counts == 0) == (amounts == 0)).all())


def _numbers(column: Column) -> Array | None:
    """With 0 for a blank. None for a column that holds anything else."""
    values, filled = np.zeros(len(column.lines)), np.flatnonzero(~is_missing(column))
    try:
        values[filled] = NumberReader().read(column.take(filled))
    except MonooptError:
        return None
    return values if values.any() and np.isfinite(values).all() else None
