"""Check a certificate, with no solver and no compiled code of ours.

The argument. Call (row, t) a *node*, true when the row's rank is above t. Making it true saves
``gain = cost[row][t] - cost[row][t + 1]``. So a labeling costs what the least allowed ranks cost, less the
gains of its true nodes. Each entry of the flow moves an amount of gain from one node to another that must be
true whenever the first is. That never lowers what a monotone labeling gains. After all the moves, no labeling
can gain more than the positive gains that are left. Hence

    every monotone labeling costs at least: the cost of the least ranks - the positive gains left.

Monotone labels that cost exactly this much are optimal. Equal rows count as one, with their costs added.
"""

import hashlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import CertificateError, LimitError, MonooptError
from monoopt.model.summary import describe
from monoopt.proof.plain_order import PlainOrder, plain_order
from monoopt.solvers.instance import Instance

if TYPE_CHECKING:
    from typing import Protocol

    class _Problem(Protocol):
        _instance: Instance


FORMAT, VERSION = "monoopt-certificate", 1
MAX_CELLS = 50_000_000  # rows times levels


@dataclass(frozen=True, eq=False)
class Proof:
    loss: int | float
    ranks: Ints = field(repr=False)
    labels: Any = field(repr=False)
    statements: tuple[str, ...]


def verify(problem: "_Problem", certificate: Any) -> Proof:
    """Return what the certificate proves about the problem, or raise CertificateError with the reason."""
    instance = problem._instance
    if instance.side_rules:
        raise MonooptError("A certificate cannot cover side constraints such as MaxChanges. Drop them.")
    costs = combined_costs(instance)
    _check_subject(instance, certificate)
    order = plain_order(instance.order)
    ranks = _read_labels(instance, certificate["labels"])
    lows, highs = instance.bounds.of_rows()
    _require((lows <= ranks) & (ranks <= highs), instance, "The label of {} breaks a pin, a bound or a cap.")
    _require(
        order.greatest_below(ranks) == ranks,
        instance,
        "The labels are not monotone: {} is under a worse row.",
    )
    loss = instance.in_loss_units(instance.objectives[0].total(ranks))
    if loss != certificate["loss"]:
        raise CertificateError(
            f"The labels have the loss {loss}, not the {certificate['loss']!r} that is claimed."
        )
    bound = _lower_bound(instance, order, costs, _read_flow(instance, certificate["flow"]))
    if bound != costs[np.arange(len(ranks)), ranks].sum():
        raise CertificateError(
            "The flow proves a bound below the cost of the labels, so they may not be optimal."
        )
    statements = (
        f"The labels of all {len(ranks):,} rows are monotone and meet the rules, at a loss of {loss:,}.",
        f"No such labels are cheaper, by a flow of {len(certificate['flow']):,} entries.",
        *(f"{heading}: {text}" for heading, text in describe(instance).items()),
    )
    return Proof(loss, ranks, instance.rows.wrap_labels(ranks, instance.scale.array), statements)


def _lower_bound(instance: Instance, order: PlainOrder, row_costs: Ints, flow: Ints) -> int:
    lower, upper, amounts = order.group[flow[:, 0]], order.group[flow[:, 2]], flow[:, 4]
    implied = order.are_pairs(lower, upper) & (flow[:, 1] >= flow[:, 3])
    if not implied.all():
        entry = int(implied.argmin())
        first, second = instance.rows.name(flow[entry, 0]), instance.rows.name(flow[entry, 2])
        raise CertificateError(f"Flow entry {entry} is a false dominance: it leads from {first} to {second}.")

    # A bound on one row binds all rows beyond it. Nodes outside the bounds are constant, and carry no flow.
    lows, highs = instance.bounds.of_rows()
    lows, highs = order.greatest_below(lows), order.least_above(highs)
    thresholds = np.arange(instance.n_levels - 1)
    costs = np.zeros((order.n_groups, instance.n_levels), dtype=np.int64)
    np.add.at(costs, order.group, row_costs)
    is_open = np.zeros((order.n_groups, len(thresholds)), dtype=bool)
    is_open[order.group] = (lows[:, None] <= thresholds) & (thresholds < highs[:, None])
    gains = np.where(is_open, costs[:, :-1] - costs[:, 1:], 0)

    left = gains.astype(np.int64 if sum(amounts.tolist()) < 2**62 else object)  # so that no sum wraps
    amounts = amounts.astype(left.dtype)
    np.subtract.at(left, (lower, flow[:, 1]), amounts)
    np.add.at(left, (upper, flow[:, 3]), amounts)
    in_credit = (np.minimum(gains, 0) <= left) & (left <= np.maximum(gains, 0))
    _require(np.all(in_credit, axis=1)[order.group], instance, "The flow overdraws {}.")
    if not (is_open[lower, flow[:, 1]] & is_open[upper, flow[:, 3]]).all():
        raise CertificateError("The flow passes through a threshold that the bounds have already decided.")
    return int(row_costs[np.arange(len(lows)), lows].sum() - left.clip(0).sum())


