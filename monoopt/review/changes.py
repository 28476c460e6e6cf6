"""The table of a repair's changes: how sure each is, what it conflicts with, and its reason."""

from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.optima.intervals import extremes_of, optimal_shadows, reported_labels
from monoopt.review.conflicts import count_conflicts
from monoopt.review.reasons import Reasons
from monoopt.solvers.choice import choose
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve


def explain(instance: Instance, result: Result | None, solver_name: str) -> pd.DataFrame:
    solver = choose(solver_name, instance)
    result = result or solve(instance, solver.name, "closest", None)
    point_ranks_of(instance, result)
    observed, levels = instance.binding, instance.scale.array
    excused = np.asarray(result.exceptions) & (observed >= 0)
    rows = np.flatnonzero(np.asarray(result.changed) | excused)
    old, new, excused = observed[rows], result.ranks[rows], excused[rows]
    conflicts = count_conflicts(instance.order, observed, rows)
    reasons = Reasons(instance, result, rows, conflicts)
    certainty: dict[str, Any]
    if instance.side_rules:  # their optima cannot be listed, so nothing is known to be forced
        forced = np.zeros(len(rows), dtype=bool)
        certainty = {"forced": pd.array([None] * len(rows), "boolean"), "lowest": None, "highest": None}
        kinds = ["Constrained"] * len(rows)
    else:
        forced, lowest, highest = _certainty(instance, solver.name, rows, new, excused)
        certainty = {"forced": forced, "lowest": levels[lowest], "highest": levels[highest]}
        kinds = np.where(excused, "Exception", np.where(forced, "Forced", "Tie-break")).tolist()
    support, causes = reasons.causes()
    table = pd.DataFrame(
        {
            "row": rows,
            "id": [instance.rows.id(row) for row in rows.tolist()],
            "old": levels[old],
            "new": levels[new],
            **certainty,
            "conflicts": conflicts,
            "conflicts_with": reasons.partners,
            "reason": [f"{kind}: {cause}." for kind, cause in zip(kinds, causes, strict=True)],
            "support": support,
            "exception": excused,
        }
    )
    surest_first = np.lexsort((-np.abs(new - old), -conflicts, ~forced, ~excused))
    return table.iloc[surest_first].reset_index(drop=True)


def _certainty(
    instance: Instance, solver_name: str, rows: Ints, new: Ints, excused: Bools
) -> tuple[Bools, Ints, Ints]:
    """Whether every optimum changes the row, or makes it an exception; and its extreme optimal ranks."""
    shadows, lines = optimal_shadows(instance, solver_name), np.arange(len(rows))
    optimal = reported_labels(instance, shadows)[rows]
    if not optimal[lines, new].all():
        raise MonooptError("This result is not an optimum, so its changes are neither forced nor tie-breaks.")
    forced = ~optimal[lines, instance.observed[rows]]
    if (outside := instance.exceptional_ranks()) is not None:
        forced[excused] = ~(shadows & ~outside)[rows[excused]].any(axis=1)
    return forced, *extremes_of(optimal)
