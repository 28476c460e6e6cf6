"""The compiled solver: a maximum flow from the nodes that gain to the nodes above them that lose."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.order.criteria import index
from monoopt.progress import checkpoint
from monoopt.solvers.base import Solver
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.flow import transport
from monoopt.solvers.flow.pseudoflow import by_pseudoflow
from monoopt.solvers.flow.push_relabel import ENDLESS, along_arcs

_SLICE = 1 << 17  # senders between two looks at the clock
_LEAST_TRIAL = 1024  # senders by which single searches are judged
# Augmenting paths are quickest while the gains are even and the greedy flow leaves little to do.
# Past any of these marks, the pseudoflow takes over.
_MOST_PASSES = 6  # of searches through all the takers
_MOST_UNEVEN = 1000  # the greatest gain over the least
_MOST_CONTESTED = 0.5  # the share of the senders, and of the takers, that the greedy flow uses up
_LOPSIDED = 3  # times as many left on one side as on the other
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
    net = _greedy_transport(nodes, senders, takers, downwards=False)
    waiting, with_room = int(np.count_nonzero(net.supply)), int(np.count_nonzero(net.room))
    left = waiting / max(len(senders), 1), with_room / max(len(takers), 1)
    is_contested = _LEAST_LEFT < min(left) <= max(left) < 1 - _MOST_CONTESTED and len(nodes) > _LEAST_TRIAL
    downwards = False
    if is_contested and _is_lopsided_matching(nodes, waiting, with_room):
        # Searches from the side of which less is left stay small, since few of them must fail.
        is_contested, downwards = False, waiting > with_room
        if downwards:
            senders, takers = takers[::-1].copy(), senders[::-1].copy()
            net = _greedy_transport(nodes, senders, takers, downwards)
    roots: Ints = np.arange(len(senders) - 1, -1, -1)
    net = _search_singly(net, roots)  # even if contested: on rows that nearly form a chain it settles all
    net.counters[transport.CREDIT] = 0 if is_contested else _MOST_PASSES * len(takers)
    while len(roots := transport.still_waiting(net, roots)) and net.counters[transport.CREDIT] > 0:
        checkpoint("Finding the flow", len(senders) - len(roots), len(senders))
        net = _search(net, roots, together=True)
    arcs, amounts, closed = transport.read_out(net, senders, takers, len(nodes), ENDLESS)
    if downwards:
        arcs = arcs[:, ::-1].copy()
    if not len(roots):
        return Dual(arcs, amounts, None if downwards else closed)
    # What failed searches have seen is closed, so its flow stands. The rest starts afresh.
    kept, rest = closed[arcs[:, 0]], by_pseudoflow(nodes, sends & ~closed, takes & ~closed)
    return Dual(np.concatenate([arcs[kept], rest.arcs]), np.append(amounts[kept], rest.amounts))


def _is_lopsided_matching(nodes: Nodes, waiting: int, with_room: int) -> bool:
    is_lopsided = max(waiting, with_room) > _LOPSIDED * min(waiting, with_room)
    return bool(is_lopsided and not len(nodes.ties) and np.abs(nodes.gains).max() == 1)


def _are_uneven(gains: Ints) -> bool:
    greatest = max(gains.max(initial=0), -gains.min(initial=0))
    return bool(greatest > _MOST_UNEVEN and greatest // _MOST_UNEVEN > np.abs(gains[gains != 0]).min())


def _greedy_transport(nodes: Nodes, senders: Ints, takers: Ints, downwards: bool) -> transport.Transport:
    """``downwards`` mirrors the problem: the nodes that lose send to those below them that gain."""
    gains = -nodes.gains if downwards else nodes.gains
    taker_places, room = nodes.places(takers, downwards), np.maximum(-gains[takers], 0)
    with_room = index(taker_places, room > 0)
    # Sending greedily makes at most one arc for each sender and each taker.
    n_arcs = len(senders) + len(takers) + len(nodes.ties) + 64
    net = transport.Transport(
        senders=nodes.places(senders, downwards),
        takers=taker_places,
        supply=np.maximum(gains[senders], 0),
        room=room,
        with_room=with_room,
        unseen=index(taker_places) if len(nodes.ties) else (with_room[0].copy(), *with_room[1:]),
        arcs=np.empty((n_arcs, 3), dtype=np.int32),
        amounts=np.empty(n_arcs, dtype=np.int64),
        first_in=np.full(len(takers), -1, dtype=np.int32),
        found_no_room=np.zeros(len(senders), dtype=bool),
        forest=np.full((len(senders), 3), transport.UNSEEN, dtype=np.int32),
        seen_by=np.full(len(takers), -1, dtype=np.int32),
        queue=np.empty(1 << len(senders).bit_length(), dtype=np.int32),
        seen_senders=np.empty(len(senders), dtype=np.int32),
        seen_takers=np.empty(len(takers), dtype=np.int32),
        counters=np.array([0, -1, 0, 0]),
    )
    if len(nodes.ties):
        tails, heads = nodes.ties.T
        transport.add_ties(net, np.searchsorted(senders, tails), np.searchsorted(takers, heads), ENDLESS)
    for stop in range(len(senders), 0, -_SLICE):
        checkpoint("Finding the flow", len(senders) - stop, 2 * len(senders))
        transport.send_greedily(net, max(0, stop - _SLICE), stop)
    return net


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
    while net.counters[transport.ARCS_FULL]:
        net.counters[transport.ARCS_FULL] = 0
        net = net._replace(arcs=np.vstack([net.arcs] * 2), amounts=np.tile(net.amounts, 2))
        transport.search(net, roots, together)
    return net
