"""The stored form of a certificate: what it claims, and which problem it is about."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import CertificateError, LimitError
from monoopt.model.result import Result
from monoopt.model.stated_order import Criteria
from monoopt.model.statement import Statement
from monoopt.proof.plain_costs import stated_bounds
from monoopt.storage.atomic import atomic_path
from monoopt.storage.kinds import CERTIFICATE

FORMAT, VERSIONS = "monoopt-certificate", (1, 2)
MAX_CELLS = 50_000_000  # rows times levels

# Version 2 adds these settings, and amounts of any size. A certificate that needs neither gets version 1,
# which every release reads.
_ADDED = ("missing", "unlabelled", "exempt", "exceptions", "decisions", "previous")
_PIECE = 100_000  # entries of the flow that are turned into text at once
_KEYS = {"settings": dict, "data_sha256": str, "loss": int | float, "labels": list, "flow": list}


def check_cells(statement: Statement) -> None:
    if statement.n_rows * statement.n_levels > MAX_CELLS:
        raise LimitError(f"A certificate covers up to {MAX_CELLS:,} rows times levels. Split the table.")


def assemble(statement: Statement, result: Result, flow: Array) -> dict[str, Any]:
    """The flow stays an array, which takes a fifth of the memory, until `as_json` or `write` spells it."""
    settings = _settings_of(statement)
    is_new = not settings.keys().isdisjoint(_ADDED) or flow.dtype == object
    return {
        "format": FORMAT,
        "version": 2 if is_new else 1,
        "settings": settings,
        "data_sha256": hash_of(statement),
        "loss": result.loss,
        "labels": _spelt(statement, result.ranks),
        **({"exceptions": np.flatnonzero(result.exceptions).tolist()} if is_new else {}),
        "flow": flow,
    }


def as_json(assembled: dict[str, Any]) -> dict[str, Any]:
    return assembled | {"flow": assembled["flow"].tolist()}


def write(assembled: dict[str, Any], path: Path) -> None:
    flow, text = assembled["flow"], json.JSONEncoder(separators=(",", ":")).encode
    with atomic_path(path, CERTIFICATE) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(text({key: value for key, value in assembled.items() if key != "flow"})[:-1])
        file.write(',"flow":[')
        for start in range(0, len(flow), _PIECE):
            file.write("," * (start > 0) + text(flow[start : start + _PIECE].tolist())[1:-1])
        file.write("]}\n")


def read_claims(statement: Statement, certificate: Any) -> tuple[Ints, Bools, Ints, Array]:
    """The ranks, the exceptions, and the flow's ends and amounts, if they are well formed and about this."""
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise CertificateError("This is not a monoopt certificate.")
    if certificate.get("version") not in VERSIONS:
        raise CertificateError(
            f"The certificate has version {certificate.get('version')!r}. Upgrade monoopt."
        )
    for key, kind in _KEYS.items():
        if not isinstance(certificate.get(key), kind):
            raise CertificateError(f"The certificate is damaged: it has no proper {key!r}.")
    for key, ours in (dict.fromkeys(_ADDED) | _settings_of(statement)).items():
        if (theirs := certificate["settings"].get(key)) != ours:
            raise CertificateError(f"The certificate is for other {key}: {theirs!s:.200}, not {ours!s:.200}.")
    if certificate["data_sha256"] != hash_of(statement):
        raise CertificateError(
            "The certificate is for other data: a criterion, label, weight or bound differs."
        )
    return (
        _read_labels(statement, certificate["labels"]),
        _read_exceptions(statement, certificate.get("exceptions", [])),
        *_read_flow(statement, certificate["flow"]),
    )


def _spelt(statement: Statement, ranks: Ints) -> list[Any]:
    """Ranks as JSON values, with null for -1."""
    levels = [level if isinstance(level, int | float) else str(level) for level in statement.scale.levels]
    return list(map([*levels, None].__getitem__, ranks.tolist()))


