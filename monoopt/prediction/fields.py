"""One column of a predictor, and how its cells become numbers that rise with the label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from monoopt.arrays import Bools, Floats
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing
from monoopt.model.columns import Column
from monoopt.model.rows import Rows
from monoopt.model.values import is_number, plain
from monoopt.prediction.sample import HUGE
from monoopt.prediction.times import TimeKind, from_seconds, time_kind, to_seconds

Kind = Literal["number", "level", "segment", TimeKind]


@dataclass(frozen=True)
class Field:
    """A criterion or a segment column. Its blanks become +inf if they count as highest, and else -inf."""

    name: Any
    kind: Kind
    levels: Sequence[Any] = ()
    decreasing: bool = False
    missing: str | None = None
    typical: float = 0.0  # what the smooth model reads for a blank that is kept apart
    band_starts: Sequence[float] = ()  # if the levels are bands of numbers: the least of each but the first

    def encode(self, numbers: Floats) -> Floats:
        """``numbers`` are values, seconds or positions among the levels, with NaN for a blank."""
        values = (-numbers if self.decreasing else numbers).clip(-HUGE, HUGE)
        return np.where(np.isnan(values), np.inf if self.missing == "as-highest-label" else -np.inf, values)

    def numbers_of(self, values: Floats) -> Floats:
        """The inverse of `encode`."""
        return np.where(np.isinf(values), np.nan, -values if self.decreasing else values)

    def decode(self, value: float) -> Any:
        """What users would write for an encoded value, or None for a blank."""
        if np.isinf(value):
            return None
        number = float(-value if self.decreasing else value)
        if self.kind == "level" or self.kind == "segment":
            return self.levels[int(number)]
        if self.kind != "number":
            return from_seconds(number, self.kind)
        if abs(number) == HUGE:
            return number * np.inf
        return int(number) if number.is_integer() and abs(number) < 2**63 else number

    def read(self, cells: "pd.Series[Any]", rows: Rows) -> Floats:
        blank = cells.isna().to_numpy()
        if self.missing is None and blank.any():
            raise MonooptError(
                f"Column {self.name!r} has no value for {rows.name(int(blank.argmax()))}. Fill it in, or "
                "drop the row." + " Or fit again, and say how a blank compares." * (self.kind != "segment")
            )
        numbers = np.full(len(cells), np.nan) if blank.all() else self._numbers(cells)
        for row in np.flatnonzero(np.isnan(numbers) & ~blank)[:1]:
            known = f"one of its {self.kind}s ({listing(self.levels)})" if self.levels else f"a {self.kind}"
            raise MonooptError(
                f"Column {self.name!r} holds {plain(cells.iloc[row])!r} for {rows.name(int(row))}, which is "
                f"not {known}. Correct the cell, or fit again on rows that have such values."
            )
        return self.encode(numbers)

    def _numbers(self, cells: "pd.Series[Any]") -> Floats:
        """NaN for a blank, and for a cell of another kind."""
        if self.kind == "number" and cells.dtype.kind in "biuf":
            return cells.to_numpy(dtype=np.float64, na_value=np.nan)
        if self.band_starts and cells.dtype.kind in "iuf":
            return np.where(cells.isna(), np.nan, np.searchsorted(self.band_starts, cells.fillna(0), "right"))
        codes, distinct = pd.factorize(cells)
        if self.kind == "level" or self.kind == "segment":
            # Files hold levels as text, so a cell that equals no level may still be spelt as one.
            positions = {level: at for at, level in enumerate(self.levels)}
            spelt = {_spelling(level): at for level, at in positions.items()}
            numbers: Any = [positions.get(each, spelt.get(_spelling(each), np.nan)) for each in distinct]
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


def segment_field(column: Column) -> tuple[Field, Floats]:
    assert column.levels is not None
    return Field(plain(column.name), "segment", tuple(column.levels)), column.values.astype(np.float64)


def criterion_field(column: Column) -> tuple[Field, Floats]:
    field = Field(plain(column.name), "number", (), column.decreasing, column.missing)
    if column.levels is not None and not isinstance(column.levels, np.ndarray):
        field = replace(field, kind="level", levels=tuple(map(plain, column.levels)))
        numbers = column.values.astype(np.float64)
    else:
        exact = column.values if column.levels is None else column.levels
        kind = time_kind(exact)
        numbers = to_seconds(exact, kind) if kind else exact.astype(np.float64)
        _refuse_merged_values(column.name, exact, numbers.clip(-HUGE, HUGE))
        field = replace(field, kind=kind or "number")
        numbers = numbers if column.levels is None else numbers[column.values]
    blank: Bools = np.zeros(len(numbers), dtype=bool) if column.blank is None else column.blank
    values = field.encode(np.where(blank, np.nan, numbers))
    if column.missing == "apart" and not blank.all():
        field = replace(field, typical=float(np.quantile(values[~blank], 0.5, method="lower")))
    return field, values


def _refuse_merged_values(name: Any, exact: Any, numbers: Floats) -> None:
    if exact.dtype.kind in "biuf" and np.abs(numbers).max() < 2**53:
        return
    if len(np.unique(numbers)) < len(np.unique(exact)):
        raise MonooptError(
            f"Column {name!r} has values that agree in their first 15 digits, which a predictor cannot tell "
            "apart. Round them, or subtract a constant."
        )
