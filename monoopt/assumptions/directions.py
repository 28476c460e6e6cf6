"""Which way the label moves with each column, and how sure that is."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.arrays import Array, Floats
from monoopt.assumptions.effects import MOST_STEPS, AdditiveFit, Estimate, sample_rows, standard_ranks
from monoopt.assumptions.pairs import segments_of
from monoopt.errors import MonooptError
from monoopt.model.columns import Column, read_criterion, split_columns
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.stated_order import Criteria
from monoopt.model.types import Levels, PerRow, Table
from monoopt.model.values import as_array, blanks, is_a, is_number, ordered_levels

if TYPE_CHECKING:
    import pandas as pd

CLEAR = 3  # standard errors
SAMPLE = 20_000

_MOST_INFLATION = 5  # of a variance: the other columns then explain four fifths of this one


@dataclass(frozen=True)
class Effect:
    given: Estimate  # with the other columns held fixed
    alone: float  # the rank correlation with the label
    is_redundant: bool  # the other columns nearly determine this one

    @property
    def is_trusted(self) -> bool:
        """Among columns that say nearly the same, one may take a wrong sign merely to correct another."""
        return not self.is_redundant or self.given.size * self.alone > 0

    @property
    def direction(self) -> str:
        if abs(self.given.z) <= CLEAR or not self.is_trusted:
            return "unclear"
        return "up" if self.given.size > 0 else "down"


def rising(column: Column) -> Array:
    """Numbers with which the label is meant to rise."""
    values = column.values.view(np.int64) if column.values.dtype.kind in "mM" else column.values
    if column.decreasing:
        return -values if values.dtype.kind == "f" else ~values  # which cannot overflow
    return values


def fit_criteria(
    order: Criteria, stepped: list[bool], weights: Floats | None = None, most_pieces: int = 12
) -> AdditiveFit:
    """Segments and blanks may differ in their general level, which must not be put down to a criterion."""
    blanks = [each.blank for each in order.columns if each.blank is not None and each.blank.any()]
    columns = [*map(rising, order.columns), *blanks]
    return AdditiveFit(columns, stepped + [True] * len(blanks), segments_of(order), weights, most_pieces)


def effects_in(order: Criteria, fit: AdditiveFit, labels: Array) -> list[Effect]:
    """The effect of each criterion in a fit to these labels."""
    ranks = np.column_stack([standard_ranks(rising(each)) for each in order.columns])
    inflation = np.linalg.inv(ranks.T @ ranks / len(ranks) + 1e-6 * np.eye(ranks.shape[1])).diagonal()
    return [
        Effect(fit.trend(at), _correlation(column, labels), inflation[at] > _MOST_INFLATION)
        for at, column in enumerate(order.columns)
    ]


def _correlation(column: Column, labels: Array) -> float:
    filled = slice(None) if column.blank is None else ~column.blank
    values = rising(column)[filled]
    return (
        float(standard_ranks(values) @ standard_ranks(labels[filled]) / len(values)) if len(values) else 0.0
    )


def directions(X: Table, y: PerRow, levels: Levels | None = None) -> "pd.DataFrame":
    """Estimate which way the label moves with each column, while the other columns are held fixed.

    The estimate comes from an additive fit on ranks, on at most 20,000 rows. It describes the labels as they
    are, so hold it against what you know before you make a column a criterion.

    Parameters
    ----------
    X : Table
        Numbers, dates, text and categories, with or without blanks.
    y : PerRow
        A label or a measurement for each row. Rows with a blank are left out.
    levels : Levels, optional
        The scale, from lowest to highest. Labels in words need this, or an ordered Categorical.

    Returns
    -------
    DataFrame
        A line for each column. `effect` is how many standard deviations the label's rank moves with one of
        the column's. `low` and `high` lie three standard errors from it. `alone` is the rank correlation of
        the column with the label. `direction` is "up" or "down" if the interval excludes 0, and otherwise
        "unclear". That does not mean useless: two columns that say the same share their effect, and `alone`
        still shows it. A column that the others nearly determine is also unclear if `effect` and `alone`
        differ in sign. Text and unordered categories are held fixed too, but are unclear and have no figures.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> directions(X, X[:, 0] - X[:, 1] > 0)["direction"].tolist()
    ['up', 'down', 'unclear']
    """
    import pandas as pd

    names, cells = split_columns(X)
    rows = Rows(X, len(cells[0]), y)
    labels = _read_labels(y, levels, rows)
    used = np.flatnonzero(~np.isnan(labels))
    if len(used) < 2:
        raise MonooptError("Directions need at least two rows with a label. Give more.")
    used = used[sample_rows(len(used), SAMPLE)]
    columns, labels = [_read_column(each, rows).take(used) for each in cells], labels[used]
    is_nominal = [isinstance(each.levels, range) for each in columns]
    order = Criteria(
        tuple(
            _with_few_kinds(each) if nominal else each
            for each, nominal in zip(columns, is_nominal, strict=True)
        )
    )
    found = effects_in(order, fit_criteria(order, is_nominal).fit(standard_ranks(labels)), labels)
    lines = [
        ("unclear", *[np.nan] * 4)
        if nominal
        else (each.direction, each.given.size, *each.given.interval(CLEAR), each.alone)
        for each, nominal in zip(found, is_nominal, strict=True)
    ]
    return pd.DataFrame(
        lines,
        pd.Index(names, name="column", tupleize_cols=False),
        ["direction", "effect", "low", "high", "alone"],
    )


def _read_labels(y: Any, levels: Any, rows: Rows) -> Floats:
    values, levels = rows.read(y, "y"), ordered_levels(y) if levels is None else levels
    if levels is None and all(
        map(is_number, values[~blanks(values)] if values.dtype.kind not in "biuf" else ())
    ):
        return np.where(blanks(values), np.nan, values).astype(float)
    ranks = rows.read_ranks(y, Scale.of(values) if levels is None else Scale(levels), "y")
    return np.where(ranks < 0, np.nan, ranks)


def _read_column(cells: Any, rows: Rows) -> Column:
    """One without an order has a range for its levels, and its blanks are one more kind."""
    import pandas as pd

    dtype = getattr(cells, "dtype", None)
    if not is_a(dtype, "pandas", "CategoricalDtype") or ordered_levels(cells) is not None:
        with suppress(MonooptError):
            return _with_typical_fillers(read_criterion(None, cells, False, "apart", rows))
    codes, kinds = pd.factorize(pd.Series(as_array(cells)).astype(str), use_na_sentinel=False)
    return Column(None, codes, levels=range(len(kinds)))


def _with_typical_fillers(column: Column) -> Column:
    """A blank then lies in the middle, where it bends no slope."""
    if column.blank is None or column.blank.all():
        return column
    filled = np.sort(column.values[~column.blank])
    return replace(column, values=np.where(column.blank, filled[len(filled) // 2], column.values))


def _with_few_kinds(column: Column) -> Column:
    """The rarest kinds count as one."""
    counts = np.bincount(column.values)
    common = np.argsort(-counts, kind="stable")[: min(MOST_STEPS, len(column.values) // 20 + 1)]
    return replace(
        column, values=np.where(np.isin(column.values, common[counts[common] > 1]), column.values, -1)
    )
