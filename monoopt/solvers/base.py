"""What a solver is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from monoopt.arrays import Ints
from monoopt.order.base import Order
from monoopt.solvers.cuts.nodes import Dual, Nodes
from monoopt.solvers.cuts.optimal_face import Face, Keep, Narrowing
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import Box


@dataclass(frozen=True)
class Capabilities:
    """What a solver can do. The choice among solvers and the cross-check go by this, and never by a name."""

    side_constraints: bool = False
    plain_program: bool = False  # does it take side constraints as one PuLP model, unaided by the flow?
    lists_arcs: bool = False  # does it write the order out, even where coordinates give it?
    independent: bool = False  # does it build its own order and costs from the statement?
    measure: str = "pairs of a distinct row and a threshold"
    limit: float = float("inf")  # on the solver's `size`
    comfortable: float = float("inf")  # past this size, a cross-check leaves it out unless asked
    cost_bits: int = 60  # it is exact while costs add up to less than 2 to this power


class Solver(ABC):
    """A back end states its capabilities, and supplies `cut`. The rest follows from that."""

    name: ClassVar[str]
    capabilities: ClassVar[Capabilities] = Capabilities()

    def size(self, instance: Instance) -> int:
        return instance.order.n_points * (instance.n_levels - 1)

    @abstractmethod
    def cut(self, nodes: Nodes) -> Dual:
        """An optimal dual of the heaviest upper set."""

    def lists_arcs(self, order: Order) -> bool:
        return self.capabilities.lists_arcs or not order.has_criteria

    def face(self, order: Order, objectives: Sequence[Costs], box: Box, keep: Keep = "all") -> Face:
        """The labelings in the box that are best under the ranked objectives: all, or one extreme."""
        face = Face(*box)
        for stage, costs in enumerate(objectives, start=1):
            if (face.lows < face.highs).any():
                kept = keep if stage == len(objectives) else "all"
                face = Narrowing(order, face, costs, self.cut, kept, self.lists_arcs(order)).run()
        return face

    def optimum(self, order: Order, objectives: Sequence[Costs], box: Box, keep: Keep) -> Ints:
        return self.face(order, objectives, box, keep).lows

    def extremes(self, order: Order, objectives: Sequence[Costs], box: Box) -> Box:
        face = self.face(order, objectives, box)
        return face.lows, face.highs

    def picked(self, instance: Instance, pick: str) -> Ints:
        """The points' ranks in the optimum that ``pick`` names."""
        objectives = (
            instance.objectives + instance.proposals() + (instance.closeness() if pick == "closest" else [])
        )
        keep: Keep = "highest" if pick == "highest" else "lowest"
        return self.optimum(instance.order, objectives, instance.box, keep)

    def lowest_and_highest(self, instance: Instance) -> Box:
        return self.extremes(instance.order, instance.objectives, instance.box)
