"""Tie a certificate to the files around it: how the data was read, and the table that is handed on."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from monoopt.arrays import Ints
from monoopt.errors import CertificateError, MonooptError
from monoopt.messages import quote
from monoopt.model.decisions import DecisionTable
from monoopt.modelfile.columns.declarations import count_declarations
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.overlay import read_model, read_spec
from monoopt.options import Source
from monoopt.tables.levels import positions_of
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table, is_blank, mask

_VERSIONS = (1, 2)  # 2 adds the counts of declarations, and comes with the corrections below
_CORRECTIONS = (
    "two-digit years, stray quotes, numbers such as 1,000 among levels, merged cells, formulas without a "
    "value, and the dates and weights of ARFF"
)
_DAMAGED = 'The "source" entry of the certificate is damaged, or from a newer monoopt'


def record(data: Dataset) -> dict[str, Any]:
    """What a certificate keeps under "source", so that `verify` needs no options."""
    return {
        "version": _VERSIONS[-1],
        "options": data.source.options,
        "model": _model_keys(data.source),
        "skipped": data.skipped,
        "cells_touched": count_declarations(data),
        "values": _digest(data),
    }


def recall(source: Source, certificate: dict[str, Any]) -> Source:
    """Add the recorded settings. The user's options win, and another model file is taken as it stands."""
    if (stored := certificate.get("source")) is None:
        return source
    is_sound = isinstance(stored, dict) and stored.get("version") in _VERSIONS
    if not (
        is_sound and isinstance(stored.get("options"), dict) and isinstance(stored.get("model"), dict | None)
    ):
        raise CertificateError(f"{_DAMAGED}.")
    # Which table is checked is for the user to say, and not for the certificate.
    options = {key: value for key, value in stored["options"].items() if key != "data"}
    source = replace(source, whole_scale=stored["version"] > 1, is_recalled=True)
    try:
        read_spec(Source(Path("table"), options, stored.get("model")))
    except MonooptError as error:
        raise CertificateError(f"{_DAMAGED}: {error}") from error
    if source.is_model and _model_keys(source) != stored.get("model"):
        return source
    return replace(
        source, options=options | source.options, model=None if source.is_model else stored.get("model")
    )


@contextmanager
def naming_causes(source: Source, certificate: dict[str, Any]) -> Iterator[None]:
    """Around reading and checking: add why unchanged files may no longer match the certificate."""
    try:
        yield
    except MonooptError as error:
        stored = certificate.get("source")
        is_about_data = not isinstance(error, CertificateError) or "for other" in str(error)
        if not (is_about_data and isinstance(stored, dict) and isinstance(stored.get("options"), dict)):
            raise
        if "data" in stored["options"] and source.is_model and "data" not in source.options:
            error.args = (
                f"{error} It was made with --data {quote(stored['options']['data'])}: say so here too.",
            )
        elif stored.get("version") == 1:
            error.args = (
                f"{error} The certificate comes from an earlier monoopt, whose reading of tables has since "
                f"been corrected ({_CORRECTIONS}). If the files are unchanged, the corrected reading is the "
                "cause: relabel them again.",
            )
        raise


