"""Tables of other libraries as those of pandas."""

from typing import Any

from monoopt.model.values import foreign


def to_pandas(values: Any) -> Any:
    """A DataFrame or Series of another library, such as polars, as that of pandas. Enums stay ordered."""
    return values if (other := foreign(values)) is None else other.to_pandas()
