"""Rows of totals, which stand in a table but are no cases."""

import shlex
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.messages import fold, listing, quote
from monoopt.tables.numbers import is_number, readings
from monoopt.tables.table import Column, Table, matches

_SUMS = "(grand|sub|zwischen|gesamt)?-?(totals?|totale|totaux|totaal|sum|summe|somme|suma|gesamt|insgesamt)"
_MEAN = r"(?i)^\s*(average|avg|mean):*\s*$"
_ALONE = rf"(?i)^\s*(grand )?{_SUMS}:*\s*$|{_MEAN}"
_MARKED = rf"(?i)(^|\PL){_SUMS}($|\PL)|(^|[\s(])(overall|all)($|[\s:)])|{_MEAN}"
_COLUMNS, _TEXT_COLUMNS = 20, 4  # the word stands in one of the first columns of text
_MOST_GRADES = 10
_ROUNDING = 0.002  # relative; the cells of a report are often rounded, and its totals are not


def with_totals(table: Table, as_is: Collection[str] = (), levels: Iterable[object] = ()) -> Table:
    """The table, knowing its totals: rows that a word marks as such, and that sum up other rows.

    A word marks nothing if it stands in one of the columns ``as_is``, or is one of the ``levels``.
    """
    texts = (column for column in table.columns[:_COLUMNS] if column.plain_numbers is None)
    totals, declared = np.zeros(table.n_rows, bool), {fold(str(level)) for level in levels}
    for column in islice(texts, _TEXT_COLUMNS):
        if column.name not in as_is and (marked := matches(column.cells, _MARKED)).any():
            words, codes = column.take(np.flatnonzero(marked)).distinct
            own = declared | set(map(fold, column.levels or ()))
            marked[marked.copy()] = np.array([fold(word) not in own for word in words])[codes]
            totals |= _confirmed(table, column, marked)
    if not totals[-1] and set(table.names) - set(as_is):
        totals[-1] = _ends_in_sums(table)
    if not totals.any():
        return table
    lines, noun = table.lines[totals], table.columns[0].noun
    note = f"{noun}{'s' if len(lines) > 1 else ''} {listing(lines, most=6)} left aside as totals"
    return replace(table, totals=np.flatnonzero(totals), notes=(*table.notes, note))


def without_totals(table: Table) -> Table:
    """The cases alone, for a caller that does not write the table back."""
    if not len(table.totals):
        return table
    cases = np.delete(np.arange(table.n_rows), table.totals)
    return replace(table.with_columns(lambda column: column.take(cases)), totals=table.totals[:0])


def are_named_totals(table: Table, rows: Ints) -> Bools:
    """Whatever their numbers are."""
    return matches(table.columns[0].cells.take(rows), _ALONE)


def _confirmed(table: Table, column: Column, marked: Bools) -> Bools:
    """Those of the ``marked`` rows that sum up the rows above them, below them, or all the others."""
    rows, found = np.flatnonzero(marked), np.zeros(table.n_rows, bool)
    if not 0 < 2 * len(rows) <= table.n_rows + 1:
        return found
    numbers = [_numbers(each) for each in table.columns if each is not column and _is_numeric(each)]
    is_total, is_mean = _sum_up(numbers, marked), matches(column.cells.take(rows), _MEAN)
    if 2 * is_total.sum() < (~is_mean).sum():  # an ordinary word, then, whose rows add up only by chance
        if ((alone := marked & matches(column.cells, _ALONE)) != marked).any():
            return _confirmed(table, column, alone)
        is_total[:] = False
    elif is_total.any():  # the subtotal of a single row repeats it
        is_total |= _repeat_a_single_row(numbers, rows)
    if is_mean.sum() == 1 and rows[is_mean][0] >= table.n_rows - 2:
        row = rows[is_mean][0]
        filled = [each for each in numbers if not np.isnan(each[row]) and not np.isnan(each[~marked]).all()]
        means = sum(np.isclose(each[row], np.nanmean(each[~marked]), _ROUNDING, 0.005) for each in filled)
        is_total[is_mean] = 2 * means >= len(filled) > 0
    found[rows[is_total]] = True
    if not found[-1] and marked[-1] and matches(column.cells[-1:], _ALONE)[0]:
        _refuse_stale_total(column, numbers, marked)
    return found


