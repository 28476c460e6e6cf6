"""Maximum flow by Hochbaum's pseudoflow algorithm (2008), on arcs that only the dominance index knows.

The nodes form a forest, whose arcs alone carry flow, and whose roots alone hold excess or room. A tree with
excess hangs itself under a node one label nearer to room, and passes all its excess on at once. So the work
hardly depends on how uneven the gains are, where augmenting paths each move only their smallest amount.

A taker's label is one more coordinate of the index, so that one query finds a taker above with a lower label.
"""

from typing import NamedTuple

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.jit import kernel, step
from monoopt.order.criteria import index
from monoopt.order.traversal import group_by
from monoopt.order.tree import TOP, Tree, first_above, lower_last_coordinate, next_above, switch_off
from monoopt.progress import checkpoint
from monoopt.solvers.cuts.nodes import Dual, Nodes

# The columns of ``links``. SENDER and TAKER are a node's places among those, or -1.
PARENT, CHILD, NEXT, BEFORE, LABEL, CURSOR, SCAN, QUEUED, SENDER, TAKER, REFERRED, N_COLUMNS = range(12)
LIFTED = -1  # the label of a node that can reach no room
HEIGHT = TOP - 1  # the last coordinate of a taker with the label 0
_SLICE = 1 << 18  # steps between two looks at the clock


class Forest(NamedTuple):
    senders: Ints  # coordinates, and a last column for the label sought
    takers: Ints  # nodes
    tree: Tree  # the dominance index of the takers
    first_tie: Ints  # a tie's head may always send to its tail
    tie_tails: Ints
    links: Ints
    excess: Ints
    flows: Ints  # on the arc between a node and its parent
    points_up: Bools  # does that arc lead to the parent?
    queues: Ints  # for each label: the first and the last root with excess, and the number of nodes


def by_pseudoflow(nodes: Nodes, sends: Bools, takes: Bools) -> Dual:
    """An optimal flow among the nodes that send or take. A tie must hold two of them, or none."""
    forest = _bare_forest(nodes, sends, takes)
    plant(forest)
    top = 1
    while (top := grow(forest, top, _SLICE)) >= 0:
        checkpoint("Finding the flow", 0, 0)
    children = np.flatnonzero(forest.flows).astype(np.int32)
    parents = forest.links[children, PARENT]
    # Nodes are numbered from the bottom up, so flow towards a lower one runs back along a tie.
    signs = np.where(forest.points_up[children] == (children < parents), 1, -1)
    return Dual(np.sort(np.column_stack([children, parents])), forest.flows[children] * signs)


