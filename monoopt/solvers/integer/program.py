"""The whole order inside a box as 0-1 variables, one for each open node."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import LimitError
from monoopt.order.base import Order
from monoopt.solvers.cuts.nodes import Nodes
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.lp import highs_model

MAX_ARCS = 20_000_000


class Program:
    def __init__(self, order: Order, costs: Costs, box: Box) -> None:
        self._order, self._box = order, box
        self.nodes = Nodes.all_between(order, costs.by_point(order), *box)
        self._rows = order.row_of_point[self.nodes.points]
        if len(self.nodes.arcs) > MAX_ARCS:
            raise LimitError(
                f"The order written out has {len(self.nodes.arcs):,} constraints; the limit is {MAX_ARCS:,}. "
                "Use fewer rows or levels."
            )

    @classmethod
    def of(cls, instance: Instance, purpose: str) -> "Program":
        """The program for others to solve, who take one objective."""
        instance.refuse(f"{purpose} holds one objective, so it", "then", "previous", "exceptions='fewest'")
        return cls(instance.order, instance.losses[0], instance.box)

    def names(self) -> list[str]:
        """above_R_T is 1 when the row at position R, and any row equal to it, has a rank above T."""
        return list(map("above_{}_{}".format, self._rows.tolist(), self.nodes.thresholds.tolist()))

    def arc_names(self, arcs: Ints) -> list[str]:
        """order_A_B_T: if row A is above T, so is row B. steps_A_T: if row A is above T, it is above T-1."""
        ends = zip(*self._rows[arcs].T.tolist(), self.nodes.thresholds[arcs[:, 0]].tolist(), strict=True)
        return [f"steps_{a}_{t}" if a == b else f"order_{a}_{b}_{t}" for a, b, t in ends]

    def linear(self, costs: Costs) -> tuple[int, Ints]:
        """The total of the costs, as a constant and a coefficient for each variable."""
        gains = Nodes.all_between(self._order, costs.by_point(self._order), *self._box).gains
        return costs.total(self._box[0][self._order.point_of_row]), -gains

    def inequalities(self, rules: Iterable[SideRule]) -> list[tuple[Ints, int]]:
        """Each rule as coefficients without a common factor, and the most that their sum may be."""
        rows = []
        for rule in rules:
            constant, coefficients = self.linear(rule.costs)
            factor = common_factor(coefficients)
            reach = int(np.abs(coefficients).sum()) + 1  # solvers read a huge limit as none
            rows.append((coefficients // factor, max(-reach, min((rule.most - constant) // factor, reach))))
        return rows

    def in_highs(self, objective: Array, rules: Iterable[SideRule]) -> Any:
        """The first columns are the nodes."""
        model = highs_model.new_model(objective)
        highs_model.add_arcs(model, self.nodes.arcs)
        counts: dict[bytes, int] = {}
        for rule in rules:
            if rule.constraint and rule.constraint.kind == "Parity":
                self._add_gap(model, rule, counts)
            else:
                ((coefficients, most),) = self.inequalities([rule])
                highs_model.add_rows(model, coefficients[None], np.array([most]))
        return model

    def _add_gap(self, model: Any, rule: SideRule, counts: dict[bytes, int]) -> None:
        """A narrow gap allows few pairs of counts. So each group's count is a column, to be branched on."""
        terms: dict[int, int] = defaultdict(int)
        most = rule.most
        for sign in (1, -1):
            table = (sign * rule.costs.table).clip(0)
            step = int(table.max()) or 1
            constant, count = self.linear(replace(rule.costs, table=table // step))
            if (key := count.tobytes()) not in counts:
                counts[key] = highs_model.add_sum(model, count)
            terms[counts[key]] += sign * step
            most -= sign * step * constant
        line = np.zeros((1, model.getNumCol()), dtype=np.int64)
        line[0, list(terms)] = list(terms.values())
        highs_model.add_rows(model, line, np.array([most]))

    def ranks(self, values: Array) -> Ints:
        """The points' ranks, from a value for each variable."""
        lows = self._box[0]
        return (lows + np.bincount(self.nodes.points[values > 0.5], minlength=len(lows))).astype(np.int32)


def rule_names(rules: Iterable[SideRule]) -> list[str]:
    """Users' own names are left out, since a file format may not allow their characters."""
    return [
        f"rule_{number}_{rule.constraint.kind if rule.constraint else 'stage'}_{rule.side.replace(' ', '_')}"
        for number, rule in enumerate(rules, start=1)
    ]


def common_factor(coefficients: Ints) -> int:
    return int(np.gcd.reduce(coefficients)) or 1
