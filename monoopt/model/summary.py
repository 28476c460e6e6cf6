"""A problem's settings in words, with costs and caps in level names."""

import numpy as np

from monoopt.messages import plural
from monoopt.model.columns import Column
from monoopt.model.loss import Loss
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.statement import Statement

_UNLABELLED = {"skip": "left out", "predict": "labelled by a monotone model, which is an estimate"}


def describe(statement: Statement, *, with_losses: bool = True) -> dict[str, str]:
    facts = {"Scale": f"{statement.scale} (lowest to highest)"} | describe_order(statement.order)
    if with_losses:
        facts |= _losses(statement)
    facts["Caps"] = "; ".join(_cap(statement, *each) for each in statement.rules.caps.items())
    facts["Bounds"] = _tally(_bounded_rows(statement))
    facts["Constraints"] = "; ".join(
        each.demand(side) for each in statement.constraints for side in each.limits()
    )
    facts["Exemptions"] = _exemptions(statement)
    if decided := statement.rules.decisions:
        facts["Decisions"] = _tally(
            {"accepted": len(decided.accepted), "kept": len(decided.kept), "exempt": len(decided.exempt)}
        )
    if 0 < (unlabelled := int((statement.observed < 0).sum())) < statement.n_rows:
        treatment = _UNLABELLED.get(statement.unlabelled, "labelled from the others")
        facts["Unlabelled"] = f"{plural(unlabelled, 'row')}, {treatment}"
    return {heading: text for heading, text in facts.items() if text}


def describe_order(order: StatedOrder) -> dict[str, str]:
    if not isinstance(order, Criteria):
        return {"Order": f"a graph with {plural(len(order.tails), 'edge')}"}
    facts = {
        "Criteria": ", ".join(map(_criterion, order.columns)),
        "Segments": ", ".join(str(column.name) for column in order.segments),
        "Blanks": "; ".join(_blanks(column) for column in order.columns if column.blank is not None),
    }
    return {heading: text for heading, text in facts.items() if text}


def headline(statement: Statement) -> str:
    order, facts = statement.order, [plural(statement.n_rows, "row")]
    if isinstance(order, Criteria):
        facts.append("1 criterion" if len(order.columns) == 1 else f"{len(order.columns)} criteria")
    else:
        facts.append(plural(len(order.tails), "edge"))
    losses = [loss.name for loss in statement.losses]
    if statement.cost_table is not None:
        losses.insert(0, "table")
    facts += [f"levels {statement.scale}", f"loss {' then '.join(losses)}"]
    rules = {
        "caps": statement.rules.caps,
        "bounds": any(_bounded_rows(statement).values()),
        "exemptions": _exemptions(statement),
        "decisions": statement.rules.decisions and statement.rules.decisions.by_row(),
        plural(len(statement.constraints), "constraint"): statement.constraints,
    }
    return ", ".join(facts + [name for name, stated in rules.items() if stated])


def forbidden_move(kind: str, steps: int) -> str:
    way = kind.removeprefix("max_")
    return f"more than {plural(steps, 'step')} {way}" if steps else way


def _losses(statement: Statement) -> dict[str, str]:
    losses = [_in_level_names(loss, statement.scale.levels) for loss in statement.losses]
    if statement.cost_table is not None:
        losses.insert(0, "a cost table")
    if statement.votes is not None:
        losses[0] += ", summed over each row's votes"
    if statement.previous is not None:
        losses.append("the fewest rows that leave their previous label")
    return {"Loss": losses[0], "Then": "; then ".join(losses[1:])}


def _exemptions(statement: Statement) -> str:
    rules = statement.rules
    parts = [_tally({"declared exempt": 0 if rules.exempt is None else int(rules.exempt.sum())})]
    if rules.fewest_exceptions:
        parts.append("as few rows as it takes to meet the pins, bounds and caps")
    return "; and ".join(filter(None, parts))


def _criterion(column: Column) -> str:
    if not column.named_levels:
        return f"{column.name} (the label {'falls' if column.decreasing else 'rises'} with it)"
    return f"{column.name} ({' < '.join(map(str, column.named_levels[:: -1 if column.decreasing else 1]))})"


def _blanks(column: Column) -> str:
    name, cells = column.name, plural(0 if column.blank is None else int(column.blank.sum()), "cell")
    if column.missing == "apart":
        return f"a blank {name} compares only with other blanks of {name} ({cells})"
    side = "above" if (column.missing == "as-lowest-label") == column.decreasing else "below"
    return f"a blank {name} counts as {side} every {name} ({cells})"


def _bounded_rows(statement: Statement) -> dict[str, int]:
    rules, top = statement.rules, statement.n_levels - 1
    lower, upper = (np.int32(-1) if each is None else each for each in (rules.lower, rules.upper))
    fixed = (lower == upper) & (lower >= 0)
    return {
        "pinned": int(np.sum(fixed | (False if rules.pins is None else rules.pins))),
        "with a lower bound": int(np.sum(~fixed & (lower > 0))),
        "with an upper bound": int(np.sum(~fixed & (upper >= 0) & (upper < top))),
    }


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{plural(count, 'row')} {what}" for what, count in counts.items() if count)


def _in_level_names(loss: Loss, levels: tuple[object, ...]) -> str:
    top = len(levels) - 1
    moves = dict.fromkeys([(0, 1), (1, 0), (0, top), (top, 0)] if top else [])
    costs = ", ".join(f"{levels[old]} to {levels[new]} costs {loss.matrix[old, new]}" for old, new in moves)
    return f"{loss.name} ({costs})" if costs else loss.name


def _cap(statement: Statement, kind: str, steps: int) -> str:
    levels = statement.scale.levels[:: 1 if kind == "max_up" else -1]
    limit = f"{'no higher' if kind == 'max_up' else 'no lower'} than {levels[min(steps, len(levels) - 1)]}"
    return f"no row may move {forbidden_move(kind, steps)} ({levels[0]} ends {limit})"
