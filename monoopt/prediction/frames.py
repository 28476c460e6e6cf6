"""Tables of other libraries as those of pandas."""

from typing import Any

import narwhals as nw


def to_pandas(values: Any) -> Any:
    """A DataFrame or Series of another library, such as polars, as that of pandas. Enums stay ordered."""
    other = nw.from_native(values, pass_through=True, eager_only=True, allow_series=True)
    return other.to_pandas() if isinstance(other, nw.DataFrame | nw.Series) else values
