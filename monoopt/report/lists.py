"""Which rows each list of the report holds. The page holds no others, but for those that the reasons cite."""

from dataclasses import dataclass

import numpy as np

from monoopt.arrays import Ints
from monoopt.decisions.standing import Standing
from monoopt.model.stated_order import Criteria, Graph
from monoopt.report import origin
from monoopt.review.changes import Changes, Kind
from monoopt.solvers.formulation.instance import Instance

_MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Listing:
    rows: Ints  # the first of them; for edges, pairs of rows
    total: int


def gather_lists(instance: Instance, changes: Changes, standing: Standing) -> dict[str, Listing]:
    statement, result, rules = instance.statement, changes.result, instance.statement.rules
    is_exception = changes.kinds == Kind.EXCEPTION
    excused = changes.rows[is_exception]
    is_bounded = np.zeros(statement.n_rows, dtype=bool) if rules.pins is None else rules.pins.copy()
    if rules.lower is not None:
        is_bounded |= rules.lower > 0
    if rules.upper is not None:
        is_bounded |= (rules.upper >= 0) & (rules.upper < statement.n_levels - 1)
    lines = standing.decisions.lines if standing.decisions else {}
    rows = {
        "changes": changes.rows[~is_exception],
        "exceptions": np.concatenate([excused, np.setdiff1d(np.flatnonzero(result.exceptions), excused)]),
        "decisions": np.array(
            sorted(row for row, line in lines.items() if line.is_written_on), dtype=np.int64
        ),
        "moved": np.flatnonzero(standing.moved),
        "labelled": np.flatnonzero((statement.observed < 0) & (result.ranks >= 0)),
        "bounded": np.flatnonzero(is_bounded),
        "edges": _edges(instance, changes),
    }
    # A change and an exception each bring the values of two rows.
    n_criteria = len(statement.order.columns) if isinstance(statement.order, Criteria) else 1
    most = min(origin.MAX_LISTED, _MAX_CELLS // (2 * n_criteria))
    return {name: Listing(each[:most], len(each)) for name, each in rows.items()}


def _edges(instance: Instance, changes: Changes) -> Ints:
    """Those of a graph that lead from a changed or cited row up to another one."""
    graph, order, cites = instance.statement.order, instance.order, changes.support >= 0
    if not isinstance(graph, Graph) or not cites.any():
        return np.empty((0, 2), dtype=np.int64)
    pairs = order.point_of_row[np.stack([changes.rows[cites], changes.support[cites]])]
    lower, upper = (np.bincount(end, minlength=order.n_points) for end in np.sort(pairs, axis=0))
    is_between = ((order.sum_below(lower) > 0) & (order.sum_above(upper) > 0))[order.point_of_row]
    edges = np.column_stack([graph.tails, graph.heads])
    return edges[is_between[edges].all(axis=1) & (graph.tails != graph.heads)]
