"""A problem's settings in words, with costs and caps in level names."""

import numpy as np

from monoopt.messages import plural
from monoopt.model.loss import Loss
from monoopt.order.criteria import CriteriaOrder
from monoopt.order.graph import GraphOrder
from monoopt.solvers.bounds import EVERY_ROW
from monoopt.solvers.instance import Instance


def describe(instance: Instance) -> dict[str, str]:
    levels, order = instance.scale.levels, instance.order
    facts = {"Scale": f"{instance.scale} (worst to best)"}
    if isinstance(order, CriteriaOrder):
        facts["Criteria"] = ", ".join(
            f"{column.name} ({'less' if column.decreasing else 'more'} is better)"
            if column.levels is None or isinstance(column.levels, np.ndarray)
            else f"{column.name} ({' < '.join(map(str, column.levels[:: -1 if column.decreasing else 1]))})"
            for column in order.columns
        )
        facts["Segments"] = ", ".join(map(str, order.segments))
    elif isinstance(order, GraphOrder):
        facts["Order"] = f"a graph with {plural(len(order.edges[0]), 'edge')}"
    losses = ["a cost table"] * (instance.cost_table is not None)
    losses += [_in_level_names(loss, levels) for loss in instance.losses]
    facts["Loss"] = losses[0] + ", summed over each row's votes" * (instance.votes is not None)
    facts["Then"] = "; then ".join(losses[1:])
    facts["Caps"] = "; ".join(_cap(instance, kind) for kind in instance.bounds.caps)
    kinds = [kind for kind, _ in instance.bounds.rules()]
    tallies = {
        "pinned": kinds.count("pin") + kinds.count("fixed"),
        "with a lower bound": kinds.count("lower"),
        "with an upper bound": kinds.count("upper"),
    }
    facts["Bounds"] = ", ".join(f"{plural(count, 'row')} {what}" for what, count in tallies.items() if count)
    facts["Constraints"] = "; ".join(rule.text for rule in instance.side_rules)
    if 0 < (unlabelled := int((instance.observed < 0).sum())) < order.n_rows:
        facts["Unlabelled"] = f"{plural(unlabelled, 'row')}, labelled from the others"
    return {heading: text for heading, text in facts.items() if text}


def _in_level_names(loss: Loss, levels: tuple[object, ...]) -> str:
    top = len(levels) - 1
    moves = dict.fromkeys([(0, 1), (1, 0), (0, top), (top, 0)] if top else [])
    costs = ", ".join(f"{levels[old]} to {levels[new]} costs {loss.matrix[old, new]}" for old, new in moves)
    return f"{loss.name} ({costs})" if costs else loss.name


def _cap(instance: Instance, kind: str) -> str:
    levels = instance.scale.levels[:: 1 if kind == "max_up" else -1]
    farthest = levels[min(instance.bounds.caps[kind], len(levels) - 1)]
    limit = "at best" if kind == "max_up" else "at worst"
    return f"{instance.bounds.describe((kind, EVERY_ROW))} ({levels[0]} ends {limit} at {farthest})"
