"""The largest violations of a label that is a measurement."""

from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.assumptions.advice import MOST_CLASSES, has_uneven_steps
from monoopt.errors import MonooptError
from monoopt.model.stated_order import Criteria, state_order
from monoopt.modelfile.dataset import Dataset
from monoopt.tables.levels import read_flags

if TYPE_CHECKING:
    from monoopt.regression.audit import Audit


def looks_measured(data: Dataset) -> bool:
    """Whether a label that was read as classes may as well be a measurement, which `audit_label` can take."""
    is_plain = data.criteria and not data.spec.decisions
    if not (data.label.is_inferred and is_plain):
        return False
    values = np.array(data.label.levels, float)
    return len(values) > MOST_CLASSES or has_uneven_steps(values) or bool((values % 1).any())


def audit_label(data: Dataset, show: int) -> tuple["Audit", list[dict[str, Any]]]:
    """The counts, and the largest violations with the rows' names. Exempt and blank rows take no part."""
    from monoopt.regression.audit import audit

    label, order = data.label, state_order(**data.order_options())
    values = np.array(label.levels, float)[label.ranks] if label.measurements is None else label.measurements
    exempt = read_flags(data.column(data.spec.exempt)) if data.spec.exempt else np.False_
    rows = np.flatnonzero((label.ranks >= 0) & ~exempt)
    if data.spec.decisions or not len(rows) or (len(rows) < data.n_rows and not isinstance(order, Criteria)):
        raise MonooptError(
            "A measured label is checked without decisions, on at least one row and, in a graph, without "
            "exempt or unlabelled rows. Drop these settings, or cut it into classes with --cut-points."
        )
    sign = -1 if data.spec.label.direction == "down" else 1
    kept: Any = order.take(rows) if isinstance(order, Criteria) else order
    found = audit(kept, sign * values[rows], show=show, as_is=data.as_is)
    return found, [
        {
            "row": data.names[rows[lower]],
            "value": float(values[rows[lower]]),
            "partner": data.names[rows[upper]],
            "partner_value": float(values[rows[upper]]),
            "gap": gap,
        }
        for lower, upper, gap in found.largest
    ]
