"""What can be said about optimality: proved and checked, proved by the solver alone, or only bounded."""

from dataclasses import dataclass

from monoopt.errors import LimitError
from monoopt.model.result import Result
from monoopt.model.summary import describe
from monoopt.modelfile.earlier_runs.certificate_source import record
from monoopt.modelfile.outcome import Outcome
from monoopt.problem import Problem
from monoopt.proof.certificate_format import hash_of
from monoopt.proof.checker import verify


@dataclass(frozen=True)
class Evidence:
    data_sha256: str  # both digests are those of the certificate, whether or not one can be made
    values_sha256: str
    statements: tuple[str, ...] = ()  # what the independent checker confirmed
    why_unchecked: str = ""


def obstacle(problem: Problem, result: Result) -> str | None:
    """Why neither a certificate nor the set of all optima is to be had."""
    if result.status != "optimal":
        return "The search met its time limit, or its numbers were too large for an exact proof."
    if problem.constraints:
        return (
            "A constraint that ties rows together, such as a limit on the number of changes, makes this an "
            "integer program. Its solver searches for one cheapest repair, and leaves no short record of why."
        )
    return None


def gather_evidence(outcome: Outcome) -> Evidence:
    problem, result = outcome.problem, outcome.result
    digests = hash_of(problem.statement), record(outcome.data)["values"]
    if reason := obstacle(problem, result):
        return Evidence(*digests, why_unchecked=reason)
    try:
        statements = verify(problem, problem.certificate(result)).statements
    except LimitError as error:
        return Evidence(*digests, why_unchecked=str(error))
    # The checker ends with the settings, which the page has already shown.
    return Evidence(*digests, statements[: -len(describe(problem.statement))])
