"""Maximum flow from senders to the takers above them, with no arc stored until it carries flow.

Two trees index the takers: those with room, and those that the present search has not seen. A search grows
a forest from senders with supply left: up to a full taker, back along its incoming flow to other senders,
and so on until one of them finds room. What a failed search has seen is in the lowest optimal upper set,
and stays switched off for good.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.order.tree import Tree, first_above, next_above, switch_off, switch_on

SENDER, TAKER, NEXT = 0, 1, 2  # the columns of ``arcs``
ROOT, VIA, CURSOR = 0, 1, 2  # the columns of ``forest``
USED, RECYCLED, CREDIT, ARCS_FULL = 0, 1, 2, 3  # the entries of ``counters``
UNSEEN, CUT_OFF = -1, -2  # in place of a root

# A sender sees this many takers and then queues again, so that no tree swallows the takers of all others.
_TAKERS_A_TURN = 2
# Each sender adds this many steps to what single searches may waste. Past that, senders search together.
_CREDIT_A_SENDER = 1


class Transport(NamedTuple):
    senders: Ints  # coordinates
    takers: Ints
    supply: Ints
    room: Ints
    with_room: Tree
    unseen: Tree
    arcs: Ints  # linked, for each taker, from ``first_in``
    amounts: Ints
    first_in: Ints
    found_no_room: Bools  # a sender that once found no room never will
    forest: Ints
    seen_by: Ints  # for each taker, the sender that saw it, or -1
    queue: Ints
    seen_senders: Ints
    seen_takers: Ints
    counters: Ints


@step
def _add_flow(net: Transport, sender: int, taker: int, amount: int, merge: bool) -> None:
    arc = net.first_in[taker]
    if arc >= 0 and net.arcs[arc, SENDER] == sender and merge:
        net.amounts[arc] += amount
        return
    arc = net.counters[RECYCLED]
    if arc >= 0:
        net.counters[RECYCLED] = net.arcs[arc, NEXT]
    else:
        arc = net.counters[USED]
        net.counters[USED] += 1
    net.arcs[arc, SENDER], net.arcs[arc, TAKER], net.arcs[arc, NEXT] = sender, taker, net.first_in[taker]
    net.amounts[arc], net.first_in[taker] = amount, arc


@step
def _deliver(net: Transport, sender: int, taker: int, amount: int) -> None:
    _add_flow(net, sender, taker, amount, True)
    net.room[taker] -= amount
    if net.room[taker] == 0:
        switch_off(net.with_room, taker)


@kernel
def add_ties(net: Transport, senders: Ints, takers: Ints, endless: int) -> None:
    """A tie is a flow too large to be taken back, so a search can always pass it in both directions."""
    for tie in range(len(senders)):
        _add_flow(net, senders[tie], takers[tie], endless, False)


@kernel
def send_greedily(net: Transport, start: int, stop: int) -> None:
    """From the top down, each sender fills the lowest takers above it."""
    for sender in range(stop - 1, start - 1, -1):
        taker = first_above(net.with_room, net.senders, sender) if net.supply[sender] > 0 else 0
        while taker >= 0 and net.supply[sender] > 0:
            amount = min(net.supply[sender], net.room[taker])
            _deliver(net, sender, taker, amount)
            net.supply[sender] -= amount
            if net.supply[sender] > 0:
                taker = next_above(net.with_room, net.senders, sender, taker)
        net.found_no_room[sender] = taker < 0


@step
def _bottleneck(net: Transport, sender: int) -> int:
    """How much the path from the root can bring to ``sender``. A path found broken is marked so."""
    amount, length, on_path = net.supply[net.forest[sender, ROOT]], 1, sender
    while amount > 0 and net.forest[on_path, VIA] >= 0:
        arc = net.forest[on_path, VIA]
        amount = min(amount, net.amounts[arc]) if net.forest[on_path, ROOT] >= 0 else 0
        on_path, length = net.seen_by[net.arcs[arc, TAKER]], length + 1
    while amount == 0 and sender != on_path:
        net.forest[sender, ROOT] = CUT_OFF
        sender = net.seen_by[net.arcs[net.forest[sender, VIA], TAKER]]
    if net.counters[USED] + length > len(net.amounts):
        net.counters[ARCS_FULL] = 1
        return 0
    return amount


@step
def _augment(net: Transport, sender: int) -> bool:
    """Reroute flow from the sender's root into the room above the sender. Was there any such room?"""
    taker = first_above(net.with_room, net.senders, sender)
    found_room = taker >= 0
    while taker >= 0:
        carried = _bottleneck(net, sender)
        if carried == 0:
            return True
        amount = min(carried, net.room[taker])
        _deliver(net, sender, taker, amount)
        on_path = sender
        while net.forest[on_path, VIA] >= 0:
            arc = net.forest[on_path, VIA]
            net.amounts[arc] -= amount
            on_path = net.seen_by[net.arcs[arc, TAKER]]
            _add_flow(net, on_path, net.arcs[arc, TAKER], amount, True)
        net.supply[on_path] -= amount
        if amount == carried:
            return True
        taker = next_above(net.with_room, net.senders, sender, taker)
    net.found_no_room[sender] = True
    return found_room


