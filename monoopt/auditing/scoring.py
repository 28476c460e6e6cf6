"""From a model of any kind to the scores that should rise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from monoopt.arrays import Array
from monoopt.errors import MonooptError
from monoopt.messages import listing
from monoopt.model.scale import Scale
from monoopt.model.values import is_a, is_number, plain
from monoopt.modelfile.drafting.known_scales import order_by_wording


@dataclass(frozen=True)
class Scorer:
    """``call`` gives a number for each row, or the chance of each level, lowest first."""

    call: Callable[[Any], Any]
    name: str = "the model's score"
    levels: tuple[Any, ...] | None = None

    def __call__(self, table: Any, n_rows: int) -> Array:
        """Rows by scores: the model's one score, or the chance of reaching each level but the lowest."""
        scores = np.asarray(self.call(table))
        if scores.dtype.kind not in "biuf":
            if self.levels is not None:
                scores = Scale(self.levels).ranks(scores.ravel())
            elif all(map(is_number, scores.flat)):
                scores = scores.astype(float)
            else:
                raise MonooptError(
                    f"The model gives {plain(scores.flat[0])!r}, which is no number. If it predicts labels, "
                    "list them from lowest to highest in levels."
                )
        elif self.levels is not None and scores.ndim == 1 and np.isin(scores, self.levels).all():
            scores = Scale(self.levels).ranks(scores)
        if scores.ndim not in (1, 2) or len(scores) != n_rows:
            raise MonooptError(
                f"The model must give a score for each row, but for {n_rows:,} rows it gave the shape "
                f"{scores.shape}."
            )
        if (scores := scores.reshape(n_rows, -1)).shape[1] == 1:
            return scores
        if (abs(scores.sum(axis=1) - 1) > 1e-3).any():
            raise MonooptError(
                f"The model gives {scores.shape[1]} numbers for each row, and they are not the chances of "
                "levels. Pass a function that picks the one to test."
            )
        return scores[:, :0:-1].cumsum(axis=1)[:, ::-1]


def scorer_of(model: Any, levels: Any) -> Scorer:
    levels = None if levels is None else Scale(levels).levels
    if is_a(model, "xgboost", "Booster"):
        return Scorer(model.inplace_predict)
    if not hasattr(model, "predict") and not hasattr(model, "predict_proba"):
        if not callable(model):
            raise MonooptError(
                f"model must be a fitted estimator or a function from a table to scores; it is a "
                f"{type(model).__name__}."
            )
        return Scorer(model, levels=levels)
    chances: Any
    if is_a(model, "monoopt.prediction.rating.predictor", "Predictor"):
        classes, chances = list(model.levels), partial(model.probabilities, as_is=True)
    elif hasattr(model, "classes_"):
        classes = [plain(each) for each in model.classes_]
        chances = getattr(model, "predict_proba", None) or getattr(model, "level_probabilities", None)
    elif hasattr(model, "predict_proba"):
        return Scorer(model.predict_proba, levels=levels)
    else:
        return Scorer(model.predict, "the prediction", levels)
    scale = _scale_of(model, classes, levels)
    places = [classes.index(level) for level in scale]
    if chances is not None:
        name = f"the chance of {scale[-1]!r}" if len(scale) == 2 else "the chance of reaching each level"
        return Scorer(lambda table: np.asarray(chances(table))[:, places], name, scale)
    if len(scale) == 2 and hasattr(model, "decision_function") and not _is_ours(model):
        sign = 1 if places[1] else -1
        return Scorer(lambda table: sign * model.decision_function(table), f"the score for {scale[-1]!r}")
    return Scorer(model.predict, "the predicted level, counted from 0", scale)


def _is_ours(model: Any) -> bool:
    """Whether the model is, or ends in, one of monoopt's, whose classes stand in the order of the scale."""
    while (inner := getattr(model, "best_estimator_", None)) is not None or hasattr(model, "steps"):
        model = model.steps[-1][1] if inner is None else inner
    return any(each.__module__.startswith("monoopt.") for each in type(model).__mro__)


def _scale_of(model: Any, classes: list[Any], levels: tuple[Any, ...] | None) -> tuple[Any, ...]:
    """A classifier's classes from lowest to highest. scikit-learn sorts text by the alphabet."""
    if len(classes) < 2 or any(np.ndim(each) for each in classes):
        raise MonooptError("The classifier must predict one label, with two classes or more.")
    if levels is not None:
        if unknown := [each for each in classes if each not in levels]:
            raise MonooptError(f"The model has the class {unknown[0]!r}, which is not in levels. Add it.")
        return tuple(level for level in levels if level in classes)
    if _is_ours(model):
        return tuple(classes)
    if all(map(is_number, classes)):
        return tuple(sorted(classes))
    names = list(map(str, classes))
    if len(classes) == 2 and order_by_wording(names) != names[::-1]:
        return tuple(classes)
    raise MonooptError(
        f"The model's classes are text ({listing(map(repr, classes))}), so their order is not known. "
        "List them from lowest to highest in levels."
    )
