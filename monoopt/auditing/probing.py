"""Vary one directed column at a time over real rows, and look for scores that go the wrong way."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.auditing.findings import Curve, ModelAudit
from monoopt.auditing.scoring import Scorer, scorer_of
from monoopt.errors import LimitError, MonooptError
from monoopt.model.columns import Column, positions_named
from monoopt.model.stated_order import Criteria, state_order
from monoopt.model.types import ColumnNames, Levels, Table
from monoopt.model.values import as_array, exact, foreign, is_a, whole_number
from monoopt.progress import step

_MOST_VALUES = 1000
_BATCH_ROWS, _BATCH_CELLS = 50_000, 2_000_000
_MOST_EXAMPLES, _MOST_CURVES = 100, 20  # for each column
_EXAMPLE_COLUMNS = ["row", "column", "low", "high", "score_at_low", "score_at_high"]


def audit_model(
    model: object,
    X: Table,
    increasing: ColumnNames = (),
    decreasing: ColumnNames = (),
    seed: int = 0,
    *,
    levels: Levels | None = None,
    max_probes: int = 1_000_000,
    tolerance: float | None = None,
) -> ModelAudit:
    """Search a fitted model for scores that move against the direction of a column.

    Each directed column is set to each of its values in turn, in rows drawn from `X`, while the other columns
    stay as they are. Of a column with over 1,000 values, each row tries another 1,000. A reversal that is
    found is real. Finding none is no proof.

    Parameters
    ----------
    model : estimator or callable
        A fitted estimator or pipeline, a booster of LightGBM or XGBoost, or a function from a table like `X`
        to a score for each row. Of a classifier, the chance of reaching each level is tested.
    X : Table
        Real rows, with all the columns that the model takes.
    increasing, decreasing : ColumnNames
        The columns with which the score must never fall, and never rise.
    seed : int
        The same seed tries the same rows.
    levels : Levels, optional
        The classes, from lowest to highest. By default numbers go by size, and of two classes with names the
        second in `classes_` is the higher.
    max_probes : int
        The most varied rows that the model is asked to score. They come in batches of at most 50,000 rows and
        two million cells, or of 1,000 rows if the table is wider than that allows.
    tolerance : float, optional
        The largest gap that is put down to rounding. By default it follows from the precision of the scores.

    Returns
    -------
    ModelAudit

    Examples
    --------
    >>> found = audit_model(lambda X: abs(X[:, 0] - 2), [[1], [2], [3]], increasing=[0])
    >>> found.passed, found.examples.loc[0, ["low", "high"]].tolist()
    (False, [1, 2])
    """
    table, scorer = _Table(X), scorer_of(model, levels)
    columns = _directed_columns(table, increasing, decreasing)
    rows = np.random.default_rng(whole_number(seed, "seed")).permutation(table.n_rows)
    counts = _rows_to_try(columns, table.n_rows, whole_number(max_probes, "max_probes", 1))
    if tolerance is not None and exact(tolerance, "tolerance") < 0:
        raise MonooptError(f"tolerance must be 0 or more, not {tolerance!r}.")
    search, summary, examples, curves = _Search(table, scorer, rows[:1000], tolerance, seed), [], [], {}
    for at, column in enumerate(columns):
        worst, gaps = list[Curve](), list[float]()
        size = max(1, min(_BATCH_ROWS, _BATCH_CELLS // len(table.names)) // column.n_tried)
        for start in range(0, counts[at], size):
            with step("Probing the model", at + start / counts[at], len(columns)):
                curves_found, gaps_found = search.probe(column, rows[start : min(start + size, counts[at])])
            worst = sorted(worst + curves_found, key=lambda each: -each.gap)[:_MOST_EXAMPLES]
            gaps += gaps_found.tolist()
        if not gaps:
            raise MonooptError("The model gives no score for any row tried, as all have a blank. Fill those.")
        summary.append((len(gaps), np.count_nonzero(gaps), worst[0].gap))
        examples += [each for each in worst if each.gap]
        curves[column.stated.name] = worst[:_MOST_CURVES]
    examples.sort(key=lambda each: -each.gap)
    frame = pd.DataFrame([each.example() for each in examples], columns=_EXAMPLE_COLUMNS)
    if search.n_scores > 1:
        frame["level"] = pd.Series([each.level for each in examples])
    names = pd.Index(list(curves), name="column", tupleize_cols=False)
    by_column = pd.DataFrame(summary, names, ["rows_tried", "rows_reversed", "largest_gap"])
    probes = sum(count * column.n_tried for count, column in zip(counts, columns, strict=True))
    return ModelAudit(by_column, frame, scorer.name, probes, curves)


class _Table:
    """The caller's table. Probes are made from its own cells, so that they keep its kind and its types."""

    def __init__(self, X: Any) -> None:
        self._is_pandas, self._other = is_a(X, "pandas", "DataFrame"), foreign(X)
        self._X: Any = X if self._is_pandas or self._other is not None else as_array(X)
        shape = (self._X if self._other is None else self._other).shape
        if len(shape) != 2 or 0 in shape:
            raise MonooptError(f"X must be a dense table with rows and columns; it has the shape {shape}.")
        self.n_rows = shape[0]
        named = X if self._is_pandas else self._other
        self.names = list(range(shape[1]) if named is None else named.columns)

    def column(self, at: int) -> Any:
        """As a table of one column."""
        if self._other is not None:
            return self._other.select(self.names[at]).to_native()
        return self._X.iloc[:, [at]] if self._is_pandas else pd.DataFrame({at: self._X[:, at]})

    def have_blanks(self, rows: Ints) -> Bools:
        cells = self.varied(rows, 0, rows) if self._other is None else self._other[rows].to_numpy()
        return np.asarray(np.any(pd.isna(cells), axis=1))

    def varied(self, rows: Ints, at: int, donors: Ints) -> Any:
        """These rows, with the cells of one column taken from the rows ``donors``."""
        if self._other is not None:
            return self._other[rows].with_columns(self._other[self.names[at]][donors]).to_native()
        if self._is_pandas:
            probes = self._X.take(rows).reset_index(drop=True)
            probes.isetitem(at, self._X.iloc[:, at].take(donors).reset_index(drop=True))
        else:
            probes = self._X[rows]
            probes[:, at] = self._X[donors, at]
        return probes


