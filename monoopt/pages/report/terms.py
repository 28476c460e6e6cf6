"""What the words of the report mean for this problem: which rows compare, and which repairs are the best."""

from dataclasses import dataclass

from monoopt.model.statement import Statement
from monoopt.modelfile.outcome import Outcome

MOST_LEVELS_PRICED = 24


@dataclass(frozen=True)
class Terms:
    is_graph: bool
    segments: list[str]
    apart: list[str]  # the criteria whose blanks compare only with blanks
    banded: list[str]
    has_rules: bool  # any beside monotonicity
    seeks_exceptions: bool
    has_previous: bool
    has_weights: bool
    has_votes: bool
    predicts: bool
    losses: list[str]  # their names, in their ranking
    costs: list[tuple[str, list[list[int]]]]  # the losses that fit on the page, with their matrices


def terms_of(outcome: Outcome) -> Terms:
    data, statement = outcome.data, outcome.problem.statement
    matrices = [(loss.name, loss.matrix) for loss in statement.losses]
    return Terms(
        is_graph=not outcome.problem.order.has_criteria,
        segments=[column.name for column in data.segments],
        apart=[
            each.name for each in data.criteria if each.spec.missing == "apart" and each.blank is not None
        ],
        banded=[each.name for each in data.criteria if each.spec.bands],
        has_rules=_has_rules(statement),
        seeks_exceptions=statement.rules.fewest_exceptions,
        has_previous=statement.previous is not None,
        has_weights=data.spec.weight is not None,
        has_votes=statement.votes is not None,
        predicts=statement.unlabelled == "predict",
        losses=["the cost columns"] * (statement.cost_table is not None) + [name for name, _ in matrices],
        costs=[(name, each.tolist()) for name, each in matrices if len(each) <= MOST_LEVELS_PRICED],
    )


def _has_rules(statement: Statement) -> bool:
    rules = statement.rules
    on_rows = (rules.pins, rules.lower, rules.upper, rules.decisions)
    return bool(statement.constraints or rules.caps) or any(each is not None for each in on_rows)
