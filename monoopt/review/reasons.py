"""Why each row changed, in the user's own ids, level names and cells.

A reason cites the rows that support the change, or else the rule or decision that moved the label. It never
cites a row that pulls the other way.
"""

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.messages import listing, plural
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.review.changes import Changes, Kind, firm_rows
from monoopt.solvers.formulation.instance import Instance


def explain(instance: Instance, changes: Changes) -> pd.DataFrame:
    rows, levels, unsettled = changes.rows, instance.scale.array, ~changes.settled

    def named(ranks: Ints) -> object:
        return np.append(levels.astype(object), np.array(None))[ranks] if (ranks < 0).any() else levels[ranks]

    return pd.DataFrame(
        {
            "row": rows,
            "id": instance.rows.ids_at(rows),
            "old": levels[instance.observed[rows]],
            "new": levels[changes.result.ranks[rows]],
            "forced": pd.arrays.BooleanArray(changes.forced, unsettled)
            if unsettled.any()
            else changes.forced,
            "lowest": named(changes.lowest),
            "highest": named(changes.highest),
            "conflicts": changes.conflicts,
            "conflicts_with": [tuple(row for row in line if row >= 0) for line in changes.partners.tolist()],
            "reason": reasons(instance, changes),
            "support": changes.support.astype(np.int64),
            "exception": changes.kinds == Kind.EXCEPTION,
        }
    )


def reasons(instance: Instance, changes: Changes, at: Ints | None = None) -> list[str]:
    """The kind and the cause of each line, or of those ``at`` these places."""
    at = np.arange(len(changes.rows)) if at is None else at
    words = [kind.word.capitalize() for kind in Kind]
    pairs = zip(changes.kinds[at].tolist(), causes(instance, changes, at), strict=True)
    return [f"{words[kind]}: {cause}." for kind, cause in pairs]


def causes(instance: Instance, changes: Changes, at: Ints) -> list[str]:
    rows, wording = changes.rows[at], _Wording(instance, changes, changes.supporters[at])
    values = _differences(instance.statement.order, changes.support[at], rows)
    columns = (changes.kinds, changes.supporters, changes.holders, changes.conflicts)
    lines = zip(rows.tolist(), *(each[at].tolist() for each in columns), values, strict=True)
    return [wording.cause(*line) for line in lines]


def _differences(order: StatedOrder, cited: Ints, rows: Ints) -> list[str]:
    """For each pair, the values on which its rows differ, in brackets after a blank. A graph has none."""
    if not isinstance(order, Criteria):
        return [""] * len(rows)
    parts: list[list[str]] = [[] for _ in rows]
    for column in order.columns:
        identity, title = column.identities(np.stack([cited, rows])), column.title
        at = np.flatnonzero((identity[0] != identity[1]) & (cited >= 0))
        texts = zip(at.tolist(), column.all_shown(cited[at]), column.all_shown(rows[at]), strict=True)
        for line, theirs, ours in texts:
            parts[line].append(f"{title}: {theirs} against {ours}")
    return [f" ({', '.join(each) or 'equal on every criterion'})" for each in parts]


class _Wording:
    def __init__(self, instance: Instance, changes: Changes, supporters: Ints) -> None:
        self._instance, self._bounds, self._name = instance, instance.bounds, instance.rows.name
        named = np.unique(supporters[supporters >= 0])
        self._supporters = dict(zip(named.tolist(), instance.rows.names_at(named), strict=True))
        self._levels = [repr(level) for level in instance.scale.levels]
        self._old, self._new = instance.observed.tolist(), changes.result.ranks.tolist()
        self._limits = instance.bounds.of_rows()
        ranks = changes.result.ranks.clip(0)  # a row that stays blank counts the same at any rank
        self._rooms = [(rule, rule.most - rule.costs.total(ranks)) for rule in instance.side_rules]
        self._firm = {
            row: why for why, rows in firm_rows(instance).items() for row in rows.nonzero()[0].tolist()
        }

    def cause(self, row: int, kind: int, cited: list[int], holder: int, conflicts: int, values: str) -> str:
        """``values`` are those in which the row that is cited first differs."""
        if kind == Kind.EXCEPTION:
            return self._of_exception(row, holder, values)
        rises = self._new[row] > self._old[row]
        parts = [self._of_supporter(other, row, rises) for other in cited if other >= 0]
        more = conflicts - len(parts) if parts else 0
        if holder >= 0:
            rule = self._bounds.describe(self._bounds.tightest(holder, int(not rises)))
            parts.append(f"{rule}, and is {_standing(rises)}")
        if parts:
            parts[0] += values
        if kind == Kind.DECIDED:
            return "; ".join([f"the review accepted the label {self._levels[self._new[row]]}", *parts])
        limit = self._limits[0 if rises else 1][row] if self._bounds else self._old[row]
        is_explained = parts or limit == self._new[row]
        if limit > self._old[row] if rises else limit < self._old[row]:
            # A rule that sets the new label is the cause, whatever other rows say.
            parts.insert(0 if limit == self._new[row] else len(parts), self._own_rule(row, int(not rises)))
        if not is_explained:
            parts.append(self._without_support(row))
        if more:
            parts.append(f"and {plural(more, 'more conflict')}")
        return "; ".join(parts)

    def _of_supporter(self, other: int, row: int, rises: bool) -> str:
        old, new = self._old[other], self._new[other]
        text = f"{self._supporters[other]} is {_standing(rises)} but is labelled {self._levels[old]}"
        if new not in (old, self._new[row]):
            return f"{text}, though it changes to {self._levels[new]}"
        return f"{text} and {self._firm[other]}" if new == old and other in self._firm else text

    def _of_exception(self, row: int, blocker: int, values: str) -> str:
        if blocker < 0:
            return f"its own rules clash: {self._own_rule(row, 0)}, and {self._own_rule(row, 1)}"
        rises = bool(self._new[blocker] > self._limits[1][row])
        against = (
            f"{self._name(blocker)} is {_standing(rises)} but ends at {self._levels[self._new[blocker]]}"
        )
        return f"{against}{values}, while {self._own_rule(row, int(rises))}"

    def _own_rule(self, row: int, side: int) -> str:
        rule = self._bounds.describe(self._bounds.tightest(row, side))
        return "this row" + rule.removeprefix(self._name(row))

    def _constraints_needing(self, row: int) -> list[str]:
        texts = []
        for rule, room in self._rooms:
            costs = rule.costs.table[rule.costs.kinds[row]]
            if int(costs[self._old[row]] - costs[self._new[row]]) * int(rule.costs.weights[row]) > room:
                texts.append(rule.text)
        return texts

    def _without_support(self, row: int) -> str:
        statement = self._instance.statement
        if needing := self._constraints_needing(row):
            return f"with its old label, a constraint would fail ({listing(needing, most=3)})"
        if statement.constraints:
            return "no label demands it, but it is part of the repair that meets the constraints"
        if statement.previous is not None and statement.previous[row] == self._new[row]:
            return "the new label is its previous one, and costs no more"
        if statement.votes is not None or statement.cost_table is not None:
            source = "votes" if statement.cost_table is None else "costs"
            return f"given the other rows, its {source} favour the new label"
        return "no row demands this very label, and it costs no more than any other that fits"


def _standing(is_below: bool) -> str:
    return "no better" if is_below else "at least as good"