@dataclass(frozen=True)
class _Directed:
    at: int
    stated: Column
    sign: int
    donors: Ints  # a row with each of the column's values, from the least to the greatest

    @property
    def n_tried(self) -> int:
        return min(len(self.donors), _MOST_VALUES)


def _directed_columns(table: _Table, increasing: Any, decreasing: Any) -> list[_Directed]:
    rising = positions_named(increasing, table.names, "increasing")
    falling = positions_named(decreasing, table.names, "decreasing")
    if both := rising & falling:
        raise MonooptError(f"{table.names[min(both)]!r} is both increasing and decreasing. Keep one.")
    if not rising | falling:
        raise MonooptError("There is nothing to test. Name columns in increasing or decreasing.")
    columns = []
    for at in sorted(rising | falling):
        try:
            order = state_order(table.column(at), missing="apart")
        except MonooptError as error:
            raise MonooptError(
                f"The values of column {table.names[at]!r} have no order, so it can have no direction. Use "
                "numbers, dates or an ordered Categorical."
            ) from error
        assert isinstance(order, Criteria)
        stated = order.columns[0]
        filled = np.arange(table.n_rows) if stated.blank is None else np.flatnonzero(~stated.blank)
        donors = filled[np.unique(stated.values[filled], return_index=True)[1]]
        if len(donors) < 2:
            raise MonooptError(
                f"Column {stated.name!r} has fewer than two values in X, so nothing could be tested on it. "
                "Give more rows, or leave the column out."
            )
        columns.append(_Directed(at, stated, 1 if at in rising else -1, donors))
    return columns


