"""Where a review stands under one set of decisions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from monoopt.errors import InfeasibleError
from monoopt.model.decisions import Decisions, DecisionTable
from monoopt.model.result import Result
from monoopt.modelfile.change_list import Columns
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import as_decisions
from monoopt.modelfile.opening import ModelProblem
from monoopt.modelfile.outcome import Outcome
from monoopt.modelfile.suspect_lines import Suspect, suspects_in
from monoopt.problem import Problem
from monoopt.tables.table import Column, as_cells, to_cells


@dataclass(frozen=True)
class Snapshot:
    """``columns`` is the list as it is saved. There is either an ``outcome`` or a ``clash``."""

    data: Dataset
    columns: Columns
    table: DecisionTable
    problem: ModelProblem
    outcome: Outcome | None = None
    clash: InfeasibleError | None = None
    cited: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # the rows that each reason rests on

    @property
    def decisions(self) -> Decisions:
        assert self.problem.statement.rules.decisions is not None
        return self.problem.statement.rules.decisions

    @cached_property
    def decided(self) -> dict[int, str]:
        return self.decisions.by_row()

    @cached_property
    def suspects(self) -> dict[int, Suspect]:
        return suspects_in(self.decisions, self.data)

    @cached_property
    def open_rows(self) -> set[int]:
        return set(self.outcome.open_rows.tolist()) if self.outcome else set()

    @cached_property
    def rows(self) -> list[int]:
        """The rows that have a line: suspects, the solver's exceptions, the agenda, and then the rest."""

        def place(row: int) -> tuple[float, bool, int]:
            suspect, rank = self.suspects.get(row), self.text("agenda", row)
            return (
                -suspect.probability if suspect else 1,
                self.text("kind", row) != "exception",
                int(rank) if rank.isdecimal() else self.data.n_rows + 1,
            )

        return sorted(self.decisions.line_of_row, key=lambda row: (*place(row), row))

    @cached_property
    def waiting(self) -> list[int]:
        """The rows that need a look, in order."""
        if self.clash:
            clashing = [row for each in self.clash.clashes for row in each.rows]
            by_decision = [row for row in clashing or self.rows if row in self.decided]
            return list(dict.fromkeys(by_decision or clashing))
        return [
            row
            for row in self.rows
            if row not in self.decided
            and (row in self.open_rows or row in self.suspects or self.text("earlier", row))
        ]

    def text(self, name: str, row: int) -> str:
        line = self.decisions.line_of_row.get(row)
        return "" if line is None or name not in self.table.columns else str(self.table.columns[name][line])

    def proposal(self, row: int) -> int:
        """The rank that the row's line offers to accept: the accepted one, the repair's, or the suggested."""
        level, levels = self.text("new", row), [str(level) for level in self.data.label.levels]
        return levels.index(level) if level in levels else int(self.data.label.ranks[row])


@dataclass(frozen=True)
class Repair:
    """Solves one table under any decisions. ``solve`` takes a problem, and whether it is only a preview."""

    data: Dataset
    problem: ModelProblem
    solver: str
    solve: Callable[[Problem, bool], Result]

    def outcome(self, table: DecisionTable, *, preview: bool = False) -> Outcome:
        problem = self.problem.revised(decisions=table)
        return Outcome(problem, self.solve(problem, preview))

    def snapshot(self, table: DecisionTable) -> Snapshot:
        try:
            outcome = self.outcome(table)
        except InfeasibleError as clash:
            # Without a repair there is no new list, so the lines stay as they are.
            columns = [(name, as_cells(list(map(str, cells)))) for name, cells in table.columns.items()]
            return Snapshot(self.data, columns, table, self.problem.revised(decisions=table), clash=clash)
        explained = outcome.problem.explain(outcome.result, self.solver)
        cited = {
            row: tuple(each for each in dict.fromkeys((support, *others)) if each >= 0)
            for row, support, others in explained[["row", "support", "conflicts_with"]].to_numpy().tolist()
        }
        listed = Snapshot(self.data, [], table, outcome.problem, outcome, cited=cited)
        return self.with_list(listed, outcome.change_list(explained))

    def with_list(self, snapshot: Snapshot, columns: Columns) -> Snapshot:
        """The same labels, with their list read as the next run will read it."""
        table = self.table_of(columns)
        problem = self.problem.revised(decisions=table)
        outcome = snapshot.outcome and replace(snapshot.outcome, problem=problem)
        return replace(snapshot, columns=columns, table=table, problem=problem, outcome=outcome)

    def table_of(self, columns: Columns) -> DecisionTable:
        lines = np.arange(len(columns[0][1])) + 2
        found = {name: Column(name, to_cells(cells), lines, decimal=".") for name, cells in columns}
        return as_decisions(found, self.data, "the list")
