"""The one rule: where the data plainly speak against an assumption, and the result would differ, stop."""

import re
import shlex
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.assumptions.codes import about_codes, may_hold_codes, plain_codes
from monoopt.assumptions.directions import CLEAR
from monoopt.assumptions.effects import sample_rows, standard_ranks
from monoopt.assumptions.identifiers import ID_SAMPLE, id_refusal, why_numbers_are_ids
from monoopt.assumptions.pairs import are_below
from monoopt.assumptions.reversals import refuse_wrong_directions
from monoopt.assumptions.steps import refuse_gaps
from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.model.as_is import AsIs, read_as_is
from monoopt.model.columns import Column
from monoopt.model.stated_order import Criteria, StatedOrder
from monoopt.model.statement import Statement
from monoopt.model.values import is_a

_TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|all)\b")
_MOST_PAIRS = 400_000
_LEAST_UNTESTED_ROWS = 10


def check_assumptions(
    order: StatedOrder,
    as_is: Any,
    labels: Array | None = None,
    weights: Array | None = None,
    *,
    X: Any = None,
    y: Any = None,
) -> None:
    """Refuse what is assumed of the columns, and plainly wrong.

    ``labels`` are measurements or ranks that should rise, with NaN where a row has none. ``X`` and ``y`` are
    the caller's own, to which the names and positions in ``as_is`` refer.
    """
    stated = read_as_is(as_is, order, X, y)
    labels = np.full(order.n_rows, np.nan) if labels is None else labels
    counts = labels == labels if weights is None else (labels == labels) & (weights > 0)
    if is_a(X, "pandas", "DataFrame", "Series"):
        _refuse_totals(order, stated, X.index.__getitem__)
    _check(order, stated, labels, counts, weights, None if stated.label else labels)


def check_statement(statement: Statement) -> None:
    """`check_assumptions` for a `Problem`, which also has a scale, and may have votes and exempt rows."""
    scale, votes, labels, weights = (
        statement.scale,
        statement.votes,
        statement.observed,
        statement.weights.units,
    )
    counts, numbers = (labels >= 0) & (weights > 0), None
    if statement.rules.exempt is not None:
        counts &= ~statement.rules.exempt
    if votes is not None:
        voters = np.maximum(votes.sum(axis=1), 1.0)
        labels, weights = votes @ np.arange(len(scale)) / voters, weights * voters
    elif scale.is_inferred and not statement.as_is.label and may_hold_codes(scale.array):
        numbers = scale.array[labels]
    if statement.unlabelled != "skip" and statement.observed.min() < 0:
        labels = np.where(statement.observed < 0, np.nan, labels)
    _refuse_totals(statement.order, statement.as_is, statement.rows.id)
    _check(statement.order, statement.as_is, labels, counts, weights, numbers)
    refuse_gaps(statement)


def refuse_new_codes(name: Hashable, known: Array, new: Array) -> None:
    """For a prediction: a code among the ``new`` numbers of a criterion, which the fit has never seen."""
    known, new = known[np.isfinite(known)], new[np.isfinite(new)]
    if codes := [code for code in plain_codes(np.append(known, new), judged=False) if code not in known]:
        raise MonooptError(f"{about_codes(f'Criterion {quote(name)}', codes, new)} {_if_it_is_a_value(name)}")


def refuse_untested(comparable_pairs: int, n_rows: int) -> None:
    """For a test of monotonicity, which any labels pass if no two rows compare."""
    if not comparable_pairs and n_rows >= _LEAST_UNTESTED_ROWS:
        raise MonooptError(
            f"No two of the {n_rows:,} rows are comparable, so nothing was tested. Check the directions, and "
            "keep only the criteria and segments that matter. To test a fitted model on such a table, use "
            "monoopt.audit_model in Python."
        )


def _check(
    order: StatedOrder,
    stated: AsIs,
    labels: Array,
    counts: Bools,
    weights: Array | None,
    numbers: Array | None,
) -> None:
    """``counts`` marks the rows that are evidence. The label's ``numbers``, if given, may hold a code."""
    rows = np.flatnonzero(counts)
    assumed = (
        [each for each in order.columns if each.name not in stated.columns]
        if isinstance(order, Criteria)
        else []
    )
    numeric = [each for each in assumed if each.levels is None]
    _refuse_ids(
        [each for each in numeric if each.name not in stated.chosen and not each.decreasing], labels, rows
    )
    for column in numeric:
        _refuse_codes(order, column, labels, counts)
    if numbers is not None:
        _refuse_label_codes(order, numbers, labels, counts)
    if isinstance(order, Criteria):
        refuse_wrong_directions(order, stated.columns | stated.directed, labels, rows, weights)


