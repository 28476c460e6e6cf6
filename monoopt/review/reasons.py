"""Why each row changed, in the user's own ids and level names.

A row *supports* a move up if it is no better and has the new label or a higher one, and a move down likewise.
A reason cites such a row, or else the rule that moved it. It never cites a row that pulls the other way.
"""

import numpy as np

from monoopt.arrays import Ints
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.solvers.formulation.instance import Instance

_NAMED = 3  # conflicting rows for each change


class Reasons:
    """For ``rows`` that changed or are the solver's exceptions. ``conflicts`` counts each one's pairs."""

    def __init__(self, instance: Instance, result: Result, rows: Ints, conflicts: Ints) -> None:
        self._instance, self._rows, self._conflicts = instance, rows, conflicts
        self._observed = observed = instance.binding
        self._final = final = np.where(result.exceptions, -1, result.ranks)
        self._lows, self._highs = instance.bounds.of_rows()
        self._rises = final[rows] > observed[rows]
        # Rows that keep their label come first: they are why this row could not.
        witnesses = np.where(final == observed, observed, -1), np.where(final < 0, -1, observed)
        self._supporters = _distinct([self._at_least_as_far(final[rows], each, _NAMED) for each in witnesses])
        others = [
            instance.order.find_conflicts(rows, observed[rows], each, downwards, _NAMED)
            for each in (witnesses[0], observed)
            for downwards in (False, True)
        ]
        self.partners = [
            tuple(dict.fromkeys(first + rest))[:_NAMED]
            for first, rest in zip(self._supporters, _distinct(others), strict=True)
        ]

    def causes(self) -> tuple[Ints, list[str]]:
        """For each row, the row that its reason cites first, or -1; and the reason."""
        rows, order, bounds = self._rows, self._instance.order, self._instance.bounds
        final, lows, highs = self._final, self._lows, self._highs
        floors, ceilings = (np.where(final < 0, -1, each) for each in (lows, highs))
        bounded = self._at_least_as_far(final[rows], floors, 1, ceilings) if bounds else None
        blockers = None
        if self._instance.seeks_exceptions:
            blockers = np.maximum(
                order.find_conflicts(rows, lows[rows], final, False, 1),
                order.find_conflicts(rows, highs[rows], final, True, 1),
            )
        found = []
        for at, row in enumerate(rows.tolist()):
            if blockers is not None and final[row] < 0:
                found.append(self._of_exception(row, int(blockers[at, 0])))
            else:
                found.append(self._of_change(at, row, -1 if bounded is None else int(bounded[at, 0])))
        return np.array([other for other, _ in found], dtype=np.int64), [text for _, text in found]

    def _of_change(self, at: int, row: int, bounded: int) -> tuple[int, str]:
        bounds, rises, supporters = self._instance.bounds, bool(self._rises[at]), self._supporters[at]
        side = int(not rises)
        own_limit = (self._lows, self._highs)[side][row]
        is_pushed = own_limit > self._observed[row] if rises else own_limit < self._observed[row]
        own_rule = [bounds.describe(bounds.tightest(row, side))] if is_pushed else []
        if supporters:
            texts = [self._against(each, rises, "is labelled", self._observed) for each in supporters]
            texts[0] += self._instance.order.differences(supporters[0], row)
            more = int(self._conflicts[at]) - len(supporters)
            return supporters[0], "; ".join(
                texts + own_rule + [f"and {plural(more, 'more conflict')}"] * bool(more)
            )
        if own_limit == self._final[row] and own_rule:
            return -1, own_rule[0]
        if bounded >= 0:
            rule, values = bounds.tightest(bounded, side), self._instance.order.differences(bounded, row)
            return bounded, f"{bounds.describe(rule)}, and is {_standing(rises)}{values}"
        return -1, "; ".join([*own_rule, self._without_support(row)])

    def _of_exception(self, row: int, blocker: int) -> tuple[int, str]:
        assert blocker >= 0, "an exception that no row blocks is not among the fewest"
        bounds, rises = self._instance.bounds, bool(self._final[blocker] > self._highs[row])
        against = self._against(blocker, rises, "ends at", self._final)
        rule = bounds.describe(bounds.tightest(row, int(rises)))
        return blocker, f"{against}{self._instance.order.differences(blocker, row)}, while {rule}"

    def _without_support(self, row: int) -> str:
        statement, rules = self._instance.statement, self._instance.side_rules
        if rules:
            return f"it helps to meet the constraints ({'; '.join(rule.text for rule in rules)})"
        if statement.previous is not None and statement.previous[row] == self._final[row]:
            return "the new label is its previous one, and costs no more"
        if statement.votes is not None or statement.cost_table is not None:
            source = "votes" if statement.cost_table is None else "costs"
            return f"given the other rows, its {source} favour the new label"
        return "no row demands this very label, and it costs no more than any other that fits"

    def _against(self, other: int, rises: bool, verb: str, ranks: Ints) -> str:
        level = self._instance.scale.levels[ranks[other]]
        return f"{self._instance.rows.name(other)} is {_standing(rises)} but {verb} {level!r}"

    def _at_least_as_far(self, new: Ints, floors: Ints, count: int, ceilings: Ints | None = None) -> Ints:
        """For a row that rises, rows below it with a floor of at least its new rank; likewise if it falls."""
        found = np.full((len(new), count), -1, dtype=np.int32)
        find, rises = self._instance.order.find_conflicts, self._rises
        falls = ~rises & (new >= 0)
        found[rises] = find(self._rows[rises], new[rises] - 1, floors, True, count)
        found[falls] = find(
            self._rows[falls], new[falls] + 1, floors if ceilings is None else ceilings, False, count
        )
        return found


def _standing(is_below: bool) -> str:
    return "no better" if is_below else "at least as good"


def _distinct(tables: list[Ints]) -> list[tuple[int, ...]]:
    """For each line, its first few rows, without repeats or the filler -1."""
    return [
        tuple(dict.fromkeys(row for row in line if row >= 0))[:_NAMED] for line in np.hstack(tables).tolist()
    ]
