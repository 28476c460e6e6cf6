"""A result in terms of the user's table: its new columns, its counts, and its list of changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from monoopt.arrays import Bools, Ints
from monoopt.messages import listing, plural
from monoopt.model.decisions import KINDS, Decisions
from monoopt.model.result import Result
from monoopt.modelfile.change_list import Columns, compose_list
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.earlier_runs.previous import Previous
from monoopt.modelfile.opening import ModelProblem

_DECISIONS = (*KINDS, "open")
_SOURCES = ("declared", "decided", "solver")
_MOST_NAMED = 8


def review_keys(data: Dataset) -> list[str]:
    """The further columns that the output table can get, before anything is solved."""
    spec = data.spec
    has_exemptions = spec.exempt or spec.decisions or spec.exceptions == "fewest"
    wanted = {"previous": spec.previous, "exception": has_exemptions, "decision": spec.decisions}
    return [key for key, is_wanted in wanted.items() if is_wanted]


@dataclass(frozen=True)
class Outcome:
    problem: ModelProblem
    result: Result

    @property
    def data(self) -> Dataset:
        return self.problem.data

    @property
    def previous(self) -> Previous | None:
        return self.problem.previous

    @property
    def decisions(self) -> Decisions | None:
        return self.problem.statement.rules.decisions

    @cached_property
    def exception_sources(self) -> Ints:
        """For each row, its place in _SOURCES, or -1."""
        sources, rules = np.where(self.result.exceptions, 2, -1), self.problem.statement.rules
        if rules.exempt is not None:
            sources[rules.exempt & (sources >= 0)] = 0
        if self.decisions:
            sources[self.decisions.exempt] = 1
        return sources

    @cached_property
    def states(self) -> Ints:
        """For each row, its place in _DECISIONS, or -1."""
        states = np.where(np.asarray(self.result.changed) | (self.exception_sources == 2), 3, -1)
        for row, kind in self.decisions.by_row().items() if self.decisions else ():
            states[row] = KINDS.index(kind)
        return states

    @property
    def open_rows(self) -> Ints:
        """The changes and the solver's exceptions that have no decision."""
        return np.flatnonzero(self.states == 3)

    @property
    def moved(self) -> Bools:
        """The rows that leave their previous label."""
        before = self.previous.ranks if self.previous else np.full(self.data.n_rows, -1)
        return (before >= 0) & (before != self.result.ranks)

    @cached_property
    def partial(self) -> Ints:
        """The observed ranks, with only the accepted changes made."""
        return np.where(self.states == 0, self.result.ranks, self.data.label.ranks)

    def partial_violations(self) -> int:
        from monoopt.review.conflicts import count_pairs

        is_exempt = np.isin(self.exception_sources, (0, 1))
        return count_pairs(self.problem.order, np.where(is_exempt, -1, self.partial))

    def columns(self) -> dict[str, Any]:
        """Those of a review, by the ending of their names."""
        columns = {"previous": self.data.label.cells(self.previous.ranks)} if self.previous else {}
        if self._has_exemptions:
            columns["exception"] = _named(self.exception_sources, _SOURCES)
        return columns | ({"decision": _named(self.states, _DECISIONS)} if self.decisions else {})

    def counts(self) -> dict[str, int]:
        counts = {"exceptions": int(np.sum(self.result.exceptions))} if self._has_exemptions else {}
        if before := self.previous:
            counts |= {"added": before.added, "removed": before.removed, "ignored": before.ignored}
            counts["moved"] = int(self.moved.sum())
        if decided := self.decisions:
            counts |= {
                "open": len(self.open_rows),
                "reopened": len(decided.reopened),
                "set_aside": self._set_aside,
            }
        return counts

    def facts(self) -> dict[str, str]:
        facts, counts, levels = {}, self.counts(), self.data.label.levels
        or_skipped = " or been skipped" * bool(self.data.skipped)
        if self._has_exemptions:
            sizes = np.bincount(self.exception_sources + 1, minlength=4)[1:].tolist()
            parts = [
                f"{size:,} {name}"
                for name, size in zip((*_SOURCES[:2], "by the solver"), sizes, strict=True)
                if size
            ]
            facts["Exceptions"] = plural(sum(sizes), "row") + f" ({', '.join(parts)})" * bool(parts)
        if before := self.previous:
            facts["Since the previous"] = (
                f"{plural(before.added, 'row')} added, {before.removed:,} removed"
                + f"{' or skipped' * bool(or_skipped)}, {counts['moved']:,} moved"
                + f"; {before.ignored:,} ignored, as their input label has changed" * bool(before.ignored)
            )
            if len(rows := np.flatnonzero(self.moved)):
                ranks = self.result.ranks
                moves = [
                    f"{self.data.names[row]} ({levels[before.ranks[row]]} to {levels[ranks[row]]})"
                    for row in rows[:_MOST_NAMED]
                ]
                facts["Moved"] = listing(moves) + f" and {len(rows) - len(moves):,} more" * (
                    len(rows) > len(moves)
                )
        if self.decisions:
            facts["Open lines"] = f"{counts['open']:,}" if counts["open"] else "none: the table is signed off"
            if counts["reopened"]:
                facts["Reopened"] = f"{plural(counts['reopened'], 'decision')}, whose row has changed since"
            if counts["set_aside"]:
                facts["Set aside"] = (
                    f"{plural(counts['set_aside'], 'decision')}, whose row has gone{or_skipped}"
                )
        return facts

    def change_list(self, explained: pd.DataFrame) -> Columns:
        """``explained`` is what `Problem.explain` says of this result."""
        agenda = self.problem.agenda(self.result)
        rows, names = explained["row"].to_numpy(dtype=np.int64), self.data.names
        agenda = agenda.assign(agenda=np.arange(1, len(agenda) + 1)).dropna().set_index("row").reindex(rows)
        kinds = np.where(explained["forced"].fillna(False).to_numpy(dtype=bool), "forced", "tie-break")
        kinds = np.where(explained["forced"].isna(), "unsettled", kinds)
        computed = {
            "kind": np.where(explained["exception"].to_numpy(dtype=bool), "exception", kinds).tolist(),
            **{
                end: self.data.label.cells(self.problem.scale.ranks(explained[end]))
                for end in ("lowest", "highest")
            },
            "conflicts": explained["conflicts"].to_numpy(dtype=np.int64),
            "conflicts_with": ["; ".join(names[row] for row in each) for each in explained["conflicts_with"]],
            "reason": explained["reason"].tolist(),
            **{name: agenda[name].astype("Int64") for name in ("agenda", "pairs_left")},
        }
        return compose_list(self.data, rows, self.result.ranks[rows], computed, self.decisions)

    @property
    def _has_exemptions(self) -> bool:
        spec = self.data.spec
        return bool(spec.exempt or spec.exceptions == "fewest" or np.any(self.result.exceptions))

    @property
    def _set_aside(self) -> int:
        assert self.decisions is not None
        return sum(
            self.decisions.table.cell("decision", line) is not None for line in self.decisions.set_aside
        )


def _named(places: Ints, names: tuple[str, ...]) -> Any:
    return pa.array(names).take(pa.array(places, mask=places < 0))
