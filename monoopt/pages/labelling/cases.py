"""The rows of the user's table, as cases to put before an expert."""

import hashlib
import json
import warnings
from dataclasses import replace
from functools import cached_property

import numpy as np

from monoopt.active.bayes import BayesLearner
from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import fold
from monoopt.modelfile.columns.criteria import Criterion
from monoopt.modelfile.dataset import Dataset, load
from monoopt.options import Source
from monoopt.order.build import make_order
from monoopt.pages.labelling.journal import Header
from monoopt.tables.levels import names_in
from monoopt.tables.table import Column

Range = tuple[int, int]  # the lowest and the highest rank


class Cases:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.order = make_order(**data.order_options())
        self.levels = [str(level) for level in data.label.levels]
        ranks = data.label.ranks
        self.known = {row: int(ranks[row]) for row in np.flatnonzero(ranks >= 0).tolist()}
        self.shown = [*(criterion.column for criterion in data.criteria), *data.segments]

    @cached_property
    def other_columns(self) -> list[Column]:
        label = self.data.label.name if self.data.spec.label.column else None
        taken = {label, self.data.names.heading, *(column.name for column in self.shown)}
        return [column.take(self.data.rows) for column in self.data.table.columns if column.name not in taken]

    @cached_property
    def places(self) -> Floats:
        """For each row and criterion, the share of the rows that it beats. A tie counts half."""
        shares = np.empty((self.data.n_rows, len(self.data.criteria)))
        for position, criterion in enumerate(self.data.criteria):
            _, value_of_row, counts = np.unique(criterion.rising(), return_inverse=True, return_counts=True)
            shares[:, position] = ((counts.cumsum() - counts / 2) / self.data.n_rows)[value_of_row]
        return shares

    @cached_property
    def heights(self) -> Floats | Ints:
        """Rises along the order, so that its difference between comparable rows is their distance."""
        if self.data.criteria:
            return self.places.sum(axis=1)
        return self.order.sum_below(self.order.rows_per_point)[self.order.point_of_row]

    def learner(self, error_rate: float | None = None, seed: int = 0) -> BayesLearner:
        """A new learner, whose labels are ranks."""
        ranks = range(len(self.levels))
        return BayesLearner(
            self.order, ranks, known=self.known, error_rate=error_rate, seed=seed, as_is=self.data.as_is
        )

    def ranks(self, lowest: str, highest: str) -> Range:
        for level in (lowest, highest):
            if level not in self.levels:
                raise MonooptError(f"{level!r} is not on the scale.")
        low, high = self.levels.index(lowest), self.levels.index(highest)
        if low > high:
            raise MonooptError(f"{lowest!r} is above {highest!r} on the scale.")
        return low, high

    def wording(self, answer: Range) -> str:
        low, high = answer
        return self.levels[low] if low == high else f"{self.levels[low]} to {self.levels[high]}"

    def header(self) -> Header:
        """What the expert's answers are about. Correcting a direction or saving the file anew keeps it."""
        data = self.data
        contents = {criterion.name: _contents(criterion) for criterion in data.criteria}
        for column in data.segments or ([data.names.column] if data.spec.graph else []):
            names, codes = names_in(column)
            contents[column.name] = np.array(names, dtype=object)[codes]
        ordered = [contents[name].tolist() for name in sorted(contents)]
        return Header(
            table=data.table.path.name,
            rows=data.n_rows,
            levels=self.levels,
            criteria=list(contents),
            fingerprint=hashlib.sha256(json.dumps(ordered).encode()).hexdigest(),
            label=data.label.name,
        )


def load_cases(source: Source, earlier: Header | None = None) -> Cases:
    """``earlier`` is the header of the journal, if there is one already."""
    data = _load(source, earlier)
    if earlier and data.skipped and len(earlier.levels) < len(data.label.levels):
        # The journal may date from when the labels of skipped rows did not add to an undeclared scale.
        narrower = Cases(load(replace(data.source, whole_scale=False), labelled=False))
        if narrower.levels == earlier.levels:
            return narrower
    return Cases(data)


def _load(source: Source, earlier: Header | None) -> Dataset:
    """The new columns are named after `label` by default, so a column of that name holds the labels.

    It keeps another role if the options give it one, or if it had one when the journal was begun.
    """
    advice = "If it holds labels, say --label label."
    if earlier and "label" in map(fold, earlier.criteria):
        data, advice = load(source, labelled=False), "The journal was begun with it as a criterion."
    elif earlier and earlier.label is None:  # version 1, under which only --label named the column
        data, advice = load(source, labelled=False), f"The journal may have been begun without them. {advice}"
    else:
        try:
            data = load(replace(source, model={"label": {"column": "label"}}), labelled=False)
        except MonooptError as refusal:
            try:
                data, advice = load(source, labelled=False), str(refusal)
            except MonooptError:
                raise refusal from None
            if not earlier and _has_unused_labels(data):
                raise
    if data.spec.label.column is None and data.table.matching("label"):
        message = f"The cells of the column 'label' do not count as answers. {advice}"
        warnings.warn(message, MonooptWarning, stacklevel=2)
    return data


def _has_unused_labels(data: Dataset) -> bool:
    """Whether a column called `label` has no role, and holds levels of the scale."""
    levels = {fold(str(level)) for level in data.label.levels}
    columns = [each for each in data.table.columns if fold(each.name) == "label" and each.name in data.unused]
    return any(fold(name) in levels for column in columns for name in names_in(column)[0])


def _contents(criterion: Criterion) -> Array:
    """The values before any banding, so that the answers outlive a change of bands."""
    values = criterion.values if criterion.unbanded is None else criterion.unbanded
    if criterion.levels is not None and criterion.unbanded is None:
        values = np.array([str(level) for level in criterion.levels], dtype=object)[values]
    elif values.dtype.kind == "M":
        values = values.astype("datetime64[us]").view(np.int64)
    else:
        values = values.astype(np.float64)
    return values if criterion.blank is None else np.where(criterion.blank, np.array(None), values)
