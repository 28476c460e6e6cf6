"""What a problem offers to learn from: the values of its rows, and the labels that count."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from monoopt.arrays import Bools, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.model.row_rules import RowRules
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria
from monoopt.model.statement import Statement
from monoopt.model.weights import Weights
from monoopt.prediction.cases import Cases, find_cases
from monoopt.prediction.forecasting.sample import Role, Sample, inputs_of, roles_of
from monoopt.schema.precedents import Precedents
from monoopt.schema.table import Schema
from monoopt.solvers.formulation.bounds import EVERY_ROW
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.solve import solve


@dataclass(frozen=True, eq=False)
class TrainingData:
    """``usable`` marks the rows with a label and a positive weight that are not exempt."""

    instance: Instance
    schema: Schema
    values: Floats
    labels: Ints
    usable: Bools
    features: Sequence[tuple[Role, Floats]] = ()

    @classmethod
    def of(
        cls,
        instance: Instance,
        query: str,
        result: Result | None = None,
        names: Sequence[Hashable] | None = None,
    ) -> "TrainingData":
        """The exceptions of ``result`` are left out. ``names`` are the columns in the caller's order."""
        statement = instance.statement
        if not isinstance(statement.order, Criteria):
            raise MonooptError(
                f"{query} needs criteria, and a graph has none by which to judge a row. Give a table."
            )
        labels = instance.observed.copy()
        if decided := statement.rules.decisions:
            blank = labels[decided.accepted] < 0
            labels[decided.accepted[blank]] = decided.accepted_ranks[blank]
        if statement.cost_table is not None and labels.max() < 0:
            raise MonooptError(f"{query} learns from labels, and costs alone hold none. Give y too.")
        usable = (labels >= 0) & (instance.weights > 0)
        if result is None and instance.seeks_exceptions:
            result = repair(instance)
        if result is not None:
            usable &= ~np.asarray(result.exceptions)
        if not usable.any():
            raise MonooptError(
                f"{query} has nothing to learn from: every row is unlabelled, exempt or of weight 0."
            )
        return cls(
            instance, *Schema.of(statement.order, names, usable, statement.as_is.columns), labels, usable
        )

    @property
    def cases(self) -> Cases:
        return self._cases_and_originals[0]

    @cached_property
    def originals(self) -> Ints:
        """For each row, the row of which it is a copy, or else itself."""
        originals = np.arange(len(self.labels))
        originals[self.usable] = self._cases_and_originals[1]
        return originals

    @cached_property
    def _cases_and_originals(self) -> tuple[Cases, Ints]:
        rows = np.flatnonzero(self.usable)
        points, further = self.instance.order.point_of_row[rows], [line[rows] for _, line in self.features]
        for line in further:  # rows that differ in a feature are not equal
            points = pd.factorize(pd.factorize(line)[0] * len(self.labels) + points)[0]
        lines = np.vstack([self.values[:, rows], *further])
        return find_cases(self.instance.statement, rows, self.labels[rows], points, lines)

    def sample(self, cases: Cases) -> Sample:
        roles = (*roles_of(self.schema), *(role for role, _ in self.features))
        return Sample(self.inputs(cases.rows), roles, cases.ranks, cases.weights, self.instance.n_levels)

    def inputs(self, rows: Ints) -> Floats:
        return np.vstack(
            [inputs_of(self.schema, self.values[:, rows]), *(line[rows] for _, line in self.features)]
        )

    def repaired(self, result: Result, ids: list[object] | None = None) -> Precedents:
        """All usable rows, with the labels of ``result``."""
        rows = np.flatnonzero(self.usable)
        return self.precedents(rows, np.asarray(result.ranks)[rows], ids)

    def precedents(self, rows: Ints, ranks: Ints, ids: list[object] | None = None) -> Precedents:
        """These rows, at the monotone ``ranks``. The ``ids`` are given for all rows."""
        points, n_levels = self.instance.order.point_of_row[rows], self.instance.n_levels
        named = None if ids is None else [ids[row] for row in rows.tolist()]
        return Precedents.of(self.schema, self.values[:, rows], ranks, points, n_levels, named)

    def repair_among(self, cases: Cases) -> Ints:
        """The ranks that these cases get if they are repaired on their own.

        Constraints across rows, previous labels and decisions stem from the whole table, and are left out.
        """
        statement, bounds, rows = self.instance.statement, self.instance.bounds, cases.rows
        order = self.instance.order.take(rows)
        stated = [(kind, EVERY_ROW) for kind in bounds.ranges if kind not in ("accept", "keep")]
        lows, highs = (each[rows] for each in bounds.hard(stated))
        part = Statement(
            order.stated,
            Rows(None, len(rows)),
            statement.scale,
            cases.ranks,
            statement.losses,
            Weights(cases.units),
            None if statement.cost_table is None else statement.cost_table[rows],
            None,
            RowRules(lower=lows, upper=highs),
        )
        return np.asarray(repair(Instance(part, order)).ranks)


def repair(instance: Instance) -> Result:
    return solve(instance, "auto", "closest", None)
