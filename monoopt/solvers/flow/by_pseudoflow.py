"""Set up `pseudoflow` for some nodes, run it, and read its flow."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.order.criteria import index
from monoopt.order.traversal import group_by
from monoopt.progress import checkpoint
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.flow import pseudoflow
from monoopt.solvers.flow.pseudoflow import CURSOR, HEIGHT, LABEL, PARENT, SENDER, TAKER

_SLICE = 1 << 18  # steps between two looks at the clock


def by_pseudoflow(nodes: Nodes, sends: Bools, takes: Bools) -> Dual:
    """An optimal flow among the nodes that send or take. A tie must hold two of them, or none."""
    forest = _bare_forest(nodes, sends, takes)
    pseudoflow.plant(forest)
    top = 1
    while (top := pseudoflow.grow(forest, top, _SLICE)) >= 0:
        checkpoint("Finding the flow", 0, 0)
    children = np.flatnonzero(forest.flows).astype(np.int32)
    parents = forest.links[children, PARENT]
    # Nodes are numbered from the bottom up, so flow towards a lower one runs back along a tie.
    signs = np.where(forest.points_up[children] == (children < parents), 1, -1)
    return Dual(np.sort(np.column_stack([children, parents])), forest.flows[children] * signs)


def _bare_forest(nodes: Nodes, sends: Bools, takes: Bools) -> pseudoflow.Forest:
    def placed(chosen: Ints, labels: Ints) -> Ints:
        return np.column_stack([nodes.places(chosen), HEIGHT - labels[chosen]])

    senders, takers, count = np.flatnonzero(sends), np.flatnonzero(takes), len(nodes)
    excess = np.where(sends | takes, nodes.gains, 0)
    links = np.full((count, pseudoflow.N_COLUMNS), -1, dtype=np.int32)
    links[:, LABEL] = labels = (excess > 0).astype(np.int32)
    links[:, CURSOR] = 0
    links[~(sends | takes), LABEL] = pseudoflow.LIFTED
    links[senders, SENDER], links[takers, TAKER] = np.arange(len(senders)), np.arange(len(takers))
    first_tie, ties = group_by(nodes.ties[:, 1].copy(), count)
    queues = np.zeros((count + 3, 3), dtype=np.int32)
    queues[:, 0] = -1
    return pseudoflow.Forest(
        senders=placed(senders, labels),
        takers=takers.astype(np.int32),
        tree=index(placed(takers, labels)),
        first_tie=first_tie,
        tie_tails=nodes.ties[ties, 0],
        links=links,
        excess=excess,
        flows=np.zeros(count, dtype=np.int64),
        points_up=np.zeros(count, dtype=bool),
        queues=queues,
    )
