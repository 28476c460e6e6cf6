"""Why no labeling meets the rules: a set of them that clashes, and from which none can be left out."""

from collections.abc import Callable, Sequence

import numpy as np

from monoopt.errors import InfeasibleError, LimitError, TimeLimitError
from monoopt.messages import plural
from monoopt.solvers.base import Solver
from monoopt.solvers.formulation.bounds import Rule
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.formulation.propagation import propagate
from monoopt.solvers.formulation.side_rules import SideRule
from monoopt.solvers.integer.narrowing import settle
from monoopt.solvers.integer.relaxation import cheapest
from monoopt.solvers.integer.search import Search

AnyRule = SideRule | Rule
_MOST_SHOWN = 12


def explain_clash(instance: Instance, solver: Solver) -> InfeasibleError:
    def clashes(rules: Sequence[AnyRule]) -> bool:
        search = _search_under(instance, rules)
        if search.rules:
            settle(search, solver)
        return search.bound == np.inf

    everything: list[AnyRule] = [*instance.side_rules, *instance.bounds.rules()]
    try:
        rules = _reduce([], everything, clashes)
    except (TimeLimitError, LimitError):
        message = "No monotone labeling meets all the rules. A limit stopped the search for those at fault."
        return InfeasibleError(message, [_describe(instance, rule) for rule in everything])
    texts = [_describe(instance, rule) for rule in rules]
    return InfeasibleError(_message(instance, rules, texts), texts)


def _reduce(kept: list[AnyRule], doubtful: list[AnyRule], clashes: Callable[..., bool]) -> list[AnyRule]:
    """The doubtful rules that ``kept`` needs to clash, early ones preferred (Junker's QuickXplain)."""
    if len(doubtful) == 1:
        return doubtful
    early, late = doubtful[: len(doubtful) // 2], doubtful[len(doubtful) // 2 :]
    late = [] if clashes(kept + early) else _reduce(kept + early, late, clashes)
    early = [] if late and clashes(kept + late) else _reduce(kept + late, early, clashes)
    return early + late


def _search_under(instance: Instance, rules: Sequence[AnyRule]) -> Search:
    """A search for any labeling at all."""
    free = Costs.of_labels(np.zeros((instance.n_levels,) * 2, dtype=np.int64), instance.observed)
    box = propagate(
        instance.statement,
        instance.order,
        instance.bounds,
        [each for each in rules if isinstance(each, tuple)],
    )
    return Search(instance.order, free, box, [each for each in rules if isinstance(each, SideRule)])


def _describe(instance: Instance, rule: AnyRule) -> str:
    return rule.text if isinstance(rule, SideRule) else instance.bounds.describe(rule)


def _message(instance: Instance, rules: list[AnyRule], texts: list[str]) -> str:
    search = _search_under(instance, rules)
    if len(search.rules) > 1:
        return f"These rules clash: {_listing(texts)}. Relax one of them."
    rule = search.rules[0]
    everywhere = Search(instance.order, search.costs, instance.box, search.rules)
    here, overall = (each.offer(cheapest(each, rule.costs))[1] + rule.most for each in (search, everywhere))
    message = f"No monotone labeling meets the rules: {rule.shortfall(here)}"
    if len(rules) > 1:
        message += f". That is because {_listing(texts[1:])}"
    if overall > here:
        message += f". Under all the pins, bounds and caps, {rule.shortfall(overall)}"
    message += ". Relax one of these rules." if len(rules) > 1 else ". Relax this rule."
    if rule.constraint and rule.constraint.kind == "MaxChanges":
        message += (
            f" To do the most with {plural(rule.most, 'change')}, drop the budget and take that many "
            "from the top of the agenda: Problem.agenda(), or the column agenda of relabel --changes."
        )
    return message


def _listing(texts: list[str]) -> str:
    more = len(texts) - _MOST_SHOWN
    return "; ".join(texts[:_MOST_SHOWN]) + (f"; and {more:,} more" if more > 0 else "")
