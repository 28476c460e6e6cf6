"""Which rows each list of the report holds, and why each of them changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from monoopt.arrays import Ints
from monoopt.modelfile.outcome import Outcome
from monoopt.pages.report.proof import obstacle
from monoopt.pages.report.sign_off import SignOff

MAX_LISTED = 50_000
_MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Listing:
    rows: Ints  # the first of them; for edges, pairs of rows
    total: int


@dataclass(frozen=True)
class Lists:
    by_name: dict[str, Listing]
    explained: pd.DataFrame  # the lines of `Problem.explain` that are listed
    forced: int | None  # None where the optima cannot be told apart


def gather_lists(outcome: Outcome, sign_off: SignOff | None) -> Lists:
    problem, result, rules = outcome.problem, outcome.result, outcome.problem.statement.rules
    explained = problem.explain(result)
    is_exception = explained["exception"].to_numpy(dtype=bool)
    changes, excused = explained[~is_exception], explained["row"].to_numpy(dtype=np.int64)[is_exception]
    is_bounded = np.zeros(problem.n_rows, dtype=bool) if rules.pins is None else rules.pins.copy()
    for bound in (each for each in (rules.lower, rules.upper) if each is not None):
        is_bounded |= bound >= 0
    decided = sign_off.decisions.by_row().keys() | sign_off.notes.keys() if sign_off else ()
    rows = {
        "changes": changes["row"].to_numpy(dtype=np.int64),
        "exceptions": np.concatenate([excused, np.setdiff1d(np.flatnonzero(result.exceptions), excused)]),
        "decisions": np.array(sorted(decided), dtype=np.int64),
        "moved": np.flatnonzero(outcome.moved),
        "labelled": np.flatnonzero((problem.observed < 0) & (result.ranks >= 0)),
        "bounded": np.flatnonzero(is_bounded),
        "edges": _edges(outcome),
    }
    # A change and an exception each bring the values of two rows.
    most = min(MAX_LISTED, _MAX_CELLS // (2 * max(len(outcome.data.criteria), 1)))
    return Lists(
        {name: Listing(each[:most], len(each)) for name, each in rows.items()},
        pd.concat([explained[is_exception][:most], changes[:most]]),
        None if obstacle(problem, result) else int(changes["forced"].sum()),
    )


def _edges(outcome: Outcome) -> Ints:
    if outcome.problem.order.has_criteria:
        return np.empty((0, 2), dtype=np.int64)
    graph = outcome.data.X
    return np.column_stack([graph.tails, graph.heads])[graph.tails != graph.heads]
