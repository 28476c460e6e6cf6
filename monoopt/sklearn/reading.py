"""Reading X and the weights as scikit-learn expects, with monoopt's categories, dates and segments."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from monoopt.arrays import Array, Floats
from monoopt.errors import MonooptError
from monoopt.model.values import as_array, listed, plain
from monoopt.prediction.times import TimeKind, time_kind, to_seconds
from monoopt.regression.frames import to_pandas


class InputError(MonooptError, ValueError):
    """Bad input, under the names that monoopt's and scikit-learn's users each expect."""


@contextmanager
def input_errors() -> Iterator[None]:
    try:
        yield
    except (MonooptError, ValueError) as error:
        if isinstance(error, MonooptError) and type(error) is not MonooptError:
            raise
        raise InputError(str(error)) from error


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Reads X as floats: categories and segments by their place in what `fit` saw, and times as seconds."""

    # What a pickle of the first release lacks.
    _names: list[Any] | None = None
    _times: dict[int, TimeKind] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read_training(self, X: Any, segments: Any = ()) -> tuple[Floats, pd.Index | None]:
        """The numbers, and the columns' names if X has any."""
        X = to_pandas(X)
        names = X.columns if isinstance(X, pd.DataFrame) else None
        self._scales = _scales_of(X, listed(segments))
        self._names = None if names is None else list(names)
        self._times = self._times_of(X)
        return validate_data(self, self._numbers(X), dtype=np.float64), names

    def _read_new(self, X: Any) -> Floats:
        check_is_fitted(self)
        with input_errors():
            X = to_pandas(X)
            values = validate_data(self, self._numbers(X), dtype=np.float64, reset=False)
            self._refuse_other_times(self._times_of(X))
        return values

    def _times_of(self, X: Any) -> dict[int, TimeKind]:
        """The kind of time in each column that is read as seconds, by position."""
        if not isinstance(X, pd.DataFrame):
            if (cells := as_array(X)).ndim != 2 or cells.dtype.kind not in "mMO":
                return {}
            X = pd.DataFrame(cells)
        kinds = enumerate(time_kind(column) for _, column in X.items())
        return {at: kind for at, kind in kinds if kind and self._name(at) not in self._scales}

    def _refuse_other_times(self, times: dict[int, TimeKind]) -> None:
        """All become seconds, so a number in place of a duration would be read in the wrong unit."""
        if self._times is not None and times != self._times:
            at = min(position for position, _ in times.items() ^ self._times.items())
            raise MonooptError(
                f"Column {self._name(at)!r} held a {self._times.get(at, 'number')} "
                f"when fitting, and now holds a {times.get(at, 'number')}. Convert it."
            )

    def _name(self, position: int) -> Any:
        return self._names[position] if self._names else position

    def _numbers(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame):
            return self._coded(X, self._scales)
        cells = as_array(X)
        if cells.ndim != 2 or not (self._scales or cells.dtype.kind in "mMO"):
            return X
        if self._names is None or len(self._names) != cells.shape[1]:
            return self._coded(pd.DataFrame(cells), self._scales).to_numpy()
        # An array after a DataFrame holds its values, or ranks in place of the words of a scale.
        table = pd.DataFrame(cells, columns=self._names)
        segments = _named(table.columns, listed(self.segments))
        scales = {
            name: scale
            for name, scale in self._scales.items()
            if cells.dtype.kind not in "iuf" or is_numeric_dtype(scale) or name in segments
        }
        return self._coded(table, scales).to_numpy()

    @staticmethod
    def _coded(X: pd.DataFrame, scales: dict[Any, pd.Index]) -> pd.DataFrame:
        X = X.copy(deep=False)
        for position, (name, column) in enumerate(X.items()):
            if name in scales:
                ranks = scales[name].get_indexer(pd.Index(column))
                if (ranks < 0).any():
                    row = ranks.argmin()
                    raise MonooptError(
                        f"Column {name!r} holds {plain(column.iloc[row])!r} at position {row}, "
                        f"which is not among its categories {scales[name].tolist()}. Correct the cell."
                    )
                X.isetitem(position, ranks)
            elif kind := time_kind(column):
                X.isetitem(position, to_seconds(column, kind))
        return X


def read_sample_weight(sample_weight: Any) -> Array | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    if not weights.any():
        raise MonooptError("Every sample weight is zero. Give at least one row a positive weight.")
    return weights


def _scales_of(X: Any, segments: list[Any]) -> dict[Any, pd.Index]:
    if not isinstance(X, pd.DataFrame):
        if not segments or (cells := as_array(X)).ndim != 2:
            return {}
        X = pd.DataFrame(cells).infer_objects()
    scales, segments = {}, _named(X.columns, segments)
    for name, column in X.items():
        if name in segments:
            scales[name] = pd.Index(column.dropna().unique().tolist())
        elif isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
            scales[name] = column.dtype.categories
        elif isinstance(column.dtype, pd.CategoricalDtype | pd.StringDtype) or _holds_words(column):
            raise MonooptError(
                f"Column {name!r} has no order. Make it an ordered Categorical, low to high, or leave it out."
            )
    return scales


def _named(names: pd.Index, chosen: list[Any]) -> list[Any]:
    """The columns that are chosen by name, or by a position that is no column's name."""
    positions = set(chosen) - set(names)
    return [name for at, name in enumerate(names) if name in chosen or positions & {at, at - len(names)}]


def _holds_words(column: "pd.Series[Any]") -> bool:
    """Before pandas 3, text is a column of objects."""
    is_text = pd.api.types.infer_dtype(column) == "string"
    return is_text and bool(pd.to_numeric(column.dropna(), errors="coerce").isna().any())
