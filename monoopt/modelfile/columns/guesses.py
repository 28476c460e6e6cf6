"""Guesses about a file that must not reach a result: a draft's, and those of label, ids and orders."""

import re
import shlex
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.assumptions.advice import misorders
from monoopt.assumptions.identifiers import AMOUNT_NAME, COUNTER_NAME, ID_NAME, words_of
from monoopt.assumptions.reversals import LEAST_ROWS
from monoopt.errors import MonooptError
from monoopt.messages import chain_of, fold, listing, quote
from monoopt.model.scale import Scale
from monoopt.model.stated_order import state_order
from monoopt.modelfile.columns.roles import taken_as_is
from monoopt.modelfile.settings.spec import ColumnSpec, ModelSpec, Overrides
from monoopt.options import declared_in
from monoopt.tables.numbers import is_number
from monoopt.tables.table import Column, Table, matches

if TYPE_CHECKING:
    from monoopt.modelfile.dataset import Dataset

# Words in a column's name, from the surest sign of a label to the weakest.
_LABEL_WORDS = [
    re.compile(rf"(.* )?({words})( \d+| monotone)?")
    for words in (
        "label|class|target|outcome|verdict|decision|rating|grade",
        "y|out|output|response|result|churn(ed)?|default(ed)?|deny|denied|approved?|approval|accept(ed)?"
        "|acceptability|reject(ed)?|fraud|survived|diagnosis|bad|good|pass(ed)?|fail(ed)?|hired|admit(ted)?",
        "status|quality|risk|priority|severity|tier|level|band|rank|stars|category|score|price|premium|rate"
        "|pd|spread|loss|cost|claims|frequency|probability|prediction|predicted|value|salary|pay|mpg"
        "|assessment|evaluation|condition|urgency|action|recommendation",
    )
]
_SAMPLE = 5_000
_MOVES = {"up": "rises", "down": "falls"}
_BOOKKEEPING = re.compile(
    r"(.* )?(year|yr|month|quarter|week|period|date|timestamp|batch|version|fold|split|annotator|rater"
    r"|reviewer|region|branch|segment|zip|postcode|notes?|comments?|remarks?"
    r"|(sample|case|row|instance) weight|lat(itude)?|lon(gitude)?|lng)"
)


def label_likeness(name: str) -> int:
    """From 3 for a name that says "label" to 0 for one that says nothing, and -1 for one that says otherwise.

    >>> [label_likeness(name) for name in ("credit_rating", "churn", "price", "debt", "year", "loan_id")]
    [3, 2, 1, 0, -1, -1]
    """
    words = re.sub(r"(?<=[a-z])(?=\d)", " ", words_of(name))
    if _BOOKKEEPING.fullmatch(words) or ID_NAME.fullmatch(words):
        return -1
    return next((3 - at for at, pattern in enumerate(_LABEL_WORDS) if pattern.fullmatch(words)), 0)


def refuse_doubtful_label(table: Table, spec: ModelSpec, overrides: Overrides) -> None:
    """The last column is the label by default. A column that the user gave another use is no rival."""
    likeness = label_likeness(last := table.names[-1])
    as_is = taken_as_is(table, spec)
    if likeness > 1 or spec.label.given("column", "votes", "raters", "costs") or last in as_is:
        return
    uses = [getattr(spec, key) for key, option in declared_in(ModelSpec).items() if option.role]
    uses += [
        *spec.segments,
        *(overrides.criteria or spec.criteria or ()),
        *(overrides.decreasing or ()),
        *overrides.order,
    ]
    stated = {fold(str(name)) for name in [*uses, *as_is]}
    others = [name for name in table.names[:-1] if fold(name) not in stated]
    # A first column named y is a label. Further on, it may as well be a coordinate.
    rivals = [
        name for name in others if label_likeness(name) > 2 or (fold(name), name) == ("y", table.names[0])
    ]
    if likeness > 0:  # a price may follow from a rating, but not from the label
        rivals = [name for name in rivals if fold(name) in ("label", "target")]
    elif likeness < 0:
        rivals = rivals or [name for name in others if label_likeness(name) > 0]
    if rivals or likeness < 0:
        doubt = (
            f"{listing(map(quote, rivals))} is named more like one" if rivals else "it is not named like one"
        )
        raise MonooptError(
            f"No label was named. By default it is the last column, {quote(last)}, but {doubt}. Say which it "
            f"is, as in --label {shlex.quote(rivals[0] if rivals else last)} (column = ... under [label] "
            "in a model file)."
        )


