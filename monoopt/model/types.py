"""Names for what the public functions take and return. docs/reference.md explains each."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


Level: TypeAlias = Hashable
"""One label: a number or a word."""

Levels: TypeAlias = Iterable[Level]
"""A scale, from the lowest level to the highest."""

Table: TypeAlias = "ArrayLike | pd.DataFrame | nx.DiGraph"
"""An array or a DataFrame of criteria, with a row for each case. Or a graph, where a -> b means a <= b."""

PerRow: TypeAlias = "ArrayLike | Iterable[Any] | Mapping[Any, Any]"
"""One value for each row: a sequence, a Series, or a mapping from the index of `X` or a graph's nodes."""

ColumnNames: TypeAlias = Hashable | Iterable[Hashable]
"""One column or several, each by its name or its position."""

LossLike: TypeAlias = "str | ArrayLike | pd.DataFrame | Callable[[int, int], int]"
"""A name such as "l1", a matrix `[observed][new]`, or a function of the observed and the new rank."""

Labels: TypeAlias = Any  # its kind follows the input, which a union would make every caller test
"""One value for each row: a Series if the input had an index, and otherwise an array."""
