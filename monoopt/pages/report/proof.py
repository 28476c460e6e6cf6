"""What can be said about optimality: proved and checked, proved by the solver alone, or only bounded."""

from dataclasses import dataclass

from monoopt.errors import LimitError
from monoopt.model.result import Result
from monoopt.problem import Problem
from monoopt.proof.checker import verify


@dataclass(frozen=True)
class Evidence:
    statements: tuple[str, ...] = ()  # what the independent checker confirmed
    why_unchecked: str = ""


def obstacle(problem: Problem, result: Result) -> str | None:
    """Why neither a certificate nor the set of all optima is to be had."""
    if result.status != "optimal":
        return "The time limit ended the search before the least cost was known."
    if problem.constraints:
        return (
            "A constraint that ties rows together, such as a limit on the number of changes, makes this an "
            "integer program. Its solver searches for one cheapest repair, and leaves no short record of why."
        )
    return None


def gather_evidence(problem: Problem, result: Result) -> Evidence:
    if reason := obstacle(problem, result):
        return Evidence(why_unchecked=reason)
    try:
        return Evidence(tuple(verify(problem, problem.certificate(result)).statements))
    except LimitError as error:
        return Evidence(why_unchecked=str(error))
