"""Users' values: arrays from whatever holds them, blanks, and exact numbers."""

import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

from monoopt.arrays import Array, Bools
from monoopt.errors import MonooptError


def is_a(value: Any, module: str, *names: str) -> bool:
    """``isinstance``, without importing a library that the caller has not loaded."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in names))


def plain(value: Any) -> Any:
    """A NumPy number or string as Python's own, which prints as users wrote it."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def as_array(values: Any) -> Array:
    """An array in which numbers stay numbers beside text, and large integers stay exact."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data.astype(object))
    try:
        array = np.asarray(values)
    except ValueError:  # ragged
        return np.fromiter(values, dtype=object)
    if isinstance(values, np.ndarray):
        return array
    may_be_rounded = array.dtype.kind == "f" and (np.abs(array) >= 2**53).any()
    if isinstance(values, list | tuple):
        return np.array(values, dtype=object) if may_be_rounded or array.dtype.kind in "US" else array
    # A column of integers with a blank turns into floats.
    if may_be_rounded and type(values).__module__.startswith("pandas"):
        return np.asarray(values.astype(object))
    if may_be_rounded and (column := foreign(values)) is not None and array.ndim == 1:
        return np.array(column.to_list(), dtype=object)
    return array


def foreign(values: Any) -> Any:
    """A DataFrame or Series of polars or a library like it, through narwhals. None for all else."""
    if type(values).__module__.partition(".")[0] in ("builtins", "numpy", "pandas", "networkx", "monoopt"):
        return None
    import narwhals as nw

    wrapped = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise MonooptError("A lazy table holds no values yet. Call .collect() on it first.")
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def ordered_levels(column: Any) -> Any:
    """The levels of an ordered category of pandas, polars or of Arrow. None for all else."""
    kind: Any = getattr(getattr(column, "dtype", None), "pyarrow_dtype", None) or getattr(
        column, "type", None
    )
    if is_a(kind, "pyarrow", "DictionaryType") and kind.ordered:
        import pyarrow as pa

        chunks = column if isinstance(column, pa.ChunkedArray) else pa.array(column)
        return (
            chunks.combine_chunks() if isinstance(chunks, pa.ChunkedArray) else chunks
        ).dictionary.to_pylist()
    if getattr(getattr(column, "dtype", None), "ordered", False) is True:
        return column.dtype.categories
    return getattr(getattr(foreign(column), "dtype", None), "categories", None)


def is_blank(value: Any) -> bool:
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return (value != value) is True or (isinstance(value, np.generic) and bool(value != value))


def blanks(values: Array) -> Bools:
    if values.dtype.kind in "fmM":
        return values != values
    if values.dtype.kind == "O":
        return np.frompyfunc(is_blank, 1, 1)(values).astype(bool)
    return np.zeros(values.shape, dtype=bool)


def is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal | np.bool_)


def exact(value: Any, name: str) -> Fraction:
    """A finite number as a fraction. A float means its shortest decimal."""
    try:
        if is_number(value):
            return Fraction(int(value) if isinstance(value, Integral | np.bool_) else str(value))
    except ValueError:
        pass
    raise MonooptError(f"{name} must be a finite number, not {plain(value)!r}.")


def whole_number(value: Any, name: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0 or value < least:
        raise MonooptError(f"{name} must be a whole number, {least} or more, not {plain(value)!r}.")
    return int(value)  # type: ignore[call-overload]


def as_number(value: Fraction, whole: bool) -> int | float:
    return int(value) if whole else float(value)


def listed(value: Any) -> list[Any]:
    """One name, or several, as a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not np.iterable(value) else list(value)


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array
