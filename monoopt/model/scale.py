"""The ordered levels of a label, and their ranks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import cached_property
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.messages import fold, listing
from monoopt.model.values import as_array, blanks, foreign, is_a, is_blank, is_number, plain

_BLANK, _UNKNOWN = -1, -2


def _words(name: Any) -> str:
    """
    >>> _words("nVeryHigh"), _words("p_BBB-"), _words("votes2.0"), _words("n-low (%)")
    ('n very high', 'p bbb-', 'votes 2', 'n low')
    """
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|(?<=[^\W_])-(?=[^\W_])", " ", str(name))
    return " ".join(re.findall(r"(?:[^\W_]|[-+<>]|\.(?=\d))+", re.sub(r"\.0\b", "", fold(text))))


class Scale:
    """Levels from lowest to highest.

    >>> Scale(["C", "B", "A"]).ranks(["A", None, "C"]).tolist()
    [2, -1, 0]
    """

    is_inferred = False  # nobody declared the levels: they are the numbers that occur

    def __init__(self, levels: Iterable[Any], is_inferred: bool = False) -> None:
        self.is_inferred = is_inferred or (isinstance(levels, Scale) and levels.is_inferred)
        if isinstance(levels, str | set | frozenset) or not np.iterable(levels):
            raise MonooptError(f"levels must be a list that runs from lowest to highest, not {levels!r}.")
        check_size(levels=len(levels) if isinstance(levels, Sized) else 0)
        self.levels = tuple(map(plain, levels))
        if not self.levels or any(is_blank(level) or level.__hash__ is None for level in self.levels):
            raise MonooptError("levels must hold at least one level, each a number or a word, and no blank.")
        self._rank_of = {level: rank for rank, level in enumerate(self.levels)}
        for rank, level in enumerate(self.levels):
            if self._rank_of[level] != rank:
                raise MonooptError(f"The level {level!r} is listed twice. List each level once.")
        if isinstance(levels, np.ndarray) and levels.dtype.kind in "biuf":
            self.array = levels.copy()
        elif all(type(level) in (bool, int, float) for level in self.levels):
            self.array = as_array(self.levels)
        else:
            self.array = np.fromiter(self.levels, dtype=object)

    @classmethod
    def of(cls, labels: Array) -> "Scale":
        """The distinct numbers among the labels."""
        known = labels[~blanks(labels)] if labels.dtype.kind not in "biu" else labels
        if not len(known):
            raise MonooptError("No row has a label, so the scale is unknown. Give levels=[low, ..., high].")
        if known.dtype.kind not in "biuf":
            for label in known:
                if not is_number(label):
                    raise MonooptError(
                        f"The labels hold text such as {plain(label)!r}, which has no order of its own. "
                        "Give levels=[low, ..., high]."
                    )
        # Asking for counts makes NumPy sort, which beats its hash table on few distinct values.
        return cls(np.unique(known, return_counts=True)[0], is_inferred=True)

    def arranged(self, table: Any, what: str, axis: str = "columns") -> Any:
        """A DataFrame whose columns (or index) name the levels, in the scale's order; else as it is."""
        if axis == "columns" and hasattr(frame := foreign(table), "columns"):
            import pandas as pd

            # Their columns' names can only be text.
            spelt = {str(level): level for level in self.levels}
            table = pd.DataFrame(
                {spelt.get(name, name): as_array(frame[name].to_native()) for name in frame.columns}
            )
        if not is_a(table, "pandas", "DataFrame"):
            return table
        names = [plain(name) for name in getattr(table, axis)]
        if len(names) == len(self) and set(names) == set(self.levels):
            return table.take([names.index(level) for level in self.levels], axis=axis)
        if names == list(range(len(names))):
            return table
        if not set(names).isdisjoint(self.levels) and self._ranks_named(names) is None:
            raise self._unmatched(names, what)
        return table.take(self.places_among(names, what), axis=axis)

    def places_among(self, names: Sequence[Any], what: str) -> list[int]:
        """Where each level stands among names such as "n_high". Names that tell nothing go by position.

        >>> Scale(["low", "high", "very high"]).places_among(["nVeryHigh", "n_low", "High votes"], "votes")
        [1, 2, 0]
        """
        if (ranks := self._ranks_named(names)) is not None:
            return [ranks.index(rank) for rank in range(len(self))]
        ranks = list(map(self._rank_named, names))
        named = [(at, rank) for at, rank in enumerate(ranks) if rank >= 0 and ranks.count(rank) == 1]
        # Numbers in names may count the columns, from 0 or from 1.
        shifts = {at - rank for at, rank in named}
        if len(shifts) > 1 or (shifts - {0} and not all(map(is_number, self.levels))):
            raise self._unmatched(names, what)
        return list(range(len(names)))

    def _ranks_named(self, names: Sequence[Any]) -> list[int] | None:
        """The rank that each name holds or abbreviates, if each level is named once."""
        by_start = [
            next((rank for rank, each in enumerate(self._worded) if each.startswith(last)), -1)
            for last in (_words(name).rpartition(" ")[2] for name in names)
        ]
        options = (list(map(self._rank_named, names)), by_start)
        return next((ranks for ranks in options if sorted(ranks) == list(range(len(self)))), None)

    def _rank_named(self, name: Any) -> int:
        """The longest level that the name holds as whole words. Letter case counts only between equals."""
        if (rank := self._look_up(name)) >= 0:
            return rank
        words = f" {_words(name)} "
        found = [
            (len(each), str(level) in str(name), rank)
            for rank, (level, each) in enumerate(zip(self.levels, self._worded, strict=True))
            if f" {each} " in words
        ]
        return max(found)[2] if found else -1

    @cached_property
    def _worded(self) -> list[str]:
        return [_words(level) for level in self.levels]

    def _unmatched(self, names: Sequence[Any], what: str) -> MonooptError:
        return MonooptError(
            f"{what} has the names {listing(map(repr, names))}, but the levels are {self}. Name each level "
            "once. In Python, .to_numpy() goes by position."
        )

    def __iter__(self) -> Iterator[Any]:
        return iter(self.levels)

    def __len__(self) -> int:
        return len(self.levels)

    def __str__(self) -> str:
        names = [str(level) for level in self.levels]
        return " < ".join(names if len(names) <= 24 else [*names[:10], "...", *names[-10:]])

    def rank(self, level: Any) -> int:
        rank = self._look_up(level)
        if rank < 0:
            raise MonooptError(
                f"{plain(level)!r} is not on the scale {self}. Correct it, or add it to the levels."
            )
        return rank

    def ranks(self, values: Any, place: Callable[[int], str] = "position {}".format) -> Ints:
        """The rank of each value, or -1 for a blank. ``place`` says where an unknown value stands."""
        values = as_array(values)
        if values.dtype == self.array.dtype != object:
            rising = np.argsort(self.array).astype(np.int32)
            ranks = rising[np.searchsorted(self.array[rising[:-1]], values)]
            ranks[self.array[ranks] != values] = _UNKNOWN
            ranks[blanks(values)] = _BLANK
        elif values.dtype != object:
            distinct, inverse = np.unique(values, return_inverse=True)
            ranks = np.fromiter(map(self._look_up, distinct), dtype=np.int32)[inverse]
        else:
            ranks = np.fromiter(map(self._look_up, values), dtype=np.int32, count=len(values))
        if len(ranks) and ranks.min() == _UNKNOWN:
            at = int(ranks.argmin())
            raise MonooptError(
                f"{plain(values[at])!r} ({place(at)}) is not on the scale {self}. "
                "Correct it, or add it to the levels."
            )
        return ranks

    def values(self, ranks: Any) -> Array:
        return self.array[ranks]

    def _look_up(self, level: Any) -> int:
        try:
            return self._rank_of[level]
        except (KeyError, TypeError):
            return _BLANK if is_blank(level) else _UNKNOWN
