"""The flow solver's cut, for gains that may be too large for its 64-bit sums."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.compiling.jit import kernel
from monoopt.limits import MAX_COST
from monoopt.order.criteria import index
from monoopt.order.tree import Tree, first_above, next_above
from monoopt.solvers.choice import named
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual, Nodes

_ROOM = MAX_COST // 2
_ARCS_A_NODE = 10  # the most that are listed
_LEAST_LISTED = 5000  # nodes. On fewer, searches are as quick
_UNEVEN = 64  # so are they while all gains stay below this


class Flow(NamedTuple):
    """Positive integers of any size, on arcs (tail, head) that lead upwards."""

    arcs: Ints
    amounts: Array

    @classmethod
    def joined(cls, flows: Sequence["Flow"]) -> "Flow":
        return cls(
            np.concatenate([NO_ARCS, *(flow.arcs for flow in flows)]),
            np.concatenate([np.empty(0, dtype=np.int64), *(flow.amounts for flow in flows)]),
        )


def as_integers(whole: Floats, total: float) -> Array:
    """Whole floats as 64-bit integers if sums up to ``total`` fit, and else as Python's own."""
    return (
        whole.astype(np.int64) if total < _ROOM else np.fromiter(map(int, whole.tolist()), object, len(whole))
    )


def heaviest_upper_set(nodes: Nodes) -> tuple[Bools, Flow]:
    """The least upper set of the greatest gain, and a flow that proves it.

    Large gains are solved by their leading bits first. The other bits add less than one leading unit for each
    node, so no amount and no excess can change by more than that in all. Whatever lies beyond is settled and
    set aside. That leaves smaller gains with the same best sets, and the last cut is exact.
    """
    gains, settled = nodes.gains, []
    while gains.dtype == object and (shift := (np.abs(gains).sum() // _ROOM).bit_length()):
        coarse = replace(nodes, gains=(gains >> shift).astype(np.int64))
        dual, reach = named("flow").cut(_listed_if_sparse(coarse)), len(nodes) + 1
        kept = np.minimum(dual.amounts, reach)
        beyond = dual.amounts > reach
        settled.append(Flow(dual.arcs[beyond], (dual.amounts[beyond] - reach).astype(object) << shift))
        coarse.gains = coarse.excess(dual).clip(-reach, reach)
        gains = (coarse.excess(Dual(dual.arcs, -kept)).astype(object) << shift) + (gains & (1 << shift) - 1)
    nodes = replace(nodes, gains=gains.astype(np.int64))
    listed = _listed_if_sparse(nodes)
    dual, all_take_part = named("flow").cut(listed), nodes.gains.all()
    upper = dual.inside
    if upper is None or not all_take_part:
        upper = (listed if all_take_part else nodes).implied(
            nodes.excess(dual) > 0, dual.arcs, downwards=False
        )
    return upper, Flow.joined([*settled, Flow(dual.arcs, dual.amounts)])


def _listed_if_sparse(nodes: Nodes) -> Nodes:
    """The nodes with an arc from each that gains to each above it that loses, if those pairs are few.

    A block soon becomes a thin layer, in which few points compare. Uneven gains need many small pushes, and
    those are several times faster along listed arcs than by searches among coordinates.
    """
    if not nodes.implicit or len(nodes) < _LEAST_LISTED or nodes.gains.max() < _UNEVEN:
        return nodes
    senders, takers = np.flatnonzero(nodes.gains > 0), np.flatnonzero(nodes.gains < 0)
    pairs = np.empty((_ARCS_A_NODE * len(nodes), 2), dtype=np.int32)
    count = _list_pairs(index(nodes.places(takers)), nodes.places(senders), senders, takers, pairs)
    if count < 0:
        return nodes
    listed = replace(nodes, written_out=True)
    listed.arcs = pairs[:count]
    return listed


@kernel
def _list_pairs(tree: Tree, places: Ints, senders: Ints, takers: Ints, pairs: Ints) -> int:
    """Fill in the pairs and return their number, or -1 if they do not fit."""
    count = 0
    for sender in range(len(senders)):
        taker = first_above(tree, places, sender)
        while taker >= 0:
            if count == len(pairs):
                return -1
            pairs[count, 0], pairs[count, 1] = senders[sender], takers[taker]
            count += 1
            taker = next_above(tree, places, sender, taker + 1)
    return count
