"""How to know a table that an earlier run wrote, and how to read it back."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from monoopt.errors import MonooptError
from monoopt.messages import fold, quote
from monoopt.storage.guard import Kind
from monoopt.tables.numbers import is_number
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_list, read_table
from monoopt.tables.table import Table, is_blank

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".txt", ".tab", ".data", ".dat", ".pq")

# The endings of the columns that can stand beside LABEL_monotone, and of those that come in a series.
_REPAIRED = "monotone|partial"
_FURTHER = {
    _REPAIRED: f"{_REPAIRED}|lowest|highest|previous|exception|decision|grade"
    "|probability|source|answer|experts|disagreement",
    "predicted": "at_least|at_most|at_least_id|at_most_id|confidence|grade",
    r"\d+": r"\d+",
    "share_.*": "share_.*",
}


def extended_kind(table: Table, label: str, endings: Sequence[str]) -> Kind:
    """``table`` with a column LABEL_ending for each ending, the chief one first. Its rows may differ."""
    stem, first = re.escape(fold(label)), fold(endings[0])
    main = next((each for each in _FURTHER if re.fullmatch(each, first)), re.escape(first))
    ours = "|".join([main, _FURTHER.get(main, main), *(re.escape(fold(each)) for each in endings)])
    supplied = set(map(fold, table.names))

    def has_main(earlier: Table) -> bool:
        if earlier.reading.header is False:
            return _is_headless_copy(earlier, table, label, len(endings))
        return any(re.fullmatch(f"{stem}_({main})", fold(name)) for name in earlier.names)

    def objection(path: Path) -> str | None:
        earlier = find_output(path, table, has_main, top_only=True)
        if earlier is None:
            return f"is not an earlier output, which has a column {quote(f'{label}_{endings[0]}')}"
        names = [] if earlier.reading.header is False else earlier.names
        foreign = [
            n for n in names if fold(n) not in supplied and not re.fullmatch(f"{stem}_({ours})", fold(n))
        ]
        return _foreign("column", foreign) or _foreign_sheets(earlier, table.sheets)

    return Kind(objection, tuple(dict.fromkeys([*SUFFIXES, *table.suffixes])))


def list_kind(name: str, required: Sequence[str], further: str = "", blank: str | None = None) -> Kind:
    """A table of our own. ``further`` is a pattern for its other columns; people fill in ``blank``."""

    def objection(path: Path) -> str | None:
        earlier = None
        with suppress(MonooptError):
            earlier = read_list(path)
        names = [each.removeprefix("'") for each in earlier.names] if earlier else []
        if earlier is None or not set(required) <= set(names):
            return f"is not {name} that monoopt wrote"
        if blank is not None and not is_blank(earlier.columns[names.index(blank)].cells).all():
            return f"has values in column {quote(blank)}"
        foreign = [each for each in names if each not in required and not re.fullmatch(further, each)]
        return _foreign("column", foreign) or _foreign_sheets(earlier, ())

    return Kind(objection, SUFFIXES)


RULES = list_kind("a list of rules", ["level", "rows", "rule"], ".* (is|at least|at most)")
TRADE_OFF = list_kind("a table of trade-offs", ["changed", "loss", "status"], "value")


def find_output(
    path: Path, table: Table, is_it: Callable[[Table], bool], *, top_only: bool = False
) -> Table | None:
    """The table in a file that was written from one like ``table``, on whichever sheet it stands."""
    for is_partial in (True, False) if top_only else (False,):
        for earlier in _readings(path, table, is_partial):
            if is_it(earlier):
                return earlier
    return None


def _readings(path: Path, table: Table, top_only: bool) -> Iterator[Table]:
    """A copy is read as its table is, and a conversion as monoopt writes it."""
    ours = Reading(header=True, dates=table.reading.dates, latest_year=table.reading.latest_year)
    ways = [table.reading, ours]
    if path.suffix.lower() not in table.suffixes:
        ways.reverse()
    for reading in ways:
        with suppress(MonooptError):
            yield (first := read_table(path, reading, top_only=top_only))
            for sheet in first.sheets:
                if sheet != first.sheet:
                    with suppress(MonooptError):
                        yield read_table(path, reading.model_copy(update={"sheet": sheet}))


def _is_headless_copy(earlier: Table, table: Table, label: str, n_added: int) -> bool:
    """Without names, only the types tell. Columns beyond today's must hold labels, as intervals do."""
    old, added = earlier.columns[: len(table.columns)], earlier.columns[len(table.columns) :]
    if not added:
        return False
    labels = {""}.union(*(each.distinct[0] for each in (*earlier.matching(label), added[0])))
    return all(labels.issuperset(each.distinct[0]) for each in added[n_added:]) and all(
        is_number(one).all() == is_number(other).all() or is_number(one)[0] == is_number(other)[0]
        for one, other in zip(old, table.columns, strict=True)
    )


def _foreign_sheets(earlier: Table, supplied: Sequence[str]) -> str | None:
    return _foreign("sheet", [name for name in earlier.sheets if name not in (earlier.sheet, *supplied)])


def _foreign(noun: str, names: list[str]) -> str | None:
    return f"has a {noun} {quote(names[0])} that would be lost" if names else None
