"""Where the review stands: what people decided and wrote, and which lines are still open."""

from dataclasses import dataclass

from monoopt.decisions.binding import DecisionList
from monoopt.decisions.standing import Standing
from monoopt.modelfile.outcome import Outcome


@dataclass(frozen=True)
class SignOff:
    decisions: DecisionList
    open_changes: int
    open_exceptions: int
    open_lines: int
    notes: dict[int, list[str]]  # by row
    set_aside: list[tuple[str, str, list[str]]]  # the id, decision and notes of rows that have gone


def sign_off_of(outcome: Outcome) -> SignOff | None:
    """None if the run was given no decisions."""
    standing = Standing(outcome.problem.statement, outcome.result)
    if (decisions := standing.decisions) is None:
        return None
    return SignOff(
        decisions,
        standing.open_changes,
        standing.open_exceptions,
        standing.n_open,
        {row: texts for row, line in decisions.lines.items() if (texts := line.remarks())},
        [(str(line.id), line.decision or "open", line.remarks()) for line in decisions.set_aside],
    )
