"""Tie a certificate to the files around it: how the data was read, and the table that is handed on."""

import csv
import hashlib
import io
import json
import shlex
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from monoopt.arrays import Ints
from monoopt.errors import CertificateError, MonooptError
from monoopt.messages import flag_of, quote
from monoopt.model.values import listed
from monoopt.modelfile.columns.declarations import count_declarations
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.settings.overlay import read_model, read_spec
from monoopt.options import Source
from monoopt.proof.certificate_format import OtherProblemError
from monoopt.tables.kinds import find_output
from monoopt.tables.levels import positions_of
from monoopt.tables.options import Reading
from monoopt.tables.reading import read_table
from monoopt.tables.table import Column, Table, is_blank, mask

_VERSIONS = (1, 2)  # 2 adds the counts of declarations
_DAMAGED = 'The "source" entry of the certificate is damaged, or from a newer monoopt'


def record(data: Dataset) -> dict[str, Any]:
    """What a certificate keeps under "source": how the table was read, and what that gave."""
    return {
        "version": _VERSIONS[-1],
        "options": data.source.options,
        "model": _model_keys(data.source),
        "skipped": data.skipped,
        "cells_touched": count_declarations(data),
        "values": _digest(data),
    }


def recorded_source(certificate: dict[str, Any], path: Path) -> Source:
    """The options and the model that a certificate records, for the table at this path."""
    if (stored := certificate.get("source")) is None:
        return Source(path)
    is_sound = isinstance(stored, dict) and stored.get("version") in _VERSIONS
    if not (
        is_sound and isinstance(stored.get("options"), dict) and isinstance(stored.get("model"), dict | None)
    ):
        raise CertificateError(f"{_DAMAGED}.")
    try:
        read_spec(Source(Path("table"), without_table(stored["options"]), stored.get("model")))
    except MonooptError as error:
        raise CertificateError(f"{_DAMAGED}: {error}") from error
    return Source(path, stored["options"], stored.get("model"), whole_scale=stored["version"] > 1)


def without_table(options: dict[str, Any]) -> dict[str, Any]:
    """Which table is checked is for the verifier to say, and not for the certificate."""
    return {key: value for key, value in options.items() if key != "data"}


def verify_command(source: Source, certificate: Path, options: dict[str, Any] | None = None) -> str:
    """The command that checks a certificate of this source, with any further options."""
    flags = as_flags(source.options | (options or {}))
    return f"monoopt verify {shlex.join([str(source.path), str(certificate)])} {flags}".rstrip()


def as_flags(options: dict[str, Any]) -> str:
    """The options as one would type them in a shell."""
    words = []
    for key, value in options.items():
        if isinstance(value, bool) and key != "as_is":
            if value or key == "header":
                words.append(flag_of(key if value else f"no_{key}"))
            continue
        if key == "order":
            texts = [f"{name}={_as_text(levels)}" for name, levels in value.items()]
        else:
            texts = list(map(_as_text, listed(value) if key in ("then", "missing_code") else [value]))
        words += [word for text in texts for word in (flag_of(key), text)]
    return shlex.join(words)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return str(value.get("name") or json.dumps(value.get("matrix", value), separators=(",", ":")))
    if isinstance(value, list):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return line.getvalue()
    return "all" if value is True else str(value)


def recorded_options(data: Dataset, certificate: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """What a certificate holds under these keys. The files that it was made from may since have changed."""
    try:
        settings, options = certificate.get("settings", {}), {}
        if "previous" in keys and "previous" in settings:
            options["previous"] = settings["previous"]
        if "decisions" in keys and "decisions" in settings:
            (rows, kinds, levels), ids = zip(*settings["decisions"], strict=True), data.names.keys()
            options["decisions"] = {"id": [ids[row] for row in rows], "decision": kinds, "new": levels}
    except (TypeError, ValueError, IndexError) as error:
        raise OtherProblemError(
            "The certificate's decisions are damaged, or are for another table."
        ) from error
    return options


def check_same_values(data: Dataset, certificate: dict[str, Any]) -> None:
    """Two tables can differ and still pose the same problem, since only the order of the values enters it."""
    if (stored := certificate.get("source")) is None:
        return
    if stored.get("skipped") != data.skipped or stored.get("values") != _digest(data):
        raise OtherProblemError(
            "The certificate was made for other data: the values or the skipped rows of "
            f"{data.table.path.name} differ from those it records. Use the original, or relabel this file."
        )
    if stored.get("version") != 1 and stored.get("cells_touched") != (counts := count_declarations(data)):
        raise OtherProblemError(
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
    new = find_output(path, old, lambda table: bool(table.matching(name)))
    new = new or read_table(path, data.spec if is_copy else Reading(header=True, header_line=1))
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
