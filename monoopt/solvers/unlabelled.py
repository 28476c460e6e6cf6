"""Rows without a label, which cost nothing and so take any label that the other rows allow."""

import warnings
from dataclasses import replace

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptWarning
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.solvers.choice import named
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box
from monoopt.solvers.results import checked_result, point_ranks_of


def nearest_to(instance: Instance, result: Result, wanted: Ints) -> Result:
    """The result, with the rows that had no label as near to the ranks ``wanted`` as the others allow."""
    distance = instance.distance("l1", np.where(instance.observed < 0, wanted, -1).astype(np.int32))
    objectives: list[Costs] = [*instance.objectives, *instance.proposals(), distance]
    ranks = named("flow").optimum(instance.order, objectives, _room_left(instance, result), "lowest")
    return replace(checked_result(instance, ranks, result.solver), pick=result.pick)


def warn_of_room(instance: Instance, result: Result) -> None:
    """Say so if the labels inferred are far from the only ones that fit."""
    if instance.statement.cost_table is not None:  # such rows have costs of their own
        return
    rows = np.flatnonzero(instance.observed < 0)
    lows, highs = (ends[instance.order.point_of_row[rows]] for ends in _room_left(instance, result))
    if count := int((lows < highs).sum()):
        widest, levels = int((highs - lows).argmax()), instance.scale.levels
        way_out = ""
        if instance.order.has_criteria:
            way_out = " For a likely label, use unlabelled='predict' (--unlabelled predict)."
        warnings.warn(
            f"The data allow more than one label for {plural(count, 'row')} without one: "
            f"{instance.rows.name(rows[widest])} could be anything from {levels[lows[widest]]!r} to "
            f"{levels[highs[widest]]!r}, and was given {levels[result.ranks[rows[widest]]]!r}.{way_out}",
            MonooptWarning,
            stacklevel=4,
        )


def _room_left(instance: Instance, result: Result) -> Box:
    """The box in which the labelled rows that are no exceptions keep their new labels."""
    order, ranks, (lows, highs) = instance.order, point_ranks_of(instance, result), instance.box
    fixed = (
        order.gather(np.maximum, ((instance.observed >= 0) & ~np.asarray(result.exceptions)).astype(np.int32))
        > 0
    )
    return order.max_below(np.where(fixed, ranks, lows)), order.min_above(np.where(fixed, ranks, highs))
