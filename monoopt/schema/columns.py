"""One fitted column, and how its cells become numbers that rise with the label."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Floats
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing
from monoopt.model.columns import Column
from monoopt.model.rows import Rows
from monoopt.model.values import is_number, plain
from monoopt.schema.times import TimeKind, from_seconds, time_kind, to_seconds

ColumnKind = Literal["number", "level", "segment", TimeKind]

LARGEST = float(np.finfo(np.float64).max)  # stands for infinity, since infinity stands for a blank


@dataclass(frozen=True, eq=False)
class FittedColumn:
    """A criterion or a segment column. Its blanks become +inf if they count as highest, and else -inf."""

    name: Any
    kind: ColumnKind
    levels: Sequence[Any] = ()
    decreasing: bool = False
    missing: str | None = None
    typical: float = 0.0  # what a smooth model reads for a blank that is kept apart
    band_starts: Sequence[float] = ()  # if the levels are bands of numbers: the least of each but the first
    codes: Sequence[Any] = ()  # the cells that were declared to stand for a blank
    as_is: bool = False  # the user has stated that it holds no code such as -999
    bits: int = 64  # the width of the floats that were fitted
    exact: Array | None = None  # the distinct values, if floats would merge some. Positions then stand in
    seen: Floats = field(default_factory=lambda: np.empty(0))  # the distinct encoded values of the fit
    withheld: int = 0  # how many of those a saved file left out

    @classmethod
    def of_segment(cls, column: Column) -> tuple["FittedColumn", Floats]:
        assert column.levels is not None
        return cls(plain(column.name), "segment", tuple(column.levels)), column.values.astype(np.float64)

    @classmethod
    def of_criterion(cls, column: Column) -> tuple["FittedColumn", Floats]:
        fitted = cls(plain(column.name), "number", (), column.decreasing, column.missing)
        if column.levels is not None and not isinstance(column.levels, np.ndarray):
            fitted = replace(fitted, kind="level", levels=tuple(map(plain, column.levels)))
            numbers = column.values.astype(np.float64)
        else:
            cells = column.values if column.levels is None else column.levels
            kind = time_kind(cells)
            numbers = to_seconds(cells, kind) if kind else cells.astype(np.float64)
            fitted = replace(fitted, kind=kind or "number", bits=_bits(cells.dtype))
            if _merges(cells, numbers):
                distinct, positions = np.unique(cells, return_inverse=True)
                fitted, numbers = replace(fitted, exact=_objects(distinct)), positions.astype(np.float64)
            numbers = numbers if column.levels is None else numbers[column.values]
        values = fitted.encode(numbers if column.blank is None else np.where(column.blank, np.nan, numbers))
        if column.missing == "apart" and (filled := np.isfinite(values)).any():
            fitted = replace(fitted, typical=float(np.quantile(values[filled], 0.5, method="lower")))
        return fitted, values

    def encode(self, numbers: Floats) -> Floats:
        """``numbers`` are values, seconds or positions among the levels, with NaN for a blank."""
        values = (-numbers if self.decreasing else numbers).clip(-LARGEST, LARGEST)
        return np.where(np.isnan(values), np.inf if self.missing == "as-highest-label" else -np.inf, values)

    def numbers_of(self, values: Floats) -> Floats:
        """The inverse of `encode`."""
        return np.where(np.isinf(values), np.nan, -values if self.decreasing else values)

    def decode(self, value: float) -> Any:
        """What users would write for an encoded value, or None for a blank."""
        if np.isinf(value):
            return None
        number = float(-value if self.decreasing else value)
        if self.exact is not None:
            return self.exact[int(number)]
        if self.kind == "level" or self.kind == "segment":
            return self.levels[int(number)]
        if self.kind != "number":
            return from_seconds(number, self.kind)
        if abs(number) == LARGEST:
            return number * np.inf
        return int(number) if number.is_integer() and abs(number) < 2**63 else number

    def read(self, cells: "pd.Series[Any]", rows: Rows) -> Floats:
        cells = self._without_codes(cells)
        blank = cells.isna().to_numpy()
        if self.missing is None and blank.any():
            way_out = "" if self.kind == "segment" else " Or fit again, and say how a blank compares."
            raise MonooptError(
                f"Column {self.name!r} has no value for {rows.name(int(blank.argmax()))}. Fill it in, or "
                f"drop the row.{way_out}"
            )
        numbers = np.full(len(cells), np.nan) if blank.all() else self._numbers(cells)
        if (unknown := np.isnan(numbers) & ~blank).any():
            row = int(unknown.argmax())
            known = f"one of its {self.kind}s ({listing(self.levels)})" if self.levels else f"a {self.kind}"
            raise MonooptError(
                f"Column {self.name!r} holds {plain(cells.iloc[row])!r} for {rows.name(row)}, which is "
                f"not {known}. Correct the cell, or fit again on rows that have such values."
            )
        if self.exact is not None:
            filled = _objects(cells[~blank])
            before, up_to = self.exact.searchsorted(filled, "left"), self.exact.searchsorted(filled, "right")
            numbers[~blank] = (before + up_to - 1) / 2
        elif self.kind == "number":
            return self._in_fitted_precision(self.encode(numbers), _bits(cells.dtype))
        return self.encode(numbers)

    def _without_codes(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        if not self.codes or not (is_code := cells.isin(self.codes)).any():
            return cells
        cells = cells.mask(is_code).infer_objects()
        # A code in words makes pandas read a whole column of numbers as text.
        if self.kind == "number" or (self.band_starts and not cells.isin(self.levels).any()):
            numbers = pd.to_numeric(cells, errors="coerce")
            if numbers.count() == cells.count():
                return numbers.mask(numbers.isin(self.codes))
        return cells

    def _in_fitted_precision(self, values: Floats, bits: int) -> Floats:
        """0.7 is one value, whether it comes as float32 or as float64."""
        if bits > self.bits:
            return _rounded(values, self.bits)
        if bits == self.bits or not len(self.seen):
            return values
        # A narrow float stands for the fitted value that rounds to it, unless it is a fitted value itself.
        rounded = _rounded(self.seen, bits)
        at = np.searchsorted(rounded, values).clip(max=len(rounded) - 1)
        return np.where((rounded[at] == values) & ~np.isin(values, self.seen), self.seen[at], values)

    def _numbers(self, cells: "pd.Series[Any]") -> Floats:
        """NaN for a blank, and for a cell of another kind."""
        if self.kind == "number" and cells.dtype.kind in "biuf":
            return cells.to_numpy(dtype=np.float64, na_value=np.nan, copy=self.exact is not None)
        if self.band_starts and cells.dtype.kind in "iuf":
            # A narrow float goes by its shortest decimal, which is how the bands' ends were written.
            filled = (
                cells.fillna(0) if _bits(cells.dtype) == 64 else cells.fillna(0).astype(str).astype(float)
            )
            return np.where(cells.isna(), np.nan, np.searchsorted(self.band_starts, filled, "right"))
        codes, distinct = pd.factorize(cells)
        if self.kind == "level" or self.kind == "segment":
            # Files hold levels as text, so a cell that equals no level may still be spelt as one.
            positions = {level: at for at, level in enumerate(self.levels)}
            spelt = {_spelling(level): at for level, at in positions.items()}
            numbers: Any = [
                positions.get(each, spelt.get(_spelling(each), positions.get(_nanoseconds(each), np.nan)))
                for each in distinct
            ]
        elif self.kind == "number":
            numbers = [float(each) if is_number(each) else np.nan for each in distinct]
        elif time_kind(distinct) == self.kind:
            numbers = to_seconds(distinct, self.kind)
        else:
            numbers = [
                to_seconds([x], self.kind)[0] if time_kind([x]) == self.kind else np.nan for x in distinct
            ]
        return np.append(numbers, np.nan)[codes]


def _spelling(cell: Any) -> str:
    """pandas turns the code 2 into 2.0 as soon as its column has a blank."""
    return fold(str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell))


def _nanoseconds(cell: Any) -> int | None:
    """NumPy lists times in nanoseconds as whole numbers, so that is what such a segment's levels are."""
    return cell.value if isinstance(cell, pd.Timestamp | pd.Timedelta) else None


def _bits(dtype: Any) -> int:
    return min(8 * int(dtype.itemsize), 64) if dtype.kind == "f" else 64


def _rounded(values: Floats, bits: int) -> Floats:
    """What is too large for the narrow type stays as it is, which keeps the order."""
    with np.errstate(over="ignore"):
        narrow = values.astype(f"float{bits}")
    return np.where(np.isinf(narrow), values, narrow)


def _merges(cells: Array, numbers: Floats) -> bool:
    if cells.dtype.kind in "biuf" and np.abs(numbers).max() < 2**53:
        return False
    return len(np.unique(numbers.clip(-LARGEST, LARGEST))) < len(np.unique(cells))


def _objects(cells: Any) -> Array:
    """As Python's own numbers and times, which compare exactly."""
    return pd.Series(cells).astype(object).to_numpy()
