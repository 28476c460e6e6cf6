"""Reading X and the weights as scikit-learn expects, with monoopt's categories, dates and segments."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from monoopt.arrays import Array, Floats
from monoopt.errors import MonooptError
from monoopt.model.values import as_array, listed, plain
from monoopt.prediction.times import time_kind, to_seconds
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read_training(self, X: Any, segments: Any = ()) -> tuple[Floats, pd.Index | None]:
        """The numbers, and the columns' names if X has any."""
        X = to_pandas(X)
        names = X.columns if isinstance(X, pd.DataFrame) else None
        self._scales = _scales_of(X, listed(segments))
        return validate_data(self, self._numbers(X), dtype=np.float64), names

    def _read_new(self, X: Any) -> Floats:
        check_is_fitted(self)
        with input_errors():
            return validate_data(self, self._numbers(to_pandas(X)), dtype=np.float64, reset=False)

    def _numbers(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame):
            cells = as_array(X)
            coded = any(isinstance(name, int) for name in self._scales)
            if cells.ndim != 2 or not (coded or cells.dtype.kind in "mMO"):
                return X
            return self._numbers(pd.DataFrame(cells)).to_numpy()
        X = X.copy(deep=False)
        for position, (name, column) in enumerate(X.items()):
            if name in self._scales:
                ranks = self._scales[name].get_indexer(column)
                if (ranks < 0).any():
                    row = ranks.argmin()
                    raise MonooptError(
                        f"Column {name!r} holds {plain(column.iloc[row])!r} at position {row}, "
                        f"which is not among its categories {self._scales[name].tolist()}. Correct the cell."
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
    scales = {}
    for position, (name, column) in enumerate(X.items()):
        by_position = {position, position - X.shape[1]} - set(X.columns)
        if name in segments or by_position.intersection(segments):
            scales[name] = pd.Index(column.dropna().unique().tolist())
        elif isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
            scales[name] = column.dtype.categories
        elif isinstance(column.dtype, pd.CategoricalDtype | pd.StringDtype) or _holds_words(column):
            raise MonooptError(
                f"Column {name!r} has no order. Make it an ordered Categorical, low to high, or leave it out."
            )
    return scales


def _holds_words(column: "pd.Series[Any]") -> bool:
    """Before pandas 3, text is a column of objects."""
    is_text = pd.api.types.infer_dtype(column) == "string"
    return is_text and bool(pd.to_numeric(column.dropna(), errors="coerce").isna().any())
