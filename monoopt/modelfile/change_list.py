"""The list of changes of a table that was read from a file. `monoopt.decisions` knows its format."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoopt.arrays import Array, Floats, Ints
from monoopt.decisions.binding import bind, decisions_of
from monoopt.decisions.keys import ListedTable
from monoopt.decisions.lines import EXPLAINING, OUR_COLUMNS, PROBABILITY, FilledList, LineKind
from monoopt.decisions.reading import read_decisions, read_file
from monoopt.decisions.replacing import would_lose, would_surely_lose
from monoopt.decisions.standing import Standing
from monoopt.decisions.writing import Columns, compose_list, save_list
from monoopt.messages import fold
from monoopt.model.result import Result
from monoopt.model.statement import Statement
from monoopt.modelfile.columns.criteria import Criterion
from monoopt.modelfile.dataset import Dataset
from monoopt.problem import Problem
from monoopt.storage.guard import Kind
from monoopt.tables.kinds import SUFFIXES
from monoopt.tables.table import TEXT, as_cells


def listed_table(data: Dataset) -> ListedTable:
    def listed(name: str) -> str:
        return f"{name} (criterion)" if fold(name) in OUR_COLUMNS else name

    compared = [*(criterion.column for criterion in data.criteria), *data.segments]
    columns = {listed(column.name): column for column in compared}
    amounts = {listed(each.name): found for each in data.criteria if (found := _amounts(each)) is not None}
    label = data.label
    return ListedTable(
        data.table, data.names, label.levels, label.spellings, label.ranks, label.cells, columns, amounts
    )


def _amounts(criterion: Criterion) -> Array | None:
    if (values := criterion.values if criterion.levels is None else criterion.unbanded) is None:
        return None
    nothing: Any = np.datetime64("NaT", "us") if values.dtype.kind == "M" else np.nan
    return values if criterion.blank is None else np.where(criterion.blank, nothing, values)


def read_decision_file(path: Path, data: Dataset) -> FilledList:
    table = listed_table(data)
    return read_decisions(read_file(path, table), table)


def list_kind(data: Dataset) -> Kind:
    """For checking, before the work, the file that a new list is to replace."""
    carries = bool(data.spec.decisions)
    return Kind(lambda path: would_surely_lose(path, listed_table(data), carries), SUFFIXES)


def write_list(target: Path, table: ListedTable, columns: Columns) -> None:
    save_list(target, table, columns, Kind(lambda path: would_lose(path, table, columns), SUFFIXES))


def explained_list(
    problem: Problem, table: ListedTable, result: Result, solver: str, time_limit: float | None
) -> Columns:
    from monoopt.review.changes import Kind as ChangeKind
    from monoopt.review.changes import changes_of
    from monoopt.review.reasons import reasons

    agenda = problem.agenda(result).dropna(subset="pairs_left")  # first, as it counts all conflicts at once
    changes = changes_of(problem.instance, result, solver, time_limit)
    rows = changes.rows
    ranked, places = agenda["row"].to_numpy(dtype=np.int64), np.full((2, problem.n_rows), -1)
    places[:, ranked] = np.arange(1, len(ranked) + 1), agenda["pairs_left"].to_numpy(dtype=np.int64)
    place, pairs_left = (pa.array(each, mask=each < 0) for each in places[:, rows])
    computed = {
        "kind": as_cells([kind.word for kind in ChangeKind]).take(changes.kinds),
        "lowest": table.level_cells(changes.lowest),
        "highest": table.level_cells(changes.highest),
        "conflicts": pa.array(changes.conflicts.astype(np.int64)),
        "conflicts_with": _named(table, changes.partners),
        "reason": as_cells(reasons(problem.instance, changes)),
        "agenda": place,
        "pairs_left": pairs_left,
    }
    return _composed(problem.statement, table, rows, result.ranks[rows], computed, result.exceptions)


def unexplained_list(standing: Standing, table: ListedTable, rows: Ints) -> Columns:
    """The same lines in the order of ``rows``, without the explanations, which take most of the time."""
    result = standing.result
    rows = rows[standing.to_decide[rows]]
    is_change = np.asarray(result.changed)[rows].astype(np.int8)
    computed = {"kind": as_cells([LineKind.EXCEPTION, LineKind.CHANGE]).take(is_change)}
    computed |= dict.fromkeys(EXPLAINING, pa.nulls(len(rows), TEXT))
    return _composed(standing.statement, table, rows, result.ranks[rows], computed, result.exceptions)


def clashing_list(statement: Statement, table: ListedTable) -> Columns:
    """Without a repair, the open lines keep their proposals."""
    decisions = decisions_of(statement)
    assert decisions is not None
    rows = np.append(decisions.proposed, decisions.accepted)
    new = np.append(decisions.proposed_ranks, decisions.accepted_ranks)
    is_change = new != table.observed[rows]
    computed = {"kind": as_cells([LineKind.CHANGE] * int(is_change.sum()))}
    return _composed(statement, table, rows[is_change], new[is_change], computed, None)


def write_suspects(
    target: Path, data: Dataset, statement: Statement, rows: Ints, new: Ints, probabilities: Floats
) -> None:
    reason = "Models that did not see this row estimate the chance that its label is wrong as {}."
    chances = ("over 99%" if p > 0.99 else "under 1%" if p < 0.01 else f"{p:.0%}" for p in probabilities)
    computed = {
        "kind": as_cells([LineKind.SUSPECT] * len(rows)),
        PROBABILITY: pa.array(probabilities.round(6)),
        "reason": as_cells([reason.format(each) for each in chances]),
    }
    table = listed_table(data)
    write_list(target, table, _composed(statement, table, rows, new, computed, statement.rules.exempt))


def _composed(
    statement: Statement, table: ListedTable, rows: Ints, new: Ints, computed: Columns, exempt: Any
) -> Columns:
    decisions = decisions_of(statement) or bind(FilledList(), statement)
    exempt = np.zeros(statement.n_rows, dtype=bool) if exempt is None else np.asarray(exempt)
    return compose_list(table, decisions, rows, new, computed, exempt)


def _named(table: ListedTable, partners: Ints) -> Any:
    """For each line of rows, in which -1 stands for none, their names in one cell."""
    is_named = partners >= 0
    rows, places = np.unique(partners[is_named], return_inverse=True)
    names = as_cells(table.names.at(rows)).take(places)
    lists = pa.LargeListArray.from_arrays(np.append(0, is_named.sum(axis=1).cumsum()), names)
    return pc.binary_join(lists, pa.scalar("; ", TEXT))
