"""What the user declares about cells: missing codes, aliases and bands. And how many cells each touched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from monoopt.errors import MonooptError
from monoopt.messages import listing, plural, quote
from monoopt.model.as_is import AsIs
from monoopt.modelfile.columns.roles import taken_as_is
from monoopt.modelfile.settings.spec import ColumnSpec
from monoopt.tables.levels import Level, is_alias, is_coded, positions_of
from monoopt.tables.table import Column, Table

if TYPE_CHECKING:
    from monoopt.modelfile.dataset import Dataset


def declare(table: Table, codes: Sequence[Level], sections: Mapping[str, ColumnSpec]) -> Table:
    """The same cells, in columns that know their codes and aliases. ``codes`` hold for all columns."""
    shared = list(map(str, codes))

    def declared(column: Column) -> Column:
        section = sections.get(column.name) or ColumnSpec()
        own = list(map(str, section.missing_codes))
        if not (shared or own or section.aliases):
            return column
        is_cut = getattr(section, "bands", None) or getattr(section, "cut_points", None)
        spellings = [*([] if is_cut else section.levels or []), *section.aliases]
        free = [code for code in shared + own if positions_of([code], spellings, ".")[0] < 0]
        for code in (code for code in own if code not in free):
            raise MonooptError(
                f"{quote(code)} is both a missing code and a level of {quote(column.name)}. Keep one."
            )
        aliases = {alias.strip(): str(level) for alias, level in section.aliases.items()}
        return replace(column, missing_codes=tuple(dict.fromkeys(free)), aliases=aliases)

    return table.with_columns(declared)


def stated_in(data: "Dataset") -> AsIs:
    named, specs = taken_as_is(data.table, data.spec), {each.name: each.spec for each in data.criteria}
    is_listed = data.spec.criteria or data.source.options.get("criteria")
    return AsIs(
        frozenset(name for name, spec in specs.items() if spec.as_is),
        data.spec.label.as_is or data.label.name in named,
        directed=frozenset(name for name, spec in specs.items() if "direction" in spec.model_fields_set),
        chosen=frozenset(specs if is_listed else ()),
        from_file=True,
    )


def count_declarations(data: "Dataset") -> dict[str, dict[str, int]]:
    """For each kind of declaration, the cells that it touched in each column."""
    levels = {each.name: each.levels or () for each in data.criteria}
    valued = [column for column in data.used if column.name != data.names.heading]
    counts = {
        "missing_codes": {each.name: is_coded(each).sum() for each in valued if each.missing_codes},
        "aliases": {
            each.name: is_alias(each, levels.get(each.name, data.label.levels)).sum()
            for each in valued
            if each.aliases
        },
        "bands": {each.name: (each.values >= 0).sum() for each in data.criteria if each.spec.bands},
        "blanks": {each.name: each.blank.sum() for each in data.criteria if each.blank is not None},
    }
    return {kind: {name: int(n) for name, n in cells.items()} for kind, cells in counts.items() if cells}


def describe_declarations(data: "Dataset") -> dict[str, str]:
    """The problem itself describes how blanks compare."""
    counts, lines = count_declarations(data), {}
    if coded := counts.get("missing_codes"):
        codes = dict.fromkeys(code for name in coded for code in data.table.column(name).missing_codes)
        places = ", ".join(f"{plural(n, 'cell')} of {name}" for name, n in coded.items() if n)
        lines["Missing codes"] = f"{listing(map(quote, codes))}, read as blank in {places or '0 cells'}"
    lines["Aliases"] = "; ".join(
        f"{listing(f'{quote(a)} as {b}' for a, b in data.table.column(name).aliases.items())} "
        f"({plural(n, 'cell')} of {name})"
        for name, n in counts.get("aliases", {}).items()
    )
    lines["Bands"] = "; ".join(
        f"{each.name} in {len(each.levels or ())} bands, within which values count as equal "
        f"({plural(counts['bands'][each.name], 'cell')})"
        for each in data.criteria
        if each.spec.bands
    )
    return {heading: text for heading, text in lines.items() if text}
