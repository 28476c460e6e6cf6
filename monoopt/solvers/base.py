"""What a solver is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from monoopt.arrays import Ints
from monoopt.order.base import Order
from monoopt.order.criteria import CriteriaOrder
from monoopt.solvers.costs import Costs
from monoopt.solvers.instance import Instance
from monoopt.solvers.nodes import Dual, Nodes
from monoopt.solvers.optimal_face import Face, Keep, Narrowing


class Solver(ABC):
    """A back end states what it can do, and supplies `cut`. The rest follows from that."""

    name: ClassVar[str]
    side_constraints: ClassVar[bool] = False
    lists_arcs: ClassVar[bool] = False  # does it write the order out, even where coordinates give it?
    measure: ClassVar[str] = "pairs of a distinct row and a threshold"
    limit: ClassVar[float] = float("inf")  # on `size`
    comfortable: ClassVar[float] = float("inf")  # past this size, a cross-check leaves it out unless asked
    cost_bits: ClassVar[int] = 60  # it is exact while costs add up to less than 2 to this power

    def size(self, instance: Instance) -> int:
        return instance.order.n_points * (instance.n_levels - 1)

    @abstractmethod
    def cut(self, nodes: Nodes) -> Dual:
        """An optimal dual of the heaviest upper set."""

    def face(
        self, order: Order, objectives: Sequence[Costs], box: tuple[Ints, Ints], keep: Keep = "all"
    ) -> Face:
        """The labelings in the box that are best under the ranked objectives: all, or one extreme."""
        face = Face(*box)
        lists_arcs = self.lists_arcs or not isinstance(order, CriteriaOrder)
        for stage, costs in enumerate(objectives, start=1):
            if (face.lows < face.highs).any():
                last = stage == len(objectives)
                face = Narrowing(order, face, costs, self.cut, keep if last else "all", lists_arcs).run()
        return face

    def optimum(self, order: Order, objectives: Sequence[Costs], box: tuple[Ints, Ints], keep: Keep) -> Ints:
        return self.face(order, objectives, box, keep).lows

    def extremes(
        self, order: Order, objectives: Sequence[Costs], box: tuple[Ints, Ints]
    ) -> tuple[Ints, Ints]:
        face = self.face(order, objectives, box)
        return face.lows, face.highs
