"""The learners that a spec can name, and how one is made from its section."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from monoopt.active import create
from monoopt.active.catalogue import LEARNERS
from monoopt.active.pool import Pool
from monoopt.active.strategies import find_function
from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.experiments.own_code import call
from monoopt.experiments.pools import Draw
from monoopt.experiments.restarting import RestartingLearner
from monoopt.experiments.spec import LearnerChoice
from monoopt.model.values import whole_number


class LearnerFactory:
    """Makes the learners of one run. They share one `Pool`, and with it the solver's work."""

    def __init__(self, drawn: Draw, error_rate: float, seed: int) -> None:
        self.drawn, self._pool = drawn, Pool(drawn.order)
        self._error_rate, self._seed = error_rate, seed

    def make(self, choice: LearnerChoice, **overrides: Any) -> Any:
        options = choice.options | overrides | {"seed": self._seed}
        if options.get("error_rate") == "oracle":
            options["error_rate"] = self._error_rate
        return self._make(choice.learner, options)

    def _make(self, name: str | Callable[..., Any], options: dict[str, Any]) -> Any:
        levels = list(range(self.drawn.n_levels))
        if isinstance(name, str) and name in LEARNERS:
            return create(name, self._pool, levels, **options | {"as_is": True})
        factory = find_function(
            name, "learner", LEARNERS | {"margin": MarginLearner, "restart": RestartingLearner}
        )
        if factory is RestartingLearner:
            base = options.pop("base", "smal")
            return factory(self._pool, levels, base=lambda *_, **passed: self._make(base, passed), **options)
        return call(factory, {"X": self.drawn.make_X(), "levels": levels}, options)


class MarginLearner:
    """The usual baseline, which ignores monotonicity: scikit-learn's logistic regression on scaled criteria.

    It asks at random until it has ``random_questions`` answers and two different labels. From then on it asks
    about the row whose two likeliest labels are closest.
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