def recorded_options(data: Dataset, certificate: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """What a certificate holds under these keys. The files that it was made from may since have changed."""
    try:
        settings, options = certificate.get("settings", {}), {}
        if "previous" in keys and "previous" in settings:
            options["previous"] = settings["previous"]
        if "decisions" in keys and "decisions" in settings:
            (rows, kinds, levels), ids = zip(*settings["decisions"], strict=True), data.names.keys()
            options["decisions"] = DecisionTable(
                {"id": [ids[row] for row in rows], "decision": kinds, "new": levels}
            )
    except (TypeError, ValueError, IndexError) as error:
        raise CertificateError(
            "The certificate's decisions are damaged, or are for another table."
        ) from error
    return options


def check_same_values(data: Dataset, certificate: dict[str, Any]) -> None:
    """Two tables can differ and still pose the same problem, since only the order of the values enters it."""
    if (stored := certificate.get("source")) is None:
        return
    if stored.get("skipped") != data.skipped or stored.get("values") != _digest(data):
        raise CertificateError(
            "The certificate was made for other data: the values or the skipped rows of "
            f"{data.table.path.name} differ from those it records. Use the original, or relabel this file."
        )
    if stored.get("version") != 1 and stored.get("cells_touched") != (counts := count_declarations(data)):
        raise CertificateError(
            f"The certificate is for other declarations: it counts the cells "
            f"{stored.get('cells_touched')!s:.200}, but here they are {counts!s:.200}."
        )


def _model_keys(source: Source) -> dict[str, Any] | None:
    return {k: v for k, v in read_model(source.path).items() if k != "data"} if source.is_model else None


def _digest(data: Dataset) -> str:
    digest = hashlib.sha256(data.rows.astype("<i8").tobytes())
    for criterion in sorted(data.criteria, key=lambda criterion: criterion.name):
        values = criterion.values if criterion.unbanded is None else criterion.unbanded
        values = values.astype("datetime64[us]").view(np.int64) if values.dtype.kind == "M" else values
        digest.update((values + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


def check_output(data: Dataset, ranks: Ints, path: Path) -> str:
    """Raise unless ``path`` is the input table plus the proved labels. Returns what was checked."""
    old, name = data.table, f"{data.label.name}_monotone"
    is_copy = path.suffix.lower() in old.suffixes
    new = read_table(path, data.spec if is_copy else Reading(header=True, header_line=1))
    if new.n_rows != old.n_rows:
        raise CertificateError(
            f"{path.name} has {new.n_rows:,} rows, but {old.path.name} has {old.n_rows:,}."
        )
    if len(new.columns) <= len(old.columns):
        raise CertificateError(
            f"{path.name} does not hold the columns of {old.path.name} and then {quote(name)}."
        )
    for before, after in zip(old.columns, new.columns, strict=False):
        _check_untouched(before, after, old, new)
    has_names = not is_copy or data.spec.header is not False
    try:
        column = new.column(name) if has_names else new.columns[len(old.columns)]
    except MonooptError as error:
        raise CertificateError(str(error)) from error
    expected = np.full(old.n_rows, -1)
    expected[data.rows] = ranks
    texts, codes = column.distinct
    found = positions_of(texts, data.label.spellings, new.decimal)[codes]
    if len(wrong := np.flatnonzero((found != expected) | ((expected < 0) & ~is_blank(column.cells)))):
        row = wrong[0]
        proved = (
            "the row was skipped"
            if expected[row] < 0
            else f"the proved label is {quote(data.label.spellings[expected[row]])}"
        )
        raise CertificateError(
            f"{column.place(row)} of {path.name} holds {quote(column.text(row))}, but {proved}."
        )
    rest = [quote(each.name) for each in new.columns[len(old.columns) :] if each is not column]
    unchecked = f" Not covered by the certificate: {', '.join(rest)}." if rest else ""
    return f"{path.name} is the input plus the proved labels in {quote(column.name)}.{unchecked}"


def _check_untouched(before: Column, after: Column, old: Table, new: Table) -> None:
    if before.name.split() != after.name.split():
        raise CertificateError(
            f"{new.path.name} has the column {quote(after.name)} where {old.path.name} has "
            f"{quote(before.name)}."
        )
    is_typed = before.stored_as_number is not None or after.stored_as_number is not None
    for row in np.flatnonzero(mask(pc.not_equal(before.cells, after.cells))).tolist():
        one, other = before.text(row), after.text(row)
        if one != other and not (is_typed and _same_number(one, other)):
            raise CertificateError(
                f"{after.place(row)} of {new.path.name} holds {quote(other)}, but {old.path.name} has "
                f"{quote(one)}."
            )


def _same_number(one: str, other: str) -> bool:
    """Formats spell the same stored number differently, as in 1e-7 and 1e-07."""
    try:
        return Decimal(one) == Decimal(other)
    except ArithmeticError:
        return False