def _refuse_totals(order: StatedOrder, stated: AsIs, id_of: Callable[[int], Any]) -> None:
    """A total is the largest value of its column, so no other row's name need be read."""
    for column in order.columns if isinstance(order, Criteria) and not stated.from_file else ():
        values = column.values
        if column.name in stated.columns or column.levels is not None or values.dtype.kind not in "iuf":
            continue
        name = id_of(row := int(values.argmax()))
        if (
            _TOTAL.search(str(name))
            and np.isclose(values[:row][::-1].cumsum()[1:], values[row], rtol=0.002).any()
        ):
            raise MonooptError(
                f"The row {quote(name)} looks like a total: its {column.title} is the sum of the rows above "
                "it. Drop it. If it is a case like the others, say as_is=True."
            )


def _refuse_ids(columns: list[Column], labels: Array, rows: Ints) -> None:
    if not (named := [each for each in columns if isinstance(each.name, str)]):
        return
    is_labelled = 2 * len(rows) > len(labels)
    rows = rows[sample_rows(len(rows), ID_SAMPLE)] if is_labelled else sample_rows(len(labels), ID_SAMPLE)
    for column in named:
        if sign := why_numbers_are_ids(
            column.name, column.values[rows], labels[rows] if is_labelled else None
        ):
            raise id_refusal(column.name, sign)


def _refuse_codes(order: StatedOrder, column: Column, labels: Array, counts: Bools) -> None:
    filled = slice(None) if column.blank is None else ~column.blank
    if not (codes := plain_codes(column.values[filled])):
        return
    is_coded = np.zeros(len(labels), bool)
    is_coded[filled] = np.isin(column.values[filled], codes)
    if min(codes) > 0 and _are_labelled_as_largest(column, is_coded, labels, counts):
        return
    # A row without a label is to get one from its place, and so from the code.
    is_placed = np.isnan(labels[is_coded]).any() and plain_codes(column.values[filled], judged=False)
    if is_placed or _any_violates(order, is_coded, labels, counts):
        found = about_codes(f"Criterion {quote(column.name)}", codes, column.values[filled])
        raise MonooptError(f"{found} {_if_it_is_a_value(column.name)}")


def _are_labelled_as_largest(column: Column, chosen: Bools, labels: Array, counts: Bools) -> bool:
    """A price of 99 beside 5, 10 and 20 is a value if its rows' labels carry on the trend of the others."""
    rows = np.flatnonzero(counts if column.blank is None else counts & ~column.blank)
    values, chosen = column.values[rows], chosen[rows]
    if chosen.all() or not chosen.any():
        return False
    ranks = standard_ranks(labels[rows]) * (-1 if column.decreasing else 1)
    next_largest = ~chosen & (values >= np.quantile(values[~chosen], 0.75))
    ours, theirs = ranks[chosen].mean(), ranks[next_largest].mean()
    return bool(ours * chosen.sum() ** 0.5 > CLEAR and ours > theirs > ranks[~chosen].mean())


def _refuse_label_codes(order: StatedOrder, numbers: Array, labels: Array, counts: Bools) -> None:
    codes = plain_codes(numbers[counts])
    if codes and _any_violates(order, np.isin(numbers, codes), labels, counts):
        raise MonooptError(
            f"{about_codes('The label', codes, numbers[counts])} If it is a value, name the label in "
            "--as-is (as_is=['y'] in Python), or list the whole scale with --levels."
        )


def _any_violates(order: StatedOrder, chosen: Bools, labels: Array, counts: Bools) -> bool:
    """Rows that violate with no other row keep their labels, and move none, whatever their values mean."""
    some, others = np.flatnonzero(chosen & counts), np.flatnonzero(counts)
    if not isinstance(order, Criteria) or len(some) * len(others) > _MOST_PAIRS:
        return True  # too costly to rule out
    one, other = labels[some, None], labels[others]
    return bool(
        (are_below(order, some, others) & (one > other)).any()
        or (are_below(order, others, some).T & (one < other)).any()
    )


def _if_it_is_a_value(name: Hashable) -> str:
    return f"If it is a value, say --as-is {shlex.quote(str(name))} (as_is={[name]!r})."
