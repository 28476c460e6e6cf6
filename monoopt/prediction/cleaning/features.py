"""What the caller adds to a search for suspects: columns without a direction, and a model's probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.model.rows import Rows
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, is_number
from monoopt.prediction.forecasting.sample import Role, without_tiny
from monoopt.schema.table import to_pandas
from monoopt.schema.times import time_kind, to_seconds


def read_features(features: Any, rows: Rows) -> list[tuple[Role, Floats]]:
    """A line of inputs for each column, and one more that marks its blanks if it is numeric and has any."""
    table = to_pandas(features)
    if not isinstance(table, pd.DataFrame | pd.Series):
        table = as_array(table)
    if table.ndim not in (1, 2) or len(table) != rows.count or not table.size:
        raise MonooptError(
            f"features must be a table with a line for each of the {rows.count:,} rows; it has shape "
            f"{table.shape}. Pass the columns themselves, not their names."
        )
    is_indexed, table = not isinstance(table, np.ndarray), pd.DataFrame(table)
    check_size(*table.shape)
    if is_indexed:
        rows.read(table.iloc[:, 0], "features")  # refuses an index in another order
    return [line for _, cells in table.items() for line in _lines(cells.infer_objects())]


def _lines(cells: "pd.Series[Any]") -> list[tuple[Role, Floats]]:
    blank = cells.isna().to_numpy()
    if blank.all():
        return []
    if getattr(cells.dtype, "ordered", False):
        numbers: Any = cells.cat.codes.to_numpy(dtype=np.float64)
    elif kind := time_kind(cells):
        numbers = to_seconds(cells, kind)
    elif cells.dtype.kind in "biuf" or (cells.dtype == object and all(map(is_number, cells[~blank]))):
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        return [("category", pd.factorize(cells, use_na_sentinel=False)[0].astype(np.float64))]
    filled = without_tiny(np.where(blank, np.quantile(numbers[~blank], 0.5, method="lower"), numbers))
    return [("free", filled), ("free", blank.astype(np.float64))] if blank.any() else [("free", filled)]


def read_probabilities(probabilities: Any, rows: Rows, scale: Scale) -> Floats:
    table = rows.read(
        scale.arranged(to_pandas(probabilities), "probabilities"), "probabilities", dimensions=2
    )
    if table.shape[1] != len(scale):
        raise MonooptError(
            f"probabilities has {table.shape[1]} columns. Give one for each level, in the order {scale}."
        )
    try:
        shares = table.astype(np.float64)
    except (TypeError, ValueError):
        raise MonooptError(
            "probabilities holds something other than numbers. Give shares from 0 to 1."
        ) from None
    if not (adds_up := (shares >= 0).all(axis=1) & (abs(shares.sum(axis=1) - 1) < 0.05)).all():
        row = int(adds_up.argmin())
        raise MonooptError(
            f"probabilities has {shares[row].tolist()} for {rows.name(row)}. They must add up to 1."
        )
    return shares
