"""Check X, y and the weights as scikit-learn expects. `Problem` and the schema then read them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from monoopt.arrays import Array
from monoopt.errors import MonooptError
from monoopt.model.columns import positions_named
from monoopt.model.rows import Rows
from monoopt.model.values import as_array, is_number, listed
from monoopt.schema.table import to_pandas
from monoopt.schema.times import time_kind
from monoopt.sklearn.ensembles import refuse_renumbered_labels


class InputError(MonooptError, ValueError):
    """Bad input, under the names that monoopt's and scikit-learn's users each expect."""


@contextmanager
def input_errors() -> Iterator[None]:
    try:
        yield
    except NotFittedError:
        raise
    except (MonooptError, ValueError) as error:
        if isinstance(error, MonooptError) and type(error) is not MonooptError:
            raise
        raise InputError(str(error)) from error


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes X as a table of numbers, times, ordered categories and segments."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read_training(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, Array | None]:
        """The table and the weights."""
        table = self._read_table(X, reset=True, is_numeric=not listed(self.segments))
        segments = positions_named(self.segments, list(table.columns), "segments")
        self._numeric = []
        for at, (name, column) in enumerate(table.items()):
            if at in segments or getattr(column.dtype, "ordered", False) or time_kind(column):
                continue
            if isinstance(column.dtype, pd.CategoricalDtype) or _holds_words(column):
                raise MonooptError(
                    f"Column {name!r} has no order. Make it an ordered Categorical, low to high, or leave it "
                    "out. MonotoneCleaner takes columns without an order."
                )
            self._numeric.append(at)
        return self._paired(_with_numbers(table, self._numeric), X, y, sample_weight)

    def _read_new(self, X: Any) -> pd.DataFrame:
        """The table under the fitted names, for the schema to read."""
        check_is_fitted(self)
        table = self._read_table(X, reset=False, is_numeric=len(self._numeric) == self.n_features_in_)
        return _with_numbers(table.set_axis(self._names, axis="columns"), self._numeric)

    def _read_table(self, X: Any, reset: bool, is_numeric: bool) -> pd.DataFrame:
        table = to_pandas(X)
        if isinstance(table, pd.DataFrame):
            validate_data(self, table, reset=reset, skip_check_array=True)
        elif (
            (cells := as_array(table)).ndim != 2
            or not cells.size
            or (is_numeric and cells.dtype.kind not in "mMO")
        ):
            floats = [np.float64, np.float32, np.float16]
            table = pd.DataFrame(validate_data(self, table, reset=reset, dtype=floats), copy=False)
        else:
            validate_data(self, cells, reset=reset, skip_check_array=True)
            table = pd.DataFrame(cells).infer_objects()
        if reset:
            self._names = list(table.columns)
        return table

    def _paired(self, table: pd.DataFrame, X: Any, y: Any, weights: Any) -> tuple[pd.DataFrame, Array | None]:
        """Rows go by position, as in scikit-learn, unless their indexes speak against that."""
        if y is None:
            raise MonooptError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        check_consistent_length(table, y, weights)
        for what, given in (("y", y), ("sample_weight", weights)):
            if isinstance(X, pd.DataFrame) and isinstance(given, pd.Series | pd.DataFrame):
                # A step of a pipeline may have numbered the rows of X afresh.
                is_renumbered = X.index.equals(pd.RangeIndex(len(X))) and not given.index.isin(X.index).all()
                if not is_renumbered:
                    Rows(X, len(X)).read(given, what)
        if weights is not None:
            weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
            if not weights.any():
                raise MonooptError("Every sample weight is zero. Give at least one row a positive weight.")
        return table, weights


def read_labels(y: Any, levels: Any) -> Any:
    if isinstance(y := to_pandas(y), pd.DataFrame):
        y = y.squeeze(axis="columns")
    if not isinstance(y, pd.Series | pd.Categorical):
        y = column_or_1d(y, warn=True)
    if levels is None and not isinstance(y.dtype, pd.CategoricalDtype):
        check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    if levels is None or not all(map(is_number, listed(levels))):
        refuse_renumbered_labels(y)
    return y


def indexed_as(table: pd.DataFrame, y: Any) -> Any:
    """So that results come as y did. Without an index they are arrays, and rows are named by position."""
    if isinstance(y, pd.Series):
        return table.set_axis(y.index)
    is_array = table.columns.equals(pd.RangeIndex(table.shape[1])) and table.dtypes.nunique() == 1
    return table.to_numpy() if is_array and table.dtypes.iloc[0].kind == "f" else table.reset_index(drop=True)


def _with_numbers(table: pd.DataFrame, positions: Iterable[int]) -> pd.DataFrame:
    """Refuse what scikit-learn refuses in these columns, and read any that hold numbers as objects."""
    table = table.copy(deep=False)
    for at in positions:
        if not time_kind(column := table.iloc[:, at]):  # the schema refuses a time in place of a number
            numbers = check_array(column.to_frame(), dtype=np.float64, input_name=f"column {column.name!r}")
            if column.dtype.kind not in "biuf":
                table.isetitem(at, numbers[:, 0])
    return table


def _holds_words(column: "pd.Series[Any]") -> bool:
    is_text = pd.api.types.infer_dtype(column) == "string"
    return is_text and bool(pd.to_numeric(column.dropna(), errors="coerce").isna().any())
