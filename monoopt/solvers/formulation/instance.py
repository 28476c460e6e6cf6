"""A stated problem in the form that the solvers take: a compiled order, ranked cost tables and a box.

Every row gets a rank in the monotone labeling that a solver finds. An exception's rank there is only its
*shadow*: users see the row's own label, so that is what every cost table prices.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.errors import LimitError, MonooptError
from monoopt.limits import MAX_COST
from monoopt.model.loss import Loss, make_loss
from monoopt.model.statement import Statement
from monoopt.model.values import exact
from monoopt.order.base import Order
from monoopt.order.build import build_order
from monoopt.solvers.formulation.bounds import Bounds
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.propagation import Box, propagate
from monoopt.solvers.formulation.side_rules import side_rules


class Instance:
    """``losses`` are the loss and those of ``then``, in units of the weights' common divisor.

    ``objectives`` are all that make a labeling optimal, in their ranking: the number of exceptions, the
    number of those whose label breaks their own bounds, the ``losses``, and the number of rows that leave
    their previous label.
    """

    def __init__(self, statement: Statement, order: Order | None = None) -> None:
        self.statement, self.order = statement, order or build_order(statement.order)
        self.rows, self.scale, self.observed = statement.rows, statement.scale, statement.observed
        self.n_levels, self.bounds = statement.n_levels, Bounds(statement)
        self.exempt, self.seeks_exceptions = self.bounds.exempt, self.bounds.excusable is not None
        weights = statement.weights.units
        self.weights = weights if self.exempt is None else np.where(self.exempt, 0, weights)
        tables = [] if statement.cost_table is None else [Costs.of_table(statement.cost_table.copy())]
        tables += map(self._costs_of, statement.losses)
        self.losses = [self.as_reported(Costs(each.table, each.kinds, self.weights)) for each in tables]
        if any(each.reaches(MAX_COST) for each in self.losses):
            raise LimitError("The costs add up past 2**60, the limit for exact sums. Scale them down.")
        self.objectives = [
            *(self._exception_counts() if self.seeks_exceptions else []),
            *self.losses,
            *([] if statement.previous is None else [self.distance("zero-one", statement.previous)]),
        ]
        self.side_rules = [
            rule
            for each in statement.constraints
            for rule in side_rules(each, self.observed, self.scale.levels, self.as_reported)
        ]

    @cached_property
    def box(self) -> Box:
        return propagate(self.statement, self.order, self.bounds)

    @property
    def binding(self) -> Ints:
        """The observed ranks, with -1 also for exempt rows, which conflict with none."""
        return self.observed if self.exempt is None else np.where(self.exempt, -1, self.observed)

    def distance(self, name: str = "l1", labels: Ints | None = None) -> Costs:
        """The unweighted loss of this name, from these ranks or else from the observed ones."""
        labels = self.observed if labels is None else labels
        return self.as_reported(Costs.of_labels(make_loss(name, self.scale).matrix, labels))

    def closeness(self) -> list[Costs]:
        """The distance from the observed labels as a tie-break, unless a loss already minimises it."""
        if self.observed.max() < 0:
            return []
        distance = self.distance()
        weights = self.weights if self.exempt is None or self.exempt.all() else self.weights[~self.exempt]
        is_repeated = weights.min() == weights.max() > 0 and any(
            np.array_equal(costs.table, distance.table) and np.array_equal(costs.kinds, distance.kinds)
            for costs in self.losses
        )
        return [] if is_repeated else [distance]

    def proposals(self) -> list[Costs]:
        """The number of open lines whose earlier proposal is not kept, if there are such lines."""
        if not (decided := self.statement.rules.decisions) or not len(decided.proposed):
            return []
        ranks = np.full(self.order.n_rows, -1, dtype=np.int32)
        ranks[decided.proposed] = decided.proposed_ranks
        return [self.distance("zero-one", ranks)]

    def exceptions(self, shadows: Ints) -> Bools:
        """The rows that users see with their own label, or their blank, in place of these ranks."""
        if self._ranges is None:
            return np.zeros(len(shadows), dtype=bool)
        return (shadows < self._ranges[0]) | (shadows > self._ranges[1])

    def exceptional_ranks(self) -> Bools | None:
        """For each row and shadow, whether the row is then an exception. None if no row can be one."""
        if self._ranges is None:
            return None
        ranks = np.arange(self.n_levels)
        return (ranks < self._ranges[0][:, None]) | (ranks > self._ranges[1][:, None])

    def reported(self, shadows: Ints) -> Ints:
        return shadows if self._ranges is None else np.where(self.exceptions(shadows), self.observed, shadows)

    def as_reported(self, costs: Costs) -> Costs:
        """The costs, with each exception priced at its own label. A row that stays blank costs nothing."""
        if self._ranges is None:
            return costs
        rows, kinds, outside = self._kinds_by_range(costs.kinds)
        table, own = costs.table[costs.kinds[rows]], self.observed[rows]
        own_costs = table[np.arange(len(rows)), own] * (own >= 0)
        return Costs(np.where(outside, own_costs[:, None], table), kinds, costs.weights)

    def in_cost_units(self, within: Any) -> int:
        """``within``, in whole units of cost."""
        amount = exact(within, "within")
        if amount < 0:
            raise MonooptError(f"within must be 0 or more, not {within!r}.")
        return min(math.floor(amount / self.statement.weights.unit), MAX_COST)

    def refuse(self, query: str, *options: str) -> None:
        """Raise if the problem has one of these options, which the query cannot honour."""
        statement = self.statement
        present = {
            "then": len(self.losses) > 1,
            "previous": statement.previous is not None,
            "exceptions='fewest'": statement.rules.fewest_exceptions,
        }
        for option in filter(present.__getitem__, options):
            named = "the ranked objectives in 'then'" if option == "then" else option
            raise MonooptError(f"{query} cannot honour {named}. Drop that option for this query.")

    @cached_property
    def _ranges(self) -> tuple[Ints, Ints] | None:
        """The shadows at which each row is no exception. An exempt row has none."""
        if self.exempt is None and not self.seeks_exceptions:
            return None
        excusable, (lows, highs) = self.bounds.excusable, self.bounds.of_rows()
        firm = slice(None) if excusable is None else ~excusable
        lows[firm], highs[firm] = 0, self.n_levels - 1
        if self.exempt is not None:
            lows[self.exempt] = self.n_levels
        return lows, highs

    def _kinds_by_range(self, kinds: Ints) -> tuple[Ints, Ints, Bools]:
        """Split the kinds by label and range: a row of each, each row's, and the ranks outside each range."""
        assert self._ranges is not None
        (lows, highs), base = self._ranges, self.n_levels + 1
        keys = ((kinds.astype(np.int64) * base + self.observed + 1) * base + lows) * base + highs
        distinct = np.unique(keys)
        split = np.searchsorted(distinct, keys).astype(np.int32)
        rows, ranks = np.empty(len(distinct), dtype=np.int64), np.arange(self.n_levels)
        rows[split] = np.arange(len(split))
        return rows, split, (ranks < lows[rows, None]) | (ranks > highs[rows, None])

    def _exception_counts(self) -> list[Costs]:
        rows, kinds, outside = self._kinds_by_range(np.zeros(self.order.n_rows, dtype=np.int32))
        if self.exempt is not None:
            outside[self.exempt[rows]] = False
        breaks_bounds = outside[np.arange(len(rows)), self.observed[rows]]
        tables = [outside, outside & breaks_bounds[:, None]] if breaks_bounds.any() else [outside]
        ones = np.broadcast_to(np.int64(1), len(kinds))
        return [Costs(table.astype(np.int64), kinds, ones) for table in tables]

    def _costs_of(self, loss: Loss) -> Costs:
        votes = self.statement.votes
        return (
            Costs.of_labels(loss.matrix, self.observed)
            if votes is None
            else Costs.of_table(votes @ loss.matrix)
        )
