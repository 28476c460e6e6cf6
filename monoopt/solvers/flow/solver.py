"""The compiled solver: a maximum flow from the nodes that gain to the nodes above them that lose."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.order.criteria import index
from monoopt.progress import checkpoint
from monoopt.solvers.base import Solver
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.flow import transport
from monoopt.solvers.flow.by_pseudoflow import by_pseudoflow
from monoopt.solvers.flow.listed_arcs import ENDLESS, along_arcs

_SLICE = 1 << 17  # senders between two looks at the clock
_LEAST_TRIAL = 1024  # senders by which single searches are judged
# Augmenting paths are quickest while the gains are even and the greedy flow leaves little to do.
# Past any of these marks, the pseudoflow takes over.
_MOST_PASSES = 6  # of searches through all the takers
_MOST_UNEVEN = 1000  # the greatest gain over the least
_MOST_CONTESTED = 0.5  # the share of the senders, and of the takers, that the greedy flow uses up
_LEAST_LEFT = 0.01  # with a smaller share of either left, there are few paths still to find


class FlowSolver(Solver):
    name = "flow"

    def cut(self, nodes: Nodes) -> Dual:
        return _by_dominance(nodes) if nodes.implicit else along_arcs(nodes)


def _by_dominance(nodes: Nodes) -> Dual:
    sends, takes = nodes.gains > 0, nodes.gains < 0
    if len(nodes.ties):
        sends[nodes.ties[:, 0]] = takes[nodes.ties[:, 1]] = True
    if _are_uneven(nodes.gains):
        return by_pseudoflow(nodes, sends, takes)
    senders, takers = np.flatnonzero(sends), np.flatnonzero(takes)
    net = _empty_transport(nodes, senders, takers)
    if len(nodes.ties):
        tails, heads = nodes.ties.T
        transport.add_ties(net, np.searchsorted(senders, tails), np.searchsorted(takers, heads), ENDLESS)
    for stop in range(len(senders), 0, -_SLICE):
        checkpoint("Finding the flow", len(senders) - stop, 2 * len(senders))
        transport.send_greedily(net, max(0, stop - _SLICE), stop)
    left = [np.count_nonzero(amounts) / max(len(amounts), 1) for amounts in (net.supply, net.room)]
    is_contested = _LEAST_LEFT < min(left) <= max(left) < 1 - _MOST_CONTESTED and len(nodes) > _LEAST_TRIAL
    roots: Ints = np.arange(len(senders) - 1, -1, -1)
    net = _search_singly(net, roots)  # even if contested: on rows that nearly form a chain it settles all
    net.counters[transport.CREDIT] = 0 if is_contested else _MOST_PASSES * len(takers)
    while len(roots := transport.still_waiting(net, roots)) and net.counters[transport.CREDIT] > 0:
        checkpoint("Finding the flow", len(senders) - len(roots), len(senders))
        net = _search(net, roots, together=True)
    dual = Dual(*transport.read_out(net, senders, takers, len(nodes), ENDLESS))
    if not len(roots):
        return dual
    # What failed searches have seen is closed, so its flow stands. The rest starts afresh.
    assert dual.inside is not None
    kept, rest = (
        dual.inside[dual.arcs[:, 0]],
        by_pseudoflow(nodes, sends & ~dual.inside, takes & ~dual.inside),
    )
    return Dual(np.concatenate([dual.arcs[kept], rest.arcs]), np.append(dual.amounts[kept], rest.amounts))


def _are_uneven(gains: Ints) -> bool:
    greatest = max(gains.max(initial=0), -gains.min(initial=0))
    return bool(greatest > _MOST_UNEVEN and greatest // _MOST_UNEVEN > np.abs(gains[gains != 0]).min())


def _empty_transport(nodes: Nodes, senders: Ints, takers: Ints) -> transport.Transport:
    taker_places, room = nodes.places(takers), np.maximum(-nodes.gains[takers], 0)
    with_room = index(taker_places, room > 0)
    # Sending greedily makes at most one arc for each sender and each taker.
    n_arcs = len(senders) + len(takers) + len(nodes.ties) + 64
    return transport.Transport(
        senders=nodes.places(senders),
        takers=taker_places,
        supply=np.maximum(nodes.gains[senders], 0),
        room=room,
        with_room=with_room,
        unseen=index(taker_places) if len(nodes.ties) else (with_room[0].copy(), *with_room[1:]),
        arcs=np.empty((n_arcs, 3), dtype=np.int32),
        amounts=np.empty(n_arcs, dtype=np.int64),
        first_in=np.full(len(takers), -1, dtype=np.int32),
        dry=np.zeros(len(senders), dtype=bool),
        forest=np.full((len(senders), 3), transport.UNSEEN, dtype=np.int32),
        seen_by=np.full(len(takers), -1, dtype=np.int32),
        queue=np.empty(1 << len(senders).bit_length(), dtype=np.int32),
        seen_senders=np.empty(len(senders), dtype=np.int32),
        seen_takers=np.empty(len(takers), dtype=np.int32),
        counters=np.array([0, -1, 0, 0]),
    )


def _search_singly(net: transport.Transport, roots: Ints) -> transport.Transport:
    """One sender at a time, for as long as that settles most of those who try."""
    size = min(_SLICE, max(_LEAST_TRIAL, len(roots) // 16))
    for start in range(0, len(roots), size):
        checkpoint("Finding the flow", len(roots) + start, 2 * len(roots))
        trying = transport.still_waiting(net, roots[start : start + size])
        net = _search(net, roots[start : start + size], together=False)
        if 2 * len(transport.still_waiting(net, trying)) > len(trying):
            break
    return net


def _search(net: transport.Transport, roots: Ints, together: bool) -> transport.Transport:
    transport.search(net, roots, together)
    while net.counters[transport.CRAMPED]:
        net.counters[transport.CRAMPED] = 0
        net = net._replace(arcs=np.vstack([net.arcs] * 2), amounts=np.tile(net.amounts, 2))
        transport.search(net, roots, together)
    return net
