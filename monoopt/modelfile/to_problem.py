"""Turn the loss and the rules of a model file into the arguments of `Problem`."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from monoopt.arrays import Array, Bools
from monoopt.errors import MonooptError
from monoopt.messages import listing, quote, suggestion
from monoopt.model.constraints import ClassCount, ClassSizes, Linear, MaxChanges, Parity
from monoopt.model.scale import Scale
from monoopt.modelfile.columns.criteria import categories
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.spec import LinearSpec, Loss, ModelSpec, Where
from monoopt.options import declared_in
from monoopt.tables.levels import names_in, positions_of, read_flags


def problem_arguments(data: Dataset) -> dict[str, Any]:
    spec, label = data.spec, data.label
    if keys := spec.beyond("relabel"):
        raise MonooptError(f"Only `monoopt regress` honours {', '.join(keys)}. Use that, or leave them out.")
    has_column = label.votes is None and (label.costs is None or spec.label.column is not None)
    return dict(
        **data.order_options(),
        y=categories(label.ranks, label.levels) if has_column else None,
        loss=_loss(spec.loss) if spec.loss else "l1",
        weights=read_weights(data),
        levels=Scale(label.levels, is_inferred=label.is_inferred),
        constraints=list(_constraints(data)),
        max_up=spec.caps.up,
        max_down=spec.caps.down,
        unlabelled=spec.unlabelled,
        costs=label.costs,
        votes=label.votes,
        then=[_loss(loss) for loss in spec.then],
        exceptions=spec.exceptions,
        as_is=data.as_is,
        **dict(_row_rules(data)),
    )


def _row_rules(data: Dataset) -> Iterator[tuple[str, Any]]:
    for key, option in declared_in(ModelSpec).items():
        if option.holds and (name := getattr(data.spec, key)):
            column, label = data.column(name), data.label
            cells = (
                read_flags(column)
                if option.holds == "marks"
                else categories(label.ranks_in(column), label.levels)
            )
            yield option.argument or key, cells


def _loss(loss: Loss) -> Any:
    return loss.matrix if loss.name is None else loss.name


def read_weights(data: Dataset) -> Array | None:
    if data.spec.weight is None:
        return None
    column = data.column(data.spec.weight)
    weights = data.numbers.read(column)
    if len(negative := np.flatnonzero(weights < 0)):
        row = negative[0]
        raise MonooptError(
            f"{column.place(row)}: the weight {quote(column.text(row))} is negative. Give 0 or more."
        )
    return weights


def _constraints(data: Dataset) -> Iterator[Any]:
    spec, label = data.spec, data.label
    for budget in spec.max_changes:
        rows, name = _group(data, budget.where), budget.name or _in_words(budget.where)
        yield MaxChanges(budget.at_most, rows, name)
    for size in spec.class_count:
        level = label.levels[label.rank_of(size.level, "[[class_count]]")]
        rows, name = _group(data, size.where), size.name or _in_words(size.where)
        yield ClassCount(level, size.at_least, size.at_most, rows, name)
    if sizes := spec.class_sizes:
        yield ClassSizes(sizes.within, sizes.name)
    for parity in spec.parity:
        groups, codes = names_in(column := data.column(parity.column))
        level, name = label.levels[label.rank_of(parity.level, "[[parity]]")], f"parity by {column.name}"
        yield Parity(np.array(groups, dtype=object)[codes], level, parity.at_most, parity.name or name)
    for rule in spec.linear:
        summed = " times ".join(filter(None, [rule.column, "per_level" if rule.per_level else "the rank"]))
        name = rule.name or " ".join(filter(None, [f"the sum of {summed}", _in_words(rule.where)]))
        yield Linear(_coefficients(data, rule), rule.at_least, rule.at_most, name=name)


def _in_words(where: Where | None) -> str | None:
    tests = [f"{name} is {' or '.join(map(str, values))}" for name, values in (where or {}).items()]
    return f"where {' and '.join(tests)}" if tests else None


def _group(data: Dataset, where: Where | None) -> Bools | None:
    if not where:
        return None
    group = np.ones(data.n_rows, bool)
    for name, values in where.items():
        texts, codes = data.table.column(name).distinct
        positions = positions_of(texts, values, data.table.decimal)
        if not (is_found := np.isin(range(len(values)), positions)).all():
            absent = int(is_found.argmin())
            raise MonooptError(
                f"A rule applies where {quote(name)} is {quote(values[absent])}, but no row has that value."
                f"{suggestion(str(values[absent]), texts[:1000])} The column holds {listing(texts, most=8)}."
            )
        group &= positions[codes[data.rows]] >= 0
    return group


def _coefficients(data: Dataset, rule: LinearSpec) -> Array:
    factors = data.numbers.read(data.column(rule.column)) if rule.column else np.ones(data.n_rows, np.int64)
    if (group := _group(data, rule.where)) is not None:
        factors = np.where(group, factors, 0)
    if rule.per_level is None:
        return factors
    if len(rule.per_level) != len(data.label.levels):
        raise MonooptError(
            f"[[linear]]: per_level has {len(rule.per_level)} numbers, but the scale has "
            f"{len(data.label.levels)} levels. Give one for each, from lowest to highest."
        )
    # In floats, 0.1 times 3 would miss 0.3.
    exact = np.array([Decimal(str(factor)) for factor in factors.tolist()], dtype=object)
    return np.outer(exact, np.array(rule.per_level, dtype=object))
