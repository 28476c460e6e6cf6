"""Why each row changed, in the user's own ids and level names."""

import numpy as np
import pandas as pd

from monoopt.arrays import Bools, Ints
from monoopt.errors import MonooptError
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.optima.intervals import optimal_labels
from monoopt.review.conflicts import count_conflicts
from monoopt.solvers.choice import choose_for_query
from monoopt.solvers.instance import Instance
from monoopt.solvers.results import point_ranks_of
from monoopt.solvers.solve import solve

_NAMED = 3  # conflicting rows for each change


def explain(instance: Instance, result: Result | None, solver_name: str) -> pd.DataFrame:
    solver = choose_for_query(solver_name, instance, "explain")
    result = result or solve(instance, solver.name, "closest", None)
    point_ranks_of(instance, result)
    observed, levels = instance.observed, instance.scale.array
    rows = np.flatnonzero((result.ranks != observed) & (observed >= 0))
    old, new, optimal = observed[rows], result.ranks[rows], optimal_labels(instance, solver.name)[rows]
    if not optimal[np.arange(len(rows)), new].all():
        raise MonooptError("This result is not an optimum, so its changes are neither forced nor tie-breaks.")
    forced = ~optimal[np.arange(len(rows)), old]
    conflicts = count_conflicts(instance.order, observed, rows)
    partners = _partners(instance, rows, result.ranks == observed)
    table = pd.DataFrame(
        {
            "row": rows,
            "id": [instance.rows.id(row) for row in rows.tolist()],
            "old": levels[old],
            "new": levels[new],
            "forced": forced,
            "lowest": levels[optimal.argmax(axis=1)],
            "highest": levels[instance.n_levels - 1 - optimal[:, ::-1].argmax(axis=1)],
            "conflicts": conflicts,
            "conflicts_with": partners,
            "reason": _reasons(instance, result.ranks, rows, forced, conflicts, partners),
        }
    )
    surest_first = np.lexsort((-np.abs(new - old), -conflicts, ~forced))
    return table.iloc[surest_first].reset_index(drop=True)


def _partners(instance: Instance, rows: Ints, unchanged: Bools) -> list[tuple[int, ...]]:
    """Conflicting rows, first those that keep their label: they are why this row could not."""
    observed = instance.observed
    found = [
        instance.order.find_conflicts(rows, observed[rows], others, downwards, _NAMED)
        for others in (np.where(unchanged, observed, -1), np.where(unchanged, -1, observed))
        for downwards in (False, True)
    ]
    return [tuple([row for row in line if row >= 0][:_NAMED]) for line in np.hstack(found).tolist()]


def _reasons(
    instance: Instance,
    ranks: Ints,
    rows: Ints,
    forced: Bools,
    conflicts: Ints,
    partners: list[tuple[int, ...]],
) -> list[str]:
    observed, levels, name = instance.observed, instance.scale.levels, instance.rows.name
    lows, highs = instance.bounds.of_rows()
    # A row without a conflict of its own may have been carried along by another row's new label.
    carriers = np.maximum(
        *(instance.order.find_conflicts(rows, observed[rows], ranks, way, 1)[:, 0] for way in (False, True))
    )

    def against(row: int, other: int, labels: Ints, verb: str) -> str:
        place = "at least as good" if labels[other] < observed[row] else "no better"
        return f"{name(other)} is {place} but {verb} {levels[labels[other]]!r}"

    def cause(at: int, row: int) -> str:
        if not lows[row] <= observed[row] <= highs[row]:
            return instance.bounds.describe(instance.bounds.tightest(row, int(observed[row] > highs[row])))
        if partners[at]:
            more = conflicts[at] - len(partners[at])
            texts = [against(row, other, observed, "is labelled") for other in partners[at]]
            return "; ".join(texts + [f"and {plural(more, 'more conflict')}"] * bool(more))
        if carriers[at] >= 0:
            return against(row, carriers[at], ranks, "ends at")
        return "its old label costs no less"

    return [
        f"{'Forced' if forced[at] else 'Tie-break'}: {cause(at, row)}."
        for at, row in enumerate(rows.tolist())
    ]