def _bare_forest(nodes: Nodes, sends: Bools, takes: Bools) -> Forest:
    def placed(chosen: Ints, labels: Ints) -> Ints:
        return np.column_stack([nodes.places(chosen), HEIGHT - labels[chosen]])

    senders, takers, count = np.flatnonzero(sends), np.flatnonzero(takes), len(nodes)
    excess = np.where(sends | takes, nodes.gains, 0)
    links = np.full((count, N_COLUMNS), -1, dtype=np.int32)
    links[:, LABEL] = labels = (excess > 0).astype(np.int32)
    links[:, CURSOR] = 0
    links[~(sends | takes), LABEL] = LIFTED
    links[senders, SENDER], links[takers, TAKER] = np.arange(len(senders)), np.arange(len(takers))
    first_tie, ties = group_by(nodes.ties[:, 1].copy(), count)
    queues = np.zeros((count + 3, 3), dtype=np.int32)
    queues[:, 0] = -1
    return Forest(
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


@step
def _attach(links: Ints, child: int, parent: int) -> None:
    first = links[parent, CHILD]
    links[child, PARENT], links[child, NEXT], links[child, BEFORE] = parent, first, -1
    links[parent, CHILD] = child
    if first >= 0:
        links[first, BEFORE] = child


@step
def _detach(links: Ints, child: int) -> None:
    before, after = links[child, BEFORE], links[child, NEXT]
    if before >= 0:
        links[before, NEXT] = after
    else:
        links[links[child, PARENT], CHILD] = after
    if after >= 0:
        links[after, BEFORE] = before
    links[child, PARENT] = -1


@step
def _enqueue(forest: Forest, root: int) -> None:
    links, queues = forest.links, forest.queues
    label, links[root, QUEUED] = links[root, LABEL], -1
    if queues[label, 0] < 0:
        queues[label, 0] = root
    else:
        links[queues[label, 1], QUEUED] = root
    queues[label, 1] = root


@step
def _take_turns(forest: Forest, sender: int, taker: int) -> int:
    """A taker that already holds excess refers senders to the later takers, each in its turn.

    Else senders with the same takers above them would all visit each of those, in quadratic time.
    """
    node = forest.takers[taker]
    if forest.excess[node] <= 0:
        return taker
    other = next_above(forest.tree, forest.senders, sender, max(forest.links[node, REFERRED], taker) + 1)
    forest.links[node, REFERRED] = other
    return max(other, taker)


@step
def _lower_neighbour(forest: Forest, node: int, label: int) -> int:
    """A node with the next lower label to which this one can send, or -1."""
    links, sender, cursor = forest.links, forest.links[node, SENDER], forest.links[node, CURSOR]
    if sender >= 0 and label > 0 and cursor < len(forest.takers):
        forest.senders[sender, -1] = HEIGHT - (label - 1)
        if cursor == 0:
            taker = first_above(forest.tree, forest.senders, sender)
        else:
            taker = next_above(forest.tree, forest.senders, sender, cursor)
        links[node, CURSOR] = taker if taker >= 0 else len(forest.takers)
        if taker >= 0:
            return forest.takers[_take_turns(forest, sender, taker)]
    if len(forest.tie_tails) > 0 and label > 0:
        for tie in range(forest.first_tie[node], forest.first_tie[node + 1]):
            if links[forest.tie_tails[tie], LABEL] == label - 1:
                return forest.tie_tails[tie]
    return -1


@step
def _relabel(forest: Forest, node: int, label: int) -> None:
    links, taker = forest.links, forest.links[node, TAKER]
    forest.queues[links[node, LABEL], 2] -= 1
    links[node, LABEL], links[node, CURSOR] = label, 0
    if label != LIFTED:
        forest.queues[label, 2] += 1
    if taker >= 0 and label == LIFTED:
        switch_off(forest.tree, taker)
    elif taker >= 0:
        lower_last_coordinate(forest.tree, taker, HEIGHT - label)


@step
def _merge(forest: Forest, root: int, node: int, parent: int) -> None:
    """Hang the root's tree from ``node`` under ``parent``, and push its excess towards the new root."""
    links, excess, flows, points_up = forest.links, forest.excess, forest.flows, forest.points_up
    flow, is_up = 0, True
    while node >= 0:
        former = links[node, PARENT]
        if former >= 0:
            _detach(links, node)
        _attach(links, node, parent)
        flow, flows[node] = flows[node], flow
        is_up, points_up[node] = not points_up[node], is_up
        parent, node = node, former
    node, had_excess = root, True
    while links[node, PARENT] >= 0 and excess[node] > 0:
        parent = links[node, PARENT]
        amount = excess[node] if points_up[node] else min(excess[node], flows[node])
        had_excess = excess[parent] > 0
        flows[node] += amount if points_up[node] else -amount
        excess[node] -= amount
        excess[parent] += amount
        if excess[node] > 0:
            _detach(links, node)
            _enqueue(forest, node)
        node = parent
    if excess[node] > 0 and not had_excess:
        _enqueue(forest, node)


@step
def _process(forest: Forest, root: int, label: int) -> int:
    """Merge the tree from one of its nodes with the root's label, or else raise those. Return the steps."""
    links, node, is_new, steps = forest.links, root, True, 0
    is_cut_off = label > 0 and forest.queues[label - 1, 2] == 0
    while node >= 0:
        if is_new:
            links[node, SCAN], steps = links[node, CHILD], steps + 1
            neighbour = -1 if is_cut_off else _lower_neighbour(forest, node, label)
            if neighbour >= 0:
                _merge(forest, root, node, neighbour)
                return steps
        child = links[node, SCAN]
        while child >= 0 and links[child, LABEL] != label and not is_cut_off:
            child = links[child, NEXT]
        is_new = child >= 0
        if is_new:
            links[node, SCAN], node = links[child, NEXT], child
        else:
            _relabel(forest, node, LIFTED if is_cut_off else label + 1)
            node = links[node, PARENT]
    if not is_cut_off:
        _enqueue(forest, root)
    return steps


@kernel
def plant(forest: Forest) -> None:
    """Each node is a tree. The highest senders go first, since they have the fewest takers to choose from."""
    for node in range(len(forest.excess) - 1, -1, -1):
        if forest.links[node, LABEL] != LIFTED:
            forest.queues[forest.links[node, LABEL], 2] += 1
        if forest.excess[node] > 0:
            _enqueue(forest, node)


@kernel
def grow(forest: Forest, top: int, steps: int) -> int:
    """Work for about so many steps. ``top`` bounds the labels in the queues; return it, or -1 once done.

    Roots with the labels 0 and 1 go first, which settles the excess that has room right above it. After
    that the highest go first, which soon cuts off what can reach no room.
    """
    queues = forest.queues
    while steps > 0:
        while top >= 0 and queues[top, 0] < 0:
            top -= 1
        if top < 0:
            break
        label = 0 if queues[0, 0] >= 0 else 1 if queues[1, 0] >= 0 else top
        root = queues[label, 0]
        queues[label, 0] = forest.links[root, QUEUED]
        steps -= _process(forest, root, label)
        top = max(top, label + 1)
    return top
