"""The stored form of a certificate: what it claims, and which problem it is about."""

import hashlib
import json
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.errors import CertificateError, LimitError
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.model.stated_constraints import StatedConstraint
from monoopt.model.stated_order import Criteria
from monoopt.model.statement import Statement
from monoopt.proof.plain_costs import stated_bounds
from monoopt.storage.atomic import atomic_path
from monoopt.storage.kinds import CERTIFICATE

FORMAT, VERSION = "monoopt-certificate", 3
MAX_CELLS = 50_000_000  # rows times levels

# These settings are stored only where the problem has them.
_OPTIONAL = ("missing", "unlabelled", "exempt", "exceptions", "decisions", "previous", "constraints")
_PIECE = 100_000  # entries of a flow that are turned into text at once


class OtherProblemError(CertificateError):
    """The certificate may be sound, but it is about another problem."""


class Branch(NamedTuple):
    row: int
    threshold: int


class Leaf(NamedTuple):
    """Each price is a fraction over the ``denominator``. If that is 0, the leaf is to be proved empty."""

    prices: list[int]
    denominator: int
    flow: Any


def check_cells(statement: Statement) -> None:
    if statement.n_rows * statement.n_levels > MAX_CELLS:
        raise LimitError(f"A certificate covers up to {MAX_CELLS:,} rows times levels. Split the table.")


def assemble(statement: Statement, result: Result, proof: dict[str, Any]) -> dict[str, Any]:
    """Flows stay arrays, which take a fifth of the memory, until `as_json` or `write` spells them out."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "settings": _settings_of(statement),
        "data_sha256": hash_of(statement),
        "ids_sha256": hash_of_ids(statement),
        "loss": result.loss,
        "labels": _spelt(statement, result.ranks),
        "exceptions": np.flatnonzero(result.exceptions).tolist(),
        **proof,
    }


def as_json(assembled: dict[str, Any]) -> dict[str, Any]:
    def spelt(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: spelt(value) for key, value in part.items()}
        if isinstance(part, list):
            return list(map(spelt, part))
        return part.tolist() if isinstance(part, np.ndarray) else part

    return assembled | {key: spelt(assembled[key]) for key in ("flow", "trees") if key in assembled}


def write(assembled: dict[str, Any], path: Path) -> None:
    text = json.JSONEncoder(separators=(",", ":"), default=np.ndarray.tolist).encode
    with atomic_path(path, CERTIFICATE) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(text({key: value for key, value in assembled.items() if key != "flow"})[:-1])
        if (flow := assembled.get("flow")) is not None:
            file.write(',"flow":[')
            for start in range(0, len(flow), _PIECE):
                file.write(("," if start else "") + text(flow[start : start + _PIECE])[1:-1])
            file.write("]")
        file.write("}\n")


def entry_of(certificate: dict[str, Any], key: str, kind: Any) -> Any:
    if key not in certificate or not isinstance(certificate[key], kind):
        raise CertificateError(f"The certificate is damaged: it has no proper {key!r}.")
    return certificate[key]


def check_subject(statement: Statement, certificate: Any) -> None:
    """Raise unless this is a certificate about this problem."""
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise CertificateError("This is not a monoopt certificate.")
    if (version := certificate.get("version")) not in range(1, VERSION + 1):
        raise CertificateError(f"The certificate has version {version!r}. Upgrade monoopt.")
    settings = entry_of(certificate, "settings", dict)
    for key, ours in (dict.fromkeys(_OPTIONAL) | _settings_of(statement)).items():
        if (theirs := settings.get(key)) != ours:
            if key == "constraints":
                theirs, ours = _in_words(theirs), _in_words(ours)
            contrast = f"{theirs!s:.200}, not {ours!s:.200}"
            if theirs == ours:
                contrast = "their rows, levels, groups or coefficients differ"
            raise OtherProblemError(f"The certificate is for other {key}: {contrast}.")
    if entry_of(certificate, "data_sha256", str) != hash_of(statement):
        raise OtherProblemError(
            "The certificate is for other data: a criterion, label, weight or bound differs."
        )
    ids = entry_of(certificate, "ids_sha256", str | None) if version == VERSION else None
    if ids is not None and hash_of_ids(statement) not in (ids, None):
        raise OtherProblemError("The certificate is for other ids: some row has another id than it had.")


def read_claims(statement: Statement, certificate: Any) -> tuple[Ints, Bools]:
    """The ranks and the exceptions, if they are well formed and about this problem."""
    check_subject(statement, certificate)
    entry_of(certificate, "loss", int | float)
    ranks = _read_labels(statement, entry_of(certificate, "labels", list))
    return ranks, _read_exceptions(statement, certificate.get("exceptions", []))


def read_node(statement: Statement, entry: Any, n_rules: int) -> Branch | Leaf:
    keys = entry.keys() if isinstance(entry, dict) else None
    if keys == set(Branch._fields) and all(type(each) is int for each in entry.values()):
        if not 0 <= entry["row"] < statement.n_rows:
            raise CertificateError("The tree branches on a row that does not exist.")
        return Branch(**entry)
    if keys != set(Leaf._fields) or not isinstance(entry["prices"], list):
        raise CertificateError("The certificate is damaged: a part of its tree is neither branch nor leaf.")
    leaf = Leaf(**entry)
    if len(leaf.prices) != n_rules:
        raise CertificateError(
            f"A leaf of the tree has {plural(len(leaf.prices), 'price')}, but the constraints need {n_rules}."
        )
    if not all(type(each) is int and each >= 0 for each in [*leaf.prices, leaf.denominator]):
        raise CertificateError("A leaf of the tree has a price that is negative, or not a whole number.")
    return leaf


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
        "constraints": list(map(_constraint_entry, statement.constraints)),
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


def _constraint_entry(constraint: StatedConstraint) -> dict[str, Any]:
    """All that a constraint demands. Its name does not count."""
    digest = hashlib.sha256(constraint.coefficients.astype("<i8").tobytes())
    digest.update(f"{constraint.rank} {constraint.unit}".encode())
    limits = {side: str(limit) for side, limit in constraint.limits().items()}
    return {"kind": constraint.kind, **limits, "sha256": digest.hexdigest()}


def _in_words(constraints: Any) -> str:
    """The stored constraints without their hashes, as in "MaxChanges at most 60"."""
    try:
        parts = [[f"{key} {each[key]}" for key in each if key != "sha256"] for each in constraints or []]
    except (TypeError, LookupError):
        return "damaged ones"
    return " and ".join(" ".join(each).removeprefix("kind ") for each in parts) or "none"


def hash_of_ids(statement: Statement) -> str | None:
    """Of the ids as text, in the rows' order. None if the rows go by their positions or their lines."""
    if not statement.rows.has_ids:
        return None
    return hashlib.sha256(json.dumps(list(map(str, statement.rows.all_ids()))).encode()).hexdigest()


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
    if not {list, dict}.isdisjoint(map(type, labels)):
        raise CertificateError("The certificate is damaged: a label is not on the scale.")
    ranks = np.fromiter(map(rank_of.get, labels, repeat(-2)), np.int64, len(labels))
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


