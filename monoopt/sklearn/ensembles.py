"""A guard against ensembles that sort the labels before they pass them on."""

import inspect

import pandas as pd

from monoopt.errors import MonooptError
from monoopt.prediction.frames import to_pandas


def refuse_renumbered_labels() -> None:
    """Raise if the plain numbers being fitted stand for ordered categories that an ensemble has sorted.

    Voting, bagging and stacking hand their members each label's position among the sorted labels, and nothing
    else. The order that the user stated survives only in the arguments of the ensemble's own `fit`.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__") != "sklearn.base" or "estimator" not in frame.f_locals:
            continue
        ensemble, positional = frame.f_locals["estimator"], frame.f_locals.get("args", ())
        y = positional[1] if len(positional) > 1 else frame.f_locals.get("kwargs", {}).get("y")
        dtype = getattr(to_pandas(y), "dtype", None)
        if type(ensemble).__module__.startswith("sklearn.ensemble") and getattr(dtype, "ordered", False):
            levels = pd.Categorical(to_pandas(y)).remove_unused_categories().categories.tolist()
            if levels != sorted(levels):
                raise MonooptError(
                    f"{type(ensemble).__name__} sorts the labels as {sorted(levels)}, which loses their "
                    f"order {levels}. Fit it on their ranks, y.cat.codes."
                )
