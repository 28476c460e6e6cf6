"""A guard against ensembles that sort the labels before they pass them on."""

import inspect
from collections.abc import Iterator
from typing import Any

import pandas as pd

from monoopt.errors import MonooptError
from monoopt.regression.frames import to_pandas


def refuse_renumbered_labels() -> None:
    """Raise if the plain numbers being fitted stand for ordered categories that an ensemble has sorted.

    Voting, bagging and stacking hand their members each label's position among the sorted labels, and nothing
    else. The order that the user stated survives only in the arguments of the ensemble's own `fit`.
    """
    for estimator, y in _enclosing_fits():
        is_ensemble = type(estimator).__module__.startswith("sklearn.ensemble")
        if is_ensemble and getattr(getattr(labels := to_pandas(y), "dtype", None), "ordered", False):
            levels = pd.Categorical(labels).remove_unused_categories().categories.tolist()
            if levels != sorted(levels):
                raise MonooptError(
                    f"{type(estimator).__name__} sorts the labels as {sorted(levels)}, which loses their "
                    f"order {levels}. Fit it on their ranks, y.cat.codes."
                )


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
