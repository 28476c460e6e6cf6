"""The flow solver's cut, for gains that may be too large for its 64-bit sums."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.limits import MAX_COST
from monoopt.solvers.choice import named
from monoopt.solvers.cuts.nodes import NO_ARCS, Dual, Nodes

_ROOM = MAX_COST // 2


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
        dual, reach = named("flow").cut(coarse), len(nodes) + 1
        kept = np.minimum(dual.amounts, reach)
        beyond = dual.amounts > reach
        settled.append(Flow(dual.arcs[beyond], (dual.amounts[beyond] - reach).astype(object) << shift))
        coarse.gains = coarse.excess(dual).clip(-reach, reach)
        gains = (coarse.excess(Dual(dual.arcs, -kept)).astype(object) << shift) + (gains & (1 << shift) - 1)
    nodes = replace(nodes, gains=gains.astype(np.int64))
    dual = named("flow").cut(nodes)
    upper = dual.inside
    if upper is None or not nodes.gains.all():
        upper = nodes.implied(nodes.excess(dual) > 0, dual.arcs, downwards=False)
    return upper, Flow.joined([*settled, Flow(dual.arcs, dual.amounts)])
