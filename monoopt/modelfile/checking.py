"""What can be checked of a table without a `Problem`: its advice, a measured label, and its completeness."""

import math
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np

from monoopt.arrays import Array
from monoopt.assumptions.advice import MOST_CLASSES, about_the_order, warn
from monoopt.assumptions.steps import has_uneven_steps
from monoopt.errors import LimitError, MonooptError
from monoopt.model.scale import Scale
from monoopt.model.stated_order import Criteria, state_order
from monoopt.modelfile.dataset import Dataset
from monoopt.tables.levels import names_in, read_flags

if TYPE_CHECKING:
    from monoopt.regression.audit import Audit


MAX_LISTED = 1_000_000


def warn_about(data: Dataset) -> None:
    """For a measured label, or a pool with few labels or none."""
    order, label = state_order(**data.order_options()), data.label
    labels: Array
    if label.measurements is None:
        labels, scale = label.ranks, Scale(label.levels, label.is_inferred)
    else:
        labels, scale = label.measurements * (-1 if data.spec.label.direction == "down" else 1), None
    warn(about_the_order(order, data.as_is, labels, label.ranks >= 0, scale))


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


@dataclass(frozen=True)
class Coverage:
    """Which combinations of the criteria's levels a decision table holds."""

    columns: list[str]
    axes: list[list[str]]  # the levels of each column
    held: set[tuple[int, ...]]

    @property
    def combinations(self) -> int:
        return math.prod(map(len, self.axes))

    @property
    def missing(self) -> int:
        return self.combinations - len(self.held)

    def examples(self, most: int) -> list[list[str]]:
        """The first of the missing combinations."""
        if (count := min(most, self.missing)) > MAX_LISTED:
            raise LimitError(
                f"{self.missing:,} combinations are missing, and at most {MAX_LISTED:,} can be listed. Group "
                "the values of a criterion with bands = [...], or use fewer criteria."
            )
        absent = (each for each in product(*map(range, map(len, self.axes))) if each not in self.held)
        return [list(map(list.__getitem__, self.axes, each)) for each in islice(absent, count)]


def coverage(data: Dataset) -> Coverage:
    """A criterion without declared levels has the values that occur. A row with a blank covers nothing."""
    if not data.criteria:
        raise MonooptError("--complete needs criteria, and this model orders its rows by a graph. Drop it.")
    axes, covers = [names_in(column) for column in data.segments], data.label.ranks >= 0
    for criterion in data.criteria:
        filled = np.ones(data.n_rows, bool) if criterion.blank is None else ~criterion.blank
        covers &= filled
        if criterion.levels:
            axes.append((list(map(str, criterion.levels)), criterion.values))
        else:
            values, first = np.unique(criterion.values[filled], return_index=True)
            cells = criterion.column.cells.take(np.flatnonzero(filled)[first]).to_pylist()
            axes.append(([text.strip() for text in cells], np.searchsorted(values, criterion.values)))
    held = set(zip(*(codes[covers].tolist() for _, codes in axes), strict=True))
    columns = [column.name for column in data.segments] + [criterion.name for criterion in data.criteria]
    return Coverage(columns, [names for names, _ in axes], held)
