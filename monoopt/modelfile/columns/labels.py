"""Read the scale and the labels: from one column, from cut points, from votes or raters, or as costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from monoopt.arrays import Array, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.model.scale import Scale
from monoopt.modelfile.columns.criteria import cut, kind_of, levels_of, undeclared_order
from monoopt.modelfile.settings.spec import LabelSpec
from monoopt.tables.levels import Level, is_alias, is_missing, positions_of, read_ranks
from monoopt.tables.numbers import NumberReader, is_number
from monoopt.tables.table import Column, as_cells

MAX_UNDECLARED_LEVELS = 199

_WAY_OUT = "add it to the scale (--levels, or levels under [label])"


@dataclass(frozen=True)
class Label:
    name: str
    levels: Sequence[Level]  # lowest to highest
    ranks: Ints  # -1 where a row has none
    spellings: Sequence[str]  # each level as the table mostly writes it
    votes: Ints | None = None
    costs: Ints | None = None
    is_inferred: bool = False  # the scale is merely the numbers that occur
    measurements: Floats | None = None  # of a measured label, which has no levels; NaN where a row has none

    def cells(self, ranks: Ints) -> Any:
        """A column to write: numbers for a scale of plain numbers, else an ordered category."""
        positions = pa.array(np.asarray(ranks, np.int32), mask=np.asarray(ranks) < 0)
        if all(not isinstance(level, str) for level in self.levels):
            numbers = pa.array(self.levels)
            if numbers.cast(pa.string()).to_pylist() == list(self.spellings):
                return numbers.take(positions)
        return pa.DictionaryArray.from_arrays(positions, as_cells(self.spellings), ordered=True)

    def rank_of(self, level: Level, where: str) -> int:
        if (rank := int(positions_of([str(level)], self.levels, ".")[0])) < 0:
            raise MonooptError(f"{where}: {quote(level)} is not on the scale. Correct it, or {_WAY_OUT}.")
        return rank

    def ranks_in(self, column: Column) -> Ints:
        return read_ranks(column, self.levels, _WAY_OUT)

    def reversed(self) -> "Label":
        votes, costs = (None if table is None else table[:, ::-1] for table in (self.votes, self.costs))
        ranks = np.where(self.ranks < 0, -1, len(self.levels) - 1 - self.ranks)
        return replace(
            self,
            levels=self.levels[::-1],
            ranks=ranks,
            spellings=self.spellings[::-1],
            votes=votes,
            costs=costs,
        )


class ManyValuesError(MonooptError):
    """The label looks like a measurement."""


def is_outcome(spec: LabelSpec) -> bool:
    """Are the levels two words, such as good and bad? As a measurement, these count as 0 and 1."""
    words = [each for each in spec.levels or () if isinstance(each, str)]
    return len(words) == len(spec.levels or ()) == 2 and not spec.cut_points


def read_measurements(column: Column, numbers: NumberReader, spec: LabelSpec | None = None) -> Label:
    """The column's own numbers, however many. All that the ranks tell is which rows have one."""
    if spec and spec.levels and is_outcome(spec):
        ranks = read_ranks(column, spec.levels, _WAY_OUT)
        return Label(column.name, (), ranks.clip(max=0), (), measurements=np.where(ranks < 0, np.nan, ranks))
    blank = is_missing(column)
    values = np.full(len(blank), np.nan)
    values[~blank] = numbers.read(column.take(np.flatnonzero(~blank)))
    return Label(column.name, (), -blank.astype(np.int32), (), measurements=values)


def read_label(
    spec: LabelSpec,
    column: Column | None,
    others: list[Column],
    numbers: NumberReader,
    n_rows: int,
    skipped: Column | None = None,
) -> Label:
    """``others`` are the columns of votes, raters or costs. ``skipped`` holds the other rows' labels."""
    if spec.raters:
        levels = _declared_levels(spec, "raters")
        given = [read_ranks(rater, levels, _WAY_OUT) for rater in others]
        votes = np.sum([ranks[:, None] == np.arange(len(levels)) for ranks in given], axis=0)
        label = replace(_unlabelled(spec, levels, n_rows), votes=votes)
    elif column is not None:
        label = _from_column(spec, column, numbers, spec.levels or spec.costs, skipped)
    else:
        label = _unlabelled(spec, spec.levels or spec.votes or spec.costs or _declared_levels(spec), n_rows)
    if (spec.votes or spec.costs) and spec.levels:
        places = Scale(spec.levels).places_among(
            [each.name for each in others], "votes" if spec.votes else "costs"
        )
        others = [others[at] for at in places]
    if spec.votes:
        label = replace(label, votes=np.column_stack([_whole(each, numbers, 0) for each in others]))
    if spec.costs:
        label = replace(label, costs=np.column_stack([_whole(each, numbers, None) for each in others]))
    label = label.reversed() if spec.direction == "down" else label
    if label.votes is not None:
        label = replace(label, ranks=np.where(label.votes.any(axis=1), label.votes.argmax(axis=1), -1))
    return label


