"""What a problem offers to learn from: the values of its rows, and the labels that count."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Bools, Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.model.row_rules import RowRules
from monoopt.model.rows import Rows
from monoopt.model.stated_order import Criteria
from monoopt.model.statement import Statement
from monoopt.model.weights import Weights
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

    def sample(self, rows: Ints) -> Sample:
        """The labels of these rows. A row with votes appears once for each level that got some."""
        ranks, weights = self.labels[rows], self.instance.weights[rows].astype(np.float64)
        if (votes := self.instance.statement.votes) is not None:
            among, ranks = np.nonzero(votes[rows])
            rows, weights = rows[among], weights[among] * votes[rows[among], ranks]
        roles = (*roles_of(self.schema), *(role for role, _ in self.features))
        return Sample(self.inputs(rows), roles, ranks, weights, self.instance.n_levels)

    def inputs(self, rows: Ints) -> Floats:
        return np.vstack(
            [inputs_of(self.schema, self.values[:, rows]), *(line[rows] for _, line in self.features)]
        )

    def precedents(self, rows: Ints, ranks: Ints, ids: list[object] | None = None) -> Precedents:
        """These rows, at the monotone ``ranks``. Those and the ``ids`` are given for all rows."""
        points, n_levels = self.instance.order.point_of_row[rows], self.instance.n_levels
        named = None if ids is None else [ids[row] for row in rows.tolist()]
        return Precedents.of(self.schema, self.values[:, rows], ranks[rows], points, n_levels, named)

    def repair_among(self, rows: Ints) -> Ints:
        """The ranks that these rows get if they are repaired on their own, and -1 for all others.

        Constraints across rows, previous labels and decisions stem from the whole table, and are left out.
        """
        statement, order = self.instance.statement, self.instance.order.take(rows)
        bounds = self.instance.bounds
        stated = [(kind, EVERY_ROW) for kind in bounds.ranges if kind not in ("accept", "keep")]
        lows, highs = (each[rows] for each in bounds.hard(stated))
        part = Statement(
            order.stated,
            Rows(None, len(rows)),
            statement.scale,
            self.labels[rows],
            statement.losses,
            Weights(statement.weights.units[rows]),
            None if statement.cost_table is None else statement.cost_table[rows],
            None if statement.votes is None else statement.votes[rows],
            RowRules(lower=lows, upper=highs),
        )
        ranks = np.full(statement.n_rows, -1)
        ranks[rows] = repair(Instance(part, order)).ranks
        return ranks

    def folds(self, count: int, seed: int) -> list[tuple[Ints, Ints]]:
        """Training rows and held-out rows. Each usable row is held out once."""
        rows = np.flatnonzero(self.usable)
        fold = np.random.default_rng(seed).permutation(len(rows)) % count
        return [(rows[fold != each], rows[fold == each]) for each in range(min(count, len(rows)))]


def repair(instance: Instance) -> Result:
    return solve(instance, "auto", "closest", None)