def _sum_up(numbers: list[Floats], marked: Bools) -> Bools:
    """Which marked rows hold the sum of several cases: those above, those below, or all.

    Small numbers add up by chance, so it takes most of the columns, or one in which chance is no excuse.
    """
    rows, end = np.flatnonzero(marked), len(marked)
    before, after = np.append(0, rows[:-1]), np.append(rows[1:], end)
    spans: list[tuple[Ints | int, Ints | int]] = [(before, rows), (rows, after), (0, rows), (0, end)]
    votes, is_plain = np.zeros((len(spans), len(rows)), int), np.zeros(len(rows), bool)
    for values in numbers:
        cases, stated = np.where(marked | np.isnan(values), 0, values), values[rows]
        sums, counts = np.append(0, np.cumsum(cases)), np.append(0, np.cumsum(cases != 0))
        agrees = np.zeros(votes.shape, bool)
        for at, (start, stop) in enumerate(spans):
            is_several = counts[stop] - counts[start] > 1
            agrees[at] = np.isclose(stated, sums[stop] - sums[start], _ROUNDING, 0) & is_several
        agrees &= stated != 0
        votes += agrees
        if _tells(values[~marked], stated[agrees.any(axis=0)], is_last=values is numbers[-1]):
            is_plain |= agrees.any(axis=0)
        # Totals by group, whose rows are mixed, add up to the whole.
        if len(rows) > 1 and stated.min() >= cases.max() > 0 and np.isclose(stated.sum(), sums[-1], 1e-9):
            is_plain[:] = True
    return is_plain | (votes.max(axis=0) > max(1, len(numbers) / 2))


def _tells(cases: Floats, sums: Floats, is_last: bool) -> bool:
    """Whether these sums are unlike the values of cases. The last column tends to hold the grades."""
    if not len(sums) or (is_last and np.abs(sums).max() <= _MOST_GRADES):
        return False
    return bool(np.abs(sums).max() > np.nanmax(np.abs(cases)) or len(np.unique(cases)) > 0.75 * len(cases))


def _repeat_a_single_row(numbers: list[Floats], rows: Ints) -> Bools:
    is_repeat = [(each[rows] == each[rows - 1]) | np.isnan(each[rows]) for each in numbers]
    return (np.diff(rows, prepend=-1) == 2) & (2 * np.sum(is_repeat, axis=0) >= len(numbers))


def _refuse_stale_total(column: Column, numbers: list[Floats], marked: Bools) -> None:
    """The rows of a report were rounded or filtered, perhaps, and its total was not."""
    large = [each for each in numbers if each[-1] > _MOST_GRADES]
    if (~marked).sum() > 2 and any(each[-1] > 0.99 * np.nansum(np.abs(each[~marked])) > 0 for each in large):
        raise MonooptError(
            f"{column.place(-1)}: {quote(column.text(-1))} looks like a row of totals, but it is not the "
            f"sum of the rows above it. Delete it, or keep it with --as-is {shlex.quote(column.name)}."
        )


def _ends_in_sums(table: Table) -> bool:
    """Without a word to mark it, the last row must be the sum in two columns, and far above any case."""
    columns = []
    for column in table.columns if table.n_rows > 3 else ():
        ends = column.take(np.unique([0, 1, 2, table.n_rows - 1])).plain_numbers
        if ends is not None and ends[-1] >= max(10, 2 * ends[:-1].max()):
            columns.append(column)
    numbers = map(_numbers, columns if len(columns) > 1 else ())
    return (
        sum(np.isclose(x[-1], np.nansum(x[:-1]), 1e-9) and x[-1] > 2 * np.nanmax(x[:-1]) for x in numbers) > 1
    )


def _is_numeric(column: Column) -> bool:
    """By its first cells. It can still hold a word, as a column of years that ends in "Total"."""
    return bool(is_number(column.take(np.arange(min(len(column.lines), 50)))).mean() > 0.5)


def _numbers(column: Column) -> Floats:
    if column.plain_numbers is not None and column.decimal != ",":
        values = column.plain_numbers.astype(float)
    else:
        texts, codes = column.distinct
        is_stored = column.stored_as_number is not None and column.stored_as_number.any()
        values = readings(texts, "." if is_stored else column.decimal)[0][codes]
    return np.where(np.isfinite(values), values, np.nan)
