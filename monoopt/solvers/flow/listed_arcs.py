"""Maximum flow on listed arcs: a graph's own edges, or arcs that are added as cuts break them."""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.order import traversal
from monoopt.order.graph import NO_PLACES, no_tree
from monoopt.progress import checkpoint
from monoopt.solvers.broken_pairs import broken_pairs
from monoopt.solvers.flow import push_relabel
from monoopt.solvers.nodes import Dual, Nodes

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


def along_arcs_on_demand(nodes: Nodes, start: Dual) -> Dual:
    """Finish a flow. It is optimal once its lowest or its highest cut breaks no pair."""
    arcs, excess = np.concatenate([start.arcs, nodes.ties]), nodes.excess(start)
    flows = np.append(start.amounts + ENDLESS * (start.amounts < 0), np.full(len(nodes.ties), ENDLESS))
    rng = np.random.default_rng(0)
    broken = [broken_pairs(nodes, nodes.gains > 0, rng)]
    while True:
        arcs = np.concatenate([arcs, *broken])
        flows = np.pad(flows, (0, len(arcs) - len(flows)))
        _push(residual(arcs, flows, excess))
        tails, heads = np.concatenate([arcs, arcs[flows > 0, ::-1]]).T.copy()
        cuts = _reached(excess > 0, tails, heads), ~_reached(excess < 0, heads, tails)
        broken = [broken_pairs(nodes, true, rng) for true in cuts]
        if not all(map(len, broken)):
            return _dual(arcs, flows)


def _push(net: push_relabel.Residual) -> None:
    supply = net.excess.clip(0).sum()
    while push_relabel.push_excess(net):
        checkpoint("Finding the flow", supply - net.excess.clip(0).sum(), supply)


def _reached(given: Bools, tails: Ints, heads: Ints) -> Bools:
    traversal.spread(given, tails, heads, no_tree(), NO_PLACES)
    return given


def _dual(arcs: Ints, flows: Ints) -> Dual:
    flows[flows > ENDLESS // 2] -= ENDLESS
    return Dual(arcs[flows != 0], flows[flows != 0])