def combined_costs(instance: Instance) -> Ints:
    """One cost for each row and rank. Each objective is scaled to outweigh all that rank after it."""
    if instance.order.n_rows * instance.n_levels > MAX_CELLS:
        raise LimitError(f"A certificate covers up to {MAX_CELLS:,} rows times levels. Split the table.")
    combined = instance.objectives[0].written_out()
    for later in (objective.written_out() for objective in instance.objectives[1:]):
        scale = 1 + int(later.max(axis=1).sum())
        if scale * (1 + 2 * int(np.abs(combined).max(axis=1).sum())) * instance.n_levels >= 2**60:
            raise LimitError("The ranked objectives together pass 2**60, too much for one certificate.")
        combined = combined * scale + later
    return combined


def settings_of(instance: Instance) -> dict[str, Any]:
    columns = getattr(instance.order, "columns", [])
    return {
        "rows": instance.order.n_rows,
        "levels": [
            level if isinstance(level, int | float) else str(level) for level in instance.scale.levels
        ],
        "criteria": [[str(column.name), "down" if column.decreasing else "up"] for column in columns],
        "segments": [str(name) for name in getattr(instance.order, "segments", [])],
        "losses": [loss.matrix.tolist() for loss in instance.losses],
        "caps": instance.bounds.caps,
    }


def hash_of(instance: Instance) -> str:
    """Of the values that the problem uses, so that the file's dialect and its other columns do not count."""
    order: Any = instance.order
    if hasattr(order, "edges"):
        arrays = [np.unique(np.column_stack(order.edges), axis=0)]
    else:
        arrays = [column.values for column in order.columns + order.segment_columns]
    arrays += [instance.observed, instance.weights.values(), *instance.bounds.of_rows()]
    digest = hashlib.sha256()
    for array in arrays + [table for table in (instance.cost_table, instance.votes) if table is not None]:
        numbers = array / np.timedelta64(1, "s") if array.dtype.kind == "m" else array
        numbers = (
            (array - np.datetime64("1970")) / np.timedelta64(1, "s") if array.dtype.kind == "M" else numbers
        )
        digest.update((numbers.astype("<f8") + 0.0).tobytes())  # adding 0.0 turns -0.0 into 0.0
    return digest.hexdigest()


def _check_subject(instance: Instance, certificate: Any) -> None:
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise CertificateError("This is not a monoopt certificate.")
    if certificate.get("version") != VERSION:
        raise CertificateError(
            f"The certificate has version {certificate.get('version')!r}. Upgrade monoopt."
        )
    for key, kind in {
        "settings": dict,
        "data_sha256": str,
        "loss": int | float,
        "labels": list,
        "flow": list,
    }.items():
        if not isinstance(certificate.get(key), kind):
            raise CertificateError(f"The certificate is damaged: it has no proper {key!r}.")
    for key, ours in settings_of(instance).items():
        if (theirs := certificate["settings"].get(key)) != ours:
            raise CertificateError(f"The certificate is for other {key}: {theirs!s:.200}, not {ours!s:.200}.")
    if certificate["data_sha256"] != hash_of(instance):
        raise CertificateError(
            "The certificate is for other data: a criterion, label, weight or bound differs."
        )


def _read_labels(instance: Instance, labels: list[Any]) -> Ints:
    if len(labels) != instance.order.n_rows:
        raise CertificateError(
            f"The certificate has {len(labels):,} labels for {instance.order.n_rows:,} rows."
        )
    rank_of = {level: rank for rank, level in enumerate(settings_of(instance)["levels"])}
    ranks = np.array(
        [rank_of.get(label, -1) if isinstance(label, str | int | float) else -1 for label in labels]
    )
    _require(ranks >= 0, instance, "The label of {} is not on the scale.")
    return ranks


def _read_flow(instance: Instance, entries: list[Any]) -> Ints:
    n, top = instance.order.n_rows, instance.n_levels - 1
    for at, entry in enumerate(entries):
        if not isinstance(entry, list) or list(map(type, entry)) != [int] * 5:
            raise CertificateError(f"Flow entry {at} is not five whole numbers.")
        lower, lower_threshold, upper, upper_threshold, amount = entry
        if not (
            0 <= lower < n and 0 <= upper < n and 0 <= lower_threshold < top and 0 <= upper_threshold < top
        ):
            raise CertificateError(f"Flow entry {at} names a row or a threshold that does not exist.")
        if not 0 < amount < 2**61:
            raise CertificateError(f"Flow entry {at} has the impossible amount {amount}.")
    return np.array(entries, dtype=np.int64).reshape(-1, 5)


def _require(holds: Any, instance: Instance, message: str) -> None:
    if not holds.all():
        raise CertificateError(message.format(instance.rows.name(int(holds.argmin()))))
