"""What people's decisions demand of a repair. `monoopt.decisions` knows all else about them."""

from dataclasses import dataclass

from monoopt.arrays import Ints


@dataclass(frozen=True, eq=False)
class Decisions:
    """Rows are positions. Only ``accepted``, ``kept`` and ``exempt`` bind the result."""

    accepted: Ints
    accepted_ranks: Ints
    kept: Ints
    exempt: Ints
    proposed: Ints  # the rows of open lines, whose earlier proposal stands where an optimum allows
    proposed_ranks: Ints

    def by_row(self) -> dict[int, str]:
        groups = {"accept": self.accepted, "keep": self.kept, "exempt": self.exempt}
        return {row: kind for kind, rows in groups.items() for row in rows.tolist()}
