"""A guard against ensembles that sort the labels before they pass them on."""

import inspect
from collections.abc import Iterator
from typing import Any

import pandas as pd

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.values import as_array, is_number, plain
from monoopt.schema.table import to_pandas


def refuse_renumbered_labels(received: Any) -> None:
    """Raise if the numbers being fitted stand for labels that an ensemble has sorted, against their order.

    Voting, bagging and stacking hand their members each label's position among the sorted labels, and nothing
    else. The labels that the user gave survive only in the arguments of the ensemble's own `fit`.
    """
    ensembles = _enclosing_ensembles()
    if not ensembles or received.dtype.kind not in "iuf":
        return
    name, labels = ensembles[-1]  # the outermost has them as the user gave them
    if getattr(getattr(labels, "dtype", None), "ordered", False):
        levels = pd.Categorical(labels).remove_unused_categories().categories.tolist()
        if levels != sorted(levels):
            raise MonooptError(
                f"{name} sorts the labels as {sorted(levels)}, which loses their order {levels}. Fit it on "
                "their ranks, y.cat.codes."
            )
    elif not is_number(first := as_array(labels).flat[0]):
        raise MonooptError(
            f"{name} sorts labels such as {plain(first)!r} by alphabet, which need not be their order. Fit "
            "it on their ranks, 0 for the lowest level, and leave out levels."
        )


def refuse_disordered_labels(criteria: Floats, ranks: Ints) -> None:
    """In a worker of an ensemble the user's labels are out of sight, so the rows must show their order.

    ``criteria`` has a line of rising values for each criterion.
    """
    if next(_enclosing_fits(), None) is None or _enclosing_ensembles():
        return
    classes = pd.DataFrame(criteria.T).rank().sum(axis=1).groupby(ranks)
    variances = classes.sem().fillna(0) ** 2
    if (classes.mean().diff() < -3 * (variances + variances.shift()) ** 0.5).any():
        raise MonooptError(
            "The ensemble has numbered the sorted labels, and the rows of a later one are plainly worse than "
            "those of an earlier one. Fit it on the labels' ranks, 0 for the lowest level. If it was, state "
            "them with levels=[0, 1, ...]."
        )


def _enclosing_ensembles() -> list[tuple[str, Any]]:
    return [
        (type(estimator).__name__, to_pandas(y))
        for estimator, y in _enclosing_fits()
        if y is not None and type(estimator).__module__.startswith("sklearn.ensemble")
    ]


def _enclosing_fits() -> Iterator[tuple[Any, Any]]:
    """Each estimator of scikit-learn on the call stack, with its labels."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("sklearn.ensemble"):
            yield frame.f_locals.get("self"), frame.f_locals.get("y")
        elif module == "sklearn.base" and {"estimator", "args", "kwargs"} <= set(names := frame.f_locals):
            # Where `fit` has overwritten its y, the decorator around it still holds the original.
            yield names["estimator"], names["args"][1] if len(names["args"]) > 1 else names["kwargs"].get("y")