def _declared_levels(spec: LabelSpec, need: str = "a table without labels") -> Sequence[Level]:
    if spec.levels is None:
        raise MonooptError(
            f"The scale is needed for {need}. List it from lowest to highest with --levels, or with "
            "levels = [...] under [label]."
        )
    return spec.levels


def _unlabelled(spec: LabelSpec, levels: Sequence[Level], n_rows: int) -> Label:
    return Label(spec.column or "label", levels, np.full(n_rows, -1), list(map(str, levels)))


def _from_column(
    spec: LabelSpec,
    column: Column,
    numbers: NumberReader,
    declared: Sequence[Level] | None,
    skipped: Column | None,
) -> Label:
    levels = None if spec.cut_points else levels_of(column, declared)
    if levels is not None:
        ranks = read_ranks(column, levels, _WAY_OUT)
        return Label(column.name, levels, ranks, _spellings(column, levels, ranks))
    if spec.aliases:
        raise undeclared_order(column, "--levels LOW,...,HIGH, as aliases need")
    present = np.flatnonzero(~is_missing(column))
    ranks, filled = np.full(len(column.lines), -1), column.take(present)
    if spec.cut_points:
        ranks[present] = cut(numbers.read(filled, infinite=True), spec.cut_points, spec.closed)
        levels = spec.levels or list(range(len(spec.cut_points) + 1))
        return Label(column.name, levels, ranks, list(map(str, levels)))
    if not len(present):
        return _unlabelled(spec, _declared_levels(spec), len(ranks))
    if kind_of(filled) != "number":
        raise undeclared_order(filled, "--levels LOW,...,HIGH, or name another --label")
    values = numbers.read(filled, order_only=True)
    scale = np.unique(values)
    if skipped is not None:
        scale = _with_skipped(scale, skipped, numbers)
    if len(scale) > MAX_UNDECLARED_LEVELS:
        raise ManyValuesError(
            f"The label {quote(column.name)} has {len(scale):,} different values, so it looks like a "
            "measurement and not a scale of classes. `monoopt regress` fits a measurement. Or name another "
            "column with --label, cut it into classes with --cut-points (`monoopt init` suggests some), or "
            "declare the scale, as in --levels 1..300."
        )
    ranks[present] = np.searchsorted(scale, values)
    levels = scale.tolist()
    return Label(column.name, levels, ranks, _spellings(column, levels, ranks), is_inferred=True)


def _with_skipped(scale: Array, skipped: Column, numbers: NumberReader) -> Array:
    """A level stays on the scale though all its rows are skipped, or the steps across it would shrink."""
    usable = np.flatnonzero(is_number(skipped) & ~is_missing(skipped))
    return np.union1d(scale, numbers.read(skipped.take(usable), order_only=True)) if len(usable) else scale


def _spellings(column: Column, levels: Sequence[Level], ranks: Ints) -> list[str]:
    texts, codes = column.distinct
    rank_of_text = np.empty(len(texts), np.int64)
    rank_of_text[codes] = ranks
    spellings = list(map(str, levels))
    if column.aliases:
        rank_of_text[codes[is_alias(column, levels)]] = -1
    for code in np.argsort(np.bincount(codes), kind="stable"):
        if rank_of_text[code] >= 0:
            spellings[rank_of_text[code]] = texts[code].strip()
    return spellings


def _whole(column: Column, numbers: NumberReader, least: int | None) -> Array:
    values = numbers.read(column)
    wrong = (values != np.rint(values)) | (np.abs(values) >= 2**63)
    if len(bad := np.flatnonzero(wrong if least is None else wrong | (values < least))):
        need = "a whole number. Count costs in cents" if least is None else "a count of votes. Correct it"
        raise MonooptError(f"{column.place(bad[0])}: {quote(column.text(bad[0]))} is not {need}.")
    return values.astype(np.int64)