def _settings_of(statement: Statement) -> dict[str, Any]:
    order, rules = statement.order, statement.rules
    columns, segments = (order.columns, order.segments) if isinstance(order, Criteria) else ((), ())
    added: dict[str, Any] = {
        "missing": [
            [str(each.name), each.missing, int(each.blank.sum())]
            for each in columns
            if each.blank is not None
        ],
        "unlabelled": statement.unlabelled == "skip" and statement.observed.min() < 0 and "skip",
        "exempt": rules.exempt is not None and np.flatnonzero(rules.exempt).tolist(),
        "exceptions": rules.fewest_exceptions and "fewest",
        "previous": statement.previous is not None and _spelt(statement, statement.previous),
    }
    if decided := rules.decisions:
        new = dict(zip(decided.accepted.tolist(), _spelt(statement, decided.accepted_ranks), strict=True))
        added["decisions"] = [[row, kind, new.get(row)] for row, kind in sorted(decided.by_row().items())]
    return {
        "rows": statement.n_rows,
        "levels": _spelt(statement, np.arange(statement.n_levels)),
        "criteria": [[str(column.name), "down" if column.decreasing else "up"] for column in columns],
        "segments": [str(column.name) for column in segments],
        "losses": [loss.matrix.tolist() for loss in statement.losses],
        "caps": rules.caps,
    } | {key: value for key, value in added.items() if value}


def hash_of(statement: Statement) -> str:
    """Of the values that the problem uses, so that the file's dialect and its other columns do not count."""
    order = statement.order
    arrays: list[Any]
    if isinstance(order, Criteria):
        arrays = [array for each in (*order.columns, *order.segments) for array in (each.values, each.blank)]
    else:
        arrays = [np.unique(np.column_stack([order.tails, order.heads]), axis=0)]
    arrays += [statement.observed, statement.weights.values(), *stated_bounds(statement)]
    digest = hashlib.sha256()
    arrays += [statement.cost_table, statement.votes]
    for array in (each for each in arrays if each is not None):
        array = array - np.datetime64("1970") if array.dtype.kind == "M" else array
        array = array / np.timedelta64(1, "s") if array.dtype.kind == "m" else array
        digest.update((array.astype("<f8") + 0.0).tobytes())  # adding 0.0 turns -0.0 into 0.0
    return digest.hexdigest()


def _read_labels(statement: Statement, labels: list[Any]) -> Ints:
    if len(labels) != statement.n_rows:
        raise CertificateError(f"The certificate has {len(labels):,} labels for {statement.n_rows:,} rows.")
    scale = np.arange(-1, statement.n_levels)
    rank_of = dict(zip(_spelt(statement, scale), scale.tolist(), strict=True))
    ranks = np.array([-2 if isinstance(label, list | dict) else rank_of.get(label, -2) for label in labels])
    if ranks.min() == -2:
        raise CertificateError(
            f"The label of {statement.rows.name(int(ranks.argmin()))} is not on the scale."
        )
    return ranks


def _read_exceptions(statement: Statement, rows: Any) -> Bools:
    if not isinstance(rows, list) or not all(
        type(row) is int and 0 <= row < statement.n_rows for row in rows
    ):
        raise CertificateError("The certificate is damaged: its exceptions are not positions of rows.")
    return np.isin(np.arange(statement.n_rows), rows)


def _read_flow(statement: Statement, entries: list[Any]) -> tuple[Ints, Array]:
    n, top = statement.n_rows, statement.n_levels - 1
    for at, entry in enumerate(entries):
        if not isinstance(entry, list) or list(map(type, entry)) != [int] * 5:
            raise CertificateError(f"Flow entry {at} is not five whole numbers.")
        lower, lower_threshold, upper, upper_threshold, amount = entry
        if not (
            0 <= lower < n and 0 <= upper < n and 0 <= lower_threshold < top and 0 <= upper_threshold < top
        ):
            raise CertificateError(f"Flow entry {at} names a row or a threshold that does not exist.")
        if amount <= 0:
            raise CertificateError(f"Flow entry {at} has the impossible amount {amount}.")
    fits = sum(entry[4] for entry in entries) < 2**61  # so that no sum wraps
    flow = np.array(entries, dtype=np.int64 if fits else object).reshape(-1, 5)
    return flow[:, :4].astype(np.int64, copy=False), flow[:, 4]
