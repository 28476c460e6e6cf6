"""The labels that an earlier run gave, read from the table that it wrote."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from monoopt.arrays import Ints
from monoopt.decisions.respelling import as_ids, refuse_duplicates, require_ids
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.modelfile.columns.labels import read_label
from monoopt.modelfile.dataset import Dataset
from monoopt.tables.kinds import find_output
from monoopt.tables.levels import positions_of
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table, trimmed


@dataclass(frozen=True)
class Previous:
    ranks: Ints  # for each row in use, or -1
    added: int  # rows that the earlier run did not label
    removed: int  # rows that it labelled, and that are no longer in use
    skipped: int  # those of the removed that are still in the table
    ignored: int  # rows whose input label has since become a third one


def read_previous(path: Path, data: Dataset) -> Previous:
    require_ids(data.names, "previous")
    name = f"{data.label.name}_monotone"
    try:
        # Where no sheet has the column, reading the file as the table gives the message that says why.
        table = find_output(path, data.table, lambda each: bool(each.matching(name)))
        return _interpret(table or read_table(path, data.table.reading), data)
    except MonooptError as error:
        raise MonooptError(f"The previous table {path.name}: {error}") from error


def match_ids(ids: Column, data: Dataset) -> tuple[list[str], Ints]:
    """For each line of an earlier table: its id as today's table spells it, and its row there or -1."""
    today = data.names.keys()
    texts, row_of_id = as_ids(ids, today), {each: row for row, each in enumerate(today) if each}
    refuse_duplicates(texts, ids)
    refuse_duplicates(today, data.names.column)
    return texts, np.array([row_of_id.get(text, -1) for text in texts])


def _interpret(table: Table, data: Dataset) -> Previous:
    label, name = data.label, f"{data.label.name}_monotone"
    is_headless = (
        table.header_line is None
        and len(table.columns) > len(data.table.columns)
        and not table.matching(name)
    )
    given = label.ranks_in(table.columns[len(data.table.columns)] if is_headless else table.column(name))
    ids = table.column(data.names.heading, "the id")
    texts, rows = match_ids(ids, data)
    if rows.max() < 0:
        raise MonooptError(
            f"none of its ids, such as {quote(ids.text(0))}, matches a row, such as {quote(data.names[0])}. "
            "Check --previous and --id."
        )
    removed = {texts[at] for at in np.flatnonzero((rows < 0) & (given >= 0))}
    in_table = trimmed(data.table.column(data.names.heading).cells).to_pylist() if data.skipped else ()
    lines = np.flatnonzero((rows >= 0) & (given >= 0))
    rows, ranks, now = rows[lines], given[lines], label.ranks[rows[lines]]
    then = _input_ranks(table, data)
    is_stale = np.zeros(len(lines), bool) if then is None else (now != then[lines]) & (now != ranks)
    previous = np.full(data.n_rows, -1, dtype=np.int32)
    previous[rows[~is_stale]] = ranks[~is_stale]
    n_removed, n_skipped = int((given >= 0).sum()) - len(lines), len(removed.intersection(in_table) - {""})
    return Previous(previous, data.n_rows - len(lines), n_removed, n_skipped, int(is_stale.sum()))


def _input_ranks(table: Table, data: Dataset) -> Ints | None:
    """The labels that the earlier run was given, on today's scale; None if the table does not hold them."""
    if (
        data.label.votes is not None
        or not table.matching(data.label.name)
        or not data.table.matching(data.label.name)
    ):
        return None
    today = data.table.column(data.label.name)
    column = replace(table.column(data.label.name), aliases=today.aliases, missing_codes=today.missing_codes)
    if data.spec.label.cut_points:
        return read_label(data.spec.label, column, [], data.numbers, table.n_rows).ranks
    texts, codes = column.distinct
    return positions_of(
        [today.aliases.get(text.strip(), text) for text in texts], data.label.levels, column.decimal
    )[codes]