def _rows_to_try(columns: list[_Directed], n_rows: int, max_probes: int) -> list[int]:
    """Equal shares of the probes. What a column with few values cannot use goes to the others."""
    if (least := sum(each.n_tried for each in columns)) > max_probes:
        raise LimitError(f"One row for each column takes {least:,} probes. Raise max_probes.")
    counts, left = [1] * len(columns), max_probes - least
    for done, at in enumerate(sorted(range(len(columns)), key=lambda at: columns[at].n_tried)):
        more = min(n_rows - 1, left // (len(columns) - done) // columns[at].n_tried)
        counts[at], left = 1 + more, left - more * columns[at].n_tried
    return counts


class _Search:
    def __init__(
        self, table: _Table, scorer: Scorer, sample: Ints, tolerance: float | None, seed: int
    ) -> None:
        self._table, self._scorer, self._tolerance = table, scorer, tolerance
        self._random = np.random.default_rng(seed)
        scores = scorer(table.varied(sample, 0, sample), len(sample))
        self.n_scores, finite = scores.shape[1], np.nan_to_num(scores.astype(float), posinf=0, neginf=0)
        self._typical = np.median(abs(finite), axis=0)
        self._spread = np.ptp(np.percentile(finite, [1, 99], axis=0), axis=0)

    def probe(self, column: _Directed, rows: Ints) -> tuple[list[Curve], Floats]:
        """The curves with the largest gaps, and the largest gap of each row that has a score."""
        donors = column.donors[self._places(column, len(rows))]
        given = self._scorer(
            self._table.varied(rows.repeat(column.n_tried), column.at, donors.ravel()), donors.size
        )
        scores = given.astype(float).reshape(*donors.shape, -1)
        if (is_unscored := np.isnan(scores).all(axis=(1, 2))).any():
            kept = ~(is_unscored & self._table.have_blanks(rows))  # a formula gives a blank for a blank
            rows, donors, scores = rows[kept], donors[kept], scores[kept]
            given = given[kept.repeat(column.n_tried)]
        if len(odd := np.argwhere(~np.isfinite(scores))):
            line, place, _ = odd[0]
            raise MonooptError(
                f"The model gives no finite score for the row at position {rows[line]} with "
                f"{column.stated.title} set to {column.stated.shown(donors[line, place])}. Leave out of X "
                "the rows and values that it cannot score."
            )
        # Against the best score so far, so that many small steps the wrong way add up.
        rising = column.sign * scores
        peaks = np.maximum.accumulate(rising, axis=1)
        gaps = peaks - rising
        gaps[gaps <= self._noise(given, np.maximum(abs(peaks), abs(rising)))] = 0
        largest, curves = gaps.max(axis=(1, 2)), []
        levels = (self._scorer.levels or range(self.n_scores + 1))[1:]
        for line in np.argsort(-largest, kind="stable")[:_MOST_EXAMPLES].tolist():
            high, score = divmod(int(gaps[line].argmax()), self.n_scores)
            low = int(np.flatnonzero(rising[line, : high + 1, score] == peaks[line, high, score])[-1])
            level, course = levels[score] if self.n_scores > 1 else None, scores[line, :, score].copy()
            curves.append(
                Curve(int(rows[line]), column.stated, donors[line].copy(), course, low, high, level)
            )
        return curves, largest

    def _places(self, column: _Directed, n_rows: int) -> Ints:
        """For each row, evenly spread places among the column's values, with both ends."""
        count = len(column.donors)
        offsets = self._random.random((n_rows, 1)) if count > _MOST_VALUES else np.full((n_rows, 1), 0.5)
        places = ((np.arange(column.n_tried) + offsets) * count / column.n_tried).astype(np.int64)
        places[:, 0], places[:, -1] = 0, count - 1
        return places

    def _noise(self, given: Array, sizes: Floats) -> Floats | float:
        """Rounding grows with the size of a score. Some models work in 32 bits and hand back 64."""
        if self._tolerance is not None:
            return float(self._tolerance)
        if given.dtype.kind != "f":
            return 0.0
        with np.errstate(over="ignore"):
            are_points = ((given == given.round(3)) & (abs(given) < 2**24)).all()  # exact in any precision
            is_single = (given == given.astype(np.float32)).all() and not are_points
        precision = 1e-6 if is_single or given.dtype.itemsize <= 4 else 1e-10
        return precision * np.maximum(sizes, self._typical) + 2e-8 * self._spread
