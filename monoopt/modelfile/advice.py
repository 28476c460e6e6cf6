"""Advice on data that is posed as no `Problem`: a measured label, or a pool with few labels or none."""

from monoopt.arrays import Array
from monoopt.assumptions.advice import about_the_order, warn
from monoopt.model.scale import Scale
from monoopt.model.stated_order import state_order
from monoopt.modelfile.dataset import Dataset


def warn_about(data: Dataset) -> None:
    order, label = state_order(**data.order_options()), data.label
    labels: Array
    if label.measurements is None:
        labels, scale = label.ranks, Scale(label.levels, label.is_inferred)
    else:
        labels, scale = label.measurements * (-1 if data.spec.label.direction == "down" else 1), None
    warn(about_the_order(order, data.as_is, labels, label.ranks >= 0, scale))