def refuse_listed_orders(data: "Dataset") -> None:
    """An ARFF header lists a column's values, but does not say that this is their order."""
    listed: set[str | None] = {
        each.name
        for each in data.criteria
        if each.levels and _is_merely_listed(each.column, each.spec) and not each.spec.bands
    }
    label, spec = data.label, data.spec.label
    is_assumed = label.name in data.table.names and not (
        label.is_inferred or spec.cut_points or data.as_is.label
    )
    if is_assumed and _is_merely_listed(data.table.column(label.name), spec):
        listed.add(None)
    if (
        not listed
        or not data.criteria
        or label.measurements is not None
        or (label.ranks >= 0).sum() < LEAST_ROWS
    ):
        return
    order: Any = state_order(**data.order_options())
    for name, levels, better in misorders(order, label.ranks, label.ranks >= 0, Scale(label.levels)):
        if name in listed:
            option = "--levels " if name is None else f"--order {shlex.quote(name)}="
            raise MonooptError(
                f"The file lists the values of {quote(name or label.name)} as {listing(levels)}, but as an "
                f"order the data suggest {chain_of(better)}. List them from lowest to highest with "
                f"{option}LOW,...,HIGH, or as levels in a model file."
            )


def _is_merely_listed(column: Column, spec: ColumnSpec) -> bool:
    return column.levels is not None and not (column.levels_are_ordered or spec.levels or spec.as_is)


def refuse_unconfirmed(spec: ModelSpec, overrides: Overrides, file_name: str) -> None:
    guesses = [
        f"[criteria.{name}] the label {_MOVES[each.direction]} with it{_details(each)}"
        for name, each in (spec.criteria or {}).items()
        if not each.confirmed and name not in overrides.order
    ]
    if not spec.label.confirmed:
        cuts = f"; cut at {listing(spec.label.cut_points)}" if spec.label.cut_points else ""
        guesses.insert(0, f"[label] the label is {quote(spec.label.column)}{cuts}{_details(spec.label)}")
    if guesses:
        raise MonooptError(
            f"{file_name} is a draft, and these guesses are not confirmed:\n"
            + "".join(f"  {each}\n" for each in guesses)
            + "Check each one, and delete its line `confirmed = false`. Or draft again in a terminal, where "
            "`monoopt init` asks about them."
        )


def _details(section: ColumnSpec) -> str:
    details = f"; its levels are {chain_of(section.levels)}" if section.levels else ""
    if section.missing_codes:
        details += f"; a blank is written {listing(map(quote, section.missing_codes))}"
    return details


def why_an_id(column: Column, *, alone: bool = False) -> str | None:
    """The sign that a column names rows rather than measures them. A lone criterion hides no other."""
    if ID_NAME.fullmatch(name := words_of(column.name)):
        return f"it is named {quote(column.name)}"
    top = column.take(np.arange(min(len(column.lines), _SAMPLE)))
    n_rows, n_distinct = len(top.lines), len(top.distinct[0])
    if n_distinct < 0.9 * n_rows or n_rows < 3:
        return None
    if not matches(top.cells, r"^\s*\d{1,300}(\.0)?\s*$").all():
        is_code = matches(top.cells, r"^\s*[A-Za-z#]+[-_ ]?\d+\s*$").all() or n_rows >= 30
        is_text = matches(top.cells, r"\pL\pL|^\s*\pL").all() and not is_number(top).any()
        return "nearly every row has its own text" if is_code and is_text else None
    if COUNTER_NAME.fullmatch(name):
        return "nearly every row has its own whole number"
    if alone or n_rows < 8 or AMOUNT_NAME.search(name):
        return None
    values = np.array([float(text) for text in top.cells.to_pylist()])
    steps = np.diff(values)
    spread = np.ptp(column.plain_numbers) if column.plain_numbers is not None else np.inf
    if (steps == 1).mean() > 0.7 or (n_distinct == n_rows >= 20 and spread < 1.2 * len(column.lines)):
        return "it numbers the rows"
    widths = np.array([len(text.strip().removesuffix(".0")) for text in top.cells.to_pylist()])
    width = np.median(widths)
    is_padded = matches(top.cells, r"^\s*0\d").any()
    # Amounts vary in length, and tend to be round.
    is_serial = (width >= 7 or (width >= 5 and (steps > 0).mean() > 0.8)) and (values % 10 == 0).mean() < 0.5
    if (widths == width).mean() > 0.95 if is_padded else is_serial and (widths == width).mean() > 0.6:
        return f"nearly every row has its own code of about {width:.0f} digits"
    return None