def read_flow(statement: Statement, entries: Any) -> tuple[Ints, Array]:
    """The entries' ends, and their amounts."""
    if not isinstance(entries, np.ndarray):  # else the certificate has not left this process
        entries = _as_array(entries)
    ends, amounts = entries[:, :4], entries[:, 4]
    limits = np.array([statement.n_rows, statement.n_levels - 1] * 2)
    if (is_unknown := ((ends < 0) | (ends >= limits)).any(axis=1)).any():
        raise CertificateError(
            f"Flow entry {is_unknown.argmax()} names a row or a threshold that does not exist."
        )
    if (amounts <= 0).any():
        raise CertificateError(f"Flow entry {amounts.argmin()} has the impossible amount {amounts.min()}.")
    if amounts.dtype != object and amounts.sum(dtype=np.float64) >= 2**61:  # a sum could wrap round
        amounts = amounts.astype(object)
    return ends.astype(np.int64, copy=False), amounts


def _as_array(entries: Any) -> Array:
    if not isinstance(entries, list):
        raise CertificateError("The certificate is damaged: it has no proper 'flow'.")
    if not (
        set(map(type, entries)) <= {list}
        and set(map(len, entries)) <= {5}
        and set(map(type, chain.from_iterable(entries))) <= {int}
    ):
        raise CertificateError("The certificate is damaged: a flow entry is not five whole numbers.")
    try:
        return np.fromiter(chain.from_iterable(entries), np.int64, 5 * len(entries)).reshape(-1, 5)
    except OverflowError:
        return np.array(entries, dtype=object)
