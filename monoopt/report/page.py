"""Gather the parts of the report."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from monoopt.assumptions.advice import full_advice
from monoopt.decisions.standing import Standing
from monoopt.display.moves import Moves
from monoopt.errors import LimitError, TimeLimitError
from monoopt.model.stated_order import Criteria
from monoopt.model.statement import Statement
from monoopt.model.summary import describe
from monoopt.proof.certificate_format import hash_of, hash_of_ids
from monoopt.proof.checker import check_certificate
from monoopt.rendering import Page, render_page
from monoopt.report.conflicts import Conflicts
from monoopt.report.lists import gather_lists
from monoopt.report.origin import Origin
from monoopt.report.packing import pack
from monoopt.review.changes import Changes, Kind
from monoopt.solvers.formulation.instance import Instance
from monoopt.version import __version__

_MOST_LEVELS_PRICED = 24
_PICKS = {
    "lowest": "Of the best repairs, the one with the lowest labels",
    "highest": "Of the best repairs, the one with the highest labels",
    "closest": "Of the best repairs, the one that moves the labels by the fewest steps",
}


def report_on(
    instance: Instance,
    changes: Changes,
    facts: Mapping[str, str],
    constraints: Sequence[str],
    certify: Callable[[], dict[str, Any]],
    origin: Origin | None,
) -> Page:
    """``facts`` say what was asked, and ``constraints`` which bind. ``certify`` gives the proof."""
    statement, result = instance.statement, changes.result
    origin = origin or Origin("Monotone labels", "index", np.arange(statement.n_rows))
    standing = Standing(statement, result)
    conflicts = Conflicts(instance) if statement.observed.max() >= 0 else None
    lists = gather_lists(instance, changes, standing)
    packed = pack(
        instance, changes, standing, origin, lists, conflicts.worst if conflicts else changes.rows[:0]
    )
    kinds = Counter(changes.kinds.tolist())
    text = render_page(
        "report",
        title=origin.title,
        version=__version__,
        made=datetime.now(UTC),
        origin=origin,
        statement=statement,
        result=result,
        terms=_terms(statement),
        warnings=full_advice(statement),
        asked={**facts, "Choice": _PICKS[result.pick]},
        constraints=constraints,
        conflicts=conflicts,
        moves=Moves.between(result.levels, statement.observed, result.ranks),
        kinds={kind.word: kinds[kind] for kind in Kind},
        standing=standing,
        lists=lists,
        packed=packed,
        **_proof(statement, certify),
    )
    return Page(text)


@dataclass(frozen=True)
class _Terms:
    """What the words of the report mean for this problem: which rows compare, and which repairs are best."""

    is_graph: bool
    segments: list[str]
    apart: list[str]  # the criteria whose blanks compare only with blanks
    has_rules: bool  # any beside monotonicity
    losses: list[str]  # their names, in their ranking
    costs: list[tuple[str, list[list[int]]]]  # the losses that fit on the page, with their matrices


def _terms(statement: Statement) -> _Terms:
    order, rules = statement.order, statement.rules
    columns, segments = (order.columns, order.segments) if isinstance(order, Criteria) else ((), ())
    on_rows = (rules.pins, rules.lower, rules.upper, rules.decisions)
    names, is_priced = [loss.name for loss in statement.losses], statement.n_levels <= _MOST_LEVELS_PRICED
    return _Terms(
        is_graph=not columns,
        segments=[each.title for each in segments],
        apart=[each.title for each in columns if each.missing == "apart" and each.blank is not None],
        has_rules=bool(statement.constraints or rules.caps) or any(each is not None for each in on_rows),
        losses=names if statement.cost_table is None else ["the cost columns", *names],
        costs=[(loss.name, loss.matrix.tolist()) for loss in statement.losses if is_priced],
    )


def _proof(statement: Statement, certify: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What the independent checker confirms, or else why it could not be asked, and about which data."""
    try:
        certificate = certify()
        proof = check_certificate(statement, certificate)
    except (LimitError, TimeLimitError) as error:
        fingerprints = {"data_sha256": hash_of(statement), "ids_sha256": hash_of_ids(statement)}
        return {"proof": None, "why_unchecked": str(error), "fingerprints": fingerprints}
    return {
        "proof": proof,
        "confirmed": proof.statements[: -len(describe(statement))],  # the page has shown the settings
        "fingerprints": {key: certificate[key] for key in ("data_sha256", "ids_sha256")},
    }
