"""Maximum flow on listed arcs, such as a graph's own edges."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.order import traversal
from monoopt.progress import checkpoint
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.flow import push_relabel

ENDLESS = 2**62  # a tie is an arc that starts with this flow, so that it stays open both ways


def residual(arcs: Ints, flows: Ints, excess: Ints) -> push_relabel.Residual:
    ends = np.ascontiguousarray(arcs).reshape(-1)
    return push_relabel.Residual(ends, *traversal.group_by(ends, len(excess)), flows, excess)


def along_arcs(nodes: Nodes) -> Dual:
    arcs = np.concatenate([nodes.arcs, nodes.ties])
    flows = np.zeros(len(arcs), dtype=np.int64)
    flows[len(nodes.arcs) :] = ENDLESS
    net = residual(arcs, flows, nodes.gains.copy())
    push_relabel.sweep_up(net)
    _push(net)
    return _dual(arcs, flows)


def _push(net: push_relabel.Residual) -> None:
    supply = net.excess.clip(0).sum()
    while push_relabel.push_excess(net):
        checkpoint("Finding the flow", supply - net.excess.clip(0).sum(), supply)


def _dual(arcs: Ints, flows: Ints) -> Dual:
    flows[flows > ENDLESS // 2] -= ENDLESS
    return Dual(arcs[flows != 0], flows[flows != 0])
