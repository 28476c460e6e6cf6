"""The caller's rows: what to call them, how to read a value for each, and how to hand values back."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import MonooptError
from monoopt.model.scale import Scale
from monoopt.model.values import as_array, is_a, plain

_PLACE = re.compile(r"(line|row) \d+")


class Rows:
    def __init__(self, X: Any, count: int, y: Any = None, ids: Any = None) -> None:
        self.count = count
        self._keys = list(X) if is_a(X, "networkx", "Graph") else None
        frames = [each for each in (X, y) if is_a(each, "pandas", "DataFrame", "Series")]
        self.index = frames[0].index if frames and self._keys is None else None
        self._name = getattr(y, "name", None)
        self._dtype = getattr(y, "dtype", None)
        self._ids: Any = self._keys
        if ids is not None:
            # Any sequence will do, so that a million names need not be made before one is shown.
            is_lazy = hasattr(ids, "__getitem__") and not hasattr(ids, "__iter__") and len(ids) == count
            self._ids = ids if is_lazy else self.read(ids, "ids")
        elif self.index is not None and not np.array_equal(self.index, np.arange(count)):
            self._ids = self.index

    @property
    def has_ids(self) -> bool:
        """False if the rows go by their positions, or by their lines in a file."""
        return self._ids is not None and getattr(self._ids, "has_ids", True) is not False

    def id(self, row: int) -> Any:
        """The row's id, index label or node; without any, its position."""
        return int(row) if self._ids is None else plain(self._ids[row])

    def ids_at(self, rows: Ints) -> list[Any]:
        """As `id`, for many rows. A lazy sequence may offer ``at(rows)`` for that."""
        return self._ids.at(rows) if hasattr(self._ids, "has_ids") else list(map(self.id, rows.tolist()))

    def all_ids(self) -> Iterable[Any]:
        """What decisions call the rows. A lazy sequence may offer ``keys()``, its ids without ornament."""
        if self._ids is None:
            return range(self.count)
        return self._ids.keys() if hasattr(self._ids, "keys") else map(self.id, range(self.count))

    def position(self, row: Any) -> int:
        """The position of a row that the caller gives by position or, in a graph, as a node."""
        if self._keys is not None:
            if row not in self._position_of_node:
                raise MonooptError(f"{row!r} is not a node of the graph.")
            return self._position_of_node[row]
        if not isinstance(row, int | np.integer) or not 0 <= row < self.count:
            raise MonooptError(f"A row is a position from 0 to {self.count - 1}, not {plain(row)!r}.")
        return int(row)

    @cached_property
    def _position_of_node(self) -> dict[Any, int]:
        return {node: row for row, node in enumerate(self._keys or ())}

    def name(self, row: int) -> str:
        return self.names_at(np.array([row]))[0]

    def names_at(self, rows: Ints) -> list[str]:
        if self._ids is None:
            return [f"row {row + 1} (index {row})" for row in rows.tolist()]
        return [each if _PLACE.fullmatch(str(each)) else f"row {each!r}" for each in self.ids_at(rows)]

    def read(self, values: Any, what: str, dimensions: int = 1) -> Array:
        """One value for each row, from a sequence or from a mapping in which rows may be left out."""
        if isinstance(values, Mapping) or (self._keys is not None and is_a(values, "pandas", "Series")):
            values = self._from_mapping(dict(values.items()), what)
        elif is_a(values, "pandas", "Series", "DataFrame"):
            self._check_index(values.index, what)
        array = as_array(values)
        if dimensions == 1 and array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != dimensions or len(array) != self.count:
            found = f"it has shape {array.shape}" if array.ndim else f"it is {values!r}"
            each = "one value" if dimensions == 1 else "one list of numbers"
            raise MonooptError(f"{what} must hold {each} for each of the {self.count:,} rows; {found}.")
        return array

    def read_ranks(self, values: Any, scale: Scale, what: str) -> Ints:
        """The rank of a level for each row, or -1 for a blank."""
        if is_a(getattr(values, "dtype", None), "pandas", "CategoricalDtype"):
            categories = values.dtype.categories.tolist()
            if set(categories) <= set(scale.levels) and self._keys is None:
                codes = self.read(values.cat.codes if hasattr(values, "cat") else values.codes, what)
                return np.append(scale.ranks(categories), np.int32(-1))[codes]
        return scale.ranks(self.read(values, what), lambda row: f"{what}, {self.name(row)}")

    def select(self, chosen: Any, what: str) -> Bools:
        """Rows given as a bool for each, or as a list of positions (for a graph: of nodes)."""
        if chosen is None:
            return np.ones(self.count, dtype=bool)
        if isinstance(chosen, Mapping):
            return self.read(chosen, what).astype(bool)
        array = as_array(list(chosen) if isinstance(chosen, set | frozenset) else chosen)
        if array.dtype == bool or (array.dtype == object and all(type(each) is bool for each in array.flat)):
            return self.read(chosen, what).astype(bool)
        if self._keys is not None:
            return self.read(dict.fromkeys(chosen, True), what).astype(bool)
        if array.ndim != 1 or (
            len(array) and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= self.count)
        ):
            raise MonooptError(
                f"{what} must be a bool for each row, or positions from 0 to {self.count - 1}."
            )
        if len(np.unique(array)) < len(array):
            raise MonooptError(
                f"{what} lists a position twice. To mark rows, give True and False, not 1 and 0."
            )
        mask = np.zeros(self.count, dtype=bool)
        mask[array.astype(np.int64)] = True
        return mask

    def wrap(self, values: Array, name: Any = None) -> Any:
        """Read-only values, as a Series if the caller's rows have an index."""
        values.setflags(write=False)
        if self.index is None:
            return values
        import pandas as pd

        return pd.Series(values, index=self.index, name=name, copy=False)

    def wrap_labels(self, ranks: Array, levels: Array) -> Any:
        """A negative rank gives a blank."""
        if not is_a(self._dtype, "pandas", "CategoricalDtype"):
            labels = levels[ranks]
            if ranks.min() < 0:
                labels = labels.astype(object)
                labels[ranks < 0] = None
            return self.wrap(labels, self._name)
        import pandas as pd

        named = pd.Categorical.from_codes(ranks, categories=pd.Index(levels.tolist()), ordered=True)
        return named if self.index is None else pd.Series(named, index=self.index, name=self._name)

    def _from_mapping(self, values: dict[Any, Any], what: str) -> list[Any]:
        keys = (
            self._keys if self._keys is not None else range(self.count) if self.index is None else self.index
        )
        if unknown := values.keys() - set(keys):
            raise MonooptError(
                f"{what} names {next(iter(unknown))!r}, which is not one of the rows. Remove it."
            )
        return [values.get(key) for key in keys]

    def _check_index(self, index: Any, what: str) -> None:
        if self.index is None or len(index) != self.count or index.equals(self.index):
            return
        if (shared := index.isin(self.index)).any():
            fault = "the index of X in another order" if shared.all() else "only a part of the index of X"
            raise MonooptError(
                f"{what} has {fault}, so it is unclear which value belongs to which row. Reindex it, or pass "
                ".to_numpy() to go by position."
            )