@step
def _plant(net: Transport, sender: int, root: int, via: int, n_senders: int) -> None:
    net.forest[sender, ROOT], net.forest[sender, VIA], net.forest[sender, CURSOR] = root, via, 0
    net.seen_senders[n_senders] = sender


@step
def _search(net: Transport, n_roots: int, credit: int) -> int:
    """Grow a forest from the first ``n_roots`` of ``seen_senders``. Return the steps that were wasted."""
    forest, arcs, queue = net.forest, net.arcs, net.queue
    ring = len(queue) - 1  # its length is a power of two
    moved = False
    for at in range(n_roots):
        root = queue[at] = net.seen_senders[at]
        _plant(net, root, root, -1, at)
        if not net.found_no_room[root]:
            moved |= _augment(net, root)
    n_senders, n_takers, head, tail = n_roots, 0, 0, n_roots
    while head < tail and n_takers <= credit and not net.counters[ARCS_FULL]:
        sender = queue[head & ring]
        head += 1
        root = forest[sender, ROOT]
        for turn in range(_TAKERS_A_TURN):
            if root < 0 or net.supply[root] == 0 or not net.found_no_room[sender]:
                break
            if forest[sender, CURSOR] == 0:
                taker = first_above(net.unseen, net.senders, sender)
            else:
                taker = next_above(net.unseen, net.senders, sender, forest[sender, CURSOR])
            if taker < 0:
                break
            switch_off(net.unseen, taker)
            forest[sender, CURSOR], net.seen_by[taker], net.seen_takers[n_takers] = taker + 1, sender, taker
            n_takers += 1
            _unlink_empty_arcs(net, taker)
            arc = net.first_in[taker]
            while arc >= 0 and net.supply[root] > 0:
                other = arcs[arc, SENDER]
                if forest[other, ROOT] == UNSEEN:
                    _plant(net, other, root, arc, n_senders)
                    queue[tail & ring] = other
                    n_senders, tail = n_senders + 1, tail + 1
                    if not net.found_no_room[other]:
                        moved |= _augment(net, other)
                arc = arcs[arc, NEXT]
            if turn == _TAKERS_A_TURN - 1:
                queue[tail & ring] = sender
                tail += 1
    if head == tail and not moved:
        return 0
    for at in range(n_senders):
        forest[net.seen_senders[at], ROOT] = UNSEEN
    for at in range(n_takers):
        net.seen_by[net.seen_takers[at]] = -1
        switch_on(net.unseen, net.takers, net.seen_takers[at])
    return max(n_takers, n_senders)


@step
def _unlink_empty_arcs(net: Transport, taker: int) -> None:
    arc, before = net.first_in[taker], -1
    while arc >= 0:
        after = net.arcs[arc, NEXT]
        if net.amounts[arc] > 0:
            before = arc
        else:
            if before < 0:
                net.first_in[taker] = after
            else:
                net.arcs[before, NEXT] = after
            net.arcs[arc, NEXT], net.counters[RECYCLED] = net.counters[RECYCLED], arc
        arc = after


@kernel
def search(net: Transport, roots: Ints, together: bool) -> None:
    """Search from all the roots at once, or from one at a time for as long as the credit lasts."""
    at = 0
    while at < len(roots) and not net.counters[ARCS_FULL]:
        n_roots = 0
        for root in roots[at : len(roots) if together else at + 1]:
            if net.supply[root] > 0 and net.forest[root, ROOT] == UNSEEN:
                net.seen_senders[n_roots] = root
                n_roots += 1
        if n_roots > 0:
            net.counters[CREDIT] -= _search(
                net, n_roots, len(net.takers) if together else net.counters[CREDIT]
            )
        if together:
            return
        if n_roots == 0 or net.counters[CREDIT] <= 0:
            net.counters[CREDIT] = max(net.counters[CREDIT], 0) + _CREDIT_A_SENDER
            at += 1


@kernel
def still_waiting(net: Transport, roots: Ints) -> Ints:
    """The roots that have supply left and have not failed."""
    waiting, size = np.empty_like(roots), 0
    for root in roots:
        waiting[size] = root
        size += net.supply[root] > 0 and net.forest[root, ROOT] == UNSEEN
    return waiting[:size]


@kernel
def read_out(
    net: Transport, senders: Ints, takers: Ints, n_nodes: int, endless: int
) -> tuple[Ints, Ints, Bools]:
    """The arcs between nodes, their amounts, and the nodes that failed searches have seen."""
    used = net.counters[USED]
    arcs, amounts, size = np.empty((used, 2), np.int32), np.empty(used, np.int64), 0
    for arc in range(used):
        arcs[size, 0], arcs[size, 1] = senders[net.arcs[arc, SENDER]], takers[net.arcs[arc, TAKER]]
        amounts[size] = net.amounts[arc] - endless * (net.amounts[arc] > endless // 2)
        size += amounts[size] != 0
    inside = np.zeros(n_nodes, np.bool_)
    for sender in range(len(senders)):
        inside[senders[sender]] = net.forest[sender, ROOT] != UNSEEN
    for taker in range(len(takers)):
        inside[takers[taker]] |= net.seen_by[taker] >= 0
    return arcs[:size], amounts[:size], inside
