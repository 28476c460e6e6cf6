"""The usual baseline, which knows nothing of monotonicity: logistic regression asking by smallest margin."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.model.values import whole_number


class MarginLearner:
    """scikit-learn's defaults on standardised criteria. It asks at random until it has ``random_questions``
    answers and two different labels; from then on, the row whose two likeliest labels are closest.
    """

    def __init__(self, X: Any, levels: Sequence[int], *, seed: int = 0, random_questions: int = 5) -> None:
        try:
            from sklearn.linear_model import LogisticRegression
            from sklearn.preprocessing import scale
        except ImportError as error:
            raise MonooptError("It needs scikit-learn: pip install scikit-learn") from error
        if not isinstance(X, np.ndarray):
            raise MonooptError("It needs plain criteria, without a graph or segments. Leave it out here.")
        self._X, self._model, self._n_levels = scale(X), LogisticRegression(), len(levels)
        self._random_questions = whole_number(random_questions, "random_questions", least=0)
        self._shuffled = np.random.default_rng(seed).permutation(len(X))
        self._rows: list[int] = []
        self._labels: list[int] = []
        self._probabilities: Floats | None = None

    def ask(self) -> int | None:
        open_rows = self._shuffled[~np.isin(self._shuffled, self._rows)]
        if not len(open_rows):
            return None
        if len(self._rows) < self._random_questions or len(set(self._labels)) < 2:
            return int(open_rows[0])
        second, first = np.sort(self.probabilities()[open_rows], axis=1)[:, -2:].T
        return int(open_rows[np.argmin(first - second)])

    def tell(self, row: int, label: int) -> None:
        self._rows.append(row)
        self._labels.append(label)
        self._probabilities = None

    def probabilities(self) -> Floats:
        if self._probabilities is None:
            seen = sorted(set(self._labels))
            self._probabilities = np.zeros((len(self._X), self._n_levels))
            if len(seen) > 1:
                fitted = self._model.fit(self._X[self._rows], self._labels)
                self._probabilities[:, seen] = fitted.predict_proba(self._X)
            elif seen:
                self._probabilities[:, seen] = 1
            else:
                self._probabilities[:] = 1 / self._n_levels
        return self._probabilities

    def predict(self) -> Ints:
        return self.probabilities().argmax(axis=1)
