"""What the columns of a table are for, other than being criteria."""

import re
from math import isnan

from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.modelfile.settings.spec import ModelSpec
from monoopt.modelfile.settings.syntax import parse_number
from monoopt.options import declared_in
from monoopt.tables.table import Column, Table

_ADDED = ("monotone", "lowest", "highest", "previous", "exception", "decision", "partial", "grade")


def with_file_roles(spec: ModelSpec, table: Table) -> ModelSpec:
    """Use the ids and weights that the file itself marks, unless the settings name others."""
    return spec.model_copy(update={key: name for key, name in table.roles.items() if not spec.given(key)})


def taken_as_is(table: Table, spec: ModelSpec) -> set[str]:
    """The columns that `as_is` names."""
    if "all" in spec.as_is and "all" not in table.names:
        return set(table.names)
    return {table.column(name, "as_is").name for name in spec.as_is}


def without_numbers(spec: ModelSpec, table: Table) -> ModelSpec:
    """Drop the bounds that are numbers, and not names of columns."""
    given = {key: getattr(spec, key) for key in spec.given("lower", "upper")}
    for key, text in given.items():
        if "," in text and not (table.matching(text) or isnan(parse_number(text.replace(",", ".")))):
            raise MonooptError(f"Write the {key} bound {text} with a decimal point, and no comma.")
    numbers = [key for key, text in given.items() if not (table.matching(text) or isnan(parse_number(text)))]
    return spec.model_copy(update=dict.fromkeys(numbers))


def label_column(table: Table, spec: ModelSpec, labelled: bool, may_lack: bool) -> Column | None:
    if spec.label.column is not None:
        absent = may_lack and not table.matching(spec.label.column)
        return None if absent else table.column(spec.label.column, "the label")
    if not labelled or spec.label.given("votes", "raters", "costs"):
        return None
    return table.columns[-1]


def roles_of(table: Table, spec: ModelSpec, label: Column | None, others: list[Column]) -> dict[str, str]:
    """What each column is for, other than being a criterion."""
    roles = {column.name: "the label" for column in filter(None, [label, *others])}
    named = [(getattr(spec, key), each.role, each.holds) for key, each in declared_in(ModelSpec).items()]
    for name, role, holds in [*named, *((name, "a segment", None) for name in spec.segments)]:
        if name is None or role is None:
            continue
        column = table.column(name, role)
        # The label as a bound says "only up" or "only down".
        if roles.setdefault(column.name, role) != role and holds != "levels":
            raise MonooptError(
                f"Column {quote(column.name)} cannot be both {roles[column.name]} and {role}. Name the label "
                "with --label; by default it is the last column."
            )
    return roles


def earlier_results(table: Table, label: Column | None) -> list[str]:
    """In a table that monoopt wrote, old and new labels are no criteria for one another."""
    stem = re.sub(f"_({'|'.join(_ADDED)})$", "", label.name) if label else ""
    family = [stem, *(f"{stem}_{ending}" for ending in _ADDED)]
    has_result = not {f"{stem}_monotone", f"{stem}_partial"}.isdisjoint(table.names)
    return family if has_result and stem in table.names else []
